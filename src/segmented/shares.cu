/*
 * Reductions by offsets or rows on a GPU. A cut knows its number, so results can be written at
 * once, and each warp streams through its own share of the items with no barrier. Only the first
 * result of a share waits, for one prefix over the warps and blocks at the end.
 *
 * With each slice comes a window of the next offsets. They flag their places, and after the walk
 * pick up the outcomes there. Where the window ends before the slice does, the slice ends there
 * too.
 *
 *   UPS_WINDOW  the most offsets that a room holds
 */
#include "segmented/walk.cuh"

#include "cuda/prefix.cuh"

/* A window has this many offsets more than twice the last slice's. */
#define UPS_LEAST_WINDOW 192

/* The items and cuts that a warp has yet to pass. Cuts may lie at either end of the items. */
typedef struct ups_share {
    uint64_t first, cut;
    uint32_t items, cuts;
    uint32_t window; /* The offsets that are fetched with the next slice. */
} ups_share;

UPS_INLINE bool ups_is_done(ups_share share)
{
    return share.items == 0 && share.cuts == 0;
}

/* A share's first cut, in the lane that met it. */
typedef struct ups_first_cut {
    ups_partial sum;
    uint64_t number, end; /* Number 0 ends no segment, and so also stands for none. */
} ups_first_cut;

/* A share of rows has the cuts above its first item, up to its end. */
UPS_INLINE ups_share ups_share_of_rows(const ups_work *work, uint32_t index)
{
    const ups_segments_launch *own = &work->own;
    const uint64_t all = own->has_whole_rows ? work->extent.segments : work->extent.items;
    const uint64_t start = min((uint64_t)index * own->share_length, all);
    const uint32_t length = min(all - start, (uint64_t)own->share_length);
    if (own->has_whole_rows)
        return ups_share{start * own->common.columns, start + 1,
                         length * (uint32_t)own->common.columns, length};
    const uint64_t row = ups_row_of(own, start);
    return ups_share{start, row + 1, length, (uint32_t)(ups_row_of(own, start + length) - row)};
}

/* Share `index` of the steps (generic/cuts.h). It is empty if the offsets cannot be right. */
UPS_INLINE ups_share ups_share_of_steps(const ups_work *work, uint32_t index)
{
    const ups_segments_launch *own = &work->own;
    const ups_extent extent = work->extent;
    const ups_mark *offsets = (const ups_mark *)own->marks;
    const ups_mark last = offsets[extent.segments];
    const uint64_t all = ups_steps_of(extent.items, extent.segments);
    const uint32_t each = work->launch.count_at || own->segments_at
                              ? ups_share_length(all, gridDim.x * own->warps, UPS_SLICE)
                              : own->share_length;
    const uint64_t start = min((uint64_t)index * each, all);
    const uint32_t steps = min(all - start, (uint64_t)each);
    const uint64_t edge = start + (ups_lane() < UPS_WARP / 2 ? 0 : steps);
    const uint64_t found = ups_search_cuts(offsets, edge - min(edge, extent.items),
                                           min(edge, extent.segments + 1), 1, edge, UPS_WARP / 2);
    const uint64_t cut = __shfl_sync(UPS_ALL_LANES, found, 0);
    const uint64_t cuts = __shfl_sync(UPS_ALL_LANES, found, UPS_WARP / 2) - cut;
    if (__all_sync(UPS_ALL_LANES, cuts <= steps && last <= ups_highest_offset(extent)))
        return ups_share{start - cut, cut, steps - (uint32_t)cuts, (uint32_t)cuts,
                         min((uint32_t)cuts, (uint32_t)UPS_WINDOW)};
    if (ups_lane() == 0)
        ups_report(work->launch.fault, UPS_FAULT_OFFSETS);
    return ups_share{};
}

UPS_INLINE ups_slice ups_slice_of(const ups_work *work, ups_share share, uint32_t turn)
{
    return ups_slice_at(work, turn, share.first, share.items + 1);
}

/* A window is fetched from one offset earlier, unless it starts with the first of all. */
UPS_INLINE const ups_mark *ups_window_source(const ups_work *work, ups_share share)
{
    return (const ups_mark *)work->own.marks + share.cut - (share.cut > 0);
}

UPS_INLINE const ups_mark *ups_window_of(const ups_work *work, ups_slice slice, ups_share share)
{
    const uint32_t skew = (uintptr_t)ups_window_source(work, share) % 16;
    return (const ups_mark *)(slice.room + UPS_MARKS_AT + skew) + (share.cut > 0);
}

UPS_INLINE void ups_fetch_turn(const ups_work *work, ups_share share, uint32_t turn)
{
    const ups_slice slice = ups_slice_of(work, share, turn);
    ups_fetch_items(work, slice);
    if (UPS_BY == UPS_BY_OFFSETS && share.window > 0)
        ups_fetch_slice(slice.room + UPS_MARKS_AT, ups_window_source(work, share),
                        (share.window + (share.cut > 0)) * sizeof(ups_mark),
                        (const ups_mark *)work->own.marks + work->extent.segments + 1,
                        slice.arrival);
    ups_end_fetches(slice.arrival);
}

