/*
 * Uniform and normal floats from random bits. Only operations that IEEE 754 defines exactly are
 * used, so every device gives the same numbers, and loops over them vectorize.
 *
 *   UPS_REAL, UPS_BITS   a float type, and the unsigned one of its width
 *   UPS_DIGITS           the bits of its significand
 *   UPS_SQRT, UPS_NAME(f)
 */

UPS_INLINE UPS_REAL UPS_NAME(ups_real_with)(UPS_BITS bits)
{
    UPS_REAL real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

UPS_INLINE UPS_BITS UPS_NAME(ups_bits_of)(UPS_REAL real)
{
    UPS_BITS bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* By Horner's rule, with as many of the terms as the type can tell apart. */
UPS_INLINE UPS_REAL UPS_NAME(ups_series)(const double *terms, int count, UPS_REAL x)
{
    const int used = UPS_DIGITS > 24 ? count : 5;
    UPS_REAL sum = (UPS_REAL)terms[used - 1];
    for (int k = used - 2; k >= 0; k--)
        sum = sum * x + (UPS_REAL)terms[k];
    return sum;
}

/* Of x = m 2^e, with m within a factor of sqrt(2) from 1, by the series of atanh. */
UPS_INLINE UPS_REAL UPS_NAME(ups_minus_two_logs)(UPS_REAL x)
{
    const double terms[] = {4,        4.0 / 3,  4.0 / 5,  4.0 / 7,  4.0 / 9,
                            4.0 / 11, 4.0 / 13, 4.0 / 15, 4.0 / 17, 4.0 / 19};
    const UPS_BITS bits = UPS_NAME(ups_bits_of)(x);
    const UPS_BITS halvings = (UPS_NAME(ups_bits_of)((UPS_REAL)M_SQRT2) - bits) >> (UPS_DIGITS - 1);
    const UPS_REAL m = UPS_NAME(ups_real_with)(bits + (halvings << (UPS_DIGITS - 1)));
    const UPS_REAL s = (1 - m) / (1 + m);
    return (UPS_REAL)(int32_t)halvings * (UPS_REAL)(2 * M_LN2) +
           s * UPS_NAME(ups_series)(terms, 10, s * s);
}

/* The point at this radius, and at `turn` / 2^width of a whole turn. */
UPS_INLINE void UPS_NAME(ups_polar)(UPS_REAL point[2], UPS_REAL radius, UPS_BITS turn)
{
    const double cosine[] = {1,
                             -1.0 / 2,
                             1.0 / 24,
                             -1.0 / 720,
                             1.0 / 40320,
                             -1.0 / 3628800,
                             1.0 / 479001600,
                             -1.0 / 87178291200,
                             1.0 / 20922789888000};
    const double sine[] = {1,
                           -1.0 / 6,
                           1.0 / 120,
                           -1.0 / 5040,
                           1.0 / 362880,
                           -1.0 / 39916800,
                           1.0 / 6227020800,
                           -1.0 / 1307674368000};
    const UPS_BITS half = (UPS_BITS)1 << (8 * sizeof turn - 1);
    const UPS_BITS nearest = turn + half / 4; /* Its top two bits are the nearest quarter turn. */
    const UPS_REAL angle = UPS_NAME(ups_signed_fraction)(turn << 2) * (UPS_REAL)M_PI_2;
    const UPS_REAL along = UPS_NAME(ups_series)(cosine, 9, angle * angle);
    const UPS_REAL across = UPS_NAME(ups_series)(sine, 8, angle * angle) * angle;
    radius = UPS_NAME(ups_real_with)(UPS_NAME(ups_bits_of)(radius) ^ (nearest & half));
    point[0] = radius * (nearest & half / 2 ? -across : along);
    point[1] = radius * (nearest & half / 2 ? along : across);
}

/* By Box and Muller's transform. */
UPS_INLINE void UPS_NAME(ups_normals)(ups_random_law law, char *out, const char *bits, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 2 * sizeof(UPS_BITS)) {
        UPS_BITS length;
        UPS_BITS turn;
        memcpy(&length, bits + at, sizeof length);
        memcpy(&turn, bits + at + sizeof length, sizeof turn);
        const UPS_REAL square = UPS_NAME(ups_minus_two_logs)(UPS_NAME(ups_fraction)(length));
        UPS_REAL point[2];
        UPS_NAME(ups_polar)(point, UPS_SQRT(square) * (UPS_REAL)law.scale, turn);
        for (size_t k = 0; k < 2; k++) {
            const UPS_REAL item = point[k] + (UPS_REAL)law.start;
            memcpy(out + at + k * sizeof item, &item, sizeof item);
        }
    }
}

UPS_INLINE void UPS_NAME(ups_uniforms)(ups_random_law law, char *out, const char *bits,
                                       size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(UPS_BITS)) {
        UPS_BITS word;
        memcpy(&word, bits + at, sizeof word);
        word >>= 8 * sizeof word - UPS_DIGITS;
        const UPS_REAL steps = UPS_DIGITS > 24 ? (UPS_REAL)(int64_t)word : (UPS_REAL)(int32_t)word;
        const UPS_REAL unit = steps / (UPS_REAL)((UPS_BITS)1 << UPS_DIGITS);
        UPS_REAL item = unit * (UPS_REAL)law.scale + (UPS_REAL)law.start;
        item = item < (UPS_REAL)law.most ? item : (UPS_REAL)law.most;
        memcpy(out + at, &item, sizeof item);
    }
}

#undef UPS_REAL
#undef UPS_BITS
#undef UPS_DIGITS
#undef UPS_SQRT
#undef UPS_NAME
