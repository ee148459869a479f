/* Sorts a piece whose keys crowd together: a stable pass for each digit, from the lowest up. */
#ifndef UPS_SORT_PASSES_CUH
#define UPS_SORT_PASSES_CUH

#include "sort/tags.cuh"

UPS_INLINE uint32_t ups_key_passes(ups_spread spread)
{
    return (spread.bits + UPS_DIGIT_BITS - 1) / UPS_DIGIT_BITS;
}

/* After the key's digits come the two of the place where its segment starts. */
UPS_INLINE uint32_t ups_all_passes(ups_spread spread)
{
    return ups_key_passes(spread) + (spread.is_packed ? 2 : 0);
}

UPS_INLINE uint32_t ups_digit_in_pass(const ups_piece_room *room, ups_spread spread, uint32_t pass,
                                      uint32_t source)
{
    if (spread.is_packed && pass >= ups_key_passes(spread))
        return ups_digit(ups_segment_at(room->heads, 0, source).begin,
                         (pass - ups_key_passes(spread)) * UPS_DIGIT_BITS);
    return ups_digit(ups_order(room->keys[source]) - spread.low, pass * UPS_DIGIT_BITS);
}

/* Writes the keys to `to`, unless that is NULL, and leaves their sources. Only those move here. */
UPS_INLINE void ups_sort_by_passes(ups_piece_room *room, ups_key *to, ups_spread spread)
{
    enum { ROWS = 3 };
    const uint32_t passes = ups_all_passes(spread), lane = ups_lane();
    const uint32_t stretch = ((spread.count - 1) / UPS_THREADS + 1) * UPS_WARP;
    const uint32_t begin = ups_warp() * stretch, end = min(begin + stretch, spread.count);
    uint32_t *counters = ups_own_counters(&room->counters, true);
    const uint32_t place = ups_place_in_row(to, sizeof *to); /* With no pass, no barrier follows. */
#pragma unroll 1
    for (uint32_t i = place; i < spread.count; i += UPS_THREADS)
        room->orders[0][i] = i;
#pragma unroll 1
    for (uint32_t pass = 0; pass < passes; pass++) {
        const uint16_t *order = room->orders[pass % 2];
        ups_clear_counters(&room->counters);
        __syncthreads();
#pragma unroll 4
        for (uint32_t i = begin + lane; i < end; i += UPS_WARP)
            ups_tally(counters, true, ups_digit_in_pass(room, spread, pass, order[i]));
        __syncthreads();
        ups_scan_counters(&room->counters, true, 0, 1);
        __syncthreads();
#pragma unroll 1
        for (uint32_t first = begin; first < end; first += ROWS * UPS_WARP) {
            uint32_t sources[ROWS], digits[ROWS];
#pragma unroll
            for (uint32_t row = 0; row < ROWS; row++) {
                const uint32_t i = first + row * UPS_WARP + lane;
                sources[row] = order[min(i, end - 1)];
                digits[row] = ups_digit_in_pass(room, spread, pass, sources[row]);
                digits[row] = i < end ? digits[row] : ups_no_digit(true);
            }
#pragma unroll
            for (uint32_t row = 0; row < ROWS && first + row * UPS_WARP < end; row++)
                room->orders[~pass % 2][ups_claim_in_order(counters, lane, digits[row])] =
                    sources[row];
        }
        __syncthreads();
    }
#pragma unroll 3
    for (uint32_t rank = place; rank < spread.count; rank += UPS_THREADS) {
        const uint32_t source = room->orders[passes % 2][rank];
        if (!UPS_INDEXES || to)
            to[rank] = ups_release(room->keys[source]);
        if (UPS_VALUE_BYTES)
            room->sources[rank] = source;
    }
}

#endif
