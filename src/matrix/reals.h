/* A vector of doubles, as generic/straddle.h wants it. */
#ifndef UPS_MATRIX_REALS_H
#define UPS_MATRIX_REALS_H

#include "cpu/simd/target.h"
#include "generic/prelude.h"

#if UPS_VECTOR_BYTES == 64
#define UPS_FLOATS   16
#define UPS_DOUBLES  8
#define UPS_FLOOR(x) _mm512_roundscale_pd(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#elif UPS_VECTOR_BYTES == 32
#define UPS_FLOATS  8
#define UPS_DOUBLES 4
#define UPS_FLOOR   _mm256_floor_pd
#else
#define UPS_FLOATS  4
#define UPS_DOUBLES 2
#endif

#ifdef UPS_X86
#define UPS_LEAST    UPS_X86(min_pd)
#define UPS_GREATEST UPS_X86(max_pd)
#endif

typedef double ups_reals __attribute__((vector_size(UPS_VECTOR_BYTES)));
typedef int64_t ups_wholes __attribute__((vector_size(UPS_VECTOR_BYTES)));
typedef float ups_narrow_reals __attribute__((vector_size(UPS_VECTOR_BYTES / 2)));

UPS_INLINE ups_reals ups_all(double x)
{
    return x - (ups_reals){0};
}

UPS_INLINE ups_reals ups_choose(ups_wholes mask, ups_reals then, ups_reals otherwise)
{
#if UPS_VECTOR_BYTES == 32
    return _mm256_blendv_pd(otherwise, then, (ups_reals)mask);
#else
    return (ups_reals)(((ups_wholes)then & mask) | ((ups_wholes)otherwise & ~mask));
#endif
}

UPS_INLINE ups_reals ups_if_below(ups_reals a, ups_reals b, ups_reals then, ups_reals otherwise)
{
#if UPS_VECTOR_BYTES == 64
    return _mm512_mask_mov_pd(otherwise, _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), then);
#else
    return ups_choose(a < b, then, otherwise);
#endif
}

UPS_INLINE ups_reals ups_if_equal(ups_reals a, ups_reals b, ups_reals then, ups_reals otherwise)
{
#if UPS_VECTOR_BYTES == 64
    /* This way round, the mask can join the instruction that makes `otherwise`. */
    return _mm512_mask_mov_pd(then, _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ), otherwise);
#else
    return ups_choose(a == b, then, otherwise);
#endif
}

/* A bit for each lane in which a < b. */
UPS_INLINE unsigned ups_lanes_below(ups_reals a, ups_reals b)
{
#if UPS_VECTOR_BYTES == 64
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif UPS_VECTOR_BYTES == 32
    return (unsigned)_mm256_movemask_pd((ups_reals)(a < b));
#else
    return (unsigned)(a[0] < b[0]) | (unsigned)(a[1] < b[1]) << 1;
#endif
}

/* Whether every lane is from 0 to below `end`. */
UPS_INLINE bool ups_all_within(ups_reals x, double end)
{
#if UPS_VECTOR_BYTES == 64
    /* In the order of their bits, negative numbers and NaNs come after all others. */
    return !_mm512_cmpge_epu64_mask((__m512i)x, (__m512i)ups_all(end));
#elif UPS_VECTOR_BYTES == 32
    return _mm256_movemask_pd(_mm256_andnot_pd(x, (ups_reals)(x < end))) == 15;
#else
    const ups_wholes within = (x >= 0) & (x < end);
    return (within[0] & within[1]) != 0;
#endif
}

/* From `i` on, in an array of f64 if it is `wide`, and else of f32. */
UPS_INLINE ups_reals ups_load_reals(const void *array, size_t i, bool wide)
{
    ups_reals values;
    ups_narrow_reals narrow;
    if (wide) {
        memcpy(&values, (const double *)array + i, sizeof values);
        return values;
    }
    memcpy(&narrow, (const float *)array + i, sizeof narrow);
#ifdef UPS_X86
    return UPS_X86(cvtps_pd)(narrow);
#else
    return __builtin_convertvector(narrow, ups_reals);
#endif
}

UPS_INLINE void ups_store_reals(void *array, size_t i, bool wide, ups_reals values)
{
    if (wide) {
        memcpy((double *)array + i, &values, sizeof values);
    } else {
        const ups_narrow_reals narrow = __builtin_convertvector(values, ups_narrow_reals);
        memcpy((float *)array + i, &narrow, sizeof narrow);
    }
}

#endif
