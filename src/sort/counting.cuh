/*
 * A counting sort of a whole input, by one or two digits from the lowest up. A pass is two launches
 * with a block for each chunk, so it needs no lists, and no block waits for another.
 *
 *   UPS_PASSES  how many there are, or 0 for a sort from the top down
 */
#ifndef UPS_SORT_COUNTING_CUH
#define UPS_SORT_COUNTING_CUH

#include "sort/whole.cuh"

/* The digit is the leading one of the chunk's bits. */
UPS_INLINE ups_chunk ups_begin_pass(const ups_sort_launch *own, uint64_t count)
{
    const bool is_last = own->pass == UPS_PASSES - 1;
    const ups_chunk chunk = ups_chunk_of_input(own, count, own->pass == 0 ? UPS_IN : UPS_SPARE,
                                               is_last ? UPS_ORDER_BITS : UPS_DIGIT_BITS);
    ups_rule_by_bits(&ups_room_to_split()->ruler, &chunk);
    return chunk;
}

/* A single pass cannot scatter keys over themselves, so they are set aside as they are counted. */
UPS_INLINE bool ups_sets_aside(const ups_sort_launch *own)
{
    return UPS_STABLE && UPS_PASSES == 1 && own->in_place;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_start_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    const ups_chunk chunk = ups_begin_pass(&own, ups_begin_sort(launch, &own));
    if (chunk.index >= chunk.chunks)
        return;
    ups_post_census(own.censuses + chunk.index, ups_count_chunk(&own, &chunk));
    if (ups_sets_aside(&own))
        ups_copy_chunk(&own, &chunk, UPS_SPARE);
}

UPS_INLINE void ups_give_starts(const ups_sort_launch *own, const uint64_t *begins)
{
    for (uint32_t digit = threadIdx.x; digit < own->start_count; digit += UPS_THREADS) {
        if (own->start_bytes == sizeof(uint32_t))
            ((uint32_t *)own->starts)[digit] = begins[digit];
        else
            ((uint64_t *)own->starts)[digit] = begins[digit];
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_pass_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    ups_chunk chunk = ups_begin_pass(&own, count);
    if (chunk.index >= max(chunk.chunks, 1U)) /* No keys have starts too. */
        return;
    if (ups_sets_aside(&own))
        chunk.array = UPS_SPARE;

    uint64_t *begins = ups_room_to_split()->begins;
    const ups_findings found = ups_read_censuses(own.censuses + chunk.index, &chunk);
    ups_place_buckets(begins, found.count);
    if (chunk.index + 1 >= chunk.chunks)
        ups_give_starts(&own, begins);
    if (count == 0)
        return;
    if (UPS_STABLE)
        ups_scatter_chunk(&own, &chunk, own.pass == UPS_PASSES - 1 ? UPS_OUT : UPS_SPARE,
                          begins[ups_team_digit()] + found.before);
    else
        ups_fill_chunk(&own, &chunk, begins, found.all, found.any ^ found.all);
}

#endif
