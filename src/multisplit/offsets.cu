/*
 * Each thread finds where one bucket starts among the sorted keys. The time is all in the chain of
 * loads, so a step makes many: first a warp's, for the keys of all its buckets, and then a
 * thread's.
 *
 *   UPS_SHARES_PROBES  whether buckets are so many that a warp's may lie close together
 *   UPS_WAYS           the parts that a thread's step tells apart
 */
#include "definitions"

#include "cuda/count.cuh"
#include "multisplit/offsets_launch.h"

/* A start is `first`, `end`, or between. */
typedef struct ups_stretch {
    uint64_t first, end;
} ups_stretch;

/* Of the last key in one of a stretch's parts, or above all buckets if that is past its end. */
UPS_INLINE uint32_t ups_probe(ups_launch launch, ups_offsets_launch own, ups_stretch within,
                              uint64_t stride, uint32_t part)
{
    const uint64_t place = within.first + (part + 1) * stride - 1;
    const UPS_KEY_T key = ((const UPS_KEY_T *)launch.in)[min(place, within.end - 1)];
    return place < within.end ? (uint32_t)(key >> own.shift) & own.mask : UINT32_MAX;
}

UPS_INLINE ups_stretch ups_parts_of(ups_stretch within, uint64_t stride, uint32_t first,
                                    uint32_t last)
{
    return {within.first + first * stride, min(within.first + (last + 1) * stride - 1, within.end)};
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_offsets_kernel(ups_launch launch, ups_offsets_launch own)
{
    ups_follow_previous_kernel();
    const uint32_t bucket = blockIdx.x * UPS_THREADS + threadIdx.x, lane = threadIdx.x % UPS_WARP;
    ups_stretch within = {0};
    if (!ups_read_count(launch, &within.end))
        return;

    for (bool shrinks = UPS_SHARES_PROBES; shrinks && within.end - within.first > UPS_WARP;) {
        const uint64_t stride = (within.end - within.first) / UPS_WARP + 1;
        const uint32_t found = ups_probe(launch, own, within, stride, lane);
        const uint32_t first = __popc(__ballot_sync(UPS_ALL_LANES, found < bucket - lane));
        const uint32_t last = __popc(__ballot_sync(UPS_ALL_LANES, found < (bucket | UPS_WARP - 1)));
        within = ups_parts_of(within, stride, first, last);
        shrinks = last - first < UPS_WARP / 4;
    }
    while (within.first < within.end) {
        const uint64_t stride = (within.end - within.first) / UPS_WAYS + 1;
        uint32_t before = 0;
#pragma unroll
        for (uint32_t part = 0; part < UPS_WAYS - 1; part++)
            before += ups_probe(launch, own, within, stride, part) < bucket;
        within = ups_parts_of(within, stride, before, before);
    }
    if (bucket <= own.buckets)
        ((UPS_OFFSET_T *)own.offsets)[bucket] = (UPS_OFFSET_T)within.first;
}
