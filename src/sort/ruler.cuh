/*
 * How a long range's keys get their digits. Evenly spread keys give their leading bits. Where those
 * would crowd, a fine grid of bins is laid over a sample, and a key's digit is the quantile of its
 * bin. So buckets come out even, and a frequent key gets one to itself.
 */
#ifndef UPS_SORT_RULER_CUH
#define UPS_SORT_RULER_CUH

#include "generic/sampling.h"
#include "sort/bins.cuh"

#define UPS_SAMPLES     2048
#define UPS_SAMPLE_ROWS (UPS_SAMPLES / UPS_THREADS)

typedef struct alignas(16) ups_ruler {
    bool by_quantiles;
    uint32_t shift; /* Down to the leading bits, or else up from a key's height to the top. */
    uint32_t scale;
    ups_word low, high;
    uint8_t digit_of_bin[UPS_BINS];
} ups_ruler;

static_assert(sizeof(ups_ruler) <= UPS_RULER_HEAD_BYTES + UPS_BINS, "the host sizes it");

UPS_INLINE uint32_t ups_shift_of(const ups_chunk *chunk)
{
    return max(chunk->bits - UPS_DIGIT_BITS, 0);
}

UPS_INLINE uint32_t ups_bin_on(const ups_ruler *ruler, ups_word order)
{
    const ups_word above = min(max(order, ruler->low), ruler->high) - ruler->low;
    return __umulhi(ups_top_of(above, ruler->shift), ruler->scale);
}

UPS_INLINE uint32_t ups_digit_on(const ups_ruler *ruler, bool by_quantiles, ups_word held)
{
    return by_quantiles ? ruler->digit_of_bin[ups_bin_on(ruler, ups_order(held))]
                        : ups_digit(ups_order(held), ruler->shift);
}

UPS_INLINE void ups_pack_digits_by(uint32_t *packed, const ups_ruler *ruler, bool by_quantiles,
                                   const ups_word *held, uint32_t rows)
{
#pragma unroll
    for (uint32_t row = 0; row < rows; row++) {
        const uint32_t digit = ups_digit_on(ruler, by_quantiles, held[row]);
        packed[row / 4] = row % 4 ? ups_with_byte(packed[row / 4], row % 4, digit) : digit;
    }
}

/* Finds the digits of a thread's keys, and keeps four in a word. */
UPS_INLINE void ups_pack_digits(uint32_t *packed, const ups_ruler *ruler, const ups_word *held,
                                uint32_t rows)
{
    if (UPS_MAY_SAMPLE && ruler->by_quantiles)
        ups_pack_digits_by(packed, ruler, true, held, rows);
    else
        ups_pack_digits_by(packed, ruler, false, held, rows);
}

UPS_INLINE uint32_t ups_unpack_digit(const uint32_t *packed, uint32_t row)
{
    return ups_byte_of(packed[row / 4], row % 4);
}

/* Every chunk of a range takes the same sample. */
UPS_INLINE void ups_take_sample(ups_word *orders, const ups_key *keys, uint64_t count)
{
#pragma unroll
    for (uint32_t row = 0; row < UPS_SAMPLE_ROWS; row++) {
        const uint64_t place =
            ups_sample_place(row * UPS_THREADS + ups_thread(), count / UPS_SAMPLES, 0);
        orders[row] = ups_order(ups_hold(keys[place]));
    }
}

/* It has a barrier. */
UPS_INLINE void ups_bound_sample(const ups_word *orders, ups_word *low, ups_word *high)
{
    *low = *high = orders[0];
#pragma unroll
    for (uint32_t row = 1; row < UPS_SAMPLE_ROWS; row++) {
        *low = min(*low, orders[row]);
        *high = max(*high, orders[row]);
    }
    ups_find_bounds(UPS_FOLD_MOST, low, high);
}

/* Those of the middles of two bins, in bytes 0 and 2, from the samples before each and the next. */
UPS_INLINE uint32_t ups_quantiles_of(uint32_t pair, uint32_t next)
{
    const uint32_t twice = pair + __funnelshift_r(pair, next, 16);
    return (twice - (twice >> UPS_DIGIT_BITS & 0xff00ff)) / (2 * UPS_SAMPLES / UPS_DIGITS);
}

