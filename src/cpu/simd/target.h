/* What differs between SIMD levels. Files that include this are built once for each. */
#ifndef UPS_CPU_SIMD_TARGET_H
#define UPS_CPU_SIMD_TARGET_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define UPS_PASTE_(a, b) a##b
#define UPS_PASTE(a, b)  UPS_PASTE_(a, b)

/* See UPS_DECLARE_LEVELS. */
#define UPS_THIS_LEVEL(name) UPS_PASTE(name##_, UPS_LEVEL)

/*
 * UPS_X86(name) is the full-width intrinsic of that name. Compilers widen a vector in pieces, or
 * lane by lane, unless told the instruction.
 */
#if defined(__AVX512F__)
#define UPS_VECTOR_BYTES 64
#define UPS_X86(name)    UPS_PASTE(_mm512_, name)
#define UPS_STREAM_STORE _mm512_stream_si512
typedef __m512i ups_stream_vector;
typedef __m256i ups_half_ints;
typedef __m256 ups_half_floats;
#elif defined(__AVX2__)
#define UPS_VECTOR_BYTES 32
#define UPS_X86(name)    UPS_PASTE(_mm256_, name)
#define UPS_STREAM_STORE _mm256_stream_si256
typedef __m256i ups_stream_vector;
typedef __m128i ups_half_ints;
typedef __m128 ups_half_floats;
#elif defined(__x86_64__)
#define UPS_VECTOR_BYTES 16
#define UPS_STREAM_STORE _mm_stream_si128
typedef __m128i ups_stream_vector;
#else
#define UPS_VECTOR_BYTES 16
#endif

/* The intrinsic for integers of UPS_SIZE and UPS_IS_UNSIGNED, such as min_epu32 for min_. */
#define UPS_X86_INTEGER(name)                                                                      \
    UPS_X86(UPS_PASTE(UPS_PASTE(name, UPS_PASTE(UPS_SIGN_, UPS_IS_UNSIGNED)),                      \
                      UPS_PASTE(UPS_BITS_, UPS_SIZE)))
#define UPS_SIGN_0 epi
#define UPS_SIGN_1 epu
#define UPS_BITS_1 8
#define UPS_BITS_2 16
#define UPS_BITS_4 32
#define UPS_BITS_8 64

/* The integer that a comparison gives in each lane of this many bytes. */
typedef int8_t ups_mask_1;
typedef int16_t ups_mask_2;
typedef int32_t ups_mask_4;
typedef int64_t ups_mask_8;

/* Lists of `n` lane numbers, from `first` in steps of `step`. */
#define UPS_LANES_2(first, step)  (first), (first) + (step)
#define UPS_LANES_4(first, step)  UPS_LANES_2(first, step), UPS_LANES_2((first) + 2 * (step), step)
#define UPS_LANES_8(first, step)  UPS_LANES_4(first, step), UPS_LANES_4((first) + 4 * (step), step)
#define UPS_LANES_16(first, step) UPS_LANES_8(first, step), UPS_LANES_8((first) + 8 * (step), step)

/* Picks `n` lanes from those of `a` followed by those of `b`. */
#if defined(__clang__)
#define UPS_SHUFFLE(a, b, n, first, step)                                                          \
    __builtin_shufflevector(a, b, UPS_PASTE(UPS_LANES_, n)(first, step))
#else
#define UPS_SHUFFLE(a, b, n, first, step)                                                          \
    __builtin_shuffle(a, b, (UPS_V(mask)){UPS_PASTE(UPS_LANES_, n)(first, step)})
#endif

#endif
