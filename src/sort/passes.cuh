/* Sorts a piece whose keys crowd together: a stable pass for each digit, from the lowest up. */
#ifndef UPS_SORT_PASSES_CUH
#define UPS_SORT_PASSES_CUH

#include "sort/tags.cuh"

UPS_INLINE uint32_t ups_key_passes(ups_spread spread)
{
    return (spread.bits + UPS_DIGIT_BITS - 1) / UPS_DIGIT_BITS;
}

/* Among several segments, the key's digits are followed by the two of its segment's start. */
UPS_INLINE uint32_t ups_all_passes(ups_spread spread)
{
    return ups_key_passes(spread) + (spread.is_packed ? 2 : 0);
}

/* The passes move words: a key's next two digits, above the place that it came from. */
#define UPS_SOURCE_BITS 16

/* A thread has a word in each of `rows` rows of its warp's stretch. Those past the keys go last. */
UPS_INLINE void ups_fetch_digits(uint32_t *words, const ups_piece_room *room, ups_spread spread,
                                 uint32_t pass, uint32_t first, uint32_t rows)
{
    const bool by_segment = spread.is_packed && pass == ups_key_passes(spread);
    const int left = spread.count - first;
#pragma unroll
    for (int row = 0; row < UPS_PIECE_ROWS && row < rows; row++) {
        const uint32_t source = row * UPS_WARP < left ? (uint16_t)words[row] : 0;
        const uint32_t digits =
            by_segment ? ups_segment_at(room->heads, 0, source).begin
                       : (ups_order(room->keys[source]) - spread.low) >> pass * UPS_DIGIT_BITS;
        words[row] = row * UPS_WARP < left ? digits << UPS_SOURCE_BITS | source : UINT32_MAX;
    }
}

/* Orders the words by one of their bytes, and leaves them in shared memory too. */
UPS_INLINE void ups_make_pass(uint32_t *words, ups_piece_room *room, uint32_t byte, uint32_t first,
                              uint32_t rows)
{
    uint32_t *counters = ups_own_counters(&room->counters, true);
    const uint32_t lane = ups_lane();
    ups_clear_counters(&room->counters);
    __syncthreads();
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS && row < rows; row++)
        ups_tally(counters, true, ups_byte_of(words[row], byte));
    __syncthreads();
    ups_scan_counters(&room->counters, true, 0, 1);
    __syncthreads();
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS && row < rows; row++)
        room->words.at[ups_claim_in_order(counters, lane, ups_byte_of(words[row], byte))] =
            words[row];
    __syncthreads();
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS && row < rows; row++)
        words[row] = (room->words.at + first)[row * UPS_WARP];
}

/* The place of the key that has this rank among equal ones. */
UPS_INLINE uint32_t ups_first_source(ups_spread spread, uint32_t rank)
{
    return spread.reverses_ties ? spread.count - 1 - rank : rank;
}

UPS_INLINE void ups_make_passes(ups_piece_room *room, ups_spread spread)
{
    const uint32_t passes = ups_all_passes(spread), key_passes = ups_key_passes(spread);
    const uint32_t rows = (spread.count + UPS_THREADS - 1) / UPS_THREADS;
    const uint32_t first = ups_warp() * rows * UPS_WARP + ups_lane();
    uint32_t words[UPS_PIECE_ROWS];
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
        words[row] = ups_first_source(spread, first + row * UPS_WARP);
#pragma unroll 1
    for (uint32_t pass = 0; pass < passes; pass++) {
        const uint32_t of_two = (pass < key_passes ? pass : pass - key_passes) % 2;
        if (of_two == 0)
            ups_fetch_digits(words, room, spread, pass, first, rows);
        ups_make_pass(words, room, UPS_SOURCE_BITS / 8 + of_two, first, rows);
    }
}

/* Writes the keys to `to`, unless that is NULL, and leaves their sources. */
UPS_INLINE void ups_follow_passes(ups_piece_room *room, ups_key *to, ups_spread spread)
{
    const uint32_t passes = ups_all_passes(spread);
#pragma unroll 3
    for (uint32_t rank = ups_place_in_row(to, sizeof *to); rank < spread.count;
         rank += UPS_THREADS) {
        const uint32_t source =
            passes > 0 ? (uint16_t)room->words.at[rank] : ups_first_source(spread, rank);
        if (to)
            to[rank] = ups_release(room->keys[source]);
        if (UPS_VALUE_BYTES)
            room->sources[rank] = source;
    }
}

#endif
