/*
 * Scans interleaved items with a built-in operator; operator.h lists the parameters. A piece of an
 * item has a component in each lane. Lanes left over spill onto items that are written later, so
 * the piece that has them goes first.
 */

/* A full vector for each item would straddle two cache lines every time. */
#define UPS_ITEM_LANES (UPS_SCAN_LANES * UPS_SIZE > 32 ? 32 / UPS_SIZE : UPS_SCAN_LANES)
#undef UPS_V
#define UPS_LANES UPS_ITEM_LANES
#define UPS_V(f)  UPS_NAME(item_##f)
#include "cpu/simd/vector.h"

#if defined(__AVX512F__) && defined(UPS_NARROW)
/* Sums of up to four floats go two items to a vector, so that only every other one waits. */
static void UPS_NAME(scan_pairs)(ups_scan_step step, const ups_block *block)
{
    const ptrdiff_t components = (ptrdiff_t)block->components;
    const float *in = block->in;
    const __mmask8 lower = (__mmask8)ups_first_lanes(block->components);
    const __mmask8 both = (__mmask8)ups_first_lanes(2 * block->components);
    const __mmask8 second = step.reverse ? lower : both ^ lower;
    const __m512i lanes = {UPS_LANES_8(0, 1)};
    const __m512i in_lower = _mm512_mask_blend_epi64(lower, lanes - components, lanes);
    const __m512i in_first = in_lower + (step.reverse ? components : 0);
    const __m512i in_second = in_lower + (step.reverse ? 0 : components);
    const ptrdiff_t stride = step.reverse ? -2 * components : 2 * components;
    ptrdiff_t at = step.reverse ? ((ptrdiff_t)block->count - 2) * components : 0;
    __m512d carry = _mm512_set1_pd(UPS_IDENTITY);
    if (step.carries)
        carry = _mm512_permutexvar_pd(in_lower, _mm512_maskz_loadu_pd(lower, step.carry));
    const __m256 absent = _mm256_set1_ps(-0.0F);
    const __mmask8 single = both ^ second;
    __m256 next = _mm256_mask_loadu_ps(absent,
                                       block->count > 1 ? both
                                       : block->count   ? single
                                                        : 0,
                                       in + at);
    for (ptrdiff_t left = (ptrdiff_t)block->count; left > 0; left -= 2, at += stride) {
        __mmask8 present = both, coming = both;
        if (__builtin_expect(left < 4, false)) {
            present = left > 1 ? both : single;
            coming = left == 3 ? single : 0;
        }
        __builtin_prefetch(step.upcoming + at * (ptrdiff_t)sizeof *in, 0, 2);
        const __m512d values = _mm512_cvtps_pd(next);
        next = _mm256_mask_loadu_ps(absent, coming, in + at + stride); /* As in scan_items. */
        const __m512d firsts = _mm512_permutexvar_pd(in_first, values);
        const __m512d before = _mm512_mask_add_pd(carry, second, carry, firsts);
        const __m512d after = UPS_NAME(add_up)(before, values);
        carry += UPS_NAME(add_up)(firsts, _mm512_permutexvar_pd(in_second, values));
        _mm256_mask_storeu_ps((float *)step.out + at, present,
                              _mm512_cvtpd_ps(step.exclusive ? before : after));
    }
    _mm512_mask_storeu_pd(step.carry, lower, carry);
}
#endif

static void UPS_NAME(scan_items)(ups_scan_step step, const ups_block *block)
{
    enum { LANES = UPS_ITEM_LANES };
    typedef UPS_OUT_T out_vector __attribute__((vector_size(LANES * sizeof(UPS_OUT_T))));
    const ptrdiff_t components = (ptrdiff_t)block->components;
    const ptrdiff_t count = (ptrdiff_t)block->count;
    const ptrdiff_t stride = step.reverse ? -components : components;
    const UPS_IN_T *in = block->in;
    UPS_OUT_T *out = step.out;
    UPS_T padded[2][LANES + UPS_MAX_COMPONENTS + LANES] = {0};
    UPS_T *carries = padded[0] + LANES;
    UPS_T *fresh = padded[1] + LANES;
    for (ptrdiff_t c = 0; c < components; c++) {
        carries[c] = step.carries ? ((UPS_T *)step.carry)[c] : UPS_IDENTITY;
        fresh[c] = step.fresh ? ((const UPS_T *)step.fresh)[c] : UPS_IDENTITY;
        __asm__ volatile(""); /* Too few to be worth vectorising. */
    }

    /* The last items would spill out of the block. */
    const ptrdiff_t safe = count - 1 - (LANES - 1 + components - 1) / components;
    for (ptrdiff_t piece = (components - 1) / LANES; safe > 0 && piece >= 0; piece--) {
        const ptrdiff_t first = step.reverse ? components - (piece + 1) * LANES : piece * LANES;
        ptrdiff_t at = first + (step.reverse ? (count - 1) * components : 0);
        UPS_V(vector) carry;
        memcpy(&carry, carries + first, sizeof carry);
        UPS_V(vector) values = UPS_V(load)(in + at);
        for (ptrdiff_t i = 0; i < safe; i++, at += stride) {
            __builtin_prefetch(step.upcoming + at * (ptrdiff_t)sizeof *in, 0, 2);
            if (ups_is_head(step.heads, (size_t)i))
                memcpy(&carry, fresh + first, sizeof carry);
            const UPS_V(vector) next = UPS_V(combine)(carry, values);
            const out_vector result =
                __builtin_convertvector(step.exclusive ? carry : next, out_vector);
            /* After the store, this load would wait for a spill at the same place in its page. */
            values = UPS_V(load)(in + at + stride);
            memcpy(out + at, &result, sizeof result);
            carry = next;
        }
        memcpy(carries + first, &carry, sizeof carry);
    }
    for (ptrdiff_t i = safe > 0 ? safe : 0; i < count; i++) {
        const ptrdiff_t at = (step.reverse ? count - 1 - i : i) * components;
        for (ptrdiff_t c = 0; c < components; c++) {
            const UPS_T before = ups_is_head(step.heads, (size_t)i) ? fresh[c] : carries[c];
            carries[c] = UPS_V(combine)(UPS_V(splat)(before), UPS_V(splat)(in[at + c]))[0];
            out[at + c] = (UPS_OUT_T)(step.exclusive ? before : carries[c]);
        }
    }
    memcpy(step.carry, carries, block->components * UPS_SIZE);
}

#undef UPS_ITEM_LANES
