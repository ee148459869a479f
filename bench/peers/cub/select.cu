#include "calls.cuh"

namespace
{

struct alignas(16) row {
    uint32_t values[12];
};

struct below_half {
    __device__ bool operator()(float x) const
    {
        return x < 0.5f;
    }
};

template <class T> void flagged(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::Flagged(scratch, bytes, input<T>(job), other<uint8_t>(job),
                                          output<T>(job), spare<int>(job), int(job->count),
                                          job->stream);
    });
}

void indices(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::Flagged(scratch, bytes, thrust::counting_iterator<uint32_t>(0),
                                          other<uint8_t>(job), output<uint32_t>(job),
                                          spare<int>(job), int(job->count), job->stream);
    });
}

void matching(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::If(scratch, bytes, other<float>(job), output<float>(job),
                                     spare<int>(job), int(job->count), below_half{}, job->stream);
    });
}

// It writes the rest backward from the end, so it is not stable, and need not count first.
void partition(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DevicePartition::Flagged(scratch, bytes, input<uint32_t>(job),
                                             other<uint8_t>(job), output<uint32_t>(job),
                                             spare<int>(job), int(job->count), job->stream);
    });
}

const offer works = {
    {"select half u32", flagged<uint32_t>}, {"select 1% u32", flagged<uint32_t>},
    {"select all u32", flagged<uint32_t>},  {"select half u8", flagged<uint8_t>},
    {"select half u64", flagged<uint64_t>}, {"select half 48-byte", flagged<row>},
    {"select half u32 indices", indices},   {"select f32 below 0.5", matching},
    {"partition u32 into two", partition},  {"partition u32", partition},
};

} // namespace
