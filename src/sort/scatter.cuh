/* Moves a chunk's keys to their buckets, a tile at a time through shared memory. */
#ifndef UPS_SORT_SCATTER_CUH
#define UPS_SORT_SCATTER_CUH

#include "sort/census.cuh"
#include "sort/groups.cuh"

/* A stable tile gives each warp a stretch, and any other is taken row by row. */
#define UPS_TILE_STRIDE (UPS_STABLE ? UPS_WARP : UPS_THREADS)

/* A thread's part of a tile. */
typedef struct ups_tile {
    ups_word keys[UPS_TILE_ROWS];
    uint32_t digits[(UPS_TILE_ROWS + 3) / 4];
} ups_tile;

UPS_INLINE uint32_t ups_first_in_tile(void)
{
    return UPS_STABLE ? ups_warp() * UPS_WARP * UPS_TILE_ROWS + ups_lane() : ups_thread();
}

/* A whole tile's count is UPS_WHOLE. */
UPS_INLINE int ups_left_in_tile(uint32_t count)
{
    return count == UPS_WHOLE ? UPS_WHOLE : count - ups_first_in_tile();
}

/* In a stable tile, the rows without a key take the last digit, and need no more checks. */
UPS_INLINE void ups_find_digits(ups_tile *tile, const ups_ruler *ruler, uint32_t count)
{
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS; row++)
        tile->keys[row] = ups_hold(tile->keys[row]);
    ups_pack_digits(tile->digits, ruler, tile->keys, UPS_TILE_ROWS);
    if (!UPS_STABLE || count == UPS_TILE)
        return;
    const int left = ups_left_in_tile(count);
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS; row++)
        if (row * UPS_TILE_STRIDE >= left)
            tile->digits[row / 4] |= ups_no_digit(true) << row % 4 * 8;
}

UPS_INLINE uint32_t ups_tally_row(uint32_t *counters, const ups_tile *tile, int left, int row)
{
    const uint32_t digit = ups_unpack_digit(tile->digits, row);
    return ups_tally(counters, UPS_STABLE,
                     row * UPS_TILE_STRIDE < left ? digit : ups_no_digit(false));
}

UPS_INLINE void ups_tally_tile(ups_split_room *room, const ups_tile *tile, uint32_t count)
{
    uint32_t *counters = ups_own_counters(&room->counters, UPS_STABLE);
    const int left = ups_left_in_tile(count);
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS; row++)
        ups_tally_row(counters, tile, left, row);
}

/* Leaves the tile in shared memory, bucket after bucket. */
UPS_INLINE void ups_stage_in_any_order(ups_split_room *room, const ups_tile *tile, uint32_t count)
{
    enum { LAG = 3 }; /* The rows between a claim and its use, so that the atomics overlap. */
    uint32_t *counters = ups_own_counters(&room->counters, false);
    const int left = ups_left_in_tile(count);
    uint32_t slots[UPS_TILE_ROWS];
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS + LAG; row++) {
        if (row < UPS_TILE_ROWS)
            slots[row] = ups_tally_row(counters, tile, left, row);
        if (row >= LAG && (row - LAG) * UPS_TILE_STRIDE < left)
            room->keys[slots[row - LAG]] = tile->keys[row - LAG];
    }
}

/* Values are read only now, so that they arrive while the keys are ranked. */
UPS_INLINE void ups_stage_in_order(ups_split_room *room, const ups_tile *tile, ups_items from,
                                   uint32_t skipped, uint32_t count)
{
    const uint32_t first = ups_first_in_tile(), lane = ups_lane();
    if (__all_sync(UPS_ALL_LANES, first >= count))
        return;
    ups_value values[UPS_TILE_ROWS];
    if (UPS_VALUE_BYTES)
        ups_read_values(values, UPS_TILE_ROWS, from, skipped + first, UPS_TILE_STRIDE,
                        skipped + count);
    uint32_t *counters = ups_own_counters(&room->counters, true);
    uint32_t slots[UPS_TILE_ROWS];
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS; row++) {
        slots[row] = ups_claim_in_order(counters, lane, ups_unpack_digit(tile->digits, row));
        room->keys[slots[row]] = tile->keys[row];
    }
#pragma unroll
    for (int row = 0; UPS_VALUE_BYTES && row < UPS_TILE_ROWS; row++)
        room->values[slots[row]] = values[row];
}

UPS_INLINE ups_tile ups_read_tile(const ups_sort_launch *own, const ups_chunk *chunk, uint32_t done)
{
    const uint32_t first = done + ups_first_in_tile();
    ups_tile tile;
    ups_read_keys(tile.keys, UPS_TILE_ROWS, ups_items_of(own, chunk, chunk->array), first,
                  UPS_TILE_STRIDE, ups_length_of(chunk) - first);
    return tile;
}

/*
 * `next` is where the chunk's first key with this team's digit goes in the range. Its `first` tile
 * may have been read already, and is otherwise NULL.
 */
UPS_INLINE void ups_scatter_chunk(const ups_sort_launch *own, const ups_chunk *chunk,
                                  uint32_t target, uint64_t next, const ups_tile *first)
{
    ups_split_room *room = ups_room_to_split();
    const uint32_t length = ups_length_of(chunk);
    ups_start_groups(room, ups_items_in(own, target, chunk->begin, 0).keys, next);
    bool is_ragged = false;
    ups_tile tile = first ? *first : ups_tile{};
    /* A turn reads one tile while it writes the one before. */
#pragma unroll 1
    for (uint32_t done = 0;; done += UPS_TILE) {
        const ups_items from = ups_items_of(own, chunk, chunk->array);
        if (done > 0 || !first)
            tile = ups_read_tile(own, chunk, done);
        ups_clear_counters(&room->counters);
        if (done > 0)
            ups_write_groups(room, ups_items_in(own, target, chunk->begin, 0), is_ragged,
                             !UPS_PASSES || !UPS_VALUE_BYTES || ups_wants_keys(own, target));
        if (done >= length)
            return;
        __syncthreads();
        const uint32_t count = min(length - done, (uint32_t)UPS_TILE);
        ups_expect_values(from, done, done + count);
        ups_clear((uint32_t *)room->marks, UPS_MARK_WORDS);
        ups_find_digits(&tile, &room->ruler, count);
        if (UPS_STABLE || count == UPS_TILE)
            ups_tally_tile(room, &tile, UPS_WHOLE);
        else
            ups_tally_tile(room, &tile, count);
        __syncthreads();
        const uint32_t absent = UPS_STABLE ? UPS_TILE - count : 0;
        is_ragged = ups_lay_out_groups(room, absent, done + count == length);
        /* What is asked for much earlier leaves the cache unread. */
        ups_expect_keys(from, done + UPS_TILE, min(done + 2 * UPS_TILE, length));
        if (UPS_STABLE)
            ups_stage_in_order(room, &tile, ups_items_of(own, chunk, chunk->array), done, count);
        else if (count == UPS_TILE)
            ups_stage_in_any_order(room, &tile, UPS_WHOLE);
        else
            ups_stage_in_any_order(room, &tile, count);
        __syncthreads();
    }
}

#endif
