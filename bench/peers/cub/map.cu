#include "calls.cuh"

namespace
{

struct scaled_sum {
    __device__ float operator()(float x, float y) const
    {
        return 2 * x + y;
    }
};

template <class In, class Out> struct times_three {
    __device__ Out operator()(In x) const
    {
        return Out(3 * x);
    }
};

struct seven {
    __device__ float operator()(int) const
    {
        return 7;
    }
};

template <class Inputs, class Out, class Op> void map(bench_job *job, Inputs in, Out *out, Op op)
{
    cub::DeviceTransform::Transform(in, out, int64_t(job->count), op, job->stream);
}

void axpy(bench_job *job)
{
    const auto *other = static_cast<const float *>(job->other);
    map(job, cuda::std::make_tuple(input<float>(job), other), output<float>(job), scaled_sum{});
}

template <class In, class Out> void triple(bench_job *job)
{
    map(job, cuda::std::make_tuple(input<In>(job)), output<Out>(job), times_three<In, Out>{});
}

void fill(bench_job *job)
{
    map(job, cuda::std::make_tuple(thrust::counting_iterator<int>(0)), output<float>(job), seven{});
}

void iota(bench_job *job)
{
    map(job, cuda::std::make_tuple(thrust::counting_iterator<uint32_t>(0)), output<uint32_t>(job),
        times_three<uint32_t, uint32_t>{});
}

const offer works = {
    {"map 2 x + y f32", axpy},
    {"map 3 x u8", triple<uint8_t, uint8_t>},
    {"map 3 x u8 into f32", triple<uint8_t, float>},
    {"fill f32", fill},
    {"iota u32", iota},
};

} // namespace
