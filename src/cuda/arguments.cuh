/* Reading a launch's scalars, and delivering its results. */
#ifndef UPS_CUDA_ARGUMENTS_CUH
#define UPS_CUDA_ARGUMENTS_CUH

#include "cuda/warp.cuh"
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
    /* Through a shuffle, for the reason given at ups_warp. */
    *count = __shfl_sync(UPS_ALL_LANES, *launch.count_at, 0);
    if (*count > launch.count && blockIdx.x == 0 && threadIdx.x == 0)
        ups_report(launch.fault, UPS_FAULT_COUNT);
    return *count <= launch.count;
}

UPS_INLINE ups_params ups_read_params(ups_launch launch, ups_params by_value)
{
    return UPS_HAS_PARAMS && launch.params_at ? *(const ups_params *)launch.params_at : by_value;
}

/* One thread sends a result to the host, if that is where it goes. */
UPS_INLINE void ups_mail(ups_sink sink, const void *result, uint32_t bytes)
{
    uint32_t words[256 / 4] = {};
    if (!sink.mailbox)
        return;
    memcpy(words, result, bytes);
#pragma unroll
    for (uint32_t i = 0; i < (bytes + 3) / 4; i++)
        ups_store_to_host(sink.mailbox + i, UPS_DELIVERED | words[i]);
}

/* One thread delivers `result`, a variable of type `type`, to wherever the sink leads. */
#define UPS_DELIVER(sink, type, result)                                                            \
    ((sink).memory ? (void)(*(type *)(sink).memory = (result))                                     \
                   : ups_mail(sink, &(result), sizeof(type)))

#endif
