/*
 * The histogram on a GPU. One kernel clears the output. In the other, each block tallies in shared
 * memory and then adds to the output. With few bins each lane has its own copy of the tallies, in
 * its own bank. With more than fit, they are sliced among blocks. With too many for that, a block
 * tallies only the first bins that it meets, which the frequent ones will be among.
 *
 *   UPS_IN_T, UPS_OUT_T, UPS_KEY_T   types of samples, counts and keys
 *   UPS_KEY_OF, UPS_FOR_KEY(f)       a sample's conversion, and the name of f in binning.h
 *   UPS_SEARCHES, UPS_CACHES         a guess may be in doubt; only some bins are tallied
 */
#include "definitions"

#include "cuda/count.cuh"
#include "generic/half.h"
#include "histogram/histogram_launch.h"

#define UPS_BY_VALUE (sizeof(UPS_IN_T) == 1)
#define UPS_GROUP    (16 / sizeof(UPS_IN_T))
#define UPS_ROWS     4
#define UPS_NO_BIN   0xffffffffU

typedef struct alignas(16) {
    UPS_IN_T samples[UPS_GROUP];
} ups_group;

UPS_INLINE uint32_t ups_bin_of(const ups_binning *binning, UPS_IN_T sample)
{
    const UPS_KEY_T key = UPS_KEY_OF(sample);
    const bool counted = UPS_FOR_KEY(ups_is_counted)(binning, key);
    int32_t first, last;
    UPS_FOR_KEY(ups_bracket)(binning, key, &first, &last);
    if (UPS_SEARCHES && counted && first < last)
        first = UPS_FOR_KEY(ups_settle)(binning, key, first, last);
    return counted ? first : UPS_NO_BIN;
}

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
    const uint32_t place = tally * 0x9e3779b1U / (0x100000000 / UPS_HOT_BINS);
    uint32_t *holder = tallies + UPS_HOT_BINS + place; /* One more than its bin, or 0. */
    if (tally == UPS_NO_BIN)
        return;
    const uint32_t held = atomicCAS(holder, 0, tally + 1);
    if (held == 0 || held == tally + 1)
        atomicAdd(tallies + place, 1);
    else
        ups_add(own, tally, 1);
#else
    if (UPS_BY_VALUE || tally - first < own->slice_tallies)
        atomicAdd(tallies + (tally - first) * own->copies, 1);
#endif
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
        const uint32_t bin = UPS_CACHES ? tallies[UPS_HOT_BINS + i] - 1 : first + i;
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
    /* The clearing kernel has reported a bad count, and a second report could outlive its check. */
    const uint64_t count = launch.count_at ? *launch.count_at : launch.count;
    if (count > launch.count)
        return;

    const uint32_t first = blockIdx.x % own.slices * own.slice_tallies;
    uint32_t *mine = tallies + (threadIdx.x & (own.copies - 1));
    const uint64_t thread = (uint64_t)(blockIdx.x / own.slices) * UPS_THREADS + threadIdx.x;
    const uint64_t stride = (uint64_t)(gridDim.x / own.slices) * UPS_THREADS;

    /* The samples before the first aligned group and after the last. */
    const UPS_IN_T *in = (const UPS_IN_T *)launch.in;
    const uint64_t skew = -(uintptr_t)in % sizeof(ups_group) / sizeof *in;
    const uint64_t head = skew < count ? skew : count;
    const uint64_t groups = (count - head) / UPS_GROUP;
    if (thread < count - groups * UPS_GROUP)
        ups_tally(&own, mine, first, in[thread < head ? thread : thread + groups * UPS_GROUP]);

    for (uint64_t at = thread; at < groups; at += UPS_ROWS * stride) {
        ups_group held[UPS_ROWS];
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++)
            if (at + row * stride < groups)
                held[row] = ((const ups_group *)(in + head))[at + row * stride];
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++)
            if (at + row * stride < groups)
#pragma unroll
                for (int i = 0; i < UPS_GROUP; i++)
                    ups_tally(&own, mine, first, held[row].samples[i]);
    }
    __syncthreads();
    ups_add_tallies(&own, tallies, first);
}
