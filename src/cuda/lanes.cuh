/*
 * Where a thread stands in its block.
 *
 *   UPS_THREADS     in a block
 *   UPS_KEEPS_LANE  a kernel defines it first, to read a lane's number once and not at each use
 */
#ifndef UPS_CUDA_LANES_CUH
#define UPS_CUDA_LANES_CUH

#include "cuda/launch.h"
#include "cuda/ptx.cuh"

#define UPS_WARPS (UPS_THREADS / UPS_WARP)

UPS_INLINE uint32_t ups_lane(void)
{
#ifdef UPS_KEEPS_LANE
    return threadIdx.x % UPS_WARP;
#else
    return ups_thread() % UPS_WARP;
#endif
}

UPS_INLINE uint32_t ups_warp(void)
{
    return ups_thread() / UPS_WARP;
}

/* For a whole warp. The shuffle shows the compiler that branches on it keep lanes together. */
UPS_INLINE uint32_t ups_uniform_warp(void)
{
    return __shfl_sync(UPS_ALL_LANES, threadIdx.x / UPS_WARP, 0);
}

#endif
