/*
 * Folds a block with a built-in operator; operator.h lists the parameters. The values are read as
 * rows of one vector for each component, which is a whole number of items, so that each lane keeps
 * to one component. The lanes are folded in halves at the end.
 */

#define UPS_LANES (UPS_VECTOR_BYTES / UPS_SIZE)
#define UPS_V(f)  UPS_NAME(wide_##f)
#include "cpu/simd/vector.h"

UPS_INLINE UPS_V(vector) UPS_NAME(term)(const UPS_IN_T *in, const UPS_IN_T *other, size_t at)
{
    const UPS_V(vector) values = UPS_V(load)(in + at);
    return other ? values * UPS_V(load)(other + at) : values;
}

/* As `combine`. Widening floats keeps the adders busy, so their sums go to the multipliers. */
UPS_INLINE UPS_V(vector) UPS_NAME(add_up)(UPS_V(vector) a, UPS_V(vector) b)
{
#if defined(__AVX512F__) && defined(UPS_WIDEN) && UPS_IS_FLOAT
    return _mm512_fmadd_pd(a, UPS_V(splat)(1), b);
#else
    return UPS_V(combine)(a, b);
#endif
}

/* A product of widened floats is exact, so fusing it with the addition changes nothing. */
UPS_INLINE UPS_V(vector)
    UPS_NAME(two_terms)(const UPS_IN_T *in, const UPS_IN_T *other, size_t at, size_t apart)
{
    const UPS_V(vector) second = UPS_NAME(term)(in, other, at + apart);
#if defined(__AVX512F__) && defined(UPS_WIDEN) && UPS_IS_FLOAT
    if (other)
        return _mm512_fmadd_pd(UPS_V(load)(in + at), UPS_V(load)(other + at), second);
#endif
    return UPS_NAME(add_up)(UPS_NAME(term)(in, other, at), second);
}

UPS_INLINE void UPS_NAME(clear)(UPS_V(vector) * totals, size_t columns)
{
    for (size_t column = 0; column <= columns; column++)
        totals[column] = UPS_V(splat)(UPS_IDENTITY);
}

/* Takes in the four rows that start at value `first`. */
UPS_INLINE void UPS_NAME(absorb_rows)(UPS_V(vector) * totals, size_t columns, const UPS_IN_T *in,
                                      const UPS_IN_T *other, size_t first)
{
    enum { LANES = UPS_VECTOR_BYTES / UPS_SIZE };
    const size_t row = columns * LANES;
    for (size_t column = 0; column < columns; column++) {
        const size_t at = first + column * LANES;
        ups_prefetch_ahead(in + first + 4 * column * LANES, 4 * LANES * sizeof *in);
        if (other)
            ups_prefetch_ahead(other + first + 4 * column * LANES, 4 * LANES * sizeof *in);
        const UPS_V(vector) upper = UPS_NAME(two_terms)(in, other, at, row);
        const UPS_V(vector) lower = UPS_NAME(two_terms)(in, other, at + 2 * row, row);
        totals[column] = UPS_V(combine)(totals[column], UPS_NAME(add_up)(upper, lower));
    }
}

/* Takes in the values from `first` on, and folds the lanes into one item. */
static void UPS_NAME(conclude)(void *total, UPS_V(vector) * totals, const ups_block *block,
                               size_t first)
{
    enum { LANES = UPS_VECTOR_BYTES / UPS_SIZE };
    const size_t columns = block->components;
    const size_t values = block->count * block->components;
    const UPS_IN_T *in = block->in;
    const UPS_IN_T *other = UPS_OP == UPS_OP_SUM ? block->other : NULL;
    size_t next = 0;
    for (; first + LANES <= values; first += LANES) {
        ups_prefetch_ahead(in + first, 1);
        totals[next] = UPS_V(combine)(totals[next], UPS_NAME(term)(in, other, first));
        next = next + 1 < columns ? next + 1 : 0;
    }
    if (first < values) {
        UPS_IN_T last[LANES];
        UPS_IN_T other_last[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            last[lane] = UPS_INPUT_OF(UPS_IDENTITY);
            other_last[lane] = UPS_INPUT_OF(1);
        }
        memcpy(last, in + first, (values - first) * sizeof *in);
        if (other)
            memcpy(other_last, other + first, (values - first) * sizeof *in);
        totals[next] =
            UPS_V(combine)(totals[next], UPS_NAME(term)(last, other ? other_last : NULL, 0));
    }

    for (size_t half = columns * LANES / 2; half >= block->components; half /= 2) {
        for (size_t column = 0; column * LANES < half; column++) {
            UPS_V(vector) upper;
            memcpy(&upper, (UPS_T *)&totals[column] + half, sizeof upper);
            totals[column] = UPS_V(combine)(totals[column], upper);
        }
    }
    memcpy(total, totals, block->components * UPS_SIZE);
}

/* Takes in as many rows as go by fours, and returns the number of values. */
UPS_INLINE size_t UPS_NAME(absorb)(UPS_V(vector) * totals, size_t columns, const UPS_IN_T *in,
                                   const UPS_IN_T *other, size_t values)
{
    const size_t step = 4 * columns * (UPS_VECTOR_BYTES / UPS_SIZE);
    size_t first = 0;
    for (; first + step <= values; first += step)
        UPS_NAME(absorb_rows)(totals, columns, in, other, first);
    return first;
}

