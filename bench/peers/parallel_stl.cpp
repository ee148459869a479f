// The C++ parallel algorithms, which libstdc++ runs on oneTBB, and their serial forms, which win on
// small inputs. The build makes one peer of each.
#include "../peer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <execution>
#include <numeric>
#include <tbb/combinable.h>
#include <tbb/parallel_for.h>
#include <vector>

namespace
{

#if BENCH_PARALLEL
constexpr auto policy = std::execution::par_unseq;
constexpr const char *name = "parallel STL";
#else
constexpr auto policy = std::execution::unseq;
constexpr const char *name = "serial STL";
#endif

template <class T> const T *first(const bench_job *job)
{
    return static_cast<const T *>(job->in);
}

template <class T> const T *last(const bench_job *job)
{
    return first<T>(job) + job->count;
}

template <class T> T *output(const bench_job *job)
{
    return static_cast<T *>(job->host_result ? job->host_result : job->out);
}

template <class T> struct point {
    T x, y, z;
    point operator+(point b) const
    {
        return {x + b.x, y + b.y, z + b.z};
    }
};

template <class T> struct box {
    point<T> low, high;
};

struct last_odd {
    uint32_t operator()(uint32_t a, uint32_t b) const
    {
        return b & 1 ? b : a;
    }
};

struct larger {
    template <class T> T operator()(T a, T b) const
    {
        return a > b ? a : b;
    }
};

struct smaller {
    template <class T> T operator()(T a, T b) const
    {
        return a < b ? a : b;
    }
};

template <class In, class Op = std::plus<In>, class Out = In> void scan(bench_job *job)
{
    std::inclusive_scan(policy, first<In>(job), last<In>(job), output<Out>(job), Op{}, Out{});
}

void exclusive_scan(bench_job *job)
{
    using T = uint32_t;
    std::exclusive_scan(policy, first<T>(job), last<T>(job), output<T>(job), T{});
}

void reverse_scan(bench_job *job)
{
    using T = uint32_t;
    std::inclusive_scan(policy, std::reverse_iterator(last<T>(job)),
                        std::reverse_iterator(first<T>(job)),
                        std::reverse_iterator(output<T>(job) + job->count), std::plus<T>{}, T{});
}

template <class In, class Op = std::plus<In>, class Out = In, int start = 0>
void reduce(bench_job *job)
{
    *output<Out>(job) = std::reduce(policy, first<In>(job), last<In>(job), Out(start), Op{});
}

template <class T> void bounding_box(bench_job *job)
{
    const box<T> empty = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    const auto join = [](box<T> a, box<T> b) -> box<T> {
        const smaller min;
        const larger max;
        return {{min(a.low.x, b.low.x), min(a.low.y, b.low.y), min(a.low.z, b.low.z)},
                {max(a.high.x, b.high.x), max(a.high.y, b.high.y), max(a.high.z, b.high.z)}};
    };
    *output<box<T>>(job) = std::transform_reduce(policy, first<point<T>>(job), last<point<T>>(job),
                                                 empty, join, [](point<T> p) {
                                                     return box<T>{p, p};
                                                 });
}

void dot(bench_job *job)
{
    *output<float>(job) = std::transform_reduce(policy, first<float>(job), last<float>(job),
                                                static_cast<const float *>(job->other), 0.0F);
}

void argmax(bench_job *job)
{
    *output<int64_t>(job) =
        std::max_element(policy, first<float>(job), last<float>(job)) - first<float>(job);
}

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

const bench_work works[] = {
    {"scan u32", scan<uint32_t>},
    {"exclusive scan u32", exclusive_scan},
    {"reverse scan u32", reverse_scan},
    {"scan u32 into u64", scan<uint32_t, std::plus<uint64_t>, uint64_t>},
    {"custom scan u32", scan<uint32_t, last_odd>},
    {"scan f32", scan<float>},
    {"max scan f32", scan<float, larger>},
    {"scan f32 x 3", scan<point<float>>},
    {"scan u8", scan<uint8_t>},
    {"scan u16", scan<uint16_t>},
    {"scan u64", scan<uint64_t>},
    {"scan f64", scan<double>},
    {"sum f32", reduce<float>},
    {"bounding box f32", bounding_box<float>},
    {"min f32", reduce<float, smaller, float, 1>},
    {"dot f32", dot},
    {"argmax f32", argmax},
    {"sum u32", reduce<uint32_t>},
    {"custom reduce u32", reduce<uint32_t, larger>},
    {"sum u8 into u64", reduce<uint8_t, std::plus<uint64_t>, uint64_t>},
    {"max u8", reduce<uint8_t, larger>},
    {"sum f64", reduce<double>},
    {"bounding box f64", bounding_box<double>},
    {"map 2 x + y f32", axpy},
    {"map 3 x u8", triple<uint8_t, uint8_t>},
    {"map 3 x u8 into f32", triple<uint8_t, float>},
    {"fill f32", fill},
    {"iota u32", iota},
    {"histogram f32, 256 bins", histogram<float, 256>},
    {"histogram f32, 1,000 bins", histogram<float, 1000>},
    {"histogram f32, 65,536 bins", histogram<float, 65536>},
    {"histogram f32, 2^20 bins", histogram<float, 1 << 20>},
    {"histogram u8, 256 bins", histogram<uint8_t, 256>},
    {},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {name, false, works};
    return &peer;
}
