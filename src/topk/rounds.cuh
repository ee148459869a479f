/*
 * The k-th key for any k, and the keys up to it.
 *
 * A sample sets a row's first window. In each round, which is a launch, blocks count their shares
 * into its bins, and the last to finish narrows it. A block also lists the keys inside the window,
 * if they fit, and reads only that list from then on. So the input is usually read once; a crowd of
 * equal keys, or a misleading sample, costs further reads and nothing else. The k-th is found when
 * all keys inside are equal, and that round's counts tell each share where its survivors go.
 */
#ifndef UPS_TOPK_ROUNDS_CUH
#define UPS_TOPK_ROUNDS_CUH

#include "generic/sampling.h"
#include "topk/window.cuh"

UPS_INLINE ups_row_search ups_search_in(ups_window window, bool trusts_lists)
{
    return {window.low, window.high, 0, 0, UINT64_MAX, 0, 0, trusts_lists, false};
}

UPS_INLINE unsigned long long *ups_my_row_bins(const ups_topk_launch *own, uint32_t row)
{
    return own->bins + (row * blockDim.x + threadIdx.x) * UPS_BINS_PER_THREAD;
}

/* A block for each row. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_sample_kernel(const ups_launch launch, const __grid_constant__ ups_topk_launch own)
{
    ups_follow_previous_kernel();
    uint64_t columns;
    const bool is_sound = ups_read_columns(launch, own.k, &columns);
    if (own.survivors && threadIdx.x == 0)
        *own.survivors = is_sound ? own.k : 0;
    if (!is_sound)
        return;
    for (int i = 0; own.shares > 1 && i < UPS_BINS_PER_THREAD; i++)
        ups_my_row_bins(&own, blockIdx.x)[i] = 0;

    ups_window window = {0, UPS_LAST_ORDINAL};
    if (own.samples > 0 && own.samples <= columns) {
        const ups_key *keys = (const ups_key *)launch.in + blockIdx.x * own.pitch;
        const uint32_t stretch = columns / own.samples;
#pragma unroll 16
        for (uint32_t i = threadIdx.x; i < own.samples; i += blockDim.x)
            ups_pooled(i)->ordinal = ups_ordinal(__ldg(keys + ups_sample_place(i, stretch, 0)));
        __syncthreads();
        uint32_t *bins = (uint32_t *)((ups_entry *)ups_shared_memory + own.samples);
        const ups_bracket ranks = ups_bracket_of(own.k, columns, own.samples, 3.5F);
        const uint32_t slack = (ranks.high - ranks.low) / 16;
        if (ranks.low >= 1)
            window.low = ups_narrow(own.samples, ranks.low, slack, bins, false, 0).window.low;
        if (ranks.high <= (int)own.samples)
            window.high = ups_narrow(own.samples, ranks.high, slack, bins, false, 0).window.high;
    }
    if (threadIdx.x == 0)
        own.searches[blockIdx.x] = ups_search_in(window, false);
}

/* This block's list, which holds ordinals. */
UPS_INLINE ups_key *ups_my_list(const ups_topk_launch *own)
{
    return (ups_key *)own->list_keys + (uint64_t)blockIdx.x * own->list_room;
}

UPS_INLINE uint32_t *ups_my_places(const ups_topk_launch *own)
{
    return own->list_places + (uint64_t)blockIdx.x * own->list_room;
}

/* Pools a tile's marked keys in order, with their places in the share, and returns their number. */
UPS_INLINE uint32_t ups_sift(const ups_topk_launch *own, ups_source from, uint32_t tile,
                             const ups_run *run, uint32_t marks)
{
    __shared__ uint32_t pooled;
    const uint32_t at = ups_sum_before(__popc(marks));
    if (marks)
        ups_pool_marked(from, tile, run, marks, at);
    if (threadIdx.x == blockDim.x - 1)
        pooled = at + __popc(marks);
    __syncthreads();
    const uint32_t count = pooled;
    if (from.has_ordinals) {
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
            ups_pooled(i)->place = ups_my_places(own)[ups_pooled(i)->place];
        __syncthreads();
    }
    return count;
}

