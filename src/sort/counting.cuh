/*
 * A counting sort of a whole input, by one or two digits from the lowest up. A pass is two launches
 * with a block for each chunk, so it needs no lists, and no block waits for another.
 *
 *   UPS_PASSES  how many there are, or 0 for a sort from the top down
 */
#ifndef UPS_SORT_COUNTING_CUH
#define UPS_SORT_COUNTING_CUH

#include "sort/finish.cuh"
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

UPS_INLINE void ups_give_start(const ups_sort_launch *own, uint32_t digit, uint64_t start)
{
    if (own->start_bytes == sizeof(uint32_t))
        ((uint32_t *)own->starts)[digit] = start;
    else
        ((uint64_t *)own->starts)[digit] = start;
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
    const ups_tile first = ups_read_tile(&own, &chunk, 0);
    const ups_findings found =
        ups_read_censuses(own.censuses + chunk.index, &chunk, own.sums_censuses);
    ups_place_buckets(begins, found.count);
    for (uint32_t digit = threadIdx.x; chunk.index + 1 >= chunk.chunks && digit < own.start_count;
         digit += UPS_THREADS)
        ups_give_start(&own, digit, begins[digit]);
    if (count == 0)
        return;
    if (UPS_STABLE)
        ups_scatter_chunk(&own, &chunk, own.pass == UPS_PASSES - 1 ? UPS_OUT : UPS_SPARE,
                          begins[ups_team_digit()] + found.before, &first);
    else
        ups_fill_chunk(&own, &chunk, begins, found.all, found.any ^ found.all);
}

#if UPS_PASSES == 1
/* For an input that is one piece. Its pass leaves each digit's end in the last warp's counters. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_sort_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    ups_piece_room *room = (ups_piece_room *)ups_shared_memory;
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    const ups_items from = ups_items_in(&own, UPS_IN, 0, 0), to = ups_items_in(&own, UPS_OUT, 0, 0);
    /* If it sees that there is one pass, ptxas can run out of predicates. */
    const ups_spread spread = {.bits = ups_opaque(UPS_DIGIT_BITS),
                               .count = (uint32_t)count,
                               .reverses_ties = UPS_REVERSES};
    ups_word keys[UPS_PIECE_ROWS];
    ups_read_keys(keys, UPS_PIECE_ROWS, from, ups_thread(), UPS_THREADS, count - ups_thread());
    ups_expect_values(from, 0, count);
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
        keys[row] = ups_hold(keys[row]);
    ups_stage_keys(room, keys);
    __syncthreads();
    ups_make_passes(room, spread);

    const uint32_t *ends = room->counters.at + (UPS_WARPS - 1) * UPS_WARP_COUNTERS;
    for (uint32_t digit = threadIdx.x; digit < own.start_count; digit += UPS_THREADS)
        ups_give_start(&own, digit, digit > 0 ? min(ends[digit - 1], spread.count) : 0);
    __syncthreads();
    ups_follow_passes(room, own.gives_keys ? to.keys : NULL, spread);
    if (UPS_VALUE_BYTES)
        ups_move_values(room, to, from, spread);
}
#endif

#endif
