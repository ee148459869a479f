/*
 * Segments, in the whole input and in a piece.
 *
 *   UPS_BY_OFFSETS, UPS_BY_ROWS       whether that is how they are given
 *   UPS_OFFSET_T, UPS_OFFSET_HIGHEST  an unsigned type of an offset's size, and the most it can be
 */
#ifndef UPS_SORT_HEADS_CUH
#define UPS_SORT_HEADS_CUH

#include "cuda/block.cuh"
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

/* For 32 places: a bit for each that ends a segment, and the nearest such places outside them. */
typedef struct alignas(8) ups_heads {
    uint32_t bits;
    uint16_t before, after;
} ups_heads;

/* Returns the longest segment's length. It has barriers. */
UPS_INLINE uint32_t ups_mark_heads(ups_heads *heads, const ups_sort_launch *own,
                                   const ups_piece *piece)
{
    __shared__ uint32_t longest_by_warp[UPS_WARPS];
    if (UPS_BY_OFFSETS && piece->segments <= UPS_PIECE)
        ups_prefetch_far((const UPS_OFFSET_T *)own->offsets + piece->first_segment,
                         (piece->segments - 1) * sizeof(UPS_OFFSET_T));
    if (ups_thread() == 0)
        heads[0].before = 0;
#pragma unroll 1
    for (uint32_t i = ups_thread(); i < UPS_HEAD_WORDS; i += UPS_THREADS)
        heads[i].bits = 0;
    __syncthreads();

    /* Among very many empty segments, each key searches for its own. */
    const bool searches = UPS_BY_OFFSETS && piece->segments > 4 * UPS_PIECE;
    const uint64_t first = piece->first_segment, last_end = piece->begin + piece->count;
    const uint32_t turns = searches ? piece->count : piece->segments;
    uint32_t longest = 0;
#pragma unroll 1
    for (uint32_t i = ups_thread(); i < turns; i += UPS_THREADS) {
        uint64_t segment = first + i;
        if (searches)
            segment = ups_first_from(own, piece->begin + i + 1, first, first + piece->segments) - 1;
        const uint32_t begin = ups_cut(own, segment, last_end) - piece->begin;
        const uint32_t end = ups_cut(own, segment + 1, last_end) - piece->begin;
        if (begin == end || (searches && begin != i))
            continue;
        longest = max(longest, end - begin);
        atomicOr(&heads[end / 32].bits, 1U << end % 32);
#pragma unroll 1
        for (uint32_t word = begin / 32; word < end / 32; word++) {
            heads[word].after = end;
            heads[word + 1].before = begin;
        }
    }
    ups_leave(UPS_FOLD_MOST, longest_by_warp, longest);
    __syncthreads();
    return ups_collect(UPS_FOLD_MOST, longest_by_warp, UPS_WARPS);
}

/* At the sum of two places. The first is a multiple of 32, so unrolled rows share the other's work.
 */
UPS_INLINE ups_extent ups_segment_at(const ups_heads *heads, uint32_t row, uint32_t place)
{
    const ups_heads word = (heads + place / 32)[row / 32];
    const uint32_t earlier = word.bits << (31 - place % 32), later = word.bits >> place % 32 >> 1;
    return {earlier ? row + place - __clz(earlier) : word.before,
            later ? row + place + __ffs(later) : word.after};
}

#endif
