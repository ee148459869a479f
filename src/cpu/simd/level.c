/* Instantiates the built-in loops for the SIMD level that UPS_LEVEL names. */
#include "cpu/level.h"

#include "cpu/simd/heads.h"
#include "cpu/simd/marks.h"
#include "cpu/simd/target.h"
#include "generic/codes.h"
#include "generic/half.h"
#include "runtime/types.h"

#include <stdlib.h>

#ifdef UPS_X86
#include "cpu/simd/halves.h"
#endif

#define UPS_IS_FLOAT    0
#define UPS_IS_UNSIGNED 1

#define UPS_T       uint8_t
#define UPS_SIZE    1
#define UPS_LOWEST  0
#define UPS_HIGHEST UINT8_MAX
#include "cpu/simd/type.h"

#define UPS_T       uint16_t
#define UPS_SIZE    2
#define UPS_LOWEST  0
#define UPS_HIGHEST UINT16_MAX
#include "cpu/simd/type.h"

#define UPS_T       uint32_t
#define UPS_SIZE    4
#define UPS_LOWEST  0
#define UPS_HIGHEST UINT32_MAX
#include "cpu/simd/type.h"

#define UPS_T       uint64_t
#define UPS_SIZE    8
#define UPS_LOWEST  0
#define UPS_HIGHEST UINT64_MAX
#include "cpu/simd/type.h"

#undef UPS_IS_UNSIGNED
#define UPS_IS_UNSIGNED 0

#define UPS_T       int8_t
#define UPS_SIZE    1
#define UPS_LOWEST  INT8_MIN
#define UPS_HIGHEST INT8_MAX
#include "cpu/simd/type.h"

#define UPS_T       int16_t
#define UPS_SIZE    2
#define UPS_LOWEST  INT16_MIN
#define UPS_HIGHEST INT16_MAX
#include "cpu/simd/type.h"

#define UPS_T       int32_t
#define UPS_SIZE    4
#define UPS_LOWEST  INT32_MIN
#define UPS_HIGHEST INT32_MAX
#include "cpu/simd/type.h"

#define UPS_T       int64_t
#define UPS_SIZE    8
#define UPS_LOWEST  INT64_MIN
#define UPS_HIGHEST INT64_MAX
#include "cpu/simd/type.h"

#define UPS_T     uint64_t
#define UPS_OUT_T uint64_t

#define UPS_IN_T       int8_t
#define UPS_WIDEN      cvtepi8_epi64
#define UPS_WIDEN_FROM __m128i
#include "cpu/simd/widening.h"

#define UPS_IN_T       uint8_t
#define UPS_WIDEN      cvtepu8_epi64
#define UPS_WIDEN_FROM __m128i
#include "cpu/simd/widening.h"

#define UPS_IN_T       int16_t
#define UPS_WIDEN      cvtepi16_epi64
#define UPS_WIDEN_FROM __m128i
#include "cpu/simd/widening.h"

#define UPS_IN_T       uint16_t
#define UPS_WIDEN      cvtepu16_epi64
#define UPS_WIDEN_FROM __m128i
#include "cpu/simd/widening.h"

#define UPS_IN_T       int32_t
#define UPS_WIDEN      cvtepi32_epi64
#define UPS_WIDEN_FROM ups_half_ints
#include "cpu/simd/widening.h"

#define UPS_IN_T       uint32_t
#define UPS_WIDEN      cvtepu32_epi64
#define UPS_WIDEN_FROM ups_half_ints
#include "cpu/simd/widening.h"

#undef UPS_T
#undef UPS_OUT_T
#undef UPS_IS_FLOAT
#define UPS_IS_FLOAT 1

#define UPS_T       float
#define UPS_SIZE    4
#define UPS_LOWEST  (-INFINITY)
#define UPS_HIGHEST INFINITY
#include "cpu/simd/type.h"

#define UPS_T       double
#define UPS_SIZE    8
#define UPS_LOWEST  (-HUGE_VAL)
#define UPS_HIGHEST HUGE_VAL
#include "cpu/simd/type.h"

#define UPS_T    ups_f16
#define UPS_READ ups_from_f16
#include "cpu/simd/convert.h"
#undef UPS_T

#define UPS_T    ups_bf16
#define UPS_READ ups_from_bf16
#include "cpu/simd/convert.h"
#undef UPS_T

#ifdef UPS_X86
#define UPS_T     double
#define UPS_OUT_T double

#define UPS_IN_T  ups_f16
#define UPS_HALF  f16
#define UPS_WIDEN cvtps_pd
#include "cpu/simd/widening.h"

#define UPS_IN_T  ups_bf16
#define UPS_HALF  bf16
#define UPS_WIDEN cvtps_pd
#include "cpu/simd/widening.h"

#undef UPS_T
#undef UPS_OUT_T
#define UPS_IF_X86(loops) loops
#else
#define UPS_IF_X86(loops) NULL
#endif

