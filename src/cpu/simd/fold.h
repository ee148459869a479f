/*
 * Folds a block with a built-in operator; operator.h lists the parameters. The values are read as
 * rows of a few vectors, as wide as a whole number of items, so that each lane keeps to one
 * component. The lanes are folded in halves at the end.
 */

#define UPS_LANES (UPS_VECTOR_BYTES / UPS_SIZE)
#define UPS_V(f)  UPS_NAME(wide_##f)
#include "cpu/simd/vector.h"

UPS_INLINE UPS_V(vector) UPS_NAME(term)(const UPS_IN_T *in, const UPS_IN_T *other, size_t at)
{
    const UPS_V(vector) values = UPS_V(load)(in + at);
    return other ? values * UPS_V(load)(other + at) : values;
}

UPS_INLINE void UPS_NAME(fold_rows)(UPS_V(vector) * totals, size_t columns, const UPS_IN_T *in,
                                    const UPS_IN_T *other, size_t values)
{
    enum { LANES = UPS_VECTOR_BYTES / UPS_SIZE };
    const size_t row = columns * LANES;
    size_t i = 0;
    for (; i + 4 * row <= values; i += 4 * row) {
        for (size_t column = 0; column < columns; column++) {
            const size_t at = i + column * LANES;
            const UPS_V(vector) upper =
                UPS_V(combine)(UPS_NAME(term)(in, other, at), UPS_NAME(term)(in, other, at + row));
            const UPS_V(vector) lower = UPS_V(combine)(UPS_NAME(term)(in, other, at + 2 * row),
                                                       UPS_NAME(term)(in, other, at + 3 * row));
            totals[column] = UPS_V(combine)(totals[column], UPS_V(combine)(upper, lower));
        }
    }

    size_t column = 0;
    for (; i + LANES <= values; i += LANES) {
        totals[column] = UPS_V(combine)(totals[column], UPS_NAME(term)(in, other, i));
        column = column + 1 < columns ? column + 1 : 0;
    }
    if (i == values)
        return;
    UPS_IN_T last[LANES];
    UPS_IN_T other_last[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        last[lane] = UPS_IDENTITY;
        other_last[lane] = 1;
    }
    memcpy(last, in + i, (values - i) * sizeof *in);
    if (other)
        memcpy(other_last, other + i, (values - i) * sizeof *in);
    totals[column] =
        UPS_V(combine)(totals[column], UPS_NAME(term)(last, other ? other_last : NULL, 0));
}

static void UPS_NAME(fold)(void *total, const ups_block *block)
{
    enum { LANES = UPS_VECTOR_BYTES / UPS_SIZE };
    const size_t components = block->components;
    const size_t columns = components <= 2 ? 4 : components;
    const size_t values = block->count * components;
    UPS_V(vector) totals[UPS_MAX_COMPONENTS + 1];
    for (size_t column = 0; column <= columns; column++)
        totals[column] = UPS_V(splat)(UPS_IDENTITY);

    if (UPS_OP == UPS_OP_SUM && block->other)
        UPS_NAME(fold_rows)(totals, columns, block->in, block->other, values);
    else
        UPS_NAME(fold_rows)(totals, columns, block->in, NULL, values);

    for (size_t half = columns * LANES / 2; half >= components; half /= 2) {
        for (size_t column = 0; column * LANES < half; column++) {
            UPS_V(vector) upper;
            memcpy(&upper, (UPS_T *)&totals[column] + half, sizeof upper);
            totals[column] = UPS_V(combine)(totals[column], upper);
        }
    }
    memcpy(total, totals, components * UPS_SIZE);
}

#if UPS_OP == UPS_OP_MIN || UPS_OP == UPS_OP_MAX
static size_t UPS_NAME(find)(const ups_block *block, size_t c, const void *value)
{
    enum { LANES = UPS_VECTOR_BYTES / UPS_SIZE, STEP = 4 * LANES };
    const UPS_T *in = block->in;
    const UPS_T target = *(const UPS_T *)value;
    const bool nan = UPS_IS_FLOAT && isnan((double)target);
    const size_t values = block->count * block->components;

    for (size_t i = 0; i < values; i += STEP) {
        if (i + STEP <= values) {
            UPS_V(mask) hits = {0};
            for (size_t at = i; at < i + STEP; at += LANES) {
                const UPS_V(vector) read = UPS_V(load)(in + at);
                hits |= nan ? ~(read <= UPS_HIGHEST) : read == target;
            }
            if (!any_bit_set(&hits))
                continue;
        }
        for (size_t at = i; at < i + STEP && at < values; at++)
            if ((nan ? isnan((double)in[at]) : in[at] == target) && at % block->components == c)
                return at / block->components;
    }
    return block->count;
}
#endif

#undef UPS_V
