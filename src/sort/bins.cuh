/*
 * A piece's counting sort into about as many bins as keys. The bins divide the span from the lowest
 * key to the highest evenly. In a piece of several segments, each has a bin for each of its places.
 */
#ifndef UPS_SORT_BINS_CUH
#define UPS_SORT_BINS_CUH

#include "sort/digits.cuh"
#include "sort/heads.cuh"

#define UPS_BIN_WORDS UPS_BIN_WORDS_FOR(UPS_PIECE_ROWS)
#define UPS_BINS      (2 * UPS_BIN_WORDS * UPS_THREADS)

/* Once all places are claimed each bin starts where the last ends, so the first pair stays empty.
 */
#define UPS_EMPTY_BINS 2

/* After the bins comes a pair for each lane, which it bumps in a row where it has no key. */
typedef union alignas(16) ups_bins {
    uint32_t pairs[UPS_BINS / 2 + UPS_WARP];
    uint16_t ends[UPS_BINS];
} ups_bins;

typedef struct ups_piece_room {
    union {
        ups_bins bins;
        ups_counters counters;
    };
    union {
        struct {
            ups_word margin[UPS_MOST_EXCHANGED];
            ups_word keys[UPS_PIECE + UPS_MOST_EXCHANGED];
        };
        ups_value values[UPS_PIECE];
    };
    uint16_t origins[UPS_PIECE]; /* For each place of `keys`, the one that its key came from. */
    uint16_t ranks[UPS_PIECE];   /* For each first place, where its key ends up. */
#if UPS_SEGMENTED
    ups_heads heads[1];
#else
    static constexpr ups_heads *heads = NULL;
#endif
} ups_piece_room;

typedef struct ups_binning {
    ups_word low;
    uint32_t bits;  /* Of the span. */
    uint32_t scale; /* From its top 32 bits to a bin, or to a 16-bit fraction of a segment. */
    bool is_packed;
    bool is_exact; /* Each bin holds equal keys. */
} ups_binning;

UPS_INLINE ups_binning ups_binning_for(ups_word low, ups_word high, bool is_packed)
{
    const ups_word span = high - low;
    const uint32_t bits = ups_bits_in(span | 1);
    const uint32_t top = span << (UPS_WORD_BITS - bits) >> (UPS_WORD_BITS - 32) | 1U << 31;
    /* The slack of a bin or two is far more than the rounding takes. */
    const float most = is_packed ? UINT16_MAX : UPS_BINS - UPS_EMPTY_BINS - 2;
    return {low, span ? bits : 0, (uint32_t)__fdividef(most * 0x1p32F, top), is_packed,
            !is_packed && span < UPS_BINS - 8};
}

UPS_INLINE uint32_t ups_bin_of(const ups_piece_room *room, ups_binning binning, ups_word held,
                               uint32_t place)
{
    const ups_word above = ups_order(held) - binning.low;
    const uint32_t top = above << (-binning.bits % UPS_WORD_BITS) >> (UPS_WORD_BITS - 32);
    const uint32_t part = __umulhi(top, binning.scale);
    if (!binning.is_packed)
        return part;
    const ups_extent segment = ups_segment_at(room->heads, place);
    return segment.begin + (part * (segment.end - segment.begin) >> 16);
}

/* Adds one to a bin, and returns what it held. */
UPS_INLINE uint32_t ups_bump(ups_bins *bins, uint32_t bin)
{
    uint32_t *pairs = bins->pairs + UPS_EMPTY_BINS / 2;
    const uint32_t pair =
        atomicAdd((uint32_t *)((char *)pairs + (bin * 2 & ~3U)), __funnelshift_l(0, 1, bin * 16));
    return __funnelshift_r(pair, 0, bin * 16) & UINT16_MAX;
}

typedef struct ups_crowding {
    uint32_t fullest;     /* The most keys in a bin. */
    uint32_t comparisons; /* To rank every key within its bin. */
} ups_crowding;

/* Turns counts into the first places to claim. It has a barrier. */
UPS_INLINE ups_crowding ups_scan_bins(ups_bins *bins)
{
    __shared__ uint32_t fullest_by_warp[UPS_WARPS], comparisons_by_warp[UPS_WARPS];
    uint32_t *mine = bins->pairs + ups_thread() * UPS_BIN_WORDS;
    uint32_t before[UPS_BIN_WORDS], sum = 0, fullest = 0, comparisons = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_BIN_WORDS; i++) {
        const uint32_t even = mine[i] & UINT16_MAX, odd = mine[i] >> 16;
        before[i] = sum * 0x10001 + (mine[i] << 16);
        sum += even + odd;
        fullest = max(fullest, max(even, odd));
        comparisons += even * even + odd * odd;
    }
    if (!UPS_STABLE)
        ups_leave(UPS_FOLD_MOST, fullest_by_warp, fullest);
    ups_leave(UPS_FOLD_SUM, comparisons_by_warp, comparisons);
    const uint32_t begin = ups_sum_before(sum);
#pragma unroll
    for (uint32_t i = 0; i < UPS_BIN_WORDS; i++)
        mine[i] = before[i] + begin * 0x10001;
    return {UPS_STABLE ? UPS_PIECE : ups_collect(UPS_FOLD_MOST, fullest_by_warp, UPS_WARPS),
            ups_collect(UPS_FOLD_SUM, comparisons_by_warp, UPS_WARPS)};
}

#endif
