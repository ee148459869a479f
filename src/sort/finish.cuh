/* Sorts a piece on chip: as words if they spread over the bins, and otherwise by passes. */
#ifndef UPS_SORT_FINISH_CUH
#define UPS_SORT_FINISH_CUH

#include "sort/passes.cuh"

#define UPS_ROUNDS_PER_PASS 24 /* This many rounds of exchanges cost somewhat less than a pass. */
#define UPS_CROWD_PER_PASS  5  /* So many equal keys in one row suggest that many rounds. */

/*
 * The most keys in a row of 32 that equal its first, in a sample of a warp's rows. A split leaves
 * equal keys close together, so this shows most crowds.
 */
UPS_INLINE uint32_t ups_find_crowd(const ups_word *keys, uint32_t count)
{
    enum { ONE_IN = 4 };
    const uint32_t pick = ups_warp() % ONE_IN;
    uint32_t crowd = 0;
#pragma unroll
    for (uint32_t first = 0; first + ONE_IN <= UPS_PIECE_ROWS; first += ONE_IN) {
        ups_word key = keys[first];
#pragma unroll
        for (uint32_t i = 1; i < ONE_IN; i++)
            key = pick == i ? keys[first + i] : key;
        const bool repeats = key == __shfl_sync(UPS_ALL_LANES, key, 0) &&
                             (first + pick) * UPS_THREADS + ups_thread() < count;
        crowd = max(crowd, (uint32_t)__popc(__ballot_sync(UPS_ALL_LANES, repeats)));
    }
    return crowd;
}

/* Holds a thread's keys, one from each row, and finds what all have in common. It has a barrier. */
UPS_INLINE ups_spread ups_find_spread(ups_word *keys, const ups_piece *piece, bool is_packed,
                                      bool is_short)
{
    const uint32_t count = piece->count;
    const int left = count - ups_thread();
    ups_word low = ~(ups_word)0, high = 0;
#pragma unroll
    for (int row = 0; row < UPS_PIECE_ROWS; row++) {
        if (row * UPS_THREADS >= left)
            break;
        keys[row] = ups_hold(keys[row]);
        low = min(low, ups_order(keys[row]));
        high = max(high, ups_order(keys[row]));
    }
    ups_find_bounds(UPS_FOLD_MOST, &low, &high);
    const uint32_t place_bits = is_short ? UPS_SHORT_BITS : ups_bits_in(count - !is_packed);
    return {low,       high,     ups_bits_in(high - low),        count, place_bits,
            is_packed, is_short, ups_reverses_from(piece->array)};
}

/* Whether so many keys are equal that bins would be a waste of time. */
UPS_INLINE bool ups_is_crowded(const uint32_t *crowds, ups_spread spread)
{
    const uint32_t passes = ups_key_passes(spread);
    const uint32_t seen = ups_collect(UPS_FOLD_MOST, crowds, UPS_WARPS);
    return passes <= 3 && max(seen, spread.count >> spread.bits) >= UPS_CROWD_PER_PASS * passes;
}

UPS_INLINE void ups_stage_keys(ups_piece_room *room, const ups_word *keys)
{
    ups_word *mine = room->keys + ups_thread();
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
        mine[row * UPS_THREADS] = keys[row];
}

/*
 * Stages the keys' tags, or the keys themselves, in groups that are in order among each other.
 * Returns the rounds that will sort those, or -1 if passes are quicker. It ends with a barrier.
 */
UPS_INLINE int ups_group_words(ups_piece_room *room, const ups_word *keys, ups_spread spread,
                               bool has_tags, uint32_t longest_segment)
{
    uint32_t words[UPS_PIECE_ROWS];
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
        words[row] = keys[row];
    if (has_tags) {
        ups_stage_keys(room, keys);
        ups_make_tags(words, keys, room->heads, spread);
    }
    ups_set_margins(&room->words, spread.count);
    if (spread.is_short) {
        const uint32_t thread = ups_thread();
#pragma unroll
        for (int row = 0; row < UPS_PIECE_ROWS; row++)
            if (row * UPS_THREADS < (int)(spread.count - thread))
                (room->words.at + thread)[row * UPS_THREADS] = words[row];
        __syncthreads();
        return longest_segment;
    }

    ups_binning binning = has_tags ? ups_binning_for(0, ups_highest_tag(spread), 0)
                                   : ups_binning_for(spread.low, spread.high, -spread.bits % 32);
    ups_visit_bins(&room->bins, binning, words, spread.count, false, NULL);
    __syncthreads();
    int rounds = ups_scan_bins(&room->bins);
    if (!has_tags && ups_bins_are_exact(spread.low, spread.high))
        rounds = 0;
    if (rounds > UPS_ROUNDS_PER_PASS * ups_all_passes(spread)) {
        rounds = -1;
        if (UPS_WORD_BITS == 32 && !has_tags)
            ups_stage_keys(room, (const ups_word *)words);
    } else {
        __syncthreads();
        binning.scale = ups_opaque(binning.scale); /* Bins are not worth their registers. */
        ups_visit_bins(&room->bins, binning, words, spread.count, true, &room->words);
    }
    __syncthreads();
    return rounds;
}

