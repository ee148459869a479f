#include "calls.hpp"

#include <tbb/combinable.h>
#include <tbb/parallel_for.h>

namespace
{

// The standard has no histogram, so this is oneTBB's idiom: a table for each thread.
template <class T, size_t bins> void histogram(bench_job *job)
{
    uint32_t *out = output<uint32_t>(job);
    const auto tally = [in = first<T>(job)](uint32_t *table, size_t begin, size_t end) {
        for (const T *x = in + begin; x < in + end; x++)
            if (sizeof(T) == 1 || (*x >= 0 && *x < 1))
                table[sizeof(T) == 1 ? int(*x) : int(*x * bins)]++;
    };
    std::fill_n(out, bins, 0);
    if (!BENCH_PARALLEL)
        return tally(out, 0, job->count);
    tbb::combinable<std::vector<uint32_t>> tables([] { return std::vector<uint32_t>(bins); });
    tbb::parallel_for(tbb::blocked_range<size_t>(0, job->count, 4096), [&](const auto &range) {
        tally(tables.local().data(), range.begin(), range.end());
    });
    tables.combine_each([=](const auto &table) {
        std::transform(out, out + bins, table.data(), out, std::plus<>());
    });
}

const offer works = {
    {"histogram f32, 256 bins", histogram<float, 256>},
    {"histogram f32, 1,000 bins", histogram<float, 1000>},
    {"histogram f32, 65,536 bins", histogram<float, 65536>},
    {"histogram f32, 2^20 bins", histogram<float, 1 << 20>},
    {"histogram u8, 256 bins", histogram<uint8_t, 256>},
};

} // namespace
