/* Philox with a block in each 64-bit lane, since that is where a vector's products come out. */
#include "random/random_simd.h"

#include "cpu/simd/target.h"

typedef uint64_t ups_philox_word __attribute__((vector_size(UPS_VECTOR_BYTES)));

UPS_INLINE ups_philox_word wide_product(ups_philox_word word, uint32_t factor)
{
    const ups_philox_word factors = (ups_philox_word){0} + factor;
#if defined(UPS_X86)
    return (ups_philox_word)UPS_X86(mul_epu32)((ups_stream_vector)word, (ups_stream_vector)factors);
#elif defined(__x86_64__)
    return (ups_philox_word)_mm_mul_epu32((__m128i)word, (__m128i)factors);
#else
    return (word & UINT32_MAX) * factors;
#endif
}

UPS_INLINE ups_philox_word ups_multiply(ups_philox_word word, uint32_t factor,
                                        ups_philox_word *high)
{
    const ups_philox_word product = wide_product(word, factor);
    *high = product >> 32;
    return product;
}

#include "generic/philox.h"

/* Each round waits for a product, so several vectors go through them together. */
enum { LANES = UPS_VECTOR_BYTES / 8, TOGETHER = UPS_VECTOR_BYTES == 64 ? 4 : 2 };

#if UPS_VECTOR_BYTES == 64
#define LANE_BLOCKS                                                                                \
    {                                                                                              \
        0, 4, 1, 5, 2, 6, 3, 7                                                                     \
    }
#define EVENS_OF_BOTH 0, 8, 2, 10, 4, 12, 6, 14
#define ODDS_OF_BOTH  1, 9, 3, 11, 5, 13, 7, 15
#elif UPS_VECTOR_BYTES == 32
#define LANE_BLOCKS                                                                                \
    {                                                                                              \
        0, 2, 1, 3                                                                                 \
    }
#define EVENS_OF_BOTH 0, 4, 2, 6
#define ODDS_OF_BOTH  1, 5, 3, 7
#else
#define LANE_BLOCKS                                                                                \
    {                                                                                              \
        0, 1                                                                                       \
    }
#define EVENS_OF_BOTH 0, 2
#define ODDS_OF_BOTH  1, 3
#endif

#if defined(__clang__)
#define PICK(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define PICK(a, b, lanes) __builtin_shuffle(a, b, (ups_philox_word){lanes})
#endif

/* The lanes take their blocks in such an order that no word leaves its 16 bytes of the vector. */
static void make_bits(const ups_draw *draw, ups_philox_word *restrict bits, uint64_t first,
                      size_t blocks)
{
    const ups_philox_word sequence = (ups_philox_word){0} + draw->sequence;
    ups_philox_word counter = (ups_philox_word)LANE_BLOCKS + (draw->first_block + first);
    for (size_t made = 0; made < blocks; made += (size_t)TOGETHER * LANES) {
        ups_philox_word words[TOGETHER][4];
        for (int k = 0; k < TOGETHER; k++, counter += (uint64_t)LANES) {
            words[k][0] = counter;
            words[k][1] = counter >> 32;
            words[k][2] = sequence;
            words[k][3] = sequence >> 32;
        }
#pragma GCC unroll 10
        for (int round = 0; round < UPS_PHILOX_ROUNDS; round++)
            for (int k = 0; k < TOGETHER; k++)
                ups_philox_round(words[k], draw->keys[round]);
        for (int k = 0; k < TOGETHER; k++) {
            const ups_philox_word low = (words[k][0] & UINT32_MAX) | words[k][1] << 32;
            const ups_philox_word high = (words[k][2] & UINT32_MAX) | words[k][3] << 32;
            *bits++ = PICK(low, high, EVENS_OF_BOTH);
            *bits++ = PICK(low, high, ODDS_OF_BOTH);
        }
    }
}

static void make(ups_random_form form, const ups_draw *draw, char *out, uint64_t first,
                 size_t blocks)
{
    ups_philox_word bits[UPS_BLOCKS_AT_ONCE * UPS_PHILOX_BYTES / UPS_VECTOR_BYTES];
    make_bits(draw, bits, first, blocks);
    ups_shape(form, draw->law, out, (const char *)bits, blocks);
}

const ups_random_loops UPS_THIS_LEVEL(ups_random_loops) = {make};
