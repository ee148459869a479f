#include "multisplit/multisplit_simd.h"

#include "cpu/simd/target.h"
#include "cpu/words.h"
#include "runtime/numbers.h"

enum { NEAR = 16 };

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

/* Gallops on from `first`, so the cost is the logarithm of the last bucket's length. */
UPS_INLINE size_t find_start(ups_field key, const void *keys, size_t first, size_t count,
                             uint32_t bucket)
{
    size_t reach = NEAR;
    for (; first + reach <= count && bucket_at(key, keys, first + reach - 1) < bucket; reach *= 2)
        first += reach;
    for (reach /= 2; reach >= NEAR; reach /= 2)
        first += bucket_at(key, keys, ups_min(first + reach, count) - 1) < bucket ? reach : 0;
    if (first + NEAR > count) {
        while (first < count && bucket_at(key, keys, first) < bucket)
            first++;
        return ups_min(first, count);
    }
    uint32_t before = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < NEAR; i++)
        before += bucket_at(key, keys, first + i) < bucket;
    return first + before;
}

UPS_INLINE void find_in(const ups_multisplit_plan *plan, void *offsets, const void *keys,
                        size_t count, size_t bucket, size_t end, size_t size)
{
    const ups_field key = {size, plan->key.shift, plan->key.mask};
    const size_t offset_size = plan->offset.size;
    for (size_t start = 0; bucket < end; bucket++) {
        if (start < count)
            start = find_start(key, keys, start, count, (uint32_t)bucket);
        ups_set_word(offsets, bucket, start, offset_size);
    }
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
