/*
 * The steps that sort strings. A unit is a row, except in merging.
 *
 * A round compares each string with a pivot from its group. The key says on which side of the pivot
 * it lies, how long a prefix they share, and which bytes come next. So a round splits a group at
 * least as well as quicksort does, and skips a shared prefix of any length. A merge sort settles
 * what the rounds leave.
 */
#ifndef UPS_GENERIC_STRING_STEPS_H
#define UPS_GENERIC_STRING_STEPS_H

#include "generic/fault.h"
#include "generic/group_steps.h"

#define UPS_CODE_SHIFT   (8 * UPS_PEEKED_BYTES + 3)
#define UPS_MOST_SKIPPED ((1 << 20) - 4)

/* Eight bytes from memory, as a number that orders them. */
UPS_INLINE uint64_t ups_spelling(uint32_t shift, uint64_t word)
{
    const uint64_t evens = 0x00ff00ff00ff00ff;
    if (shift == 0)
        return ups_swap_bytes(word);
    if (shift == 1)
        return ups_swap_bytes((word & evens) << 8 | (word >> 8 & evens));
    return word << 32 | word >> 32;
}

UPS_INLINE uint64_t ups_whole_characters(uint32_t shift, uint64_t bytes)
{
    return bytes & UINT64_MAX << shift;
}

/* Up to 8 bytes of a rest, filled up with zeros. */
UPS_INLINE uint64_t ups_peek(const ups_string_step *step, uint32_t shift, uint64_t at, uint64_t end)
{
    return ups_first_bytes(ups_spelling(shift, ups_load_8(step->data, step->bytes, at)), end - at);
}

/* The first character that is 0 in `others` is the first to borrow. */
UPS_INLINE uint64_t ups_find_end(const ups_string_step *step, uint64_t at)
{
    const uint64_t tops = step->ones << ((8 << step->shift) - 1);
    for (; at < step->bytes; at += 8) {
        const uint64_t others =
            (ups_load_8(step->data, step->bytes, at) & step->terminator_masks) ^ step->terminators;
        const uint64_t found = (others - step->ones) & ~others & tops;
        if (found) {
            at += 8 - ups_leading_zeros(found & -found) / 8;
            break;
        }
    }
    return at < step->bytes ? at : step->bytes;
}

/* A bad string is reported, and taken as empty. */
UPS_INLINE ups_rest ups_whole_string(const ups_string_step *step, size_t string)
{
    const uint64_t at = ups_word_at(step->offsets, string, step->offset_bytes);
    const uint64_t end = step->ends ? ups_word_at(step->ends, string, step->offset_bytes) : at;
    ups_rest whole = {0, 0};
    if (at <= end && end <= step->highest_offset) {
        whole.at = at << step->shift;
        whole.end = step->ends ? end << step->shift : ups_find_end(step, whole.at);
    } else {
        ups_report(step->fault, UPS_FAULT_OFFSETS);
    }
    return whole;
}

UPS_INLINE void ups_pick_up(ups_carried words, size_t first, uint32_t count)
{
    UPS_EACH (lane, words.out ? count : 0)
        ups_set_word(words.copy, (first + lane) * words.stride,
                     ups_word_at(words.in, first + lane, words.bytes), words.bytes);
}

UPS_INLINE void ups_put_down(ups_carried words, size_t place, size_t string)
{
    if (words.out)
        ups_set_word(words.out, place, ups_word_at(words.copy, string * words.stride, words.bytes),
                     words.bytes);
}

UPS_INLINE void ups_start_strings(const ups_string_step *step, size_t row)
{
    const size_t first = row * UPS_ROW;
    const uint32_t lanes = ups_in_unit(step->round.count, row, UPS_ROW);
    UPS_EACH (lane, lanes) {
        step->rests[first + lane] = ups_whole_string(step, first + lane);
        step->round.list.items[first + lane] = (uint32_t)first + lane;
    }
    ups_pick_up(step->starts, first, lanes);
    ups_pick_up(step->values, first, lanes);
}

/* Gives a string the place in the result that belongs to place `at` of the list. */
UPS_INLINE void ups_settle_string(const ups_string_step *step, size_t at, uint32_t string)
{
    const uint32_t place = ups_slot_at(&step->round, at) / 2;
    if (step->indices)
        ups_set_word(step->indices, place, string, step->index_bytes);
    ups_put_down(step->starts, place, string);
    ups_put_down(step->values, place, string);
}

