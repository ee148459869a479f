/*
 * Weighing on the CPU. The input is cut into parts by its count and the bins alone. Each part adds
 * its weights in order to a table of its own, in f64 or u64, and the tables are added in order.
 * Where parts are fewer than threads, several read the same part, each for a slice of the bins.
 * That changes no bin's order of additions, so the result is the same with any threads.
 */
#include "histogram/histogram_cpu.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COPIED_BINS = 512, SAMPLES_PER_ENTRY = 4, SHORTEST_RUNS = 8 };
/* One thread adds up small tables, so there are more than a few parts only if they are long. */
enum { FEW_PARTS = 16, MOST_PARTS = 256, SHORTEST_PART = 8 << 10, LONG_PART = 128 << 10 };
enum { MERGED_AT_ONCE = UPS_BLOCK_BYTES / sizeof(uint64_t), SUMS_IN_LINE = 8 };
/* A sample takes about as long as reading this much does. */
enum { SAMPLE_COST_BYTES = 16 };

typedef struct job {
    const ups_cpu_histogram *plan;
    const ups_histogram_args *args;
    size_t count;
    size_t part_length;
    size_t slices, slice_length;
    ups_tables tables;  /* One for each part. */
    size_t copy_stride; /* In bytes; 0 if a table has one copy. */
    bool in_place;      /* The one table is the output, which has no entry for samples outside. */
    bool by_value;      /* The samples are bytes, which are totalled before they are binned. */
} job;

/* A block, and the bins that this thread adds to. */
typedef struct block {
    _Alignas(64) int32_t bins[UPS_BINS_AT_ONCE];
    _Alignas(64) char widened[UPS_BINS_AT_ONCE * sizeof(uint64_t)];
    const void *weights;
    size_t count;
    void *table;
    uint32_t first, length;
} block;

/* Defines the ways to add a block to a table of `sum_t`. */
#define UPS_DEFINE_WEIGHING(sum_t)                                                                 \
    static void add_all_##sum_t(const block *in, size_t copy_stride)                               \
    {                                                                                              \
        const sum_t *weights = in->weights;                                                        \
        const size_t count = in->count;                                                            \
        char *table = in->table;                                                                   \
        size_t i = 0;                                                                              \
        for (; i + 8 <= count; i += 8)                                                             \
            for (size_t k = 0; k < 8; k++)                                                         \
                ((sum_t *)(table + k % UPS_COPIES * copy_stride))[in->bins[i + k]] +=              \
                    weights[i + k];                                                                \
        for (; i < count; i++)                                                                     \
            ((sum_t *)table)[in->bins[i]] += weights[i];                                           \
    }                                                                                              \
                                                                                                   \
    static void add_places_##sum_t(const block *in, const int32_t *places, size_t count)           \
    {                                                                                              \
        const sum_t *weights = in->weights;                                                        \
        void *table = in->table;                                                                   \
        for (size_t i = 0; i < count; i++)                                                         \
            ((sum_t *)table)[in->bins[places[i]]] += weights[places[i]];                           \
    }                                                                                              \
                                                                                                   \
    static void add_run_##sum_t(const block *in, size_t first, size_t end)                         \
    {                                                                                              \
        const sum_t *weights = in->weights;                                                        \
        sum_t sums[8] = {0};                                                                       \
        size_t i = first;                                                                          \
        for (; i + 8 <= end; i += 8)                                                               \
            for (size_t lane = 0; lane < 8; lane++)                                                \
                sums[lane] += weights[i + lane];                                                   \
        sum_t sum =                                                                                \
            (sums[0] + sums[4] + (sums[2] + sums[6])) + (sums[1] + sums[5] + (sums[3] + sums[7])); \
        for (; i < end; i++)                                                                       \
            sum += weights[i];                                                                     \
        ((sum_t *)in->table)[in->bins[first]] += sum;                                              \
    }

UPS_DEFINE_WEIGHING(double)
UPS_DEFINE_WEIGHING(uint64_t)

/* Bytes are weighed by value, with no search. A table is a line longer, as in ups_copy_stride. */
enum { BYTE_VALUES = 256, BYTE_ENTRIES = BYTE_VALUES + SUMS_IN_LINE };

#define UPS_DEFINE_ADD_BYTES(sum_t, weight_t)                                                      \
    static void add_bytes_##weight_t(const block *in, const uint8_t *samples)                      \
    {                                                                                              \
        const weight_t *weights = in->weights;                                                     \
        const size_t count = in->count;                                                            \
        sum_t(*copies)[BYTE_ENTRIES] = in->table;                                                  \
        size_t i = 0;                                                                              \
        for (; i + 16 <= count; i += 16)                                                           \
            for (size_t k = 0; k < 16; k++)                                                        \
                copies[k % UPS_COPIES][samples[i + k]] += weights[i + k];                          \
        for (; i < count; i++)                                                                     \
            copies[0][samples[i]] += weights[i];                                                   \
    }

