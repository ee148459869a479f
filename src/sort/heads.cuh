/*
 * Segments, in the whole input and in a piece.
 *
 *   UPS_BY_OFFSETS, UPS_BY_ROWS       whether that is how they are given
 *   UPS_OFFSET_T, UPS_OFFSET_HIGHEST  an unsigned type of an offset's size, and the most it can be
 */
#ifndef UPS_SORT_HEADS_CUH
#define UPS_SORT_HEADS_CUH

#include "sort/block.cuh"
#include "sort/lists.cuh"

#define UPS_SEGMENTED  (UPS_BY_OFFSETS || UPS_BY_ROWS)
#define UPS_HEAD_WORDS (UPS_PIECE / 32 + 1)

/* The keys outside the offsets are the first and the last segment. */
UPS_INLINE uint64_t ups_all_segments(const ups_sort_launch *own)
{
    return own->segments + (UPS_BY_OFFSETS ? 2 : 0);
}

/* Where a segment starts. The one after the last starts at `end`. */
UPS_INLINE uint64_t ups_cut(const ups_sort_launch *own, uint64_t segment, uint64_t end)
{
    if (UPS_BY_ROWS)
        return segment * own->columns;
    if (segment - 1 > own->segments)
        return segment ? end : 0;
    return ((const UPS_OFFSET_T *)own->offsets)[segment - 1];
}

/* The first segment from `low` on that starts at `position` or later, as `high` does. */
UPS_INLINE uint64_t ups_first_from(const ups_sort_launch *own, uint64_t position, uint64_t low,
                                   uint64_t high)
{
#pragma unroll 1
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (ups_cut(own, middle, 0) < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Places in a piece. */
typedef struct ups_extent {
    uint32_t begin, end;
} ups_extent;

/* A bit for each place that ends a segment, and the nearest such places outside each word. */
typedef struct ups_heads {
    uint32_t bits[UPS_HEAD_WORDS];
    uint16_t before[UPS_HEAD_WORDS], after[UPS_HEAD_WORDS];
} ups_heads;

/* Returns whether any segment is longer than `short_length`. It ends with a barrier. */
UPS_INLINE bool ups_mark_heads(ups_heads *heads, const ups_sort_launch *own, const ups_piece *piece,
                               uint32_t short_length)
{
    if (ups_thread() == 0)
        heads->before[0] = 0;
#pragma unroll 1
    for (uint32_t i = ups_thread(); i < UPS_HEAD_WORDS; i += UPS_THREADS)
        heads->bits[i] = 0;
    __syncthreads();

    /* Among very many empty segments, each key searches for its own. */
    const bool searches = UPS_BY_OFFSETS && piece->segments > 4 * UPS_PIECE;
    const uint64_t first = piece->first_segment, last_end = piece->begin + piece->count;
    const uint32_t turns = searches ? piece->count : piece->segments;
    bool any_long = false;
#pragma unroll 1
    for (uint32_t i = ups_thread(); i < turns; i += UPS_THREADS) {
        uint64_t segment = first + i;
        if (searches)
            segment = ups_first_from(own, piece->begin + i + 1, first, first + piece->segments) - 1;
        const uint32_t begin = ups_cut(own, segment, last_end) - piece->begin;
        const uint32_t end = ups_cut(own, segment + 1, last_end) - piece->begin;
        if (begin == end || (searches && begin != i))
            continue;
        any_long |= end - begin > short_length;
        atomicOr(&heads->bits[end / 32], 1U << end % 32);
#pragma unroll 1
        for (uint32_t word = begin / 32; word < end / 32; word++) {
            heads->after[word] = end;
            heads->before[word + 1] = begin;
        }
    }
    return __syncthreads_or(any_long);
}

UPS_INLINE ups_extent ups_segment_at(const ups_heads *heads, uint32_t place)
{
    const uint32_t word = place / 32, through = UINT32_MAX >> (31 - place % 32);
    const uint32_t earlier = heads->bits[word] & through, later = heads->bits[word] & ~through;
    const uint32_t before = heads->before[word], after = heads->after[word];
    return {earlier ? word * 32 + 31 - __clz(earlier) : before,
            later ? word * 32 + __ffs(later) - 1 : after};
}

#endif
