/*
 * The last rounds of arrange.c in one launch. A warp halves its 2^UPS_REFINED_LEVEL slots down to
 * leaves, each time along the widest axis.
 */
#ifndef UPS_NEIGHBORS_REFINE_CUH
#define UPS_NEIGHBORS_REFINE_CUH

#include "neighbors/rows.cuh"

#define UPS_REFINED (1U << UPS_REFINED_LEVEL)

/* Sorts the matches, which hold the ids of some points, by their distances from the low side. */
UPS_INLINE void ups_sort_along_widest(const ups_space *space, const ups_step *step,
                                      ups_match *matches, uint32_t length)
{
    ups_real widest = -1, origin = 0;
    uint32_t axis = 0;
#pragma unroll 1
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++) {
        ups_real low = INFINITY, high = -INFINITY;
#pragma unroll 4
        for (uint32_t i = UPS_LANE; i < length; i += UPS_WARP) {
            const ups_real x = ups_point(space, &step->tree, matches[i].id)[c];
            low = ups_lesser(low, x);
            high = ups_greater(high, x);
        }
        low = ups_least_of_lanes(low);
        high = -ups_least_of_lanes(-high);
        const ups_real width = (high - low) * ups_steepness(space, &step->scales, c);
        if (width > widest)
            widest = width, origin = low, axis = c;
    }
    UPS_EACH (i, length) {
        const ups_real x = ups_point(space, &step->tree, matches[i].id)[axis];
        matches[i].measure = isnan(x) ? INFINITY : ups_lesser(x - origin, UPS_LARGEST_REAL);
    }
    __syncwarp();
    /* Ties stay in the order that they had, which for duplicates is that of their ids. */
    ups_sort_many_roughly(matches, length);
}

UPS_INLINE void ups_refine(const ups_space *space, const ups_step *step)
{
    __shared__ ups_match lists[UPS_WARPS][UPS_REFINED];
    const uint32_t warp = ups_uniform_warp();
    ups_match *matches = lists[warp];
    const uint64_t first = ((uint64_t)blockIdx.x * UPS_WARPS + warp) * UPS_REFINED;
    if (!space->is_indexed || first >= step->end)
        return;
    const uint32_t count = min(step->end - (uint32_t)first, UPS_REFINED);
    UPS_EACH (i, count)
        matches[i].id = step->tree.ids[first + i];
    __syncwarp();
#pragma unroll 1
    for (uint32_t piece = UPS_REFINED; piece > UPS_FAN; piece /= 2)
#pragma unroll 1
        for (uint32_t at = 0; at + piece / 2 < count; at += piece)
            ups_sort_along_widest(space, step, matches + at, min(count - at, piece));
    UPS_EACH (i, count)
        step->tree.ids[first + i] = matches[i].id;
}

#endif
