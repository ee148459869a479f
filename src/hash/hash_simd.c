/*
 * Keys go in batches. Their codes and homes are worked out in vectors, each bucket is asked for
 * well before it is needed, and one comparison tests all of its slots.
 */
#include "hash/hash_simd.h"

#include "cpu/simd/target.h"
#include "runtime/numbers.h"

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

#define APART static __attribute__((noinline)) /* Once is enough, and quicker to compile. */

enum { BATCH = 1024, SIFTED = 256, AHEAD = 80 };

typedef struct batch {
    size_t count;
    _Alignas(64) uint32_t homes[BATCH + AHEAD];
    union {
        uint32_t narrow[BATCH];
        uint64_t wide[BATCH];
    } codes;
} batch;

UPS_INLINE void encode_as(ups_slot_format is, ups_table table, batch *restrict keys,
                          const void *restrict in, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        const uint64_t code = ups_code_of(is, &table, ups_word_at(in, k, is.key));
        ups_set_word(&keys->codes, k, code, is.key);
        keys->homes[k] = ups_home_of(is, &table, code);
    }
}

/* Makes a batch of the keys from `first` on, and returns their count. */
APART size_t encode(ups_slot_format is, const ups_table *table, batch *keys, const char *in,
                    size_t first, size_t count)
{
    if (is.key == 4)
        encode_as(ups_slots_of(4, 4), *table, keys, in + 4 * first, count);
    else
        encode_as(ups_slots_of(8, 4), *table, keys, in + 8 * first, count);
    return keys->count = count;
}

APART void start_fetching(const char *buckets, batch *keys)
{
    memset(keys->homes + keys->count, 0, AHEAD * sizeof *keys->homes);
    for (size_t k = 0; k < AHEAD; k++)
        __builtin_prefetch(buckets + (size_t)keys->homes[k] * UPS_BUCKET_BYTES);
}

UPS_INLINE char *fetch_home(const ups_table *table, const batch *keys, size_t k)
{
    __builtin_prefetch(ups_bucket(table, keys->homes[k + AHEAD]));
    return ups_bucket(table, keys->homes[k]);
}

/* Nothing in it branches on whether a key is present. */
UPS_INLINE void find(ups_slot_format is, const ups_hash_step *step, size_t first, size_t end)
{
    batch keys;
    const ups_table table = step->table;
    _Alignas(64) uint64_t unwanted[BATCH];
    for (; first < end; first += BATCH) {
        encode(is, &table, &keys, step->in, first, ups_min(end - first, BATCH));
        start_fetching(table.buckets, &keys);
        void *values = step->values ? (char *)step->values + first * is.value : (void *)unwanted;
        uint32_t *bits = keys.homes;
        const size_t count = keys.count;
        for (size_t k = 0; k < count; k++) {
            const ups_slot at = ups_seek_from(is, &step->table, ups_word_at(&keys.codes, k, is.key),
                                              fetch_home(&step->table, &keys, k));
            ups_set_word(values, k, ups_value_in(is, at), is.value);
            bits[k] = at.bit;
        }
        for (size_t k = 0; k < count; k++) {
            const uint64_t value = ups_word_at(values, k, is.value);
            ups_set_word(values, k, bits[k] ? value : step->missing, is.value);
        }
        for (size_t k = 0; step->flags && k < count; k++)
            step->flags[first + k] = bits[k] != 0;
    }
}

APART void hide(ups_slot_format is, const ups_hash_step *step, size_t first, size_t end)
{
    if (ups_seek_hidden(is, step).bit)
        for (size_t i = first; i < end; i++)
            ups_hide(is, step, i);
}

/* Appends the numbers, from `base` on, of the keys whose homes are among `span` from `first` on. */
UPS_INLINE size_t pick(uint32_t *picks, size_t picked, const batch *keys, uint32_t base,
                       uint32_t first, uint32_t span)
{
    uint32_t k = 0;
#if defined(__AVX512F__)
    for (; k + 16 <= keys->count; k += 16) {
        const __m512i homes =
            _mm512_sub_epi32(_mm512_load_si512(keys->homes + k), _mm512_set1_epi32((int)first));
        const __mmask16 own = _mm512_cmplt_epu32_mask(homes, _mm512_set1_epi32((int)span));
        const __m512i numbers = (__m512i)((__v16su){UPS_LANES_16(0, 1)} + (base + k));
        _mm512_storeu_si512(picks + picked, _mm512_maskz_compress_epi32(own, numbers));
        picked += ups_ones(own);
    }
#endif
    for (; k < keys->count; k++) {
        picks[picked] = base + k;
        picked += keys->homes[k] - first < span;
    }
    return picked;
}

/* Makes a batch of a thread's own keys from `start` on, and returns how many keys it looked at. */
APART size_t sift(ups_slot_format is, const ups_hash_step *step, batch *keys, uint32_t *picks,
                  size_t start, size_t first, size_t end)
{
    const size_t most = ups_min(step->count - start, INT32_MAX);
    size_t picked = 0;
    size_t seen = 0;
    for (; seen < most && picked + SIFTED <= BATCH; seen += keys->count) {
        encode(is, &step->table, keys, step->in, start + seen, ups_min(most - seen, SIFTED));
        picked =
            pick(picks, picked, keys, (uint32_t)seen, (uint32_t)first, (uint32_t)(end - first));
    }
    uint64_t own[BATCH];
    for (size_t k = 0; k < picked; k++)
        ups_set_word(own, k, ups_word_at(step->in, start + picks[k], is.key), is.key);
    encode(is, &step->table, keys, (const char *)own, 0, picked);
    return seen;
}

