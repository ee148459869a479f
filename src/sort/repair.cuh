/*
 * Three ways to put a staged piece in order. Each writes the keys to `to` unless that is NULL, and
 * leaves `ranks` for the values.
 */
#ifndef UPS_SORT_REPAIR_CUH
#define UPS_SORT_REPAIR_CUH

#include "sort/bins.cuh"

/* A thread's run is an odd number of 16-byte vectors, which keeps them in different banks. */
#define UPS_VECTOR_KEYS (16 / (UPS_WORD_BITS / 8))
#define UPS_RUN         (((UPS_PIECE_ROWS / UPS_VECTOR_KEYS + 1) | 1) * UPS_VECTOR_KEYS)

UPS_INLINE void ups_exchange_keys(ups_word *low, ups_word *high)
{
    const ups_word a = *low, b = *high;
    const bool swaps = b < a;
    *low = swaps ? b : a;
    *high = swaps ? a : b;
}

/*
 * For bare keys in bins of at most `fullest`: as many rounds of exchanges between neighbours. Warps
 * overlap by a margin at each end, so each has all of every bin that reaches into its own stretch.
 */
UPS_INLINE void ups_repair_by_exchanges(ups_piece_room *room, ups_key *to, uint32_t count,
                                        uint32_t fullest)
{
    enum { STRETCH = UPS_WARP * UPS_RUN - 2 * UPS_MOST_EXCHANGED };
    const uint32_t lane = ups_lane();
    const uint32_t skipped = ups_warp() * STRETCH, first = skipped + lane * UPS_RUN;
    uint4 *vectors = (uint4 *)room->margin + first / UPS_VECTOR_KEYS;
    const bool has_keys = skipped < count;
    ups_word run[UPS_RUN] = {};
    if (has_keys) {
        /* Whatever lies past the far margin cannot come near enough to matter. */
#pragma unroll
        for (uint32_t i = 0; i < UPS_RUN / UPS_VECTOR_KEYS; i++) {
            const uint4 vector = vectors[i];
            memcpy(run + i * UPS_VECTOR_KEYS, &vector, sizeof vector);
        }
#pragma unroll 1
        for (uint32_t round = 0; round < fullest; round += 2) {
#pragma unroll
            for (uint32_t i = 0; i < UPS_RUN; i += 2)
                ups_exchange_keys(run + i, run + i + 1);
            const ups_word before = __shfl_up_sync(UPS_ALL_LANES, run[UPS_RUN - 1], 1);
            const ups_word after = __shfl_down_sync(UPS_ALL_LANES, run[0], 1);
#pragma unroll
            for (uint32_t i = 1; i + 1 < UPS_RUN; i += 2)
                ups_exchange_keys(run + i, run + i + 1);
            if (lane > 0)
                run[0] = max(run[0], before);
            if (lane < UPS_WARP - 1)
                run[UPS_RUN - 1] = min(run[UPS_RUN - 1], after);
        }
    }
    __syncthreads();
    if (!has_keys)
        return;
#pragma unroll
    for (uint32_t i = 0; i < UPS_RUN; i += UPS_VECTOR_KEYS) {
        uint4 vector;
        memcpy(&vector, run + i, sizeof vector);
        if (lane * UPS_RUN + i - UPS_MOST_EXCHANGED < STRETCH)
            vectors[i / UPS_VECTOR_KEYS] = vector;
    }
    __syncwarp();
    const ups_word *sorted = room->keys + skipped + lane;
    ups_key *mine = to + skipped + lane;
    const int left = count - skipped - lane;
#pragma unroll
    for (int i = 0; i < STRETCH; i += UPS_WARP)
        if (i < left)
            mine[i] = ups_release(sorted[i]);
}

