/*
 * Counting on the CPU. Each thread tallies in a table of its own, and the tables are added to the
 * output at the end. A large table has a byte for each bin, so that it stays in a near cache, and
 * each overflow is spilled to the output. Where tables would outweigh the input there are none.
 */
#include "histogram/histogram_cpu.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COPIED_TALLIES = 2048, MOST_WIDE_TALLIES = 16384, SPILLS = 64 };
/* A sample repays clearing and adding this many bytes of a table. */
enum { TABLE_BYTES_PER_SAMPLE = 16 };
/* One thread with a table is as quick as this many that spill everything. */
enum { THREADS_PER_TABLE = 4 };
enum { LONGEST_TURN = 1 << 18, MERGED_AT_ONCE = UPS_BLOCK_BYTES / sizeof(uint32_t) };
#define MOST_IN_ROUND ((size_t)1 << 31) /* So that no 32-bit sum overflows. */

typedef enum method {
    WIDE_TALLIES,
    BYTE_TALLIES,
    SPILLING, /* Every sample, with atomics. */
    ALONE,    /* One thread adds to the output. */
} method;

/* One round. */
typedef struct job {
    const ups_cpu_histogram *plan;
    const char *in;
    void *out;
    size_t count;
    bool clears;
    method method;
    ups_tables tables;
    size_t table_bytes;
    size_t copy_stride; /* In bytes; 0 if a table has one copy. */
    atomic_size_t later_turns;
    atomic_size_t cleared, finished; /* Threads. */
} job;

/* One thread's. Spills wait in a small cache, so that threads seldom contend for a frequent bin. */
typedef struct worker {
    const job *job;
    void *table;
    struct spill {
        uint32_t bin, count;
    } spills[SPILLS];
} worker;

static bool has_tables(const job *work)
{
    return work->method == WIDE_TALLIES || work->method == BYTE_TALLIES;
}

static void deliver(const job *work, struct spill spill)
{
    const ups_histogram_plan *histogram = &work->plan->histogram;
    if (spill.count == 0 || spill.bin == histogram->bins)
        return;
    if (histogram->out.size == 4)
        __atomic_fetch_add((uint32_t *)work->out + spill.bin, spill.count, __ATOMIC_RELAXED);
    else
        __atomic_fetch_add((uint64_t *)work->out + spill.bin, spill.count, __ATOMIC_RELAXED);
}

static void spill(worker *self, uint32_t bin, uint32_t count)
{
    struct spill *held = &self->spills[bin * 0x9e3779b1U / (0x100000000 / SPILLS)];
    if (held->bin != bin) {
        __builtin_prefetch((char *)self->job->out + bin * self->job->plan->histogram.out.size, 1);
        deliver(self->job, *held);
        *held = (struct spill){bin, 0};
    }
    held->count += count;
}

/* Without a branch on the bin, which samples outside the edges would make a gamble. */
UPS_INLINE void add_alone(void *out, size_t size, uint32_t bins, uint32_t bin, uint32_t count)
{
    const uint32_t inside = -(uint32_t)(bin < bins);
    if (size == 4)
        ((uint32_t *)out)[bin & inside] += count & inside;
    else
        ((uint64_t *)out)[bin & inside] += count & inside;
}

static void add_run(worker *self, uint32_t bin, uint32_t count)
{
    const job *work = self->job;
    const ups_histogram_plan *histogram = &work->plan->histogram;
    if (work->method == WIDE_TALLIES) {
        ((uint32_t *)self->table)[bin] += count;
    } else if (work->method == BYTE_TALLIES) {
        const uint32_t sum = ((uint8_t *)self->table)[bin] + count;
        ((uint8_t *)self->table)[bin] = (uint8_t)sum;
        if (sum > UINT8_MAX)
            spill(self, bin, sum - (uint8_t)sum);
    } else if (work->method == SPILLING) {
        spill(self, bin, count);
    } else {
        add_alone(work->out, histogram->out.size, (uint32_t)histogram->bins, bin, count);
    }
}

