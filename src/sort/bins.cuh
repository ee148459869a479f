/*
 * Sorts a piece's 32-bit words. A counting sort into more bins than there are words leaves each
 * near its place, and rounds of exchanges between neighbours do the rest. Atomics order a bin's
 * words at first, but the result does not depend on them.
 */
#ifndef UPS_SORT_BINS_CUH
#define UPS_SORT_BINS_CUH

#include "sort/digits.cuh"
#include "sort/lists.cuh"

#define UPS_BIN_PAIRS UPS_BIN_PAIRS_FOR(UPS_PIECE_ROWS)
#define UPS_BINS      (2 * UPS_BIN_PAIRS * UPS_THREADS)

/* After the bins comes a pair for each lane, which it bumps in a row where it has no word. */
typedef struct alignas(16) ups_bins {
    uint32_t pairs[UPS_BINS / 2 + UPS_WARP];
} ups_bins;

/* The lowest word goes before them, and the highest after the last. Reads go some way past it. */
typedef struct alignas(16) ups_words {
    uint32_t margin[UPS_MARGIN];
    uint32_t at[UPS_PIECE + 2 * UPS_MARGIN];
} ups_words;

/* The bins divide a span of words evenly. */
typedef struct ups_binning {
    uint32_t low, shift; /* These move the span to the top of a word. */
    uint32_t scale;
} ups_binning;

/* `high` is at least 2^31 once moved. The slack of two bins is far more than rounding takes. */
UPS_INLINE ups_binning ups_binning_for(uint32_t low, uint32_t high, uint32_t shift)
{
    const uint32_t top = (high - low) << shift | 1U << 31;
    return {low, shift, (uint32_t)__fdividef((UPS_BINS - 2) * 0x1p32F, top)};
}

/* Whether each bin holds only equal words. */
UPS_INLINE bool ups_bins_are_exact(uint32_t low, uint32_t high)
{
    return high - low < UPS_BINS - 8;
}

/* Adds one to a bin, and returns what it held. */
UPS_INLINE uint32_t ups_bump(ups_bins *bins, uint32_t bin)
{
    uint32_t *pair = (uint32_t *)((char *)bins->pairs + (bin * 2 & ~3U));
    return __funnelshift_r(atomicAdd(pair, __funnelshift_l(0, 1, bin * 16)), 0, bin * 16) &
           UINT16_MAX;
}

/*
 * Counts a thread's words, one from each row, into their bins. Once the counts are scanned, it
 * places them in `to` instead.
 */
UPS_INLINE void ups_visit_bins(ups_bins *bins, ups_binning binning, const uint32_t *words,
                               uint32_t count, bool places_them, ups_words *to)
{
    enum { GROUP = UPS_PIECE_ROWS % 4 == 0 ? 4 : 3 }; /* Rows whose atomics overlap. */
    const uint32_t thread = ups_thread(), no_bin = UPS_BINS + 2 * (thread % UPS_WARP);
    const int left = count - thread;
#pragma unroll
    for (int first = 0; first < UPS_PIECE_ROWS; first += GROUP) {
        if (first * UPS_THREADS >= left)
            break;
        uint32_t places[UPS_PIECE_ROWS];
#pragma unroll
        for (int row = first; row < first + GROUP && row < UPS_PIECE_ROWS; row++) {
            const uint32_t top = (words[row] - binning.low) << binning.shift;
            const uint32_t bin = __umulhi(top, binning.scale);
            places[row] = ups_bump(bins, row * UPS_THREADS < left ? bin : no_bin);
        }
#pragma unroll
        for (int row = first; row < first + GROUP && row < UPS_PIECE_ROWS; row++)
            if (places_them && row * UPS_THREADS < left)
                to->at[places[row]] = words[row];
    }
}

/* Turns counts into the first places to claim, and returns the largest. It has a barrier. */
UPS_INLINE uint32_t ups_scan_bins(ups_bins *bins)
{
    __shared__ uint32_t fullest_by_warp[UPS_WARPS];
    uint32_t *mine = bins->pairs + ups_thread() * UPS_BIN_PAIRS;
    /* The even bins' sum is in the low half, and the odd bins' in the high half. */
    uint32_t before[UPS_BIN_PAIRS], sums = 0, fullest = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_BIN_PAIRS; i++) {
        before[i] = sums + __funnelshift_l(sums, sums, 16) + (mine[i] << 16);
        sums += mine[i];
        fullest = max(fullest, max(mine[i], mine[i] << 16));
    }
    ups_leave(UPS_FOLD_MOST, fullest_by_warp, fullest >> 16);
    const uint32_t begin = ups_sum_before(sums * 0x10001 >> 16);
