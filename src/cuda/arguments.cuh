/* Reading a launch's parameters, and delivering its results. */
#ifndef UPS_CUDA_ARGUMENTS_CUH
#define UPS_CUDA_ARGUMENTS_CUH

#include "cuda/warp.cuh"

#include "cuda/count.cuh"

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
