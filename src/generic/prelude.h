/* The standard C that generic code and users' text can count on. NVRTC has no headers for it. */
#ifndef UPS_GENERIC_PRELUDE_H
#define UPS_GENERIC_PRELUDE_H

#ifndef __CUDACC_RTC__

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UPS_INLINE static inline __attribute__((always_inline, unused))

#else

#define UPS_INLINE static __forceinline__

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;

#define offsetof(type, member) ((size_t) & ((type *)0)->member)

#define restrict __restrict__
#define _Bool bool
#define _Alignas alignas
#define _Alignof alignof
#define _Static_assert static_assert

#define INT8_MIN   (-128)
#define INT8_MAX   127
#define UINT8_MAX  255
#define INT16_MIN  (-32768)
#define INT16_MAX  32767
#define UINT16_MAX 65535
#define INT32_MIN  (-INT32_MAX - 1)
#define INT32_MAX  2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN  (-INT64_MAX - 1)
#define INT64_MAX  9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
#define SIZE_MAX   UINT64_MAX
#define CHAR_BIT   8
#define SCHAR_MIN  INT8_MIN
#define SCHAR_MAX  INT8_MAX
#define UCHAR_MAX  UINT8_MAX
#define SHRT_MIN   INT16_MIN
#define SHRT_MAX   INT16_MAX
#define USHRT_MAX  UINT16_MAX
#define INT_MIN    INT32_MIN
#define INT_MAX    INT32_MAX
#define UINT_MAX   UINT32_MAX
#define LONG_MIN   INT64_MIN
#define LONG_MAX   INT64_MAX
#define ULONG_MAX  UINT64_MAX
#define LLONG_MIN  INT64_MIN
#define LLONG_MAX  INT64_MAX
#define ULLONG_MAX UINT64_MAX

#define INT32_C(n)  n
#define UINT32_C(n) n##U
#define INT64_C(n)  n##L
#define UINT64_C(n) n##UL

#define FLT_MIN     0x1p-126F
#define FLT_MAX     0x1.fffffep127F
#define FLT_EPSILON 0x1p-23F
#define DBL_MIN     0x1p-1022
#define DBL_MAX     0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define INFINITY    __builtin_bit_cast(float, 0x7f800000) /* A quotient is left to run time. */
#define HUGE_VALF   INFINITY
#define HUGE_VAL    ((double)INFINITY)
#define NAN         __builtin_bit_cast(float, 0x7fc00000)
#define M_E         2.7182818284590452354
#define M_LN2       0.69314718055994530942
#define M_PI        3.14159265358979323846
#define M_LN10      2.30258509299404568402
#define M_LOG2E     1.4426950408889634074
#define M_LOG10E    0.43429448190325182765
#define M_PI_2      1.57079632679489661923
#define M_PI_4      0.78539816339744830962
#define M_1_PI      0.31830988618379067154
#define M_2_PI      0.63661977236758134308
#define M_SQRT1_2   0.70710678118654752440
#define M_SQRT2     1.41421356237309504880

#endif
#endif
