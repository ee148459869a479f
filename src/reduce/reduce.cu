/*
 * The reduction on a GPU, in one launch. Warps read the input in steps of a few groups for each
 * lane. Each block posts its total, and the block that started last gathers and finishes them.
 * Which thread takes which item depends on the count and the grid alone, so floats repeat.
 *
 * Where the operator commutes, warps take steps in turn and lanes take groups in turn, which is the
 * quickest way to read. Otherwise a warp's steps and a lane's groups are neighbours, and the warp
 * joins its lanes after every step.
 *
 *   UPS_STEP_GROUPS          groups that a thread has in flight
 */
#define UPS_REVERSE 0

#include "cuda/arguments.cuh"
#include "cuda/group.cuh"
#include "cuda/prefix.cuh"
#include "reduce/reduce_launch.h"

#define UPS_COMMUTES   (!UPS_FLAGGED)
#define UPS_STEP_COUNT (UPS_WARP * UPS_STEP_GROUPS) /* Groups in a warp's step. */

/* Items kept out of the groups, so that the aligned words around any group lie within the array. */
#define UPS_SPARE_ITEMS (UPS_IN_ALIGNMENT < 4 ? 3 : 0)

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

typedef struct ups_input {
    const ups_in *in, *other;
    uint64_t groups;
    bool is_aligned;
} ups_input;

UPS_INLINE ups_in_group ups_load_misaligned(const ups_in *items)
{
    ups_in_group group;
    if (sizeof group % 4 != 0) {
#pragma unroll
        for (uint32_t i = 0; i < UPS_GROUP; i++)
            group.items[i] = items[i];
        return group;
    }
    enum { WORDS = (sizeof group + 3) / 4 };
    const uint32_t skew = UPS_IN_ALIGNMENT < 4 ? (uintptr_t)items % 4 : 0;
    const uint32_t *aligned = (const uint32_t *)((const char *)items - skew);
    uint32_t words[WORDS + 1];
#pragma unroll
    for (uint32_t i = 0; i <= WORDS; i++)
        words[i] = i < WORDS || skew > 0 ? aligned[i] : 0;
#pragma unroll
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
    memcpy(&group, words, sizeof group);
    return group;
}

/* Where in a step this lane's group `k` lies. */
UPS_INLINE uint32_t ups_place(uint32_t k)
{
    return UPS_COMMUTES ? k * UPS_WARP + ups_lane() : ups_lane() * UPS_STEP_GROUPS + k;
}

/* Starts all of a step's loads before any is used. Places past `count` read the last group again. */
UPS_INLINE void ups_load_step(ups_in_group *groups, const ups_in *items, uint32_t count,
                              bool is_aligned)
{
    if (is_aligned) {
#pragma unroll
        for (uint32_t k = 0; k < UPS_STEP_GROUPS; k++)
            groups[k] = ups_load_group((const ups_in_group *)items + min(ups_place(k), count - 1));
    } else {
#pragma unroll
        for (uint32_t k = 0; k < UPS_STEP_GROUPS; k++)
            groups[k] = ups_load_misaligned(items + min(ups_place(k), count - 1) * UPS_GROUP);
    }
}

/* The total of this lane's groups in a step. */
UPS_INLINE ups_partial ups_fold_step(ups_input input, uint32_t step, const ups_params *params)
{
    const uint64_t first_group = (uint64_t)step * UPS_STEP_COUNT;
    const uint64_t first = first_group * UPS_GROUP;
    const uint32_t count = min(input.groups - first_group, (uint64_t)UPS_STEP_COUNT);
    ups_in_group groups[UPS_STEP_GROUPS];
    ups_in_group others[UPS_STEP_GROUPS];
    ups_load_step(groups, input.in + first, count, input.is_aligned);
    if (UPS_OP == UPS_OP_DOT)
        ups_load_step(others, input.other + first, count, input.is_aligned);

    ups_partial sum = ups_none();
#pragma unroll
    for (uint32_t k = 0; k < UPS_STEP_GROUPS; k++) {
        const ups_in *items = groups[k].items;
        const ups_in *factors = UPS_OP == UPS_OP_DOT ? others[k].items : items;
        const uint64_t index = first + ups_place(k) * UPS_GROUP;
        if (ups_place(k) < count) {
            ups_acc total = ups_lift(items[0], factors[0], index, params);
#pragma unroll
            for (uint32_t i = 1; i < UPS_GROUP; i++)
                total = ups_append(total, ups_lift(items[i], factors[i], index + i, params), params);
            sum = ups_then(sum, ups_some(total), params);
        }
    }
    return sum;
}

