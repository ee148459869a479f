#include "multisplit/multisplit_simd.h"

#include "cpu/simd/target.h"
#include "cpu/words.h"
#include "runtime/numbers.h"

/* With fewer keys than this for each bucket, reading them all is quicker than searching. */
enum { FEWEST_SEARCHED = 24, SEARCHES = 8 };

/* In the numbers' own width, so that a vector holds the most of them. */
#define DEFINE_LABEL(bits, word_t)                                                                 \
    UPS_INLINE bool label_##bits(const ups_multisplit_plan *plan, void *restrict labels,           \
                                 const word_t *restrict words, size_t count, size_t size)          \
    {                                                                                              \
        const uint32_t last = (uint32_t)plan->buckets - 1;                                         \
        const word_t highest = (word_t)highest_good(plan);                                         \
        const word_t mask = (word_t)plan->given.mask;                                              \
        const int shift = plan->given.shift;                                                       \
        word_t most = 0;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            const word_t number = words[i] >> shift & mask;                                        \
            most = number > most ? number : most;                                                  \
            ups_set_word(labels, i, number > highest ? last : (uint32_t)number, size);             \
        }                                                                                          \
        return most <= highest;                                                                    \
    }

/* Read as unsigned, a negative number is above the highest of its type. */
static uint64_t highest_good(const ups_multisplit_plan *plan)
{
    return ups_min(plan->buckets - 1,
                   plan->number.size ? ups_type_highest(plan->number.type) : UINT64_MAX);
}

DEFINE_LABEL(8, uint8_t)
DEFINE_LABEL(16, uint16_t)
DEFINE_LABEL(32, uint32_t)
DEFINE_LABEL(64, uint64_t)

UPS_INLINE bool label_as(const ups_multisplit_plan *plan, void *labels, const void *words,
                         size_t count, size_t size)
{
    return plan->given.size == 1   ? label_8(plan, labels, words, count, size)
           : plan->given.size == 2 ? label_16(plan, labels, words, count, size)
           : plan->given.size == 4 ? label_32(plan, labels, words, count, size)
                                   : label_64(plan, labels, words, count, size);
}

static bool label(const ups_multisplit_plan *plan, char *labels, const char *words, size_t count)
{
    return plan->key.size == 1   ? label_as(plan, labels, words, count, 1)
           : plan->key.size == 2 ? label_as(plan, labels, words, count, 2)
                                 : label_as(plan, labels, words, count, 4);
}

UPS_INLINE uint32_t bucket_at(ups_field key, const void *keys, size_t i)
{
    return (uint32_t)(ups_word_at(keys, i, key.size) >> key.shift) & (uint32_t)key.mask;
}

/* Finds where SEARCHES buckets start among some keys, in step and without branches. */
UPS_INLINE void search(size_t *starts, ups_field key, const void *keys, size_t count, size_t bucket)
{
    for (size_t k = 0; k < SEARCHES; k++)
        starts[k] = 0;
    for (; count > 0; count /= 2) {
#pragma GCC unroll 8
        for (size_t k = 0; k < SEARCHES; k++)
            starts[k] += (count + 1) / 2 &
                         -(size_t)(bucket_at(key, keys, starts[k] + (count - 1) / 2) < bucket + k);
    }
}

/* Each key marks its bucket, the first one last. Empty buckets then take the next one's start. */
UPS_INLINE void mark_starts(void *offsets, size_t size, ups_field key, const void *keys,
                            size_t first, size_t stop, size_t bucket, size_t end)
{
    for (size_t k = bucket; k < end; k++)
        ups_set_word(offsets, k, stop, size);
#pragma GCC unroll 4
    for (size_t i = stop; i > first; i--)
        ups_set_word(offsets, bucket_at(key, keys, i - 1), i - 1, size);
#pragma GCC unroll 4
    for (size_t k = end; k > bucket; k--) {
        stop = ups_min(stop, ups_word_at(offsets, k - 1, size));
        ups_set_word(offsets, k - 1, stop, size);
    }
}

UPS_INLINE void find_in(const ups_multisplit_plan *plan, void *offsets, const void *keys,
                        size_t count, size_t bucket, size_t end, size_t size)
{
    const ups_field key = {size, plan->key.shift, plan->key.mask};
    size_t starts[SEARCHES];
    if (count / FEWEST_SEARCHED >= plan->buckets) {
        for (; bucket < end; bucket += SEARCHES) {
            search(starts, key, keys, count, bucket);
            for (size_t k = 0; k < ups_min(SEARCHES, end - bucket); k++)
                ups_set_word(offsets, bucket + k, starts[k], plan->offset.size);
        }
        return;
    }
    size_t stops[SEARCHES];
    search(starts, key, keys, count, bucket);
    search(stops, key, keys, count, end);
    if (plan->offset.size == 4)
        mark_starts(offsets, 4, key, keys, starts[0], stops[0], bucket, end);
    else
        mark_starts(offsets, 8, key, keys, starts[0], stops[0], bucket, end);
}

static void find_offsets(const ups_multisplit_plan *plan, void *offsets, const void *keys,
                         size_t count, size_t bucket, size_t end)
{
    if (plan->key.size == 1)
        find_in(plan, offsets, keys, count, bucket, end, 1);
    else if (plan->key.size == 2)
        find_in(plan, offsets, keys, count, bucket, end, 2);
    else if (plan->key.size == 4)
        find_in(plan, offsets, keys, count, bucket, end, 4);
    else
        find_in(plan, offsets, keys, count, bucket, end, 8);
}

const ups_multisplit_loops UPS_THIS_LEVEL(ups_multisplit_loops) = {label, find_offsets};
