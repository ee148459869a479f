/*
 * A hash table's buckets. Each is one cache line: codes, a header, and at its end their values.
 *
 * A key is kept as its code, which is a one-to-one hash of it. Buckets are in the order of the
 * codes, so a sorted batch goes through the table once. A code whose home is full lies in a later
 * bucket. The header has a bit for each slot in use, so no key need stand for an empty one, and
 * above those counts the codes that passed the bucket, so erasing leaves no tombstones.
 *
 * Which slot a code gets may depend on timing. No call shows that. On a GPU, free slots hold zeros.
 */
#ifndef UPS_GENERIC_TABLE_H
#define UPS_GENERIC_TABLE_H

#include "cpu/words.h"
#include "hash/hash_launch.h"

#define UPS_PASSER 0x80U /* One, in the header's count. */

#ifdef __CUDACC_RTC__
#define ups_set_bits    atomicOr
#define ups_keep_bits   atomicAnd
#define ups_add_to      atomicAdd
#define ups_peek(word)  (*(const volatile uint32_t *)(word))
#define ups_ones(word)  ((uint32_t)__popc(word))
#define ups_first(word) ((uint32_t)__ffs(word) - 1)
#else
#define ups_set_bits(word, bits)  __atomic_fetch_or(word, bits, __ATOMIC_RELAXED)
#define ups_keep_bits(word, bits) __atomic_fetch_and(word, bits, __ATOMIC_RELAXED)
#define ups_add_to(word, number)  __atomic_fetch_add(word, number, __ATOMIC_RELAXED)
#define ups_peek(word)            __atomic_load_n(word, __ATOMIC_RELAXED)
#define ups_ones(word)            ((uint32_t)__builtin_popcount(word))
#define ups_first(word)           ((uint32_t)__builtin_ctz(word))
#endif

/* Three shifts by half a word, each its own inverse, with two odd factors between them. */
UPS_INLINE uint64_t ups_stir(ups_slot_format is, uint64_t word, uint64_t first, uint64_t second)
{
    if (is.key == 4) {
        uint32_t narrow = (uint32_t)word;
        narrow = (narrow ^ narrow >> 16) * (uint32_t)first;
        narrow = (narrow ^ narrow >> 16) * (uint32_t)second;
        return narrow ^ narrow >> 16;
    }
    word = (word ^ word >> 32) * first;
    word = (word ^ word >> 32) * second;
    return word ^ word >> 32;
}

/* The factors are MurmurHash3's. */
UPS_INLINE uint64_t ups_code_of(ups_slot_format is, const ups_table *table, uint64_t key)
{
    return ups_stir(is, key ^ table->seed, 0xff51afd7ed558ccd, 0xc4ceb9fe1a85ec53);
}

UPS_INLINE uint64_t ups_key_of(ups_slot_format is, const ups_table *table, uint64_t code)
{
    return ups_stir(is, code, 0x9cb4b2f8129337db, 0x4f74430c22a54005) ^ table->seed;
}

UPS_INLINE uint32_t ups_home_of(ups_slot_format is, const ups_table *table, uint64_t code)
{
    const uint32_t top = (uint32_t)(code >> (8 * is.key - 32)) ^ table->sign;
    return (uint32_t)((uint64_t)top * table->bucket_count >> 32);
}

UPS_INLINE uint32_t ups_bucket_after(const ups_table *table, uint32_t index)
{
    return index + 1 < table->bucket_count ? index + 1 : 0;
}

UPS_INLINE char *ups_bucket(const ups_table *table, uint32_t index)
{
    return table->buckets + (size_t)index * UPS_BUCKET_BYTES;
}

UPS_INLINE uint32_t *ups_header(ups_slot_format is, const char *bucket)
{
    return (uint32_t *)(bucket + (size_t)is.slots * is.key);
}

UPS_INLINE char *ups_bucket_values(ups_slot_format is, const char *bucket)
{
    return (char *)bucket + UPS_BUCKET_BYTES - (size_t)is.slots * is.value;
}

UPS_INLINE void ups_set_slot(ups_slot_format is, char *bucket, uint32_t slot, uint64_t code,
                             uint64_t value)
{
    ups_set_word(bucket, slot, code, is.key);
    ups_set_word(ups_bucket_values(is, bucket), slot, value, is.value);
}

/* A bit for each slot that has the code, in use or not. A file may define a quicker one first. */
#ifndef ups_slots_with
UPS_INLINE uint32_t ups_slots_with(ups_slot_format is, const char *bucket, uint64_t code)
{
    uint32_t slots = 0;
    for (uint32_t slot = 0; slot < is.slots; slot++)
        slots |= (uint32_t)(ups_word_at(bucket, slot, is.key) == code) << slot;
    return slots;
}
#endif

