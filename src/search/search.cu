/*
 * The search on a GPU. Each block samples the sorted array at even steps, and keeps the samples'
 * ranks in shared memory as a tree, level after level, so that a warp's probes spread over the
 * banks. A search descends that tree, and then halves the one step that is left in global memory.
 *
 *   UPS_BITS_T, UPS_OUT_T    unsigned types as wide as an item and a result
 *   UPS_RANK_BITS            32 or 64
 *   UPS_IS_FLOAT, UPS_MARK   see ranking.h
 *   UPS_UPPER
 *   UPS_THREADS, UPS_ROWS    threads in a block, and each one's searches in the tree
 */
#include "definitions"

#include "cuda/count.cuh"
#include "generic/ranking.h"
#include "search/search_launch.h"

#if UPS_RANK_BITS == 32
typedef int32_t ups_rank;
#else
typedef int64_t ups_rank;
#endif

UPS_INLINE ups_rank ups_rank_of(UPS_BITS_T bits)
{
#if UPS_RANK_BITS == 32
    return ups_rank_32((uint32_t)bits << (32 - 8 * sizeof bits), UPS_IS_FLOAT, UPS_MARK);
#else
    return ups_rank_64(bits, UPS_IS_FLOAT, UPS_MARK);
#endif
}

UPS_INLINE bool ups_is_before(ups_rank item, ups_rank value)
{
    return UPS_UPPER ? item <= value : item < value;
}

/* Node 1 is the root, and node n has the children 2n and 2n + 1. The last item pads the array. */
typedef struct ups_tree {
    ups_rank *nodes;
    uint32_t levels;
    const UPS_BITS_T *sorted;
    uint64_t count, step;
} ups_tree;

UPS_INLINE UPS_BITS_T ups_sample_for(ups_tree tree, uint32_t node)
{
    const uint32_t level = 31 - __clz(node);
    const uint32_t sample = (2 * (node - (1U << level)) + 1) << (tree.levels - 1 - level);
    const uint64_t end = sample * tree.step;
    return tree.sorted[(end < tree.count ? end : tree.count) - 1];
}

UPS_INLINE void ups_plant(ups_tree tree)
{
    const uint32_t end = 1U << tree.levels;
    for (uint32_t first = threadIdx.x + 1; first < end; first += UPS_ROWS * UPS_THREADS) {
        UPS_BITS_T samples[UPS_ROWS] = {};
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++)
            if (first + row * UPS_THREADS < end)
                samples[row] = ups_sample_for(tree, first + row * UPS_THREADS);
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++)
            if (first + row * UPS_THREADS < end)
                tree.nodes[first + row * UPS_THREADS] = ups_rank_of(samples[row]);
    }
    __syncthreads();
}

/*
 * The answer is one of `length` from the base on, and at most the count. A thread halves for one
 * value at a time: with more in flight, the lines of their last probes would leave the cache.
 */
UPS_INLINE uint64_t ups_halve(ups_tree tree, uint32_t leaf, ups_rank rank)
{
    const uint64_t first = (leaf - (1U << tree.levels)) * tree.step;
    const uint64_t last_base = tree.count + 1 - tree.step;
    const UPS_BITS_T *base = tree.sorted + (first < last_base ? first : last_base);
    for (uint32_t length = tree.step; length > 1; length -= length / 2)
        base += ups_is_before(ups_rank_of(base[length / 2 - 1]), rank) ? length / 2 : 0;
    return base - tree.sorted;
}

/* Searches for `rows` values, a block's width apart. */
UPS_INLINE void ups_search(ups_tree tree, UPS_OUT_T *out, const UPS_BITS_T *values, int rows)
{
    ups_rank ranks[UPS_ROWS];
    uint32_t nodes[UPS_ROWS];
#pragma unroll
    for (int row = 0; row < rows; row++) {
        ranks[row] = ups_rank_of(__ldcs(values + row * UPS_THREADS));
        nodes[row] = 1;
    }
    for (uint32_t level = 0; level < tree.levels; level++)
#pragma unroll
        for (int row = 0; row < rows; row++)
            nodes[row] = 2 * nodes[row] + ups_is_before(tree.nodes[nodes[row]], ranks[row]);

#pragma unroll
    for (int row = 0; row < rows; row++)
        __stcs(out + row * UPS_THREADS, (UPS_OUT_T)ups_halve(tree, nodes[row], ranks[row]));
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_search_kernel(ups_launch launch, ups_search_launch own)
{
    ups_follow_previous_kernel();
    ups_launch of_sorted = launch;
    of_sorted.count = own.sorted_count;
    of_sorted.count_at = own.sorted_count_at;
    uint64_t count, sorted_count;
    if (!ups_read_count(launch, &count) || !ups_read_count(of_sorted, &sorted_count))
        return;
    const uint64_t share = (count / UPS_WARP / gridDim.x + 1) * UPS_WARP;
    const uint64_t first = blockIdx.x * share;
    const uint64_t end = first + share < count ? first + share : count;
    if (first >= count)
        return;

    const uint32_t all_levels = 64 - __clzll(sorted_count);
    const uint32_t levels = all_levels < own.levels ? all_levels : own.levels;
    const ups_tree tree = {(ups_rank *)ups_shared_memory, levels, (const UPS_BITS_T *)own.sorted,
                           sorted_count, (sorted_count >> levels) + 1};
    ups_plant(tree);

    UPS_OUT_T *out = (UPS_OUT_T *)own.out;
    const UPS_BITS_T *values = (const UPS_BITS_T *)launch.in;
    uint64_t at = first + threadIdx.x;
    for (; at + (UPS_ROWS - 1) * UPS_THREADS < end; at += UPS_ROWS * UPS_THREADS)
        ups_search(tree, out + at, values + at, UPS_ROWS);
    for (; at < end; at += UPS_THREADS)
        ups_search(tree, out + at, values + at, 1);
}
