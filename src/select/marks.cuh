/*
 * A bit for each item of a thread's run, set if the item is kept, and the ways to come by them.
 * Loops take the longest run, since marks must stay in registers.
 *
 *   UPS_MOST_GROUPS                in a run
 *   UPS_FLAG_T
 *   UPS_VALUE_T, UPS_DIFFER(a, b)  an item's values, and whether two differ
 */
#ifndef UPS_SELECT_MARKS_CUH
#define UPS_SELECT_MARKS_CUH

#include "cuda/stretch.cuh"
#include "generic/equality.h"
#include "select/units.cuh"

#define UPS_MOST_MARKS (UPS_MOST_GROUPS * UPS_GROUP)
#define UPS_MARK_WORDS ((UPS_MOST_MARKS + 31) / 32)

typedef struct ups_marks {
    uint32_t words[UPS_MARK_WORDS];
} ups_marks;

/* Adds the marks from `first` on, which lie in one word. */
UPS_INLINE void ups_add_marks(ups_marks *marks, uint32_t first, uint32_t bits)
{
    marks->words[first / 32] |= bits << first % 32;
}

/* Given a branch, the compiler would index an array of marks, and so move it out of registers. */
UPS_INLINE ups_marks ups_either_marks(bool takes_first, ups_marks first, ups_marks second)
{
#pragma unroll
    for (uint32_t w = 0; w < UPS_MARK_WORDS; w++)
        first.words[w] = takes_first ? ups_opaque(first.words[w]) : second.words[w];
    return first;
}

UPS_INLINE ups_marks ups_first_marks(ups_marks marks, uint32_t count)
{
#pragma unroll
    for (uint32_t w = 0; w < UPS_MARK_WORDS; w++)
        if (count < 32 * (w + 1))
            marks.words[w] &= count > 32 * w ? (1U << count % 32) - 1 : 0;
    return marks;
}

UPS_INLINE uint32_t ups_count_marks(ups_marks marks)
{
    uint32_t count = 0;
#pragma unroll
    for (uint32_t w = 0; w < UPS_MARK_WORDS; w++)
        count += __popc(marks.words[w]);
    return count;
}

/* The last item marked, or 0. */
UPS_INLINE uint32_t ups_last_mark(ups_marks marks)
{
    uint32_t last = 0;
#pragma unroll
    for (uint32_t w = 0; w < UPS_MARK_WORDS; w++)
        last = marks.words[w] ? 32 * w + 31 - __clz(marks.words[w]) : last;
    return last;
}

/* Sets the top bit of each value of `size` bytes that is not 0, and clears the other bits. */
UPS_INLINE uint32_t ups_flag_tops(uint32_t word, uint32_t size)
{
    const uint32_t low = size == 1 ? 0x7f7f7f7f : size == 2 ? 0x7fff7fff : 0x7fffffff;
    return (((word & low) + low) | word) & ~low;
}

/* A bit for each byte that is not 0. The product's terms never meet, so none carries. */
UPS_INLINE uint32_t ups_byte_marks(uint32_t word)
{
    return ups_flag_tops(word, 1) * 0x00204081 >> 28;
}

UPS_INLINE uint32_t ups_mark_flag_group(const UPS_FLAG_T *flags)
{
    typedef struct __align__(UPS_GROUP_ALIGNMENT(UPS_FLAG_T))
    {
        UPS_FLAG_T flags[UPS_GROUP];
    }
    ups_group;
    uint32_t bits = 0;
    if (sizeof *flags == 1 && UPS_GROUP >= 4) {
        const uint4 packed = ups_load_unit((const char *)flags, UPS_GROUP);
        return ups_byte_marks(packed.x) | ups_byte_marks(packed.y) << 4 |
               ups_byte_marks(packed.z) << 8 | ups_byte_marks(packed.w) << 12;
    }
    const ups_group group = *(const ups_group *)flags;
#pragma unroll
    for (uint32_t k = 0; k < UPS_GROUP; k++)
        bits |= (group.flags[k] != 0) << k;
    return bits;
}

/* Marks past the run's `groups` groups mean nothing. */
UPS_INLINE ups_marks ups_mark_flagged(const UPS_FLAG_T *flags, uint32_t groups)
{
    ups_marks marks = {};
#pragma unroll
    for (uint32_t g = 0; g < UPS_MOST_GROUPS; g++)
        ups_add_marks(&marks, g * UPS_GROUP,
                      ups_mark_flag_group(flags + min(g, groups - 1) * UPS_GROUP));
    return marks;
}

UPS_INLINE ups_in_group ups_group_of(ups_stretch run, uint32_t g, uint32_t groups)
{
    return ups_unpack(ups_load_group((const ups_in_group *)run.in + min(g, groups - 1)));
}

