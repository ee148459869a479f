/*
 * Keys go in batches. Their codes and homes are worked out in vectors, each bucket is asked for
 * well before it is needed, and one comparison tests all of its slots.
 */
#include "hash/hash_simd.h"

#include "cpu/simd/target.h"

#if defined(__x86_64__)
UPS_INLINE uint32_t slots_with(ups_slot_format is, const char *bucket, uint64_t code)
{
    uint32_t slots = 0;
#if defined(__AVX512F__)
    if (is.key == 8 && is.slots > 4)
        slots = _mm512_cmpeq_epi64_mask(*(const __m512i *)bucket, _mm512_set1_epi64((int64_t)code));
    else if (is.key == 8)
        slots =
            _mm256_cmpeq_epi64_mask(*(const __m256i *)bucket, _mm256_set1_epi64x((int64_t)code));
    else
        slots = _mm256_cmpeq_epi32_mask(*(const __m256i *)bucket, _mm256_set1_epi32((int)code));
#else
    for (uint32_t slot = 0; is.key == 8 && slot < is.slots; slot++)
        slots |= (uint32_t)(((const uint64_t *)bucket)[slot] == code) << slot;
    for (uint32_t half = 0; is.key == 4 && half < 2; half++) {
        const __m128i same =
            _mm_cmpeq_epi32(((const __m128i *)bucket)[half], _mm_set1_epi32((int)code));
        slots |= (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(same)) << 4 * half;
    }
#endif
    return slots & ((1U << is.slots) - 1);
}
#define ups_slots_with slots_with
#endif

#include "generic/table_steps.h"

enum { BATCH = 512, AHEAD = 32 };

typedef struct batch {
    uint64_t codes[BATCH + AHEAD];
    uint32_t homes[BATCH + AHEAD];
} batch;

/* Returns the keys in the batch. It has homes for AHEAD more. */
UPS_INLINE size_t prepare(ups_slot_format is, const ups_hash_step *step, batch *keys, size_t first,
                          size_t end)
{
    const size_t known = end - first < BATCH + AHEAD ? end - first : BATCH + AHEAD;
    for (size_t k = 0; k < known; k++) {
        keys->codes[k] = ups_given_code(is, step, first + k);
        keys->homes[k] = ups_home_of(is, &step->table, keys->codes[k]);
    }
    for (size_t k = known; k < known + AHEAD && k < BATCH + AHEAD; k++)
        keys->homes[k] = 0;
    return known < BATCH ? known : BATCH;
}

UPS_INLINE ups_slot seek(ups_slot_format is, const ups_table *table, const batch *keys, size_t k)
{
    __builtin_prefetch(ups_bucket(table, keys->homes[k + AHEAD]));
    return ups_seek_from(is, table, keys->codes[k], ups_bucket(table, keys->homes[k]));
}

UPS_INLINE void find(ups_slot_format is, const ups_hash_step *step, size_t first, size_t end)
{
    batch keys;
    for (; first < end; first += BATCH) {
        const size_t count = prepare(is, step, &keys, first, end);
        for (size_t k = 0; k < count; k++)
            ups_answer(is, step, first + k, seek(is, &step->table, &keys, k));
    }
}

UPS_INLINE int64_t insert_in_turn(ups_slot_format is, const ups_hash_step *step, size_t end)
{
    const uint64_t kept = ups_keys_kept(step);
    uint64_t size = kept;
    batch keys;
    for (size_t first = 0; first < end; first += BATCH) {
        const size_t count = prepare(is, step, &keys, first, end);
        for (size_t k = 0; k < count; k++) {
            const ups_slot at = seek(is, &step->table, &keys, k);
            const uint64_t value =
                step->gives_ids ? size : ups_word_at(step->in_values, first + k, is.value);
            if (!at.bit)
                ups_place_code(is, &step->table, keys.codes[k], value, true);
            else if (step->overwrites)
                ups_set_slot(is, at.bucket, ups_first(at.bit), keys.codes[k], value);
            size += !at.bit;
        }
    }
    return (int64_t)(size - kept);
}

UPS_INLINE int64_t fill(ups_slot_format is, const ups_hash_step *step, size_t first, size_t end)
{
    size_t at = ups_first_for(is, step, first, 0, step->count);
    int64_t codes = 0;
    for (uint32_t index = (uint32_t)first; index < end; index++)
        codes += ups_fill_bucket(is, step, ups_bucket(&step->table, index), index, &at);
    return codes;
}

/* The step is a copy, so that no store can be taken to change it. */
UPS_INLINE int64_t take(ups_slot_format is, ups_hash_step step, size_t first, size_t end)
{
    if (step.kind == UPS_HASH_IN_TURN)
        return insert_in_turn(is, &step, end);
    if (step.kind == UPS_HASH_FILL)
        return fill(is, &step, first, end);
    if (step.kind == UPS_HASH_FIND)
        find(is, &step, first, end);
    else
        for (size_t i = first; i < end; i++)
            ups_encode_key(is, &step, i);
    return 0;
}

static int64_t take_4_4(const ups_hash_step *step, size_t first, size_t end)
{
    return take(ups_slots_of(4, 4), *step, first, end);
}

static int64_t take_4_8(const ups_hash_step *step, size_t first, size_t end)
{
    return take(ups_slots_of(4, 8), *step, first, end);
}

static int64_t take_8_4(const ups_hash_step *step, size_t first, size_t end)
{
    return take(ups_slots_of(8, 4), *step, first, end);
}

static int64_t take_8_8(const ups_hash_step *step, size_t first, size_t end)
{
    return take(ups_slots_of(8, 8), *step, first, end);
}

const ups_hash_loops UPS_THIS_LEVEL(ups_hash_loops) = {
    {{take_4_4, take_4_8}, {take_8_4, take_8_8}}};
