/*
 * Merges and merge sorts on a GPU. A sort starts with a run for each tile, and each pass merges up
 * to UPS_WAYS runs into one. A block takes a tile of the output, and merges its pieces in shared
 * memory, in pairs, level by level. A merge is one such pass, over two runs.
 *
 * Threads trust the comparator, and afterwards check that each ended where the next began. If not,
 * the block writes its pieces unmerged, which is still a permutation.
 *
 *   UPS_ITEMS      keys for each thread; odd, so that neighbours write to different banks
 *   UPS_FEW_ITEMS  the same for small inputs, whose time is that of one thread's steps
 *   UPS_TAGGED     see tile.cuh
 */
#include "merge/cuts.cuh"
#include "merge/tile.cuh"

/* A pawn in registers. */
typedef struct ups_held {
    ups_seen key;
#if UPS_TAGGED
    uint32_t tag;
#define UPS_PAWN_OF(held) (held).tag
#else
#define UPS_PAWN_OF(held) (held).key
#endif
} ups_held;

UPS_INLINE ups_held ups_hold(uint32_t at)
{
    ups_held held;
#if UPS_TAGGED
    held.tag = UPS_LINES_UP ? UPS_SHARED(ups_pawn, at) : at;
    held.key = UPS_SEE(UPS_SHARED(ups_key, UPS_PLACE_OF(held.tag)));
#else
    held.key = UPS_SHARED(ups_pawn, at);
#endif
    return held;
}

/* Two sorted lists of pawns in shared memory, and the first of their merge that a thread takes. */
typedef struct ups_pair {
    uint32_t a, a_count, b, b_count, rank;
} ups_pair;

/* Writes the threads' shares in turn, from the start of shared memory. False if any is amiss. */
UPS_INLINE bool ups_merge_level(const ups_job *job, ups_pair pair, int items)
{
    __shared__ uint32_t beginnings[UPS_THREADS + 1];
    const uint32_t count = pair.a_count + pair.b_count, rank = min(pair.rank, count);
    uint32_t low = rank - min(rank, pair.b_count), high = min(rank, pair.a_count);
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (ups_precedes(job, ups_hold(pair.b + (rank - 1 - middle) * UPS_STEP).key,
                         ups_hold(pair.a + middle * UPS_STEP).key))
            high = middle;
        else
            low = middle + 1;
    }

    /* Each list's first pawn is held, and `a` and `b` point past those. */
    uint32_t a = pair.a + (low + 1) * UPS_STEP;
    uint32_t b = pair.b + (rank - low + 1) * UPS_STEP;
    const uint32_t a_end = pair.a + pair.a_count * UPS_STEP;
    const uint32_t b_end = pair.b + pair.b_count * UPS_STEP;
    beginnings[threadIdx.x] = a;
    ups_held first = ups_hold(a - UPS_STEP), second = ups_hold(b - UPS_STEP);
    ups_pawn merged[UPS_ITEMS];
#pragma unroll
    for (int i = 0; i < items; i++) {
        /* Past the end of a list a tag is still a key's, so the comparator needs no branch. */
        const bool overtakes =
            UPS_LINES_UP ? (b <= b_end) & ((a > a_end) | ups_precedes(job, second.key, first.key))
                         : b <= b_end && (a > a_end || ups_precedes(job, second.key, first.key));
        merged[i] = overtakes ? UPS_PAWN_OF(second) : UPS_PAWN_OF(first);
        /* One load for all lanes meets fewer bank conflicts than one for each list. */
        const ups_held next = ups_hold(overtakes ? b : a);
        if (overtakes) {
            second = next;
            b += UPS_STEP;
        } else {
            first = next;
            a += UPS_STEP;
        }
    }
    __syncthreads();
    const bool meets = rank + items >= count || a == beginnings[threadIdx.x + 1];
#pragma unroll
    for (int i = 0; i < items; i++)
        UPS_SHARED(ups_pawn, (threadIdx.x * items + i) * UPS_PAWN_BYTES) = merged[i];
    __syncthreads();
    return meets;
}

UPS_INLINE void ups_finish_tile(const ups_job *job, const ups_tile *tile, bool is_whole)
{
    if (__syncthreads_or(!is_whole)) {
        ups_line_up(job, tile);
        __syncthreads();
    }
    ups_store_tile(job, tile);
}

/*
 * The first thread of the `k`th list that merging 2^level pieces makes. Each list has one thread
 * more than it fills, so none works on two.
 */
UPS_INLINE uint32_t ups_first_thread(const ups_tile *tile, uint32_t level, uint32_t k, int items)
{
    return tile->start[k << level] / items + k;
}

/* This thread's part in making those lists, from the ones of the level before. */
UPS_INLINE ups_pair ups_pair_of_pieces(const ups_job *job, const ups_tile *tile, uint32_t level,
                                       int items)
{
    uint32_t k = 0;
    for (uint32_t step = job->ways >> level >> 1; step > 0; step /= 2)
        k += ups_first_thread(tile, level, k + step, items) <= threadIdx.x ? step : 0;
    const uint32_t *start = tile->start + (k << level);
    const uint32_t middle = start[1 << level >> 1];
    ups_pair pair = {ups_pawns_of(tile, 2 * k), middle - start[0], ups_pawns_of(tile, 2 * k + 1),
                     start[1 << level] - middle,
                     (threadIdx.x - ups_first_thread(tile, level, k, items)) * items};
    if (level > 1) {
        pair.a = ups_first_thread(tile, level - 1, 2 * k, items) * items * UPS_PAWN_BYTES;
        pair.b = ups_first_thread(tile, level - 1, 2 * k + 1, items) * items * UPS_PAWN_BYTES;
    }
    return pair;
}