/* Counts keys into the bins and rewrites the list. Returns this thread's counts, and their span. */
UPS_INLINE ups_share_tally ups_tally(const ups_topk_launch *own, ups_source from, ups_window window,
                                     uint32_t *bins, ups_window *span)
{
    const int shift = ups_bin_shift(window);
    ups_share_tally tally = {};
    ups_reading reading = ups_read_run(from, 0);
    for (uint32_t tile = 0; ups_tile_start(from, tile) < from.count; tile++) {
        const ups_run run = ups_order_run(from, tile, reading);
        reading = ups_read_run(from, tile + 1);
        const uint32_t before = ups_mark_below(&run, window.low, false);
        const uint32_t inside = ups_mark_below(&run, window.high, true) & ~before;
        tally.before += __popc(before);
        tally.inside += __popc(inside);

        const uint32_t count =
            ups_sift(own, from, tile, &run, own->lists_before ? before | inside : inside);
        const bool fits = tally.listed + count <= own->list_room;
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            const ups_entry entry = *ups_pooled(i);
            if (entry.ordinal >= window.low) {
                atomicAdd(&bins[(entry.ordinal - window.low) >> shift], 1);
                *span = ups_widened(*span, entry.ordinal);
            }
            if (fits) {
                ups_my_list(own)[tally.listed + i] = entry.ordinal;
                ups_my_places(own)[tally.listed + i] = entry.place;
            }
        }
        tally.listed += count;
    }
    return tally;
}

/* For the last of a row's blocks to finish a round, given this thread's bins of the whole row. */
UPS_INLINE void ups_conclude(ups_row_search *search, ups_window window, uint64_t k,
                             const uint64_t *counts)
{
    const uint64_t before = __ldcg(&search->before);
    const uint64_t inside = __ldcg(&search->inside);
    const ups_window span = {(ups_word)__ldcg(&search->least), (ups_word)__ldcg(&search->most)};
    const uint64_t earlier = ups_long_sum_before(counts[0] + counts[1] + counts[2] + counts[3]);
    ups_row_search next;
    if (k <= before) {
        next = ups_search_in({0, window.low - 1}, false);
    } else if (k > before + inside) {
        next = ups_search_in({window.high + 1, UPS_LAST_ORDINAL}, false);
    } else {
        const ups_window bin = ups_choose_bin(window, k - before, counts, earlier).window;
        next = ups_search_in({max(bin.low, span.low), min(bin.high, span.high)}, true);
        next.is_found = span.low == span.high;
        next.before = next.is_found ? before : 0;
    }
    if (threadIdx.x == 0)
        *search = next;
}

/* A block for each share, as in the next kernel. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_round_kernel(const ups_launch launch, const __grid_constant__ ups_topk_launch own)
{
    __shared__ uint32_t befores[UPS_WARPS], insides[UPS_WARPS];
    ups_follow_previous_kernel();
    const uint32_t row = blockIdx.x / own.shares;
    ups_row_search *search = own.searches + row;
    const ups_row_search known = *search;
    const ups_share_tally last = own.tallies[blockIdx.x];
    uint64_t columns;
    if (!ups_read_columns(launch, own.k, &columns) || known.is_found)
        return;

    ups_source from = ups_share_of(launch, &own, columns, row, blockIdx.x % own.shares);
    if (known.trusts_lists && last.listed <= own.list_room)
        from = {ups_my_list(&own), (int)last.listed, true};
    const uint32_t unlisted = from.has_ordinals && !own.lists_before ? last.before : 0;
    const ups_window window = {(ups_word)known.low, (ups_word)known.high};
    uint32_t *bins = (uint32_t *)((ups_entry *)ups_shared_memory + blockDim.x * UPS_RUN_KEYS);
    ups_clear_bins(bins);
    ups_window span = UPS_NO_WORDS;
    ups_share_tally tally = ups_tally(&own, from, window, bins, &span);

    ups_leave(UPS_FOLD_SUM, befores, tally.before);
    ups_leave(UPS_FOLD_SUM, insides, tally.inside);
    span = ups_span_block(span);
    tally.before = ups_collect(UPS_FOLD_SUM, befores, blockDim.x / UPS_WARP) + unlisted;
    tally.inside = ups_collect(UPS_FOLD_SUM, insides, blockDim.x / UPS_WARP);
    if (threadIdx.x == 0) {
        own.tallies[blockIdx.x] = tally;
        atomicAdd(&search->before, tally.before);
        atomicAdd(&search->inside, tally.inside);
        atomicMin(&search->least, span.low);
        atomicMax(&search->most, span.high);
    }
    uint64_t counts[UPS_BINS_PER_THREAD];
#pragma unroll
    for (int i = 0; i < UPS_BINS_PER_THREAD; i++) {
        counts[i] = bins[threadIdx.x * UPS_BINS_PER_THREAD + i];
        if (own.shares > 1 && counts[i] > 0)
            atomicAdd(ups_my_row_bins(&own, row) + i, counts[i]);
    }

    __threadfence();
    __syncthreads();
    if (!__syncthreads_or(threadIdx.x == 0 && atomicAdd(&search->finished, 1) == own.shares - 1))
        return;
    __threadfence();
#pragma unroll
    for (int i = 0; own.shares > 1 && i < UPS_BINS_PER_THREAD; i++)
        counts[i] = atomicExch(ups_my_row_bins(&own, row) + i, 0);
    ups_conclude(search, window, own.k, counts);
}

/* Gives the pool's entries from `*at` on, but of those that equal the k-th only the first `*ties`.
 */
