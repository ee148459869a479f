#include "calls.hpp"

namespace
{

void axpy(bench_job *job)
{
    std::transform(policy, first<float>(job), last<float>(job),
                   static_cast<const float *>(job->other), output<float>(job),
                   [](float x, float y) { return 2 * x + y; });
}

template <class In, class Out> void triple(bench_job *job)
{
    std::transform(policy, first<In>(job), last<In>(job), output<Out>(job),
                   [](In x) { return Out(3 * x); });
}

void fill(bench_job *job)
{
    std::fill_n(policy, output<float>(job), job->count, 7.0F);
}

void iota(bench_job *job)
{
    uint32_t *out = output<uint32_t>(job);
    std::for_each(policy, out, out + job->count,
                  [=](uint32_t &item) { item = uint32_t(3 * (&item - out)); });
}

const offer works = {
    {"map 2 x + y f32", axpy},
    {"map 3 x u8", triple<uint8_t, uint8_t>},
    {"map 3 x u8 into f32", triple<uint8_t, float>},
    {"fill f32", fill},
    {"iota u32", iota},
};

} // namespace
