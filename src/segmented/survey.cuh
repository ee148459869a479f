/*
 * The launches before a scan by offsets. They check all the offsets before anything is written, and
 * for a long scan of wide items set a bit for each one at a cut, so that no warp has to search.
 */
#ifndef UPS_SEGMENTED_SURVEY_CUH
#define UPS_SEGMENTED_SURVEY_CUH

#include "segmented/offsets.cuh"

/* Gives the whole block the survey's verdict. */
UPS_INLINE bool ups_survey_failed(const ups_segments_launch *own)
{
    uint32_t failed = 0;
    for (uint32_t i = threadIdx.x; i < own->surveyors; i += UPS_THREADS)
        failed |= own->verdicts[i];
    return __syncthreads_or(failed);
}

/* A thread's neighbouring offsets. Those before the array count as 0, and those after as its last.
 */
typedef struct __align__(16) ups_offset_group
{
    ups_mark offsets[UPS_SURVEYED_BY_THREAD];
}
ups_offset_group;

UPS_INLINE ups_mark ups_offset_near(const ups_mark *offsets, int64_t k, int64_t last)
{
    return k < 0 ? 0 : offsets[min(k, last)];
}

/*
 * All threads of the launch take part. Tells whether this one met a bad offset. `words` is
 * optional, and gets no bit for item 0.
 */
UPS_INLINE bool ups_survey(const ups_mark *offsets, ups_extent extent, uint32_t *words)
{
    enum { UPS_EACH = UPS_SURVEYED_BY_THREAD };
    const ups_mark highest = ups_highest_offset(extent);
    const int64_t last = extent.segments;
    const int64_t skew = (uintptr_t)offsets % 32 / sizeof *offsets;
    const int64_t thread = (ups_warp() * gridDim.x + blockIdx.x) * UPS_WARP + ups_lane();
    bool failed = false;
#pragma unroll 1
    for (int64_t first = thread * UPS_EACH - skew; first <= last;
         first += gridDim.x * UPS_THREADS * UPS_EACH) {
        ups_mark before = ups_offset_near(offsets, first - 1, last);
        ups_offset_group group;
        if (first >= 0 && first + UPS_EACH <= last) {
            group = *(const ups_offset_group *)(offsets + first);
        } else {
#pragma unroll
            for (int k = 0; k < UPS_EACH; k++)
                group.offsets[k] = ups_offset_near(offsets, first + k, last);
        }
        uint32_t bits = 0;
#pragma unroll
        for (int k = 0; k < UPS_EACH; k++) {
            const ups_mark offset = group.offsets[k];
            failed |= offset < before || offset > highest;
            bits |= (uint32_t)(offset != before) << offset % 32;
            before = offset;
            if (k == UPS_EACH - 1 || (group.offsets[k + 1] ^ offset) >= 32) {
                if (words && bits && !failed)
                    atomicOr(words + offset / 32, bits);
                bits = 0;
            }
        }
    }
    return failed;
}

#if UPS_BY == UPS_BY_OFFSETS
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_clear_kernel(ups_launch launch, ups_segments_launch own)
{
    ups_follow_previous_kernel();
    for (uint64_t piece = blockIdx.x * UPS_THREADS + threadIdx.x; piece <= launch.count / 128;
         piece += gridDim.x * UPS_THREADS)
        ((uint4 *)own.cut_bits)[piece] = uint4{};
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_survey_kernel(ups_launch launch, ups_segments_launch own)
{
    ups_follow_previous_kernel();
    const ups_extent extent = ups_read_extent(launch, &own);
    const bool failed = __syncthreads_or(
        extent.fits && ups_survey((const ups_mark *)own.marks, extent, own.cut_bits));
    if (threadIdx.x == 0)
        own.verdicts[blockIdx.x] = failed;
}
#endif

#endif
