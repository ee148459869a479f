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

const offer works = {
    {"histogram f32, 256 bins", histogram<float, 256>},
    {"histogram f32, 1,000 bins", histogram<float, 1000>},
    {"histogram f32, 65,536 bins", histogram<float, 65536>},
    {"histogram f32, 2^20 bins", histogram<float, 1 << 20>},
    {"histogram u8, 256 bins", histogram<uint8_t, 256>},
};

} // namespace
