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

#define UPS_LEAST_EXPONENT (UPS_DIGITS == 53 ? -1074 : -149)

enum { UPS_HAS_INFINITY = 1, UPS_HAS_MINUS_INFINITY = 2, UPS_HAS_NAN = 3 };

/* The number `digits` * 2^`shift`, in units of the type's least, unless it has an oddity. */
typedef struct {
    int64_t digits;
    int32_t shift;
    uint32_t oddity;
} ups_term;

UPS_INLINE ups_term ups_term_of(UPS_WEIGHT_T weight)
{
#if UPS_DIGITS == 0
    return {(int64_t)weight, 0, 0};
#else
#if UPS_DIGITS == 53
    const int64_t bits = __double_as_longlong(weight);
#else
    const int32_t bits = __float_as_int(UPS_WEIGHT_OF(weight));
#endif
    const auto unit = (decltype(bits))1 << (UPS_DIGITS - 1);
    const int32_t all_ones = UPS_DIGITS == 53 ? 0x7ff : 0xff;
    const int32_t exponent = (int32_t)(bits >> (UPS_DIGITS - 1)) & all_ones;
    const auto fraction = bits & (unit - 1);
    if (exponent == all_ones)
        return {0, 0,
                (uint32_t)(fraction   ? UPS_HAS_NAN
                           : bits < 0 ? UPS_HAS_MINUS_INFINITY
                                      : UPS_HAS_INFINITY)};
    const auto magnitude = exponent ? fraction | unit : fraction;
    return {bits < 0 ? -magnitude : magnitude, exponent ? exponent - 1 : 0, 0};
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
    if (term.shift >= base)
        return {term.digits, term.shift - base, 0};
    const int32_t drop = min(base - term.shift, 63);
    return {term.digits < 0 ? -(-term.digits >> drop) : term.digits >> drop, 0, 0};
}

/* Defines the atomic addition of a term to `length` words, which lie `stride` apart. */
#define UPS_DEFINE_ADD(name, word_t, length)                                                       \
    UPS_INLINE void name(word_t *words, uint32_t stride, ups_term term)                            \
    {                                                                                              \
        const uint32_t bits = 8 * sizeof(word_t);                                                  \
        uint32_t at = (uint32_t)term.shift / bits;                                                 \
        word_t digit = (word_t)term.digits << ((uint32_t)term.shift % bits);                       \
        int64_t rest = term.digits >> 1 >> (bits - 1 - (uint32_t)term.shift % bits);               \
        for (; at < (length)-1; at++) {                                                            \
            if (digit)                                                                             \
                rest += atomicAdd(words + at * stride, digit) > (word_t)~digit;                    \
            if (rest == 0)                                                                         \
                return;                                                                            \
            digit = (word_t)rest;                                                                  \
            rest = rest >> 1 >> (bits - 1);                                                        \
        }                                                                                          \
        if (digit)                                                                                 \
            atomicAdd(words + at * stride, digit);                                                 \
    }

UPS_DEFINE_ADD(ups_add_to_limbs, uint32_t, UPS_LIMBS)
UPS_DEFINE_ADD(ups_add_to_words, unsigned long long, UPS_WORDS)

UPS_INLINE void ups_add_to_bin(const ups_weights_launch *own, uint32_t bin, ups_term term)
{
    ups_add_to_words((unsigned long long *)own->sums + bin * UPS_WORDS, 1, term);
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

UPS_INLINE void ups_scale(const ups_weights_launch *own, uint32_t bin, ups_term term)
{
    uint32_t place;
    if (ups_find_place(bin, &place))
        ups_raise(ups_limbs(own) + place, term.shift);
    else
        ups_raise(own->tops + bin, term.shift);
}

UPS_INLINE void ups_weigh(const ups_weights_launch *own, uint32_t bin, ups_term term,
                          uint64_t count)
{
    if (term.oddity) {
        if (term.oddity & ~*(volatile uint32_t *)(own->oddities + bin))
            atomicOr(own->oddities + bin, term.oddity);
        return;
    }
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

UPS_INLINE void ups_pass(ups_launch launch, const ups_weights_launch *own, uint64_t count,
                         bool scales)
{
    const uint64_t tile = UPS_ROWS * UPS_THREADS;
    for (uint64_t at = blockIdx.x * tile + threadIdx.x; at < count; at += gridDim.x * tile) {
        const uint32_t left = (uint32_t)min(count - at, tile);
        UPS_IN_T samples[UPS_ROWS];
        UPS_WEIGHT_T weights[UPS_ROWS];
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++) {
            if (row * UPS_THREADS < left) {
                samples[row] = ((const UPS_IN_T *)launch.in + at)[row * UPS_THREADS];
                weights[row] = ((const UPS_WEIGHT_T *)own->weights + at)[row * UPS_THREADS];
            }
        }
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++) {
            const uint32_t bin =
                row * UPS_THREADS < left ? ups_bin_of(&own->binning, samples[row]) : UPS_NO_BIN;
            if (bin != UPS_NO_BIN && scales)
                ups_scale(own, bin, ups_term_of(weights[row]));
            else if (bin != UPS_NO_BIN)
                ups_weigh(own, bin, ups_term_of(weights[row]), count);
        }
    }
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
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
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

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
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
            ups_add_to_bin(&own, ups_bin_at(i % own.places),
                           {sum, (int32_t)(i / own.places * 32), 0});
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