UPS_INLINE void ups_give_pool(const ups_topk_launch *own, const ups_key *share, uint64_t start,
                              uint32_t count, ups_word kth, uint64_t *at, uint32_t *ties)
{
    for (uint32_t first = 0; first < count; first += blockDim.x) {
        const uint32_t batch = min(count - first, blockDim.x);
        const ups_entry entry = *ups_pooled(first + threadIdx.x);
        const bool is_tie = threadIdx.x < batch && entry.ordinal == kth;
        const uint32_t tied = __syncthreads_count(is_tie);
        uint32_t earlier = 0; /* Ties, which need counting only if some are left out. */
        if (tied > *ties) {
            earlier = ups_sum_before(is_tie);
            __syncthreads();
        }
        if (threadIdx.x < batch && !(is_tie && earlier >= *ties))
            ups_give(own, *at + threadIdx.x - (earlier - min(earlier, *ties)), share + entry.place,
                     start + entry.place);
        const uint32_t taken = min(tied, *ties);
        *at += batch - (tied - taken);
        *ties -= taken;
    }
}

/* Writes the k-th, or all the survivors in the order of their indices. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_collect_kernel(const ups_launch launch, const __grid_constant__ ups_topk_launch own)
{
    __shared__ uint64_t earlier_lower, earlier_ties;
    ups_follow_previous_kernel();
    uint64_t columns;
    if (!ups_read_columns(launch, own.k, &columns))
        return;
    const uint32_t row = blockIdx.x / own.shares;
    const uint32_t share = blockIdx.x % own.shares;
    const ups_word kth = own.searches[row].low;
    const uint64_t row_ties = own.k - own.searches[row].before;
    const ups_share_tally tally = own.tallies[blockIdx.x];

    /* A row has no more shares than a block has threads. */
    const ups_share_tally other = own.tallies[row * own.shares + min(threadIdx.x, share)];
    const uint64_t lower_sum = ups_long_sum_before(other.before);
    __syncthreads();
    const uint64_t tie_sum = ups_long_sum_before(other.inside);
    if (threadIdx.x == share) {
        earlier_lower = lower_sum;
        earlier_ties = min(tie_sum, row_ties);
    }
    __syncthreads();
    uint32_t ties = min(row_ties - earlier_ties, (uint64_t)tally.inside);
    if (UPS_ONLY_KTH && (ties == 0 || earlier_ties + ties < row_ties))
        return;

    const ups_source keys = ups_share_of(launch, &own, columns, row, share);
    const uint64_t start = (uint64_t)share * own.share_keys;
    ups_source from = keys;
    if (tally.listed <= own.list_room && (UPS_ONLY_KTH || own.lists_before || tally.before == 0))
        from = {ups_my_list(&own), (int)tally.listed, true};
    uint64_t at = row * own.k + earlier_lower + earlier_ties;
    const uint64_t end = at + tally.before + ties;
    ups_reading reading = ups_read_run(from, 0);
    for (uint32_t tile = 0; at < end && ups_tile_start(from, tile) < from.count; tile++) {
        const ups_run run = ups_order_run(from, tile, reading);
        reading = ups_read_run(from, tile + 1);
        const uint32_t unwanted = UPS_ONLY_KTH ? ups_mark_below(&run, kth, false) : 0;
        const uint32_t count =
            ups_sift(&own, from, tile, &run, ups_mark_below(&run, kth, ties > 0) & ~unwanted);
        if (!UPS_ONLY_KTH) {
            ups_give_pool(&own, keys.keys, start, count, kth, &at, &ties);
        } else if (ties > count) {
            ties -= count;
        } else {
            const uint32_t place = ups_pooled(ties - 1)->place;
            if (threadIdx.x == 0)
                ups_give(&own, row, keys.keys + place, start + place);
            return;
        }
    }
}

#endif
