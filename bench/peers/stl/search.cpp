#include "calls.hpp"

namespace
{

template <class T, class Out, bool upper> void search(bench_job *job)
{
    const T *begin = other<T>(job);
    const T *end = begin + job->other_count;
    std::transform(policy, first<T>(job), last<T>(job), output<Out>(job), [=](T value) {
        return Out(
            (upper ? std::upper_bound(begin, end, value) : std::lower_bound(begin, end, value)) -
            begin);
    });
}

const offer works = {
    {"lower bound u32", search<uint32_t, uint32_t, false>},
    {"lower bound u32 in 2^26", search<uint32_t, uint32_t, false>},
    {"lower bound f32 in 1,000", search<float, uint32_t, false>},
    {"upper bound f64 in 2^20", search<double, uint64_t, true>},
};

} // namespace
