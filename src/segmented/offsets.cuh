/*
 * How many steps a run has, and where offsets put its slices.
 *
 *   UPS_BY, UPS_MARK_T  the ups_cut, and an unsigned type of its marks' size
 *   UPS_MARK_HIGHEST    the most that an offset can hold
 *   UPS_RUN             steps for each thread: odd, and under 32
 */
#ifndef UPS_SEGMENTED_OFFSETS_CUH
#define UPS_SEGMENTED_OFFSETS_CUH

#include "segmented/results.cuh"

#define UPS_SLICE (UPS_WARP * UPS_RUN)

typedef UPS_MARK_T ups_mark;

typedef struct ups_extent {
    uint64_t items, segments, steps;
    uint32_t tiles;
    bool fits; /* The counts in memory are within their bounds. */
} ups_extent;

UPS_INLINE ups_extent ups_read_extent(ups_launch launch, const ups_segments_launch *own)
{
    ups_extent extent = {launch.count, own->common.segments};
    /* Through shuffles, for the reason given at ups_uniform_warp. */
    if (launch.count_at)
        extent.items = __shfl_sync(UPS_ALL_LANES, *launch.count_at, 0);
    if (own->segments_at)
        extent.segments = __shfl_sync(UPS_ALL_LANES, *own->segments_at, 0);
    extent.fits = extent.items <= launch.count && extent.segments <= own->common.segments;
    const bool cuts_are_steps =
        UPS_BY == UPS_BY_OFFSETS || (UPS_BY == UPS_BY_ROWS && extent.items == 0);
    extent.steps = extent.items + 1 + (cuts_are_steps ? extent.segments : 0);
    extent.tiles = (extent.steps - 1) / (UPS_WARPS * UPS_SLICE) + 1;
    return extent;
}

/*
 * The cuts before a slice, searched for by a team of 2^`team_bits` lanes. The whole warp takes
 * part. Bad offsets give some number in range, and the same one to every such team.
 */
UPS_INLINE uint64_t ups_search_cuts(const ups_segments_launch *own, ups_extent extent,
                                    uint64_t slice, uint32_t team_bits)
{
    const uint64_t steps = min(slice * UPS_SLICE, extent.steps);
    const uint32_t part_bits = max(team_bits, 1U);
    const uint32_t probes = (1U << part_bits) - 1;
    const uint32_t member = ups_lane() % (1U << team_bits);
    uint64_t low = steps - min(steps, extent.items);
    uint64_t high = min(steps, extent.segments + 1);
    while (__any_sync(UPS_ALL_LANES, low < high)) {
        const uint64_t part = (high - low + probes) >> part_bits;
        const uint64_t k = low + (member + 1) * part - 1;
        const bool before = low < high && k < high && ((const ups_mark *)own->marks)[k] + k < steps;
        const uint32_t votes = __ballot_sync(UPS_ALL_LANES, before) >> (ups_lane() - member);
        const uint32_t parts = __popc(votes & ((1U << probes) - 1));
        low += parts * part;
        high = parts < probes && low < high ? min(high, low + part - 1) : high;
    }
    return low;
}

/* Gives the whole block the survey's verdict. */
UPS_INLINE bool ups_survey_failed(const ups_segments_launch *own)
{
    uint32_t failed = 0;
    for (uint32_t i = threadIdx.x; i < own->surveyors; i += UPS_THREADS)
        failed |= own->verdicts[i];
    return __syncthreads_or(failed);
}

#if UPS_BY == UPS_BY_OFFSETS && !UPS_REDUCES
/* The number of slices that start at or before cut `k`. */
UPS_INLINE uint64_t ups_slices_through(ups_mark offset, uint64_t k)
{
    return (offset + k) / UPS_SLICE + 1;
}

/*
 * Slices from `first` to below `end` have `cuts` before them. The whole warp writes a long range,
 * unless this lane only `repeats` another's.
 */
