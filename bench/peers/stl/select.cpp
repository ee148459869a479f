#include "calls.hpp"

namespace
{

struct row {
    uint32_t values[12];
};

// The algorithms hand a predicate their input by reference, so its address finds its flag.
template <class T> auto is_flagged(const bench_job *job)
{
    return [items = first<T>(job), flags = other<uint8_t>(job)](const T &item) {
        return flags[&item - items] != 0;
    };
}

template <class T> void flagged(bench_job *job)
{
    std::copy_if(policy, first<T>(job), last<T>(job), output<T>(job), is_flagged<T>(job));
}

void matching(bench_job *job)
{
    std::copy_if(policy, other<float>(job), other<float>(job) + job->count, output<float>(job),
                 [](float x) { return x < 0.5F; });
}

void partition_into(bench_job *job, uint32_t *rest)
{
    std::partition_copy(policy, first<uint32_t>(job), last<uint32_t>(job), output<uint32_t>(job),
                        rest, is_flagged<uint32_t>(job));
}

void two_arrays(bench_job *job)
{
    partition_into(job, spare<uint32_t>(job));
}

void one_array(bench_job *job)
{
    const uint8_t *flags = other<uint8_t>(job);
    partition_into(job,
                   output<uint32_t>(job) + std::count_if(policy, flags, flags + job->count,
                                                         [](uint8_t flag) { return flag != 0; }));
}

const offer works = {
    {"select half u32", flagged<uint32_t>}, {"select 1% u32", flagged<uint32_t>},
    {"select all u32", flagged<uint32_t>},  {"select half u8", flagged<uint8_t>},
    {"select half u64", flagged<uint64_t>}, {"select half 48-byte", flagged<row>},
    {"select f32 below 0.5", matching},     {"partition u32 into two", two_arrays},
    {"partition u32", one_array},
};

} // namespace
