// CUB's radix sort of the same bits. It finds no offsets.
#include "calls.cuh"

namespace
{

template <int bits> void by_bits(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, input<uint32_t>(job),
                                              output<uint32_t>(job), int(job->count), 0, bits,
                                              job->stream);
    });
}

template <class Key>
void sort_pairs(bench_job *job, const Key *keys, Key *keys_out, const uint32_t *values,
                uint32_t *values_out, int bits)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, keys_out, values, values_out,
                                               int(job->count), 0, bits, job->stream);
    });
}

void pairs_by_bits(bench_job *job)
{
    sort_pairs(job, input<uint32_t>(job), output<uint32_t>(job), other<uint32_t>(job),
               spare<uint32_t>(job), 8);
}

void by_numbers(bench_job *job)
{
    sort_pairs(job, other<uint32_t>(job), spare<uint32_t>(job), input<uint32_t>(job),
               output<uint32_t>(job), 8);
}

struct remainder_of {
    __device__ uint8_t operator()(uint32_t x) const
    {
        return uint8_t(x % 100);
    }
};

void by_function(bench_job *job)
{
    uint8_t *labels = spare<uint8_t>(job);
    cub::DeviceTransform::Transform(input<uint32_t>(job), labels, int(job->count), remainder_of{},
                                    job->stream);
    sort_pairs(job, labels, labels + (job->count + 255) / 256 * 256, input<uint32_t>(job),
               output<uint32_t>(job), 7);
}

const offer works = {
    {"multisplit u32 by 3 bits", by_bits<3>},
    {"multisplit u32 by 8 bits", by_bits<8>},
    {"multisplit u32 by 16 bits", by_bits<16>},
    {"multisplit pairs u32+u32 by 8 bits", pairs_by_bits},
    {"multisplit u32 by 256 numbers", by_numbers},
    {"multisplit u32 by x % 100", by_function},
};

} // namespace
