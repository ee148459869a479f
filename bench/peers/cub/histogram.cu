#include "calls.cuh"

namespace
{

template <class T, int bins> void histogram(bench_job *job)
{
    using level = decltype(+T{});
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(
            scratch, bytes, input<T>(job), output<unsigned>(job), bins + 1, level(0),
            level(sizeof(T) == 1 ? 256 : 1), int(job->count), job->stream);
    });
}

// CUB has no weights. This is the usual kernel: atomicAdd, in shared memory if the bins fit there.
// Its float sums differ from run to run.
template <class T, int bins, class Sum>
__global__ void weigh(Sum *out, const T *x, const T *weights, size_t count)
{
    constexpr bool fits = bins * sizeof(Sum) <= 64 << 10;
    extern __shared__ __align__(8) char shared[];
    Sum *table = fits ? reinterpret_cast<Sum *>(shared) : out;
    for (int bin = threadIdx.x; fits && bin < bins; bin += blockDim.x)
        table[bin] = 0;
    __syncthreads();
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        if (sizeof(T) == 1 || (x[i] >= 0 && x[i] < 1))
            atomicAdd(table + (sizeof(T) == 1 ? int(x[i]) : int(x[i] * bins)), Sum(weights[i]));
    __syncthreads();
    for (int bin = threadIdx.x; fits && bin < bins; bin += blockDim.x)
        if (table[bin] != 0)
            atomicAdd(out + bin, table[bin]);
}

template <class T, int bins, class Sum> void weighted(bench_job *job)
{
    constexpr int threads = 1024, shared = bins * sizeof(Sum) <= 64 << 10 ? bins * sizeof(Sum) : 0;
    static const size_t resident = [] {
        int processors;
        cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
        cudaFuncSetAttribute(weigh<T, bins, Sum>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared);
        return 2 * processors;
    }();
    const size_t blocks = std::min(resident, job->count / (4 * threads) + 1);
    cudaMemsetAsync(job->out, 0, bins * sizeof(Sum), job->stream);
    weigh<T, bins><<<blocks, threads, shared, job->stream>>>(output<Sum>(job), input<T>(job),
                                                             other<T>(job), job->count);
}

const offer works = {
    {"histogram f32, 256 bins", histogram<float, 256>},
    {"histogram f32, 1,000 bins", histogram<float, 1000>},
    {"histogram f32, 50,000 bins", histogram<float, 50000>},
    {"histogram f32, 65,536 bins", histogram<float, 65536>},
    {"histogram f32, 2^20 bins", histogram<float, 1 << 20>},
    {"histogram u8, 256 bins", histogram<uint8_t, 256>},
    {"weighted histogram f32, 256 bins", weighted<float, 256, double>},
    {"weighted histogram f32, 8,192 bins", weighted<float, 8192, double>},
    {"weighted histogram f32, 2^20 bins", weighted<float, 1 << 20, double>},
    {"weighted histogram u8, 256 bins", weighted<uint8_t, 256, unsigned long long>},
};

} // namespace
