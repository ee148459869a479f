/*
 * The steps of text/induce.c, which only the CPU takes. A unit is a row.
 *
 * A ridge runs from one valley through the next. Where one ridge is a prefix of another, the longer
 * goes on downhill, so it is the smaller: a ridge is filled up with 255s. The last one runs out
 * with the text, and is filled up with zeros.
 */
#ifndef UPS_TEXT_VALLEY_STEPS_H
#define UPS_TEXT_VALLEY_STEPS_H

#include "generic/group_steps.h"
#include "runtime/numbers.h"

/* Where the run of `byte` from `at` on ends. */
UPS_INLINE size_t ups_end_of_run(const uint8_t *text, size_t at, size_t end, uint8_t byte)
{
    while (at + 8 <= end && ups_load_8(text, end, at) == byte * 0x0101010101010101U)
        at += 8;
    while (at < end && text[at] == byte)
        at++;
    return at;
}

/* Only a run that follows a fall is followed to its end, so no byte is looked at often. */
UPS_INLINE void ups_find_valleys(const ups_valley_step *step, size_t row)
{
    const size_t first = row * UPS_ROW;
    const size_t count = step->text_bytes;
    const uint8_t *text = step->text + first;
    uint32_t valleys = 0;
    uint32_t unsure = 0;
    if (row > 0 && first + UPS_ROW < count) {
        for (int lane = 0; lane < UPS_ROW; lane++) {
            const bool falls = text[lane - 1] > text[lane];
            valleys |= (uint32_t)(falls & (text[lane] < text[lane + 1])) << lane;
            unsure |= (uint32_t)(falls & (text[lane] == text[lane + 1])) << lane;
        }
    } else {
        for (int lane = row == 0; lane < (int)ups_in_unit(count, row, UPS_ROW); lane++)
            unsure |= (uint32_t)(text[lane - 1] > text[lane]) << lane;
    }
    UPS_EACH_IN (lane, unsure) {
        const size_t end = ups_end_of_run(step->text, first + lane, count, text[lane]);
        valleys |= (uint32_t)(end < count && step->text[end] > text[lane]) << lane;
    }
    step->marks[row] = valleys;
    step->ones[row] = (uint8_t)ups_ones(valleys);
}

UPS_INLINE void ups_list_valleys(const ups_valley_step *step, size_t row)
{
    uint32_t starts[UPS_ROW];
    UPS_EACH (lane, UPS_ROW)
        starts[lane] = (uint32_t)(row * UPS_ROW + lane);
    ups_pack_lanes(step->starts + step->sums[row] - step->ones[row], starts, step->marks[row]);
}

/* A key has the ridge's next `bytes`, and then 7 bits of one more, and whether the ridge ends. */
UPS_INLINE uint64_t ups_key_of_ridge(const ups_valley_step *step, size_t valley, size_t at,
                                     size_t bytes)
{
    const size_t count = step->text_bytes;
    const bool is_last = valley + 1 == step->round.count;
    const size_t left = is_last ? 8 : ups_min(step->starts[valley + 1] + 1 - at, 8);
    const uint64_t filler = left < 8 ? UINT64_MAX >> 8 * left : 0;
    const uint64_t word = ups_swap_bytes(ups_load_8(step->text, count, at)) | filler;
    step->names[valley] = (uint32_t)(at + bytes);
    return (word >> 8 * (7 - bytes) & ~(uint64_t)1) | (left <= bytes);
}

UPS_INLINE void ups_start_ridges(const ups_valley_step *step, size_t row)
{
    UPS_EACH (lane, ups_in_unit(step->round.count, row, UPS_ROW)) {
        const size_t valley = row * UPS_ROW + lane;
        ((uint64_t *)step->round.keys)[valley] =
            ups_key_of_ridge(step, valley, step->starts[valley], 7);
        step->round.list.items[valley] = (uint32_t)valley;
    }
}

