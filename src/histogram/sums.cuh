/*
 * The bins' sums of weights in the scratch, to which all blocks add in any order.
 *
 * A sum is a long integer, in signed words that carry when they overflow, so each value has one
 * form. For floats an f64, the head, stands before it and takes NaNs and infinities. Weights of up
 * to 32 bits all go to the head, and only what an addition rounds away goes on to the words. Their
 * total is exact either way, and most bins of a large histogram never need their words.
 *
 * Taking a sum leaves zeros behind, so the next run has nothing to clear.
 */
#ifndef UPS_HISTOGRAM_SUMS_CUH
#define UPS_HISTOGRAM_SUMS_CUH

#include "histogram/bins.cuh"

#define UPS_IN_FLIGHT      4 /* A thread's atomics. */
#define UPS_USES_HEADS     (UPS_DIGITS == 24)
#define UPS_LEAST_EXPONENT (UPS_DIGITS == 53 ? -1074 : -149)

/* A finite number as `digits` * 2^`shift`, in units of the least that its type has. */
typedef struct {
    int64_t digits;
    uint32_t shift;
} ups_term;

/* What is left of a normal number's exponent is its hidden digit. */
UPS_INLINE ups_term ups_term_of_f32(float value)
{
    const int32_t bits = __float_as_int(value);
    const uint32_t shift = max((uint32_t)bits >> 23 & 0xff, 1U) - 1;
    const int32_t magnitude = (bits & INT32_MAX) - (shift << 23);
    return {bits < 0 ? -magnitude : magnitude, shift};
}

UPS_INLINE ups_term ups_term_of_f64(double value)
{
    const int64_t bits = __double_as_longlong(value);
    const uint32_t shift = max((uint32_t)(bits >> 52) & 0x7ff, 1U) - 1;
    const int64_t magnitude = (bits & INT64_MAX) - ((int64_t)shift << 52);
    return {bits < 0 ? -magnitude : magnitude, shift};
}

/* Drops the digits below `base`. */
UPS_INLINE ups_term ups_rebase(ups_term term, int32_t base)
{
    const int32_t shift = (int32_t)term.shift - base;
    if (shift >= 0)
        return {term.digits, (uint32_t)shift};
    const int32_t drop = min(-shift, 63);
    return {term.digits < 0 ? -(-term.digits >> drop) : term.digits >> drop, 0};
}

/* For a sum of weights, which has no digits below their least. */
UPS_INLINE ups_term ups_term_of_sum(double sum)
{
    return ups_rebase(ups_term_of_f64(sum), UPS_LEAST_EXPONENT + 1074);
}

/* Which shift a sum's lowest bit has, so that `count` terms of up to the shift `top` just fit. */
UPS_INLINE int32_t ups_base_shift(uint32_t top, uint64_t count)
{
    return (int32_t)top + UPS_DIGITS - (64 * (UPS_WORDS - 1) - 1 + __clzll(count));
}

/* A term as the signed word `at`, and the one after it. */
typedef struct {
    uint32_t at;
    int64_t low, high;
} ups_word_pair;

UPS_INLINE ups_word_pair ups_words_of(ups_term term)
{
    const int64_t low = (uint64_t)term.digits << term.shift % 64;
    return {term.shift / 64, low, (term.digits >> 1 >> (63 - term.shift % 64)) + (low < 0)};
}

UPS_INLINE int64_t ups_carry_of(int64_t a, int64_t b)
{
    const int64_t sum = (uint64_t)a + b;
    return ((a ^ sum) & (b ^ sum)) >= 0 ? 0 : sum < 0 ? 1 : -1;
}

/* Each atomic is dear, and dearer if it is waited for, which the last word's need not be. */
UPS_INLINE void ups_add_to_words(int64_t *of_bins, uint32_t bin, ups_term term)
{
    unsigned long long *words = (unsigned long long *)of_bins + bin * UPS_WORDS;
    ups_word_pair left = ups_words_of(term);
#pragma unroll 1
    while (left.at < UPS_WORDS - 1 && (left.low || left.high)) {
        if (left.low)
            left.high += ups_carry_of(atomicAdd(words + left.at, left.low), left.low);
        left = {left.at + 1, left.high, 0};
    }
    if (left.low)
        atomicAdd(words + UPS_WORDS - 1, left.low);
}

/* This is rare, and would be inlined many times. */
static __noinline__ __device__ void ups_spill(int64_t *words, uint8_t *spilled, uint32_t bin,
                                              double lost)
{
    spilled[bin] = true;
    ups_add_to_words(words, bin, ups_term_of_sum(lost));
}

