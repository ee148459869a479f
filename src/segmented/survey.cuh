/*
 * The survey of the offsets, which comes before anything is written. It checks them, and finds the
 * cuts before each slice of steps.
 *
 *   UPS_BY, UPS_MARK_TYPE   the ups_cut and the type of its marks
 *   UPS_MARK_T              unsigned, of their size
 *   UPS_MARK_HIGHEST        the most that an offset can hold
 *   UPS_RUN                 steps for each thread: odd, and under 32
 */
#ifndef UPS_SEGMENTED_SURVEY_CUH
#define UPS_SEGMENTED_SURVEY_CUH

#include "generic/cuts.h"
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
    /* Through shuffles, for the reason given at ups_warp. */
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

/* Gives the whole block the worst of its threads' faults. */
UPS_INLINE ups_fault ups_agree(bool misplaced, bool empty)
{
    return __syncthreads_or(misplaced) ? UPS_FAULT_OFFSETS
           : __syncthreads_or(empty)   ? UPS_FAULT_EMPTY
                                       : UPS_FAULT_NONE;
}

/* Makes this block's share of the survey. */
UPS_INLINE ups_fault ups_survey(ups_launch launch, const ups_segments_launch *own,
                                ups_extent extent)
{
    const ups_mark *offsets = (const ups_mark *)own->marks;
    const uint64_t thread = blockIdx.x * UPS_THREADS + threadIdx.x;
    const uint64_t threads = gridDim.x * UPS_THREADS;
    bool misplaced = offsets[extent.segments] > min(extent.items, (uint64_t)UPS_MARK_HIGHEST);
    bool empty = false;
#pragma unroll 8
    for (uint64_t k = thread; k < extent.segments; k += threads) {
        const ups_mark first = offsets[k];
        const ups_mark end = offsets[k + 1];
        misplaced |= first > end;
        empty |= first == end;
    }
#pragma unroll 1
    for (uint64_t slice = thread; slice <= (uint64_t)extent.tiles * UPS_WARPS; slice += threads)
        own->cuts_before[slice] =
            ups_cuts_before(offsets, sizeof *offsets, extent.segments + 1, extent.items,
                            min(slice * UPS_SLICE, extent.steps));
    return ups_agree(misplaced, empty && UPS_REDUCES && launch.start == UPS_START_NONE);
}

UPS_INLINE ups_fault ups_read_verdicts(const ups_segments_launch *own)
{
    uint32_t faults = 0;
    for (uint32_t i = threadIdx.x; i < own->surveyors; i += UPS_THREADS)
        faults |= 1 << own->verdicts[i];
    return ups_agree(faults >> UPS_FAULT_OFFSETS & 1, faults >> UPS_FAULT_EMPTY & 1);
}

#if UPS_BY == UPS_BY_OFFSETS
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_survey_kernel(ups_launch launch, ups_segments_launch own)
{
    ups_follow_previous_kernel();
    const ups_extent extent = ups_read_extent(launch, &own);
    if (!extent.fits)
        return;
    const ups_fault fault = ups_survey(launch, &own, extent);
    if (threadIdx.x == 0)
        own.verdicts[blockIdx.x] = fault;
}
#endif

#endif
