/*
 * A thread's walks through its run of a slice, by a mask of its cuts, so that no branch depends on
 * a segment's length. The first walk totals what the run passes on. The second starts from what
 * comes before the run, and leaves outputs in the room in place of the inputs.
 */
#ifndef UPS_SEGMENTED_WALK_CUH
#define UPS_SEGMENTED_WALK_CUH

#include "segmented/rooms.cuh"

typedef struct ups_run {
    ups_in items[UPS_RUN], others[UPS_RUN];
    uint64_t first;
    uint32_t count;
    uint32_t cuts; /* A bit for each of its places, from the lowest. */
} ups_run;

UPS_INLINE void ups_read_run(ups_run *run, const ups_work *work, ups_slice slice, uint32_t cuts)
{
    const uint32_t place = ups_first_place();
    const ups_in *in = ups_items_of(&work->own, slice, 0, work->launch.in) + place;
    const ups_in *other =
        ups_items_of(&work->own, slice, UPS_INPUTS - 1, work->own.common.other) + place;
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; k++) {
        run->items[k] = in[k];
        run->others[k] = UPS_INPUTS == 2 ? other[k] : in[k];
    }
    run->first = slice.first + place;
    run->count = ups_places_below(slice.items);
    run->cuts = cuts;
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

UPS_INLINE ups_partial ups_take_item(const ups_work *work, const ups_run *run, ups_partial carry,
                                     uint32_t k)
{
    const ups_params *params = &work->operands.params;
    return ups_then(
        carry, ups_some(ups_lift(run->items[k], run->others[k], run->first + k, params)), params);
}

/* Adds the items that have a bit in `chosen`. */
UPS_INLINE ups_partial ups_fold_chosen(const ups_work *work, const ups_run *run, ups_partial carry,
                                       uint32_t chosen)
{
    chosen &= (1U << run->count) - 1;
#pragma unroll
    for (uint32_t done = 0; done < UPS_RUN; done++) {
        const uint32_t k = ups_in_order(done, UPS_RUN);
        const bool is_chosen = chosen >> k & 1;
        /* A user's text sees no padding. Elsewhere, work in vain is quicker than a branch. */
        if (is_chosen || !(UPS_FLAGGED || UPS_HAS_TRANSFORM)) {
            const ups_partial next = ups_take_item(work, run, carry, k);
            carry = is_chosen ? next : carry;
        }
    }
    return carry;
}

UPS_INLINE uint32_t ups_below_first_cut(const ups_run *run)
{
    return ~run->cuts & (run->cuts - 1);
}

/* The total of the items after the last cut that the work meets in the run. */
UPS_INLINE ups_partial ups_total_run(const ups_work *work, const ups_run *run)
{
    const uint32_t last = 31 - __clz(run->cuts | 1);
    ups_partial sum = ups_fold_chosen(
        work, run, run->cuts ? ups_begin_segment(work, run->first + last) : ups_none(),
        UPS_REVERSE ? ups_below_first_cut(run) : ~0U << last);
    sum.cuts = __popc(run->cuts);
    return sum;
}

/* A built-in operator may take in whatever lies past the last cut. */
UPS_INLINE bool ups_has_item(const ups_run *run, uint32_t k)
{
    return k < run->count || !(UPS_FLAGGED || UPS_HAS_TRANSFORM);
}

/* The whole warp takes part. */
UPS_INLINE void ups_scan_run(const ups_work *work, ups_slice slice, const ups_run *run,
                             ups_partial carry)
{
    ups_out *out = (ups_out *)slice.room + ups_first_place();
    __syncwarp();
#pragma unroll
    for (uint32_t done = 0; done < UPS_RUN; done++) {
        const uint32_t k = ups_in_order(done, UPS_RUN);
        const bool cuts = run->cuts >> k & 1;
        if (!UPS_REVERSE && cuts)
            carry = ups_begin_segment(work, run->first + k);
        const ups_acc before = carry.total;
        if (ups_has_item(run, k))
            carry = ups_take_item(work, run, carry, k);
        out[k] = ups_finish(UPS_EXCLUSIVE ? before.value : carry.total.value);
        if (UPS_REVERSE && cuts)
            carry = ups_begin_segment(work, run->first + k);
    }
    ups_end_room_writes();
}

/*
 * Leaves the outcome at each cut from `outcomes` on: one after another if `packs`, and otherwise
 * at the cut's place in the run. The whole warp takes part.
 */
UPS_INLINE void ups_reduce_run(const ups_work *work, const ups_run *run, ups_partial carry,
                               ups_outcome *outcomes, bool packs)
{
    __syncwarp();
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; k++) {
        if (run->cuts >> k & 1) {
            *(packs ? outcomes++ : outcomes + k) = ups_end_segment(work, carry, run->first + k);
            carry = ups_begin_segment(work, run->first + k);
        }
        if (ups_has_item(run, k))
            carry = ups_take_item(work, run, carry, k);
    }
    ups_end_room_writes();
}

#endif
