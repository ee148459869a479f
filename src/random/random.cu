/*
 * Random numbers on a GPU. A thread makes a block's items, and stores them at once. If the output
 * is not aligned for that, a warp passes its items through shared memory and stores them in rows.
 *
 *   UPS_FORM, UPS_ITEM_T     the ups_random_form, and an unsigned type as wide as an item
 *   UPS_THREADS, UPS_ROWS    threads in a block, and the blocks of bits that each makes
 */
#include "definitions"

#include "cuda/launch.h"
#include "cuda/ptx.cuh"

typedef uint32_t ups_philox_word;

UPS_INLINE uint32_t ups_multiply(uint32_t word, uint32_t factor, uint32_t *high)
{
    *high = __umulhi(word, factor);
    return word * factor;
}

#include "generic/philox.h"

#define UPS_YIELD (UPS_FORM == UPS_FORM_UNIFORM_32 ? 8 : 16)

typedef struct ups_yield {
    _Alignas(UPS_YIELD) uint32_t words[UPS_YIELD / 4];
} ups_yield;

UPS_INLINE ups_yield ups_items_of(const ups_draw *draw, uint64_t sequence, uint64_t block)
{
    block += draw->first_block;
    uint32_t bits[] = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)sequence,
                       (uint32_t)(sequence >> 32)};
#pragma unroll
    for (int round = 0; round < UPS_PHILOX_ROUNDS; round++)
        ups_philox_round(bits, draw->keys[round]);
    ups_yield items;
    ups_shape((ups_random_form)UPS_FORM, draw->law, (char *)&items, (const char *)bits, 1);
    return items;
}

UPS_INLINE void ups_store_in_rows(const ups_draw *draw, uint64_t block, ups_yield items)
{
    __shared__ ups_yield staged[UPS_THREADS];
    const uint32_t lane = threadIdx.x % UPS_WARP;
    staged[threadIdx.x] = items;
    __syncwarp();
#pragma unroll
    for (uint32_t row = 0; row < UPS_YIELD / sizeof(UPS_ITEM_T); row++) {
        const uint32_t item = row * UPS_WARP + lane;
        const uint64_t at = (block - lane) * UPS_YIELD + item * sizeof(UPS_ITEM_T) - draw->skipped;
        if (at < draw->end - draw->skipped)
            *(UPS_ITEM_T *)((char *)draw->out + at) =
                ((const UPS_ITEM_T *)&staged[threadIdx.x - lane])[item];
    }
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_random_kernel(ups_launch launch, const __grid_constant__ ups_draw draw)
{
    ups_follow_previous_kernel();
    const uint64_t sequence = draw.sequence + (draw.sequence_at ? *draw.sequence_at : 0);
    const uint64_t first = (uint64_t)blockIdx.x * UPS_THREADS * UPS_ROWS;
    const uint64_t end = first + UPS_THREADS * UPS_ROWS;
    ups_yield *out = (ups_yield *)((char *)draw.out - draw.skipped);
    if ((uintptr_t)out % UPS_YIELD == 0 && first * UPS_YIELD >= draw.skipped &&
        end * UPS_YIELD <= draw.end) {
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++) {
            const uint64_t block = first + threadIdx.x + row * UPS_THREADS;
            out[block] = ups_items_of(&draw, sequence, block);
        }
        return;
    }
#pragma unroll 1
    for (uint64_t row = first; row < end && row * UPS_YIELD < draw.end; row += UPS_THREADS)
        ups_store_in_rows(&draw, row + threadIdx.x,
                          ups_items_of(&draw, sequence, row + threadIdx.x));
}
