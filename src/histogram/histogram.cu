/*
 * The histogram on a GPU. One kernel clears the output. In the other, each block tallies in shared
 * memory and then adds to the output. With few bins each lane has its own copy of the tallies, in
 * its own bank. With more than fit, they are sliced among blocks. With too many for that, a block
 * tallies only the first bins that it meets, which the frequent ones will be among.
 * Its parameters are those of bins.cuh.
 */
#include "definitions"

#include "histogram/bins.cuh"

#define UPS_BY_VALUE (sizeof(UPS_IN_T) == 1)
#define UPS_GROUP    (16 / sizeof(UPS_IN_T))
#define UPS_ROWS     4

UPS_INLINE void ups_add(const ups_histogram_launch *own, uint32_t bin, uint32_t count)
{
    if (count > 0 && bin < own->bins)
        atomicAdd((UPS_OUT_T *)own->out + bin, (UPS_OUT_T)count);
}

/* `tallies` is this lane's copy, of the slice from `first` on. */
UPS_INLINE void ups_tally(const ups_histogram_launch *own, uint32_t *tallies, uint32_t first,
                          UPS_IN_T sample)
{
    const uint32_t tally =
        UPS_BY_VALUE ? (uint8_t)UPS_KEY_OF(sample) : ups_bin_of(&own->binning, sample);
#if UPS_CACHES
    const uint32_t place = ups_hot_place(tally, UPS_HOT_TALLIES);
    if (tally == UPS_NO_BIN)
        return;
    if (ups_claim_place(tallies + UPS_HOT_TALLIES + place, tally))
        atomicAdd(tallies + place, 1);
    else
        ups_add(own, tally, 1);
#else
    if (UPS_BY_VALUE || tally - first < own->slice_tallies)
        atomicAdd(tallies + (tally - first) * own->copies, 1);
#endif
}

/* Bytes come faster than shared memory can count them, so a run of them is counted at once. */
UPS_INLINE void ups_tally_group(const ups_histogram_launch *own, uint32_t *tallies, uint32_t first,
                                uint4 group)
{
    const uint32_t run = __byte_perm(group.x, 0, 0);
    if (UPS_BY_VALUE && !((group.x ^ run) | (group.y ^ run) | (group.z ^ run) | (group.w ^ run))) {
        atomicAdd(tallies + (uint8_t)run * own->copies, UPS_GROUP);
        return;
    }
    UPS_IN_T samples[UPS_GROUP];
    memcpy(samples, &group, sizeof group);
#pragma unroll
    for (int i = 0; i < UPS_GROUP; i++)
        ups_tally(own, tallies, first, samples[i]);
}

UPS_INLINE void ups_add_tallies(const ups_histogram_launch *own, const uint32_t *tallies,
                                uint32_t first)
{
    for (uint32_t i = threadIdx.x; i < own->slice_tallies; i += UPS_THREADS) {
        uint32_t sum = 0;
        for (uint32_t copy = 0; copy < own->copies; copy++)
            sum += tallies[i * own->copies + ((copy + threadIdx.x) & (own->copies - 1))];
        UPS_IN_T value;
        memcpy(&value, &i, 1);
        const uint32_t bin = UPS_CACHES ? tallies[UPS_HOT_TALLIES + i] - 1 : first + i;
        ups_add(own, UPS_BY_VALUE ? ups_bin_of(&own->binning, value) : bin, sum);
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_clear_kernel(ups_launch launch, ups_histogram_launch own)
{
    ups_follow_previous_kernel();
    uint64_t count;
    const uint32_t bin = blockIdx.x * UPS_THREADS + threadIdx.x;
    if (ups_read_count(launch, &count) && bin < own.bins)
        ((UPS_OUT_T *)own.out)[bin] = 0;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_histogram_kernel(ups_launch launch, ups_histogram_launch own)
{
    uint32_t *tallies = (uint32_t *)ups_shared_memory;
    for (uint32_t i = threadIdx.x; i < own.slice_tallies * (UPS_CACHES ? 2 : own.copies);
         i += UPS_THREADS)
        tallies[i] = 0;
    __syncthreads();
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_reread_count(launch, &count))
        return;

    const uint32_t first = UPS_BY_VALUE ? 0 : blockIdx.x % own.slices * own.slice_tallies;
    uint32_t *mine = tallies + (threadIdx.x & (own.copies - 1));
    const uint64_t thread = (uint64_t)(blockIdx.x / own.slices) * UPS_THREADS + threadIdx.x;
    const uint64_t stride = (uint64_t)(gridDim.x / own.slices) * UPS_THREADS;

    /* The samples before the first aligned group and after the last. */
    const UPS_IN_T *in = (const UPS_IN_T *)launch.in;
    const uint64_t skew = -(uintptr_t)in % sizeof(uint4) / sizeof *in;
    const uint64_t head = skew < count ? skew : count;
    const uint64_t groups = (count - head) / UPS_GROUP;
    if (thread < count - groups * UPS_GROUP)
        ups_tally(&own, mine, first, in[thread < head ? thread : thread + groups * UPS_GROUP]);

    for (uint64_t at = thread; at < groups; at += UPS_ROWS * stride) {
        uint4 held[UPS_ROWS];
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++)
            if (at + row * stride < groups)
                held[row] = ((const uint4 *)(in + head))[at + row * stride];
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++)
            if (at + row * stride < groups)
                ups_tally_group(&own, mine, first, held[row]);
    }
    __syncthreads();
    ups_add_tallies(&own, tallies, first);
}
