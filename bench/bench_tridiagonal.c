/* Tridiagonal systems. A row's count is that of all its unknowns. */
#include "harness.h"
#include "sparse.h"
#include "values.h"

#include <stdio.h>

static const struct work {
    const char *name;
    ups_tridiagonal_desc desc;
} works[] = {
    {"tridiagonal f32", {.type = UPS_F32}},
    {"interleaved tridiagonal f32", {.type = UPS_F32, .interleaved = true}},
    {"tridiagonal f64", {.type = UPS_F64}},
    {"interleaved tridiagonal f64", {.type = UPS_F64, .interleaved = true}},
};

static const struct shape {
    size_t size, systems;
    bool needs_pivots;
} shapes[] = {
    {64, 262144, false}, {512, 32768, false}, {65536, 256, false},  {5, 3000017, false},
    {301, 50021, false}, {3001, 5003, false}, {10000019, 1, false}, {100, 1001, false},
    {1000, 1, false},    {512, 32768, true},
};

/* Dominant with no positive neighbours, so that every unknown is well above its rounding. */
static double coefficient(const struct shape *shape, size_t which, size_t i, double unit)
{
    if ((which == 0 && i == 0) || (which == 2 && i + 1 == shape->size))
        return 0;
    if (shape->needs_pivots && which == 1)
        return 0;
    return which == (shape->needs_pivots ? 2 - i % 2 * 2 : 1) ? 3 + unit : -unit;
}

static void make_diagonals(bench_case *row, void *other)
{
    const struct shape *shape = row->shape;
    const bool interleaved = ((const ups_tridiagonal_desc *)row->desc)->interleaved;
    const size_t padded = bench_padded(row->count);
    const size_t systems = row->count / shape->size;
#pragma omp parallel for
    for (size_t at = 0; at < row->count; at++) {
        const size_t i = interleaved ? at / systems : at % shape->size;
        for (size_t which = 0; which < 3; which++) {
            const size_t place = which * padded + at;
            const double value =
                coefficient(shape, which, i, (double)(bench_random_bits(~place) >> 40) * 0x1p-24);
            if (row->type == UPS_F32)
                ((float *)other)[place] = (float)value;
            else
                ((double *)other)[place] = value;
        }
    }
    row->other_count = shape->size;
    row->extra_bytes = 3 * padded * row->item_size;
}

static size_t item_size;

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_tridiagonal(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    return ups_tridiagonal(plan, job->out, bench_diagonal(job, 0, item_size),
                           bench_diagonal(job, 1, item_size), bench_diagonal(job, 2, item_size),
                           job->in, job->other_count, job->count / job->other_count, job->stream);
}

BENCH_FAMILY(time_tridiagonal)
{
    for (const struct work *what = works; what < works + COUNT_OF(works); what++) {
        char variant[64];
        item_size = ups_type_size(what->desc.type);
        bench_case row = {
            .work = what->name,
            .variant = {.name = variant},
            .type = what->desc.type,
            .components = 1,
            .item_size = item_size,
            .inputs = 1,
            .desc = &what->desc,
            .prepare = make_diagonals,
            .plan = make_plan,
            .run = run,
            .tolerance = what->desc.type == UPS_F32 ? 1e-5 : 1e-13,
        };
        for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
            snprintf(variant, sizeof variant, "%s of %zu",
                     shape->needs_pivots ? "pivoted" : "systems", shape->size);
            row.count = shape->size * bench_scaled(shape->systems);
            row.shape = shape;
            if (shape->systems > 1 || !what->desc.interleaved)
                bench_row(row);
        }
        if (what == works)
            bench_planning(&row);
    }
}
