// The standard has nothing segmented, so these are plain OpenMP loops over the segments. They add
// floats in their own type. Keys and flags are cut into equal shares, at the next segment's start.
#include "calls.hpp"

#include <omp.h>

namespace
{

template <class Body> void for_each_segment(size_t segments, Body body)
{
#pragma omp parallel for schedule(static) if (BENCH_PARALLEL)
    for (size_t k = 0; k < segments; k++)
        body(k);
}

template <class T> T sum(const T *from, const T *end)
{
    T total = 0;
#pragma omp simd reduction(+ : total)
    for (const T *x = from; x < end; x++)
        total += *x;
    return total;
}

uint32_t highest(const uint32_t *from, const uint32_t *end)
{
    return std::accumulate(from, end, 0U, [](uint32_t a, uint32_t b) { return std::max(a, b); });
}

template <class T, class Offset, T fold(const T *, const T *)> void reduce(bench_job *job)
{
    for_each_segment(job->other_count,
                     [in = first<T>(job), at = other<Offset>(job), out = output<T>(job)](size_t k) {
                         out[k] = fold(in + at[k], in + at[k + 1]);
                     });
}

void scan(bench_job *job)
{
    for_each_segment(job->other_count, [in = first<float>(job), at = other<int>(job),
                                        out = output<float>(job)](size_t k) {
        std::inclusive_scan(in + at[k], in + at[k + 1], out + at[k]);
    });
}

template <class Starts> std::vector<size_t> shares(size_t count, Starts starts)
{
    const size_t parts = BENCH_PARALLEL ? size_t(omp_get_max_threads()) : 1;
    std::vector<size_t> ends(parts + 1);
    for (size_t part = 1; part <= parts; part++) {
        ends[part] = std::max(count * part / parts, ends[part - 1]);
        while (ends[part] < count && !starts(ends[part]))
            ends[part]++;
    }
    return ends;
}

template <class T, class Starts> void scan_marked(bench_job *job, Starts starts)
{
    const auto ends = shares(job->count, starts);
    for_each_segment(ends.size() - 1, [&, in = first<T>(job), out = output<T>(job)](size_t part) {
        T total = 0;
        for (size_t i = ends[part]; i < ends[part + 1]; i++)
            out[i] = total = i > 0 && starts(i) ? in[i] : total + in[i];
    });
}

auto key_changes(const bench_job *job)
{
    return [keys = other<int>(job)](size_t i) { return keys[i] != keys[i - 1]; };
}

void sum_by_key(bench_job *job)
{
    const auto starts = key_changes(job);
    const auto ends = shares(job->count, starts);
    std::vector<size_t> before(ends.size());
    for_each_segment(ends.size() - 1, [&](size_t part) {
        size_t found = ends[part] < ends[part + 1];
        for (size_t i = ends[part] + 1; part + 2 < ends.size() && i < ends[part + 1]; i++)
            found += starts(i);
        before[part + 1] = found;
    });
    std::inclusive_scan(before.begin(), before.end(), before.begin());
    for_each_segment(ends.size() - 1, [&, in = first<float>(job)](size_t part) {
        for (size_t i = ends[part], k = before[part]; i < ends[part + 1]; k++) {
            spare<int>(job)[k] = other<int>(job)[i];
            float total = in[i++];
            while (i < ends[part + 1] && !starts(i))
                total += in[i++];
            output<float>(job)[k] = total;
        }
    });
}

template <bool scans> void along_rows(bench_job *job)
{
    for_each_segment(
        job->count / job->other_count,
        [in = first<float>(job), length = job->other_count, out = output<float>(job)](size_t k) {
            if (scans)
                std::inclusive_scan(in + k * length, in + (k + 1) * length, out + k * length);
            else
                out[k] = sum(in + k * length, in + (k + 1) * length);
        });
}

template <bool scans> void down_columns(bench_job *job)
{
    const size_t columns = job->other_count;
    const size_t width =
        std::max<size_t>(16, columns / size_t(BENCH_PARALLEL ? omp_get_max_threads() : 1));
    for_each_segment((columns + width - 1) / width, [=](size_t strip) {
        const float *in = first<float>(job) + strip * width;
        const size_t count = std::min(width, columns - strip * width);
        float *out = output<float>(job) + strip * width;
        std::copy_n(in, count, out);
        for (in += columns; in < last<float>(job); in += columns, out += scans ? columns : 0)
            std::transform(in, in + count, out, out + (scans ? columns : 0), std::plus<>());
    });
}

const offer works = {
    {"segmented sum f32", reduce<float, int, sum>},
    {"segmented sum f32, 64-bit offsets", reduce<float, int64_t, sum>},
    {"segmented max u32", reduce<uint32_t, int, highest>},
    {"segmented scan f32", scan},
    {"scan u32 by head flags",
     [](bench_job *job) {
         scan_marked<uint32_t>(job, [flags = other<uint8_t>(job)](size_t i) { return flags[i]; });
     }},
    {"scan f32 by key", [](bench_job *job) { scan_marked<float>(job, key_changes(job)); }},
    {"sum f32 by key", sum_by_key},
    {"row scan f32", along_rows<true>},
    {"row sum f32", along_rows<false>},
    {"column scan f32", down_columns<true>},
    {"column sum f32", down_columns<false>},
};

} // namespace
