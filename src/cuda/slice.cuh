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
 * Copies whole words, each from the two aligned ones around its source, in rising order. `from` may
 * overlap `to` if it lies above it.
 */
UPS_INLINE void ups_copy_words(uint32_t *to, const char *from, uint32_t words, uint32_t alignment)
{
    enum { BATCH = 4 };
    const uint32_t skew = alignment < 4 ? (uintptr_t)from % 4 : 0;
    const uint32_t *source = (const uint32_t *)(from - skew) + ups_lane();
    to += ups_lane();
#pragma unroll 1
    for (int left = words; left > 0; left -= BATCH * UPS_WARP) {
        uint32_t held[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH * UPS_WARP; i += UPS_WARP)
            if (i + (int)ups_lane() < left)
                held[i / UPS_WARP] =
                    alignment < 4 ? __funnelshift_r(source[i], source[i + 1], 8 * skew) : source[i];
        __syncwarp();
#pragma unroll
        for (int i = 0; i < BATCH * UPS_WARP; i += UPS_WARP)
            if (i + (int)ups_lane() < left)
                to[i] = held[i / UPS_WARP];
        source += BATCH * UPS_WARP;
        to += BATCH * UPS_WARP;
    }
}

UPS_INLINE void ups_copy_wide(char *to, const char *from, uint32_t bytes)
{
    enum { BATCH = 8, STRIDE = UPS_WARP * 16 };
#pragma unroll 1
    for (uint32_t first = ups_lane() * 16; first < bytes; first += BATCH * STRIDE) {
        uint4 held[BATCH];
#pragma unroll
        for (uint32_t k = 0; k < BATCH; k++)
            if (first + k * STRIDE < bytes)
                held[k] = *(const uint4 *)(from + first + k * STRIDE);
#pragma unroll
        for (uint32_t k = 0; k < BATCH; k++)
            if (first + k * STRIDE < bytes)
                *(uint4 *)(to + first + k * STRIDE) = held[k];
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
#if UPS_SM >= 90
    if (ups_lane() == 0 && wide > 0)
        ups_bulk_fetch(room, source, wide, arrival);
#elif UPS_SM >= 80
    for (uint32_t at = ups_lane() * 16; at < wide; at += UPS_WARP * 16)
        ups_fetch_16(room + at, source + at);
#else
    ups_copy_wide(room, source, wide);
#endif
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

/* Shifts a slice that has arrived to the start of its room. */
UPS_INLINE void ups_settle_slice(char *room, const void *slice, uint32_t bytes, uint32_t alignment)
{
    const uint32_t skew = (uintptr_t)slice % 16;
    if (alignment < 16 && skew > 0) {
        ups_copy_words((uint32_t *)room, room + skew, (bytes + 3) / 4, alignment);
        __syncwarp();
    }
}

UPS_INLINE void ups_store_slice(void *slice, const char *room, uint32_t bytes, uint32_t alignment)
{
    char *to = (char *)slice;
    const uint32_t wide = (uintptr_t)to % 16 == 0 ? bytes & ~15U : 0;
#if UPS_SM >= 90
    ups_fence_for_bulk();
    __syncwarp();
    if (ups_lane() == 0 && wide > 0)
        ups_bulk_store(to, room, wide);
#else
    __syncwarp();
    ups_copy_wide(to, room, wide);
#endif
    if (wide == bytes)
        return;

    const uint32_t head = alignment < 4 ? min((uint32_t)(-(uintptr_t)to % 4), bytes) : 0;
    const uint32_t words = (bytes - wide - head) / 4;
    const uint32_t edge = ups_lane() < head ? ups_lane() : wide + 4 * words + ups_lane();
    if (alignment < 4 && edge < bytes)
        to[edge] = room[edge];
    ups_copy_words((uint32_t *)(to + wide + head), room + wide + head, words, alignment);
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