/* Gives the words what `a` + `b` rounds away, which Knuth's two-sum finds exactly. */
UPS_INLINE void ups_keep_rounding(const ups_weights_launch *own, uint32_t bin, double a, double b)
{
    const double sum = a + b;
    const double of_b = sum - a;
    const double lost = (a - (sum - of_b)) + (b - of_b);
    if (fabs(lost) > 0) /* It is NaN beside an infinity. */
        ups_spill(own->words, own->spilled, bin, lost);
}

/* Adds all values that are not 0, with their atomics in flight together. */
UPS_INLINE void ups_add_to_heads(const ups_weights_launch *own, const uint32_t *bins,
                                 const double *values, int count)
{
    double heads[UPS_IN_FLIGHT];
#pragma unroll
    for (int i = 0; i < count; i++)
        heads[i] = values[i] != 0 ? atomicAdd(own->heads + bins[i], values[i]) : 0;
#pragma unroll
    for (int i = 0; i < count; i++)
        if (values[i] != 0)
            ups_keep_rounding(own, bins[i], heads[i], values[i]);
}

/* For a NaN or an infinity. Reading first spares most atomics. */
UPS_INLINE void ups_add_oddity(const ups_weights_launch *own, uint32_t bin, double oddity)
{
    const double head = *(volatile double *)(own->heads + bin);
    if (head != oddity && !isnan(head))
        atomicAdd(own->heads + bin, oddity);
}

/*
 * Adds from the lowest word up, in units of the latest, so only the result can overflow. What lies
 * two words below another is too small to change it.
 */
UPS_INLINE double ups_take_words(const ups_weights_launch *own, uint32_t bin, double head,
                                 int32_t exponent)
{
    const int batch = UPS_WORDS < 12 ? UPS_WORDS : 12;
    int64_t *words = own->words + bin * UPS_WORDS;
    const ups_word_pair extra = ups_words_of(ups_term_of_sum(UPS_USES_HEADS ? head : 0));
    int64_t carry = 0;
    int latest = 0;
    double sum = 0;
#pragma unroll 1
    for (int first = 0; first < UPS_WORDS; first += batch) {
        int64_t held[batch];
#pragma unroll
        for (int i = 0; i < batch; i++)
            held[i] = first + i < UPS_WORDS ? __ldcg(words + first + i) : 0;
#pragma unroll
        for (int i = 0; i < batch; i++) {
            const int at = first + i;
            const int64_t added = at == extra.at ? extra.low : carry;
            const int64_t word = (uint64_t)held[i] + added;
            carry = ups_carry_of(held[i], added) + (at == extra.at ? extra.high : 0);
            if (held[i] != 0)
                words[at] = 0;
            if (word != 0) {
                sum = (at == latest + 1 ? sum * 0x1p-64 : 0) + (double)word;
                latest = at;
            }
        }
    }
    return ldexp(sum, exponent + 64 * latest);
}

#if UPS_DIGITS == 0

UPS_INLINE UPS_OUT_T ups_take_sum(const ups_weights_launch *own, uint32_t bin, uint64_t count)
{
    const int64_t sum = __ldcg(own->words + bin);
    if (sum != 0)
        own->words[bin] = 0;
    return (UPS_OUT_T)sum;
}

#else

UPS_INLINE UPS_OUT_T ups_take_sum(const ups_weights_launch *own, uint32_t bin, uint64_t count)
{
    const double head = __ldcg(own->heads + bin);
    const bool has_words = !UPS_USES_HEADS || __ldcg(own->spilled + bin);
    double sum = head;
    if (head != 0)
        own->heads[bin] = 0;
    if (has_words) {
        int32_t exponent = UPS_LEAST_EXPONENT;
        if (UPS_USES_HEADS)
            own->spilled[bin] = false;
        if (UPS_SCALES) {
            exponent += ups_base_shift(__ldcg(own->tops + bin), count);
            own->tops[bin] = 0;
        }
        sum = ups_take_words(own, bin, head, exponent);
    }
    /* The sign and payload of a head's NaN depend on the order. */
    return (UPS_OUT_T)(isfinite(head) ? sum : isnan(head) ? NAN : head);
}

#endif

/* With no samples there may be no scratch. */
UPS_INLINE void ups_write_result(const ups_weights_launch *own, uint32_t bin, uint64_t count)
{
    ((UPS_OUT_T *)own->out)[bin] = count > 0 ? ups_take_sum(own, bin, count) : 0;
}

#endif
