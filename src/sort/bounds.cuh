/* The extremes of a block's keys, or the bits that any and all of them have. */
#ifndef UPS_SORT_BOUNDS_CUH
#define UPS_SORT_BOUNDS_CUH

#include "cuda/block.cuh"
#include "sort/items.cuh"

/* Not for sums. */
UPS_INLINE ups_word ups_fold_words(ups_fold fold, ups_word mine)
{
    if (UPS_WORD_BITS == 32)
        return ups_fold_lanes(fold, mine);
    const uint32_t upper = (uint64_t)mine >> 32;
    const uint32_t high = ups_fold_lanes(fold, upper);
    const bool counts = fold == UPS_FOLD_ANY || upper == high;
    return (uint64_t)high << 32 | ups_fold_lanes(fold, counts ? mine : 0);
}

/* Folds `*high` over the block, and `*low` the opposite way. It has a barrier. */
UPS_INLINE void ups_find_bounds(ups_fold fold, ups_word *low, ups_word *high)
{
    __shared__ ups_word lows[UPS_WARPS], highs[UPS_WARPS];
    const ups_word warp_low = ups_fold_words(fold, ~*low), warp_high = ups_fold_words(fold, *high);
    if (ups_lane() == 0) {
        lows[ups_warp()] = warp_low;
        highs[ups_warp()] = warp_high;
    }
    __syncthreads();
    *low = ~ups_fold_words(fold, lows[ups_lane() % UPS_WARPS]);
    *high = ups_fold_words(fold, highs[ups_lane() % UPS_WARPS]);
}

#endif
