/*
 * The reduction on a GPU, in one launch. Each warp folds slice after slice of the input in shared
 * memory, while the next ones are fetched. Each block posts its total, and the block that started
 * last gathers and finishes them. Which thread takes which item depends on the count and the grid
 * alone, so floats repeat.
 *
 * Where the operator commutes, warps take slices in turn and each lane keeps its own total.
 * Otherwise a warp's slices are neighbours, and it joins its lanes after each.
 *
 *   UPS_IN_ROOMS  slices of each input that a warp has room for
 */
#define UPS_KEEPS_LANE
#define UPS_REVERSE 0

#include "cuda/arguments.cuh"
#include "cuda/outcome.cuh"
#include "cuda/prefix.cuh"
#include "cuda/stretch.cuh"
#include "reduce/reduce_launch.h"

#define UPS_COMMUTES (UPS_OP != UPS_OP_CUSTOM)

/* A warp's slices: `turns` of them, from `first` on, `stride` apart. */
typedef struct ups_share {
    const void *in, *other;
    uint64_t count;
    uint32_t groups, warp;
    uint32_t first, stride, turns;
    uint64_t first_index;
} ups_share;

UPS_INLINE ups_stretch ups_slice_of(ups_share share, uint32_t turn)
{
    const uint32_t room = (turn % UPS_IN_ROOMS * UPS_WARPS + share.warp) * UPS_INPUTS;
    ups_stretch slice =
        ups_slice_at(share.count, share.groups, share.first + turn * share.stride, room);
    if (UPS_INPUTS == 2)
        slice.other = (ups_in *)((char *)slice.in + ups_room_bytes(share.groups, sizeof(ups_in)));
    return slice;
}

/* Gives each lane a part of the share's total, in order if that matters. */
UPS_INLINE ups_partial ups_fold_share(ups_share share, uint64_t *arrivals, const ups_params *params)
{
    enum { UPS_TURNS_AHEAD = UPS_IN_ROOMS - 1 };
    ups_partial sum = ups_none();
#pragma unroll 1
    for (uint32_t fetched = 0; fetched < share.turns + UPS_TURNS_AHEAD; fetched++) {
        if (fetched < share.turns) {
            const ups_stretch slice = ups_slice_of(share, fetched);
            uint64_t *arrival = &arrivals[fetched % UPS_IN_ROOMS];
            ups_fetch_items(slice.in, slice, share.in, share.count, arrival);
            if (UPS_INPUTS == 2)
                ups_fetch_items(slice.other, slice, share.other, share.count, arrival);
            ups_end_fetches(arrival);
        }
        if (fetched < UPS_TURNS_AHEAD)
            continue;

        const uint32_t turn = fetched - UPS_TURNS_AHEAD;
        const ups_stretch slice = ups_slice_of(share, turn);
        ups_await_fetches(&arrivals[turn % UPS_IN_ROOMS], turn / UPS_IN_ROOMS);
        ups_settle_items(slice.in, slice, share.in);
        if (UPS_INPUTS == 2)
            ups_settle_items(slice.other, slice, share.other);
        ups_partial mine =
            ups_fold_run(ups_renumber(ups_run_of(slice, share.groups), share.first_index), params);
        if (!UPS_COMMUTES)
            mine = ups_warp_scan(mine, params);
        if (UPS_COMMUTES || ups_lane() == UPS_WARP - 1)
            sum = ups_merge(sum, mine, params);
        __syncwarp(); /* Every lane is done with the room before it is fetched into again. */
    }
    return sum;
}

/* `given` is the initial value, or else the identity. */
UPS_INLINE void ups_deliver_result(ups_launch launch, ups_reduce_launch reduce, ups_partial sum,
                                   uint64_t count, ups_out given, const ups_params *params)
{
    if (count == 0 && launch.start == UPS_START_NONE) {
        ups_report(launch.fault, UPS_FAULT_EMPTY);
        return;
    }
    if (launch.initial_at)
        given = *(const ups_out *)launch.initial_at;
    if (UPS_TAKES_INITIAL && count > 0 && launch.start == UPS_START_INITIAL)
        sum.total = ups_join(ups_resume(given), sum.total, params);
    const uint64_t first = UPS_HAS_TRANSFORM ? reduce.first_index : 0;
    ups_outcome outcome = ups_conclude(sum.total, first, first + count);
    if (UPS_TAKES_INITIAL && count == 0)
        outcome.item = given;
#if UPS_GIVES_INDEX
    UPS_DELIVER(reduce.value, ups_second, outcome.second);
    UPS_DELIVER(reduce.result, ups_out, outcome.item);
#else
    UPS_DELIVER(reduce.result, ups_outcome, outcome);
#endif
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_reduce_kernel(ups_launch launch, ups_reduce_launch reduce, ups_out given,
                      ups_params given_params)
{
    __shared__ uint64_t shared_ticket;
    __shared__ uint64_t arrivals[UPS_WARPS][UPS_IN_ROOMS];
    const uint32_t warp = ups_uniform_warp();
    ups_init_arrivals(arrivals[warp], UPS_IN_ROOMS);

    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    const uint64_t drawn = gridDim.x > 1 ? ups_draw_ticket(launch.exchange) : 0;
    const ups_params params = ups_read_params(launch, given_params);

    const uint32_t place = blockIdx.x * UPS_WARPS + warp;
    const ups_share share = {
        .in = launch.in,
        .other = reduce.other,
        .count = count,
        .groups = reduce.groups,
        .warp = warp,
        .first = UPS_COMMUTES ? place : place * reduce.turns,
        .stride = UPS_COMMUTES ? gridDim.x * UPS_WARPS : 1,
        .turns = reduce.turns,
        .first_index = reduce.first_index,
    };
    ups_partial sum;
    ups_block_prefix(ups_fold_share(share, arrivals[warp], &params), &sum, &params);

    const bool is_last_thread = threadIdx.x == UPS_THREADS - 1;
    if (gridDim.x > 1) {
        const ups_ticket ticket =
            ups_share_ticket(launch.exchange, drawn, gridDim.x, &shared_ticket);
        ups_tally tally = ups_new_tally(launch.exchange);
        tally.tag = ticket.tag;
        if (is_last_thread)
            ups_post(ups_node(&tally, blockIdx.x), sum);
        if (ticket.number < gridDim.x - 1)
            return;
        ups_read_nodes(&tally, gridDim.x);
        sum = ups_finish_tally(&tally, gridDim.x, &params);
    }
    if (is_last_thread)
        ups_deliver_result(launch, reduce, sum, count, given, &params);
}
