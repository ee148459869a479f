// CUB's top-k, which leaves its result unsorted and breaks ties as it happens to. It has no rows.
#include "calls.cuh"

#if __has_include(<cub/device/device_topk.cuh>)

#include <thrust/execution_policy.h>
#include <thrust/functional.h>
#include <thrust/sort.h>

namespace
{

template <class T> void choose(bench_job *job, T *keys, int k)
{
    namespace ex = cuda::execution;
    const auto env = cuda::std::execution::env{
        cuda::stream_ref{job->stream},
        ex::require(ex::determinism::not_guaranteed, ex::output_ordering::unsorted)};
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceTopK::MaxPairs(scratch, bytes, input<T>(job), keys,
                                         thrust::counting_iterator<uint32_t>(0),
                                         spare<uint32_t>(job), int(job->count), k, env);
    });
}

// Only a job's first call, which is checked and not timed, sorts the result.
template <class T, int k> void top(bench_job *job)
{
    const bool is_checked = job->scratch_used == 0;
    choose(job, output<T>(job), k);
    if (is_checked)
        thrust::sort(thrust::cuda::par.on(job->stream), output<T>(job), output<T>(job) + k,
                     thrust::greater<T>());
}

// The least of the upper half.
void median(bench_job *job)
{
    const int k = int(job->count / 2);
    float *half = spare<float>(job) + k;
    choose(job, half, k);
    size_t bytes = job->scratch_room;
    cub::DeviceReduce::Min(job->scratch, bytes, half, output<float>(job), k, job->stream);
}

const offer works = {
    {"top 1 f32", top<float, 1>},
    {"top 100 f32", top<float, 100>},
    {"top 1,000 f32", top<float, 1000>},
    {"top 100,000 f32", top<float, 100000>},
    {"top 100 u8", top<uint8_t, 100>},
    {"top 100 u64", top<uint64_t, 100>},
    {"median f32", median},
};

} // namespace

#endif
