/* The first launch of a whole input's sort, in which each block counts a chunk. */
#ifndef UPS_SORT_WHOLE_CUH
#define UPS_SORT_WHOLE_CUH

#include "sort/split.cuh"

/* This block's chunk. Its index may be past the last, if the true count is below its bound. */
UPS_INLINE ups_chunk ups_chunk_of_input(const ups_sort_launch *own, uint64_t count, uint32_t array,
                                        uint32_t bits)
{
    ups_chunk chunk = ups_first_chunk(own, 0, count, array, bits);
    chunk.index = blockIdx.x;
    return chunk;
}

/*
 * If all of many chunks read all their censuses, the cache could not keep up. So this makes those
 * running sums. A block takes a digit for each lane, and a warp a stretch of the chunks.
 */
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_sum_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    enum { ROWS = UPS_MOST_SUMMED / UPS_WARPS };
    __shared__ uint32_t sums[UPS_WARPS][UPS_WARP];
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    const uint32_t digit = blockIdx.x * UPS_WARP + ups_lane();
    const int left = ups_chunk_of_input(&own, count, UPS_IN, 0).chunks - ups_warp() * ROWS;
    ups_census *mine = own.censuses + ups_warp() * ROWS;
    uint32_t through[ROWS], sum = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        through[row] = sum += row < left ? mine[row].counts[digit] : 0;
    sums[ups_warp()][ups_lane()] = sum;
    __syncthreads();
    uint32_t before = 0;
#pragma unroll 4
    for (uint32_t warp = 0; warp < ups_warp(); warp++)
        before += sums[warp][ups_lane()];
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (row < left)
            mine[row].counts[digit] = before + through[row];
}

#if !UPS_PASSES
/* Leaves the first level's lists as if its counts had been drawn, and the others empty. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_start_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    ups_split_room *room = ups_room_to_split();
    const uint64_t count = ups_begin_sort(launch, &own);
    ups_chunk chunk = ups_chunk_of_input(&own, count, UPS_IN, UPS_ORDER_BITS);
    const bool leads = blockIdx.x == 0 && threadIdx.x == 0;
    if (count <= UPS_PIECE) {
        if (leads && count > 0)
            ups_list_piece(&own, 0, {0, (uint32_t)count, UPS_IN, 0, 1});
        return;
    }
    if (chunk.index >= chunk.chunks)
        return;

    if (UPS_MAY_SAMPLE)
        ups_rule_input(&room->ruler, &room->bins, room->counters.at, &own, &chunk);
    else
        ups_rule_by_bits(&room->ruler, &chunk);
    if (leads)
        own.state->levels[0] = {.chunks = chunk.chunks, .drawn = chunk.chunks, .is_counted = true};
    if (threadIdx.x == 0)
        own.lists[0].chunks[chunk.index] = chunk;
    ups_post_census(own.censuses + chunk.index, ups_count_chunk(&own, &chunk));
    if (chunk.by_quantiles && chunk.index == chunk.chunks - 1)
        ups_copy_ruler((ups_ruler *)own.ruler, &room->ruler);
}
#endif

#endif