/* The `bins` are only borrowed, and come cleared. */
UPS_INLINE void ups_rule_by_quantiles(ups_ruler *ruler, ups_bins *bins, const ups_word *orders,
                                      ups_word low, ups_word high)
{
    if (ups_thread() == 0) {
        ruler->by_quantiles = true;
        /* One wider, so that the keys beyond the sample do not join a frequent one at its end. */
        ruler->low = low - (low > 0);
        ruler->high = high + (~high > 0);
        const ups_word span = ruler->high - ruler->low;
        ruler->shift = UPS_WORD_BITS - ups_bits_in(span);
        ruler->scale = ups_binning_for(0, ups_top_of(span, ruler->shift), 0).scale;
    }
    __syncthreads();
#pragma unroll
    for (uint32_t row = 0; row < UPS_SAMPLE_ROWS; row++)
        ups_bump(bins, ups_bin_on(ruler, orders[row]));
    __syncthreads();
    ups_scan_bins(bins);
    __syncthreads();
#pragma unroll 3
    for (uint32_t four = ups_thread(); four < UPS_BINS / 4; four += UPS_THREADS) {
        const uint2 pairs = ((const uint2 *)bins->pairs)[four];
        ((uint32_t *)ruler->digit_of_bin)[four] =
            __byte_perm(ups_quantiles_of(pairs.x, pairs.y),
                        ups_quantiles_of(pairs.y, bins->pairs[2 * four + 2]), 0x6420);
    }
}

UPS_INLINE void ups_rule_by_bits(ups_ruler *ruler, const ups_chunk *chunk)
{
    if (ups_thread() == 0) {
        ruler->by_quantiles = false;
        ruler->shift = ups_shift_of(chunk);
    }
}

UPS_INLINE void ups_copy_ruler(ups_ruler *to, const ups_ruler *from)
{
#pragma unroll 2
    for (uint32_t i = ups_thread(); i < sizeof *to / sizeof(uint4); i += UPS_THREADS)
        ((uint4 *)to)[i] = ((const uint4 *)from)[i];
}

/* The ruler is ready after the next barrier. That of a whole input is made already. */
UPS_INLINE void ups_make_ruler(ups_ruler *ruler, ups_bins *bins, const ups_sort_launch *own,
                               const ups_chunk *chunk, bool is_made)
{
    if (!UPS_MAY_SAMPLE || !chunk->by_quantiles) {
        ups_rule_by_bits(ruler, chunk);
    } else if (is_made) {
        ups_copy_ruler(ruler, (const ups_ruler *)own->ruler);
    } else {
        ups_word orders[UPS_SAMPLE_ROWS], low, high;
        ups_take_sample(orders, ups_items_in(own, chunk->array, chunk->begin, 0).keys,
                        chunk->count);
        ups_clear(bins->pairs, UPS_BINS / 2);
        ups_bound_sample(orders, &low, &high);
        ups_rule_by_quantiles(ruler, bins, orders, low, high);
    }
}

/* For a whole input, a sample guesses the bits, and whether they crowd. `counts` are borrowed. */
UPS_INLINE void ups_rule_input(ups_ruler *ruler, ups_bins *bins, uint32_t *counts,
                               const ups_sort_launch *own, ups_chunk *chunk)
{
    enum { SHARES = 4 }; /* A bucket may have this many even ones, or what fits a piece. */
    __shared__ uint32_t excess_by_warp[UPS_WARPS];
    const uint32_t thread = ups_thread();
    ups_word orders[UPS_SAMPLE_ROWS], low, high;
    ups_take_sample(orders, (const ups_key *)own->keys[UPS_IN], chunk->count);
    if (thread < UPS_DIGITS)
        counts[thread] = 0;
    ups_bound_sample(orders, &low, &high);
    const uint32_t bits = max(ups_bits_in(low ^ high), (uint32_t)UPS_DIGIT_BITS);
#pragma unroll
    for (uint32_t row = 0; row < UPS_SAMPLE_ROWS; row++)
        atomicAdd(&counts[ups_digit(orders[row], bits - UPS_DIGIT_BITS)], 1);
    ups_clear(bins->pairs, UPS_BINS / 2);
    __syncthreads();

    const uint32_t fitting = __fdividef(UPS_SAMPLES * own->piece_keys, chunk->count);
    const uint32_t most = max(fitting, SHARES * UPS_SAMPLES / UPS_DIGITS);
    ups_leave(UPS_FOLD_SUM, excess_by_warp,
              thread < UPS_DIGITS ? max(counts[thread], most) - most : 0);
    __syncthreads();
    const bool crowds = ups_collect(UPS_FOLD_SUM, excess_by_warp, UPS_WARPS) > UPS_SAMPLES / 8;
    chunk->bits = bits;
    chunk->by_quantiles = crowds && bits > UPS_UNSAMPLED_BITS;
    if (chunk->by_quantiles)
        ups_rule_by_quantiles(ruler, bins, orders, low, high);
    else
        ups_rule_by_bits(ruler, chunk);
}

#endif
