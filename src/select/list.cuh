/*
 * A warp's list, in shared memory, of the places in its slice that it is to write, in the order of
 * the output. Threads fill it from their marks, and then neighbouring lanes take neighbouring
 * entries, so their stores coalesce whatever the marks are.
 */
#ifndef UPS_SELECT_LIST_CUH
#define UPS_SELECT_LIST_CUH

#include "select/marks.cuh"

typedef uint16_t ups_place;

/*
 * Lists the marked items of a run that starts at place `first`, and in a partition the others, from
 * those entries on. No run of the warp is longer than `longest`.
 */
UPS_INLINE void ups_list_run(ups_place *list, uint32_t kept, uint32_t rest, ups_marks marks,
                             uint32_t first, uint32_t count, uint32_t longest)
{
    enum { UPS_BATCH = 16, UPS_BATCHES = (UPS_MOST_MARKS + UPS_BATCH - 1) / UPS_BATCH };
    kept *= sizeof *list; /* In bytes, a step is one predicated addition. */
    rest *= sizeof *list;
#pragma unroll
    for (uint32_t b = 0; b < UPS_BATCHES; b++) {
        const uint32_t start = ups_in_order(b, UPS_BATCHES) * UPS_BATCH;
        if (start >= longest)
            continue;
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++) {
            const uint32_t i = start + ups_in_order(k, UPS_BATCH);
            const bool is_marked = i < UPS_MOST_MARKS && marks.words[i / 32] & 1U << i % 32;
            const bool is_other = UPS_PARTITIONS && i < UPS_MOST_MARKS && !is_marked && i < count;
            if (is_marked || is_other)
                *(ups_place *)((char *)list + (is_other ? rest : kept)) = first + i;
            if (is_marked)
                kept = ups_opaque(kept + sizeof *list);
            if (is_other)
                rest = ups_opaque(rest + sizeof *list);
        }
    }
}

/* Unit number `unit + more` of the listed items. Apart, a constant `more` costs no addition. */
UPS_INLINE uint4 ups_listed_unit(const char *from, const ups_place *list, uint32_t unit,
                                 uint32_t more, uint32_t width)
{
    const uint32_t units = UPS_ITEM_BYTES / width;
    if (units == 1)
        return ups_load_unit(from + (list + unit)[more] * width, width);
    unit += more;
    return ups_load_unit(from + (list[unit / units] * units + unit % units) * width, width);
}

/* Narrow units are gathered into words. Each row of stores starts at a cache line. */
UPS_INLINE void ups_copy_units(char *to, const char *from, const ups_place *list, uint32_t count,
                               uint32_t width)
{
    enum { UPS_BATCH = UPS_IN_ROOMS > 0 ? 4 : 8 };
    const uint32_t piece_bytes = max(width, 4U);
    const uint32_t in_piece = piece_bytes / width;
    const uint32_t units = count * (UPS_ITEM_BYTES / width);
    const uint32_t head = width < 4 ? min((uint32_t)(-(uintptr_t)to % 4 / width), units) : 0;
    const uint32_t pieces = (units - head) / in_piece;
    const uint32_t edge = ups_lane() < head ? ups_lane() : ups_lane() + pieces * in_piece;
    if (width < 4 && edge < units)
        ups_store_unit(to + edge * width, ups_listed_unit(from, list, edge, 0, width), width);
    if (pieces == 0)
        return;

    to += head * width;
    const int skew = (uintptr_t)to % 128 / piece_bytes;
#pragma unroll 1
    for (int row = (int)ups_lane() - skew; row < (int)pieces; row += UPS_BATCH * UPS_WARP) {
        uint4 held[UPS_BATCH];
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++) {
            /* A lane with no piece reads the last one, since a branch would part the loads. */
            const uint32_t unit = head + min(row + k * UPS_WARP, pieces - 1) * in_piece;
            held[k] = ups_listed_unit(from, list, unit, 0, width);
#pragma unroll
            for (uint32_t u = 1; u < in_piece; u++)
                held[k].x += ups_listed_unit(from, list, unit, u, width).x << 8 * width * u;
        }
        char *target = to + (int64_t)row * piece_bytes;
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++)
            if (row + k * UPS_WARP < pieces)
                ups_store_unit(target + k * UPS_WARP * piece_bytes, held[k], piece_bytes);
    }
}

/* Writes the listed items of the slice at `from`, or their indices, from place `rank` of `out` on.
 */
UPS_INLINE void ups_write_listed(void *out, uint64_t rank, const char *from, uint64_t first,
                                 const ups_place *list, uint32_t count)
{
#ifdef UPS_INDEX_T
    UPS_INDEX_T *to = (UPS_INDEX_T *)out + rank;
#pragma unroll 4
    for (uint32_t entry = ups_lane(); entry < count; entry += UPS_WARP)
        to[entry] = first + list[entry];
#else
    char *to = (char *)out + rank * UPS_ITEM_BYTES;
    if (ups_have_wide_units(to, from))
        ups_copy_units(to, from, list, count, UPS_WIDE_UNIT);
    else
        ups_copy_units(to, from, list, count, UPS_NARROW_UNIT);
#endif
}

#endif