/* Awaits the window, flags the slice's cuts and counts them. The slice may be cut short. */
UPS_INLINE uint32_t ups_flag_window(const ups_work *work, ups_slice *slice, ups_share share)
{
    const ups_mark *offsets = ups_window_of(work, *slice, share);
    uint32_t count = 0;
    ups_await_fetches(slice->arrival, slice->use);
#pragma unroll 1
    for (uint32_t done = 0; count == done && done < share.window; done += UPS_OFFSET_BATCH)
        count += ups_flag_batch(work->flags, slice->first, slice->places, offsets + done,
                                share.window - done);
    if (count == share.window && count < share.cuts) {
        slice->items =
            __shfl_sync(UPS_ALL_LANES, (uint32_t)offsets[count - 1], 0) - (uint32_t)slice->first;
        slice->places = slice->items + 1;
    }
    return count;
}

/* What is left after a slice with `count` cuts. */
UPS_INLINE ups_share ups_share_after(const ups_work *work, ups_share share, ups_slice slice,
                                     uint32_t count)
{
    /* With no items left, an offset in the window that is not at the end is out of order. */
    const bool is_stuck = UPS_BY == UPS_BY_OFFSETS && share.items == 0 && count < share.window;
    if (is_stuck && ups_lane() == 0)
        ups_report(work->launch.fault, UPS_FAULT_OFFSETS);
    const uint32_t cuts = is_stuck ? 0 : share.cuts - count;
    /* What a window has too many is fetched again, so it follows the need. */
    return ups_share{share.first + slice.items, share.cut + count, share.items - slice.items, cuts,
                     min(min(2 * count + UPS_LEAST_WINDOW, cuts), (uint32_t)UPS_WINDOW)};
}

/* Writes the results of `count` cuts from number `cut` on. */
UPS_INLINE void ups_write_rows(const ups_work *work, ups_slice slice, uint64_t cut, uint32_t count)
{
    const uint32_t columns = work->own.common.columns;
    const ups_outcome *outcomes =
        (const ups_outcome *)slice.room + ((uint32_t)cut * columns - (uint32_t)slice.first);
#pragma unroll 2
    for (uint32_t k = ups_lane(); k < count; k += UPS_WARP)
        ups_write_outcome(&work->own.common, cut - 1 + k, outcomes[k * columns]);
}

/* The same by offsets, which it checks. */
UPS_INLINE void ups_write_segments(const ups_work *work, ups_slice slice, ups_share share,
                                   uint32_t count)
{
    const ups_mark *offsets = ups_window_of(work, slice, share) + ups_lane();
    const ups_outcome *outcomes = (const ups_outcome *)slice.room;
    const ups_outcome empty = ups_end_segment(work, ups_begin_segment(work, 0), 0);
    bool falls = false;
    bool lacks_result = false;
#pragma unroll 1
    for (uint32_t done = share.cut == 0; done < count; done += UPS_OFFSET_BATCH) {
        const uint64_t segment = share.cut - 1 + done + ups_lane();
        const int left = (int)(count - done) - (int)ups_lane();
        ups_outcome held[UPS_OFFSET_ROWS];
#pragma unroll
        for (int row = 0; row < UPS_OFFSET_ROWS; row++) {
            const ups_mark *offset = offsets + done + row * UPS_WARP;
            const ups_mark end = row * UPS_WARP < left ? offset[0] : 1;
            const ups_mark start = row * UPS_WARP < left ? offset[-1] : 0;
            const uint32_t place = min((uint32_t)end - (uint32_t)slice.first, slice.places - 1);
            held[row] = end == start ? empty : outcomes[place];
            falls |= end < start;
            lacks_result |= end == start;
        }
#pragma unroll
        for (int row = 0; row < UPS_OFFSET_ROWS; row++)
            if (row * UPS_WARP < left)
                ups_write_outcome(&work->own.common, segment + row * UPS_WARP, held[row]);
    }
    if (falls || (lacks_result && work->launch.start == UPS_START_NONE))
        ups_report(work->launch.fault, falls ? UPS_FAULT_OFFSETS : UPS_FAULT_EMPTY);
}

UPS_INLINE ups_partial ups_after_cut(const ups_work *work, uint64_t index)
{
    ups_partial sum = ups_begin_segment(work, index);
    sum.cuts = 1;
    return sum;
}