typedef struct ups_slot {
    char *bucket;
    uint32_t bit; /* 0 if the code is absent. */
} ups_slot;

/* `home` may be a copy of that bucket. Even if every bucket was passed, one lap ends the search. */
UPS_INLINE ups_slot ups_seek_from(ups_slot_format is, const ups_table *table, uint64_t code,
                                  char *home)
{
    uint32_t header = *ups_header(is, home);
    ups_slot at = {home, ups_slots_with(is, home, code) & header};
    if (__builtin_expect((at.bit != 0) | (header < UPS_PASSER), 1))
        return at;
    const uint32_t first = ups_home_of(is, table, code);
    uint32_t index = first;
    while (!at.bit && header >= UPS_PASSER && (index = ups_bucket_after(table, index)) != first) {
        at.bucket = ups_bucket(table, index);
        header = *ups_header(is, at.bucket);
        at.bit = ups_slots_with(is, at.bucket, code) & header;
    }
    return at;
}

UPS_INLINE ups_slot ups_seek(ups_slot_format is, const ups_table *table, uint64_t code)
{
    return ups_seek_from(is, table, code, ups_bucket(table, ups_home_of(is, table, code)));
}

/* For an absent code it gives any value. */
UPS_INLINE uint64_t ups_value_in(ups_slot_format is, ups_slot at)
{
    const uint32_t slot = ups_first(at.bit | 1U << (is.slots - 1));
    return ups_word_at(ups_bucket_values(is, at.bucket), slot, is.value);
}

/* One of these slots. Threads with neighbouring codes try different ones first. */
UPS_INLINE uint32_t ups_liked_slot(ups_slot_format is, uint64_t code, uint32_t slots)
{
    const uint32_t liked = slots & ~0U << ((uint32_t)code % 256 * is.slots / 256);
    return ups_first(liked ? liked : slots);
}

/* Adds an absent code to a table with room for it. Others may add too, unless this `is_alone`. */
UPS_INLINE void ups_place_code(ups_slot_format is, const ups_table *table, uint64_t code,
                               uint64_t value, bool is_alone)
{
    const uint32_t all = (1U << is.slots) - 1;
    for (uint32_t index = ups_home_of(is, table, code);; index = ups_bucket_after(table, index)) {
        char *bucket = ups_bucket(table, index);
        uint32_t *header = ups_header(is, bucket);
        for (uint32_t seen = ups_peek(header); ~seen & all;) {
            const uint32_t slot =
                is_alone ? ups_first(~seen) : ups_liked_slot(is, code, ~seen & all);
            if (is_alone)
                *header = seen | 1U << slot;
            else
                seen = ups_set_bits(header, 1U << slot);
            if (!(seen >> slot & 1)) {
                ups_set_slot(is, bucket, slot, code, value);
                return;
            }
        }
        if (is_alone)
            *header += UPS_PASSER;
        else
            ups_add_to(header, UPS_PASSER);
    }
}

/* Changes the counts of the buckets from a code's home to just before the one that has it. */
UPS_INLINE void ups_count_passer(ups_slot_format is, const ups_table *table, uint32_t home,
                                 const char *bucket, uint32_t change)
{
    for (; ups_bucket(table, home) != bucket; home = ups_bucket_after(table, home))
        ups_add_to(ups_header(is, ups_bucket(table, home)), change);
}

/*
 * Of several threads that erase one code at once, one is told that it did. A slot that another has
 * just freed may seem to have the code 0, so only the header's answer ends the search.
 */
UPS_INLINE bool ups_erase_code(ups_slot_format is, const ups_table *table, uint64_t code)
{
    const uint32_t home = ups_home_of(is, table, code);
    for (uint32_t index = home;;) {
        char *bucket = ups_bucket(table, index);
        const uint32_t header = *ups_header(is, bucket);
        uint32_t bits = ups_slots_with(is, bucket, code) & header;
        if (bits)
            bits &= ups_keep_bits(ups_header(is, bucket), ~bits);
        if (bits) {
#ifdef __CUDACC_RTC__
            ups_set_slot(is, bucket, ups_first(bits), 0, 0);
#endif
            ups_count_passer(is, table, home, bucket, 0 - UPS_PASSER);
            return true;
        }
        if (header < UPS_PASSER || (index = ups_bucket_after(table, index)) == home)
            return false;
    }
}

#endif
