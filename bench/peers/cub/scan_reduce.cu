#include "calls.cuh"

#include <cuda_fp16.h>
#include <thrust/iterator/reverse_iterator.h>

#include <cmath>

namespace
{

template <class T> struct point {
    T x, y, z;
};

template <class T> struct box {
    point<T> low, high;
};

struct geometry {
    template <class T> __device__ point<T> operator()(point<T> a, point<T> b) const
    {
        return {a.x + b.x, a.y + b.y, a.z + b.z};
    }
    template <class T> __device__ box<T> operator()(point<T> p) const
    {
        return {p, p};
    }
    template <class T> __device__ box<T> operator()(box<T> a, box<T> b) const
    {
        return {{min(a.low.x, b.low.x), min(a.low.y, b.low.y), min(a.low.z, b.low.z)},
                {max(a.high.x, b.high.x), max(a.high.y, b.high.y), max(a.high.z, b.high.z)}};
    }
};

struct last_odd {
    __device__ uint32_t operator()(uint32_t a, uint32_t b) const
    {
        return b & 1 ? b : a;
    }
};

struct larger {
    __device__ uint32_t operator()(uint32_t a, uint32_t b) const
    {
        return a > b ? a : b;
    }
};

struct product_at {
    const float *x, *y;
    __device__ float operator()(int i) const
    {
        return x[i] * y[i];
    }
};

template <class T, class Op = cuda::std::plus<>> void scan(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveScan(scratch, bytes, input<T>(job), output<T>(job), Op{},
                                              int(job->count), job->stream);
    });
}

void exclusive_scan(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, input<uint32_t>(job),
                                             output<uint32_t>(job), int(job->count), job->stream);
    });
}

void reverse_scan(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(
            scratch, bytes, thrust::make_reverse_iterator(input<uint32_t>(job) + job->count),
            thrust::make_reverse_iterator(output<uint32_t>(job) + job->count), int(job->count),
            job->stream);
    });
}

void widening_scan(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveScanInit(scratch, bytes, input<uint32_t>(job),
                                                  output<uint64_t>(job), cuda::std::plus<>{},
                                                  uint64_t{0}, int(job->count), job->stream);
    });
}

template <class In, class Out = In> void sum(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, input<In>(job), output<Out>(job),
                                      int(job->count), job->stream);
    });
}

template <class T, class Op> void reduce(bench_job *job, T start)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Reduce(scratch, bytes, input<T>(job), output<T>(job),
                                         int(job->count), Op{}, start, job->stream);
    });
}

template <class T> void bounding_box(bench_job *job)
{
    const box<T> empty = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::TransformReduce(scratch, bytes, input<point<T>>(job),
                                                  output<box<T>>(job), int(job->count), geometry{},
                                                  geometry{}, empty, job->stream);
    });
}

void dot(bench_job *job)
{
    const product_at products = {input<float>(job), static_cast<const float *>(job->other)};
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::TransformReduce(scratch, bytes, thrust::counting_iterator<int>(0),
                                                  output<float>(job), int(job->count),
                                                  cuda::std::plus<>{}, products, 0.0F, job->stream);
    });
}

void argmax(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ArgMax(scratch, bytes, input<float>(job), output<float>(job) + 2,
                                         output<int64_t>(job), int64_t(job->count), job->stream);
    });
}

const offer works = {
    {"scan u32", scan<uint32_t>},
    {"exclusive scan u32", exclusive_scan},
    {"reverse scan u32", reverse_scan},
    {"scan u32 into u64", widening_scan},
    {"custom scan u32", scan<uint32_t, last_odd>},
    {"scan f32", scan<float>},
    {"max scan f32", scan<float, cuda::maximum<>>},
    {"scan f32 x 3", scan<point<float>, geometry>},
    {"scan u8", scan<uint8_t>},
    {"scan u16", scan<uint16_t>},
    {"scan f16", scan<__half>},
    {"scan u64", scan<uint64_t>},
    {"scan f64", scan<double>},
    {"sum f32", sum<float>},
    {"bounding box f32", bounding_box<float>},
    {"min f32", [](bench_job *job) { reduce<float, cuda::minimum<>>(job, INFINITY); }},
    {"dot f32", dot},
    {"argmax f32", argmax},
    {"sum u32", sum<uint32_t>},
    {"custom reduce u32", [](bench_job *job) { reduce<uint32_t, larger>(job, 0); }},
    {"sum u8 into u64", sum<uint8_t, uint64_t>},
    {"max u8", [](bench_job *job) { reduce<uint8_t, cuda::maximum<>>(job, 0); }},
    {"sum f16", sum<__half>},
    {"sum f64", sum<double>},
    {"bounding box f64", bounding_box<double>},
};

} // namespace