UPS_INLINE void ups_write_words(const ups_words *words, ups_key *to, uint32_t count)
{
    const uint32_t place = ups_place_in_row(to, sizeof *to);
#pragma unroll
    for (int row = 0; row < UPS_PIECE_ROWS; row++)
        if (row * UPS_THREADS < (int)(count - place))
            (to + place)[row * UPS_THREADS] = ups_release((words->at + place)[row * UPS_THREADS]);
}

/* Every value is read before any is written. */
UPS_INLINE void ups_move_values(ups_piece_room *room, ups_items to, ups_items from,
                                ups_spread spread)
{
    const uint32_t thread = ups_thread();
    if (!from.counts) {
        ups_value values[UPS_PIECE_ROWS];
        ups_read_values(values, UPS_PIECE_ROWS, from, thread, UPS_THREADS, spread.count);
        __syncthreads();
#pragma unroll
        for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
            (room->values + thread)[row * UPS_THREADS] = values[row];
    }
    __syncthreads();
    const bool restarts = spread.is_packed && !UPS_WIDE_BYTES;
#pragma unroll 3
    for (uint32_t rank = ups_place_in_row(to.values, sizeof *to.values); rank < spread.count;
         rank += UPS_THREADS) {
        const uint32_t source = room->sources[rank];
        ups_value value = from.counts ? from.first_index + source : room->values[source];
        if (from.counts && restarts)
            value -= ups_segment_at(room->heads, 0, rank).begin;
        ups_write_value(to, rank, value);
    }
}

/* Some block will start on the `later` piece about when this one ends. */
UPS_INLINE void ups_finish_piece(const ups_sort_launch *own, const ups_piece *piece,
                                 const ups_piece *later)
{
    __shared__ uint32_t crowds[UPS_WARPS];
    ups_piece_room *room = (ups_piece_room *)ups_shared_memory;
    const uint32_t count = piece->count, thread = ups_thread();
    const bool is_packed = UPS_SEGMENTED && piece->segments > 1;
    const ups_items from = ups_items_in(own, piece->array, piece->begin, 0);
    ups_word keys[UPS_PIECE_ROWS];
    ups_read_keys(keys, UPS_PIECE_ROWS, from, thread, UPS_THREADS, count - thread);
    ups_expect_values(from, 0, count);
    ups_expect_keys(ups_items_in(own, later->array, later->begin, 0), 0, later->count);
    ups_clear(room->bins.pairs, UPS_BINS / 2);
    const uint32_t longest = is_packed ? ups_mark_heads(room->heads, own, piece) : count;
    const bool minds_crowds = UPS_STABLE && !is_packed;
    if (minds_crowds)
        ups_leave(UPS_FOLD_MOST, crowds, ups_find_crowd(keys, count));
    const ups_spread spread =
        ups_find_spread(keys, piece, is_packed, is_packed && longest <= UPS_SHORT_SEGMENT);

    const bool has_tags = UPS_STABLE || UPS_WORD_BITS > 32 || is_packed;
    int rounds = -1;
    if (minds_crowds && ups_is_crowded(crowds, spread)) {
        ups_stage_keys(room, keys);
        __syncthreads();
    } else {
        rounds = ups_group_words(room, keys, spread, has_tags, longest);
    }
    const bool may_tie_long = has_tags && rounds > UPS_MARGIN && !ups_tags_are_exact(spread);
    /* Most long ties show before the exchanges, which they would waste. */
    bool needs_passes = rounds < 0 || (may_tie_long && ups_has_long_tie(&room->words, spread));
    if (!needs_passes) {
        ups_exchange_words(&room->words, count, rounds);
        needs_passes = may_tie_long && ups_has_long_tie(&room->words, spread);
    }

    const ups_items to = ups_items_in(own, UPS_OUT, piece->begin, 0);
    ups_key *keys_to = !UPS_INDEXES || own->gives_keys ? to.keys : NULL;
    if (needs_passes) {
        ups_make_passes(room, spread);
        ups_follow_passes(room, keys_to, spread);
    } else if (has_tags) {
        ups_follow_tags(room, keys_to, spread);
    } else {
        ups_write_words(&room->words, keys_to, count);
    }
    if (UPS_VALUE_BYTES)
        ups_move_values(room, to, ups_items_in(own, piece->array, piece->begin, 0), spread);
}

#endif