#if UPS_BY_PREDICATE
UPS_INLINE ups_marks ups_mark_matching(ups_stretch run, uint32_t groups, const ups_params *params)
{
    ups_marks marks = {};
#pragma unroll
    for (uint32_t g = 0; g < UPS_MOST_GROUPS; g++) {
        const ups_in_group in = ups_group_of(run, g, groups);
#pragma unroll
        for (uint32_t k = 0, i = g * UPS_GROUP; k < UPS_GROUP; k++, i++)
            if (i < run.count && ups_lift(in.items[k], in.items[k], run.first + i, params).value[0])
                ups_add_marks(&marks, i, 1);
    }
    return marks;
}
#else
UPS_INLINE bool ups_items_differ(ups_in a, ups_in b)
{
    bool differ = false;
#pragma unroll
    for (uint32_t v = 0; v < UPS_STAGED_VALUES; v++)
        differ |= UPS_DIFFER(a.value[0].values[v], b.value[0].values[v]);
    return differ;
}

/* Marks all heads but that of the run's first item, whose neighbour may be in another slice. */
UPS_INLINE ups_marks ups_mark_later_heads(ups_stretch run, uint32_t groups)
{
    ups_marks marks = {};
    ups_in before = {};
    uint32_t word_before = 0;
#pragma unroll
    for (uint32_t g = 0; g < UPS_MOST_GROUPS; g++) {
        const ups_in_group in = ups_group_of(run, g, groups);
        if (sizeof(ups_in) == 1 && UPS_GROUP >= 4) {
#pragma unroll
            for (uint32_t k = 0; k < UPS_GROUP; k += 4) {
                uint32_t word;
                memcpy(&word, &in.items[k], sizeof word);
                ups_add_marks(&marks, g * UPS_GROUP + k,
                              ups_byte_marks(word ^ __funnelshift_l(word_before, word, 8)));
                word_before = word;
            }
            continue;
        }
#pragma unroll
        for (uint32_t k = 0; k < UPS_GROUP; k++) {
            if (ups_items_differ(before, in.items[k]))
                ups_add_marks(&marks, g * UPS_GROUP + k, 1);
            before = in.items[k];
        }
    }
    marks.words[0] &= ~1U;
    return marks;
}

/* For items too wide for shared memory: the warp compares them where they lie, and flags heads. */
UPS_INLINE void ups_flag_heads(UPS_FLAG_T *flags, ups_stretch slice, const void *array)
{
    enum { UPS_VALUES = UPS_ITEM_BYTES / sizeof(UPS_VALUE_T), UPS_BATCH = 8 };
    const UPS_VALUE_T *values = (const UPS_VALUE_T *)array + slice.first * UPS_VALUES;
    const uint32_t end = slice.count * UPS_VALUES;
    for (uint32_t i = ups_lane(); i < slice.count; i += UPS_WARP)
        flags[i] = slice.first + i == 0;
    __syncwarp();
    const uint32_t start = slice.first == 0 ? UPS_VALUES : 0;
#pragma unroll 1
    for (uint32_t row = start + ups_lane(); row < end; row += UPS_BATCH * UPS_WARP) {
        bool differs[UPS_BATCH];
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++) {
            const UPS_VALUE_T *value = values + min(row + k * UPS_WARP, end - 1);
            differs[k] = UPS_DIFFER(value[-(int)UPS_VALUES], value[0]);
        }
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++)
            if (differs[k])
                flags[min(row + k * UPS_WARP, end - 1) / UPS_VALUES] = 1;
    }
    __syncwarp();
}
#endif

/* The warp counts flags straight from global memory. Each lane gives its part. */
UPS_INLINE uint32_t ups_count_flags(const UPS_FLAG_T *flags, uint32_t count)
{
    enum { UPS_SIZE = sizeof *flags, UPS_IN_PIECE = 16 / UPS_SIZE };
    const uint32_t head = min((uint32_t)(-(uintptr_t)flags % 16 / UPS_SIZE), count);
    const uint32_t pieces = (count - head) / UPS_IN_PIECE;
    const uint32_t edge = ups_lane() < head ? ups_lane() : ups_lane() + pieces * UPS_IN_PIECE;
    uint32_t found = edge < count && flags[edge] != 0;
#pragma unroll 4
    for (uint32_t p = ups_lane(); p < pieces; p += UPS_WARP) {
        const uint4 piece = ((const uint4 *)(flags + head))[p];
        if (UPS_SIZE == 8)
            found += ((piece.x | piece.y) != 0) + ((piece.z | piece.w) != 0);
        else
            found += __popc(
                ups_flag_tops(piece.x, UPS_SIZE) | ups_flag_tops(piece.y, UPS_SIZE) >> 1 |
                ups_flag_tops(piece.z, UPS_SIZE) >> 2 | ups_flag_tops(piece.w, UPS_SIZE) >> 3);
    }
    return found;
}

#endif
