/*
 * The steps that sort strings. A unit is a row.
 *
 * A round compares each string with a pivot from its group. The key says on which side of the pivot
 * it lies, how long a prefix they share, and which bytes come next. So a round splits a group at
 * least as well as quicksort does, and skips a shared prefix of any length. A merge sort settles
 * what bad pivots leave.
 */
#ifndef UPS_GENERIC_STRING_STEPS_H
#define UPS_GENERIC_STRING_STEPS_H

#include "generic/fault.h"
#include "generic/group_steps.h"

#define UPS_CODE_SHIFT   (8 * UPS_PEEKED_BYTES + 3)
#define UPS_MOST_SKIPPED ((1 << 20) - 1)

UPS_INLINE uint64_t ups_find_end(const ups_string_step *step, uint64_t at)
{
    while (at < step->bytes)
        if (step->data[at++] == step->terminator)
            break;
    return at;
}

/* A bad string is reported, and taken as empty. */
UPS_INLINE ups_rest ups_whole_string(const ups_string_step *step, size_t string)
{
    const uint64_t at = ups_word_at(step->offsets, string, step->offset_bytes);
    const uint64_t end = step->ends ? ups_word_at(step->ends, string, step->offset_bytes) : at;
    const bool is_sound = at <= end && end <= step->bytes && end <= step->highest_offset;
    if (!is_sound)
        ups_report(step->fault, UPS_FAULT_OFFSETS);
    const ups_rest whole = {is_sound ? at : 0,
                            is_sound ? step->ends ? end : ups_find_end(step, at) : 0};
    return whole;
}

UPS_INLINE void ups_start_strings(const ups_string_step *step, size_t row)
{
    UPS_EACH (lane, ups_in_unit(step->round.count, row, UPS_ROW)) {
        const size_t string = row * UPS_ROW + lane;
        step->rests[string] = ups_whole_string(step, string);
        step->round.list.items[string] = (uint32_t)string;
    }
}

/* Returns the sign of a - b, or 0 if they share `most` bytes, and sets how many they share. */
UPS_INLINE int ups_compare_rests(const ups_string_step *step, ups_rest a, ups_rest b, uint64_t most,
                                 uint64_t *shared)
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
        done += ups_leading_zeros(ups_swap_bytes(x ^ y)) / 8;
        if (done >= *shared)
            break;
        *shared = done;
        return ups_swap_bytes(x) < ups_swap_bytes(y) ? -1 : 1;
    }
    return *shared == most ? 0 : (a_bytes > b_bytes) - (a_bytes < b_bytes);
}

UPS_INLINE uint64_t ups_key_by_pivot(const ups_string_step *step, ups_rest rest, ups_rest pivot)
{
    uint64_t shared;
    const int side = ups_compare_rests(step, rest, pivot, UPS_MOST_SKIPPED, &shared);
    const uint64_t code = side < 0    ? shared
                          : side == 0 ? UPS_MOST_SKIPPED
                                      : 2 * UPS_MOST_SKIPPED - shared;
    const uint64_t at = rest.at + shared;
    const uint64_t next = ups_leading_bytes(step->data, step->bytes, at, rest.end);
    return code << UPS_CODE_SHIFT | next >> (64 - 8 * UPS_PEEKED_BYTES) << 3 |
           (rest.end - at < UPS_PEEKED_BYTES ? rest.end - at : UPS_PEEKED_BYTES);
}

UPS_INLINE void ups_key_strings(const ups_string_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const uint32_t *items = round->list.items;
    const uint64_t chance = (uint32_t)((step->number + 1) * 0x9e3779b9U);
    UPS_EACH (lane, ups_in_unit(ups_listed(round), row, UPS_ROW)) {
        const size_t at = row * UPS_ROW + lane;
        const size_t first = step->number ? round->offsets[step->groups[at]] : 0;
        const size_t end = step->number ? round->offsets[step->groups[at] + 1] : round->count;
        const ups_rest rest = step->rests[items[at]];
        const ups_rest pivot = step->rests[items[first + (chance * (end - first) >> 32)]];
        ((uint64_t *)round->keys)[at] = ups_key_by_pivot(step, rest, pivot) ^ step->reversal;
    }
}

