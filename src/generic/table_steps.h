/*
 * A hash table's steps, for one item each. Equal codes form a run in the sorted batch, and one of
 * them leads it: the first, or for an overwrite the last. So only distinct codes meet in the table.
 */
#ifndef UPS_GENERIC_TABLE_STEPS_H
#define UPS_GENERIC_TABLE_STEPS_H

#include "generic/fault.h"
#include "generic/table.h"

UPS_INLINE uint64_t ups_code_at(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    return ups_word_at(step->codes, i, is.key);
}

UPS_INLINE uint64_t ups_given_code(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    return ups_code_of(is, &step->table, ups_word_at(step->in, i, is.key));
}

UPS_INLINE bool ups_leads_run(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    const size_t beside = step->overwrites ? i + 1 : i - 1;
    return beside >= step->count || ups_code_at(is, step, beside) != ups_code_at(is, step, i);
}

/* By doubling and then halving, since one key may be the whole batch. */
UPS_INLINE size_t ups_end_of_run(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    const uint64_t code = ups_code_at(is, step, i);
    size_t leap = 1;
    for (; i + leap < step->count && ups_code_at(is, step, i + leap) == code; leap *= 2)
        i += leap;
    while (leap /= 2)
        if (i + leap < step->count && ups_code_at(is, step, i + leap) == code)
            i += leap;
    return i + 1;
}

/* The first place from `low` to `high` whose code has this home or a later one. */
UPS_INLINE size_t ups_first_for(ups_slot_format is, const ups_hash_step *step, size_t home,
                                size_t low, size_t high)
{
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ups_home_of(is, &step->table, ups_code_at(is, step, middle)) < home)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Writes a bucket from the codes at `*at`, and flags those that do not fit. Returns all of them. */
UPS_INLINE uint32_t ups_fill_bucket(ups_slot_format is, const ups_hash_step *step, char *bucket,
                                    uint32_t index, size_t *at)
{
    uint32_t codes = 0;
    for (; *at < step->count; codes++) {
        const uint64_t code = ups_code_at(is, step, *at);
        if (ups_home_of(is, &step->table, code) != index)
            break;
        const size_t end = ups_end_of_run(is, step, *at);
        const size_t leader = step->overwrites ? end - 1 : *at;
        if (codes < is.slots)
            ups_set_slot(is, bucket, codes, code, ups_word_at(step->values, leader, is.value));
        else
            step->flags[leader] = 1;
        *at = end;
    }
    *ups_header(is, bucket) = (1U << (codes < is.slots ? codes : is.slots)) - 1;
    return codes;
}

UPS_INLINE ups_slot ups_seek_hidden(ups_slot_format is, const ups_hash_step *step)
{
    return ups_seek(is, &step->table, ups_code_of(is, &step->table, step->hidden));
}

/* Mends the answer for a key: the hidden one is absent, and the ids after its own move down. */
UPS_INLINE void ups_hide(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    if (ups_word_at(step->in, i, is.key) == step->hidden) {
        if (step->values)
            ups_set_word(step->values, i, step->missing, is.value);
        if (step->flags)
            step->flags[i] = 0;
    } else if (step->gives_ids && step->values) {
        const ups_slot gap = ups_seek_hidden(is, step);
        const uint64_t id = gap.bit ? ups_word_at(step->values, i, is.value) : 0;
        if (id > ups_value_in(is, gap) &&
            id != (is.value == 4 ? (uint32_t)step->missing : step->missing))
            ups_set_word(step->values, i, id - 1, is.value);
    }
}

UPS_INLINE uint64_t ups_keys_kept(const ups_hash_step *step)
{
    return step->replaces ? 0 : step->table.counts->size;
}

UPS_INLINE bool ups_overfills(const ups_hash_step *step)
{
    return ups_keys_kept(step) + step->table.counts->fresh > step->table.capacity;
}

UPS_INLINE ups_fault ups_settle(const ups_hash_step *step)
{
    const bool overfills = ups_overfills(step);
    if (!overfills)
        step->table.counts->size = ups_keys_kept(step) + step->table.counts->fresh;
    step->table.counts->fresh = 0;
    step->table.counts->pairs = step->count;
    return overfills ? UPS_FAULT_FULL : UPS_FAULT_NONE;
}

/* For ids, each code's value is at first its key's index in the batch. */
UPS_INLINE void ups_encode_key(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    ups_set_word(step->codes, i, ups_given_code(is, step, i), is.key);
    if (step->gives_ids)
        ups_set_word(step->values, i, i, is.value);
}

UPS_INLINE bool ups_sift(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    const bool is_fresh =
        ups_leads_run(is, step, i) &&
        (step->replaces || !ups_seek(is, &step->table, ups_code_at(is, step, i)).bit);
    if (!step->replaces)
        step->flags[i] = is_fresh;
    if (is_fresh && step->gives_ids) {
        const uint64_t index = ups_word_at(step->values, i, is.value);
        ups_set_bits(&step->marks[index / 32], 1U << index % 32);
    }
    return is_fresh;
}

