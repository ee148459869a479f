// CUB's radix sort and segmented sort. Like ours, they leave their input as it is.
#include "calls.cuh"

#include <thrust/execution_policy.h>
#include <thrust/sequence.h>

namespace
{

template <class T> void sort_keys(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, input<T>(job), output<T>(job),
                                              int(job->count), 0, 8 * sizeof(T), job->stream);
    });
}

template <class T>
void sort_with(bench_job *job, T *keys_out, const uint32_t *values, uint32_t *values_out)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, input<T>(job), keys_out, values,
                                               values_out, int(job->count), 0, 8 * sizeof(T),
                                               job->stream);
    });
}

template <class T> void sort_pairs(bench_job *job)
{
    sort_with(job, output<T>(job), other<uint32_t>(job), spare<uint32_t>(job));
}

// The unsorted indices are made beforehand, on the job's first call.
template <class T> void sort_indices(bench_job *job)
{
    uint32_t *indices = reinterpret_cast<uint32_t *>(spare<T>(job) + job->count);
    if (job->scratch_used == 0)
        thrust::sequence(thrust::cuda::par.on(job->stream), indices, indices + job->count);
    sort_with(job, spare<T>(job), indices, output<uint32_t>(job));
}

void sort_segments(bench_job *job)
{
    const int *offsets = other<int>(job);
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceSegmentedSort::SortKeys(
            scratch, bytes, input<uint32_t>(job), output<uint32_t>(job), int(job->count),
            int(job->other_count), offsets, offsets + 1, job->stream);
    });
}

const offer works = {
    {"sort u8", sort_keys<uint8_t>},
    {"sort u16", sort_keys<uint16_t>},
    {"sort u32", sort_keys<uint32_t>},
    {"sort u64", sort_keys<uint64_t>},
    {"sort f32", sort_keys<float>},
    {"sort f64", sort_keys<double>},
    {"sort pairs u32+u32", sort_pairs<uint32_t>},
    {"sort pairs u64+u32", sort_pairs<uint64_t>},
    {"argsort f32", sort_indices<float>},
    {"segmented sort u32", sort_segments},
};

} // namespace
