/*
 * A vector of accumulators, and a built-in operator on it. Besides what operator.h lists:
 *
 *   UPS_LANES  values in the vector
 *   UPS_V(f)   this vector's name for f
 */

typedef UPS_T UPS_V(vector) __attribute__((vector_size(UPS_LANES * UPS_SIZE)));
typedef UPS_PASTE(ups_mask_, UPS_SIZE) UPS_V(mask)
    __attribute__((vector_size(UPS_LANES * UPS_SIZE)));

UPS_INLINE UPS_V(vector) UPS_V(splat)(UPS_T value)
{
    return value - (UPS_V(vector)){0}; /* Adding zero would lose the sign of -0. */
}

UPS_INLINE UPS_V(vector) UPS_V(load)(const UPS_IN_T *from)
{
#if defined(UPS_HALF)
    return UPS_X86(cvtps_pd)(UPS_PASTE(read_few_, UPS_HALF)(from));
#elif defined(UPS_WIDEN) && defined(UPS_X86) && UPS_LANES * UPS_SIZE < UPS_VECTOR_BYTES
    return _mm256_cvtps_pd(_mm_loadu_ps(from)); /* Only floats widen into half a vector. */
#elif defined(UPS_WIDEN) && defined(UPS_X86)
    UPS_WIDEN_FROM narrow = {0};
    memcpy(&narrow, from, UPS_LANES * sizeof *from);
    return (UPS_V(vector))UPS_X86(UPS_WIDEN)(narrow);
#else
    UPS_IN_T __attribute__((vector_size(UPS_LANES * sizeof(UPS_IN_T)))) values;
    memcpy(&values, from, sizeof values);
    return __builtin_convertvector(values, UPS_V(vector));
#endif
}

UPS_INLINE UPS_V(vector) UPS_V(choose)(UPS_V(mask) first, UPS_V(vector) a, UPS_V(vector) b)
{
    return (UPS_V(vector))(((UPS_V(mask))a & first) | ((UPS_V(mask))b & ~first));
}

#if UPS_OP == UPS_OP_MIN || UPS_OP == UPS_OP_MAX
/* The bits of `a` where it wins outright, and else those of `b`. */
UPS_INLINE UPS_V(mask) UPS_V(pick)(UPS_V(vector) a, UPS_V(vector) b)
{
#if !defined(UPS_X86) || UPS_LANES * UPS_SIZE != UPS_VECTOR_BYTES ||                               \
    (!UPS_IS_FLOAT && UPS_SIZE == 8 && !defined(__AVX512F__))
    return (UPS_V(mask))UPS_V(choose)(UPS_OP == UPS_OP_MIN ? a < b : b < a, a, b);
#elif !UPS_IS_FLOAT
    const ups_stream_vector x = (ups_stream_vector)a, y = (ups_stream_vector)b;
    return (UPS_V(mask))(UPS_OP == UPS_OP_MIN ? UPS_X86_INTEGER(min_)(x, y)
                                              : UPS_X86_INTEGER(max_)(x, y));
#elif UPS_SIZE == 4
    return (UPS_V(mask))(UPS_OP == UPS_OP_MIN ? UPS_X86(min_ps)(a, b) : UPS_X86(max_ps)(a, b));
#else
    return (UPS_V(mask))(UPS_OP == UPS_OP_MIN ? UPS_X86(min_pd)(a, b) : UPS_X86(max_pd)(a, b));
#endif
}
#endif

UPS_INLINE UPS_V(vector) UPS_V(combine)(UPS_V(vector) a, UPS_V(vector) b)
{
#ifdef UPS_APPLY
    return UPS_APPLY(a, b);
#else
#if UPS_IS_FLOAT
    typedef UPS_V(mask) mask;
    /* If neither wins their bits are ORed, which keeps a NaN, and picks -0; max flips the signs. */
    const mask flip = (mask)UPS_V(splat)(UPS_OP == UPS_OP_MIN ? 0.0 : -0.0);
    const mask first = UPS_V(pick)(a, b), second = UPS_V(pick)(b, a);
#if defined(__AVX512F__) && UPS_LANES * UPS_SIZE == UPS_VECTOR_BYTES
    enum { MAJORITY = 0xe8 }; /* Compilers do not see that one instruction does it. */
    return (UPS_V(vector))_mm512_ternarylogic_epi32((__m512i)first, (__m512i)second, (__m512i)~flip,
                                                    MAJORITY);
#else
    return (UPS_V(vector))(((first ^ flip) | (second ^ flip)) ^ flip);
#endif
#else
    return (UPS_V(vector))UPS_V(pick)(a, b);
#endif
#endif
}

#undef UPS_LANES
