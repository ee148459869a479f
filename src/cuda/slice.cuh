/*
 * A warp's slice of a tile, moved between global and shared memory. All lanes take part.
 *
 * A slice is fetched in aligned 16-byte pieces, and then shifted to the start of its room. So the
 * code that works on it, and with that every float, is the same for any pointer.
 */
#ifndef UPS_CUDA_SLICE_CUH
#define UPS_CUDA_SLICE_CUH

#include "cuda/warp.cuh"

/*
 * Reads the 16 bytes that lie `skew` past an aligned `piece` of shared memory; that is a multiple
 * of `alignment`. Two whole pieces take half the time of four words, which share their banks.
 */
UPS_INLINE uint4 ups_read_skewed(const char *piece, uint32_t skew, uint32_t alignment)
{
    const uint4 low = ((const uint4 *)piece)[0];
    const uint4 high = ((const uint4 *)piece)[1];
    uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (uint32_t i = 0; i < 6; i++)
        words[i] = skew & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (uint32_t i = 0; i < 5 && alignment < 8; i++)
        words[i] = skew & 4 ? words[i + 1] : words[i];
#pragma unroll
    for (uint32_t i = 0; i < 4 && alignment < 4; i++)
        words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
    return make_uint4(words[0], words[1], words[2], words[3]);
}

UPS_INLINE void ups_copy_wide(char *to, const char *from, uint32_t bytes)
{
    enum { UPS_BATCH = 8, UPS_STRIDE = UPS_WARP * 16 };
#pragma unroll 1
    for (uint32_t first = ups_lane() * 16; first < bytes; first += UPS_BATCH * UPS_STRIDE) {
        uint4 held[UPS_BATCH];
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++)
            if (first + k * UPS_STRIDE < bytes)
                held[k] = *(const uint4 *)(from + first + k * UPS_STRIDE);
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++)
            if (first + k * UPS_STRIDE < bytes)
                *(uint4 *)(to + first + k * UPS_STRIDE) = held[k];
    }
}

/* Readies a warp's `count` arrivals. */
UPS_INLINE void ups_init_arrivals(uint64_t *arrivals, uint32_t count)
{
#if UPS_SM >= 80
    if (ups_lane() < count)
        ups_init_arrival(&arrivals[ups_lane()], UPS_SM >= 90 ? 1 : UPS_WARP);
#endif
#if UPS_SM >= 90
    ups_fence_for_bulk();
#endif
    __syncwarp();
}

/* Starts fetching whole 16-byte pieces. */
UPS_INLINE void ups_fetch_aligned(char *room, const void *from, uint32_t bytes, uint64_t *arrival)
{
#if UPS_SM >= 90
    if (ups_lane() == 0 && bytes > 0)
        ups_bulk_fetch(room, from, bytes, arrival);
#elif UPS_SM >= 80
    for (uint32_t at = ups_lane() * 16; at < bytes; at += UPS_WARP * 16)
        ups_fetch_16(room + at, (const char *)from + at);
#else
    ups_copy_wide(room, (const char *)from, bytes);
#endif
}

/* Starts fetching a slice of an array that ends at `end`, into a room UPS_SLICE_MARGIN longer. */
UPS_INLINE void ups_fetch_slice(char *room, const void *slice, uint32_t bytes, const void *end,
                                uint64_t *arrival)
{
    if (bytes == 0)
        return;
    const uint32_t skew = (uintptr_t)slice % 16;
    const char *source = (const char *)slice - skew;
    uint32_t wide = (skew + bytes + 15) & ~15U;
    if (source + wide > (const char *)end) {
        wide -= 16;
        if (wide + ups_lane() >= skew && wide + ups_lane() < skew + bytes)
            room[wide + ups_lane()] = source[wide + ups_lane()];
    }
    ups_fetch_aligned(room, source, wide, arrival);
}

/* Follows all the fetches that share an arrival. */
UPS_INLINE void ups_end_fetches(uint64_t *arrival)
{
#if UPS_SM >= 80
    if (UPS_SM < 90 || ups_lane() == 0)
        ups_seal_arrival(arrival);
#endif
}

/* `use` counts the earlier uses of the arrival. */
UPS_INLINE void ups_await_fetches(uint64_t *arrival, uint32_t use)
{
#if UPS_SM >= 80
    while (!__all_sync(UPS_ALL_LANES, ups_has_arrived(arrival, use % 2)))
        continue;
#endif
    __syncwarp();
}

/* Follows the warp's writes to a room, which its lanes may then read, and the copy engine write
 * again. */
UPS_INLINE void ups_end_room_writes(void)
{
#if UPS_SM >= 90
    ups_fence_for_bulk();
#endif
    __syncwarp();
}

/* Shifts a slice that has arrived to the start of its room. */
UPS_INLINE void ups_settle_slice(char *room, const void *slice, uint32_t bytes, uint32_t alignment)
{
    const uint32_t skew = (uintptr_t)slice % 16;
    if (alignment >= 16 || skew == 0)
        return;
    enum { UPS_BATCH = 4, UPS_STRIDE = UPS_WARP * 16 };
#pragma unroll 1
    for (uint32_t row = 0; row < bytes; row += UPS_BATCH * UPS_STRIDE) {
        const uint32_t first = row + ups_lane() * 16;
        uint4 held[UPS_BATCH];
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++)
            held[k] =
                ups_read_skewed(room + min(first + k * UPS_STRIDE, bytes & ~15U), skew, alignment);
        __syncwarp();
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH; k++)
            if (first + k * UPS_STRIDE < bytes)
                *(uint4 *)(room + first + k * UPS_STRIDE) = held[k];
    }
    ups_end_room_writes();
}

UPS_INLINE void ups_store_slice(void *slice, const char *room, uint32_t bytes, uint32_t alignment)
{
    char *to = (char *)slice;
    const uint32_t head = alignment < 16 ? min((uint32_t)(-(uintptr_t)to % 16), bytes) : 0;
    const uint32_t wide = (bytes - head) & ~15U;
#if UPS_SM >= 90
    ups_fence_for_bulk();
#endif
    __syncwarp();
    if (head > 0) {
        /* Each row of stores starts at a cache line. */
        const int skew = (uintptr_t)(to + head) % 128;
#pragma unroll 4
        for (int at = (int)ups_lane() * 16 - skew; at < (int)wide; at += UPS_WARP * 16)
            if (at >= 0)
                *(uint4 *)(to + head + at) = ups_read_skewed(room + at, head, alignment);
    } else {
#if UPS_SM >= 90
        if (ups_lane() == 0 && wide > 0)
            ups_bulk_store(to, room, wide);
#else
        ups_copy_wide(to, room, wide);
#endif
    }
    /* The bytes before and after the aligned pieces number under 32. */
    const uint32_t edge = ups_lane() < head ? ups_lane() : ups_lane() + wide;
    if (edge < bytes)
        to[edge] = room[edge];
}

/*
 * Follows a tile's stores. Their rooms are then free, except that bulk stores hold theirs until the
 * next call.
 */
UPS_INLINE void ups_end_stores(void)
{
#if UPS_SM >= 90
    if (ups_lane() == 0)
        ups_end_bulk_batch();
#endif
    __syncwarp();
}

/* Shared memory must outlast the stores that read it. */
UPS_INLINE void ups_await_stores(void)
{
#if UPS_SM >= 90
    if (ups_lane() == 0)
        ups_await_bulk_stores();
#endif
}

#endif