UPS_INLINE bool ups_merge_pieces(const ups_job *job, const ups_tile *tile, int items)
{
    bool is_whole = true;
#pragma unroll 1
    for (uint32_t level = 1; 1U << level <= job->ways; level++)
        is_whole &= ups_merge_level(job, ups_pair_of_pieces(job, tile, level, items), items);
    return is_whole;
}

/* The keys of a run that come before the tile `next`, which is this block's or the one after. */
UPS_INLINE uint64_t ups_cut_before(const ups_job *job, ups_sorted_run run, uint32_t next,
                                   bool crossed)
{
    const uint64_t first = (uint64_t)next * job->pass.tile;
    const bool is_past =
        first >= job->count || (next > blockIdx.x && ups_place_in_group(job, next) == 0);
    if (is_past || run.count == 0)
        return run.count;
    const uint64_t found = job->pass.cuts[(uint64_t)next * job->ways + threadIdx.x];
    return crossed ? min(first - min(first, run.first), run.count) : found; /* Else run by run. */
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_merge_kernel(ups_launch launch, ups_pass pass, char, ups_params params)
{
    __shared__ ups_tile tile;
    ups_job job;
    if (!ups_begin(&job, launch, pass, &params) || (uint64_t)blockIdx.x * pass.tile >= job.count)
        return;
    const bool crossed = pass.crossed ? *pass.crossed : __syncthreads_or(ups_cuts_cross(&job, 0));
    if (threadIdx.x < UPS_WARP) {
        const ups_sorted_run run = ups_run_of(&job, blockIdx.x, threadIdx.x);
        const uint64_t cut = gridDim.x > 1 ? ups_cut_before(&job, run, blockIdx.x, crossed) : 0;
        ups_list_pieces(&job, &tile, run, cut,
                        ups_cut_before(&job, run, blockIdx.x + 1, crossed) - cut);
    }
    ups_load_tile(&job, &tile);
    ups_finish_tile(&job, &tile,
                    pass.is_small ? ups_merge_pieces(&job, &tile, UPS_FEW_ITEMS)
                                  : ups_merge_pieces(&job, &tile, UPS_ITEMS));
}

#if UPS_SORTS

/* Sorts the first `count` by exchanges of neighbours, which are stable and lose nothing. */
UPS_INLINE void ups_sort_share(const ups_job *job, ups_held held[UPS_ITEMS], int items,
                               uint32_t count)
{
#pragma unroll 1
    for (uint32_t round = 0; round < count; round += 2) {
#pragma unroll
        for (int k = 0; k < items - 1; k++) {
            const int i = k < items / 2 ? 2 * k : 2 * (k - items / 2) + 1;
            const ups_held left = held[i], right = held[i + 1];
            if (i + 1 < count && ups_precedes(job, right.key, left.key)) {
                held[i] = right;
                held[i + 1] = left;
            }
        }
    }
}

UPS_INLINE bool ups_sort_piece(const ups_job *job, const ups_tile *tile, int items)
{
    const uint32_t count = tile->start[1], mine = threadIdx.x * items;
    ups_held held[UPS_ITEMS];
#pragma unroll
    for (int i = 0; i < items; i++)
        held[i] = ups_hold(ups_pawns_of(tile, 0) + (mine + i) * UPS_PAWN_BYTES);
    if (mine + items <= count)
        ups_sort_share(job, held, items, items);
    else if (mine < count)
        ups_sort_share(job, held, items, count - mine);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; i++)
        UPS_SHARED(ups_pawn, (mine + i) * UPS_PAWN_BYTES) = UPS_PAWN_OF(held[i]);
    __syncthreads();

    bool is_whole = true;
#pragma unroll 1
    for (uint32_t threads = 1; threads * items < count; threads *= 2) {
        const uint32_t rank = (threadIdx.x & (2 * threads - 1)) * items;
        const uint32_t a = min(mine - rank, count), b = min(a + threads * items, count);
        is_whole &= ups_merge_level(
            job,
            {a * UPS_PAWN_BYTES, b - a, b * UPS_PAWN_BYTES, min(threads * items, count - b), rank},
            items);
    }
    return is_whole;
}

/* Sorts each tile of the input, which it is given as a pass over groups of one run. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_tile_kernel(ups_launch launch, ups_pass pass, char, ups_params params)
{
    __shared__ ups_tile tile;
    ups_job job;
    pass.levels = pass.height = 0;
    if (!ups_begin(&job, launch, pass, &params) || (uint64_t)blockIdx.x * pass.tile >= job.count)
        return;
    if (threadIdx.x < UPS_WARP) {
        const ups_sorted_run run = ups_run_of(&job, blockIdx.x, threadIdx.x);
        ups_list_pieces(&job, &tile, run, 0, run.count);
    }
    ups_load_tile(&job, &tile);
    ups_finish_tile(&job, &tile,
                    pass.is_small ? ups_sort_piece(&job, &tile, UPS_FEW_ITEMS)
                                  : ups_sort_piece(&job, &tile, UPS_ITEMS));
}

#endif
