#include "values.h"

#include <math.h>
#include <string.h>

/* SplitMix64. */
uint64_t bench_random_bits(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* A value is made from the top `width` bits. */
static uint64_t bits_of(bench_data data, size_t index, size_t count, size_t width)
{
    if (data == BENCH_SORTED || data == BENCH_REVERSED)
        return (data == BENCH_SORTED ? index : count - 1 - index) * (UINT64_MAX / count);
    const uint64_t bits = bench_random_bits(data == BENCH_CONSTANT ? 0 : index);
    if (data == BENCH_FEW)
        return bench_random_bits(bits % 16);
    if (data == BENCH_SMALL)
        return bits % (1 << 20) << (64 - width);
    if (data == BENCH_NESTED)
        return bits >> bench_random_bits(~index) % width;
    /* The kth of 2^24 values has a chance near 1 / k. */
    return data == BENCH_ZIPF ? bench_random_bits((uint64_t)exp2((double)bits * 0x1p-64 * 24))
                              : bits;
}

/* Box and Muller's method. */
static double normal_of(uint64_t bits)
{
    const double unit = (double)(bench_random_bits(bits) | 1) * 0x1p-64;
    return sqrt(-2 * log(unit)) * cos(M_PI * (double)bits * 0x1p-63);
}

void bench_fill(void *values, ups_type type, size_t count, bench_data data)
{
    const size_t size = ups_type_size(type);
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = bits_of(data, i, count, 8 * size);
        if (data == BENCH_NORMAL && type == UPS_F64)
            ((double *)values)[i] = normal_of(bits);
        else if (data == BENCH_NORMAL && type == UPS_F32)
            ((float *)values)[i] = (float)normal_of(bits);
        else if (type == UPS_F64)
            ((double *)values)[i] = (double)(bits >> 11) * 0x1p-53;
        else if (type == UPS_F32)
            ((float *)values)[i] = (float)(bits >> 40) * 0x1p-24F;
        else if (type == UPS_F16)
            ((uint16_t *)values)[i] = (uint16_t)(0x400 + (bits >> 54));
        else if (size == 8)
            ((uint64_t *)values)[i] = bits;
        else if (size == 4)
            ((uint32_t *)values)[i] = (uint32_t)(bits >> 32);
        else if (size == 2)
            ((uint16_t *)values)[i] = (uint16_t)(bits >> 48);
        else
            ((uint8_t *)values)[i] = (uint8_t)(bits >> 56);
    }
}

static double float_at(const void *values, ups_type type, size_t i)
{
    if (type == UPS_F64)
        return ((const double *)values)[i];
    if (type == UPS_F32)
        return ((const float *)values)[i];
    const int bits = ((const uint16_t *)values)[i]; /* A positive, normal f16. */
    return ldexp(0x400 + bits % 0x400, bits / 0x400 - 25);
}

double bench_difference(const void *got, const void *wanted, ups_type type, size_t count)
{
    if (memcmp(got, wanted, count * ups_type_size(type)) == 0)
        return 0;
    if (type < UPS_F16)
        return INFINITY;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        const double a = float_at(got, type, i);
        const double b = float_at(wanted, type, i);
        if (a != b)
            largest = isnan(a) ? INFINITY : fmax(largest, fabs(a - b) / fabs(b));
    }
    return largest;
}
