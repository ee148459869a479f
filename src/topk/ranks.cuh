/* Two ways for a block to put its best entries in order: one quick, and one that always works. */
#ifndef UPS_TOPK_RANKS_CUH
#define UPS_TOPK_RANKS_CUH

#include "topk/window.cuh"

/* The place of an entry once those from `first` to below `end` are in order. */
UPS_INLINE uint32_t ups_rank_among(const ups_entry *entries, uint32_t first, uint32_t end,
                                   ups_entry entry)
{
    uint32_t at = first;
#pragma unroll 2
    for (uint32_t other = first; other < end; other++)
        at += ups_precedes(entries[other], entry);
    return at;
}

/*
 * Leaves the pool's first k entries in order at its start, by dealing them into bins and comparing
 * within those. If one has over `slack`, it returns false and leaves the pool as it was.
 */
UPS_INLINE bool ups_sort_by_bins(ups_entry *dealt, uint32_t count, uint32_t k, uint32_t slack,
                                 uint32_t *bins)
{
    ups_window fit = UPS_NO_WORDS;
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        fit = ups_widened(fit, ups_pooled(i)->ordinal);
    ups_clear_bins(bins);
    fit = ups_span_block(fit);
    const int shift = ups_bin_shift(fit);
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        atomicAdd(&bins[(ups_pooled(i)->ordinal - fit.low) >> shift], 1);
    __syncthreads();

    const uint4 mine = ((uint4 *)bins)[threadIdx.x];
    const uint32_t start = ups_sum_before(mine.x + mine.y + mine.z + mine.w);
    ((uint4 *)bins)[threadIdx.x] = {start, start + mine.x, start + mine.x + mine.y,
                                    start + mine.x + mine.y + mine.z};
    if (__syncthreads_or(start < k && max(max(mine.x, mine.y), max(mine.z, mine.w)) > slack))
        return false;

    /* This moves each bin's start to its end. Those that start below k fit whole. */
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        const ups_entry entry = *ups_pooled(i);
        const uint32_t at = atomicAdd(&bins[(entry.ordinal - fit.low) >> shift], 1);
        if (at < k + slack)
            dealt[at] = entry;
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < min(count, k + slack); i += blockDim.x) {
        const ups_entry entry = dealt[i];
        const uint32_t bin = (entry.ordinal - fit.low) >> shift;
        const uint32_t first = bin > 0 ? bins[bin - 1] : 0;
        if (first < k)
            ((ups_entry *)ups_shared_memory)[ups_rank_among(dealt, first, bins[bin], entry)] =
                entry;
    }
    __syncthreads();
    return true;
}

#define UPS_FIRST_LENGTH 16

/* In each merge an entry finds its own place. Returns the array that has the result. */
UPS_INLINE const ups_entry *ups_sort_by_merging(ups_entry *from, ups_entry *to, uint32_t count)
{
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        const uint32_t first = i - i % UPS_FIRST_LENGTH;
        to[ups_rank_among(from, first, min(first + UPS_FIRST_LENGTH, count), from[i])] = from[i];
    }
    __syncthreads();
    for (uint32_t length = UPS_FIRST_LENGTH; length < count; length *= 2) {
        ups_entry *const runs = to;
        to = from;
        from = runs;
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            const ups_entry entry = runs[i];
            const uint32_t twin = (i ^ length) & -length;
            const uint32_t end = min(twin + length, count);
            uint32_t passed = twin;
            for (uint32_t step = length; step > 0; step /= 2)
                if (passed + step <= end && ups_precedes(runs[passed + step - 1], entry))
                    passed += step;
            to[(i & ~length) + passed - twin] = entry;
        }
        __syncthreads();
    }
    return to;
}

#endif