UPS_DEFINE_ADD_BYTES(double, double)
UPS_DEFINE_ADD_BYTES(uint64_t, uint64_t)
UPS_DEFINE_ADD_BYTES(uint64_t, uint8_t)

/* Adding runs at once changes the order, so the choice of it may depend on the block alone. */
static void add_block(const job *work, const block *in)
{
    const ups_histogram_loops *loops = work->plan->loops;
    const bool floats = work->tables.type == UPS_F64;
    ups_places places;
    const size_t runs =
        ups_seems_to_run(in->bins, in->count) ? loops->find_runs(places, in->bins, in->count) : 0;
    if (runs > 0 && runs <= in->count / SHORTEST_RUNS) {
        for (size_t run = 0, first = 0; run < runs; first = (size_t)places[run++] + 1)
            if ((uint32_t)in->bins[first] - in->first < in->length)
                (floats ? add_run_double : add_run_uint64_t)(in, first, (size_t)places[run] + 1);
    } else if (work->slices > 1 || work->in_place) {
        const size_t found = loops->find_slice(places, in->bins, in->count, in->first, in->length);
        (floats ? add_places_double : add_places_uint64_t)(in, places, found);
    } else {
        (floats ? add_all_double : add_all_uint64_t)(in, work->copy_stride);
    }
}

/* Starts the block at sample `at`, and gives its samples. */
static const void *start_block(const job *work, block *in, size_t at, size_t end)
{
    const ups_histogram_plan *histogram = &work->plan->histogram;
    const char *samples = (const char *)work->args->in + at * histogram->in.size;
    in->count = ups_min(UPS_BINS_AT_ONCE, end - at);
    in->weights = (const char *)work->args->weights + at * histogram->weight.size;
    ups_prefetch_ahead(samples, in->count * histogram->in.size);
    return samples;
}

static void widen_weights(const job *work, block *in)
{
    const ups_value_type weight = work->plan->histogram.weight;
    ups_prefetch_ahead(in->weights, in->count * weight.size);
    if (weight.size < sizeof(uint64_t)) {
        work->plan->cpu->level->convert(in->widened, work->tables.type, in->weights, weight.type,
                                        in->count);
        in->weights = in->widened;
    }
}

static void weigh_bytes(const job *work, size_t first, size_t end, void *table)
{
    const bool floats = work->tables.type == UPS_F64;
    union {
        double real;
        uint64_t whole;
    } by_value[UPS_COPIES][BYTE_ENTRIES] = {0};
    block in;
    in.table = by_value;
    for (size_t at = first; at < end; at += UPS_BINS_AT_ONCE) {
        const uint8_t *samples = start_block(work, &in, at, end);
        const bool is_run = ups_is_one_byte(samples, in.count);
        if (!is_run && work->plan->histogram.weight.type == UPS_U8) {
            add_bytes_uint8_t(&in, samples);
            continue;
        }
        widen_weights(work, &in);
        in.bins[0] = samples[0];
        if (is_run)
            (floats ? add_run_double : add_run_uint64_t)(&in, 0, in.count);
        else
            (floats ? add_bytes_double : add_bytes_uint64_t)(&in, samples);
    }
    const ups_tables copies = {(char *)by_value, sizeof *by_value, UPS_COPIES, work->tables.type};
    work->plan->loops->add_tables(in.widened, &copies, 0, BYTE_VALUES);
    memcpy(in.bins, work->plan->bin_of_byte, sizeof work->plan->bin_of_byte);
    in.weights = in.widened;
    in.count = BYTE_VALUES;
    in.table = table;
    (floats ? add_all_double : add_all_uint64_t)(&in, 0);
}

static void weigh_slice(const job *work, size_t part, size_t slice)
{
    const ups_cpu_histogram *plan = work->plan;
    const ups_histogram_plan *histogram = &plan->histogram;
    const size_t first_bin = ups_min(slice * work->slice_length, histogram->bins);
    block in;
    in.table = work->tables.first + part * work->tables.stride;
    in.first = (uint32_t)first_bin;
    in.length = (uint32_t)ups_min(work->slice_length, histogram->bins - first_bin);
    const size_t entries = in.length + (work->slices == 1 && !work->in_place);
    memset((uint64_t *)in.table + first_bin, 0,
           ups_max(entries * sizeof(uint64_t), UPS_COPIES * work->copy_stride));

    const size_t end = ups_min((part + 1) * work->part_length, work->count);
    if (work->by_value) {
        weigh_bytes(work, part * work->part_length, end, in.table);
        return;
    }
    for (size_t at = part * work->part_length; at < end; at += UPS_BINS_AT_ONCE) {
        const void *samples = start_block(work, &in, at, end);
        ups_histogram_find_bins(plan, in.bins, samples, in.count);
        widen_weights(work, &in);
        add_block(work, &in);
    }
    if (work->copy_stride)
        ups_histogram_fold_copies(
            plan, &(ups_tables){in.table, work->copy_stride, UPS_COPIES, work->tables.type},
            histogram->bins);
}

