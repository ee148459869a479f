/*
 * Top-k for a k that fits shared memory, in one read.
 *
 * A block takes a bound from its first tile, streams its share past it, and pools the keys that
 * beat it. A full pool is pruned to little more than its best k, which tightens the bound, so that
 * soon almost nothing passes. What is left at the end is sorted. If a row has several shares, their
 * sorted lists make a short row with equal keys still in order, and a second launch of the same
 * kernel takes the top k of that.
 */
#ifndef UPS_TOPK_FEW_CUH
#define UPS_TOPK_FEW_CUH

#include "topk/ranks.cuh"

#define UPS_MINIMA   4
#define UPS_HALVINGS 12

/*
 * An ordinal that at least k keys of a tile do not exceed, and usually few more. Each warp finds
 * one for its part of k, by halving, among the least of every few keys. It has a barrier.
 */
UPS_INLINE ups_word ups_first_bound(const ups_run *run, uint32_t k)
{
    ups_word minima[UPS_MINIMA];
    ups_window span = UPS_NO_WORDS;
#pragma unroll
    for (int j = 0; j < UPS_MINIMA; j++) {
        minima[j] = UPS_LAST_ORDINAL;
#pragma unroll
        for (int i = j; i < UPS_RUN_KEYS; i += UPS_MINIMA)
            if (run->present >> i & 1)
                minima[j] = min(minima[j], run->ordinals[i]);
        span = ups_widened(span, minima[j]);
    }
    span = ups_span_lanes(span);
    const uint32_t wanted = ((k * UPS_WARP - 1) >> (31 - __clz(blockDim.x))) + 1;
#pragma unroll 1
    for (int step = 0; step < UPS_HALVINGS; step++) {
        const ups_word middle = span.low + (span.high - span.low) / 2;
        uint32_t within = 0;
#pragma unroll
        for (int j = 0; j < UPS_MINIMA; j++)
            within += minima[j] <= middle;
        within = ups_fold_lanes(UPS_FOLD_SUM, within);
        span = within >= wanted ? ups_window{span.low, middle} : ups_window{middle, span.high};
        if (within - wanted <= wanted / 8 + 1)
            break;
    }
    return ups_span_block(span).high;
}

/* The same for sorted lists of k keys, each of which has its part of k. It has a barrier. */
UPS_INLINE ups_word ups_bound_of_lists(ups_source from, uint32_t k)
{
    const uint32_t lists = from.count / k;
    ups_window span = UPS_NO_WORDS;
    for (uint32_t list = threadIdx.x; list < lists; list += blockDim.x)
        span = ups_widened(span, ups_ordinal(from.keys[list * k + (k - 1) / lists]));
    return ups_span_block(span).high;
}

/* A bound that from k to under k + `slack` entries do not exceed. Without slack it is the k-th. */
UPS_INLINE ups_entry ups_find_bound(uint32_t count, uint32_t k, uint32_t slack, uint32_t *bins)
{
    ups_entry bound = {UINT32_MAX, UPS_LAST_ORDINAL};
    if (count < k + slack)
        return bound;
    const ups_choice ordinals = ups_narrow(count, k, slack, bins, false, 0);
    bound.ordinal = ordinals.window.high;
    if (ordinals.inside > slack)
        bound.place =
            ups_narrow(count, k - ordinals.before, slack, bins, true, bound.ordinal).window.high;
    return bound;
}

/* Copies the entries that do not exceed the bound to `kept`, and returns their number. */
UPS_INLINE uint32_t ups_prune(ups_entry *kept, uint32_t count, ups_entry bound)
{
    __shared__ uint32_t kept_count;
    if (threadIdx.x == 0)
        kept_count = 0;
    __syncthreads();
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        const ups_entry entry = *ups_pooled(i);
        if (!ups_precedes(bound, entry))
            kept[atomicAdd(&kept_count, 1)] = entry;
    }
    __syncthreads();
    return kept_count;
}

