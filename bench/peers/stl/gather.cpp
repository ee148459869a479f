#include "calls.hpp"

#include <array>

namespace
{

template <size_t words> using row = std::array<uint32_t, words>;

template <class T> void gather(bench_job *job)
{
    const uint32_t *indices = other<uint32_t>(job);
    std::transform(policy, indices, indices + job->count, output<T>(job),
                   [in = input<T>(job)](uint32_t index) { return in[index]; });
}

template <class T> void scatter(bench_job *job)
{
    const uint32_t *indices = other<uint32_t>(job);
    std::for_each(policy, indices, indices + job->count,
                  [=, in = input<T>(job), out = output<T>(job)](const uint32_t &index) {
                      out[index] = in[&index - indices];
                  });
}

// The standard's parallel loops would race where indices clash, so both peers use the plain one.
template <class T> void scatter_in_order(bench_job *job)
{
    const uint32_t *indices = other<uint32_t>(job);
    const T *in = input<T>(job);
    T *out = output<T>(job);
    for (size_t i = 0, count = job->count; i < count; i++)
        out[indices[i]] = in[i];
}

const offer works = {
    {"gather u32", gather<uint32_t>},
    {"gather u32 from 4,096", gather<uint32_t>},
    {"gather 12 bytes", gather<row<3>>},
    {"gather 512 bytes", gather<row<128>>},
    {"scatter u32, known distinct", scatter<uint32_t>},
    {"scatter u32, a permutation", scatter<uint32_t>},
    {"scatter u32, 4 to a place", scatter_in_order<uint32_t>},
    {"scatter 512 bytes, a permutation", scatter<row<128>>},
};

} // namespace
