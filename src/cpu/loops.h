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
    /*
     * Optional: a bit for each item, in the order of the work, with zeros to fill the last byte. It
     * is set where the scan starts afresh, from `fresh` or else from nothing.
     */
    const uint8_t *heads;
    const void *fresh;
} ups_scan_step;

static inline bool ups_is_head(const uint8_t *heads, size_t done)
{
    return heads && heads[done / 8] >> done % 8 & 1;
}

/* Neighbouring segments, of which the first starts at its block's first item. */
typedef struct ups_cuts {
    const uint16_t *at; /* One more than there are segments. */
    size_t segments;
    const void *start; /* With a user's operator, also the result for no items. */
    bool starts;       /* Each segment starts from that. */
} ups_cuts;

/* From this length on, a segment is worth a call of `fold`. */
#define UPS_LONG_SEGMENT 24
/* Built-in loops finish this many at once. */
#define UPS_BATCH_SEGMENTS 128

/* Rows like a block, each joined to the carries of its columns. */
typedef struct ups_rows {
    void *carry;
    void *out; /* NULL unless they are scanned. */
    ptrdiff_t count, in_stride, out_stride;
    bool exclusive, reverse;
} ups_rows;

typedef struct ups_loops {
    void (*fold)(void *total, const ups_block *block);
    /* With several components, built-in loops need the two arrays to be apart. */
    void (*scan)(const ups_scan_step *step, const ups_block *block);
    /* The first item whose component `c` equals `value`, or is NaN as it is; else the count. */
    size_t (*find)(const ups_block *block, size_t c, const void *value);
    /* For min: folds with max too, in the same pass. */
    void (*fold_extremes)(void *low, void *high, const ups_block *block);
    /* The block may have no items. `totals` is a buffer with a margin. */
    void (*fold_segments)(void *totals, const ups_block *block, const ups_cuts *cuts);
    void (*join_rows)(const ups_rows *rows, const ups_block *block);
    /* For min and max: also notes the number, from `first` on, of each row that takes the lead. */
    void (*find_rows)(const ups_rows *rows, const ups_block *block, int64_t *winners,
                      int64_t first);
    /* Scans along each row of scalars, from the one value at `carry` if there is any. */
    void (*scan_rows)(const ups_rows *rows, const ups_block *block);
    size_t longest_row; /* That is worth `scan_rows`, and 0 without it. Eight must fit a buffer. */
} ups_loops;

/* Goes before a loop whose output is an input or apart from them all. */
#ifdef __clang__
#define UPS_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define UPS_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* A core's own prefetcher does not run far enough ahead to fill its share of the memory bus. */
static inline void ups_prefetch_ahead(const void *reading, size_t bytes)
{
    enum { AHEAD = 4096, LINE = 64 };
    for (size_t at = 0; at < bytes; at += LINE)
        __builtin_prefetch((const void *)((uintptr_t)reading + AHEAD + at));
}

/* Also takes the line from other cores' caches. Compilers emit this only if told the chip. */
static inline void ups_prefetch_to_write(const void *place)
{
#ifdef __AVX2__
    __asm__("prefetchw (%0)" : : "r"(place));
#else
    __builtin_prefetch(place, 1);
#endif
}

/* Nor does it follow a stride from page to page. A row is best prefetched a piece at a time. */
#define UPS_PREFETCHED_BYTES 512
static inline void ups_prefetch_row(const void *piece, ptrdiff_t stride, size_t columns,
                                    size_t count, size_t size)
{
    enum { AHEAD = 4096, LINE = 64 };
    const size_t rows = columns * size < AHEAD / 8 ? 16 : columns * size < AHEAD / 2 ? 4 : 2;
    const uintptr_t later = (uintptr_t)piece + (uintptr_t)stride * size * rows;
    for (size_t at = 0; at < count * size; at += LINE)
        __builtin_prefetch((const void *)(later + at));
}

/* Applies a user's transform to a block whose first item has the index `first`. */
typedef void ups_transform_loop(void *out, const ups_block *block, size_t first);
/* The same for a part of one row of a matrix. */
typedef void ups_transform_row(void *out, const ups_block *block, size_t row, size_t first_column);

/* Writes the `count` items of a map from `first` on, to the start of `out`. */
typedef void ups_map_loop(void *out, const void *const *operands, size_t first, size_t count);

#endif
