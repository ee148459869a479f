/*
 * Where each tile of the output starts in each run. Whatever the comparator answers, a tile's cuts
 * lie inside their runs and add up to its rank. Only a true order also keeps them from falling from
 * one tile to the next, so that is checked before any key moves.
 */
#ifndef UPS_MERGE_CUTS_CUH
#define UPS_MERGE_CUTS_CUH

#include "merge/runs.cuh"

#define UPS_LANE (threadIdx.x % UPS_WARP)

/* A run's bid in a contest among the lanes, which have a run each. */
typedef struct ups_bid {
    ups_seen key;
    int way; /* Negative for no bid, whose key is still one of the input. */
} ups_bid;

UPS_INLINE ups_bid ups_bid_from(ups_bid bid, uint32_t lane)
{
    uint32_t words[(sizeof bid.key + 3) / 4] = {};
    memcpy(words, &bid.key, sizeof bid.key);
#pragma unroll
    for (uint32_t i = 0; i < sizeof words / 4; i++)
        words[i] = __shfl_sync(UPS_ALL_LANES, words[i], lane);
    memcpy(&bid.key, words, sizeof bid.key);
    bid.way = __shfl_sync(UPS_ALL_LANES, bid.way, lane);
    return bid;
}

/* The bid that would be merged first, or else last. */
UPS_INLINE ups_bid ups_contest(const ups_job *job, ups_seen key, bool bids, bool for_first)
{
    ups_bid best = {key, bids ? (int)UPS_LANE : -1};
#pragma unroll
    for (uint32_t distance = 1; distance < UPS_WAYS && distance < job->ways; distance *= 2) {
        const ups_bid later = ups_bid_from(best, UPS_LANE + distance);
        const bool is_better = ups_precedes(job, later.key, best.key) == for_first;
        if ((later.way >= 0) & (is_better | (best.way < 0)))
            best = later;
    }
    return ups_bid_from(best, 0);
}

/*
 * Varman, Scheufler, Iyer and Ricard's selection, by a warp. Of every `step`th key of each run, it
 * holds those that would be merged first. Halving the step gives each run one new key to place, and
 * a few single steps then bring the total back to its aim.
 */
UPS_INLINE void ups_cut_many(const ups_job *job, uint32_t tile, uint64_t rank)
{
    const ups_sorted_run run = ups_run_of(job, tile, UPS_LANE);
    const int lane = UPS_LANE;
    const int others = __popc(__ballot_sync(UPS_ALL_LANES, run.count > 0)) - 1;
    const uint64_t longest = __shfl_sync(UPS_ALL_LANES, run.count, 0);
    uint64_t cut = 0;
    int64_t total = 0;
    /* The step's keys on both sides of the cut, where there are any. */
    ups_seen before = UPS_SEE(*ups_run_of(job, tile, 0).keys), after = before;

    for (int64_t step = rank ? 1L << (63 - __clzll(min(longest, rank))) : 0; step > 0; step /= 2) {
        const bool has_new = cut + step <= run.count;
        ups_seen fresh = after;
        if (has_new)
            fresh = UPS_SEE(run.keys[cut + step - 1]);
        const ups_bid last = ups_contest(job, before, cut > 0, false);
        const bool takes = has_new && last.way >= 0 && last.way != lane &&
                           (lane < last.way ? !ups_precedes(job, last.key, fresh)
                                            : ups_precedes(job, fresh, last.key));
        if (takes) {
            before = fresh;
            cut += step;
        } else {
            after = fresh;
        }
        total += step * __popc(__ballot_sync(UPS_ALL_LANES, takes));

        /* Each other run has about half a step more that comes before the last key taken. */
        const int64_t aim = max((int64_t)rank - others * (step - 1) / 2, 0L);
        for (; total + step <= aim; total += step) {
            const int way = ups_contest(job, after, cut + step <= run.count, true).way;
            if (way < 0)
                break;
            if (way != lane)
                continue;
            before = after;
            cut += step;
            if (cut + step <= run.count)
                after = UPS_SEE(run.keys[cut + step - 1]);
        }
        for (; total - step >= aim; total -= step) {
            if (ups_contest(job, before, cut > 0, false).way != lane)
                continue;
            after = before;
            cut -= step;
            if (cut > 0)
                before = UPS_SEE(run.keys[cut - 1]);
        }
    }
    if (lane < job->ways)
        job->pass.cuts[(uint64_t)tile * job->ways + lane] = cut;
}

