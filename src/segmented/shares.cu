/*
 * Reductions by offsets or rows on a GPU. A cut knows its number, so results can be written at
 * once, and each warp streams through its own share of neighbouring slices with no barrier. Only
 * the first result of a share waits, for one prefix over the warps and blocks at the end.
 */
#include "segmented/walk.cuh"

#include "cuda/prefix.cuh"

/* A share's first cut, in the lane that met it. */
typedef struct ups_first_cut {
    ups_partial sum;
    uint64_t number, end; /* Number 0 ends no segment, and so also stands for none. */
} ups_first_cut;

UPS_INLINE uint64_t ups_first_number(const ups_work *work, ups_slice slice)
{
    return UPS_BY == UPS_BY_OFFSETS
               ? slice.first_mark
               : ups_row_of(&work->own, slice.first_step + work->own.row_steps - 1);
}

/* Several offsets may share a place, and so its outcome goes to the first of them. */
UPS_INLINE void ups_write_outcomes(const ups_work *work, ups_slice slice, ups_run run,
                                   uint32_t places)
{
    const ups_outcome *outcomes = (const ups_outcome *)slice.room->bytes;
    const ups_outcome empty = ups_end_segment(work, ups_begin_segment(work, 0), 0);
    const uint64_t first = ups_first_number(work, slice);
    const uint32_t cuts = UPS_BY == UPS_BY_OFFSETS ? slice.marks : places;
    const ups_ending ending = ups_cuts_with_results(work, first, cuts);
    if (!__any_sync(UPS_ALL_LANES, run.repeats) && work->extent.items > 0) {
#pragma unroll 4
        for (uint32_t k = ending.low + ups_lane(); k < ending.high; k += UPS_WARP)
            ups_write_outcome(&work->own.common, first - 1 + k, outcomes[k]);
        return;
    }
    uint32_t done = 0;
#pragma unroll 4
    for (uint32_t row = 0; row * UPS_WARP < cuts; row++) {
        const uint32_t k = row * UPS_WARP + ups_lane();
        const bool has_outcome = UPS_BY == UPS_BY_OFFSETS && (k == 0 || !(run.repeats >> row & 1));
        const uint32_t filled = __ballot_sync(UPS_ALL_LANES, has_outcome);
        const uint32_t place = done + __popc(filled & ((1U << ups_lane()) - 1));
        done += __popc(filled);
        if (k >= ending.low && k < ending.high)
            ups_write_outcome(&work->own.common, first - 1 + k,
                              has_outcome ? outcomes[place] : empty);
    }
}

/* Returns the carry out of the slice. */
UPS_INLINE ups_partial ups_reduce_slice(const ups_work *work, ups_slice slice, uint32_t nth,
                                        ups_partial carry, ups_first_cut *first)
{
    const ups_params *params = &work->operands.params;
    const ups_run run = ups_find_run(work, slice, nth);
    const bool is_plain = slice.items == UPS_SLICE && !__any_sync(UPS_ALL_LANES, run.cuts);
    ups_partial leading = ups_none();
    const ups_partial mine =
        is_plain ? ups_walk(work, slice, ups_run{0, UPS_RUN}, ups_none(), &leading, false)
                 : ups_walk(work, slice, run, ups_none(), &leading, true);
    const ups_partial through = ups_then(carry, ups_warp_scan(mine, params), params);
    if (!is_plain) {
        const ups_partial earlier = ups_from_lane(through, (int)ups_lane() - 1);
        const ups_partial sum = ups_then(ups_lane() > 0 ? earlier : carry, leading, params);
        if (run.cuts && sum.cuts == 0)
            *first = ups_first_cut{sum, ups_first_number(work, slice), ups_first_end(slice, run)};
        ups_write_outcomes(work, slice, run, ups_complete_outcomes(work, slice, run, sum));
    }
    __syncwarp(); /* Every lane is done with the room before it is fetched into again. */
    return ups_from_lane(through, UPS_WARP - 1);
}

/* The share is `turns` slices, from `start` on. */
UPS_INLINE ups_partial ups_reduce_share(const ups_work *work, uint64_t start, uint32_t turns,
                                        ups_first_cut *first)
{
    enum { UPS_TURNS_AHEAD = UPS_IN_ROOMS - 1 };
    /* Teams of lanes search for the edges of as many slices as there are teams, less one. */
    uint32_t team_bits = 0;
    while (UPS_WARP >> (team_bits + 1) > turns)
        team_bits++;
    const uint32_t batch = (UPS_WARP >> team_bits) - 1;
    uint64_t edges = 0;
    uint32_t team = batch;
    ups_partial carry = ups_none();
#pragma unroll 1
    for (uint32_t fetched = 0; fetched < turns + UPS_TURNS_AHEAD; fetched++) {
        if (fetched < turns) {
            if (UPS_BY == UPS_BY_OFFSETS) {
                if (team == batch) {
                    edges = ups_search_cuts(&work->own, work->extent,
                                            start + min(fetched + (ups_lane() >> team_bits), turns),
                                            team_bits);
                    team = 0;
                }
                ups_bound_slice(work, start + fetched, fetched,
                                __shfl_sync(UPS_ALL_LANES, edges, team << team_bits),
                                __shfl_sync(UPS_ALL_LANES, edges, (team + 1) << team_bits));
                team++;
            }
            ups_fetch_steps(work, ups_slice_at(work, start + fetched, fetched), fetched);
        }
        const uint32_t turn = fetched - UPS_TURNS_AHEAD;
        if (fetched >= UPS_TURNS_AHEAD)
            carry =
                ups_reduce_slice(work, ups_slice_at(work, start + turn, turn), turn, carry, first);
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
    ups_ticket ticket = {0};
    if (gridDim.x > 1)
        ticket = ups_share_ticket(launch.exchange, ups_draw_ticket(launch.exchange), gridDim.x,
                                  &shared_ticket);

    const uint32_t turns = (work.extent.tiles - 1) / gridDim.x + 1;
    ups_first_cut first = {};
    const ups_partial share = ups_reduce_share(
        &work, (uint64_t)(ticket.number * UPS_WARPS + work.warp) * turns, turns, &first);
    ups_partial total;
    const ups_partial within =
        ups_block_prefix(ups_lane() == UPS_WARP - 1 ? share : ups_none(), &total, params);

    ups_tally tally = ups_new_tally(launch.exchange);
    tally.tag = ticket.tag;
    if (threadIdx.x == UPS_THREADS - 1 && ticket.number + 1 < gridDim.x)
        ups_post(ups_node(&tally, ticket.number), total);
    ups_read_nodes(&tally, ticket.number);
    const ups_partial before =
        ups_then(ups_finish_tally(&tally, ticket.number, params), within, params);
    if (first.number > 0 && (UPS_BY == UPS_BY_OFFSETS || work.extent.items > 0))
        ups_write_outcome(&own.common, first.number - 1,
                          ups_end_segment(&work, ups_then(before, first.sum, params), first.end));
}
