#include "../records.hpp"
#include "calls.hpp"

namespace
{

template <class T> void sort_keys(bench_job *job)
{
    T *out = output<T>(job);
    std::copy(policy, first<T>(job), last<T>(job), out);
    std::stable_sort(policy, out, out + job->count, by_less{});
}

template <class T> void merge_keys(bench_job *job)
{
    const T *a = other<T>(job), *b = a + job->other_count;
    std::merge(policy, a, b, b, a + job->count, output<T>(job));
}

const offer works = {
    {"merge sort u32", sort_keys<uint32_t>},
    {"merge sort u64", sort_keys<uint64_t>},
    {"merge sort 12-byte structs", sort_keys<record<3>>},
    {"merge sort 16-byte structs", sort_keys<record<4>>},
    {"merge sort 32-byte structs", sort_keys<record<8>>},
    {"merge u32", merge_keys<uint32_t>},
    {"merge f64", merge_keys<double>},
};

} // namespace
