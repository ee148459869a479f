/* Dense products. The input is the matrix, and the other array is x. */
#include "harness.h"
#include "values.h"

#include <stdio.h>

typedef struct work {
    const char *name;
    ups_matrix_desc desc;
    bool transpose;
} work;

static const work works[] = {
    {"matrix times vector f32", {.type = UPS_F32}, false},
    {"transpose times vector f32", {.type = UPS_F32}, true},
    {"matrix times vector f64", {.type = UPS_F64}, false},
    {"transpose times vector f64", {.type = UPS_F64}, true},
};

static const size_t shapes[][2] = {
    {1024, 1024}, {16384, 16384}, {16, 1 << 22}, {1 << 22, 16}, {100, 100},
    {301, 5003},  {4099, 4099},   {100003, 130}, {1000003, 3},  {3, 1000003},
};

static struct {
    const work *what;
    size_t rows, columns;
    ups_plan assigned; /* A matrix copies the input on its first run, which is not timed. */
} present;

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_matrix(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    if (plan != present.assigned)
        bench_check(
            ups_matrix_assign(plan, job->in, present.rows, present.columns, 0, job->stream));
    present.assigned = plan;
    return ups_matrix_multiply_with(plan, &(ups_matrix_args){job->out, job->other, job->stream,
                                                             .transpose = present.what->transpose});
}

static void make_vector(bench_case *row, void *other)
{
    row->other_count = present.what->transpose ? present.rows : present.columns;
    row->results = row->count / row->other_count;
    row->extra_bytes = row->other_count * row->item_size;
    bench_fill(other, row->type, row->other_count, BENCH_RANDOM);
}

BENCH_FAMILY(time_matrix)
{
    for (const work *what = works; what < works + COUNT_OF(works); what++) {
        char shape[48];
        bench_case row = {
            .work = what->name,
            .variant = {.name = shape},
            .type = what->desc.type,
            .components = 1,
            .item_size = ups_type_size(what->desc.type),
            .inputs = 1,
            .desc = &what->desc,
            .prepare = make_vector,
            .plan = make_plan,
            .run = run,
        };
        present.what = what;
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            const bool is_wide = shapes[i][1] > shapes[i][0];
            present.rows = is_wide ? shapes[i][0] : bench_scaled(shapes[i][0]);
            present.columns = is_wide ? bench_scaled(shapes[i][1]) : shapes[i][1];
            row.count = present.rows * present.columns;
            snprintf(shape, sizeof shape, "%zu x %zu", present.rows, present.columns);
            if (shapes[i][0] * shapes[i][1] * row.item_size <= BENCH_USUAL_BYTES)
                bench_row(row);
        }
        if (what == works)
            bench_planning(&row);
    }
}
