/* Turns flags into marks, which are bits. */
#ifndef UPS_CPU_SIMD_MARKS_H
#define UPS_CPU_SIMD_MARKS_H

#include "cpu/simd/target.h"
#include "generic/prelude.h"

/* A bit for each of 64 bytes that is not 0. */
UPS_INLINE uint64_t ups_marks_of(const void *bytes)
{
#if defined(__AVX512F__)
    const __m512i all = _mm512_loadu_si512(bytes);
    return _mm512_test_epi8_mask(all, all);
#else
    uint64_t zeros = 0;
#if defined(__AVX2__)
    for (int k = 0; k < 2; k++) {
        const __m256i some = _mm256_loadu_si256((const __m256i *)bytes + k);
        zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(some, (__m256i){0}))
                 << 32 * k;
    }
#elif defined(__x86_64__)
    for (int k = 0; k < 4; k++) {
        const __m128i some = _mm_loadu_si128((const __m128i *)bytes + k);
        zeros |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(some, (__m128i){0})) << 16 * k;
    }
#else
    for (size_t k = 0; k < 8; k++) {
        uint64_t some;
        memcpy(&some, (const char *)bytes + 8 * k, sizeof some);
        const uint64_t low = 0x7f7f7f7f7f7f7f7f;
        zeros |= (~(((some & low) + low) | some | low) * 0x0002040810204081 >> 56) << 8 * k;
    }
#endif
    return ~zeros;
#endif
}

#endif
