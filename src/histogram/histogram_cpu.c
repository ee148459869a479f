/*
 * The histogram on the CPU. Each thread tallies in a table of its own, and adds it to the output.
 * Where such tables would outweigh the input, threads add straight to the output instead.
 */
#include "cpu/pipeline.h"
#include "histogram/histogram.h"
#include "histogram/histogram_simd.h"
#include "runtime/numbers.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Neighbouring samples go to different copies of a small table, so equal ones need not wait. */
enum { COPIES = 4, MOST_COPIED_TALLIES = 2048, FREE_TABLE_BYTES = 16 << 20, WORDS_IN_LINE = 16 };
/* One atomic addition takes as long as clearing and adding this many tallies. */
enum { TALLIES_PER_ATOMIC = 16 };
#define MOST_IN_SHARE ((size_t)1 << 31)

typedef struct job {
    const ups_histogram_plan *plan;
    const ups_level *level;
    const char *in;
    void *out;
    size_t copy_stride; /* 0 if a table has one copy. */
    size_t table_size;
} job;

/* A sample outside the edges gets the bin after the last. */
static void find_bins(const job *work, int32_t *bins, const void *samples, size_t count)
{
    const ups_histogram_plan *plan = work->plan;
    ups_buffer keys;
    if (plan->key != plan->in.type) {
        work->level->convert(keys.bytes, plan->key, samples, plan->in.type, count);
        samples = keys.bytes;
    }
    UPS_AT_LEVEL((const ups_cpu *)plan->base.device, ups_histogram_loops)
        ->find_bins(bins, samples, plan->key, count, &plan->binning, (int32_t)plan->bins);
}

static void tally_block(const job *work, uint32_t *table, const char *samples, size_t count)
{
    const size_t stride = work->copy_stride;
    int32_t bins[UPS_BINS_AT_ONCE];
    if (work->plan->in.size == 1)
        work->level->convert(bins, UPS_I32, samples, UPS_U8, count);
    else
        find_bins(work, bins, samples, count);
    size_t i = 0;
    for (; i + COPIES <= count; i += COPIES)
#pragma GCC unroll 4
        for (size_t copy = 0; copy < COPIES; copy++)
            table[copy * stride + (size_t)bins[i + copy]]++;
    for (; i < count; i++)
        table[bins[i]]++;
}

static void add_tallies(const job *work, size_t first, const uint32_t *tallies, size_t count)
{
    if (work->plan->out.size == 4) { // NOLINT(bugprone-branch-clone): it cannot see into pragmas.
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)work->out)[first + i] += tallies[i];
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)work->out)[first + i] += tallies[i];
    }
}

static void add_tallies_of_bytes(const job *work, const uint32_t *tallies)
{
    uint8_t values[256];
    int32_t bins[256];
    for (int value = 0; value < 256; value++)
        values[value] = (uint8_t)value;
    find_bins(work, bins, values, 256);
    for (int value = 0; value < 256; value++)
        if ((size_t)bins[value] < work->plan->bins)
            add_tallies(work, (size_t)bins[value], &tallies[value], 1);
}

static void add_table(const job *work, uint32_t *table, omp_lock_t *lock)
{
    const size_t stride = work->copy_stride;
    for (size_t copy = 1; copy < COPIES; copy++)
#pragma omp simd
        for (size_t i = 0; i < stride; i++)
            table[i] += table[copy * stride + i];
    omp_set_lock(lock);
    if (work->plan->in.size == 1)
        add_tallies_of_bytes(work, table);
    else
        add_tallies(work, 0, table, work->plan->bins);
    omp_unset_lock(lock);
}

/* One addition for each run of equal bins. */
static void add_block(const job *work, const char *samples, size_t count)
{
    const ups_histogram_plan *plan = work->plan;
    int32_t bins[UPS_BINS_AT_ONCE];
    find_bins(work, bins, samples, count);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch((char *)work->out + (size_t)bins[i] * plan->out.size, 1);
    for (size_t i = 0, run = 1; i < count; i += run) {
        for (run = 1; i + run < count && bins[i + run] == bins[i];)
            run++;
        if ((size_t)bins[i] < plan->bins && plan->out.size == 4)
            __atomic_fetch_add((uint32_t *)work->out + bins[i], run, __ATOMIC_RELAXED);
        else if ((size_t)bins[i] < plan->bins)
            __atomic_fetch_add((uint64_t *)work->out + bins[i], run, __ATOMIC_RELAXED);
    }
}

static void count_share(const job *work, uint32_t *table, size_t first, size_t end,
                        omp_lock_t *lock)
{
    const size_t size = work->plan->in.size;
    if (table)
        memset(table, 0, work->table_size * sizeof *table);
    for (size_t at = first; at < end; at += UPS_BINS_AT_ONCE) {
        const size_t count = ups_min(UPS_BINS_AT_ONCE, end - at);
        ups_prefetch_ahead(work->in + at * size, count * size);
        if (table)
            tally_block(work, table, work->in + at * size, count);
        else
            add_block(work, work->in + at * size, count);
    }
    if (table)
        add_table(work, table, lock);
}

static ups_status run(ups_histogram_plan *plan, const ups_histogram_args *args)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    size_t count;
    UPS_TRY(ups_cpu_count(&count, args->count, args->count_at));
    /* A sample of any type takes about as long as reading eight bytes does. */
    const int threads = ups_cpu_threads_for(cpu, count * 8);
    const size_t share = ups_min(ups_divide_up(count, (size_t)threads), MOST_IN_SHARE);
    const size_t length = ups_round_up(plan->tallies + 1, WORDS_IN_LINE);
    const bool copied = plan->tallies <= MOST_COPIED_TALLIES;
    const job work = {plan,      cpu->level,          args->in,
                      args->out, copied ? length : 0, length * (copied ? COPIES : 1)};

    const size_t table_bytes = (size_t)threads * work.table_size * sizeof(uint32_t);
    uint32_t *tables = NULL;
    if (share * TALLIES_PER_ATOMIC >= plan->tallies &&
        table_bytes <= FREE_TABLE_BYTES + count * plan->in.size / 32) {
        tables = ups_host_alloc(table_bytes);
        if (!tables)
            return ups_fail_memory();
    }
    memset(args->out, 0, plan->bins * plan->out.size);

    omp_lock_t lock;
    omp_init_lock(&lock);
    if (threads > 1) {
#pragma omp parallel for num_threads(threads) schedule(static)
        for (size_t first = 0; first < count; first += share)
            count_share(&work,
                        tables ? tables + (size_t)omp_get_thread_num() * work.table_size : NULL,
                        first, ups_min(first + share, count), &lock);
    } else {
        for (size_t first = 0; first < count; first += share)
            count_share(&work, tables, first, ups_min(first + share, count), &lock);
    }
    omp_destroy_lock(&lock);
    free(tables);
    return UPS_OK;
}

static ups_status init(ups_histogram_plan *plan)
{
    plan->base.scratch_bytes = plan->thresholds ? plan->bins * ups_type_size(plan->key) : 0;
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    free(((ups_histogram_plan *)plan)->thresholds);
}

const ups_histogram_class ups_histogram_cpu = {
    {"histogram", sizeof(ups_histogram_plan), destroy, NULL}, init, run};
