/* Moves a chunk's keys to their buckets, a tile at a time through shared memory. */
#ifndef UPS_SORT_SCATTER_CUH
#define UPS_SORT_SCATTER_CUH

#include "sort/groups.cuh"

/* A stable tile gives each warp a stretch, and any other is taken row by row. */
#define UPS_TILE_STRIDE (UPS_STABLE ? UPS_WARP : UPS_THREADS)

/* A key is stored this many rows after its place is claimed, so that the atomics overlap. */
#define UPS_LAG (UPS_STABLE ? 0 : 3)

UPS_INLINE uint32_t ups_first_in_tile(void)
{
    return UPS_STABLE ? ups_warp() * UPS_WARP * UPS_TILE_ROWS + ups_lane() : ups_thread();
}

UPS_INLINE uint32_t ups_digit_in_tile(const ups_word *keys, int row, int left, uint32_t shift)
{
    const uint32_t digit = ups_digit(ups_order(keys[row]), shift);
    return row * UPS_TILE_STRIDE < left ? digit : ups_no_digit(UPS_STABLE);
}

/* Holds a thread's keys, and tallies their digits. A whole tile's count is UPS_WHOLE. */
UPS_INLINE void ups_tally_tile(ups_split_room *room, ups_word *keys, uint32_t count, uint32_t shift)
{
    const int left = count == UPS_WHOLE ? UPS_WHOLE : count - ups_first_in_tile();
    uint32_t *counters = ups_own_counters(&room->counters, UPS_STABLE);
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS; row++) {
        keys[row] = ups_hold(keys[row]);
        ups_tally(counters, UPS_STABLE, ups_digit_in_tile(keys, row, left, shift));
    }
}

/* Leaves the tile's keys in shared memory, bucket after bucket, and tells their slots. */
UPS_INLINE void ups_stage_tile(ups_split_room *room, uint32_t *slots, const ups_word *keys,
                               uint32_t count)
{
    const int left = count == UPS_WHOLE ? UPS_WHOLE : count - ups_first_in_tile();
    uint32_t *counters = ups_own_counters(&room->counters, UPS_STABLE);
    /* Read back, so that digits are found again: that costs less than keeping them in registers. */
    const uint32_t shift = room->shift, lane = ups_lane();
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS + UPS_LAG; row++) {
        if (row < UPS_TILE_ROWS) {
            const uint32_t digit = ups_digit_in_tile(keys, row, left, shift);
            slots[row] = UPS_STABLE ? ups_claim_in_order(counters, lane, digit)
                                    : ups_tally(counters, false, digit);
        }
        const int late = row - UPS_LAG;
        if (late >= 0 && (UPS_STABLE || late * UPS_TILE_STRIDE < left))
            room->keys[slots[late]] = keys[late];
    }
}

/* Values are read only now, so that they arrive while the keys are ranked. */
UPS_INLINE void ups_stage_items(ups_split_room *room, const ups_word *keys, ups_items from,
                                uint32_t skipped, uint32_t count)
{
    const uint32_t first = ups_first_in_tile();
    if (UPS_STABLE && __all_sync(UPS_ALL_LANES, first >= count))
        return;
    ups_value values[UPS_TILE_ROWS];
    uint32_t slots[UPS_TILE_ROWS];
    if (UPS_VALUE_BYTES)
        ups_read_values(values, UPS_TILE_ROWS, from, skipped + first, UPS_TILE_STRIDE,
                        skipped + count);
    if (count == UPS_TILE)
        ups_stage_tile(room, slots, keys, UPS_WHOLE);
    else
        ups_stage_tile(room, slots, keys, count);
#pragma unroll
    for (int row = 0; UPS_VALUE_BYTES && row < UPS_TILE_ROWS; row++)
        room->values[slots[row]] = values[row];
}

/* `next` is where the chunk's first key with this team's digit goes in the range. */
UPS_INLINE void ups_scatter_chunk(const ups_sort_launch *own, const ups_chunk *chunk,
                                  uint32_t target, uint64_t next)
{
    ups_split_room *room = (ups_split_room *)ups_shared_memory;
    const uint32_t length = ups_length_of(chunk), shift = ups_shift_of(chunk);
    ups_start_groups(room, ups_items_in(own, target, chunk->begin, 0).keys, next);
    if (ups_thread() == 0)
        room->shift = shift;
    bool is_ragged = false;
    /* A turn reads one tile while it writes the one before. */
#pragma unroll 1
    for (uint32_t done = 0;; done += UPS_TILE) {
        const ups_items from = ups_items_of(own, chunk, chunk->array);
        const uint32_t first = done + ups_first_in_tile();
        ups_word keys[UPS_TILE_ROWS];
        ups_read_keys(keys, UPS_TILE_ROWS, from.keys + first, UPS_TILE_STRIDE, length - first);
        ups_clear_counters(&room->counters);
        if (done > 0)
            ups_write_groups(room, ups_items_in(own, target, chunk->begin, 0), shift, is_ragged);
        if (done >= length)
            return;
        __syncthreads();
        const uint32_t count = min(length - done, (uint32_t)UPS_TILE);
        ups_expect_values(from, done, done + count);
        ups_clear((uint32_t *)room->marks, UPS_MARK_WORDS);
        if (count == UPS_TILE)
            ups_tally_tile(room, keys, UPS_WHOLE, shift);
        else
            ups_tally_tile(room, keys, count, shift);
        __syncthreads();
        const uint32_t absent = UPS_STABLE ? UPS_TILE - count : 0;
        is_ragged = ups_lay_out_groups(room, absent, done + count == length);
        /* What is asked for much earlier leaves the cache unread. */
        ups_expect_keys(from, done + UPS_TILE, min(done + 2 * UPS_TILE, length));
        ups_stage_items(room, keys, ups_items_of(own, chunk, chunk->array), done, count);
        __syncthreads();
    }
}

#endif