/*
 * A later key first says how long the latest byte repeats, and whether the text then rises. A ridge
 * has at most 511 runs, which bounds the rounds.
 */
UPS_INLINE void ups_key_ridges(const ups_valley_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const size_t count = step->text_bytes;
    if ((row + 3) * UPS_ROW <= ups_listed(round)) {
        const uint32_t *soon = round->list.items + (row + 1) * UPS_ROW;
        UPS_EACH (lane, UPS_ROW) {
            ups_expect(step->names, soon[UPS_ROW + lane], 1);
            ups_expect(step->starts, soon[UPS_ROW + lane] + 1, 0);
            __builtin_prefetch(step->text + step->starts[soon[lane]] + 7);
        }
    }
    UPS_EACH (lane, ups_in_unit(ups_listed(round), row, UPS_ROW)) {
        const size_t valley = round->list.items[row * UPS_ROW + lane];
        const size_t at = ups_min(step->names[valley], count);
        const uint8_t byte = step->text[at - 1];
        const size_t after = ups_end_of_run(step->text, at, count, byte);
        const bool rises = after < count && step->text[after] > byte;
        const uint32_t run = (uint32_t)(after - at) ^ (rises ? UINT32_MAX : 0);
        ((uint64_t *)round->keys)[row * UPS_ROW + lane] =
            (uint64_t)run << 32 | ups_key_of_ridge(step, valley, after, 3);
    }
}

/* Equal ridges leave the list as well, and are only told apart from the others. */
UPS_INLINE void ups_regroup_ridges(const ups_valley_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const ups_marks marks = round->marks[row];
    const uint64_t *keys = round->keys;
    UPS_EACH_IN (lane, marks.heads & ~marks.kept) {
        const size_t at = row * UPS_ROW + lane;
        const uint32_t slot = ups_slot_at(round, at);
        step->order[slot / 2] = round->list.items[at];
        step->ones[slot / 2] = (slot & 1) || keys[at] != keys[at - 1];
    }
    ups_keep_tied(round, row, marks, round->sums[row]);
}

UPS_INLINE void ups_name_ridges(const ups_valley_step *step, size_t row)
{
    UPS_EACH (lane, ups_in_unit(step->round.count, row, UPS_ROW))
        step->names[step->order[row * UPS_ROW + lane]] = step->sums[row * UPS_ROW + lane];
}

/* The first keys of the names' suffixes hold `span` names each. No name is 0. */
UPS_INLINE void ups_start_names(const ups_suffix_step *step, size_t row)
{
    const ups_round *round = &step->round;
    UPS_EACH (lane, ups_in_unit(round->count, row, UPS_ROW)) {
        const size_t at = row * UPS_ROW + lane;
        uint64_t key = 0;
        for (size_t k = at; k < at + step->span; k++)
            key = key << step->name_bits | (k < round->count ? step->names[k] : 0);
        ((uint64_t *)round->keys)[at] = key;
        round->list.items[at] = (uint32_t)at;
    }
}

UPS_INLINE void ups_locate_valleys(const ups_valley_step *step, size_t row)
{
    uint32_t *order = step->order + row * UPS_ROW;
    UPS_EACH (lane, ups_in_unit(step->round.count, row, UPS_ROW))
        order[lane] = step->starts[order[lane]];
}

/* `ranks` holds the suffix array here, which goes to `out` unless it is there already. */
UPS_INLINE void ups_give_induced(const ups_suffix_step *step, size_t row)
{
    UPS_EACH (lane, ups_in_unit(step->round.count, row, UPS_ROW)) {
        const size_t at = row * UPS_ROW + lane;
        if (step->out != step->ranks)
            ups_set_word(step->out, at, step->ranks[at], step->index_bytes);
        if (step->ranks_out)
            ups_set_word(step->ranks_out, step->ranks[at], at, step->index_bytes);
    }
}

#endif
