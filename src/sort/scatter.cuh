/* Moves a chunk's keys to their buckets, a tile at a time through shared memory. */
#ifndef UPS_SORT_SCATTER_CUH
#define UPS_SORT_SCATTER_CUH

#include "sort/census.cuh"

typedef struct ups_split_room {
    ups_counters counters;
    uint64_t moves[UPS_DIGITS];      /* From a place in the tile to a position in the range. */
    uint64_t begins[UPS_DIGITS + 2]; /* Of the buckets, in the range. */
    uint32_t shift;
    ups_word keys[UPS_TILE];
    ups_value values[UPS_VALUE_BYTES ? UPS_TILE : 1];
} ups_split_room;

/* A stable tile gives each warp a stretch, and any other is taken row by row. */
#define UPS_TILE_STRIDE (UPS_STABLE ? UPS_WARP : UPS_THREADS)

/* A key is stored this many rows after its place is claimed, so that the atomics overlap. */
#define UPS_LAG (UPS_STABLE ? 0 : 3)

typedef struct ups_tile {
    ups_word keys[UPS_TILE_ROWS];
    ups_value values[UPS_TILE_ROWS];
} ups_tile;

UPS_INLINE uint32_t ups_first_in_tile(void)
{
    return UPS_STABLE ? ups_warp() * UPS_WARP * UPS_TILE_ROWS + ups_lane() : ups_thread();
}

UPS_INLINE void ups_read_tile(ups_tile *tile, ups_items from, uint32_t skipped, uint32_t end)
{
    const uint32_t first = skipped + ups_first_in_tile();
    ups_read_keys(tile->keys, UPS_TILE_ROWS, from.keys + first, UPS_TILE_STRIDE, end - first);
    if (UPS_VALUE_BYTES)
        ups_read_values(tile->values, UPS_TILE_ROWS, from, first, UPS_TILE_STRIDE, end);
}

UPS_INLINE uint32_t ups_digit_in_tile(const ups_tile *tile, int row, int left, uint32_t shift)
{
    const uint32_t digit = ups_digit(ups_order(tile->keys[row]), shift);
    return row * UPS_TILE_STRIDE < left ? digit : ups_no_digit(UPS_STABLE);
}

/* Leaves the tile in shared memory, bucket after bucket. `*next` is where this team's goes. */
UPS_INLINE void ups_stage_tile(ups_split_room *room, ups_tile *tile, uint32_t count, uint32_t shift,
                               uint64_t *next)
{
    const int left = count == UPS_WHOLE ? UPS_WHOLE : count - ups_first_in_tile();
    uint32_t *counters = ups_own_counters(&room->counters, UPS_STABLE);
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS; row++) {
        tile->keys[row] = ups_hold(tile->keys[row]);
        ups_tally(counters, UPS_STABLE, ups_digit_in_tile(tile, row, left, shift));
    }
    __syncthreads();
    const ups_bucket bucket = ups_scan_counters(&room->counters, UPS_STABLE);
    if (ups_leads_team())
        room->moves[ups_team_digit()] = *next - bucket.begin;
    *next += bucket.count;
    __syncthreads();

    if (UPS_STABLE && count != UPS_WHOLE && __all_sync(UPS_ALL_LANES, left <= 0))
        return;
    /* Read back, so that digits are found again: that costs less than keeping them in registers. */
    shift = room->shift;
    const uint32_t lane = ups_lane();
    uint32_t places[UPS_TILE_ROWS];
#pragma unroll
    for (int row = 0; row < UPS_TILE_ROWS + UPS_LAG; row++) {
        if (row < UPS_TILE_ROWS) {
            const uint32_t digit = ups_digit_in_tile(tile, row, left, shift);
            places[row] = UPS_STABLE ? ups_claim_in_order(counters, lane, digit)
                                     : ups_tally(counters, false, digit);
        }
        const int late = row - UPS_LAG;
        if (late >= 0 && (UPS_STABLE || late * UPS_TILE_STRIDE < left))
            room->keys[places[late]] = tile->keys[late];
        if (late >= 0 && UPS_VALUE_BYTES)
            room->values[places[late]] = tile->values[late];
    }
}

/* `to` starts at the thread's place in the first row. */
UPS_INLINE void ups_write_place(const ups_split_room *room, ups_items to, uint32_t thread,
                                uint32_t skipped, uint32_t shift)
{
    const ups_word held = (room->keys + thread)[skipped];
    const uint64_t move = room->moves[ups_digit(ups_order(held), shift)];
    (to.keys + move)[skipped] = ups_release(held);
    to.values += move;
    if (UPS_VALUE_BYTES)
        ups_write_value(to, skipped, (room->values + thread)[skipped]);
}

UPS_INLINE void ups_write_tile(const ups_split_room *room, ups_items to, uint32_t count,
                               uint32_t shift)
{
    const uint32_t thread = ups_thread();
    to.keys = (ups_key *)ups_opaque_global(to.keys + thread);
    to.values = (ups_value *)ups_opaque_global(to.values + thread);
    if (count == UPS_TILE && !to.misaligned) {
        to.misaligned = false;
#pragma unroll
        for (uint32_t row = 0; row < UPS_TILE_ROWS; row++)
            ups_write_place(room, to, thread, row * UPS_THREADS, shift);
        return;
    }
#pragma unroll 1
    for (uint32_t skipped = 0; skipped + thread < count; skipped += UPS_THREADS)
        ups_write_place(room, to, thread, skipped, shift);
}

/* `next` is where the chunk's first key with this team's digit goes in the range. */
UPS_INLINE void ups_scatter_chunk(const ups_sort_launch *own, const ups_chunk *chunk,
                                  uint32_t target, uint64_t next)
{
    ups_split_room *room = (ups_split_room *)ups_shared_memory;
    const uint32_t length = ups_length_of(chunk), shift = ups_shift_of(chunk);
    if (ups_thread() == 0)
        room->shift = shift;
        /* A turn reads one tile while it writes the one before. */
#pragma unroll 1
    for (uint32_t done = 0, staged = 0;; done += staged) {
        ups_tile tile;
        ups_read_tile(&tile, ups_items_of(own, chunk, chunk->array), done, length);
        ups_clear_counters(&room->counters);
        ups_write_tile(room, ups_items_in(own, target, chunk->begin, 0), staged, shift);
        if (done == length)
            return;
        __syncthreads();
        staged = min(length - done, (uint32_t)UPS_TILE);
        const ups_items from = ups_items_of(own, chunk, chunk->array);
        ups_expect_keys(from, done + UPS_TILE, min(done + 2 * UPS_TILE, length));
        ups_expect_values(from, done + UPS_TILE, min(done + 2 * UPS_TILE, length));
        if (staged == UPS_TILE)
            ups_stage_tile(room, &tile, UPS_WHOLE, shift, &next);
        else
            ups_stage_tile(room, &tile, staged, shift, &next);
        __syncthreads();
    }
}

#endif
