/*
 * Philox4x32-10, by Salmon, Moraes, Dror and Shaw, and the numbers that are made from its bits.
 *
 *   ups_philox_word                  a word of which the low 32 bits count, or a vector of such
 *   ups_multiply(word, n, &high)     gives both halves of its product with a 32-bit number
 */
#ifndef UPS_GENERIC_PHILOX_H
#define UPS_GENERIC_PHILOX_H

#include "random/random_launch.h"

UPS_INLINE void ups_philox_round(ups_philox_word words[4], const uint32_t key[2])
{
    ups_philox_word highs[2];
    const ups_philox_word first = ups_multiply(words[0], 0xd2511f53U, &highs[0]);
    const ups_philox_word second = ups_multiply(words[2], 0xcd9e8d57U, &highs[1]);
    words[0] = highs[1] ^ words[1] ^ key[0];
    words[1] = second;
    words[2] = highs[0] ^ words[3] ^ key[1];
    words[3] = first;
}

/* Bits as a fraction above 0 and up to 1, and as one from -1/2 to 1/2. */
UPS_INLINE float ups_fraction_f32(uint32_t bits)
{
    return (float)(int32_t)(bits >> 1 | 1) * 0x1p-31F;
}

UPS_INLINE float ups_signed_fraction_f32(uint32_t bits)
{
    return (float)(int32_t)bits * 0x1p-32F;
}

/* Through a number from 1 to 2, since few CPUs convert vectors of 64-bit integers. */
UPS_INLINE double ups_fraction_f64(uint64_t bits)
{
    double real;
    bits = bits >> 12 | (uint64_t)0x3ff << 52;
    memcpy(&real, &bits, sizeof real);
    return real - (1 - 0x1p-53);
}

UPS_INLINE double ups_signed_fraction_f64(uint64_t bits)
{
    return ups_fraction_f64(bits ^ (uint64_t)1 << 63) - 0.5;
}

#define UPS_REAL    float
#define UPS_BITS    uint32_t
#define UPS_DIGITS  24
#define UPS_SQRT    sqrtf
#define UPS_NAME(f) f##_f32
#include "generic/variates.h"

#define UPS_REAL    double
#define UPS_BITS    uint64_t
#define UPS_DIGITS  53
#define UPS_SQRT    sqrt
#define UPS_NAME(f) f##_f64
#include "generic/variates.h"

UPS_INLINE uint64_t ups_uniform_integer(ups_random_law law, const char *bits, size_t i)
{
    uint64_t word;
    memcpy(&word, bits + i * sizeof word, sizeof word);
#ifdef __CUDACC_RTC__
    const uint64_t scaled = __umul64hi(word, law.span);
#else
    const uint64_t scaled = (uint64_t)((__uint128_t)word * law.span >> 64);
#endif
    return law.low + (law.span ? scaled : word);
}

/* Makes the items of whole blocks. */
UPS_INLINE void ups_shape(ups_random_form form, ups_random_law law, char *restrict out,
                          const char *restrict bits, size_t blocks)
{
    const size_t bytes = blocks * UPS_PHILOX_BYTES;
    switch (form) {
    case UPS_FORM_BITS:
        memcpy(out, bits, bytes);
        break;
    case UPS_FORM_UNIFORM_F32:
        ups_uniforms_f32(law, out, bits, bytes);
        break;
    case UPS_FORM_UNIFORM_F64:
        ups_uniforms_f64(law, out, bits, bytes);
        break;
    case UPS_FORM_NORMAL_F32:
        ups_normals_f32(law, out, bits, bytes);
        break;
    case UPS_FORM_NORMAL_F64:
        ups_normals_f64(law, out, bits, bytes);
        break;
    default:
        for (size_t i = 0; i < 2 * blocks; i++) {
            const size_t size = ups_block_yield(form) / 2;
            const uint64_t item = ups_uniform_integer(law, bits, i);
            memcpy(out + i * size, &item, size);
        }
    }
}

#endif