/* Returns the best k entries in order, or just the k-th. There is at least one key. */
UPS_INLINE const ups_entry *ups_take_best(const ups_topk_launch *own, ups_source from, uint32_t k,
                                          bool only_kth)
{
    __shared__ uint32_t pooled;
    ups_entry *const pool = (ups_entry *)ups_shared_memory;
    ups_entry *const spare = pool + own->pool_room;
    uint32_t *const bins = (uint32_t *)(spare + own->spare_room);
    ups_entry bound = {UINT32_MAX, UPS_LAST_ORDINAL};
    ups_reading reading = ups_read_run(from, 0);
    if (own->merges && k > UPS_MINIMA * own->shares) /* Else a first tile's is about as good. */
        bound.ordinal = ups_bound_of_lists(from, k);
    if (threadIdx.x == 0)
        pooled = 0;
    __syncthreads();

    /* After the first tile the others go backward, so keys that rise or fall soon set the bound. */
    for (uint32_t tile = 0, left = ups_tiles_in(from) - 1;; tile = left--) {
        const ups_run run = ups_order_run(from, tile, reading);
        if (left > 0)
            reading = ups_read_run(from, left);
        if (tile == 0 && k <= UPS_MINIMA * blockDim.x && from.count > UPS_MINIMA * blockDim.x)
            bound.ordinal = min(bound.ordinal, ups_first_bound(&run, k));
        const bool wins_ties = (uint32_t)max(ups_tile_start(from, tile), 0) < bound.place;
        const uint32_t marks = ups_mark_below(&run, bound.ordinal, wins_ties);
        uint32_t at = 0;
        if (marks) {
            at = atomicAdd(&pooled, __popc(marks));
            ups_pool_marked(from, tile, &run, marks, at);
        }
        if (!__syncthreads_or(at + __popc(marks) > own->brim) && left > 0)
            continue;

        const uint32_t count = pooled;
        if (left == 0 && !only_kth && ups_sort_by_bins(spare, count, k, min(own->slack, 128), bins))
            return pool;
        const bool is_exact = only_kth && left == 0;
        bound = ups_find_bound(count, k, is_exact ? 0 : own->slack, bins);
        if (is_exact) {
            if (threadIdx.x == 0)
                *spare = bound;
            return spare;
        }
        const uint32_t kept = ups_prune(spare, count, bound);
        if (left == 0)
            return ups_sort_by_merging(spare, pool, kept);
        for (uint32_t i = threadIdx.x; i < kept; i += blockDim.x)
            *ups_pooled(i) = spare[i];
        if (threadIdx.x == 0)
            pooled = kept;
        __syncthreads();
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_few_kernel(const ups_launch launch, const __grid_constant__ ups_topk_launch own)
{
    const uint32_t k = own.k;
    const uint32_t shares = own.merges ? 1 : own.shares;
    const uint32_t share = blockIdx.x % shares;
    const bool only_kth = UPS_ONLY_KTH && shares == 1;
    ups_follow_previous_kernel();
    uint64_t columns;
    if (!ups_read_columns(launch, own.k, &columns))
        return;

    for (uint64_t row = blockIdx.x / shares; row < own.rows; row += gridDim.x / shares) {
        const uint64_t list = (row * own.shares + share) * k;
        ups_source from = ups_share_of(launch, &own, columns, row, share);
        if (own.merges)
            from = {(const ups_key *)own.list_keys + list,
                    (int)(columns / own.share_keys * k + min(columns % own.share_keys, own.k))};
        from.is_striped = true;
        if (from.count == 0)
            return;

        const ups_entry *best = ups_take_best(&own, from, k, only_kth);
        const uint32_t results = only_kth ? 1 : min(k, (uint32_t)from.count);
        for (uint32_t i = threadIdx.x; i < results; i += blockDim.x) {
            const uint32_t place = best[i].place;
            if (shares > 1) {
                ((ups_key *)own.list_keys)[list + i] = from.keys[place];
                own.list_places[list + i] = place;
            } else {
                ups_give(&own, row * results + i, from.keys + place,
                         own.merges ? (uint64_t)(place / k) * own.share_keys +
                                          own.list_places[list + place]
                                    : place);
            }
        }
    }
}

#endif
