// A plain counting partition: each thread counts its share, and then moves it.
#include "calls.hpp"

#include <omp.h>
#include <utility>

namespace
{

template <bool has_values, class Bucket>
void partition(bench_job *job, size_t buckets, Bucket bucket_of)
{
    const size_t count = job->count;
    const size_t threads = BENCH_PARALLEL ? omp_get_max_threads() : 1;
    const size_t stride = buckets + 16; // Threads share no cache line.
    const uint32_t *in = first<uint32_t>(job);
    const uint32_t *values = other<uint32_t>(job);
    uint32_t *out = output<uint32_t>(job);
    uint32_t *values_out = spare<uint32_t>(job);
    static std::vector<size_t> table;
    table.assign(threads * stride, 0);

#pragma omp parallel for if (BENCH_PARALLEL)
    for (size_t t = 0; t < threads; t++) {
        size_t *counts = &table[t * stride];
        for (size_t i = count * t / threads, end = count * (t + 1) / threads; i < end; i++)
            counts[bucket_of(i)]++;
    }
    for (size_t k = 0, place = 0; k <= buckets; k++) {
        if (!has_values)
            spare<size_t>(job)[k] = place;
        for (size_t t = 0; t < threads; t++)
            place += std::exchange(table[t * stride + k], place);
    }
#pragma omp parallel for if (BENCH_PARALLEL)
    for (size_t t = 0; t < threads; t++) {
        size_t *places = &table[t * stride];
        for (size_t i = count * t / threads, end = count * (t + 1) / threads; i < end; i++) {
            const size_t place = places[bucket_of(i)]++;
            out[place] = in[i];
            if (has_values)
                values_out[place] = values[i];
        }
    }
    job->scratch_used = table.size() * sizeof(size_t);
}

template <uint32_t buckets, bool has_values = false> void by_remainder(bench_job *job)
{
    partition<has_values>(job, buckets,
                          [in = first<uint32_t>(job)](size_t i) { return in[i] % buckets; });
}

void by_numbers(bench_job *job)
{
    partition<false>(job, 256, [numbers = other<uint32_t>(job)](size_t i) { return numbers[i]; });
}

const offer works = {
    {"multisplit u32 by 3 bits", by_remainder<8>},
    {"multisplit u32 by 8 bits", by_remainder<256>},
    {"multisplit u32 by 16 bits", by_remainder<65536>},
    {"multisplit pairs u32+u32 by 8 bits", by_remainder<256, true>},
    {"multisplit u32 by 256 numbers", by_numbers},
    {"multisplit u32 by x % 100", by_remainder<100>},
};

} // namespace