UPS_INLINE void ups_note_cuts(uint64_t *table, uint64_t first, uint64_t end, uint64_t cuts,
                              bool repeats)
{
    if (first < end)
        table[first] = cuts;
    for (uint32_t lanes = __ballot_sync(UPS_ALL_LANES, first + 1 < end & !repeats); lanes;
         lanes &= lanes - 1) {
        const int lane = __ffs(lanes) - 1;
        const uint64_t its_cuts = __shfl_sync(UPS_ALL_LANES, cuts, lane);
        const uint64_t its_end = __shfl_sync(UPS_ALL_LANES, end, lane);
        for (uint64_t slice = __shfl_sync(UPS_ALL_LANES, first, lane) + ups_lane(); slice < its_end;
             slice += UPS_WARP)
            table[slice] = its_cuts;
    }
}

/* Checks all the offsets before a scan writes anything, and notes the cuts before each slice. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_survey_kernel(ups_launch launch, ups_segments_launch own)
{
    enum { UPS_BATCH = 8 };
    ups_follow_previous_kernel();
    const ups_extent extent = ups_read_extent(launch, &own);
    if (!extent.fits)
        return;
    const ups_mark *offsets = (const ups_mark *)own.marks;
    const ups_mark highest = min(extent.items, (uint64_t)UPS_MARK_HIGHEST);
    const uint64_t last = extent.segments;
    const uint64_t warp = blockIdx.x * UPS_WARPS + ups_uniform_warp();
    bool failed = offsets[last] > highest;
    if (warp == 0 && !failed) {
        ups_note_cuts(own.cuts_before, 0, ups_slices_through(min(offsets[0], highest), 0), 0,
                      ups_lane() > 0);
        ups_note_cuts(own.cuts_before, ups_slices_through(offsets[last], last),
                      (uint64_t)extent.tiles * UPS_WARPS + 1, last + 1, ups_lane() > 0);
    }
#pragma unroll 1
    for (uint64_t start = warp * UPS_BATCH * UPS_WARP; start < last && !failed;
         start += (uint64_t)gridDim.x * UPS_THREADS * UPS_BATCH) {
        ups_mark lows[UPS_BATCH], highs[UPS_BATCH];
        const uint32_t count = min(last - start, (uint64_t)UPS_BATCH * UPS_WARP);
#pragma unroll
        for (uint32_t row = 0; row < UPS_BATCH; row++) {
            const uint32_t k = min(row * UPS_WARP + ups_lane(), count - 1);
            lows[row] = (offsets + start)[k];
            highs[row] = (offsets + start)[k + 1];
            failed |= lows[row] > highs[row] || highs[row] > highest;
        }
        failed = __any_sync(UPS_ALL_LANES, failed);
        /* Where segments are short, 32 bits show that most rows lie within one slice. */
        const ups_mark lowest = __shfl_sync(UPS_ALL_LANES, lows[0], 0);
        const bool is_short = __all_sync(UPS_ALL_LANES, highs[UPS_BATCH - 1] - lowest < 1U << 31);
        const uint32_t shift = (lowest + start) % UPS_SLICE - lowest + ups_lane();
#pragma unroll
        for (uint32_t row = 0; row < UPS_BATCH && !failed; row++) {
            const uint32_t low = (uint32_t)lows[row] + shift + row * UPS_WARP;
            const uint32_t high = (uint32_t)highs[row] + shift + row * UPS_WARP + 1;
            if (is_short && __all_sync(UPS_ALL_LANES, low / UPS_SLICE == high / UPS_SLICE))
                continue;
            const uint64_t k = start + min(row * UPS_WARP + ups_lane(), count - 1);
            ups_note_cuts(own.cuts_before, ups_slices_through(lows[row], k),
                          ups_slices_through(highs[row], k + 1), k + 1,
                          row * UPS_WARP + ups_lane() >= count);
        }
    }
    failed = __syncthreads_or(failed);
    if (threadIdx.x == 0)
        own.verdicts[blockIdx.x] = failed;
}
#endif

#endif
