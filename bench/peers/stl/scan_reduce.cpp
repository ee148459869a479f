#include "calls.hpp"

#include <cmath>

namespace
{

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

const offer works = {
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
    {"custom reduce f32", reduce<float, larger>},
    {"sum u8 into u64", reduce<uint8_t, std::plus<uint64_t>, uint64_t>},
    {"max u8", reduce<uint8_t, larger>},
    {"sum f64", reduce<double>},
    {"bounding box f64", bounding_box<double>},
};

} // namespace
