// CUB's stable merge sort of the strings' numbers, by a comparison of their bytes.
#include "calls.cuh"

namespace
{

struct by_bytes {
    const uint8_t *data;
    const int32_t *offsets;

    __device__ bool operator()(int32_t a, int32_t b) const
    {
        int32_t i = offsets[a], j = offsets[b];
        const int32_t a_end = offsets[a + 1], b_end = offsets[b + 1];
        for (; i < a_end && j < b_end; i++, j++)
            if (data[i] != data[j])
                return data[i] < data[j];
        return j < b_end;
    }
};

void sort_strings(bench_job *job)
{
    with_scratch(job, [=](void *scratch, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortKeysCopy(
            scratch, bytes, thrust::counting_iterator<int32_t>(0), output<int32_t>(job),
            int(job->other_count), by_bytes{input<uint8_t>(job), other<int32_t>(job)}, job->stream);
    });
}

const offer works = {{"string sort, words", sort_strings}, {"string sort, lines", sort_strings}};

} // namespace