UPS_INLINE void ups_regroup_strings(const ups_string_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const size_t first = row * UPS_ROW;
    const ups_marks marks = round->marks[row];
    const uint64_t sums = round->sums[row];
    UPS_EACH_IN (lane, marks.heads & ~marks.kept)
        ups_set_word(step->indices, ups_slot_at(round, first + lane) / 2,
                     round->list.items[first + lane], step->index_bytes);
    UPS_EACH_IN (lane, marks.kept) {
        const uint64_t key = ((const uint64_t *)round->keys)[first + lane] ^ step->reversal;
        const uint64_t code = key >> UPS_CODE_SHIFT;
        step->rests[round->list.items[first + lane]].at +=
            (code <= UPS_MOST_SKIPPED ? code : 2 * UPS_MOST_SKIPPED - code) + UPS_PEEKED_BYTES;
        step->groups[ups_next_place(marks, sums, lane)] = ups_next_group(marks, sums, lane);
    }
    ups_keep_tied(round, row, marks, sums);
}

/* For places a < b of the list. Merging moves no string out of its group's places. */
UPS_INLINE bool ups_are_in_order(const ups_string_step *step, uint64_t a, uint64_t b)
{
    if (step->groups[a] != step->groups[b])
        return true;
    uint64_t shared;
    const int side = ups_compare_rests(step, step->rests[step->runs[a]], step->rests[step->runs[b]],
                                       UINT64_MAX, &shared);
    return step->reversal ? side >= 0 : side <= 0;
}

/* Finds by bisection what the two runs have given before place `at`, and merges on from there. */
UPS_INLINE void ups_merge_stretch(const ups_string_step *step, uint64_t at, uint64_t count)
{
    const uint64_t width = step->width;
    const uint64_t first = at & ~(2 * width - 1);
    const uint64_t middle = first + width < count ? first + width : count;
    const uint64_t end = middle + width < count ? middle + width : count;
    uint64_t a = at + middle > first + end ? at + middle - end : first;
    for (uint64_t most = at < middle ? at : middle; a < most;) {
        const uint64_t guess = (a + most) / 2;
        if (ups_are_in_order(step, guess, middle + at - guess - 1))
            a = guess + 1;
        else
            most = guess;
    }
    uint64_t b = middle + at - a;
    for (const uint64_t stop = at + step->stretch; at < stop && at < end; at++) {
        const bool takes_a = b == end || (a < middle && ups_are_in_order(step, a, b));
        const uint32_t string = step->runs[takes_a ? a++ : b++];
        if (2 * width < count)
            step->merged[at] = string;
        else
            ups_set_word(step->indices, ups_slot_at(&step->round, at) / 2, string,
                         step->index_bytes);
    }
}

/* A unit is a row of stretches. The pass that leaves one run writes the result. */
UPS_INLINE void ups_merge_strings(const ups_string_step *step, size_t row)
{
    const uint64_t count = ups_listed(&step->round);
    UPS_EACH (lane, step->width < count ? UPS_ROW : 0) {
        const uint64_t at = (row * UPS_ROW + lane) * step->stretch;
        if (at < count)
            ups_merge_stretch(step, at, count);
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
        ups_set_word(step->out_offsets, at, whole.end - whole.at, step->offset_bytes);
    }
}

/* After a fall in the offsets, the sound strings may overlap and so overfill the output. */
UPS_INLINE void ups_copy_strings(const ups_string_step *step, size_t row)
{
    const size_t first = row * UPS_ROW;
    for (size_t at = first; at < first + ups_in_unit(step->round.count, row, UPS_ROW); at++) {
        const ups_rest whole = step->rests[at];
        const uint64_t to = ups_word_at(step->out_offsets, at, step->offset_bytes);
        if (whole.end > whole.at && to <= step->bytes - (whole.end - whole.at))
            ups_crew_copy(step->out + to, step->data + whole.at, whole.end - whole.at);
    }
}

#endif
