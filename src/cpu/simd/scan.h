/*
 * Scans a block with a built-in operator; operator.h lists the parameters. Each vector is scanned
 * within its register in log steps, so only one operation a vector waits for the carry. Built-in
 * operators commute, and have an identity to shift in.
 */

/* Wider shuffles of small lanes cost more than they save. */
#if UPS_VECTOR_BYTES / UPS_SIZE >= 16
#define UPS_SCAN_LANES 16
#elif UPS_VECTOR_BYTES / UPS_SIZE == 8
#define UPS_SCAN_LANES 8
#elif UPS_VECTOR_BYTES / UPS_SIZE == 4
#define UPS_SCAN_LANES 4
#else
#define UPS_SCAN_LANES 2
#endif

#define UPS_LANES UPS_SCAN_LANES
#define UPS_V(f)  UPS_NAME(narrow_##f)
#include "cpu/simd/vector.h"

#define UPS_SHIFTED(v, by)                                                                         \
    UPS_SHUFFLE(UPS_V(splat)(UPS_IDENTITY), v, UPS_SCAN_LANES, UPS_SCAN_LANES - (by), 1)
#define UPS_REVERSED(v)  UPS_SHUFFLE(v, v, UPS_SCAN_LANES, UPS_SCAN_LANES - 1, -1)
#define UPS_LAST_LANE(v) UPS_SHUFFLE(v, v, UPS_SCAN_LANES, UPS_SCAN_LANES - 1, 0)

UPS_INLINE void UPS_NAME(store)(UPS_OUT_T *to, UPS_V(vector) values)
{
#if defined(UPS_NARROW) && defined(UPS_X86)
    const ups_half_floats converted = UPS_X86(UPS_NARROW)(values);
#else
    typedef UPS_OUT_T out_vector __attribute__((vector_size(UPS_SCAN_LANES * sizeof(UPS_OUT_T))));
    const out_vector converted = __builtin_convertvector(values, out_vector);
#endif
    memcpy(to, &converted, sizeof converted);
}

/* Returns the next carry, which like this one is the same in every lane. */
UPS_INLINE UPS_V(vector) UPS_NAME(scan_vector)(UPS_OUT_T *out, const UPS_IN_T *in,
                                               UPS_V(vector) carry, bool exclusive, bool reverse)
{
    UPS_V(vector) sums = UPS_V(load)(in);
    if (reverse)
        sums = UPS_REVERSED(sums);
    sums = UPS_V(combine)(UPS_SHIFTED(sums, 1), sums);
#if UPS_SCAN_LANES > 2
    sums = UPS_V(combine)(UPS_SHIFTED(sums, 2), sums);
#endif
#if UPS_SCAN_LANES > 4
    sums = UPS_V(combine)(UPS_SHIFTED(sums, 4), sums);
#endif
#if UPS_SCAN_LANES > 8
    sums = UPS_V(combine)(UPS_SHIFTED(sums, 8), sums);
#endif
    const UPS_V(vector) results = UPS_V(combine)(carry, exclusive ? UPS_SHIFTED(sums, 1) : sums);
    UPS_NAME(store)(out, reverse ? UPS_REVERSED(results) : results);
    return UPS_V(combine)(carry, UPS_LAST_LANE(sums));
}

/* `a` in the lanes whose bits are set, and `b` in the others. */
UPS_INLINE UPS_V(vector) UPS_NAME(blend)(unsigned bits, UPS_V(vector) a, UPS_V(vector) b)
{
#if defined(__AVX512F__) && UPS_IS_FLOAT && UPS_SIZE == 8
    return _mm512_mask_blend_pd((__mmask8)bits, b, a);
#elif defined(__AVX512F__) && UPS_IS_FLOAT
    return _mm512_mask_blend_ps((__mmask16)bits, b, a);
#elif defined(__AVX512F__) && UPS_SIZE == 8
    return (UPS_V(vector))_mm512_mask_blend_epi64((__mmask8)bits, (__m512i)b, (__m512i)a);
#elif defined(__AVX512F__) && UPS_SIZE == 4
    return (UPS_V(vector))_mm512_mask_blend_epi32((__mmask16)bits, (__m512i)b, (__m512i)a);
#else
#if UPS_SIZE > 1
    typedef UPS_PASTE(ups_mask_, UPS_SIZE) lane;
#else
    typedef int16_t lane;
#endif
    lane __attribute__((vector_size(UPS_SCAN_LANES * sizeof(lane)))) own_bits;
    for (int i = 0; i < UPS_SCAN_LANES; i++)
        own_bits[i] = (lane)(1U << i);
    return UPS_V(choose)(__builtin_convertvector((own_bits & (lane)bits) == 0, UPS_V(mask)), b, a);
#endif
}

#define UPS_MASK(name) ups_mask_at(masks->name, k, UPS_SCAN_LANES)
#define UPS_REACH(step)                                                                            \
    UPS_NAME(blend)                                                                                \
    (UPS_MASK(open[step]),                                                                         \
     UPS_V(combine)(sums,                                                                          \
                    UPS_SHUFFLE(sums, sums, UPS_SCAN_LANES, UPS_SCAN_LANES - (1 << (step)), 1)),   \
     sums)

