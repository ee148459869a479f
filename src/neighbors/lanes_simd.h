/* The vectors that generic/metric.h computes with on the CPU, for UPS_REAL_BYTES. */
#ifndef UPS_NEIGHBORS_LANES_SIMD_H
#define UPS_NEIGHBORS_LANES_SIMD_H

#include "cpu/simd/target.h"
#include "generic/prelude.h"

#if UPS_REAL_BYTES == 4
typedef float ups_real;
typedef int32_t ups_real_bits;
#define UPS_REALS      f32
#define UPS_MATH(name) name##f
#define PACKED(name)   name##_ps
#define PACKED_COMPARE _mm512_cmp_ps_mask
#else
typedef double ups_real;
typedef int64_t ups_real_bits;
#define UPS_REALS      f64
#define UPS_MATH(name) name
#define PACKED(name)   name##_pd
#define PACKED_COMPARE _mm512_cmp_pd_mask
#endif

#if defined(UPS_X86)
#define X86(name) UPS_X86(name)
#elif defined(__x86_64__)
#define X86(name) UPS_PASTE(_mm_, name)
#endif

/* The compiler unrolls short loops by itself, and must not unroll those of a run-time space. */
#define UPS_UNROLLED

typedef ups_real ups_lanes __attribute__((vector_size(UPS_VECTOR_BYTES)));
typedef ups_real_bits lane_bits __attribute__((vector_size(UPS_VECTOR_BYTES)));

enum { LANES = UPS_VECTOR_BYTES / UPS_REAL_BYTES, ID_LANES = UPS_VECTOR_BYTES / 4 };

UPS_INLINE ups_lanes ups_load(const ups_real *from)
{
    ups_lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

UPS_INLINE ups_lanes ups_spread(ups_real number)
{
    return number - (ups_lanes){0};
}

UPS_INLINE ups_lanes ups_magnitude(ups_lanes a)
{
    return (ups_lanes)((lane_bits)a & ~(lane_bits)ups_spread((ups_real)-0.0));
}

#if defined(X86)
#define ups_lesser(a, b)  ((ups_lanes)X86(PACKED(min))(a, b))
#define ups_greater(a, b) ((ups_lanes)X86(PACKED(max))(a, b))
#define ups_root(a)       ((ups_lanes)X86(PACKED(sqrt))(a))
#else
UPS_INLINE ups_lanes ups_lesser(ups_lanes a, ups_lanes b)
{
    return (ups_lanes)(((lane_bits)a & (a < b)) | ((lane_bits)b & ~(a < b)));
}

UPS_INLINE ups_lanes ups_greater(ups_lanes a, ups_lanes b)
{
    return -ups_lesser(-a, -b);
}

UPS_INLINE ups_lanes ups_root(ups_lanes a)
{
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = UPS_MATH(sqrt)(a[lane]);
    return a;
}
#endif

/* These two give a bit for each lane. */
UPS_INLINE uint32_t lanes_below(ups_lanes a, ups_real bound, bool or_equal)
{
#if defined(__AVX512F__)
    return or_equal ? PACKED_COMPARE(a, ups_spread(bound), _CMP_LE_OQ)
                    : PACKED_COMPARE(a, ups_spread(bound), _CMP_LT_OQ);
#elif defined(X86)
    return (uint32_t)X86(PACKED(movemask))((ups_lanes)(or_equal ? a <= bound : a < bound));
#else
    uint32_t mask = 0;
    for (int lane = 0; lane < LANES; lane++)
        mask |= (uint32_t)(or_equal ? a[lane] <= bound : a[lane] < bound) << lane;
    return mask;
#endif
}

/* Those whose ids are among the `count` from `first` on. */
UPS_INLINE uint32_t ids_among(const uint32_t *ids, uint32_t first, uint32_t count)
{
    typedef uint32_t words __attribute__((vector_size(UPS_VECTOR_BYTES)));
    words after;
    memcpy(&after, ids, sizeof after);
    after -= first;
#if defined(__AVX512F__)
    return _mm512_cmplt_epu32_mask((__m512i)after, _mm512_set1_epi32((int)count));
#elif defined(X86)
    typedef float signs __attribute__((vector_size(UPS_VECTOR_BYTES)));
    return (uint32_t)X86(movemask_ps)((signs)(after < count));
#else
    uint32_t mask = 0;
    for (int lane = 0; lane < ID_LANES; lane++)
        mask |= (uint32_t)(after[lane] < count) << lane;
    return mask;
#endif
}

#endif