#pragma unroll
    for (uint32_t i = 0; i < UPS_BIN_PAIRS; i++)
        mine[i] = before[i] + begin * 0x10001;
    return ups_collect(UPS_FOLD_MOST, fullest_by_warp, UPS_WARPS);
}

UPS_INLINE void ups_set_margins(ups_words *words, uint32_t count)
{
    const uint32_t thread = ups_thread();
    if (thread < UPS_MARGIN)
        words->margin[thread] = 0;
    if (thread < 2 * UPS_MARGIN) /* The last vector is written back whole. */
        words->at[count + thread] = UINT32_MAX;
}

/* A thread's run is an odd number of 16-byte vectors, which keeps them in different banks. */
#define UPS_RUN (((UPS_PIECE_ROWS / 4 + 1) | 1) * 4)

UPS_INLINE void ups_exchange_from(uint32_t *run, uint32_t first)
{
#pragma unroll
    for (uint32_t i = first; i + 1 < UPS_RUN; i += 2) {
        const uint32_t low = min(run[i], run[i + 1]);
        run[i + 1] = max(run[i], run[i + 1]);
        run[i] = low;
    }
}

UPS_INLINE void ups_exchange_in_warp(uint32_t *run, uint32_t lane, uint32_t rounds)
{
#pragma unroll 1
    for (uint32_t round = 0; round < rounds; round += 2) {
        ups_exchange_from(run, 0);
        const uint32_t before = __shfl_up_sync(UPS_ALL_LANES, run[UPS_RUN - 1], 1);
        const uint32_t after = __shfl_down_sync(UPS_ALL_LANES, run[0], 1);
        ups_exchange_from(run, 1);
        if (lane > 0)
            run[0] = max(run[0], before);
        if (lane < UPS_WARP - 1)
            run[UPS_RUN - 1] = min(run[UPS_RUN - 1], after);
    }
}

/* Whether the warp's runs are in order, as far as a thread's next `left` words go. */
UPS_INLINE bool ups_warp_is_sorted(const uint32_t *run, uint32_t lane, int left)
{
    const uint32_t before = __shfl_up_sync(UPS_ALL_LANES, run[UPS_RUN - 1], 1);
    bool falls = lane > 0 && before > run[0];
#pragma unroll
    for (uint32_t i = 1; i < UPS_RUN; i++)
        falls |= run[i - 1] > run[i];
    return !__any_sync(UPS_ALL_LANES, falls && left > 0);
}

/*
 * Sorts groups of up to `rounds` words that are in order among each other. It ends with a barrier.
 *
 * A word moves one place in a round. So a warp that reads a margin beyond each end of its stretch
 * can make that many rounds by itself, and whatever lies further cannot matter.
 */
UPS_INLINE void ups_exchange_words(ups_words *words, uint32_t count, int rounds)
{
    enum { STRETCH = UPS_WARP * UPS_RUN - 2 * UPS_MARGIN };
    const uint32_t lane = ups_lane(), skipped = ups_warp() * STRETCH;
    const int first = lane * UPS_RUN - UPS_MARGIN, left = count - skipped;
    uint4 *vectors = (uint4 *)(words->at + skipped) + first / 4;
#pragma unroll 1
    for (; rounds > 0; rounds -= UPS_MARGIN) {
        uint32_t run[UPS_RUN] = {};
        bool moves = left > 0;
        if (moves) {
#pragma unroll
            for (uint32_t i = 0; i < UPS_RUN / 4; i++) {
                const uint4 vector = vectors[i];
                memcpy(run + 4 * i, &vector, sizeof vector);
            }
            moves = rounds <= UPS_MARGIN || !ups_warp_is_sorted(run, lane, left - first);
        }
        if (moves)
            ups_exchange_in_warp(run, lane, min(rounds, UPS_MARGIN));
        if (!__syncthreads_or(moves))
            return;
        const uint32_t own = moves ? min(left, (int)STRETCH) : 0;
#pragma unroll
        for (uint32_t i = 0; i < UPS_RUN; i += 4)
            if (first + i < own)
                vectors[i / 4] = make_uint4(run[i], run[i + 1], run[i + 2], run[i + 3]);
        __syncthreads();
    }
}

#endif
