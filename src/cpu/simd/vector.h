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
#if defined(UPS_WIDEN) && defined(UPS_X86)
    UPS_WIDEN_FROM narrow = {0};
    memcpy(&narrow, from, UPS_LANES * sizeof *from);
    return (UPS_V(vector))UPS_X86(UPS_WIDEN)(narrow);
#else
    UPS_IN_T __attribute__((vector_size(UPS_LANES * sizeof(UPS_IN_T)))) values;
    memcpy(&values, from, sizeof values);
    return __builtin_convertvector(values, UPS_V(vector));
#endif
}

UPS_INLINE UPS_V(vector) UPS_V(combine)(UPS_V(vector) a, UPS_V(vector) b)
{
#if UPS_OP == UPS_OP_SUM
    return a + b;
#elif UPS_OP == UPS_OP_PRODUCT
    return a * b;
#elif UPS_OP == UPS_OP_AND
    return a & b;
#elif UPS_OP == UPS_OP_OR
    return a | b;
#elif UPS_OP == UPS_OP_XOR
    return a ^ b;
#else
    typedef UPS_V(mask) mask;
    const mask a_wins = UPS_OP == UPS_OP_MIN ? a < b : b < a;
#if UPS_IS_FLOAT
    /* If neither wins their bits are ORed, which keeps a NaN, and picks -0; max flips the signs. */
    const mask b_wins = UPS_OP == UPS_OP_MIN ? b < a : a < b;
    const mask flip = (mask)UPS_V(splat)(UPS_OP == UPS_OP_MIN ? 0.0 : -0.0);
    return (UPS_V(vector))(((((mask)a ^ flip) & ~b_wins) | (((mask)b ^ flip) & ~a_wins)) ^ flip);
#else
    return (UPS_V(vector))(((mask)a & a_wins) | ((mask)b & ~a_wins));
#endif
#endif
}

#undef UPS_LANES
