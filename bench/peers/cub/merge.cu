// CUB's merge sort and merge. Like ours, they leave their input as it is.
#include "../records.hpp"
#include "calls.cuh"

#include <cub/device/device_merge.cuh>

namespace
{

template <class T> void sort_keys(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortKeysCopy(
            scratch, bytes, input<T>(job), output<T>(job), int(job->count), by_less{}, job->stream);
    });
}

void sort_pairs(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceMergeSort::SortPairsCopy(
            scratch, bytes, input<uint32_t>(job), other<uint32_t>(job), output<uint32_t>(job),
            spare<uint32_t>(job), int(job->count), by_less{}, job->stream);
    });
}

template <class T> void merge_keys(bench_job *job)
{
    const int first = int(job->other_count);
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceMerge::MergeKeys(scratch, bytes, other<T>(job), first,
                                           other<T>(job) + first, int(job->count) - first,
                                           output<T>(job), by_less{}, job->stream);
    });
}

void merge_pairs(bench_job *job)
{
    const int first = int(job->other_count);
    const uint32_t *keys = other<uint32_t>(job), *values = input<uint32_t>(job);
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceMerge::MergePairs(scratch, bytes, keys, values, first, keys + first,
                                            values + first, int(job->count) - first,
                                            output<uint32_t>(job), spare<uint32_t>(job), by_less{},
                                            job->stream);
    });
}

const offer works = {
    {"merge sort u32", sort_keys<uint32_t>},
    {"merge sort u64", sort_keys<uint64_t>},
    {"merge sort pairs u32+u32", sort_pairs},
    {"merge sort 12-byte structs", sort_keys<record<3>>},
    {"merge sort 16-byte structs", sort_keys<record<4>>},
    {"merge sort 32-byte structs", sort_keys<record<8>>},
    {"merge u32", merge_keys<uint32_t>},
    {"merge f64", merge_keys<double>},
    {"merge pairs u32+u32", merge_pairs},
};

} // namespace
