/*
 * The work lists. A level's tasks add to the next level's lists, in no set order; no result depends
 * on it. The host bounds their lengths in shape_cuda.c.
 *
 *   UPS_TILE_ROWS, UPS_PIECE_ROWS  the keys for each thread, in a tile of a chunk and in a piece
 */
#ifndef UPS_SORT_LISTS_CUH
#define UPS_SORT_LISTS_CUH

#include "sort/items.cuh"

#define UPS_TILE  (UPS_THREADS * UPS_TILE_ROWS)
#define UPS_PIECE (UPS_THREADS * UPS_PIECE_ROWS)

/* Two splits by leading bits settle this many, however the keys are spread. */
#define UPS_UNSAMPLED_BITS (2 * UPS_DIGIT_BITS)
#define UPS_MAY_SAMPLE     (UPS_ORDER_BITS > UPS_UNSAMPLED_BITS)

UPS_INLINE void ups_list_piece(const ups_sort_launch *own, uint32_t level, ups_piece piece)
{
    own->lists[level % 2].pieces[atomicAdd(&own->state->levels[level].pieces, 1)] = piece;
}

/* Of keys that differ only in their low `bits`. No keys have no chunks. */
UPS_INLINE ups_chunk ups_first_chunk(const ups_sort_launch *own, uint64_t begin, uint64_t count,
                                     uint32_t array, uint32_t bits)
{
    const uint32_t share = (count / own->most_chunks / UPS_WARP + 1) * UPS_WARP;
    const uint32_t length = max(share, own->chunk_keys);
    const uint32_t chunks = (count + length - 1) / length;
    return {begin, count, length, 0, chunks, (uint8_t)array, (uint8_t)bits};
}

/* Lists such keys, which must end up sorted in the output. */
UPS_INLINE void ups_list_range(const ups_sort_launch *own, uint32_t level, uint64_t begin,
                               uint64_t count, uint32_t array, uint32_t bits, bool crowds)
{
    if (count <= UPS_PIECE) {
        ups_list_piece(own, level, {begin, (uint32_t)count, array, 0, 1});
        return;
    }
    ups_level *lengths = &own->state->levels[level];
    ups_chunk chunk = ups_first_chunk(own, begin, count, array, bits);
    chunk.by_quantiles = crowds && level < UPS_SAMPLED_LEVELS && bits > UPS_UNSAMPLED_BITS;
    if (count <= own->lone_keys) {
        chunk.length = count;
        chunk.chunks = 1;
        const bool is_long = count > own->lone_keys / 2;
        const uint32_t rank =
            atomicAdd(is_long ? &lengths->long_loners : &lengths->short_loners, 1);
        own->lists[level % 2].loners[is_long ? rank : own->most_loners - 1 - rank] = chunk;
        return;
    }
    ups_chunk *list = own->lists[level % 2].chunks + atomicAdd(&lengths->chunks, chunk.chunks);
#pragma unroll 1
    for (; chunk.index < chunk.chunks; chunk.index++)
        list[chunk.index] = chunk;
}

/* Every first launch starts with this. It empties the lists, and returns 0 after a fault. */
UPS_INLINE uint64_t ups_begin_sort(ups_launch launch, const ups_sort_launch *own)
{
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        count = 0;
    if (blockIdx.x == 0 && threadIdx.x < UPS_MOST_LEVELS)
        own->state->levels[threadIdx.x] = {};
    if (blockIdx.x == 0 && threadIdx.x == 0)
        own->state->count = count;
    return count;
}

#endif
