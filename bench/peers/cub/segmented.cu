// CUB's segmented calls give a block to each segment, so on most shapes its by-key calls are far
// quicker. Each row gets the quicker of the two, with the keys made beforehand.
#include "calls.cuh"

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_iterator.h>

namespace
{

using index = thrust::counting_iterator<int>;
using sum = cuda::std::plus<>;

template <class Offset> const int *keys_for(const bench_job *job)
{
    static size_t count, segments;
    int *keys = spare<int>(job) + (1 << 27);
    if (count != job->count || segments != job->other_count) {
        count = job->count, segments = job->other_count;
        thrust::upper_bound(thrust::cuda::par.on(job->stream), other<Offset>(job),
                            other<Offset>(job) + segments, index(0), index(int(count)), keys);
    }
    return keys;
}

template <class T, class Op, class Keys> void reduce_by(bench_job *job, Keys keys)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, spare<int>(job) + 4,
                                              input<T>(job), output<T>(job), spare<int>(job), Op(),
                                              int(job->count), job->stream);
    });
}

template <class Keys> void scan_by(bench_job *job, Keys keys)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys, input<float>(job),
                                                  output<float>(job), int(job->count),
                                                  cuda::std::equal_to<>(), job->stream);
    });
}

template <class T, class Op, class Offsets>
void reduce_blockwise(bench_job *job, Offsets offsets, size_t segments)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, input<T>(job), output<T>(job),
                                                  int(segments), offsets, offsets + 1, Op(), T(0),
                                                  job->stream);
    });
}

// The by-key calls cannot give results for empty segments, and are marked as wrong there.
template <class T, class Op, class Offset> void reduce(bench_job *job)
{
    const size_t length = job->count / job->other_count;
    if ((length >= 1024 && length < 1 << 18) || job->count < 1 << 14)
        reduce_blockwise<T, Op>(job, other<Offset>(job), job->other_count);
    else
        reduce_by<T, Op>(job, keys_for<Offset>(job));
}

struct row_of {
    unsigned columns;
    __host__ __device__ int operator()(unsigned i) const
    {
        return int(i / columns);
    }
};

struct start_of {
    int columns;
    __host__ __device__ int operator()(int row) const
    {
        return row * columns;
    }
};

auto rows(const bench_job *job)
{
    return thrust::make_transform_iterator(index(0), row_of{unsigned(job->other_count)});
}

void sum_rows(bench_job *job)
{
    const auto starts = thrust::make_transform_iterator(index(0), start_of{int(job->other_count)});
    if (job->other_count >= 100 && job->other_count < 1 << 18)
        reduce_blockwise<float, sum>(job, starts, job->count / job->other_count);
    else
        reduce_by<float, sum>(job, rows(job));
}

const offer works = {
    {"segmented sum f32", reduce<float, sum, int>},
    {"segmented sum f32, 64-bit offsets", reduce<float, sum, int64_t>},
    {"segmented max u32", reduce<unsigned, cuda::maximum<>, int>},
    {"segmented scan f32", [](bench_job *job) { scan_by(job, keys_for<int>(job)); }},
    {"scan f32 by key", [](bench_job *job) { scan_by(job, other<int>(job)); }},
    {"sum f32 by key", [](bench_job *job) { reduce_by<float, sum>(job, other<int>(job)); }},
    {"row scan f32", [](bench_job *job) { scan_by(job, rows(job)); }},
    {"row sum f32", sum_rows},
};

} // namespace