/* Whether a search from this bucket on ends before `end`, and at a free slot. */
UPS_INLINE bool stays_before(ups_slot_format is, const ups_table *table, uint32_t index, size_t end)
{
    while (index < end && *ups_header(is, ups_bucket(table, index)) >= (1U << is.slots) - 1)
        index++;
    return index < end;
}

UPS_INLINE uint64_t value_for(ups_slot_format is, const ups_hash_step *step, size_t i, uint64_t id)
{
    if (step->kind == UPS_HASH_PLACE_RUN)
        return ups_range_from(is, step, i);
    return step->gives_ids ? id : ups_word_at(step->in_values, i, is.value);
}

/* Erases or inserts any one key, and returns what that adds to the size. */
APART int64_t take_key(ups_slot_format is, const ups_hash_step *step, size_t i, uint64_t size)
{
    const uint64_t code = ups_given_code(is, step, i);
    if (step->kind == UPS_HASH_ERASE)
        return -(int64_t)ups_erase_code(is, &step->table, code);
    const ups_slot at = ups_seek(is, &step->table, code);
    if (!at.bit)
        ups_place_code(is, &step->table, code, value_for(is, step, i, size), true);
    else if (step->overwrites)
        ups_set_slot(is, at.bucket, ups_first(at.bit), code, value_for(is, step, i, size));
    return !at.bit;
}

/* `shared` is the step that `step` is a copy of. */
UPS_INLINE int64_t take_in_turn(ups_slot_format is, const ups_hash_step *step,
                                const ups_hash_step *shared, size_t first, size_t end,
                                ups_put_off *put_off)
{
    const ups_table *table = &step->table;
    const bool erases = step->kind == UPS_HASH_ERASE;
    const uint64_t kept = ups_keys_kept(step);
    uint64_t size = kept;
    batch keys;
    uint32_t picks[BATCH] = {0};
    for (size_t start = 0, seen; start < step->count; start += seen) {
        seen = put_off ? sift(is, shared, &keys, picks, start, first, end)
                       : encode(is, &shared->table, &keys, step->in, start,
                                ups_min(step->count - start, BATCH));
        start_fetching(table->buckets, &keys);
        for (size_t k = 0, count = keys.count; k < count; k++) {
            const size_t i = start + (put_off ? picks[k] : k);
            const uint64_t code = ups_word_at(&keys.codes, k, is.key);
            char *home = fetch_home(table, &keys, k);
            const uint32_t header = *ups_header(is, home);
            const uint32_t bit = ups_slots_with(is, home, code) & header;
            if (erases && ((bit != 0) | (header < UPS_PASSER))) {
                *ups_header(is, home) = header & ~bit;
                size -= bit != 0;
            } else if (bit && !step->overwrites) {
                continue;
            } else if (__builtin_expect(!bit && header < (1U << is.slots) - 1, 1)) {
                ups_set_slot(is, home, ups_first(~header), code, value_for(is, step, i, size++));
                *ups_header(is, home) = header | (header + 1);
            } else if (!put_off || stays_before(is, table, keys.homes[k], end)) {
                size += (uint64_t)take_key(is, shared, i, size);
            } else if (put_off->count++ < UPS_MOST_PUT_OFF) {
                put_off->keys[put_off->count - 1] = i;
            }
        }
    }
    return (int64_t)(size - kept);
}

UPS_INLINE int64_t take(ups_slot_format is, const ups_hash_step *shared, size_t first, size_t end,
                        ups_put_off *put_off)
{
    const ups_hash_step step = *shared; /* No store can be taken to change a copy. */
    if (step.kind == UPS_HASH_FIND) {
        find(is, &step, first, end);
        if (step.hides)
            hide(is, shared, first, end);
        return 0;
    }
    if (step.kind == UPS_HASH_IN_TURN && step.replaces)
        memset(ups_bucket(&step.table, (uint32_t)first), 0, (end - first) * UPS_BUCKET_BYTES);
    return take_in_turn(is, &step, shared, first, end, put_off);
}

static int64_t take_4_4(const ups_hash_step *step, size_t first, size_t end, ups_put_off *put_off)
{
    return take(ups_slots_of(4, 4), step, first, end, put_off);
}

static int64_t take_4_8(const ups_hash_step *step, size_t first, size_t end, ups_put_off *put_off)
{
    return take(ups_slots_of(4, 8), step, first, end, put_off);
}

static int64_t take_8_4(const ups_hash_step *step, size_t first, size_t end, ups_put_off *put_off)
{
    return take(ups_slots_of(8, 4), step, first, end, put_off);
}

static int64_t take_8_8(const ups_hash_step *step, size_t first, size_t end, ups_put_off *put_off)
{
    return take(ups_slots_of(8, 8), step, first, end, put_off);
}

const ups_hash_loops UPS_THIS_LEVEL(ups_hash_loops) = {{{take_4_4, take_4_8}, {take_8_4, take_8_8}},
                                                       take_key};
