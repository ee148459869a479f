/*
 * The steps of a round that strings and suffixes share; see text/refine.h. A unit is a row. The
 * round's arrays have room for whole rows, so UPS_EACH_AT_LEAST may take in junk beside the items.
 */
#ifndef UPS_GENERIC_GROUP_STEPS_H
#define UPS_GENERIC_GROUP_STEPS_H

#include "cpu/words.h"
#include "text/steps_launch.h"

/* The items of `count` that lie in a unit of `size`. */
UPS_INLINE uint32_t ups_in_unit(uint64_t count, size_t unit, uint32_t size)
{
    return count - unit * size < size ? (uint32_t)(count - unit * size) : size;
}

UPS_INLINE uint32_t ups_lanes_through(uint32_t lane)
{
    return UINT32_MAX >> (UPS_ROW - 1 - lane);
}

UPS_INLINE uint64_t ups_listed(const ups_round *round)
{
    return round->list.tally ? round->list.tally->items : round->count;
}

UPS_INLINE uint32_t ups_listed_lanes(const ups_round *round, size_t row)
{
    return ups_lanes_through(ups_in_unit(ups_listed(round), row, UPS_ROW) - 1);
}

UPS_INLINE uint32_t ups_slot_at(const ups_round *round, size_t at)
{
    return round->list.slots ? round->list.slots[at] : 2 * (uint32_t)at + (at == 0);
}

/* Clears all but the leading `count` bytes. */
UPS_INLINE uint64_t ups_first_bytes(uint64_t word, uint64_t count)
{
    return count >= 8 ? word : word & ~(UINT64_MAX >> 8 * count);
}

/* Up to 8 bytes as a number that orders them, filled up with zeros. `size` bytes can be read. */
UPS_INLINE uint64_t ups_leading_bytes(const uint8_t *data, uint64_t size, uint64_t at, uint64_t end)
{
    return ups_first_bytes(ups_swap_bytes(ups_load_8(data, size, at)), end - at);
}

UPS_INLINE uint32_t ups_key_parts(const ups_round *round, size_t at, bool is_wide)
{
    const uint64_t *wide = (const uint64_t *)round->keys + at;
    const uint32_t *narrow = (const uint32_t *)round->keys + at;
    return is_wide ? (wide[0] != wide[-1]) | ((wide[0] & round->end_mask) != round->end_value)
                   : narrow[0] != narrow[-1];
}

/* The first item is a head by its slot, whatever lies before the keys. */
UPS_INLINE uint32_t ups_partings(const ups_round *round, size_t row, bool is_wide)
{
    uint32_t partings = 0;
    UPS_EACH_AT_LEAST (lane, ups_listed_lanes(round, row) & ~(uint32_t)(row == 0))
        partings |= ups_key_parts(round, row * UPS_ROW + lane, is_wide) << lane;
    return ups_crew_or(partings);
}

UPS_INLINE uint32_t ups_old_heads(const ups_round *round, size_t row)
{
    uint32_t heads = 0;
    if (!round->list.slots)
        return row == 0;
    UPS_EACH_AT_LEAST (lane, ups_listed_lanes(round, row))
        heads |= (round->list.slots[row * UPS_ROW + lane] & 1) << lane;
    return ups_crew_or(heads);
}

UPS_INLINE void ups_mark_groups(const ups_round *round, size_t row)
{
    const uint64_t count = ups_listed(round);
    const size_t first = row * UPS_ROW;
    const uint32_t lanes = ups_in_unit(count, row, UPS_ROW);
    const uint32_t old = ups_old_heads(round, row);
    const uint32_t heads = (old | (round->has_wide_keys ? ups_partings(round, row, true)
                                                        : ups_partings(round, row, false))) &
                           ups_lanes_through(lanes - 1);
    const uint32_t closes =
        first + lanes == count || (ups_slot_at(round, first + lanes) & 1) |
                                      ups_key_parts(round, first + lanes, round->has_wide_keys);
    const uint32_t kept =
        ~(heads & (heads >> 1 | closes << (lanes - 1))) & ups_lanes_through(lanes - 1);
    if (!UPS_LEADS)
        return;
    round->marks[row].heads = heads;
    round->marks[row].fresh = round->list.slots ? heads & ~old : heads;
    round->marks[row].kept = kept;
    round->sums[row] = ups_ones(kept) + ((uint64_t)ups_ones(heads & kept) << 32);
    round->last_heads[row] = heads ? ups_slot_at(round, first + 63 - ups_leading_zeros(heads)) : 0;
}

/* Where a kept item goes in the next list. */
UPS_INLINE uint32_t ups_next_place(ups_marks marks, uint64_t sums, uint32_t lane)
{
    return (uint32_t)sums + ups_ones(marks.kept & ups_lanes_through(lane)) - 1;
}

UPS_INLINE uint32_t ups_next_group(ups_marks marks, uint64_t sums, uint32_t lane)
{
    return (uint32_t)(sums >> 32) + ups_ones(marks.kept & marks.heads & ups_lanes_through(lane)) -
           1;
}

UPS_INLINE void ups_keep_tied(const ups_round *round, size_t row, ups_marks marks, uint64_t sums)
{
    const size_t first = row * UPS_ROW;
    uint32_t items[UPS_OWN_LANES];
    uint32_t slots[UPS_OWN_LANES];
    UPS_EACH_AT_LEAST (lane, marks.kept) {
        UPS_OWN(items, lane) = round->list.items[first + lane];
        UPS_OWN(slots, lane) = ups_slot_at(round, first + lane) | (marks.heads >> lane & 1);
    }
    ups_pack_lanes(round->next.items + (uint32_t)sums, items, marks.kept);
    ups_pack_lanes(round->next.slots + (uint32_t)sums, slots, marks.kept);
    UPS_EACH_IN (lane, marks.kept & marks.heads)
        round->offsets[ups_next_group(marks, sums, lane)] = ups_next_place(marks, sums, lane);
}

/* A unit is UPS_PAD_UNIT offsets, counted back from the last. */
UPS_INLINE void ups_close_round(const ups_round *round, size_t unit)
{
    const uint32_t items = (uint32_t)*round->total;
    const uint64_t groups = *round->total >> 32;
    if (unit == 0 && UPS_LEADS) {
        round->next.tally->items = items;
        round->next.tally->rows = (items + UPS_ROW - 1) / UPS_ROW;
        round->next.tally->swept_rows = round->next.tally->rows * round->sweeps;
        round->next.tally->groups = groups;
    }
    const uint64_t empty = round->segments + 1 - groups;
    if (ups_listed(round) == 0 || unit * UPS_PAD_UNIT >= empty)
        return;
    UPS_EACH (i, ups_in_unit(empty, unit, UPS_PAD_UNIT))
        round->offsets[round->segments - unit * UPS_PAD_UNIT - i] = items;
}

#endif
