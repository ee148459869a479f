/*
 * Each thread finds where one bucket starts among the sorted keys. A step probes UPS_WAYS - 1 of
 * them at once, since with few buckets the time is all in the chain of loads.
 */
#include "definitions"

#include "cuda/count.cuh"
#include "multisplit/offsets_launch.h"

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_offsets_kernel(ups_launch launch, ups_offsets_launch own)
{
    ups_follow_previous_kernel();
    const uint32_t bucket = blockIdx.x * UPS_THREADS + threadIdx.x;
    uint64_t end;
    if (!ups_read_count(launch, &end) || bucket > own.buckets)
        return;

    const UPS_KEY_T *keys = (const UPS_KEY_T *)launch.in;
    uint64_t first = 0; /* The bucket starts here, at `end`, or between. */
    while (first < end) {
        const uint64_t stride = (end - first) / UPS_WAYS + 1;
        uint32_t before = 0;
#pragma unroll
        for (uint32_t way = 1; way < UPS_WAYS; way++) {
            const uint64_t probe = first + way * stride - 1;
            const uint32_t found = (uint32_t)(keys[min(probe, end - 1)] >> own.shift) & own.mask;
            before += probe < end && found < bucket;
        }
        first += before * stride;
        end = min(first + stride - 1, end);
    }
    ((UPS_OFFSET_T *)own.offsets)[bucket] = (UPS_OFFSET_T)first;
}
