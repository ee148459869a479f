// CUB has no neighbour search. This is a particle code's: a counting sort into cells, by its scan.
#include "../grid.hpp"
#include "calls.cuh"

namespace
{

template <class Step> __global__ void for_each_kernel(uint32_t count, Step step)
{
    if (const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count)
        step(i);
}

template <class Step> void for_each(const bench_job *job, Step step)
{
    for_each_kernel<<<(job->count + 127) / 128, 128, 0, job->stream>>>(job->count, step);
}

template <bool places> struct bin {
    grid cells;
    const float *points;
    __device__ void operator()(uint32_t i) const
    {
        const float *point = points + 3 * size_t(i);
        uint32_t *start = cells.starts + cells.cell_of(point);
        if (places)
            cells.sorted[atomicSub(start, 1) - 1] = {point[0], point[1], point[2], i};
        else
            atomicAdd(start, 1);
    }
};

template <bool lists> struct search {
    grid cells;
    int64_t *offsets;
    uint32_t *ids;
    __device__ void operator()(uint32_t i) const
    {
        const grid_point query = cells.sorted[i];
        if (lists)
            cells.search<true>(query, ids + offsets[query.id]);
        else
            offsets[query.id] = cells.search<false>(query, nullptr);
    }
};

void within(bench_job *job)
{
    grid cells(job->count);
    const size_t count = size_t(cells.side) * cells.side * cells.side + 1;
    size_t bytes = 1 << 20;
    cells.sorted = reinterpret_cast<grid_point *>(static_cast<char *>(job->scratch) + bytes);
    cells.starts = reinterpret_cast<uint32_t *>(cells.sorted + job->count);
    job->scratch_used = bytes + job->count * sizeof(grid_point) + count * sizeof(uint32_t);
    int64_t *offsets = output<int64_t>(job);

    cudaMemsetAsync(cells.starts, 0, count * sizeof(uint32_t), job->stream);
    for_each(job, bin<false>{cells, input<float>(job)});
    cub::DeviceScan::InclusiveSum(job->scratch, bytes, cells.starts, count, job->stream);
    for_each(job, bin<true>{cells, input<float>(job)});
    for_each(job, search<false>{cells, offsets});
    cub::DeviceScan::ExclusiveSum(job->scratch, bytes, offsets, job->count + 1, job->stream);
    for_each(job, search<true>{cells, offsets, spare<uint32_t>(job)});
}

const offer works = {{"30 within a radius 3-D f32", within}};

} // namespace