/* Gives each lane a part of the total of this warp's share, in order if that matters. */
UPS_INLINE ups_partial ups_fold_share(ups_input input, uint64_t count, const ups_params *params)
{
    const uint32_t warps = gridDim.x * UPS_WARPS;
    const uint32_t warp = blockIdx.x * UPS_WARPS + ups_warp();
    const uint32_t steps = (input.groups + UPS_STEP_COUNT - 1) / UPS_STEP_COUNT;
    const uint32_t share = UPS_COMMUTES ? 0 : (steps + warps - 1) / warps;
    const uint32_t end = UPS_COMMUTES ? steps : min(steps, (warp + 1) * share);

    /* The last warp also takes the items left out of the groups, one to a lane. */
    const uint64_t loose = input.groups * UPS_GROUP + ups_lane();
    ups_partial rest = ups_none();
    if (warp == warps - 1 && loose < count)
        rest = ups_some(ups_lift(input.in[loose],
                                 (UPS_OP == UPS_OP_DOT ? input.other : input.in)[loose], loose, params));

    ups_partial sum = ups_none();
#pragma unroll 1
    for (uint32_t step = UPS_COMMUTES ? warp : warp * share; step < end;
         step += UPS_COMMUTES ? warps : 1) {
        const ups_partial mine = ups_fold_step(input, step, params);
        const ups_partial through_lane = UPS_COMMUTES ? mine : ups_warp_scan(mine, params);
        if (UPS_COMMUTES || ups_lane() == UPS_WARP - 1)
            sum = ups_then(sum, through_lane, params);
    }
    if (UPS_COMMUTES)
        return ups_then(sum, rest, params);
    /* The last lane holds the total of the steps. It moves to the first, ahead of the loose items. */
    return ups_then(ups_from_lane(sum, ups_lane() == 0 ? UPS_WARP - 1 : -1), rest, params);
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
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    const uint64_t drawn = gridDim.x > 1 ? ups_draw_ticket(launch.exchange) : 0;
    const ups_params params = ups_read_params(launch, given_params);

    const ups_input input = {
        (const ups_in *)launch.in,
        (const ups_in *)reduce.other,
        count > UPS_SPARE_ITEMS ? (count - UPS_SPARE_ITEMS) / UPS_GROUP : 0,
        ((uintptr_t)launch.in | (uintptr_t)reduce.other) % alignof(ups_in_group) == 0,
    };
    ups_partial sum;
    ups_block_prefix(ups_fold_share(input, count, &params), &sum, &params);

    const bool is_last_thread = threadIdx.x == UPS_THREADS - 1;
    if (gridDim.x > 1) {
        const ups_exchange exchange = launch.exchange;
        const ups_ticket ticket = ups_share_ticket(exchange, drawn, gridDim.x, &shared_ticket);
        if (is_last_thread)
            ups_post(exchange, ticket.tag, blockIdx.x, sum);
        if (ticket.number < gridDim.x - 1)
            return;
        ups_tally tally = ups_new_tally();
        ups_begin_tally(&tally, exchange, gridDim.x);
        sum = ups_finish_tally(&tally, exchange, ticket.tag, gridDim.x, &params);
    }
    if (is_last_thread)
        ups_conclude(launch, reduce, sum, count, given, &params);
}
