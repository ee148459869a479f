#include "../grid.hpp"
#include "calls.hpp"

namespace
{

void within(bench_job *job)
{
    const float *points = input<float>(job);
    grid cells(job->count);
    std::vector<uint32_t> starts(size_t(cells.side) * cells.side * cells.side + 1);
    std::vector<grid_point> sorted(job->count);
    for (size_t i = 0; i < job->count; i++)
        starts[cells.cell_of(points + 3 * i)]++;
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    for (size_t i = job->count; i-- > 0;) {
        const float *point = points + 3 * i;
        sorted[--starts[cells.cell_of(point)]] = {point[0], point[1], point[2], uint32_t(i)};
    }
    cells.starts = starts.data();
    cells.sorted = sorted.data();

    int64_t *offsets = output<int64_t>(job);
    std::for_each(policy, sorted.begin(), sorted.end(), [=](grid_point query) {
        offsets[query.id] = cells.search<false>(query, nullptr);
    });
    std::exclusive_scan(offsets, offsets + job->count + 1, offsets, int64_t(0));
    std::for_each(policy, sorted.begin(), sorted.end(), [=](grid_point query) {
        cells.search<true>(query, spare<uint32_t>(job) + offsets[query.id]);
    });
}

const offer works = {{"30 within a radius 3-D f32", within}};

} // namespace
