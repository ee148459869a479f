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
    const uint32_t passes = ups_all_passes(spread), lane = ups_lane();
    const uint32_t stretch = ((spread.count - 1) / UPS_THREADS + 1) * UPS_WARP;
    const uint32_t begin = ups_warp() * stretch, end = min(begin + stretch, spread.count);
    uint32_t *counters = ups_own_counters(&room->counters, true);
#pragma unroll 1
    for (uint32_t i = ups_thread(); i < spread.count; i += UPS_THREADS)
        room->orders[0][i] = i;
#pragma unroll 1
    for (uint32_t pass = 0; pass < passes; pass++) {
        const uint16_t *order = room->orders[pass % 2];
        ups_clear_counters(&room->counters);
        __syncthreads();
#pragma unroll 2
        for (uint32_t i = begin + lane; i < end; i += UPS_WARP)
            ups_tally(counters, true, ups_digit_in_pass(room, spread, pass, order[i]));
        __syncthreads();
        ups_scan_counters(&room->counters, true);
        __syncthreads();
#pragma unroll 1
        for (uint32_t row = begin; row < end; row += UPS_WARP) {
            const bool present = row + lane < end;
            const uint32_t source = present ? order[row + lane] : 0;
            const uint32_t digit = ups_digit_in_pass(room, spread, pass, source);
            room->orders[~pass % 2]
                        [ups_claim_in_order(counters, lane, present ? digit : ups_no_digit(true))] =
                source;
        }
        __syncthreads();
    }
#pragma unroll 1
    for (uint32_t rank = ups_thread(); rank < spread.count; rank += UPS_THREADS) {
        const uint32_t source = room->orders[passes % 2][rank];
        if (!UPS_INDEXES || to)
            to[rank] = ups_release(room->keys[source]);
        if (UPS_VALUE_BYTES)
            room->sources[rank] = source;
    }
}

#endif
