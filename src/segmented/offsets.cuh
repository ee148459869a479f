/*
 * How a warp finds its place among the offsets, and turns them into a mask of cuts for each
 * thread's run. All lanes take part.
 *
 *   UPS_BY, UPS_MARK_T  the ups_cut, and an unsigned type of its marks' size
 *   UPS_MARK_HIGHEST    the most that an offset can hold
 *   UPS_RUN             items for each thread: odd, and under 32
 */
#ifndef UPS_SEGMENTED_OFFSETS_CUH
#define UPS_SEGMENTED_OFFSETS_CUH

#include "cuda/block.cuh"
#include "segmented/results.cuh"

#define UPS_SLICE (UPS_WARP * UPS_RUN)

/* A batch of offsets, which a warp reads before it waits for any. */
#define UPS_OFFSET_ROWS  4
#define UPS_OFFSET_BATCH (UPS_OFFSET_ROWS * UPS_WARP)

typedef UPS_MARK_T ups_mark;

typedef struct ups_extent {
    uint64_t items, segments;
    bool fits; /* The counts in memory are within their bounds. */
} ups_extent;

UPS_INLINE ups_extent ups_read_extent(ups_launch launch, const ups_segments_launch *own)
{
    ups_extent extent = {launch.count, own->common.segments};
    /* Through shuffles, for the reason given at ups_uniform_warp. */
    if (launch.count_at)
        extent.items = __shfl_sync(UPS_ALL_LANES, *launch.count_at, 0);
    if (own->segments_at)
        extent.segments = __shfl_sync(UPS_ALL_LANES, *own->segments_at, 0);
    extent.fits = extent.items <= launch.count && extent.segments <= own->common.segments;
    return extent;
}

UPS_INLINE ups_mark ups_highest_offset(ups_extent extent)
{
    return min(extent.items, (uint64_t)UPS_MARK_HIGHEST);
}

/*
 * The first cut k from `low` to `high` whose offsets[k] + weight * k is not below `bound`. Each
 * team of `lanes` makes one search. Bad offsets give a number in range, the same one to every team.
 */
UPS_INLINE uint64_t ups_search_cuts(const ups_mark *offsets, uint64_t low, uint64_t high,
                                    uint32_t weight, uint64_t bound, uint32_t lanes)
{
    const uint32_t member = ups_lane() % lanes;
    while (__any_sync(UPS_ALL_LANES, low < high)) {
        const uint64_t part = (high - low + lanes - 1) / lanes;
        const uint64_t k = low + (member + 1) * part - 1;
        const bool before = low < high && k < high && offsets[k] + weight * k < bound;
        const uint32_t votes = __ballot_sync(UPS_ALL_LANES, before) >> (ups_lane() - member);
        low += __popc(votes << (UPS_WARP - lanes)) * part;
        high = low < high ? min(high, low + part - 1) : high;
    }
    return low;
}

/* A warp has a byte of flags for each place of a slice. They are zero between slices. */
UPS_INLINE void ups_clear_flags(uint8_t *flags)
{
    if (ups_lane() < UPS_RUN)
        ((uint4 *)flags)[2 * ups_lane()] = ((uint4 *)flags)[2 * ups_lane() + 1] = uint4{};
}

/* Flags the `places` from item `first` on that a batch of `count` offsets has, and counts those. */
UPS_INLINE uint32_t ups_flag_batch(uint8_t *flags, ups_mark first, uint32_t places,
                                   const ups_mark *offsets, uint32_t count)
{
    const int left = (int)count - (int)ups_lane();
    ups_mark own[UPS_OFFSET_ROWS];
#pragma unroll
    for (int row = 0; row < UPS_OFFSET_ROWS; row++)
        own[row] = row * UPS_WARP < left ? (offsets + ups_lane())[row * UPS_WARP] : first - 1;
    uint32_t found = 0;
#pragma unroll
    for (int row = 0; row < UPS_OFFSET_ROWS; row++) {
        const ups_mark place = own[row] - first;
        if (place < places) {
            flags[place] = 1;
            found++;
        }
    }
    return ups_fold_lanes(UPS_FOLD_SUM, found);
}

/* Eight bytes of 0 or 1 as the bits of the top byte. */
UPS_INLINE uint32_t ups_gather_bits(uint32_t low, uint32_t high)
{
    return (low + (high << 4)) * 0x01020408;
}

/* Gives the flags from `place` on as bits, and clears them all. */
UPS_INLINE uint32_t ups_take_flags(uint8_t *flags, uint32_t place)
{
    __syncwarp();
    uint32_t word = 0;
    if (ups_lane() < UPS_RUN) {
        const uint4 low = ((const uint4 *)flags)[2 * ups_lane()];
        const uint4 high = ((const uint4 *)flags)[2 * ups_lane() + 1];
        word = __byte_perm(
            __byte_perm(ups_gather_bits(low.x, low.y), ups_gather_bits(low.z, low.w), 0x73),
            __byte_perm(ups_gather_bits(high.x, high.y), ups_gather_bits(high.z, high.w), 0x73),
            0x5410);
    }
    ups_clear_flags(flags);
    return __funnelshift_r(__shfl_sync(UPS_ALL_LANES, word, place / 32),
                           __shfl_sync(UPS_ALL_LANES, word, place / 32 + 1), place);
}

#endif
