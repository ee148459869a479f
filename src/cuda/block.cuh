/*
 * Sums and extremes of unsigned words across a warp or a block. All of its threads take part.
 *
 * A block's results come in two steps, with a barrier between that the caller shares among them:
 * each warp leaves its own in an array, and then each warp reads that.
 */
#ifndef UPS_CUDA_BLOCK_CUH
#define UPS_CUDA_BLOCK_CUH

#include "cuda/lanes.cuh"

typedef enum ups_fold { UPS_FOLD_SUM, UPS_FOLD_MOST, UPS_FOLD_ANY } ups_fold;

UPS_INLINE uint32_t ups_fold_lanes(ups_fold fold, uint32_t mine)
{
#if UPS_SM >= 80
    return fold == UPS_FOLD_SUM    ? __reduce_add_sync(UPS_ALL_LANES, mine)
           : fold == UPS_FOLD_MOST ? __reduce_max_sync(UPS_ALL_LANES, mine)
                                   : __reduce_or_sync(UPS_ALL_LANES, mine);
#else
#pragma unroll
    for (int distance = 1; distance < UPS_WARP; distance *= 2) {
        const uint32_t other = __shfl_xor_sync(UPS_ALL_LANES, mine, distance);
        mine = fold == UPS_FOLD_SUM    ? mine + other
               : fold == UPS_FOLD_MOST ? max(mine, other)
                                       : mine | other;
    }
    return mine;
#endif
}

UPS_INLINE void ups_leave(ups_fold fold, uint32_t *by_warp, uint32_t mine)
{
    mine = ups_fold_lanes(fold, mine);
    if (ups_lane() == 0)
        by_warp[ups_warp()] = mine;
}

/* Folds what the first `warps` warps left. */
UPS_INLINE uint32_t ups_collect(ups_fold fold, const uint32_t *by_warp, uint32_t warps)
{
    return ups_fold_lanes(fold, ups_lane() < warps ? by_warp[ups_lane()] : 0);
}

/* The sum over the threads before this one. It has a barrier, and needs one before its next use. */
UPS_INLINE uint32_t ups_sum_before(uint32_t mine)
{
    __shared__ uint32_t sums[UPS_WARPS];
    uint32_t through = mine;
#pragma unroll
    for (uint32_t distance = 1; distance < UPS_WARP; distance *= 2) {
        const uint32_t other = __shfl_up_sync(UPS_ALL_LANES, through, distance);
        if (ups_lane() >= distance)
            through += other;
    }
    if (ups_lane() == UPS_WARP - 1)
        sums[ups_warp()] = through;
    __syncthreads();
    return ups_collect(UPS_FOLD_SUM, sums, ups_warp()) + through - mine;
}

#endif
