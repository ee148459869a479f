/* The histogram's loops for each SIMD level. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_SIMD_H
#define UPS_HISTOGRAM_HISTOGRAM_SIMD_H

#include "cpu/level.h"
#include "generic/binning.h"

/* Samples go through the loops in blocks of up to this many. */
#define UPS_BINS_AT_ONCE 256

/* Places in a block, with room for a vector to be stored past the last. */
typedef int32_t ups_places[UPS_BINS_AT_ONCE + 16];

/* Equal tables, `stride` bytes apart. */
typedef struct ups_tables {
    char *first;
    size_t stride, count;
    ups_type type; /* Of their entries: u8, u32, u64 or f64. */
} ups_tables;

typedef struct ups_histogram_loops {
    /* A key that is not counted gets `outside`. */
    void (*find_bins)(int32_t *bins, const void *keys, ups_type type, size_t count,
                      const ups_binning *binning, int32_t outside);
    /* Lists the last place of each run of equal bins, and gives the number of runs. */
    size_t (*find_runs)(int32_t *lasts, const int32_t *bins, size_t count);
    /* Lists the places of the `length` bins from `first` on, and gives their number. */
    size_t (*find_slice)(int32_t *places, const int32_t *bins, size_t count, uint32_t first,
                         uint32_t length);
    /* Adds up `count` entries from `first` on, table by table. Bytes add up as u32. */
    void (*add_tables)(void *sums, const ups_tables *tables, size_t first, size_t count);
    /* Adds to `count` counts of `size` bytes. */
    void (*add_counts)(void *counts, size_t size, const uint32_t *tallies, size_t count);
} ups_histogram_loops;

UPS_DECLARE_LEVELS(ups_histogram_loops, ups_histogram_loops);

#endif