/* Returns the sign of a - b, or 0 if they share `most` bytes, and sets how many they share. */
UPS_INLINE int ups_compare_rests(const ups_string_step *step, uint32_t shift, ups_rest a,
                                 ups_rest b, uint64_t most, uint64_t *shared)
{
    const uint64_t a_bytes = a.end - a.at;
    const uint64_t b_bytes = b.end - b.at;
    const uint64_t shorter = a_bytes < b_bytes ? a_bytes : b_bytes;
    *shared = shorter < most ? shorter : most;
    for (uint64_t done = 0; done < *shared && a.at != b.at; done += 8) {
        const uint64_t x = ups_load_8(step->data, step->bytes, a.at + done);
        const uint64_t y = ups_load_8(step->data, step->bytes, b.at + done);
        if (x == y)
            continue;
        done += ups_whole_characters(shift, ups_leading_zeros(ups_spelling(shift, x ^ y)) / 8);
        if (done >= *shared)
            break;
        *shared = done;
        return ups_spelling(shift, x) < ups_spelling(shift, y) ? -1 : 1;
    }
    return *shared == most ? 0 : (a_bytes > b_bytes) - (a_bytes < b_bytes);
}

UPS_INLINE uint64_t ups_key_by_pivot(const ups_string_step *step, uint32_t shift, ups_rest rest,
                                     ups_rest pivot)
{
    uint64_t shared;
    const int side = ups_compare_rests(step, shift, rest, pivot, UPS_MOST_SKIPPED, &shared);
    const uint64_t code = side < 0    ? shared
                          : side == 0 ? UPS_MOST_SKIPPED
                                      : 2 * UPS_MOST_SKIPPED - shared;
    const uint64_t at = rest.at + shared;
    const uint64_t next = ups_peek(step, shift, at, rest.end);
    return code << UPS_CODE_SHIFT | next >> (64 - 8 * UPS_PEEKED_BYTES) << 3 |
           (rest.end - at < UPS_PEEKED_BYTES ? rest.end - at : UPS_PEEKED_BYTES);
}

/* Where the group of place `at` starts in the list, or for an `edge` of 1 where it ends. */
UPS_INLINE size_t ups_group_edge(const ups_string_step *step, size_t at, uint32_t edge)
{
    return step->number ? step->round.offsets[step->groups[at] + edge] : edge * step->round.count;
}

UPS_INLINE void ups_key_strings(const ups_string_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const uint32_t *items = round->list.items;
    const uint64_t chance = (uint32_t)((step->number + 1) * 0x9e3779b9U);
    UPS_EACH (lane, ups_in_unit(ups_listed(round), row, UPS_ROW)) {
        const size_t at = row * UPS_ROW + lane;
        const size_t first = ups_group_edge(step, at, 0);
        const size_t end = ups_group_edge(step, at, 1);
        const ups_rest rest = step->rests[items[at]];
        const ups_rest pivot = step->rests[items[first + (chance * (end - first) >> 32)]];
        /* Bytes are compared a tenth faster with their shift as a constant. */
        const uint64_t key = step->shift ? ups_key_by_pivot(step, step->shift, rest, pivot)
                                         : ups_key_by_pivot(step, 0, rest, pivot);
        ((uint64_t *)round->keys)[at] = key ^ step->reversal;
    }
}

UPS_INLINE void ups_regroup_strings(const ups_string_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const size_t first = row * UPS_ROW;
    const ups_marks marks = round->marks[row];
    const uint64_t sums = round->sums[row];
    UPS_EACH_IN (lane, marks.heads & ~marks.kept)
        ups_settle_string(step, first + lane, round->list.items[first + lane]);
    UPS_EACH_IN (lane, marks.kept) {
        const uint64_t key = ((const uint64_t *)round->keys)[first + lane] ^ step->reversal;
        const uint64_t code = key >> UPS_CODE_SHIFT;
        step->rests[round->list.items[first + lane]].at +=
            (code <= UPS_MOST_SKIPPED ? code : 2 * UPS_MOST_SKIPPED - code) +
            ups_whole_characters(step->shift, UPS_PEEKED_BYTES);
        step->groups[ups_next_place(marks, sums, lane)] = ups_next_group(marks, sums, lane);
    }
    ups_keep_tied(round, row, marks, sums);
}

