/*
 * Finding the k-th of some words by narrowing a window. Those inside it are counted into bins, and
 * the bin of the k-th is the next window. All of a block's threads take part, and get each result.
 */
#ifndef UPS_TOPK_WINDOW_CUH
#define UPS_TOPK_WINDOW_CUH

#include "topk/tile.cuh"

typedef struct ups_window {
    ups_word low, high;
} ups_window;

#define UPS_NO_WORDS                                                                               \
    ups_window                                                                                     \
    {                                                                                              \
        ~(ups_word)0, 0                                                                            \
    }
#define UPS_ALL_WORDS                                                                              \
    ups_window                                                                                     \
    {                                                                                              \
        0, ~(ups_word)0                                                                            \
    }

UPS_INLINE bool ups_is_inside(ups_window window, ups_word word)
{
    return word - window.low <= window.high - window.low;
}

UPS_INLINE ups_window ups_widened(ups_window window, ups_word word)
{
    return {min(window.low, word), max(window.high, word)};
}

UPS_INLINE ups_word ups_most_of_lanes(ups_word mine)
{
    if (sizeof mine == 4)
        return ups_fold_lanes(UPS_FOLD_MOST, mine);
    const uint64_t top = ups_fold_lanes(UPS_FOLD_MOST, (uint64_t)mine >> 32);
    return top << 32 | ups_fold_lanes(UPS_FOLD_MOST, (uint64_t)mine >> 32 == top ? mine : 0);
}

UPS_INLINE ups_window ups_span_lanes(ups_window mine)
{
    return {~ups_most_of_lanes(~mine.low), ups_most_of_lanes(mine.high)};
}

/* The window around those of all threads. It has a barrier, and needs one before its next use. */
UPS_INLINE ups_window ups_span_block(ups_window mine)
{
    __shared__ ups_window by_warp[UPS_WARPS];
    mine = ups_span_lanes(mine);
    if (ups_lane() == 0)
        by_warp[ups_warp()] = mine;
    __syncthreads();
    return ups_span_lanes(by_warp[ups_lane() & (blockDim.x / UPS_WARP - 1)]);
}

/* A word's bin is its distance from the window's start, shifted right by this. */
UPS_INLINE int ups_bin_shift(ups_window window)
{
    return max(__clzll(blockDim.x * UPS_BINS_PER_THREAD - 1) - __clzll(window.high - window.low),
               0);
}

/* ups_sum_before for numbers of up to 40 bits. */
UPS_INLINE uint64_t ups_long_sum_before(uint64_t mine)
{
    const uint64_t low = ups_sum_before(mine % (1 << 20));
    __syncthreads();
    return low + ((uint64_t)ups_sum_before(mine >> 20) << 20);
}

/* A window, and how many words are known to lie before it and inside it. */
typedef struct ups_choice {
    ups_window window;
    uint32_t before, inside;
} ups_choice;

/* The bin of the k-th word inside the window, given this thread's bins and the sum before them. */
UPS_INLINE ups_choice ups_choose_bin(ups_window window, uint64_t k, const uint64_t *counts,
                                     uint64_t before)
{
    __shared__ ups_choice chosen;
    const int shift = ups_bin_shift(window);
#pragma unroll
    for (int i = 0; i < UPS_BINS_PER_THREAD; before += counts[i++]) {
        if (before < k && k <= before + counts[i]) {
            const ups_word bin = threadIdx.x * UPS_BINS_PER_THREAD + i;
            const ups_word low = window.low + (bin << shift);
            chosen = {{low, low + min(window.high - low, ((ups_word)1 << shift) - 1)},
                      (uint32_t)before,
                      (uint32_t)counts[i]};
        }
    }
    __syncthreads();
    return chosen;
}

UPS_INLINE void ups_clear_bins(uint32_t *bins)
{
    ((uint4 *)bins)[threadIdx.x] = {};
}

/*
 * Narrows down the k-th ordinal of the pool, until at most `slack` entries are inside, or all that
 * are have one ordinal. Given such a `tie`, it narrows down the k-th place among those instead.
 */
UPS_INLINE ups_choice ups_narrow(uint32_t count, uint32_t k, uint32_t slack, uint32_t *bins,
                                 bool is_tied, ups_word tie)
{
    ups_choice all = {UPS_ALL_WORDS, 0, count};
    while (all.inside > slack) {
        /* Fitting the window to its words first spreads them over the bins, and shows a tie. */
        ups_window fit = UPS_NO_WORDS;
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            const ups_entry entry = *ups_pooled(i);
            const ups_word word = is_tied ? entry.place : entry.ordinal;
            if (ups_is_inside(all.window, word) && (!is_tied || entry.ordinal == tie))
                fit = ups_widened(fit, word);
        }
        ups_clear_bins(bins);
        all.window = fit = ups_span_block(fit);
        if (fit.low == fit.high) {
            __syncthreads();
            break;
        }

        const int shift = ups_bin_shift(fit);
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            const ups_entry entry = *ups_pooled(i);
            const ups_word word = is_tied ? entry.place : entry.ordinal;
            if (ups_is_inside(fit, word) && (!is_tied || entry.ordinal == tie))
                atomicAdd(&bins[(word - fit.low) >> shift], 1);
        }
        __syncthreads();
        const uint4 mine = ((uint4 *)bins)[threadIdx.x];
        const uint64_t counts[] = {mine.x, mine.y, mine.z, mine.w};
        const ups_choice bin = ups_choose_bin(fit, k - all.before, counts,
                                              ups_sum_before(mine.x + mine.y + mine.z + mine.w));
        all = {bin.window, all.before + bin.before, bin.inside};
    }
    return all;
}

#endif
