/* Prefixes across the threads of a block, and across the nodes that blocks post. */
#ifndef UPS_CUDA_PREFIX_CUH
#define UPS_CUDA_PREFIX_CUH

#include "cuda/exchange.cuh"

/* Then a step for each warp, taken by every thread, would cost more than the items do. */
#define UPS_MANY_WARPS (UPS_WARPS * UPS_NODE_BYTES > 12 * UPS_CELL_BYTES)

/*
 * The last lane of every warp gives a partial result, and each thread gets the total of the warps
 * before its own. Those of the last warp also get `*total`. A barrier must come between two calls.
 */
UPS_INLINE ups_partial ups_prefix_of_warps(ups_partial mine, ups_partial *total,
                                           const ups_params *params)
{
    __shared__ ups_partial warp_totals[UPS_WARPS];
    const uint32_t warp = ups_uniform_warp();
    if (ups_lane() == UPS_WARP - 1)
        warp_totals[warp] = mine;
    __syncthreads();

    ups_partial before = ups_none();
    if (UPS_MANY_WARPS) {
        const ups_partial own = ups_lane() < UPS_WARPS ? warp_totals[ups_lane()] : ups_none();
        before = ups_from_lane(ups_scan_lanes(own, UPS_WARPS, params), (int)warp - 1);
    } else {
        UPS_UNROLL_IF_NARROW
        for (uint32_t other = 0; other < UPS_WARPS - 1; other++)
            if (other < warp)
                before = ups_then(before, warp_totals[other], params);
    }
    *total = ups_then(before, warp_totals[warp], params);
    return before;
}

/* The same across threads. */
UPS_INLINE ups_partial ups_block_prefix(ups_partial mine, ups_partial *total,
                                        const ups_params *params)
{
    const ups_partial through_lane = ups_warp_scan(mine, params);
    const ups_partial before = ups_prefix_of_warps(through_lane, total, params);
    return ups_then(before, ups_from_lane(through_lane, (int)ups_lane() - 1), params);
}

/*
 * A block's running sum of the nodes. No block waits for another's prefix, only for totals, so no
 * chain forms. Every block adds the same groups of 32 nodes in the same order, so floats repeat
 * whichever block takes which tile.
 *
 * Old nodes are overwritten, which keeps the scratch small. A block that starts late takes up the
 * sum from a checkpoint instead, which stands in for all the nodes before it.
 */
typedef struct ups_tally {
    ups_exchange exchange;
    uint64_t tag;
    uint32_t nodes; /* A multiple of 32. */
    ups_partial sum;
    ups_reading reading;
} ups_tally;

UPS_INLINE ups_tally ups_new_tally(ups_exchange exchange)
{
    const ups_tally tally = {exchange, 0, 0, ups_none()};
    return tally;
}

UPS_INLINE ups_spot ups_node(const ups_tally *tally, uint32_t node)
{
    return ups_spot_at(tally->exchange, tally->tag, UPS_CHECKPOINTS + node % UPS_RING_NODES, node);
}

UPS_INLINE ups_spot ups_checkpoint(const ups_tally *tally, uint32_t node)
{
    return ups_spot_at(tally->exchange, tally->tag, node / UPS_LAP_NODES % UPS_CHECKPOINTS, node);
}

/* Starts reading the nodes below `end` that the tally lacks, a thread each. */
UPS_INLINE void ups_read_nodes(ups_tally *tally, uint32_t end)
{
    const uint32_t node = tally->nodes + threadIdx.x;
    tally->reading = ups_begin_reading(ups_node(tally, node), node < end);
}

/* Skips to a checkpoint if the tally is far behind `end`. */
UPS_INLINE void ups_catch_up(ups_tally *tally, uint32_t end)
{
    if (end - tally->nodes >= 2 * UPS_LAP_NODES) {
        tally->nodes = (end / UPS_LAP_NODES - 1) * UPS_LAP_NODES;
        ups_reading reading = ups_begin_reading(ups_checkpoint(tally, tally->nodes), true);
        tally->sum = ups_await(&reading);
    }
}

/*
 * Follows ups_read_nodes, and gives every thread the sum of the nodes below `end`. A barrier must
 * come between two calls.
 */
UPS_INLINE ups_partial ups_finish_tally(ups_tally *tally, uint32_t end, const ups_params *params)
{
    __shared__ ups_partial groups[UPS_WARPS];
    const uint32_t warp = ups_uniform_warp();
    while (tally->nodes < end) {
        ups_partial through_lane = ups_await(&tally->reading);
        if (!UPS_MANY_WARPS || warp * UPS_WARP < end - tally->nodes)
            through_lane = ups_warp_scan(through_lane, params);
        if (ups_lane() == UPS_WARP - 1)
            groups[warp] = through_lane;
        __syncthreads();

        const uint32_t whole = min((end - tally->nodes) / UPS_WARP, (uint32_t)UPS_WARPS);
#pragma unroll(UPS_MANY_WARPS || UPS_FLAGGED ? 1 : UPS_WARPS)
        for (uint32_t group = 0; group < (UPS_MANY_WARPS ? whole : UPS_WARPS); group++)
            if (group < whole)
                tally->sum = ups_then(tally->sum, groups[group], params);
        tally->nodes += whole * UPS_WARP;
        if (whole < UPS_WARPS)
            return ups_then(tally->sum, groups[whole], params);
        ups_read_nodes(tally, end);
        __syncthreads();
    }
    return tally->sum;
}

#endif