/* `indices` are bytes or int32_t, as the constant `size` says. */
UPS_INLINE void tally_wide(const worker *self, const void *indices, size_t size, size_t count)
{
    const size_t stride = self->job->copy_stride / sizeof(uint32_t);
    uint32_t *copies[UPS_COPIES];
    for (size_t copy = 0; copy < UPS_COPIES; copy++)
        copies[copy] = (uint32_t *)self->table + copy * stride;
    const uint8_t *bytes = indices;
    const uint32_t *words = indices;
    size_t i = 0;
    for (; i + 16 <= count; i += 16)
#pragma GCC unroll 16
        for (size_t k = 0; k < 16; k++)
            copies[k % UPS_COPIES][size == 1 ? bytes[i + k] : words[i + k]]++;
    for (; i < count; i++)
        copies[0][size == 1 ? bytes[i] : words[i]]++;
}

static void count_bytes(worker *self, const uint8_t *samples, size_t count)
{
    if (ups_is_one_byte(samples, count))
        add_run(self, samples[0], (uint32_t)count);
    else
        tally_wide(self, samples, 1, count);
}

static void count_bins(worker *self, const int32_t *bins, size_t count)
{
    const job *work = self->job;
    if (ups_seems_to_run(bins, count)) {
        ups_places lasts;
        const size_t runs = work->plan->loops->find_runs(lasts, bins, count);
        for (size_t run = 0; run < runs; run++)
            add_run(self, (uint32_t)bins[lasts[run]],
                    (uint32_t)(lasts[run] - (run ? lasts[run - 1] : -1)));
    } else if (work->method == WIDE_TALLIES) {
        tally_wide(self, bins, sizeof *bins, count);
    } else if (work->method == BYTE_TALLIES) {
        uint8_t *table = self->table;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            if (__builtin_expect(++table[bins[i]] == 0, 0))
                spill(self, (uint32_t)bins[i], UINT8_MAX + 1);
    } else if (work->method == SPILLING) {
        for (size_t i = 0; i < count; i++)
            spill(self, (uint32_t)bins[i], 1);
    } else {
        void *out = work->out;
        const size_t size = work->plan->histogram.out.size;
        const uint32_t outside = (uint32_t)work->plan->histogram.bins;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            add_alone(out, size, outside, (uint32_t)bins[i], 1);
    }
}

static void count_turn(worker *self, size_t first, size_t end)
{
    const job *work = self->job;
    const size_t size = work->plan->histogram.in.size;
    for (size_t at = first; at < end; at += UPS_BINS_AT_ONCE) {
        const size_t count = ups_min(UPS_BINS_AT_ONCE, end - at);
        const char *samples = work->in + at * size;
        ups_prefetch_ahead(samples, count * size);
        if (size == 1) {
            count_bytes(self, (const uint8_t *)samples, count);
        } else {
            _Alignas(64) int32_t bins[UPS_BINS_AT_ONCE];
            ups_histogram_find_bins(work->plan, bins, samples, count);
            count_bins(self, bins, count);
        }
    }
}

/* A thread's first turn is always the same, so that a small input stays in the threads' caches. */
static void count_turns(job *work, size_t thread, size_t threads)
{
    worker self = {.job = work};
    if (has_tables(work))
        self.table =
            memset(work->tables.first + thread * work->tables.stride, 0, work->table_bytes);
    const size_t length =
        ups_min(ups_round_up(ups_divide_up(work->count, threads), UPS_BINS_AT_ONCE), LONGEST_TURN);
    for (size_t turn = thread; turn * length < work->count; turn = threads + work->later_turns++)
        count_turn(&self, turn * length, ups_min((turn + 1) * length, work->count));

    for (size_t i = 0; i < SPILLS; i++)
        deliver(work, self.spills[i]);
    if (work->copy_stride)
        ups_histogram_fold_copies(work->plan,
                                  &(ups_tables){self.table, work->copy_stride, UPS_COPIES, UPS_U32},
                                  work->plan->histogram.tallies);
}

/* A thread's share of `length` entries starts here, and ends where the next one's starts. */
static size_t share_start(size_t length, size_t thread, size_t threads)
{
    return ups_min(ups_round_up(length * thread / threads, 64), length);
}

static void clear(const job *work, size_t thread, size_t threads)
{
    const ups_histogram_plan *histogram = &work->plan->histogram;
    const size_t first = share_start(histogram->bins, thread, threads) * histogram->out.size;
    const size_t end = share_start(histogram->bins, thread + 1, threads) * histogram->out.size;
    if (work->clears)
        memset((char *)work->out + first, 0, end - first);
}

