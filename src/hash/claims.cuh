/*
 * Inserts keys without sorting them, in two launches. In the first they race to *claim* free slots,
 * by swapping their codes for the zeros there. Equal keys try the same slots in the same order, so
 * they meet, and the losers leave the highest of their *precedences* where the value will go. In
 * the second launch each claimant stores the value of its earliest key, and marks the slot as used.
 *
 * The code 0 cannot claim a slot so. Its keys meet in the table's counts, and take a slot last.
 */
#ifndef UPS_HASH_CLAIMS_CUH
#define UPS_HASH_CLAIMS_CUH

#include "generic/table_steps.h"

/* A claim is a bucket's index above a bit for the slot, as in its header. */
#define UPS_NO_CLAIM   0
#define UPS_ZERO_CLAIM (UPS_PASSER - 1)

/* Gives what was there before. */
UPS_INLINE uint64_t ups_swap_for_zero(ups_slot_format is, char *bucket, uint32_t slot,
                                      uint64_t code)
{
    return is.key == 4 ? atomicCAS((uint32_t *)bucket + slot, 0, (uint32_t)code)
                       : atomicCAS((unsigned long long *)bucket + slot, 0, code);
}

UPS_INLINE uint32_t *ups_precedence_in(ups_slot_format is, const char *bucket, uint32_t slot)
{
    return (uint32_t *)(ups_bucket_values(is, bucket) + slot * is.value);
}

UPS_INLINE uint64_t ups_lose(ups_slot_format is, char *bucket, uint32_t slot, uint32_t precedence)
{
    if (ups_peek(ups_precedence_in(is, bucket, slot)) < precedence)
        atomicMax(ups_precedence_in(is, bucket, slot), precedence);
    return UPS_NO_CLAIM;
}

/* A bucket's slots that have a code, and those that are free, as they were a moment ago. */
typedef struct ups_glance {
    uint32_t header, alike, free;
} ups_glance;

UPS_INLINE ups_glance ups_glance_at(ups_slot_format is, const char *bucket, uint64_t code)
{
    union {
        uint4 quarters[UPS_BUCKET_BYTES / 16];
        uint32_t narrow[UPS_BUCKET_BYTES / 4];
        uint64_t wide[UPS_BUCKET_BYTES / 8];
    } copy;
#pragma unroll
    for (uint32_t i = 0; 16 * i <= is.slots * is.key; i++)
        copy.quarters[i] = ((const uint4 *)bucket)[i];
    ups_glance it = {copy.narrow[is.slots * is.key / 4]};
#pragma unroll
    for (uint32_t slot = 0; slot < is.slots; slot++) {
        const uint64_t held = is.key == 4 ? copy.narrow[slot] : copy.wide[slot];
        it.alike |= (uint32_t)(held == code) << slot;
        it.free |= (uint32_t)(held == 0) << slot;
    }
    it.free &= ~it.header;
    return it;
}

UPS_INLINE uint64_t ups_claim(ups_slot_format is, const ups_table *table, uint64_t code,
                              uint32_t precedence)
{
    if (code == 0)
        return ups_seek(is, table, 0).bit || atomicMax(&table->counts->zero, precedence)
                   ? UPS_NO_CLAIM
                   : UPS_ZERO_CLAIM;

    const uint32_t home = ups_home_of(is, table, code);
    ups_glance seen = ups_glance_at(is, ups_bucket(table, home), code);
    if (seen.alike & seen.header || (seen.header >= UPS_PASSER && ups_seek(is, table, code).bit))
        return UPS_NO_CLAIM;
    for (uint32_t index = home;;) {
        char *bucket = ups_bucket(table, index);
        if (seen.alike)
            return ups_lose(is, bucket, ups_first(seen.alike), precedence);
        while (seen.free) {
            const uint32_t slot = ups_liked_slot(is, code, seen.free);
            const uint64_t held = ups_swap_for_zero(is, bucket, slot, code);
            if (held == code)
                return ups_lose(is, bucket, slot, precedence);
            if (held == 0) {
                ups_count_passer(is, table, home, bucket, UPS_PASSER);
                return (uint64_t)index * UPS_PASSER | 1U << slot;
            }
            seen.free ^= 1U << slot;
        }
        index = ups_bucket_after(table, index);
        seen = ups_glance_at(is, ups_bucket(table, index), code);
    }
}

/* No other thread of this launch takes a slot that has no code. */
UPS_INLINE uint64_t ups_claim_for_zero(ups_slot_format is, const ups_table *table)
{
    const uint32_t home = ups_home_of(is, table, 0);
    uint32_t index = home, free;
    while (!(free = ups_glance_at(is, ups_bucket(table, index), 0).free))
        index = ups_bucket_after(table, index);
    ups_count_passer(is, table, home, ups_bucket(table, index), UPS_PASSER);
    return (uint64_t)index * UPS_PASSER | (free & -free);
}

/* Where a claimant's value goes, and the highest precedence that was left there. */
typedef struct ups_prize {
    void *value;
    uint32_t precedence;
} ups_prize;

UPS_INLINE ups_prize ups_take_up(ups_slot_format is, const ups_table *table, uint64_t claim)
{
    const bool is_zero = claim == UPS_ZERO_CLAIM;
    claim = is_zero ? ups_claim_for_zero(is, table) : claim;
    char *bucket = ups_bucket(table, (uint32_t)(claim / UPS_PASSER));
    const uint32_t slot = ups_first((uint32_t)claim);
    uint32_t *left = ups_precedence_in(is, bucket, slot);
    const ups_prize prize = {left, is_zero ? atomicExch(&table->counts->zero, 0) : *left};
    ups_set_bits(ups_header(is, bucket), 1U << slot);
    return prize;
}

/* One key's part in either launch. Returns whether it added a key to the table. */
UPS_INLINE bool ups_take_claim_step(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    const size_t end = step->first + step->items;
    uint64_t *claim = &step->claims[i - step->first];
    if (step->kind == UPS_HASH_CLAIM) {
        const uint64_t code = ups_given_code(is, step, i);
        /* This keeps a run of one key from queueing at its slot. */
        const bool repeats = i > 0 && ups_given_code(is, step, i - 1) == code;
        *claim = repeats ? UPS_NO_CLAIM : ups_claim(is, &step->table, code, (uint32_t)(end - i));
        return false;
    }
    uint64_t value = ups_word_at(step->in_values, i, is.value);
    if (*claim == UPS_NO_CLAIM)
        return false;
    const ups_prize prize = ups_take_up(is, &step->table, *claim);
    if (prize.precedence > end - i)
        value = ups_word_at(step->in_values, end - prize.precedence, is.value);
    ups_set_word(prize.value, 0, value, is.value);
    return true;
}

#endif
