/*
 * The inner loops of one operator. Built-in operators have a set for each SIMD level (simd/), and
 * a user's operator gets one at plan time (user_loops.c).
 */
#ifndef UPS_CPU_LOOPS_H
#define UPS_CPU_LOOPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The size of the buffers that blocks are converted through: a few of them fit the L1 cache. */
#define UPS_BLOCK_BYTES 8192
/* How far a loop may read and write past either end of such a buffer. */
#define UPS_BLOCK_MARGIN 64

/* At least one item, of `components` values each. */
typedef struct ups_block {
    const void *in;
    const void *other; /* The second factors of a dot product, or NULL. */
    size_t count;
    size_t components;
    const void *params;
    bool from_memory; /* The array is too large for the caches. */
} ups_block;

typedef struct ups_scan_step {
    void *out;
    void *carry;  /* Receives the block's total, joined to what it held if `carries` is set. */
    bool carries; /* Always set for an exclusive scan. */
    bool exclusive, reverse;
    const char *upcoming; /* Memory to prefetch, as many bytes as the block has. */
} ups_scan_step;

typedef struct ups_loops {
    void (*fold)(void *total, const ups_block *block);
    /* With several components, built-in loops need both arrays to be separate buffers. */
    void (*scan)(const ups_scan_step *step, const ups_block *block);
    /* The first item whose component `c` equals `value`, or is NaN as it is; else the count. */
    size_t (*find)(const ups_block *block, size_t c, const void *value);
    /* For min: folds with max too, in the same pass. */
    void (*fold_extremes)(void *low, void *high, const ups_block *block);
} ups_loops;

/* A core's own prefetcher does not run far enough ahead to fill its share of the memory bus. */
static inline void ups_prefetch_ahead(const void *reading, size_t bytes)
{
    enum { AHEAD = 4096, LINE = 64 };
    for (size_t at = 0; at < bytes; at += LINE)
        __builtin_prefetch((const void *)((uintptr_t)reading + AHEAD + at));
}

/* Applies a user's transform to a block whose first item has the index `first`. */
typedef void ups_transform_loop(void *out, const ups_block *block, size_t first);

/* Writes the `count` items of a map from `first` on, to the start of `out`. */
typedef void ups_map_loop(void *out, const void *const *operands, size_t first, size_t count);

#endif
