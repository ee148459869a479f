/*
 * A staged tile, and how it is written out.
 *
 * A write to part of a 32-byte sector costs several times as much as a write to all of it. So a
 * bucket's keys are staged in groups that lie as their sectors do. Whole groups are written, and
 * the last is held over until later tiles have filled it. Only a chunk's ends are ragged.
 *
 *   UPS_GROUP  the slots in a group: 2, 4 or 8, and at least a vector
 */
#ifndef UPS_SORT_GROUPS_CUH
#define UPS_SORT_GROUPS_CUH

#include "sort/split_room.cuh"

/* A thread writes this many slots at once, if the tile has no ragged group. */
#define UPS_VECTOR (UPS_WORD_BITS == 64 || UPS_VALUE_BYTES == 8 ? 2 : 4)

#define UPS_DEFINE_SEVERAL(name, type, count)                                                      \
    typedef struct alignas(sizeof(type) * (count)) name {                                          \
        type at[count];                                                                            \
    } name

UPS_DEFINE_SEVERAL(ups_word_share, ups_word, UPS_GROUP / UPS_TEAM);
UPS_DEFINE_SEVERAL(ups_value_share, ups_value, UPS_GROUP / UPS_TEAM);
UPS_DEFINE_SEVERAL(ups_word_vector, ups_word, UPS_VECTOR);
UPS_DEFINE_SEVERAL(ups_key_vector, ups_key, UPS_VECTOR);
UPS_DEFINE_SEVERAL(ups_value_vector, ups_value, UPS_VECTOR);

/* `next` is where the chunk's first key with this team's digit goes in `to`. */
UPS_INLINE void ups_start_groups(ups_split_room *room, const ups_key *to, uint64_t next)
{
    const uint16_t foreign = (size_t)(to + next) / sizeof *to % UPS_GROUP;
    if (ups_leads_team()) {
        room->moves[ups_team_digit()] = next - foreign;
        room->cursors[ups_team_digit()] = {foreign, foreign};
    }
}

/* Marks a bucket's first and last groups, and returns whether it has a ragged one to write. */
UPS_INLINE bool ups_mark_groups(ups_split_room *room, uint32_t begin, uint32_t end,
                                uint32_t foreign, bool is_last)
{
    const uint32_t digit = ups_team_digit();
    const bool fills_first = end - begin >= UPS_GROUP;
    if (foreign)
        room->marks[begin / UPS_GROUP] = digit << 8 | (1 << foreign) - 1;
    if (end % UPS_GROUP)
        room->marks[end / UPS_GROUP] |=
            digit << 8 | (uint8_t)(~0U << (is_last ? end % UPS_GROUP : 0));
    room->cursors[digit] = {(uint16_t)end, (uint16_t)(fills_first ? 0 : foreign)};
    return is_last || (foreign && fills_first);
}

/*
 * Turns tallies into the first slots to claim, after those of the keys that are held over. The last
 * `absent` of the highest digit are no keys. Returns whether any group will be ragged, at a
 * barrier.
 */
UPS_INLINE bool ups_lay_out_groups(ups_split_room *room, uint32_t absent, bool is_last)
{
    const uint32_t digit = ups_team_digit(), member = ups_thread() % UPS_TEAM;
    const ups_cursor cursor = room->cursors[digit];
    const uint32_t held = cursor.end % UPS_GROUP, held_at = cursor.end - held;
    const ups_word_share keys = ((ups_word_share *)(room->keys + held_at))[member];
    const ups_value_share values =
        UPS_VALUE_BYTES ? ((ups_value_share *)(room->values + held_at))[member] : ups_value_share{};

    const ups_bucket bucket = ups_scan_counters(&room->counters, UPS_STABLE, held, UPS_GROUP);
    if (held)
        ((ups_word_share *)(room->keys + bucket.begin))[member] = keys;
    if (held && UPS_VALUE_BYTES)
        ((ups_value_share *)(room->values + bucket.begin))[member] = values;
    bool is_ragged = false;
    if (ups_leads_team()) {
        const bool is_highest = digit == UPS_DIGITS - 1;
        const uint32_t end = bucket.begin + held + bucket.count - (is_highest ? absent : 0);
        room->moves[digit] += (int)(held_at - bucket.begin);
        is_ragged = ups_mark_groups(room, bucket.begin, end, cursor.foreign, is_last);
        if (is_highest)
            room->slots = end;
    }
    return __syncthreads_or(is_ragged);
}

UPS_INLINE void ups_write_vectors(const ups_split_room *room, ups_items to, bool by_quantiles,
                                  bool with_keys)
{
    const uint32_t slots = room->slots;
#pragma unroll 1
    for (uint32_t slot = ups_thread() * UPS_VECTOR; slot < slots;
         slot += UPS_THREADS * UPS_VECTOR) {
        const ups_word_vector held = *(const ups_word_vector *)(room->keys + slot);
        const bool is_whole = !room->marks[slot / UPS_GROUP];
        const uint64_t position =
            room->moves[ups_digit_on(&room->ruler, by_quantiles, held.at[0])] + slot;
        ups_key_vector keys;
#pragma unroll
        for (uint32_t i = 0; i < UPS_VECTOR; i++)
            keys.at[i] = ups_release(held.at[i]);
        if (is_whole && with_keys)
            *(ups_key_vector *)(to.keys + position) = keys;
        if (is_whole && UPS_VALUE_BYTES)
            *(ups_value_vector *)(to.values + position) =
                *(const ups_value_vector *)(room->values + slot);
    }
}

UPS_INLINE void ups_write_slots(const ups_split_room *room, ups_items to, bool by_quantiles,
                                bool with_keys)
{
    const uint32_t slots = room->slots;
#pragma unroll 4
    for (uint32_t slot = ups_thread(); slot < slots; slot += UPS_THREADS) {
        const uint32_t mark = room->marks[slot / UPS_GROUP];
        const ups_word held = room->keys[slot];
        const uint64_t position =
            room->moves[mark ? mark >> 8 : ups_digit_on(&room->ruler, by_quantiles, held)] + slot;
        if (mark >> slot % UPS_GROUP & 1)
            continue;
        if (with_keys)
            to.keys[position] = ups_release(held);
        if (UPS_VALUE_BYTES)
            ups_write_value(to, position, room->values[slot]);
    }
}

UPS_INLINE void ups_write_groups(const ups_split_room *room, ups_items to, bool is_ragged,
                                 bool with_keys)
{
    const bool by_quantiles = UPS_MAY_SAMPLE && room->ruler.by_quantiles;
    const size_t key_place = (size_t)to.keys / sizeof(ups_key) % UPS_VECTOR;
    const bool values_are_in_step =
        !UPS_VALUE_BYTES || (size_t)(to.values - key_place) % sizeof(ups_value_vector) == 0;
    if (is_ragged || !values_are_in_step)
        ups_write_slots(room, to, by_quantiles, with_keys);
    else
        ups_write_vectors(room, to, by_quantiles, with_keys);
}

#endif