/* The same among segments, for vector `k` of the masks. With `starts`, each starts from `fresh`. */
UPS_INLINE UPS_V(vector)
    UPS_NAME(scan_headed)(UPS_OUT_T *out, const UPS_IN_T *in, const ups_head_masks *masks, size_t k,
                          UPS_V(vector) carry, UPS_V(vector) fresh, bool starts, bool exclusive,
                          bool reverse)
{
    UPS_V(vector) sums = UPS_V(load)(in);
    if (reverse)
        sums = UPS_REVERSED(sums);
    if (exclusive || starts)
        sums = UPS_NAME(blend)(UPS_MASK(heads), UPS_V(combine)(sums, fresh), sums);
    sums = UPS_REACH(0);
#if UPS_SCAN_LANES > 2
    sums = UPS_REACH(1);
#endif
#if UPS_SCAN_LANES > 4
    sums = UPS_REACH(2);
#endif
#if UPS_SCAN_LANES > 8
    sums = UPS_REACH(3);
#endif
    const UPS_V(vector) last = UPS_LAST_LANE(sums);
    sums = UPS_NAME(blend)(UPS_MASK(before_head), UPS_V(combine)(sums, carry), sums);
    if (exclusive)
        sums = UPS_NAME(blend)(UPS_MASK(heads), fresh,
                               UPS_SHUFFLE(carry, sums, UPS_SCAN_LANES, UPS_SCAN_LANES - 1, 1));
    UPS_NAME(store)(out, reverse ? UPS_REVERSED(sums) : sums);
    return UPS_NAME(blend)(UPS_MASK(headless), UPS_V(combine)(last, carry), last);
}

/* Scans whole vectors, from the one at `first` on in the order of the work. */
UPS_INLINE UPS_V(vector)
    UPS_NAME(scan_masked)(ups_scan_step step, const UPS_IN_T *in, size_t first, size_t vectors,
                          const ups_head_masks *masks, UPS_V(vector) carry, UPS_V(vector) fresh,
                          bool exclusive, bool reverse)
{
    for (size_t k = 0; k < vectors; k++) {
        const size_t done = k * UPS_SCAN_LANES;
        const size_t at = reverse ? first - done : first + done;
        __builtin_prefetch(step.upcoming + at * sizeof *in, 0, 2);
        carry = UPS_NAME(scan_headed)((UPS_OUT_T *)step.out + at, in + at, masks, k, carry, fresh,
                                      step.fresh, exclusive, reverse);
    }
    return carry;
}

static void UPS_NAME(scan_scalars)(ups_scan_step step, const UPS_IN_T *in, size_t count)
{
    enum { LANES = UPS_SCAN_LANES };
    UPS_OUT_T *out = step.out;
    UPS_V(vector) carry = UPS_V(splat)(step.carries ? *(UPS_T *)step.carry : UPS_IDENTITY);
    const UPS_V(vector) fresh =
        UPS_V(splat)(step.fresh ? *(const UPS_T *)step.fresh : UPS_IDENTITY);
    const size_t rest = count % LANES;
    for (size_t done = 0; !step.heads && done < count - rest; done += LANES) {
        const size_t at = step.reverse ? count - done - LANES : done;
        __builtin_prefetch(step.upcoming + at * sizeof *in, 0, 2);
        carry = UPS_NAME(scan_vector)(out + at, in + at, carry, step.exclusive, step.reverse);
    }
    ups_head_masks masks;
    for (size_t done = 0; step.heads && done < count; done += UPS_MASKED_ITEMS) {
        const size_t items = count - done < UPS_MASKED_ITEMS ? count - done : UPS_MASKED_ITEMS;
        ups_mask_heads(&masks, step.heads + done / 8, items, LANES);
        if (step.reverse)
            carry = UPS_NAME(scan_masked)(step, in, count - done - LANES, items / LANES, &masks,
                                          carry, fresh, step.exclusive, true);
        else
            carry = UPS_NAME(scan_masked)(step, in, done, items / LANES, &masks, carry, fresh,
                                          step.exclusive, false);
    }
    if (rest > 0) {
        const size_t at = step.reverse ? 0 : count - rest;
        const size_t first_lane = step.reverse ? LANES - rest : 0;
        UPS_IN_T last_in[LANES];
        UPS_OUT_T last_out[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            last_in[lane] = UPS_INPUT_OF(UPS_IDENTITY);
        memcpy(last_in + first_lane, in + at, rest * sizeof *in);
        carry =
            step.heads
                ? UPS_NAME(scan_headed)(last_out, last_in, &masks, count % UPS_MASKED_ITEMS / LANES,
                                        carry, fresh, step.fresh, step.exclusive, step.reverse)
                : UPS_NAME(scan_vector)(last_out, last_in, carry, step.exclusive, step.reverse);
        memcpy(out + at, last_out + first_lane, rest * sizeof *out);
    }
    *(UPS_T *)step.carry = carry[0];
}

#if !defined(UPS_WIDEN) || defined(UPS_NARROW)
#include "cpu/simd/items.h"
#endif

static void UPS_NAME(scan)(const ups_scan_step *step, const ups_block *block)
{
#if defined(__AVX512F__) && defined(UPS_NARROW)
    if (block->components > 1 && block->components <= 4 && !step->heads) {
        UPS_NAME(scan_pairs)(*step, block);
        return;
    }
#endif
#if !defined(UPS_WIDEN) || defined(UPS_NARROW)
    if (block->components > 1) {
        UPS_NAME(scan_items)(*step, block);
        return;
    }
#endif
    UPS_NAME(scan_scalars)(*step, block->in, block->count);
}

#undef UPS_V
#undef UPS_SHIFTED
#undef UPS_REVERSED
#undef UPS_MASK
#undef UPS_REACH
#undef UPS_LAST_LANE
