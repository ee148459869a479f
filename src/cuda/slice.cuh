/*
 * A warp's slice of a tile, moved between global and shared memory. All lanes take part.
 *
 * A slice starts on a 16-byte boundary of shared memory wherever it lies in global memory, so the
 * code that works on it, and with that every float, is the same for any pointer. What the widest
 * copy cannot move goes in words.
 */
#ifndef UPS_CUDA_SLICE_CUH
#define UPS_CUDA_SLICE_CUH

#include "cuda/warp.cuh"

/* The bytes at the start of a slice that can move 16 at a time. */
UPS_INLINE uint32_t ups_wide_bytes(const void *global, uint32_t bytes)
{
    return (uintptr_t)global % 16 == 0 ? bytes & ~15U : 0;
}

/*
 * Copies whole words, each from the two aligned ones around its source. The first of those may
 * start before `from`; the caller leaves out any word whose second would pass the end.
 */
UPS_INLINE void ups_copy_words(uint32_t *to, const char *from, uint32_t words, uint32_t alignment)
{
    enum { IN_FLIGHT = 8 };
    const uint32_t skew = alignment < 4 ? (uintptr_t)from % 4 : 0;
    const uint32_t *source = (const uint32_t *)(from - skew);
#pragma unroll 1
    for (uint32_t first = ups_lane(); first < words; first += IN_FLIGHT * UPS_WARP) {
        uint32_t held[IN_FLIGHT];
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++) {
            const uint32_t i = min(first + k * UPS_WARP, words - 1);
            held[k] = alignment < 4 ? __funnelshift_r(source[i], source[i + 1], 8 * skew) : source[i];
        }
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            if (first + k * UPS_WARP < words)
                to[first + k * UPS_WARP] = held[k];
    }
}

/* Copies between any two addresses that are aligned to `alignment`. */
UPS_INLINE void ups_copy_narrow(char *to, const char *from, uint32_t bytes, uint32_t alignment)
{
    if (alignment >= 4) {
        ups_copy_words((uint32_t *)to, from, bytes / 4, alignment);
        return;
    }
    const uint32_t head = min((uint32_t)(-(uintptr_t)to % 4), bytes);
    const uint32_t words = max((bytes - head) / 4, 1U) - 1;
    const uint32_t edge = ups_lane() < head ? ups_lane() : ups_lane() + 4 * words;
    if (edge < bytes)
        to[edge] = from[edge];
    ups_copy_words((uint32_t *)(to + head), from + head, words, alignment);
}

UPS_INLINE void ups_copy_wide(char *to, const char *from, uint32_t bytes)
{
    enum { IN_FLIGHT = 4, STRIDE = UPS_WARP * 16 };
#pragma unroll 1
    for (uint32_t first = ups_lane() * 16; first < bytes; first += IN_FLIGHT * STRIDE) {
        uint4 held[IN_FLIGHT];
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            if (first + k * STRIDE < bytes)
                held[k] = *(const uint4 *)(from + first + k * STRIDE);
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            if (first + k * STRIDE < bytes)
                *(uint4 *)(to + first + k * STRIDE) = held[k];
    }
}

/* Asks for a slice to be brought into the L2 cache. */
UPS_INLINE void ups_prefetch_slice(const char *global, uint32_t bytes)
{
#if UPS_SM >= 90
    const uint32_t skipped = -(uintptr_t)global % 16;
    if (ups_lane() == 0 && bytes >= skipped + 16)
        ups_bulk_prefetch(global + skipped, (bytes - skipped) & ~15U);
#endif
}

/* A warp may load one slice with each `arrival`, a word of shared memory. */
UPS_INLINE void ups_load_slice(char *shared, const char *global, uint32_t bytes, uint32_t alignment,
                               uint64_t *arrival)
{
    const uint32_t wide = ups_wide_bytes(global, bytes);
#if UPS_SM >= 90
    if (ups_lane() == 0 && wide > 0)
        ups_bulk_fetch(shared, global, wide, arrival);
#elif UPS_SM >= 80
    for (uint32_t at = ups_lane() * 16; at < wide; at += UPS_WARP * 16)
        ups_fetch_16(shared + at, global + at);
#else
    ups_copy_wide(shared, global, wide);
#endif

#if UPS_SM >= 80
    if (alignment >= 4) {
#pragma unroll 1
        for (uint32_t at = wide + ups_lane() * 4; at < bytes; at += UPS_WARP * 4)
            ups_fetch_4(shared + at, global + at);
    } else {
        ups_copy_narrow(shared + wide, global + wide, bytes - wide, alignment);
    }
    ups_await_fetches();
#else
    ups_copy_narrow(shared + wide, global + wide, bytes - wide, alignment);
#endif
    __syncwarp();
#if UPS_SM >= 90
    if (wide > 0)
        ups_await_bulk_fetch(arrival);
#endif
}

UPS_INLINE void ups_store_slice(char *global, const char *shared, uint32_t bytes, uint32_t alignment)
{
    const uint32_t wide = ups_wide_bytes(global, bytes);
#if UPS_SM >= 90
    ups_fence_for_bulk_store();
#endif
    __syncwarp();
    ups_copy_narrow(global + wide, shared + wide, bytes - wide, alignment);
#if UPS_SM >= 90
    if (ups_lane() == 0 && wide > 0)
        ups_bulk_store(global, shared, wide);
#else
    ups_copy_wide(global, shared, wide);
#endif
}

#endif
