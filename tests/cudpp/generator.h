/* CUDPP's random generator, written out step by step. */
#ifndef TESTS_CUDPP_GENERATOR_H
#define TESTS_CUDPP_GENERATOR_H

#include <stddef.h>
#include <stdint.h>

/* Word `index` of the `count` that a seed gives. */
static inline uint32_t generated_word(uint32_t seed, size_t count, size_t index)
{
    static const int turns[] = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
    static const uint32_t start[] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
    const size_t block = (count + 3) / 4 < 128 ? (count + 3) / 4 : 128;
    const uint32_t message[16] = {[0] = (uint32_t)(index / 4 % block),
                                  [3] = 0x80000000,
                                  [4] = (uint32_t)(index / 4 / block),
                                  [7] = (uint32_t)block,
                                  [15] = 128};
    uint32_t state[68] = {start[0], start[1], start[2], start[3]};
    for (int i = 0; i < 64; i++) {
        const uint32_t *s = state + i;
        const uint32_t second = (s[1] & s[3]) | (s[2] & ~s[3]);
        const uint32_t mixes[] = {(s[1] & s[2]) | (~s[1] & s[3]), second, s[1] ^ s[2] ^ s[3],
                                  second};
        const int words[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
        const uint64_t sum =
            (uint32_t)(s[0] + mixes[i / 16] + (message[words[i / 16] % 16] ^ seed));
        state[i + 4] = s[1] + (uint32_t)((sum << 32 | sum) >> (32 - turns[i / 16 * 4 + i % 4]));
    }
    return start[index % 4] + state[64 + index % 4];
}

#endif
