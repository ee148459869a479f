/*
 * A thread's walk through its run, by a mask of its cuts, so that no branch depends on a segment's
 * length. Outputs take the place of the inputs in the room, and leave it in whole lines.
 *
 * A scan walks twice: for its total, and again when it knows what comes before it. A reduction
 * walks once, and leaves a result at each cut; only a run's first one lacks what came before.
 */
#ifndef UPS_SEGMENTED_WALK_CUH
#define UPS_SEGMENTED_WALK_CUH

#include "segmented/steps.cuh"

UPS_INLINE uint64_t ups_index_at(ups_slice slice, uint32_t place)
{
    return slice.first + min(place, slice.items);
}

UPS_INLINE ups_partial ups_begin_segment(const ups_work *work, uint64_t index)
{
    ups_partial sum = work->operands.fresh;
#if UPS_CUT_WORDS > 1
    sum.start = index;
#endif
    return sum;
}

UPS_INLINE ups_outcome ups_end_segment(const ups_work *work, ups_partial sum, uint64_t index)
{
#if UPS_CUT_WORDS > 1
    return ups_outcome_of(&work->operands, sum, sum.start, index);
#else
    return ups_outcome_of(&work->operands, sum, 0, 0);
#endif
}

/* A built-in operator may take in whatever lies past the array's last cut. */
UPS_INLINE bool ups_has_item(ups_run run, uint32_t k)
{
    return k < run.items || !(UPS_BY == UPS_BY_OFFSETS || UPS_FLAGGED || UPS_HAS_TRANSFORM);
}

/*
 * Returns the carry out of the run, and gives `*leading` that at its first cut. The whole warp
 * takes part.
 */
UPS_INLINE ups_partial ups_walk(const ups_work *work, ups_slice slice, ups_run run,
                                ups_partial carry, ups_partial *leading, bool writes)
{
    if (UPS_BY == UPS_BY_OFFSETS && slice.items == 0) {
        *leading = carry;
        carry = run.cuts ? ups_begin_segment(work, slice.first) : carry;
        carry.cuts = run.cuts;
        return carry;
    }
    const ups_params *params = &work->operands.params;
    const uint32_t first = ups_first_place();
    const ups_in *in = ups_items_of(&work->own, slice, 0, work->launch.in) + first;
    const ups_in *other =
        ups_items_of(&work->own, slice, UPS_INPUTS - 1, work->own.common.other) + first;
    ups_in items[UPS_RUN];
    ups_in others[UPS_RUN];
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; k++) {
        items[k] = in[k];
        others[k] = UPS_INPUTS == 2 ? other[k] : in[k];
    }
    if (writes)
        __syncwarp();

    const uint32_t first_cut = run.cuts & -run.cuts;
    ups_out *out = (ups_out *)slice.room->bytes + first;
    ups_outcome *outcome = (ups_outcome *)slice.room->bytes + run.cuts_before;
#pragma unroll
    for (uint32_t done = 0; done < UPS_RUN; done++) {
        const uint32_t k = ups_in_order(done, UPS_RUN);
        const bool cuts = run.cuts >> k & 1;
        const uint64_t index = ups_index_at(slice, first + k);
        if (UPS_REDUCES && first_cut >> k & 1)
            *leading = carry;
        if (UPS_REDUCES && cuts)
            *outcome++ = ups_end_segment(work, carry, index);
        if (!UPS_REVERSE && cuts)
            carry = ups_begin_segment(work, index);
        const ups_acc before = carry.total;
        if (ups_has_item(run, k))
            carry = ups_then(
                carry, ups_some(ups_lift(items[k], others[k], slice.first + first + k, params)),
                params);
        if (!UPS_REDUCES && writes)
            out[k] = ups_finish(UPS_EXCLUSIVE ? before.value : carry.total.value);
        if (UPS_REVERSE && cuts)
            carry = ups_begin_segment(work, index);
    }
    carry.cuts = __popc(run.cuts);
    return carry;
}

UPS_INLINE void ups_write_scanned(const ups_work *work, ups_slice slice)
{
    const ups_segments_launch *own = &work->own;
    const ups_out *scanned = (const ups_out *)slice.room->bytes + ups_lane();
    ups_out *out = (ups_out *)own->common.out;
    const uint64_t first = slice.first + ups_lane();
    ups_end_room_writes();
    if (ups_is_pitched(own, own->common.out_pitch)) {
#pragma unroll 2
        for (uint32_t i = 0; i + ups_lane() < slice.items; i += UPS_WARP)
            out[ups_pitched(own, first + i, own->common.out_pitch)] = scanned[i];
        return;
    }
    const int left = (int)slice.items - (int)ups_lane();
#pragma unroll
    for (int i = 0; i < UPS_SLICE; i += UPS_WARP)
        if (i < left)
            (out + first)[i] = scanned[i];
}

/* The index of the item at the run's first cut. */
UPS_INLINE uint64_t ups_first_end(ups_slice slice, ups_run run)
{
    return ups_index_at(slice, ups_first_place() + __ffs(run.cuts) - 1);
}

/* Mends the result at the run's first cut, and gives the number of places with cuts in the slice.
 */
UPS_INLINE uint32_t ups_complete_outcomes(const ups_work *work, ups_slice slice, ups_run run,
                                          ups_partial first_sum)
{
    if (run.cuts)
        ((ups_outcome *)slice.room->bytes)[run.cuts_before] =
            ups_end_segment(work, first_sum, ups_first_end(slice, run));
    ups_end_room_writes();
    return __shfl_sync(UPS_ALL_LANES, run.cuts_before + __popc(run.cuts), UPS_WARP - 1);
}

/* Of `cuts` from number `first` on, those from `low` to below `high` end segments that have
 * results. */
typedef struct ups_ending {
    uint32_t low, high;
} ups_ending;

UPS_INLINE ups_ending ups_cuts_with_results(const ups_work *work, uint64_t first, uint32_t cuts)
{
    const uint64_t end = work->extent.segments + 1;
    return ups_ending{first == 0, (uint32_t)min(end - min(first, end), (uint64_t)cuts)};
}

#endif
