/*
 * What comes before each thread's items, across all the tiles of a launch.
 *
 * No chain of prefixes forms. A tile posts its total, and the last of each 32 siblings posts their
 * sum one level up. Written in base 32, a tile's number then says how many nodes of each level lie
 * before it, and a warp gathers each level. The tree depends on nothing but the tile numbers, so
 * floats repeat.
 */
#ifndef UPS_CUDA_PREFIX_CUH
#define UPS_CUDA_PREFIX_CUH

#include "cuda/exchange.cuh"
#include "cuda/warp.cuh"

#define UPS_LEVELS (UPS_TICKET_BITS / 5)

/*
 * Posts this tile's nodes, and writes the sum of its elder siblings at each level to `elders`.
 * The last warp holds `tile_total`. It also gathers each level that completes a node above, and
 * only those, since waiting for the others would hold up later tiles.
 */
UPS_INLINE void ups_climb_tree(ups_exchange exchange, ups_ticket ticket, ups_partial tile_total,
                               ups_partial *elders, const ups_params *params)
{
    const bool is_last_warp = ups_warp() == UPS_WARPS - 1;
    bool posts = ticket.number + 1 < gridDim.x && is_last_warp;
    bool completes = true;
    uint32_t level_start = 0;
#pragma unroll 1
    for (uint32_t level = 0; level < UPS_LEVELS; level++) {
        const uint32_t position = ticket.number >> (5 * level);
        const uint32_t count = position % UPS_WARP;
        if (posts && ups_lane() == 0)
            ups_post(exchange, ticket, level_start + position, tile_total);
        if (position == 0)
            break;
        completes &= count == UPS_WARP - 1;
        posts &= completes;
        if (completes ? is_last_warp : ups_warp() == level % UPS_WARPS) {
            const uint32_t node = level_start + position - count + ups_lane();
            const ups_partial sum = ups_warp_total(
                ups_lane() < count ? ups_await(exchange, ticket, node) : ups_none(), UPS_WARP, params);
            if (ups_lane() == 0)
                elders[level] = sum;
            if (posts)
                tile_total = ups_then(sum, tile_total, params);
        }
        level_start += gridDim.x >> (5 * level);
    }
}

/*
 * Every thread of the block gives the total of its own items, in order, and gets the total of all
 * before them.
 */
UPS_INLINE ups_partial ups_prefix(ups_exchange exchange, ups_ticket ticket, ups_partial mine,
                                  const ups_params *params)
{
    __shared__ ups_partial warp_totals[UPS_WARPS];
    __shared__ ups_partial elders[UPS_LEVELS];
    const ups_partial through_lane = ups_warp_scan(mine, UPS_WARP, params);
    if (ups_lane() == UPS_WARP - 1)
        warp_totals[ups_warp()] = through_lane;
    __syncthreads();

    const ups_partial through_warp =
        ups_warp_scan(ups_lane() < UPS_WARPS ? warp_totals[ups_lane()] : ups_none(), UPS_WARPS, params);
    ups_climb_tree(exchange, ticket, ups_from_lane(through_warp, UPS_WARPS - 1), elders, params);
    ups_partial before = ups_then(ups_from_lane(through_warp, (int)ups_warp() - 1),
                                  ups_from_lane(through_lane, (int)ups_lane() - 1), params);
    __syncthreads();

#pragma unroll 1
    for (uint32_t level = 0; ticket.number >> (5 * level) > 0; level++)
        before = ups_then(elders[level], before, params);
    return before;
}

#endif
