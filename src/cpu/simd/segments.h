/*
 * Folds a block's segments with a built-in operator; operator.h lists the parameters. A segment of
 * up to a vector's length takes one masked load, so short ones of mixed lengths take the same path.
 */

UPS_INLINE UPS_T UPS_NAME(value_at)(const UPS_IN_T *in, const UPS_IN_T *other, size_t at)
{
    return other ? (UPS_T)(1U * (UPS_T)in[at] * (UPS_T)other[at]) : (UPS_T)in[at];
}

UPS_INLINE UPS_T UPS_NAME(join_values)(UPS_T a, UPS_T b, const void *params)
{
    (void)params;
#if UPS_OP != UPS_OP_MIN && UPS_OP != UPS_OP_MAX
    return (UPS_T)UPS_APPLY(1U * a, b);
#else
    const UPS_T first = (UPS_OP == UPS_OP_MIN ? a < b : b < a) ? a : b;
    const UPS_T second = (UPS_OP == UPS_OP_MIN ? b < a : a < b) ? b : a;
    /* As for vectors: if neither wins their bits are ORed, with the signs flipped for max. */
    union {
        UPS_T value;
        UPS_PASTE(ups_mask_, UPS_SIZE) bits;
    } x = {first}, y = {second}, flip = {(UPS_T)(UPS_OP == UPS_OP_MIN ? 0.0 : -0.0)};
    x.bits = ((x.bits ^ flip.bits) | (y.bits ^ flip.bits)) ^ flip.bits;
    return UPS_IS_FLOAT ? x.value : first;
#endif
}

#define UPS_EMPTY(cuts, c) UPS_IDENTITY
#include "cpu/serial_loops.h"
#undef UPS_EMPTY

#define UPS_V(f)           UPS_NAME(narrow_##f)
#define UPS_ROTATED(v, by) UPS_SHUFFLE(v, v, UPS_SCAN_LANES, by, 1)

UPS_INLINE UPS_T UPS_NAME(fold_segment)(const UPS_IN_T *in, size_t count)
{
    enum { LANES = UPS_SCAN_LANES };
    const UPS_V(mask) lanes = {UPS_PASTE(UPS_LANES_, UPS_SCAN_LANES)(0, 1)};
    const size_t whole = count > 0 ? (count - 1) / LANES * LANES : 0;
    const UPS_V(mask) inside = lanes < (UPS_PASTE(ups_mask_, UPS_SIZE))(count - whole);
    UPS_V(vector) sums = UPS_V(splat)(UPS_IDENTITY);
    size_t at = 0;
    for (; at + 4 * LANES <= whole; at += 4 * LANES) {
        ups_prefetch_ahead(in + at, 4 * LANES * sizeof *in);
        const UPS_V(vector) upper =
            UPS_V(combine)(UPS_V(load)(in + at), UPS_V(load)(in + at + LANES));
        const UPS_V(vector) lower =
            UPS_V(combine)(UPS_V(load)(in + at + 2 * LANES), UPS_V(load)(in + at + 3 * LANES));
        sums = UPS_V(combine)(sums, UPS_V(combine)(upper, lower));
    }
#pragma GCC unroll 1
    for (; at < whole; at += LANES) {
        ups_prefetch_ahead(in + at, 1);
        sums = UPS_V(combine)(sums, UPS_V(load)(in + at));
    }
    ups_prefetch_ahead(in + whole, 1);
    sums = UPS_V(choose)(inside, UPS_V(combine)(sums, UPS_V(load)(in + whole)), sums);
#if UPS_SCAN_LANES > 8
    sums = UPS_V(combine)(sums, UPS_ROTATED(sums, 8));
#endif
#if UPS_SCAN_LANES > 4
    sums = UPS_V(combine)(sums, UPS_ROTATED(sums, 4));
#endif
#if UPS_SCAN_LANES > 2
    sums = UPS_V(combine)(sums, UPS_ROTATED(sums, 2));
#endif
    return UPS_V(combine)(sums, UPS_ROTATED(sums, 1))[0];
}

static void UPS_NAME(fold_segments)(void *results, const ups_block *block, const ups_cuts *cuts)
{
    UPS_T *totals = results;
    const UPS_IN_T *in = block->in;
    const size_t count = block->count;
    ups_cuts rest = *cuts;
    if (block->components > 1 || block->other) {
        UPS_NAME(fold_serially)(totals, block, cuts, block->components);
        return;
    }
    /* Vectors do not repay the shortest segments, and must not read past the last ones. */
    const UPS_T start = rest.starts ? *(const UPS_T *)rest.start : UPS_IDENTITY;
    size_t first = 0;
    for (; count > 2 * cuts->segments && rest.segments > 0; rest.segments--, rest.at++, totals++) {
        const size_t length = rest.at[1] - rest.at[0];
        if (first + length + UPS_SCAN_LANES > count)
            break;
        UPS_T sum;
        if (UPS_SCAN_LANES * UPS_SIZE < UPS_VECTOR_BYTES &&
            length >= UPS_LONG_SEGMENT * UPS_SCAN_LANES)
            UPS_NAME(fold)(&sum, &(ups_block){.in = in + first, .count = length, .components = 1});
        else
            sum = UPS_NAME(fold_segment)(in + first, length);
        *totals = UPS_NAME(join_values)(start, sum, NULL);
        first += length;
    }
    UPS_NAME(fold_serially)(totals, &(ups_block){.in = in + first}, &rest, 1);
}

#undef UPS_V
#undef UPS_ROTATED
