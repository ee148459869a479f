/* Reading a launch's count, and reporting bad data. */
#ifndef UPS_CUDA_COUNT_CUH
#define UPS_CUDA_COUNT_CUH

#include "cuda/launch.h"
#include "cuda/ptx.cuh"
#include "generic/fault.h"

UPS_INLINE void ups_report(uint64_t *fault, ups_fault found)
{
    ups_store_to_host(fault, found);
}

/* False, with the fault recorded, if the count on the device is above its bound. */
UPS_INLINE bool ups_read_count(ups_launch launch, uint64_t *count)
{
    *count = launch.count;
    if (!launch.count_at)
        return true;
    /* Through a shuffle, for the reason given at ups_uniform_warp. */
    *count = __shfl_sync(UPS_ALL_LANES, *launch.count_at, 0);
    if (*count > launch.count && blockIdx.x == 0 && threadIdx.x == 0)
        ups_report(launch.fault, UPS_FAULT_COUNT);
    return *count <= launch.count;
}

#endif