/* The slice starts the share, and has `count` of its cuts. Returns the carry out. */
UPS_INLINE ups_partial ups_reduce_slice(const ups_work *work, ups_slice slice, ups_share share,
                                        uint32_t count, ups_partial carry, ups_first_cut *first)
{
    const ups_params *params = &work->operands.params;
    uint32_t cuts = 0;
    if (UPS_BY == UPS_BY_ROWS) {
        cuts = ups_cuts_by_rows(&work->own, slice);
        ups_await_fetches(slice.arrival, slice.use);
    } else if (count > 0) {
        cuts = ups_take_flags(work->flags, ups_first_place()) & ((1U << UPS_RUN) - 1);
    }
    ups_run run;
    ups_read_run(&run, work, slice, cuts);
    const ups_partial through =
        ups_then(carry, ups_warp_scan(ups_total_run(work, &run), params), params);
    if (count > 0) {
        const ups_partial earlier = ups_from_lane(through, (int)ups_lane() - 1);
        const ups_partial before = ups_lane() > 0 ? earlier : carry;
        if (cuts && before.cuts == 0)
            *first = ups_first_cut{ups_fold_chosen(work, &run, before, ups_below_first_cut(&run)),
                                   share.cut, run.first + __ffs(cuts) - 1};
        ups_reduce_run(work, &run, before, (ups_outcome *)slice.room + ups_first_place(), false);
        if (UPS_BY == UPS_BY_OFFSETS)
            ups_write_segments(work, slice, share, count);
        else
            ups_write_rows(work, slice, share.cut, count);
    }
    __syncwarp(); /* Every lane is done with the room before it is fetched into again. */
    return ups_from_lane(through, UPS_WARP - 1);
}

/* The same for a slice of offsets alone, which needs no walk. */
UPS_INLINE ups_partial ups_reduce_crowd(const ups_work *work, ups_slice slice, ups_share share,
                                        uint32_t count, ups_partial carry, ups_first_cut *first)
{
    __syncwarp();
    if (ups_lane() == 0) {
        work->flags[0] = 0;
        *(ups_outcome *)slice.room = ups_end_segment(work, carry, slice.first);
        if (carry.cuts == 0)
            *first = ups_first_cut{carry, share.cut, slice.first};
    }
    ups_end_room_writes();
    ups_write_segments(work, slice, share, count);
    __syncwarp();
    return ups_after_cut(work, slice.first);
}

/* Returns the share's total. */
UPS_INLINE ups_partial ups_reduce_share(const ups_work *work, ups_share share, ups_first_cut *first)
{
    ups_partial carry = ups_none();
    if (UPS_BY == UPS_BY_ROWS && (share.cut - 1) * work->own.common.columns == share.first)
        carry = ups_after_cut(work, share.first);
#pragma unroll 1
    for (uint32_t turn = 0; !ups_is_done(share); turn++) {
        if (turn == 0 || UPS_IN_ROOMS == 1)
            ups_fetch_turn(work, share, turn);
        ups_slice slice = ups_slice_of(work, share, turn);
        uint32_t count = share.cuts;
        if (UPS_BY == UPS_BY_OFFSETS)
            count = ups_flag_window(work, &slice, share);
        else if (share.items >= UPS_SLICE)
            count = ups_row_of(&work->own, slice.first + UPS_SLICE - 1) + 1 - share.cut;
        const ups_share next = ups_share_after(work, share, slice, count);
        if (UPS_IN_ROOMS > 1 && !ups_is_done(next))
            ups_fetch_turn(work, next, turn + 1);
        carry = UPS_BY == UPS_BY_OFFSETS && slice.items == 0
                    ? ups_reduce_crowd(work, slice, share, count, carry, first)
                    : ups_reduce_slice(work, slice, share, count, carry, first);
        share = next;
    }
    return carry;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_segments_kernel(ups_launch launch, ups_segments_launch own, ups_out initial,
                        ups_params given)
{
    __shared__ uint64_t shared_ticket;
    ups_work work;
    if (!ups_begin_work(&work, launch, own, initial, given))
        return;
    const ups_params *params = &work.operands.params;
    const bool stands_alone = UPS_BY == UPS_BY_ROWS && own.has_whole_rows;
    ups_ticket ticket = {0};
    if (gridDim.x > 1 && !stands_alone)
        ticket = ups_share_ticket(launch.exchange, ups_draw_ticket(launch.exchange), gridDim.x,
                                  &shared_ticket);

    const uint32_t index = (stands_alone ? blockIdx.x : ticket.number) * own.warps + work.warp;
    ups_share share = {};
    if (work.warp < own.warps)
        share = UPS_BY == UPS_BY_ROWS ? ups_share_of_rows(&work, index)
                                      : ups_share_of_steps(&work, index);
    ups_first_cut first = {};
    const ups_partial sum = ups_reduce_share(&work, share, &first);
    if (stands_alone)
        return;

    ups_partial total;
    const ups_partial within = ups_prefix_of_warps(sum, &total, params);
    ups_tally tally = ups_new_tally(launch.exchange);
    tally.tag = ticket.tag;
    if (threadIdx.x == UPS_THREADS - 1 && ticket.number + 1 < gridDim.x)
        ups_post(ups_node(&tally, ticket.number), total);
    ups_read_nodes(&tally, ticket.number);
    const ups_partial before =
        ups_then(ups_finish_tally(&tally, ticket.number, params), within, params);
    if (first.number > 0)
        ups_write_outcome(&own.common, first.number - 1,
                          ups_end_segment(&work, ups_then(before, first.sum, params), first.end));
}
