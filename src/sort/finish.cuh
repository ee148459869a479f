/*
 * Sorts a piece on chip. One counting pass leaves most keys alone in a bin, and a repair orders the
 * rest. Atomics give keys their places in a bin, but no repair's result depends on those.
 */
#ifndef UPS_SORT_FINISH_CUH
#define UPS_SORT_FINISH_CUH

#include "sort/repair.cuh"

#define UPS_SHORT_SEGMENT        16 /* If none is longer, bins save nothing. */
#define UPS_COMPARISONS_PER_PASS 12 /* A pass by digits costs a key about as much as these. */

UPS_INLINE void ups_prefetch_piece(const ups_sort_launch *own, const ups_piece *piece)
{
    const ups_items items = ups_items_in(own, piece->array, piece->begin, 0);
    ups_prefetch_far(items.keys, piece->count * sizeof(ups_key));
}

/* Every value is read before any is written. */
UPS_INLINE void ups_move_values(ups_piece_room *room, ups_items to, ups_items from, uint32_t count,
                                bool is_packed)
{
    enum { ROWS = (UPS_PIECE_ROWS + 2) / 3 };
    const bool restarts = from.counts && is_packed && !UPS_WIDE_BYTES;
    __syncthreads();
#pragma unroll 1
    for (uint32_t first = ups_thread(); first < count; first += ROWS * UPS_THREADS) {
        ups_value values[ROWS];
        ups_read_values(values, ROWS, from, first, UPS_THREADS, count);
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const uint32_t origin = first + row * UPS_THREADS;
            if (origin < count)
                room->values[room->ranks[origin]] = values[row];
        }
    }
    __syncthreads();
#pragma unroll 2
    for (uint32_t rank = ups_thread(); rank < count; rank += UPS_THREADS)
        ups_write_value(to, rank,
                        room->values[rank] -
                            (restarts ? ups_segment_at(room->heads, rank).begin : 0));
}

/* The steps below take a thread's keys, which came from its place in each row. */

UPS_INLINE ups_binning ups_fit_bins(const ups_word *keys, uint32_t count, bool is_packed)
{
    const int left = count - ups_thread();
    ups_word low = ~(ups_word)0, high = 0;
#pragma unroll
    for (int row = 0; row < UPS_PIECE_ROWS; row++) {
        if (row * UPS_THREADS >= left)
            break;
        low = min(low, ups_order(keys[row]));
        high = max(high, ups_order(keys[row]));
    }
    ups_find_bounds(UPS_FOLD_MOST, &low, &high);
    return ups_binning_for(low, high, is_packed);
}

UPS_INLINE void ups_stage_plainly(ups_piece_room *room, const ups_word *keys)
{
    const uint32_t thread = ups_thread();
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++) {
        (room->keys + thread)[row * UPS_THREADS] = keys[row];
        if (UPS_STABLE)
            (room->origins + thread)[row * UPS_THREADS] = row * UPS_THREADS + thread;
    }
}

/* Counts the keys into their bins, or, once the counts are scanned, puts them there. */
UPS_INLINE void ups_visit_bins(ups_piece_room *room, ups_binning binning, const ups_word *keys,
                               uint32_t count, bool stages)
{
    enum { GROUP = UPS_PIECE_ROWS % 4 == 0 ? 4 : 3 }; /* Rows whose atomics overlap. */
    const uint32_t thread = ups_thread(),
                   no_bin = UPS_BINS - UPS_EMPTY_BINS + 2 * (thread % UPS_WARP);
    const int left = count - thread;
#pragma unroll
    for (int first = 0; first < UPS_PIECE_ROWS; first += GROUP) {
        if (first * UPS_THREADS >= left)
            break;
        uint32_t places[UPS_PIECE_ROWS];
#pragma unroll
        for (int row = first; row < first + GROUP && row < UPS_PIECE_ROWS; row++) {
            const uint32_t bin = ups_bin_of(room, binning, keys[row], row * UPS_THREADS + thread);
            places[row] = ups_bump(&room->bins, row * UPS_THREADS < left ? bin : no_bin);
        }
#pragma unroll
        for (int row = first; row < first + GROUP && row < UPS_PIECE_ROWS; row++) {
            if (stages && row * UPS_THREADS < left)
                room->keys[places[row]] = keys[row];
            if (stages && UPS_STABLE && row * UPS_THREADS < left)
                room->origins[places[row]] = row * UPS_THREADS + thread;
        }
    }
}

UPS_INLINE void ups_finish_piece(const ups_sort_launch *own, const ups_piece *piece)
{
    ups_piece_room *room = (ups_piece_room *)ups_shared_memory;
    const uint32_t count = piece->count, thread = ups_thread();
    const bool is_packed = UPS_SEGMENTED && piece->segments > 1;
    const ups_items from = ups_items_in(own, piece->array, piece->begin, 0);
    ups_word keys[UPS_PIECE_ROWS];
    ups_read_keys(keys, UPS_PIECE_ROWS, from.keys + thread, UPS_THREADS, count - thread);
    if (UPS_VALUE_BYTES && !from.counts)
        ups_prefetch_far(from.values, count * sizeof(ups_value));
    const bool has_bins = !is_packed || ups_mark_heads(room->heads, own, piece, UPS_SHORT_SEGMENT);
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
        keys[row] = ups_hold(keys[row]);

    ups_binning binning = {};
    ups_crowding crowding = {UPS_PIECE, 0};
    bool is_crowded = false;
    if (has_bins) {
        ups_clear(room->bins.pairs, UPS_BINS / 2);
        binning = ups_fit_bins(keys, count, is_packed);
        ups_visit_bins(room, binning, keys, count, false);
        __syncthreads();
        crowding = ups_scan_bins(&room->bins);
        if (!UPS_STABLE && binning.is_exact)
            crowding = {0, 0};
        is_crowded =
            crowding.comparisons > UPS_COMPARISONS_PER_PASS * ups_passes_for(binning) * count;
    }
    const bool exchanges = !UPS_STABLE && !is_packed && crowding.fullest <= UPS_MOST_EXCHANGED;
    if (exchanges || (has_bins && !is_crowded)) {
        if (exchanges && ups_thread() < UPS_MOST_EXCHANGED) {
            room->margin[ups_thread()] = 0;
            room->keys[count + ups_thread()] = ~(ups_word)0;
        }
        __syncthreads();
        binning.scale = ups_opaque(binning.scale); /* Bins are not worth their registers. */
        ups_visit_bins(room, binning, keys, count, true);
    } else {
        ups_stage_plainly(room, keys);
    }
    __syncthreads();

    const ups_items to = ups_items_in(own, UPS_OUT, piece->begin, 0);
    ups_key *keys_to = !UPS_INDEXES || own->gives_keys ? to.keys : NULL;
    if (exchanges)
        ups_repair_by_exchanges(room, keys_to, count, crowding.fullest);
    else if (is_crowded)
        ups_repair_by_digits(room, keys_to, count, binning);
    else
        ups_repair_by_counting(room, keys_to, count, binning, has_bins);
    if (UPS_VALUE_BYTES)
        ups_move_values(room, to, ups_items_in(own, piece->array, piece->begin, 0), count,
                        is_packed);
}

#endif
