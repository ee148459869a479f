/* Moves the values that are too wide to go with their keys, once their indices are sorted. */
#ifndef UPS_SORT_FOLLOW_CUH
#define UPS_SORT_FOLLOW_CUH

#include "sort/items.cuh"

UPS_INLINE void ups_follow_in_words(ups_follow_launch own, uint64_t count, uint32_t word_bytes)
{
    enum { ROWS = 4 };
    if (own.word_bytes != word_bytes || UPS_WIDE_BYTES % word_bytes != 0)
        return;
    const uint64_t words = UPS_WIDE_BYTES / word_bytes, stride = (uint64_t)gridDim.x * UPS_THREADS;
    const ups_value *indices = (const ups_value *)own.indices;
#pragma unroll 1
    for (uint64_t first = blockIdx.x * UPS_THREADS + threadIdx.x; first < count * words;
         first += ROWS * stride) {
        uint4 moved[ROWS];
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const uint64_t i = min(first + row * stride, count * words - 1);
            const uint64_t from = indices ? indices[i / words] * words + i % words : i;
            if (word_bytes == 16)
                moved[row] = ((const uint4 *)own.in)[from];
            else
                moved[row].x = word_bytes == 4 ? ((const uint32_t *)own.in)[from]
                                               : ((const uint8_t *)own.in)[from];
        }
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const uint64_t i = first + row * stride;
            if (i >= count * words)
                break;
            if (word_bytes == 16)
                ((uint4 *)own.out)[i] = moved[row];
            else if (word_bytes == 4)
                ((uint32_t *)own.out)[i] = moved[row].x;
            else
                ((uint8_t *)own.out)[i] = moved[row].x;
        }
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_follow_kernel(ups_launch launch, ups_follow_launch own)
{
    ups_follow_previous_kernel();
    uint64_t count;
    if (own.state)
        count = own.state->count;
    else if (!ups_read_count(launch, &count))
        return;
    ups_follow_in_words(own, count, 16);
    ups_follow_in_words(own, count, 4);
    ups_follow_in_words(own, count, 1);
}

#endif