static void merge(const job *work, size_t thread, size_t threads)
{
    const ups_cpu_histogram *plan = work->plan;
    const ups_histogram_plan *histogram = &plan->histogram;
    const size_t size = histogram->out.size;
    const size_t end = has_tables(work) ? share_start(histogram->tallies, thread + 1, threads) : 0;
    for (size_t at = share_start(histogram->tallies, thread, threads); at < end;
         at += MERGED_AT_ONCE) {
        const size_t count = ups_min(MERGED_AT_ONCE, end - at);
        _Alignas(64) uint32_t sums[MERGED_AT_ONCE];
        plan->loops->add_tables(sums, &work->tables, at, count);
        if (histogram->in.size > 1)
            plan->loops->add_counts((char *)work->out + at * size, size, sums, count);
        else
            for (size_t i = 0; i < count; i++)
                add_alone(work->out, size, (uint32_t)histogram->bins,
                          (uint32_t)plan->bin_of_byte[at + i], sums[i]);
    }
}

static void count_in_team(job *work, size_t thread, size_t threads, bool shares_bins)
{
    if (thread == 0)
        work->tables.count = threads;
    if (shares_bins) {
        clear(work, thread, threads);
        ups_meet(&work->cleared, threads);
    }
    count_turns(work, thread, threads);
    if (shares_bins) {
        ups_meet(&work->finished, threads);
        merge(work, thread, threads);
    }
}

/* One thread clears and merges a small histogram sooner than all can meet. */
static void count_round(job *work, size_t most_threads)
{
    const bool shares_bins =
        most_threads > 1 && work->plan->histogram.tallies > MOST_COPIED_TALLIES;
    if (!shares_bins)
        clear(work, 0, 1);
    if (most_threads == 1) {
        count_turns(work, 0, 1);
    } else {
#pragma omp parallel num_threads(ups_cpu_team(work->plan->cpu))
        {
            const size_t thread = (size_t)omp_get_thread_num();
            const size_t threads = ups_min(most_threads, (size_t)omp_get_num_threads());
            if (thread < threads)
                count_in_team(work, thread, threads, shares_bins);
        }
    }
    if (!shares_bins)
        merge(work, 0, 1);
}

/* Sets the method and the shape of a table, and gives the threads to use. */
static size_t choose_method(job *work, size_t count)
{
    const ups_histogram_plan *histogram = &work->plan->histogram;
    const size_t entries = histogram->tallies + 1; /* The last is for samples outside the edges. */
    /* A sample of any type takes about as long as reading eight bytes does. */
    const size_t threads = (size_t)ups_cpu_threads_for(work->plan->cpu, count * 8);
    work->method = histogram->tallies <= MOST_WIDE_TALLIES ? WIDE_TALLIES : BYTE_TALLIES;
    work->table_bytes = entries * (work->method == WIDE_TALLIES ? sizeof(uint32_t) : 1);
    if (histogram->tallies <= MOST_COPIED_TALLIES && count >= 8 * entries) {
        work->copy_stride = ups_copy_stride(work->table_bytes);
        work->table_bytes = UPS_COPIES * work->copy_stride;
    }
    const size_t room = ups_room_for_tables(count * histogram->in.size);
    const size_t tables = ups_min(room, count * TABLE_BYTES_PER_SAMPLE) / work->table_bytes;
    if (histogram->in.size == 1)
        return threads;
    if (threads > THREADS_PER_TABLE * ups_max(tables, 1)) {
        work->method = SPILLING;
        return threads;
    }
    if (ups_min(threads, tables) > 1 || (tables > 0 && count >= 2 * entries))
        return ups_min(threads, tables);
    work->method = ALONE;
    return 1;
}

ups_status ups_histogram_count(const ups_cpu_histogram *plan, const ups_histogram_args *args,
                               size_t count)
{
    job work = {.plan = plan, .out = args->out, .clears = true};
    const size_t threads = choose_method(&work, count);
    if (has_tables(&work))
        UPS_TRY(ups_tables_alloc(&work.tables, work.method == WIDE_TALLIES ? UPS_U32 : UPS_U8,
                                 threads, work.table_bytes));
    for (size_t first = 0; work.clears || first < count; first += MOST_IN_ROUND) {
        work.in = first ? work.in + MOST_IN_ROUND * plan->histogram.in.size : args->in;
        work.count = ups_min(count - first, MOST_IN_ROUND);
        atomic_init(&work.later_turns, 0);
        atomic_init(&work.cleared, 0);
        atomic_init(&work.finished, 0);
        count_round(&work, threads);
        work.clears = false;
    }
    free(work.tables.first);
    return UPS_OK;
}
