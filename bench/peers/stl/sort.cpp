#include "calls.hpp"

namespace
{

template <class T> void sort_keys(bench_job *job)
{
    T *out = output<T>(job);
    std::copy(policy, first<T>(job), last<T>(job), out);
    std::sort(policy, out, out + job->count);
}

// Records sort faster than indices that point to keys. Their memory is kept between calls.
template <class T, class Value, class Write>
void sort_records(bench_job *job, Value value_of, Write write)
{
    struct record {
        T key;
        uint32_t value;
    };
    static std::vector<record> records;
    records.resize(job->count);
    const T *keys = first<T>(job);
    std::transform(policy, keys, last<T>(job), records.begin(), [=](const T &key) {
        return record{key, value_of(&key - keys)};
    });
    std::stable_sort(policy, records.begin(), records.end(),
                     [](const record &a, const record &b) { return a.key < b.key; });
    std::for_each(policy, records.begin(), records.end(),
                  [=](const record &one) { write(&one - records.data(), one.key, one.value); });
    job->scratch_used = 2 * job->count * sizeof(record);
}

template <class T> void sort_pairs(bench_job *job)
{
    sort_records<T>(
        job, [values = other<uint32_t>(job)](size_t i) { return values[i]; },
        [keys = output<T>(job), values = spare<uint32_t>(job)](size_t i, T key, uint32_t value) {
            keys[i] = key;
            values[i] = value;
        });
}

template <class T> void sort_indices(bench_job *job)
{
    sort_records<T>(
        job, [](size_t i) { return static_cast<uint32_t>(i); },
        [indices = output<uint32_t>(job)](size_t i, T, uint32_t index) { indices[i] = index; });
}

void sort_segments(bench_job *job)
{
    const int32_t *offsets = other<int32_t>(job);
    const uint32_t *in = first<uint32_t>(job);
    uint32_t *out = output<uint32_t>(job);
#pragma omp parallel for schedule(dynamic, 64) if (BENCH_PARALLEL)
    for (size_t k = 0; k < job->other_count; k++)
        std::sort(out + offsets[k],
                  std::copy(in + offsets[k], in + offsets[k + 1], out + offsets[k]));
}

const offer works = {
    {"sort u8", sort_keys<uint8_t>},
    {"sort u16", sort_keys<uint16_t>},
    {"sort u32", sort_keys<uint32_t>},
    {"sort u64", sort_keys<uint64_t>},
    {"sort f32", sort_keys<float>},
    {"sort f64", sort_keys<double>},
    {"sort pairs u32+u32", sort_pairs<uint32_t>},
    {"sort pairs u64+u32", sort_pairs<uint64_t>},
    {"argsort f32", sort_indices<float>},
    {"segmented sort u32", sort_segments},
};

} // namespace
