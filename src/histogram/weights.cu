/*
 * The weighted histogram on a GPU. A bin's sum is a long integer, so the order of its atomic
 * additions does not matter. Where shared memory has room, that integer spans the whole range of a
 * float weight, and is exact. Otherwise it has 128 bits, and a first pass finds each bin's largest
 * exponent, to place them by. NaNs and infinities are only noted.
 *
 * Blocks add in shared memory as in histogram.cu, and then to the scratch, which a last kernel
 * rounds. Besides the parameters of bins.cuh:
 *
 *   UPS_WEIGHT_T, UPS_WEIGHT_OF   the type of a weight, and its conversion if it is a 16-bit float
 *   UPS_DIGITS                    53 for f64 weights, 24 for other floats, 0 for integers
 *   UPS_WORDS, UPS_SCALES         the 64-bit words of a sum; there is a first pass
 */
#include "definitions"

#include "histogram/bins.cuh"

#define UPS_LIMBS (2 * UPS_WORDS) /* Shared memory adds 32 bits at a time. */
#define UPS_ROWS  (sizeof(UPS_IN_T) + sizeof(UPS_WEIGHT_T) > 8 ? 4 : 8)

/* Limbs start half full, so that a sum which changes sign does not borrow from all of them. */
#define UPS_EMPTY_LIMB 0x80000000U

/* The limbs that a weight usually changes. */
#define UPS_TERM_LIMBS (UPS_DIGITS == 53 ? 3 : UPS_DIGITS || sizeof(UPS_WEIGHT_T) >= 4 ? 2 : 1)

#define UPS_LEAST_EXPONENT (UPS_DIGITS == 53 ? -1074 : -149)

enum { UPS_HAS_INFINITY = 1, UPS_HAS_MINUS_INFINITY = 2, UPS_HAS_NAN = 3 };

/* 0 for a finite weight. */
UPS_INLINE uint32_t ups_oddity_of(UPS_WEIGHT_T weight)
{
#if UPS_DIGITS > 0
    const auto value = UPS_WEIGHT_OF(weight);
    if (!isfinite(value))
        return value > 0 ? UPS_HAS_INFINITY : value < 0 ? UPS_HAS_MINUS_INFINITY : UPS_HAS_NAN;
#endif
    return 0;
}

/* A finite weight as `digits` * 2^`shift`, in units of the least that its type has. */
typedef struct {
    int64_t digits;
    uint32_t shift;
} ups_term;

UPS_INLINE ups_term ups_term_of(UPS_WEIGHT_T weight)
{
#if UPS_DIGITS == 0
    return {(int64_t)weight, 0};
#else
#if UPS_DIGITS == 53
    const int64_t bits = __double_as_longlong(weight);
#else
    const int32_t bits = __float_as_int(UPS_WEIGHT_OF(weight));
#endif
    const uint32_t sign = UPS_DIGITS == 53 ? 0x800 : 0x100; /* Above the exponent. */
    const uint32_t shift = max((uint32_t)(bits >> (UPS_DIGITS - 1)) & (sign - 1), 1U) - 1;
    /* What is left of a normal number's exponent is its hidden digit. */
    const auto magnitude =
        (decltype(bits))((uint64_t)bits -
                         ((uint64_t)((bits < 0 ? sign : 0) + shift) << (UPS_DIGITS - 1)));
    return {bits < 0 ? -magnitude : magnitude, shift};
#endif
}

