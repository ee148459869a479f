/* What the steps do to one item. The host's compiler reads this file, and so does a GPU's map. */
#ifndef CUDPP_ITEMS_H
#define CUDPP_ITEMS_H

#ifdef __CUDACC_RTC__
#define CUDPP_INLINE static __forceinline__
#define CUDPP_UNROLL _Pragma("unroll")
#else
#include <stdint.h>
#define CUDPP_INLINE static inline __attribute__((always_inline, unused))
#define CUDPP_UNROLL _Pragma("GCC unroll 64")
#endif

/* Division by a product, after Granlund and Montgomery. Vectors have no integer division. */
typedef struct cudpp_divisor {
    uint32_t value, factor, first_shift, second_shift;
} cudpp_divisor;

CUDPP_INLINE cudpp_divisor cudpp_divisor_of(uint64_t value)
{
    cudpp_divisor by = {0, 0, 1, 31}; /* One above every word. */
    if (value > UINT32_MAX)
        return by;
    uint32_t bits = 0;
    while ((value - 1) >> bits)
        bits++;
    by.value = (uint32_t)value;
    by.factor = (uint32_t)(((((uint64_t)1 << bits) - value) << 32) / value + 1);
    by.first_shift = bits > 0;
    by.second_shift = bits - by.first_shift;
    return by;
}

CUDPP_INLINE uint32_t cudpp_divide(uint32_t word, cudpp_divisor by)
{
    const uint32_t high = (uint32_t)((uint64_t)word * by.factor >> 32);
    return (high + ((word - high) >> by.first_shift)) >> by.second_shift;
}

/* Every built-in mapper takes some bits of a key, modulo a period, and divides by a width. */
typedef struct cudpp_bucketing {
    uint32_t shift, mask;
    cudpp_divisor period, width;
} cudpp_bucketing;

CUDPP_INLINE uint32_t cudpp_bucket_of(uint32_t key, cudpp_bucketing by)
{
    const uint32_t bits = key >> by.shift & by.mask;
    return cudpp_divide(bits - cudpp_divide(bits, by.period) * by.period.value, by.width);
}

CUDPP_INLINE uint32_t cudpp_rotate(uint32_t word, uint32_t bits)
{
    return word << bits | word >> (32 - bits);
}

#define CUDPP_GROUP_WORDS 4
#define CUDPP_BLOCK       128 /* CUDPP hashed a thread's number, its block's, and the block's size. */

typedef struct cudpp_group {
    uint32_t words[CUDPP_GROUP_WORDS];
} cudpp_group;

typedef struct cudpp_drawing {
    uint32_t seed;
    uint32_t block; /* CUDPP_BLOCK, or the number of groups if that is less. */
    uint64_t first_group;
} cudpp_drawing;

CUDPP_INLINE uint32_t cudpp_message_word(uint32_t k, uint64_t group, cudpp_drawing by)
{
    switch (k) {
    case 0:
        return (uint32_t)group % CUDPP_BLOCK;
    case 3:
        return 0x80000000;
    case 4:
        return (uint32_t)(group / CUDPP_BLOCK);
    case 7:
        return by.block;
    case 15:
        return 128;
    default:
        return 0;
    }
}

/* CUDPP's generator: MD5 without its constants, turning the other way, and its last mix replaced.
 */
CUDPP_INLINE cudpp_group cudpp_draw(uint64_t group, cudpp_drawing by)
{
    const uint32_t start[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    const uint32_t first_word[4] = {0, 1, 5, 0};
    const uint32_t word_step[4] = {1, 5, 3, 7};
    const uint32_t turns[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = start[0];
    uint32_t b = start[1];
    uint32_t c = start[2];
    uint32_t d = start[3];
    CUDPP_UNROLL
    for (uint32_t i = 0; i < 64; i++) {
        const uint32_t round = i / 16;
        const uint32_t mix = round == 0   ? (b & c) | (~b & d)
                             : round == 2 ? b ^ c ^ d
                                          : (b & d) | (c & ~d);
        const uint32_t k = (first_word[round] + word_step[round] * i) % 16;
        const uint32_t word = cudpp_message_word(k, by.first_group + group, by) ^ by.seed;
        const uint32_t next = b + cudpp_rotate(a + mix + word, turns[round][i % 4]);
        a = b;
        b = c;
        c = d;
        d = next;
    }
    const cudpp_group drawn = {{a + start[0], b + start[1], c + start[2], d + start[3]}};
    return drawn;
}

#endif
