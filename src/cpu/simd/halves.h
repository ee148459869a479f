/* Conversions of 16-bit floats by x86 instructions, which compilers do not find for themselves. */
#ifndef UPS_CPU_SIMD_HALVES_H
#define UPS_CPU_SIMD_HALVES_H

enum { HALF_LANES = UPS_VECTOR_BYTES / sizeof(float) };

typedef float floats __attribute__((vector_size(UPS_VECTOR_BYTES)));

UPS_INLINE size_t float_size(ups_type type)
{
    return type == UPS_F64 ? sizeof(double) : type == UPS_F32 ? sizeof(float) : sizeof(ups_f16);
}

UPS_INLINE floats read_floats(const void *from, ups_type type)
{
    floats values;
    ups_half_ints bits;
    if (type == UPS_F64) {
        for (int lane = 0; lane < HALF_LANES; lane++)
            values[lane] = ups_float_of(ups_round_to_odd(((const double *)from)[lane]));
        return values;
    }
    if (type == UPS_F32)
        return UPS_X86(loadu_ps)(from);
    memcpy(&bits, from, sizeof bits);
    if (type == UPS_F16)
        return UPS_X86(cvtph_ps)(bits);
    return (floats)UPS_X86(slli_epi32)(UPS_X86(cvtepu16_epi32)(bits), 16);
}

/* These read as many as make a vector of doubles. */
UPS_INLINE ups_half_floats read_few_f16(const void *from)
{
#ifdef __AVX512F__
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
#else
    return _mm_cvtph_ps(_mm_loadl_epi64(from));
#endif
}

UPS_INLINE ups_half_floats read_few_bf16(const void *from)
{
#ifdef __AVX512F__
    /* Each 16-byte lane has all eight, and picks its four without crossing to the other. */
    const __m256i picks = _mm256_setr_epi32(0x0100ffff, 0x0302ffff, 0x0504ffff, 0x0706ffff,
                                            0x0908ffff, 0x0b0affff, 0x0d0cffff, 0x0f0effff);
    return (__m256)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(from)), picks);
#else
    return (__m128)_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadl_epi64(from));
#endif
}

UPS_INLINE void write_floats(void *to, ups_type type, floats values)
{
    if (type == UPS_F64) {
        ups_half_floats parts[2];
        memcpy(parts, &values, sizeof parts);
        UPS_X86(storeu_pd)(to, UPS_X86(cvtps_pd)(parts[0]));
        UPS_X86(storeu_pd)((double *)to + HALF_LANES / 2, UPS_X86(cvtps_pd)(parts[1]));
    } else if (type == UPS_F32) {
        UPS_X86(storeu_ps)(to, values);
    } else {
        const ups_half_ints bits = UPS_X86(cvtps_ph)(values, _MM_FROUND_TO_NEAREST_INT);
        memcpy(to, &bits, sizeof bits);
    }
}

/* The last values take the same instructions, so that a NaN's bits do not depend on its place. */
UPS_INLINE void convert_floats(char *to, ups_type to_type, const char *from, ups_type from_type,
                               size_t count)
{
    const size_t to_size = float_size(to_type);
    const size_t from_size = float_size(from_type);
    size_t i = 0;
    for (; i + HALF_LANES <= count; i += HALF_LANES) {
        ups_prefetch_ahead(from + i * from_size, from_size == sizeof(ups_f16));
        write_floats(to + i * to_size, to_type, read_floats(from + i * from_size, from_type));
    }
    if (i < count) {
        double last[HALF_LANES] = {0};
        memcpy(last, from + i * from_size, (count - i) * from_size);
        write_floats(last, to_type, read_floats(last, from_type));
        memcpy(to + i * to_size, last, (count - i) * to_size);
    }
}

/* Returns false for a pair of types that needs no such help. */
static bool convert_halves(void *to, ups_type to_type, const void *from, ups_type from_type,
                           size_t count)
{
    if (from_type == UPS_F16 && to_type == UPS_F32)
        convert_floats(to, UPS_F32, from, UPS_F16, count);
    else if (from_type == UPS_F16 && to_type == UPS_F64)
        convert_floats(to, UPS_F64, from, UPS_F16, count);
    else if (from_type == UPS_BF16 && to_type == UPS_F64)
        convert_floats(to, UPS_F64, from, UPS_BF16, count);
    else if (from_type == UPS_F32 && to_type == UPS_F16)
        convert_floats(to, UPS_F16, from, UPS_F32, count);
    else if (from_type == UPS_F64 && to_type == UPS_F16)
        convert_floats(to, UPS_F16, from, UPS_F64, count);
    else
        return false;
    return true;
}

#endif
