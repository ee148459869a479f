/* What counting and weighing on the CPU share: blocks of bins, and tables for the threads. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_CPU_H
#define UPS_HISTOGRAM_HISTOGRAM_CPU_H

#include "cpu/pipeline.h"
#include "histogram/histogram.h"
#include "histogram/histogram_simd.h"
#include "runtime/numbers.h"

#include <string.h>

/* Neighbouring samples go to different copies of a small table, so equal ones need not wait. */
#define UPS_COPIES 4

typedef struct ups_cpu_histogram {
    ups_histogram_plan histogram;
    const ups_cpu *cpu;
    const ups_histogram_loops *loops;
    int32_t bin_of_byte[256]; /* If samples are bytes. */
} ups_cpu_histogram;

/* For one block. A sample outside the edges gets the bin after the last. */
void ups_histogram_find_bins(const ups_cpu_histogram *plan, int32_t *bins, const void *samples,
                             size_t count);

/* Whether a few probes suggest that a block is mostly runs of equal bins. */
static inline bool ups_seems_to_run(const int32_t *bins, size_t count)
{
    enum { PROBES = 4, STEP = UPS_BINS_AT_ONCE / PROBES, REACH = 2 };
    int equal = 0;
    for (size_t i = 0; count == UPS_BINS_AT_ONCE && i < UPS_BINS_AT_ONCE; i += STEP)
        equal += bins[i] == bins[i + REACH];
    return equal >= PROBES - 1;
}

static inline bool ups_is_one_byte(const uint8_t *samples, size_t count)
{
    return samples[0] == samples[count - 1] && memcmp(samples, samples + 1, count - 1) == 0;
}

/* A barrier for one use. Unlike OpenMP's, it gives way to a thread that shares the core. */
static inline void ups_meet(atomic_size_t *arrived, size_t threads)
{
    ++*arrived;
    for (unsigned turn = 0; *arrived < threads; turn++)
        ups_relax(turn);
}

/* The bytes from one copy of a table to the next. */
static inline size_t ups_copy_stride(size_t bytes)
{
    enum { LINE = 64 };
    return ups_round_up(bytes, LINE) | LINE; /* Addresses 4 KB apart would seem to conflict. */
}

/* The fixed part is small enough for malloc to reuse its pages from run to run. */
static inline size_t ups_room_for_tables(size_t input_bytes)
{
    return ((size_t)30 << 20) + input_bytes / 32;
}

/* Allocates `count` tables of `bytes` each, which are not cleared. Free `first` afterwards. */
ups_status ups_tables_alloc(ups_tables *tables, ups_type type, size_t count, size_t bytes);

/* Adds the copies of a table, of `length` entries each, into the first. */
void ups_histogram_fold_copies(const ups_cpu_histogram *plan, const ups_tables *copies,
                               size_t length);

/* The two kinds of run, for `count` samples. */
ups_status ups_histogram_count(const ups_cpu_histogram *plan, const ups_histogram_args *args,
                               size_t count);
ups_status ups_histogram_weigh(const ups_cpu_histogram *plan, const ups_histogram_args *args,
                               size_t count);

#endif
