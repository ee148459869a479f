// Thrust's vectorised searches, which every CCCL has.
#include "calls.cuh"

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

namespace
{

template <class T, class Out, bool upper> void search(bench_job *job)
{
    const auto policy = thrust::cuda::par_nosync.on(job->stream);
    const T *sorted = other<T>(job);
    const T *values = input<T>(job);
    if constexpr (upper)
        thrust::upper_bound(policy, sorted, sorted + job->other_count, values, values + job->count,
                            output<Out>(job));
    else
        thrust::lower_bound(policy, sorted, sorted + job->other_count, values, values + job->count,
                            output<Out>(job));
}

const offer works = {
    {"lower bound u32", search<uint32_t, uint32_t, false>},
    {"lower bound u32 in 2^26", search<uint32_t, uint32_t, false>},
    {"lower bound f32 in 1,000", search<float, uint32_t, false>},
    {"upper bound f64 in 2^20", search<double, uint64_t, true>},
};

} // namespace