#define UPS_T          double
#define UPS_OUT_T      float
#define UPS_NARROW     cvtpd_ps
#define UPS_IN_T       float
#define UPS_WIDEN      cvtps_pd
#define UPS_WIDEN_FROM ups_half_floats
#include "cpu/simd/widening.h"

static const struct {
    void (*convert)(void *to, ups_type to_type, const void *from, size_t count);
    const ups_loops *const *operators;
    const ups_loops *const *wrapping_operators;
    const ups_loops *widening_sum;
} types[] = {
    [UPS_I8] = {convert_int8_t, operators_int8_t, operators_uint8_t, &loops_widening_int8_t},
    [UPS_U8] = {convert_uint8_t, operators_uint8_t, NULL, &loops_widening_uint8_t},
    [UPS_I16] = {convert_int16_t, operators_int16_t, operators_uint16_t, &loops_widening_int16_t},
    [UPS_U16] = {convert_uint16_t, operators_uint16_t, NULL, &loops_widening_uint16_t},
    [UPS_I32] = {convert_int32_t, operators_int32_t, operators_uint32_t, &loops_widening_int32_t},
    [UPS_U32] = {convert_uint32_t, operators_uint32_t, NULL, &loops_widening_uint32_t},
    [UPS_I64] = {convert_int64_t, operators_int64_t, operators_uint64_t, NULL},
    [UPS_U64] = {convert_uint64_t, operators_uint64_t, NULL, NULL},
    [UPS_F16] = {convert_ups_f16, NULL, NULL, UPS_IF_X86(&loops_widening_ups_f16)},
    [UPS_BF16] = {convert_ups_bf16, NULL, NULL, UPS_IF_X86(&loops_widening_ups_bf16)},
    [UPS_F32] = {convert_float, operators_float, NULL, &loops_widening_float},
    [UPS_F64] = {convert_double, operators_double, NULL, NULL},
};

static const ups_loops *loops(ups_op fold, ups_type in, ups_type acc)
{
    if (ups_same_bits(in, acc)) {
        const ups_loops *own = types[acc].operators[fold];
        return own ? own : types[acc].wrapping_operators[fold];
    }
    const bool widens = ups_type_size(acc) == 8 && ups_is_float(in) == ups_is_float(acc);
    return fold == UPS_SUM && widens ? types[in].widening_sum : NULL;
}

static void convert(void *to, ups_type to_type, const void *from, ups_type from_type, size_t count)
{
#ifdef UPS_X86
    if (convert_halves(to, to_type, from, from_type, count))
        return;
#endif
    types[from_type].convert(to, to_type, from, count);
}

#define UPS_DEFINE_IOTA(word)                                                                      \
    static void iota_##word(void *to, uint64_t start, uint64_t step, size_t count)                 \
    {                                                                                              \
        word value = (word)start;                                                                  \
        for (size_t i = 0; step == 0 && i < count; i++)                                            \
            memcpy((char *)to + i * sizeof value, &value, sizeof value);                           \
        for (size_t i = 0; step != 0 && i < count; i++, value += (word)step)                       \
            memcpy((char *)to + i * sizeof value, &value, sizeof value);                           \
    }

UPS_DEFINE_IOTA(uint8_t)
UPS_DEFINE_IOTA(uint16_t)
UPS_DEFINE_IOTA(uint32_t)
UPS_DEFINE_IOTA(uint64_t)

static void iota(void *to, size_t size, uint64_t start, uint64_t step, size_t count)
{
    (size == 1   ? iota_uint8_t
     : size == 2 ? iota_uint16_t
     : size == 4 ? iota_uint32_t
                 : iota_uint64_t)(to, start, step, count);
}

static void real_iota(double *to, double start, double step, size_t first, size_t count)
{
    for (int i = 0; i < (int)count; i++)
        to[i] = start + step * ((double)first + i);
}

static void stream(void *to, const void *from, size_t bytes)
{
    size_t done = 0;
#ifdef UPS_STREAM_STORE
    /* Only whole cache lines: a streaming store to part of one is slower than a plain store. */
    enum { LINE = 64 };
    done = -(uintptr_t)to % LINE < bytes ? -(uintptr_t)to % LINE : bytes;
    memcpy(to, from, done);
    for (const size_t end = done + (bytes - done) / LINE * LINE; done < end;
         done += UPS_VECTOR_BYTES) {
        ups_stream_vector values;
        memcpy(&values, (const char *)from + done, sizeof values);
        UPS_STREAM_STORE((ups_stream_vector *)((char *)to + done), values);
    }
#endif
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}

static void finish_streaming(void)
{
#ifdef UPS_STREAM_STORE
    _mm_sfence();
#endif
}

const ups_level UPS_THIS_LEVEL(ups_level) = {loops,     convert, iota,
                                             real_iota, stream,  finish_streaming};