/* Each key counts those before it in its bin, or in its segment if there are no bins. */
UPS_INLINE void ups_repair_by_counting(ups_piece_room *room, ups_key *to, uint32_t count,
                                       ups_binning binning, bool has_bins)
{
#pragma unroll 1
    for (uint32_t place = ups_thread(); place < count; place += UPS_THREADS) {
        const ups_word held = room->keys[place], order = ups_order(held);
        const uint32_t origin = UPS_STABLE ? room->origins[place] : place;
        ups_extent rivals;
        if (has_bins) {
            const uint16_t *end =
                room->bins.ends + UPS_EMPTY_BINS + ups_bin_of(room, binning, held, place);
            rivals = {end[-1], end[0]};
        } else {
            rivals = ups_segment_at(room->heads, place);
        }
        uint32_t rank = rivals.begin, rival = rivals.begin;
#pragma unroll 1
        do {
            /* Two at a time. The second is read even if it is no rival. */
#pragma unroll
            for (uint32_t i = 0; i < 2; i++) {
                const ups_word other = ups_order(room->keys[rival + i]);
                const bool came_first =
                    (UPS_STABLE ? room->origins[rival + i] : rival + i) < origin;
                rank += (i == 0 | rival + i < rivals.end) &
                        (other < order | (other == order & came_first));
            }
            rival += 2;
        } while (rival < rivals.end);
        if (to)
            to[rank] = ups_release(held);
        if (UPS_VALUE_BYTES)
            room->ranks[origin] = rank;
    }
}

/* A digit of a key above the lowest, or, past the key's last, of where its segment starts. */
UPS_INLINE uint32_t ups_digit_in_piece(const ups_piece_room *room, ups_binning binning,
                                       uint32_t origin, uint32_t shift, uint32_t key_bits)
{
    if (binning.is_packed && shift >= key_bits)
        return ups_digit(ups_segment_at(room->heads, origin).begin, shift - key_bits);
    return ups_digit(ups_order(room->keys[origin]) - binning.low, shift);
}

UPS_INLINE uint32_t ups_passes_for(ups_binning binning)
{
    return (binning.bits + UPS_DIGIT_BITS - 1) / UPS_DIGIT_BITS + (binning.is_packed ? 2 : 0);
}

/* For any keys, staged as they came: a stable pass over their places for each digit, lowest first.
 */
UPS_INLINE void ups_repair_by_digits(ups_piece_room *room, ups_key *to, uint32_t count,
                                     ups_binning binning)
{
    const uint32_t passes = ups_passes_for(binning);
    const uint32_t key_bits = (passes - (binning.is_packed ? 2 : 0)) * UPS_DIGIT_BITS;
    const uint32_t stretch = ((count - 1) / UPS_THREADS + 1) * UPS_WARP;
    const uint32_t begin = ups_warp() * stretch, end = min(begin + stretch, count);
    const uint32_t lane = ups_lane();
    uint32_t *counters = ups_own_counters(&room->counters, true);
    /* The last pass leaves its order in `origins`. */
    uint16_t *order = passes % 2 ? room->ranks : room->origins;
    uint16_t *next = passes % 2 ? room->origins : room->ranks;
#pragma unroll 1
    for (uint32_t i = ups_thread(); i < count; i += UPS_THREADS)
        order[i] = i;
#pragma unroll 1
    for (uint32_t shift = 0; shift < passes * UPS_DIGIT_BITS; shift += UPS_DIGIT_BITS) {
        ups_clear_counters(&room->counters);
        __syncthreads();
#pragma unroll 1
        for (uint32_t i = begin + lane; i < end; i += UPS_WARP)
            ups_tally(counters, true, ups_digit_in_piece(room, binning, order[i], shift, key_bits));
        __syncthreads();
        ups_scan_counters(&room->counters, true);
        __syncthreads();
#pragma unroll 1
        for (uint32_t row = begin; row < end; row += UPS_WARP) {
            const bool present = row + lane < end;
            const uint32_t origin = present ? order[row + lane] : 0;
            const uint32_t digit = ups_digit_in_piece(room, binning, origin, shift, key_bits);
            next[ups_claim_in_order(counters, lane, present ? digit : ups_no_digit(true))] = origin;
        }
        __syncthreads();
        uint16_t *const spent = order;
        order = next;
        next = spent;
    }
#pragma unroll 1
    for (uint32_t rank = ups_thread(); rank < count; rank += UPS_THREADS) {
        const uint32_t origin = room->origins[rank];
        if (to)
            to[rank] = ups_release(room->keys[origin]);
        if (UPS_VALUE_BYTES)
            room->ranks[origin] = rank;
    }
}

#endif
