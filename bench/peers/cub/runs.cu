#include "calls.cuh"

#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace
{

template <class T> void unique(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::Unique(scratch, bytes, other<T>(job), output<T>(job),
                                         spare<int>(job), int(job->count), job->stream);
    });
}

void encode(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, other<uint32_t>(job),
                                                  output<uint32_t>(job), spare<uint32_t>(job) + 4,
                                                  spare<int>(job), int(job->count), job->stream);
    });
}

struct repeated {
    __host__ __device__ thrust::constant_iterator<uint32_t> operator()(uint32_t value) const
    {
        return thrust::constant_iterator<uint32_t>(value);
    }
};

struct offset_in {
    uint32_t *out;
    __host__ __device__ uint32_t *operator()(uint32_t start) const
    {
        return out + start;
    }
};

// A scan for the runs' starts, and a batched copy from a constant iterator for each.
void decode(bench_job *job)
{
    const int runs = int(job->other_count);
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        size_t for_scan = bytes;
        const cudaError_t scanned = cub::DeviceScan::ExclusiveSum(
            scratch, for_scan, other<uint32_t>(job), spare<uint32_t>(job), runs, job->stream);
        const cudaError_t copied = cub::DeviceCopy::Batched(
            scratch, bytes, thrust::make_transform_iterator(input<uint32_t>(job), repeated{}),
            thrust::make_transform_iterator(spare<uint32_t>(job), offset_in{output<uint32_t>(job)}),
            other<uint32_t>(job), runs, job->stream);
        bytes = for_scan > bytes ? for_scan : bytes;
        return scanned != cudaSuccess ? scanned : copied;
    });
}

const offer works = {
    {"unique u32, runs of 2", unique<uint32_t>}, {"unique u8, runs of 16", unique<uint8_t>},
    {"encode u32, runs of 16", encode},          {"decode u32, runs of 2", decode},
    {"decode u32, runs of 16", decode},          {"decode u32, power law", decode},
};

} // namespace
