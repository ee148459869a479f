// IPS4o's parallel sample sort. It sorts in place, so the keys are copied first.
#include "offer.hpp"

#include <ips4o.hpp>

namespace
{

template <class T> void sort_keys(bench_job *job)
{
    T *out = static_cast<T *>(job->out);
#pragma omp parallel for simd if (parallel : job->count >= 1 << 16)
    for (size_t i = 0; i < job->count; i++)
        out[i] = input<T>(job)[i];
    ips4o::parallel::sort(out, out + job->count);
}

const offer works = {
    {"sort u32", sort_keys<uint32_t>},
    {"sort u64", sort_keys<uint64_t>},
    {"sort f32", sort_keys<float>},
    {"sort f64", sort_keys<double>},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"IPS4o", false, offered_works.data()};
    return &peer;
}