/* A key of the next 7 bytes, and in the last how many exist, up to 8. */
UPS_INLINE uint64_t ups_glance(const ups_string_step *step, size_t at)
{
    if (step->width > 1)
        return step->runs.glances[at];
    const ups_rest rest = step->rests[step->runs.strings[at]];
    const uint64_t bytes = rest.end - rest.at;
    return ups_peek(step, step->shift, rest.at, rest.end) >> 8 << 8 | (bytes < 8 ? bytes : 8);
}

/* Whether place `other` of the runs comes before place `at`, whose glance is given. */
UPS_INLINE bool ups_precedes(const ups_string_step *step, size_t other, size_t at, uint64_t glance)
{
    const uint64_t theirs = ups_glance(step, other);
    int side = (theirs > glance) - (theirs < glance);
    uint64_t shared;
    if (side == 0 && glance & 8)
        side = ups_compare_rests(step, step->shift, step->rests[step->runs.strings[other]],
                                 step->rests[step->runs.strings[at]], UINT64_MAX, &shared);
    return side == 0 ? other < at : (side > 0) == (step->reversal != 0);
}

/* How many strings of the run from `first` to `end` come before that at place `at`. */
UPS_INLINE size_t ups_rank_in_run(const ups_string_step *step, size_t first, size_t end, size_t at,
                                  uint64_t glance)
{
    if (first <= at && at < end)
        return at - first;
    size_t low = first;
    while (low < end) {
        const size_t middle = (low + end) / 2;
        if (ups_precedes(step, middle, at, glance))
            low = middle + 1;
        else
            end = middle;
    }
    return low - first;
}

/*
 * A unit is one string, which is ranked in all the runs that merge with its own. Runs count from
 * their group's start, and the pass that leaves a group one run settles it.
 */
UPS_INLINE void ups_merge_strings(const ups_string_step *step, size_t at)
{
    const size_t group = ups_group_edge(step, at, 0);
    const size_t end = ups_group_edge(step, at, 1);
    const uint64_t width = step->width;
    if (width > 1 && end - group <= width)
        return;
    const size_t first = at - ((at - group) & (width * step->ways - 1));
    const uint64_t glance = ups_glance(step, at);
    const uint32_t string = step->runs.strings[at];
    uint32_t before = 0;
    UPS_EACH (way, step->ways) {
        const size_t run = first + way * width;
        before +=
            (uint32_t)ups_rank_in_run(step, run, run + width < end ? run + width : end, at, glance);
    }
    const size_t to = first + ups_crew_sum(before);
    if (!UPS_LEADS)
        return;
    if (end - group <= width * step->ways) {
        ups_settle_string(step, to, string);
    } else {
        step->merged.strings[to] = string;
        step->merged.glances[to] = glance;
    }
}

/* Writes the sorted strings' lengths, and a 0 after them, for a scan to make offsets of. */
UPS_INLINE void ups_measure_strings(const ups_string_step *step, size_t row)
{
    UPS_EACH (lane, ups_in_unit(step->round.count + 1, row, UPS_ROW)) {
        const size_t at = row * UPS_ROW + lane;
        ups_rest whole = {0, 0};
        if (at < step->round.count) {
            whole = ups_whole_string(step, ups_word_at(step->indices, at, step->index_bytes));
            step->rests[at] = whole;
        }
        ups_set_word(step->out_offsets, at, (whole.end - whole.at) >> step->shift,
                     step->offset_bytes);
    }
}

/* After a fall in the offsets, the sound strings may overlap and so overfill the output. */
UPS_INLINE void ups_copy_strings(const ups_string_step *step, size_t row)
{
    const size_t first = row * UPS_ROW;
    for (size_t at = first; at < first + ups_in_unit(step->round.count, row, UPS_ROW); at++) {
        const ups_rest whole = step->rests[at];
        const uint64_t to = ups_word_at(step->out_offsets, at, step->offset_bytes) << step->shift;
        if (whole.end > whole.at && to <= step->bytes - (whole.end - whole.at))
            ups_crew_copy(step->out + to, step->data + whole.at, whole.end - whole.at);
    }
}

#endif
