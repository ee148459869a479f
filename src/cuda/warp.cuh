/*
 * Scans of partial results across a warp. All of its lanes take part. Those are of 32 tiles at
 * most, so their cuts are counted in 32 bits.
 */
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

/* The total of lane `source`, with no cuts. */
UPS_INLINE ups_partial ups_total_of_lane(ups_partial mine, int source)
{
    ups_partial other = {};
    uint32_t words[(sizeof(ups_acc) + 3) / 4] = {};
    memcpy(words, &mine.total, sizeof(ups_acc));
#pragma unroll
    for (uint32_t i = 0; i < sizeof words / 4; i++)
        words[i] = __shfl_sync(UPS_ALL_LANES, words[i], source);
    memcpy(&other.total, words, sizeof(ups_acc));
#if UPS_FLAGGED
    other.any = __shfl_sync(UPS_ALL_LANES, (int)mine.any, source);
#endif
    return other;
}

/* The partial result of lane `source`, or none if that is negative. */
UPS_INLINE ups_partial ups_from_lane(ups_partial mine, int source)
{
    ups_partial other = ups_total_of_lane(mine, source);
#if UPS_CUT_WORDS > 0
    other.cuts = __shfl_sync(UPS_ALL_LANES, (uint32_t)mine.cuts, source);
#endif
#if UPS_CUT_WORDS > 1
    other.start = __shfl_sync(UPS_ALL_LANES, mine.start, source);
#endif
    return source >= 0 ? other : ups_none();
}

#if UPS_CUT_WORDS > 0
/*
 * Gives each of the first `lanes` lanes the total up to and including its own. One vote shows each
 * how far back its segment reaches, so the steps need no test for cuts.
 */
UPS_INLINE ups_partial ups_scan_lanes(ups_partial mine, int lanes, const ups_params *params)
{
    const int lane = ups_lane();
    const uint32_t cutters =
        __ballot_sync(UPS_ALL_LANES, (uint32_t)mine.cuts > 0) & ((2U << lane) - 1);
    const int nearest = 31 - __clz(cutters | 1);
    ups_partial through = mine;
    uint32_t cuts = UPS_COUNTS_CUTS ? mine.cuts : cutters != 0;
    through.cuts = 0;
    UPS_UNROLL_IF_NARROW
    for (int distance = 1; distance < lanes; distance *= 2) {
        const ups_partial other = ups_total_of_lane(through, lane - distance);
        if (lane - distance >= nearest)
            through = ups_then(other, through, params);
        if (UPS_COUNTS_CUTS) {
            const uint32_t earlier = __shfl_up_sync(UPS_ALL_LANES, cuts, distance);
            cuts += lane >= distance ? earlier : 0;
        }
    }
    through.cuts = cuts;
#if UPS_CUT_WORDS > 1
    through.start = __shfl_sync(UPS_ALL_LANES, mine.start, nearest);
#endif
    return through;
}
#else
/* Gives each of the first `lanes` lanes the total up to and including its own. */
UPS_INLINE ups_partial ups_scan_lanes(ups_partial mine, int lanes, const ups_params *params)
{
    UPS_UNROLL_IF_NARROW
    for (int distance = 1; distance < lanes; distance *= 2)
        mine = ups_then(ups_from_lane(mine, (int)ups_lane() - distance), mine, params);
    return mine;
}
#endif

UPS_INLINE ups_partial ups_warp_scan(ups_partial mine, const ups_params *params)
{
    return ups_scan_lanes(mine, UPS_WARP, params);
}

#endif