static void merge(const job *work, size_t first)
{
    const ups_histogram_plan *histogram = &work->plan->histogram;
    const size_t count = ups_min(MERGED_AT_ONCE, histogram->bins - first);
    char *out = (char *)work->args->out + first * histogram->out.size;
    ups_buffer buffer;
    void *sums = histogram->out.size == sizeof(uint64_t) ? out : buffer.bytes;
    work->plan->loops->add_tables(sums, &work->tables, first, count);
    if (sums != out)
        work->plan->cpu->level->convert(out, histogram->out.type, sums, work->tables.type, count);
}

static void weigh_parts(const job *work, size_t threads)
{
    const size_t bins = work->in_place ? 0 : work->plan->histogram.bins; /* To merge. */
    const size_t tasks = work->tables.count * work->slices;
    const bool shares_bins = threads > 1 && bins > MERGED_AT_ONCE;
    if (threads == 1) {
        for (size_t part = 0; part < work->tables.count; part++)
            weigh_slice(work, part, 0);
    } else {
        atomic_size_t later_tasks = 0;
        atomic_size_t finished = 0;
#pragma omp parallel num_threads(ups_cpu_team(work->plan->cpu))
        {
            const size_t team = (size_t)omp_get_num_threads();
            for (size_t task = (size_t)omp_get_thread_num(); task < tasks;
                 task = team + later_tasks++)
                weigh_slice(work, task / work->slices, task % work->slices);
            if (shares_bins) {
                ups_meet(&finished, team);
#pragma omp for schedule(static) nowait
                for (size_t first = 0; first < bins; first += MERGED_AT_ONCE)
                    merge(work, first);
            }
        }
    }
    for (size_t first = 0; !shares_bins && first < bins; first += MERGED_AT_ONCE)
        merge(work, first);
}

/* This fixes the order of all additions, so it may not depend on the threads. */
static size_t parts_for(const ups_histogram_plan *histogram, size_t count, size_t table_bytes)
{
    const size_t shortest =
        ups_max(SHORTEST_PART, SAMPLES_PER_ENTRY * table_bytes / sizeof(uint64_t));
    const size_t room = ups_room_for_tables(count * (histogram->in.size + histogram->weight.size));
    size_t parts = MOST_PARTS;
    while (parts > FEW_PARTS && count / parts < LONG_PART)
        parts /= 2;
    while (parts > 1 && (count / parts < shortest || parts * table_bytes > room))
        parts /= 2;
    return parts;
}

ups_status ups_histogram_weigh(const ups_cpu_histogram *plan, const ups_histogram_args *args,
                               size_t count)
{
    const ups_histogram_plan *histogram = &plan->histogram;
    const bool few_bins = histogram->bins <= MOST_COPIED_BINS;
    job work = {.plan = plan, .args = args, .count = count};
    size_t table_bytes = (histogram->bins + 1) * sizeof(uint64_t);
    work.by_value = few_bins && histogram->in.size == 1;
    if (few_bins && !work.by_value && count >= SHORTEST_PART) {
        work.copy_stride = ups_copy_stride(table_bytes);
        table_bytes = UPS_COPIES * work.copy_stride;
    }
    const size_t parts = parts_for(histogram, count, table_bytes);
    work.part_length = ups_round_up(ups_divide_up(count, parts), UPS_BINS_AT_ONCE);

    const size_t threads = (size_t)ups_cpu_threads_for(plan->cpu, count * SAMPLE_COST_BYTES);
    work.slices = few_bins ? 1 : ups_max(threads / parts, 1);
    work.slice_length = ups_round_up(ups_divide_up(histogram->bins, work.slices), SUMS_IN_LINE);

    const ups_type type = ups_is_float(histogram->weight.type) ? UPS_F64 : UPS_U64;
    work.in_place = parts == 1 && histogram->out.size == sizeof(uint64_t) && !few_bins;
    work.tables = (ups_tables){args->out, 0, 1, type};
    if (!work.in_place)
        UPS_TRY(ups_tables_alloc(&work.tables, type, parts, table_bytes));
    weigh_parts(&work, ups_min(threads, parts * work.slices));
    if (!work.in_place)
        free(work.tables.first);
    return UPS_OK;
}
