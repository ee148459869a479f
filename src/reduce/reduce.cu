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
#define UPS_REVERSE 0

#include "cuda/arguments.cuh"
#include "cuda/prefix.cuh"
#include "cuda/stretch.cuh"
#include "reduce/reduce_launch.h"

#define UPS_COMMUTES (UPS_OP != UPS_OP_CUSTOM)
#define UPS_INPUTS   (UPS_OP == UPS_OP_DOT ? 2 : 1)

typedef struct ups_result {
    ups_out items[UPS_OP == UPS_OP_MINMAX ? 2 : 1];
} ups_result;

typedef struct ups_values {
    ups_acc_value value[UPS_COMPONENTS];
} ups_values;

/* The result for no items, or the initial value. */
#if UPS_GIVES_INDEX
typedef ups_values ups_given;
#else
typedef ups_result ups_given;
#endif

/* A warp's slices: `turns` of them, from `first` on, `stride` apart. */
typedef struct ups_share {
    const void *in, *other;
    uint64_t count;
    uint32_t groups, warp;
    uint32_t first, stride, turns;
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
        ups_partial mine = ups_fold_run(ups_run_of(slice, share.groups), params);
        if (!UPS_COMMUTES)
            mine = ups_warp_scan(mine, params);
        if (UPS_COMMUTES || ups_lane() == UPS_WARP - 1)
            sum = ups_merge(sum, mine, params);
        __syncwarp(); /* Every lane is done with the room before it is fetched into again. */
    }
    return sum;
}

UPS_INLINE void ups_conclude(ups_launch launch, ups_reduce_launch reduce, ups_partial sum,
                             uint64_t count, ups_given given, const ups_params *params)
{
    const bool any = count > 0;
    ups_result result;
#if UPS_GIVES_INDEX
    for (int c = 0; c < UPS_COMPONENTS; c++) {
        result.items[0].value[c] = any ? sum.total.index[c] : -1;
        given.value[c] = any ? sum.total.value[c] : given.value[c];
    }
    UPS_DELIVER(reduce.value, ups_values, given);
#elif UPS_OP == UPS_OP_MEAN
    for (int c = 0; c < UPS_COMPONENTS; c++)
        result.items[0].value[c] = ups_out_of(any ? (double)sum.total.value[c] / count : NAN);
#else
    result = launch.initial_at ? *(const ups_result *)launch.initial_at : given;
    if (!any && launch.start == UPS_START_NONE) {
        ups_report(launch.fault, UPS_FAULT_EMPTY);
        return;
    }
    if (any && UPS_OP != UPS_OP_MINMAX && launch.start == UPS_START_INITIAL)
        sum.total = ups_join(ups_resume(result.items[0]), sum.total, params);
    if (any)
        result.items[0] = ups_finish(sum.total.value);
#if UPS_OP == UPS_OP_MINMAX
    if (any)
        result.items[1] = ups_finish(sum.total.high);
#endif
#endif
    UPS_DELIVER(reduce.result, ups_result, result);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_reduce_kernel(ups_launch launch, ups_reduce_launch reduce, ups_given given,
                      ups_params given_params)
{
    __shared__ uint64_t shared_ticket;
    __shared__ uint64_t arrivals[UPS_WARPS][UPS_IN_ROOMS];
    const uint32_t warp = ups_warp();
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
        ups_conclude(launch, reduce, sum, count, given, &params);
}
