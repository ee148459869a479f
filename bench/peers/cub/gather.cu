// CUB has no gather or scatter, so these are Thrust's. Rows go in 16-byte words, one to a thread.
#include "calls.cuh"

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scatter.h>

namespace
{

template <unsigned words> struct word_index {
    const uint32_t *indices;
    __device__ uint32_t operator()(uint32_t word) const
    {
        return indices[word / words] * words + word % words;
    }
};

template <unsigned words> auto word_indices(const bench_job *job)
{
    if constexpr (words == 1)
        return other<uint32_t>(job);
    else
        return thrust::make_transform_iterator(thrust::counting_iterator<uint32_t>(0),
                                               word_index<words>{other<uint32_t>(job)});
}

template <class T, unsigned words = 1> void gather(bench_job *job)
{
    const auto indices = word_indices<words>(job);
    thrust::gather(thrust::cuda::par_nosync.on(job->stream), indices, indices + job->count * words,
                   input<T>(job), output<T>(job));
}

template <class T, unsigned words = 1> void scatter(bench_job *job)
{
    thrust::scatter(thrust::cuda::par_nosync.on(job->stream), input<T>(job),
                    input<T>(job) + job->count * words, word_indices<words>(job), output<T>(job));
}

struct claim {
    const uint32_t *indices;
    uint32_t *winners;
    __device__ void operator()(uint32_t i) const
    {
        atomicMax(winners + indices[i], i);
    }
};

// Thrust's scatter leaves a clash to chance. This settles it, given that every place is named.
void scatter_in_order(bench_job *job)
{
    const auto policy = thrust::cuda::par_nosync.on(job->stream);
    uint32_t *winners = static_cast<uint32_t *>(job->scratch);
    job->scratch_used = job->other_count * sizeof *winners;
    cudaMemsetAsync(winners, 0, job->scratch_used, job->stream);
    thrust::for_each_n(policy, thrust::counting_iterator<uint32_t>(0), job->count,
                       claim{other<uint32_t>(job), winners});
    thrust::gather(policy, winners, winners + job->other_count, input<uint32_t>(job),
                   output<uint32_t>(job));
}

const offer works = {
    {"gather u32", gather<uint32_t>},
    {"gather u32 from 4,096", gather<uint32_t>},
    {"gather 12 bytes", gather<uint3>},
    {"gather 512 bytes", gather<uint4, 32>},
    {"scatter u32, known distinct", scatter<uint32_t>},
    {"scatter u32, a permutation", scatter<uint32_t>},
    {"scatter u32, 4 to a place", scatter_in_order},
    {"scatter 512 bytes, a permutation", scatter<uint4, 32>},
};

} // namespace
