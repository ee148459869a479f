/* The steps that sort suffixes. A unit is a row. */
#ifndef UPS_GENERIC_SUFFIX_STEPS_H
#define UPS_GENERIC_SUFFIX_STEPS_H

#include "generic/group_steps.h"

UPS_INLINE void ups_start_suffixes(const ups_suffix_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const uint64_t count = round->count;
    UPS_EACH (lane, ups_in_unit(count, row, UPS_ROW)) {
        const size_t at = row * UPS_ROW + lane;
        ((uint64_t *)round->keys)[at] = ups_leading_bytes(step->text, count, at, count);
        round->list.items[at] = (uint32_t)at;
    }
}

/* A suffix that ends within the span is a prefix of the longer ones in its group. */
UPS_INLINE void ups_key_suffixes(const ups_suffix_step *step, size_t row)
{
    const ups_round *round = &step->round;
    const uint32_t *restrict items = round->list.items + row * UPS_ROW;
    uint32_t *restrict keys = (uint32_t *)round->keys + row * UPS_ROW;
    const uint32_t span = (uint32_t)step->span;
    const uint32_t last = (uint32_t)(round->count - 1);
    if (UPS_LOOKS_AHEAD && row + UPS_LOOKS_AHEAD + 1 < round->list.tally->rows)
        UPS_EACH (lane, UPS_ROW)
            ups_expect(step->ranks, items[UPS_LOOKS_AHEAD * UPS_ROW + lane] + span, 0);
    UPS_EACH_AT_LEAST (lane, ups_listed_lanes(round, row)) {
        const uint32_t later = items[lane] + span;
        const uint32_t rank = step->ranks[later < last ? later : last];
        keys[lane] = later <= last ? rank + span : last - items[lane];
    }
}

/*
 * A suffix's rank is the place of its group's head, so it changes only after a fresh head. A sum's
 * carry runs from each of those to the next head.
 */
UPS_INLINE uint32_t ups_reranked(const ups_round *round, size_t row)
{
    const ups_marks marks = round->marks[row];
    const uint32_t followers = marks.kept & ~marks.heads;
    const uint32_t continues = !round->list.slots || !(round->last_heads[row] & 1);
    return marks.fresh | (followers & ~(followers + (marks.fresh << 1 | continues)));
}

/* A unit is a row in one sweep, which ranks its own range of suffixes. The last does the rest. */
UPS_INLINE void ups_regroup_suffixes(const ups_suffix_step *step, size_t unit)
{
    const ups_round *round = &step->round;
    const uint32_t rows = (uint32_t)((ups_listed(round) + UPS_ROW - 1) / UPS_ROW);
    const uint32_t sweep = round->sweeps > 1 ? (uint32_t)unit / rows : 0;
    const size_t row = unit - sweep * rows;
    const size_t first = row * UPS_ROW;
    const ups_marks marks = round->marks[row];
    const uint32_t *items = round->list.items + first;
    if (UPS_LOOKS_AHEAD && first + UPS_LOOKS_AHEAD * UPS_ROW < ups_listed(round))
        UPS_EACH_IN (lane, ups_reranked(round, row + UPS_LOOKS_AHEAD))
            ups_expect(step->ranks, items[UPS_LOOKS_AHEAD * UPS_ROW + lane], 1);
    /* A group's places follow one another, so a head's is found from the distance to it. */
    const uint32_t before = (ups_slot_at(round, first) / 2 - round->last_heads[row] / 2);
    UPS_EACH_IN (lane, ups_reranked(round, row)) {
        const uint64_t heads = (uint64_t)marks.heads << (63 - lane);
        const uint32_t distance = heads ? ups_leading_zeros(heads) : before + lane;
        if (items[lane] - sweep * round->swept_items < round->swept_items)
            step->ranks[items[lane]] = ups_slot_at(round, first + lane) / 2 - distance;
    }
    if (sweep + 1 < round->sweeps)
        return;
    UPS_EACH_IN (lane, marks.heads & ~marks.kept) {
        const uint32_t place = ups_slot_at(round, first + lane) / 2;
        const uint32_t start = items[lane];
        if (step->index_bytes)
            ups_set_word(step->out, place, start, step->index_bytes);
        else
            ((uint8_t *)step->out)[place] = step->text[(start ? start : round->count) - 1];
    }
    ups_keep_tied(round, row, marks, round->sums[row]);
}

UPS_INLINE void ups_give_ranks(const ups_suffix_step *step, size_t row)
{
    UPS_EACH (lane, ups_in_unit(step->round.count, row, UPS_ROW))
        ups_set_word(step->ranks_out, row * UPS_ROW + lane, step->ranks[row * UPS_ROW + lane],
                     step->index_bytes);
}

UPS_INLINE void ups_give_index(const ups_suffix_step *step, size_t unit)
{
    if (unit == 0 && UPS_LEADS)
        ups_send_word(step->index, 0, step->round.count ? step->ranks[0] : 0);
}

#endif
