/*
 * Folds a block's segments with a built-in operator; operator.h lists the parameters. Each segment
 * is first folded to one vector, which for a short one takes a masked load. The lanes of many such
 * vectors are then folded together, for two shuffles a segment.
 */

UPS_INLINE UPS_T UPS_NAME(value_at)(const UPS_IN_T *in, const UPS_IN_T *other, size_t at)
{
    return other ? (UPS_T)(1U * UPS_VALUE_OF(in[at]) * UPS_VALUE_OF(other[at]))
                 : UPS_VALUE_OF(in[at]);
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

#define UPS_V(f) UPS_NAME(narrow_##f)
#if UPS_SCAN_LANES * UPS_SIZE == UPS_VECTOR_BYTES
#define UPS_ADD_UP UPS_NAME(add_up)
#else
#define UPS_ADD_UP UPS_V(combine)
#endif

/* Reads a whole vector, and keeps its first `count` lanes. */
UPS_INLINE UPS_V(vector) UPS_NAME(load_first)(const UPS_IN_T *in, size_t count)
{
    ups_prefetch_ahead(in, 1);
    UPS_V(vector) values = UPS_V(load)(in);
#if defined(__AVX512F__) && defined(UPS_WIDEN) && !UPS_IS_FLOAT
    __asm__("" : "+v"(values)); /* GCC 12 crashes if it masks a load of bytes as it widens them. */
#endif
    return UPS_NAME(blend)(ups_first_lanes(count), values, UPS_V(splat)(UPS_IDENTITY));
}

UPS_INLINE UPS_V(vector) UPS_NAME(fold_to_vector)(const UPS_IN_T *in, size_t count)
{
    enum { LANES = UPS_SCAN_LANES };
    if (__builtin_expect(count <= LANES, true))
        return UPS_NAME(load_first)(in, count);
    UPS_V(vector) sums = UPS_V(splat)(UPS_IDENTITY);
    if (LANES * UPS_SIZE < UPS_VECTOR_BYTES && count >= UPS_LONG_SEGMENT * LANES) {
        UPS_T sum;
        UPS_NAME(fold)(&sum, &(ups_block){.in = in, .count = count, .components = 1});
        return UPS_NAME(blend)(1, UPS_V(splat)(sum), sums);
    }
    for (; count > 4 * LANES; count -= 4 * LANES, in += 4 * LANES) {
        ups_prefetch_ahead(in, 4 * LANES * sizeof *in);
        const UPS_V(vector) upper = UPS_ADD_UP(UPS_V(load)(in), UPS_V(load)(in + LANES));
        const UPS_V(vector) lower =
            UPS_ADD_UP(UPS_V(load)(in + 2 * LANES), UPS_V(load)(in + 3 * LANES));
        sums = UPS_V(combine)(sums, UPS_ADD_UP(upper, lower));
    }
#pragma GCC unroll 1
    for (; count > LANES; count -= LANES, in += LANES) {
        ups_prefetch_ahead(in, 1);
        sums = UPS_V(combine)(sums, UPS_V(load)(in));
    }
    return UPS_V(combine)(sums, UPS_NAME(load_first)(in, count));
}

/* Writes whole vectors of totals, for up to UPS_BATCH_SEGMENTS segments. */
UPS_INLINE void UPS_NAME(fold_batch)(UPS_T *totals, const UPS_IN_T *in, const uint16_t *at,
                                     size_t segments, UPS_T start)
{
    enum { LANES = UPS_SCAN_LANES };
    UPS_V(vector) sums[UPS_BATCH_SEGMENTS];
    size_t count = 0;
    for (size_t first = at[0], end; count < segments; count++, in += end - first, first = end) {
        end = at[count + 1];
        sums[count] = UPS_NAME(fold_to_vector)(in, end - first);
    }
#pragma GCC unroll 1
    for (; count % LANES > 0; count++)
        sums[count] = sums[0];
#pragma GCC unroll 1
    for (int lanes = LANES; lanes > 1; lanes /= 2) {
        count /= 2;
#pragma GCC unroll 2
        for (size_t k = 0; k < count; k++)
            sums[k] =
                UPS_V(combine)(UPS_SHUFFLE(sums[2 * k], sums[2 * k + 1], UPS_SCAN_LANES, 0, 2),
                               UPS_SHUFFLE(sums[2 * k], sums[2 * k + 1], UPS_SCAN_LANES, 1, 2));
    }
#pragma GCC unroll 1
    for (size_t k = 0; k < count; k++) {
        const UPS_V(vector) results = UPS_V(combine)(UPS_V(splat)(start), sums[k]);
        memcpy(totals + k * LANES, &results, sizeof results);
    }
}

static void UPS_NAME(fold_segments)(void *results, const ups_block *block, const ups_cuts *cuts)
{
    UPS_T *totals = results;
    const UPS_IN_T *in = block->in;
    const uint16_t *at = cuts->at;
    /* Vectors take scalars only, and must not read past the last segments. */
    const bool suits = block->components == 1 && !block->other && block->count >= UPS_SCAN_LANES;
    size_t safe = suits ? cuts->segments : 0;
    while (safe > 0 && at[cuts->segments] - at[safe] < UPS_SCAN_LANES)
        safe--;
    const UPS_T start = cuts->starts ? *(const UPS_T *)cuts->start : UPS_IDENTITY;
    for (size_t k = 0; k < safe; k += UPS_BATCH_SEGMENTS) {
        const size_t batch = safe - k < UPS_BATCH_SEGMENTS ? safe - k : UPS_BATCH_SEGMENTS;
        UPS_NAME(fold_batch)(totals + k, in + (at[k] - at[0]), at + k, batch, start);
    }
    const ups_cuts rest = {at + safe, cuts->segments - safe, cuts->start, cuts->starts};
    ups_block last = *block;
    last.in = in + (at[safe] - at[0]);
    UPS_NAME(fold_serially)(totals + safe, &last, &rest, block->components);
}

#undef UPS_V
#undef UPS_ADD_UP
