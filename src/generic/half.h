/*
 * The 16-bit floats. Narrowing rounds once, to the nearest and ties to even. The portable forms
 * have no branches, so that loops over them vectorise.
 */
#ifndef UPS_GENERIC_HALF_H
#define UPS_GENERIC_HALF_H

#include "generic/prelude.h"

typedef struct ups_f16 {
    uint16_t bits;
} ups_f16;

typedef struct ups_bf16 {
    uint16_t bits;
} ups_bf16;

typedef union ups_pun32 {
    uint32_t bits;
    float value;
} ups_pun32;

UPS_INLINE uint32_t ups_bits_of(float value)
{
    ups_pun32 pun;
    pun.value = value;
    return pun.bits;
}

UPS_INLINE float ups_float_of(uint32_t bits)
{
    ups_pun32 pun;
    pun.bits = bits;
    return pun.value;
}

/*
 * Rounds an inexact value to its odd neighbour of 13 bits, after which a second rounding to 11 or
 * fewer is still right. A float holds that exactly, even among the subnormals of bf16.
 */
UPS_INLINE uint32_t ups_round_to_odd(double value)
{
    const uint64_t dropped = ((uint64_t)1 << 40) - 1;
    union {
        uint64_t bits;
        double value;
    } pun;
    pun.value = value;
    pun.bits = (pun.bits | ((pun.bits & dropped) + dropped)) & ~dropped;
    return ups_bits_of((float)pun.value);
}

UPS_INLINE float ups_from_f16(ups_f16 half)
{
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half.bits));
    return value;
#else
    const uint32_t magnitude = half.bits & 0x7fffU;
    const uint32_t rebias = magnitude >= 0x7c00 ? 224U << 23 : 112U << 23;
    const uint32_t subnormal = ups_bits_of((float)(int32_t)magnitude * 0x1p-24F);
    const uint32_t bits = magnitude < 0x400 ? subnormal : (magnitude << 13) + rebias;
    return ups_float_of(bits | (half.bits & 0x8000U) << 16);
#endif
}

UPS_INLINE ups_f16 ups_to_f16(double value)
{
    ups_f16 half;
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half.bits) : "d"(value));
#else
    const uint32_t bits = ups_round_to_odd(value);
    const uint32_t magnitude = bits & 0x7fffffffU;
    /* A float near one half has the step of a subnormal f16, so the adder does that rounding. */
    const uint32_t subnormal = ups_bits_of(ups_float_of(magnitude) + 0.5F) - ups_bits_of(0.5F);
    const uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint32_t finite = magnitude < ups_bits_of(0x1p-14F) ? subnormal : normal;
    const uint32_t beyond = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    half.bits =
        (uint16_t)((magnitude < ups_bits_of(0x1p16F) ? finite : beyond) | (bits >> 16 & 0x8000));
#endif
    return half;
}

UPS_INLINE float ups_from_bf16(ups_bf16 half)
{
    return ups_float_of((uint32_t)half.bits << 16);
}

UPS_INLINE ups_bf16 ups_to_bf16(double value)
{
    ups_bf16 half;
#if defined(__CUDA_ARCH__) && UPS_SM >= 90
    asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(half.bits) : "d"(value));
#else
    const uint32_t bits = ups_round_to_odd(value);
    const uint32_t rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    half.bits = (uint16_t)((bits & 0x7fffffffU) > 0x7f800000 ? 0x7fc0 : rounded);
#endif
    return half;
}

#endif
