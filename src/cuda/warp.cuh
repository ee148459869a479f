/* Scans of partial results across a warp. All of its lanes take part. */
#ifndef UPS_CUDA_WARP_CUH
#define UPS_CUDA_WARP_CUH

#include "cuda/lanes.cuh"
#include "cuda/partial.cuh"

/* Unrolling would make a wide operator slow to compile, and gain it little. */
#if UPS_NODE_BYTES <= 16 + 16 * UPS_CUT_WORDS && !UPS_FLAGGED
#define UPS_UNROLL_IF_NARROW _Pragma("unroll")
#else
#define UPS_UNROLL_IF_NARROW _Pragma("unroll 1")
#endif

/* The partial result of lane `source`, or none if that is negative. */
UPS_INLINE ups_partial ups_from_lane(ups_partial mine, int source)
{
    uint32_t words[(sizeof(ups_acc) + 3) / 4] = {};
    memcpy(words, &mine.total, sizeof(ups_acc));
#pragma unroll
    for (uint32_t i = 0; i < sizeof words / 4; i++)
        words[i] = __shfl_sync(UPS_ALL_LANES, words[i], source);
    memcpy(&mine.total, words, sizeof(ups_acc));
#if UPS_FLAGGED
    mine.any = __shfl_sync(UPS_ALL_LANES, (int)mine.any, source);
#endif
#if UPS_CUT_WORDS > 0
    mine.cuts = __shfl_sync(UPS_ALL_LANES, mine.cuts, source);
#endif
#if UPS_CUT_WORDS > 1
    mine.start = __shfl_sync(UPS_ALL_LANES, mine.start, source);
#endif
    return source >= 0 ? mine : ups_none();
}

/* Gives each of the first `lanes` lanes the total up to and including its own. */
UPS_INLINE ups_partial ups_scan_lanes(ups_partial mine, int lanes, const ups_params *params)
{
    UPS_UNROLL_IF_NARROW
    for (int distance = 1; distance < lanes; distance *= 2)
        mine = ups_then(ups_from_lane(mine, (int)ups_lane() - distance), mine, params);
    return mine;
}

UPS_INLINE ups_partial ups_warp_scan(ups_partial mine, const ups_params *params)
{
    return ups_scan_lanes(mine, UPS_WARP, params);
}

#endif
