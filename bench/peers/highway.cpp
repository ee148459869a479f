// Highway's vqsort. It sorts in place on one thread, so the keys are copied first, and only
// segments are shared among threads.
#include "offer.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

namespace
{

template <class T> void sort_stretch(const bench_job *job, size_t first, size_t end)
{
    static thread_local hwy::Sorter sorter;
    T *out = static_cast<T *>(job->out) + first;
    std::copy(input<T>(job) + first, input<T>(job) + end, out);
    sorter(out, end - first, hwy::SortAscending());
}

template <class T> void sort_keys(bench_job *job)
{
    sort_stretch<T>(job, 0, job->count);
}

void sort_segments(bench_job *job)
{
    const int32_t *offsets = other<int32_t>(job);
#pragma omp parallel for schedule(dynamic, 64)
    for (size_t k = 0; k < job->other_count; k++)
        sort_stretch<uint32_t>(job, offsets[k], offsets[k + 1]);
}

const offer works = {
    {"sort u16", sort_keys<uint16_t>}, {"sort u32", sort_keys<uint32_t>},
    {"sort u64", sort_keys<uint64_t>}, {"sort f32", sort_keys<float>},
    {"sort f64", sort_keys<double>},   {"segmented sort u32", sort_segments},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"vqsort", false, offered_works.data()};
    return &peer;
}