/* Which shift a sum's lowest bit has, so that `count` terms of up to the shift `top` just fit. */
UPS_INLINE int32_t ups_base_shift(uint32_t top, uint64_t count)
{
    return (int32_t)top + UPS_DIGITS - (64 * (UPS_WORDS - 1) - 1 + __clzll(count));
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

/* Leaves the next digit, with any carry, in its place. */
UPS_INLINE void ups_add_digit(uint32_t *limb, uint32_t *digit, int64_t *rest)
{
    *rest += atomicAdd(limb, *digit) > ~*digit;
    *digit = (uint32_t)*rest;
    *rest >>= 32;
}

/* The limbs lie `stride` apart. A carry past those of the weight itself is rare. */
UPS_INLINE void ups_add_to_limbs(uint32_t *limbs, uint32_t stride, ups_term term)
{
    uint32_t digit = (uint32_t)term.digits << term.shift % 32;
    int64_t rest = term.digits >> (32 - term.shift % 32);
    uint32_t at = term.shift / 32;
#pragma unroll
    for (int k = 0; k < UPS_TERM_LIMBS; k++, at++)
        if (!UPS_SCALES || at < UPS_LIMBS)
            ups_add_digit(limbs + at * stride, &digit, &rest);
#pragma unroll 1
    for (; (digit || rest) && at < UPS_LIMBS; at++)
        ups_add_digit(limbs + at * stride, &digit, &rest);
}

/* Here each atomic is dear, and dearer if it is waited for, which the last word's need not be. */
UPS_INLINE void ups_add_to_bin(const ups_weights_launch *own, uint32_t bin, ups_term term)
{
    unsigned long long *words = (unsigned long long *)own->sums + bin * UPS_WORDS;
    uint64_t digit = (uint64_t)term.digits << term.shift % 64;
    int64_t rest = term.digits >> 1 >> (63 - term.shift % 64);
    for (uint32_t at = term.shift / 64; at < UPS_WORDS - 1 && (digit || rest); at++) {
        if (digit)
            rest += atomicAdd(words + at, digit) > ~digit;
        digit = rest;
        rest >>= 63;
    }
    if (digit)
        atomicAdd(words + UPS_WORDS - 1, digit);
}

/* Reading first spares most atomics. */
UPS_INLINE void ups_raise(uint32_t *top, uint32_t shift)
{
    if (*(volatile uint32_t *)top < shift)
        atomicMax(top, shift);
}

/* Shared memory has a note for each place, and then each limb of all copies of all places. */
UPS_INLINE uint32_t *ups_notes(void)
{
    return (uint32_t *)ups_shared_memory;
}

UPS_INLINE uint32_t *ups_limbs(const ups_weights_launch *own)
{
    return ups_notes() + own->places;
}

/* A note is its place's holder; or else, in the second pass, a copy of its bin's top. */
UPS_INLINE bool ups_find_place(uint32_t bin, uint32_t *place)
{
    *place = UPS_CACHES ? ups_hot_place(bin, UPS_HOT_SUMS) : bin;
    return !UPS_CACHES || ups_claim_place(ups_notes() + *place, bin);
}

UPS_INLINE uint32_t ups_bin_at(uint32_t place)
{
    return UPS_CACHES ? ups_notes()[place] - 1 : place;
}

UPS_INLINE void ups_scale(const ups_weights_launch *own, uint32_t bin, UPS_WEIGHT_T weight)
{
    const uint32_t shift = ups_term_of(weight).shift; /* An oddity's makes no difference. */
    uint32_t place;
    if (ups_find_place(bin, &place))
        ups_raise(ups_limbs(own) + place, shift);
    else
        ups_raise(own->tops + bin, shift);
}

UPS_INLINE void ups_weigh(const ups_weights_launch *own, uint32_t bin, UPS_WEIGHT_T weight,
                          uint64_t count)
{
    if (const uint32_t oddity = ups_oddity_of(weight)) {
        if (oddity & ~*(volatile uint32_t *)(own->oddities + bin))
            atomicOr(own->oddities + bin, oddity);
        return;
    }
    ups_term term = ups_term_of(weight);
    if (UPS_SCALES)
        term =
            ups_rebase(term, ups_base_shift(UPS_CACHES ? own->tops[bin] : ups_notes()[bin], count));
    uint32_t place;
    if (ups_find_place(bin, &place))
        ups_add_to_limbs(ups_limbs(own) + place * own->copies + (threadIdx.x & (own->copies - 1)),
                         own->places * own->copies, term);
    else
        ups_add_to_bin(own, bin, term);
}

/* This thread's `rows` samples from `at` on. All are fetched before any is used. */
UPS_INLINE void ups_visit(ups_launch launch, const ups_weights_launch *own, uint64_t count,
                          bool scales, uint64_t at, int rows)
{
    UPS_IN_T samples[UPS_ROWS];
    UPS_WEIGHT_T weights[UPS_ROWS];
#pragma unroll
    for (int row = 0; row < rows; row++) {
        samples[row] = ((const UPS_IN_T *)launch.in + at)[row * UPS_THREADS];
        weights[row] = ((const UPS_WEIGHT_T *)own->weights + at)[row * UPS_THREADS];
    }
#pragma unroll
    for (int row = 0; row < rows; row++) {
        const uint32_t bin = ups_bin_of(&own->binning, samples[row]);
        if (bin != UPS_NO_BIN && scales)
            ups_scale(own, bin, weights[row]);
        else if (bin != UPS_NO_BIN)
            ups_weigh(own, bin, weights[row], count);
    }
}

UPS_INLINE void ups_pass(ups_launch launch, const ups_weights_launch *own, uint64_t count,
                         bool scales)
{
    const uint64_t tile = UPS_ROWS * UPS_THREADS;
    const uint64_t whole = count - count % tile;
    for (uint64_t at = blockIdx.x * tile + threadIdx.x; at < whole; at += gridDim.x * tile)
        ups_visit(launch, own, count, scales, at, UPS_ROWS);
    for (uint64_t at = whole + blockIdx.x * UPS_THREADS + threadIdx.x; at < count;
         at += gridDim.x * UPS_THREADS)
        ups_visit(launch, own, count, scales, at, 1);
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_clear_kernel(ups_launch launch, ups_weights_launch own)
{
    ups_follow_previous_kernel();
    uint64_t count;
    const uint32_t cell = blockIdx.x * UPS_THREADS + threadIdx.x;
    if (ups_read_count(launch, &count) && cell < own.cells)
        ((uint4 *)own.sums)[cell] = make_uint4(0, 0, 0, 0);
}

#if UPS_SCALES
extern "C" __global__ void __launch_bounds__(UPS_THREADS, 1)
    ups_scale_kernel(ups_launch launch, ups_weights_launch own)
{
    for (uint32_t i = threadIdx.x; i < 2 * own.places; i += UPS_THREADS)
        ups_notes()[i] = 0;
    __syncthreads();
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_reread_count(launch, &count))
        return;
    ups_pass(launch, &own, count, true);
    for (uint32_t place = threadIdx.x; place < own.places; place += UPS_THREADS)
        if (ups_limbs(&own)[place] > 0)
            atomicMax(own.tops + ups_bin_at(place), ups_limbs(&own)[place]);
}
#endif

extern "C" __global__ void __launch_bounds__(UPS_THREADS, 1)
    ups_weigh_kernel(ups_launch launch, ups_weights_launch own)
{
    uint32_t *limbs = ups_limbs(&own);
    for (uint32_t i = threadIdx.x; i < UPS_LIMBS * own.places * own.copies; i += UPS_THREADS)
        limbs[i] = UPS_EMPTY_LIMB;
    ups_follow_previous_kernel();
    for (uint32_t place = threadIdx.x; place < own.places; place += UPS_THREADS)
        ups_notes()[place] = UPS_SCALES && !UPS_CACHES ? own.tops[place] : 0;
    __syncthreads();
    uint64_t count;
    if (!ups_reread_count(launch, &count))
        return;
    ups_pass(launch, &own, count, false);

    for (uint32_t i = threadIdx.x; i < UPS_LIMBS * own.places; i += UPS_THREADS) {
        int64_t sum = 0;
        for (uint32_t copy = 0; copy < own.copies; copy++)
            sum += (int32_t)(limbs[i * own.copies + ((copy + threadIdx.x) & (own.copies - 1))] -
                             UPS_EMPTY_LIMB);
        if (sum != 0)
            ups_add_to_bin(&own, ups_bin_at(i % own.places), {sum, i / own.places * 32});
    }
}

/* Adds the words of the sum's magnitude from the lowest up, so that nothing cancels. */
UPS_INLINE double ups_to_double(const uint64_t *words, int32_t exponent)
{
    const bool negative = (int64_t)words[UPS_WORDS - 1] < 0;
    bool carry = negative;
    double sum = 0;
    for (int at = 0; at < UPS_WORDS; at++) {
        const uint64_t word = (negative ? ~words[at] : words[at]) + carry;
        carry = carry && word == 0;
        if (word != 0)
            sum += ldexp((double)word, exponent + 64 * at);
    }
    return negative ? -sum : sum;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_round_kernel(ups_launch launch, ups_weights_launch own)
{
    ups_follow_previous_kernel();
    uint64_t count;
    const uint32_t bin = blockIdx.x * UPS_THREADS + threadIdx.x;
    if (!ups_reread_count(launch, &count) || bin >= own.bins)
        return;
    if (count == 0) {
        ((UPS_OUT_T *)own.out)[bin] = 0;
        return;
    }
#if UPS_DIGITS == 0
    ((UPS_OUT_T *)own.out)[bin] = (UPS_OUT_T)own.sums[bin];
#else
    const int32_t base = UPS_SCALES ? ups_base_shift(own.tops[bin], count) : 0;
    const uint32_t oddity = own.oddities[bin];
    double sum = ups_to_double(own.sums + bin * UPS_WORDS, UPS_LEAST_EXPONENT + base);
    if (oddity)
        sum = oddity == UPS_HAS_NAN ? NAN : oddity == UPS_HAS_INFINITY ? INFINITY : -INFINITY;
    ((UPS_OUT_T *)own.out)[bin] = (UPS_OUT_T)sum;
#endif
}
