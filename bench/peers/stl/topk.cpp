// The serial peer keeps a heap, as std::partial_sort does, or partitions a copy if k is large. The
// parallel one gives each thread a part or some rows. Neither finds indices, which would slow it.
#include "calls.hpp"

#include <omp.h>

namespace
{

template <class T> void take_top(const T *keys, size_t count, T *out, size_t k)
{
    if (k * 256 <= count) {
        std::partial_sort_copy(keys, keys + count, out, out + k, std::greater<T>());
        return;
    }
    thread_local std::vector<T> copy;
    copy.assign(keys, keys + count);
    std::nth_element(copy.begin(), copy.begin() + k - 1, copy.end(), std::greater<T>());
    std::sort(out, std::copy_n(copy.begin(), k, out), std::greater<T>());
}

template <class T, size_t k> void top(bench_job *job)
{
    const size_t parts =
        BENCH_PARALLEL ? std::min<size_t>(omp_get_max_threads(), job->count / (4 * k)) : 1;
    if (parts <= 1)
        return take_top(first<T>(job), job->count, output<T>(job), k);
#pragma omp parallel for
    for (size_t part = 0; part < parts; part++) {
        const size_t start = job->count * part / parts;
        take_top(first<T>(job) + start, job->count * (part + 1) / parts - start,
                 spare<T>(job) + part * k, k);
    }
    take_top(spare<T>(job), parts * k, output<T>(job), k);
}

template <size_t k, size_t columns> void top_in_rows(bench_job *job)
{
#pragma omp parallel for if (BENCH_PARALLEL)
    for (size_t row = 0; row < job->count / columns; row++) {
        const float *keys = first<float>(job) + row * columns;
        float *out = output<float>(job) + row * k;
        std::partial_sort_copy(keys, keys + columns, out, out + k, std::greater<float>());
    }
}

// Only the copy is parallel.
void median(bench_job *job)
{
    float *copy = spare<float>(job);
    float *middle = copy + job->count / 2 - 1;
    std::copy(policy, first<float>(job), last<float>(job), copy);
    std::nth_element(copy, middle, copy + job->count, std::greater<float>());
    *output<float>(job) = *middle;
}

const offer works = {
    {"top 1 f32", top<float, 1>},
    {"top 100 f32", top<float, 100>},
    {"top 1,000 f32", top<float, 1000>},
    {"top 100,000 f32", top<float, 100000>},
    {"top 100 u8", top<uint8_t, 100>},
    {"top 100 u64", top<uint64_t, 100>},
    {"median f32", median},
    {"top 8 f32, rows of 64", top_in_rows<8, 64>},
    {"top 10 f32, rows of 1,024", top_in_rows<10, 1024>},
    {"top 50 f32, rows of 131,072", top_in_rows<50, 131072>},
};

} // namespace
