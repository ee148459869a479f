/* A kernel for each of the text plans' steps. The launch's count is that of the units. */
#include "definitions"

#include "text/crew.cuh"

#include "generic/text_steps.h"

#define UPS_STEP_KERNEL(name, type)                                                                \
    extern "C" __global__ void __launch_bounds__(UPS_THREADS)                                      \
        ups_##name##_kernel(ups_launch launch, const __grid_constant__ type own)                   \
    {                                                                                              \
        ups_follow_previous_kernel();                                                              \
        const uint32_t units = launch.count_at ? *launch.count_at : launch.count;                  \
        for (uint32_t unit = blockIdx.x * UPS_WARPS + threadIdx.x / UPS_WARP; unit < units;        \
             unit += gridDim.x * UPS_WARPS)                                                        \
            ups_##name(&own, unit);                                                                \
    }

UPS_TEXT_STEPS(UPS_STEP_KERNEL)