/* Whether a's key at `probe` is among the first `rank` of the merge. */
UPS_INLINE bool ups_is_taken(const ups_job *job, ups_sorted_run a, ups_sorted_run b, uint64_t rank,
                             uint64_t probe)
{
    return !ups_precedes(job, UPS_SEE(b.keys[rank - 1 - probe]), UPS_SEE(a.keys[probe]));
}

/* The merge path of two runs. A tile's lanes probe it, and their votes narrow the range. */
UPS_INLINE void ups_cut_two(const ups_job *job, uint32_t tile, uint64_t rank)
{
    const ups_sorted_run a = ups_run_of(job, tile, 0), b = ups_run_of(job, tile, 1);
    const uint32_t lanes = job->pass.lanes, lane = UPS_LANE & (lanes - 1);
    const uint32_t team = UPS_ALL_LANES >> (UPS_WARP - lanes) << (UPS_LANE - lane);
    const int shift = max(__ffs(lanes) - 1, 1);
    uint64_t low = rank - min(rank, b.count), high = min(rank, a.count);

    /* Runs from like sources give their shares, within a few deviations. One step tries that. */
    const uint64_t share = __fdividef(a.count, a.count + b.count + 1) * rank;
    const uint64_t reach = (uint64_t)2 << (64 - __clzll(rank)) / 2;
    const bool tries =
        high - low > 4 * reach * lanes && share >= low + reach && share + reach < high;
    const uint32_t from =
        __ballot_sync(UPS_ALL_LANES, tries && ups_is_taken(job, a, b, rank, share - reach));
    const uint32_t past =
        __ballot_sync(UPS_ALL_LANES, tries && ups_is_taken(job, a, b, rank, share + reach));
    if (from & team && !(past & team)) {
        low = share - reach;
        high = share + reach;
    }

    while (__any_sync(UPS_ALL_LANES, low < high)) {
        const uint64_t step = ((high - low) >> shift) + 1, probe = low + (lane + 1) * step - 1;
        const bool is_taken = probe < high && ups_is_taken(job, a, b, rank, probe);
        const uint32_t taken = __popc(__ballot_sync(UPS_ALL_LANES, is_taken) & team);
        low += taken * step;
        high = taken < lanes ? min(high, low + step - 1) : high;
    }
    if (lane == 0 && rank < job->count) {
        job->pass.cuts[2UL * tile] = low;
        job->pass.cuts[2UL * tile + 1] = rank - low;
    }
}

extern "C" __global__ void ups_cut_kernel(ups_launch launch, ups_pass pass, char, ups_params params)
{
    ups_job job;
    if (!ups_begin(&job, launch, pass, &params))
        return;
    if (pass.crossed && blockIdx.x == 0 && threadIdx.x == 0)
        *pass.crossed = false;
    const uint32_t tile = blockIdx.x * (blockDim.x / pass.lanes) + threadIdx.x / pass.lanes;
    const uint64_t rank = min((uint64_t)ups_place_in_group(&job, tile) * pass.tile, job.count);
    if (UPS_SORTS && (uint64_t)tile * pass.tile >= job.count)
        return; /* Only in a merge do tiles share a warp. */
    if (job.ways == 2)
        ups_cut_two(&job, tile, rank);
    else
        ups_cut_many(&job, tile, rank);
}

/* Whether any in this thread's part of a block of cuts is below that of the tile before. */
UPS_INLINE bool ups_cuts_cross(const ups_job *job, uint64_t block)
{
    bool cross = false;
#pragma unroll
    for (int row = 0; row < UPS_CHECKED_CUTS; row++) {
        const uint64_t i = (block * UPS_CHECKED_CUTS + row) * blockDim.x + threadIdx.x;
        const uint64_t tile = i >> job->pass.levels;
        uint64_t cut = 0, before = 0;
        if (tile * job->pass.tile < job->count && ups_place_in_group(job, tile) > 0) {
            cut = job->pass.cuts[i];
            before = job->pass.cuts[i - job->ways];
        }
        cross |= cut < before;
    }
    return cross;
}

extern "C" __global__ void ups_check_kernel(ups_launch launch, ups_pass pass, char,
                                            ups_params params)
{
    ups_job job;
    if (ups_begin(&job, launch, pass, &params) && ups_cuts_cross(&job, blockIdx.x))
        *pass.crossed = true;
}

#endif
