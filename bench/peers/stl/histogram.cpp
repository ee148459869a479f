#include "calls.hpp"

#include <tbb/combinable.h>
#include <tbb/parallel_for.h>

namespace
{

// The standard has no histogram, so this is oneTBB's idiom: a table for each thread. Counts are
// 32-bit, and sums of weights 64-bit.
template <class T, size_t bins, class Sum = uint32_t> void histogram(bench_job *job)
{
    Sum *out = output<Sum>(job);
    const auto tally = [x = first<T>(job), w = other<T>(job)](Sum *table, size_t begin,
                                                              size_t end) {
        for (size_t i = begin; i < end; i++)
            if (sizeof(T) == 1 || (x[i] >= 0 && x[i] < 1))
                table[sizeof(T) == 1 ? int(x[i]) : int(x[i] * bins)] +=
                    sizeof(Sum) == 4 ? Sum(1) : Sum(w[i]);
    };
    std::fill_n(out, bins, 0);
    if (!BENCH_PARALLEL)
        return tally(out, 0, job->count);
    tbb::combinable<std::vector<Sum>> tables([] { return std::vector<Sum>(bins); });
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
    {"histogram f32, 50,000 bins", histogram<float, 50000>},
    {"histogram f32, 65,536 bins", histogram<float, 65536>},
    {"histogram f32, 2^20 bins", histogram<float, 1 << 20>},
    {"histogram u8, 256 bins", histogram<uint8_t, 256>},
    {"weighted histogram f32, 256 bins", histogram<float, 256, double>},
    {"weighted histogram f32, 8,192 bins", histogram<float, 8192, double>},
    {"weighted histogram f32, 2^20 bins", histogram<float, 1 << 20, double>},
    {"weighted histogram u8, 256 bins", histogram<uint8_t, 256, uint64_t>},
};

} // namespace
