/* Turns flags into marks, which are bits. */
#ifndef UPS_CPU_SIMD_MARKS_H
#define UPS_CPU_SIMD_MARKS_H

#include "cpu/simd/target.h"
#include "generic/prelude.h"

/* A bit for each byte of a vector that is not 0. */
UPS_INLINE uint64_t ups_vector_marks(const void *bytes)
{
#if defined(__AVX512F__)
    const __m512i all = _mm512_loadu_si512(bytes);
    return _mm512_test_epi8_mask(all, all);
#elif defined(__AVX2__)
    const __m256i zeros = _mm256_cmpeq_epi8(_mm256_loadu_si256(bytes), (__m256i){0});
    return ~(uint32_t)_mm256_movemask_epi8(zeros);
#elif defined(__x86_64__)
    return (uint16_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(bytes), (__m128i){0}));
#else
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    uint64_t marks = 0;
    for (size_t k = 0; k < UPS_VECTOR_BYTES / 8; k++) {
        uint64_t some;
        memcpy(&some, (const char *)bytes + 8 * k, sizeof some);
        marks |= (((((some & low) + low) | some) & ~low) * 0x0002040810204081 >> 56) << 8 * k;
    }
    return marks;
#endif
}

/* The same for 64 bytes. */
UPS_INLINE uint64_t ups_marks_of(const void *bytes)
{
    uint64_t marks = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < 64; at += UPS_VECTOR_BYTES)
        marks |= ups_vector_marks((const char *)bytes + at) << at;
    return marks;
}

#endif