/* A fresh key's id counts the marks before its own. */
UPS_INLINE void ups_number(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    if (!ups_leads_run(is, step, i))
        return;
    const uint64_t index = ups_word_at(step->values, i, is.value);
    const uint32_t before = ups_ones(step->marks[index / 32] & ((1U << index % 32) - 1));
    ups_set_word(step->values, i, ups_keys_kept(step) + step->ranks[index / 32] + before, is.value);
}

UPS_INLINE void ups_assign(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    if (step->flags[i] || !ups_leads_run(is, step, i))
        return;
    const ups_slot at = ups_seek(is, &step->table, ups_code_at(is, step, i));
    ups_set_word(ups_bucket_values(is, at.bucket), ups_first(at.bit),
                 ups_word_at(step->values, i, is.value), is.value);
}

UPS_INLINE void ups_place_at(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    ups_place_code(is, &step->table, ups_code_at(is, step, i),
                   ups_word_at(step->values, i, is.value), false);
}

/* Few flags are set after a fill, so an item is eight of them. */
UPS_INLINE void ups_spill(ups_slot_format is, const ups_hash_step *step, size_t word)
{
    size_t i = 8 * word;
    for (uint64_t flags = ((const uint64_t *)step->flags)[word]; flags; flags >>= 8, i++)
        if (flags & 1)
            ups_place_at(is, step, i);
}

/* In a multi-value table, the sorted keys stand where the codes would. */
UPS_INLINE uint64_t ups_range_from(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    return i | (ups_end_of_run(is, step, i) - i) << 32;
}

UPS_INLINE bool ups_place_run(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    if (!ups_leads_run(is, step, i))
        return false;
    ups_place_code(is, &step->table, ups_given_code(is, step, i), ups_range_from(is, step, i),
                   false);
    return true;
}

/* Moves a bucket's pairs to another table, or lists them. */
UPS_INLINE void ups_empty_out(ups_slot_format is, const ups_hash_step *step, size_t index)
{
    const char *bucket = (const char *)step->in + index * UPS_BUCKET_BYTES;
    uint32_t slots = *ups_header(is, bucket) % UPS_PASSER;
    for (size_t taken = 0; slots; slots &= slots - 1, taken++) {
        const uint64_t code = ups_word_at(bucket, ups_first(slots), is.key);
        const uint64_t value =
            ups_word_at(ups_bucket_values(is, bucket), ups_first(slots), is.value);
        if (step->kind == UPS_HASH_MOVE) {
            ups_place_code(is, &step->table, code, value, false);
            continue;
        }
        const size_t to = step->gives_ids ? value : step->ranks[index] + taken;
        ups_set_word(step->out, to, ups_key_of(is, &step->table, code), is.key);
        if (!step->gives_ids)
            ups_set_word(step->values, to, value, is.value);
    }
}

/* Returns what the item adds to the tally. The back ends take the other kinds in their own ways. */
UPS_INLINE int ups_take_hash_step(ups_slot_format is, const ups_hash_step *step,
                                  ups_hash_step_kind kind, size_t i)
{
    const ups_table *table = &step->table;
    switch (kind) {
    case UPS_HASH_ERASE:
        return -(int)ups_erase_code(is, table, ups_given_code(is, step, i));
    case UPS_HASH_SIFT:
        return ups_sift(is, step, i);
    case UPS_HASH_PLACE_RUN:
        return ups_place_run(is, step, i);
    case UPS_HASH_ENCODE:
        ups_encode_key(is, step, i);
        break;
    case UPS_HASH_NUMBER:
        ups_number(is, step, i);
        break;
    case UPS_HASH_ASSIGN:
        ups_assign(is, step, i);
        break;
    case UPS_HASH_PLACE:
        if (step->flags[i])
            ups_place_at(is, step, i);
        break;
    case UPS_HASH_SPILL:
        ups_spill(is, step, i);
        break;
    case UPS_HASH_MOVE:
    case UPS_HASH_LIST:
        ups_empty_out(is, step, i);
        break;
    case UPS_HASH_WEIGH_BUCKET:
        step->ranks[i] = ups_ones(*ups_header(is, ups_bucket(table, (uint32_t)i)) % UPS_PASSER);
        break;
    case UPS_HASH_WEIGH_MARKS:
        step->ranks[i] = ups_ones(step->marks[i]);
        break;
    case UPS_HASH_BOUND:
        table->bounds[i] = ups_first_for(is, step, i * UPS_BUCKET_GROUP, 0, step->count);
        break;
    case UPS_HASH_CLEAR:
        ((uint64_t *)step->out)[i] = 0;
        break;
    default:
        break;
    }
    return 0;
}

#endif