static void UPS_NAME(fold)(void *total, const ups_block *block)
{
    const size_t columns = block->components;
    const size_t values = block->count * columns;
    const UPS_IN_T *other = UPS_OP == UPS_OP_SUM ? block->other : NULL;
    UPS_V(vector) totals[UPS_MAX_COMPONENTS + 1];
    UPS_NAME(clear)(totals, columns);
    size_t done = 0;
    if (columns == 1) {
        const UPS_IN_T *in = block->in;
        UPS_V(vector) sum = totals[0]; /* It can stay in a register. */
#if UPS_OP == UPS_OP_MIN || UPS_OP == UPS_OP_MAX
        /* Values may be taken twice, so the loads can go on from the start of a cache line. */
        if (values >= UPS_VECTOR_BYTES / UPS_SIZE) {
            sum = UPS_V(load)(in);
            done = -(uintptr_t)in % UPS_VECTOR_BYTES / UPS_SIZE;
        }
#endif
        done += other ? UPS_NAME(absorb)(&sum, 1, in, other, values)
                      : UPS_NAME(absorb)(&sum, 1, in + done, NULL, values - done);
        totals[0] = sum;
    } else {
        done = UPS_NAME(absorb)(totals, columns, block->in, other, values);
    }
    UPS_NAME(conclude)(total, totals, block, done);
#if (UPS_OP == UPS_OP_MIN || UPS_OP == UPS_OP_MAX) && UPS_IS_FLOAT
    /* A NaN picks up bits from the values that it meets, which depend on the address. */
    if (columns == 1 && isnan(*(UPS_T *)total))
        *(UPS_T *)total = NAN;
#endif
}

#if UPS_OP == UPS_OP_MIN
#define UPS_MAX_NAME(f) UPS_PASTE(f##_max_, UPS_T)

static void UPS_NAME(fold_extremes)(void *low, void *high, const ups_block *block)
{
    const size_t columns = block->components;
    const size_t step = 4 * columns * (UPS_VECTOR_BYTES / UPS_SIZE);
    const size_t values = block->count * block->components;
    const UPS_IN_T *in = block->in;
    UPS_V(vector) lows[UPS_MAX_COMPONENTS + 1];
    UPS_V(vector) highs[UPS_MAX_COMPONENTS + 1];
    UPS_NAME(clear)(lows, columns);
    UPS_MAX_NAME(clear)(highs, columns);
    size_t first = 0;
    for (; first + step <= values; first += step) {
        UPS_NAME(absorb_rows)(lows, columns, in, NULL, first);
        UPS_MAX_NAME(absorb_rows)(highs, columns, in, NULL, first);
    }
    UPS_NAME(conclude)(low, lows, block, first);
    UPS_MAX_NAME(conclude)(high, highs, block, first);
}

#undef UPS_MAX_NAME
#endif

#if UPS_OP == UPS_OP_MIN || UPS_OP == UPS_OP_MAX
UPS_INLINE UPS_V(mask) UPS_NAME(matches)(UPS_V(vector) values, UPS_T target)
{
    return UPS_IS_FLOAT && isnan((double)target) ? ~(values <= UPS_HIGHEST) : values == target;
}

/* A bit for the first byte of each match, among up to a vector of values. */
UPS_INLINE uint64_t UPS_NAME(mark_matches)(const UPS_T *in, size_t count, UPS_T target)
{
    const uint64_t present = UINT64_MAX >> (64 - count * UPS_SIZE);
#ifdef __AVX512F__
    const UPS_V(vector) values = (UPS_V(vector))_mm512_maskz_loadu_epi8(present, in);
#else
    UPS_V(vector) values = {0};
    if (count * UPS_SIZE == sizeof values)
        values = UPS_V(load)(in);
    else
        memcpy(&values, in, count * UPS_SIZE);
#endif
    const UPS_V(mask) hits = UPS_NAME(matches)(values, target);
    return ups_vector_marks(&hits) & present & UINT64_MAX / ((1U << UPS_SIZE) - 1);
}

static size_t UPS_NAME(find)(const ups_block *block, size_t c, const void *value)
{
    enum { LANES = UPS_VECTOR_BYTES / UPS_SIZE, STEP = 4 * LANES };
    const UPS_T *in = block->in;
    const UPS_T target = *(const UPS_T *)value;
    const size_t components = block->components;
    const size_t values = block->count * components;

    for (size_t i = 0; i < values; i += STEP) {
        if (i + STEP <= values) {
            UPS_V(mask) hits = {0};
            for (size_t at = i; at < i + STEP; at += LANES)
                hits |= UPS_NAME(matches)(UPS_V(load)(in + at), target);
            if (!ups_vector_marks(&hits))
                continue;
        }
        for (size_t at = i; at < i + STEP && at < values; at += LANES) {
            const size_t count = values - at < LANES ? values - at : LANES;
            for (uint64_t marks = UPS_NAME(mark_matches)(in + at, count, target); marks;
                 marks &= marks - 1) {
                const size_t found = at + (size_t)__builtin_ctzll(marks) / UPS_SIZE;
                if (components == 1)
                    return found;
                if (found % components == c)
                    return found / components;
            }
        }
    }
    return block->count;
}
#endif

#undef UPS_V
