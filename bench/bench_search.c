#include "harness.h"
#include "values.h"

static const struct work {
    const char *name;
    ups_search_desc desc;
    size_t length; /* Of the sorted array, or 0 for as many as there are values. */
} works[] = {
    {"lower bound u32", {.type = UPS_U32, .out_type = UPS_U32}, 0},
    {"lower bound u32 in 2^26", {.type = UPS_U32, .out_type = UPS_U32}, 1 << 26},
    {"lower bound f32 in 1,000", {.type = UPS_F32, .out_type = UPS_U32}, 1000},
    {"upper bound f64 in 2^20", {.type = UPS_F64, .out_type = UPS_U64, .upper = true}, 1 << 20},
};

/* Fewer values than in other families, since a serial peer takes a second for the most of these. */
static void time_counts(bench_case row, bench_variant variant)
{
    static const size_t counts[] = {5003, 400009, 3000017};
    row.variant = variant;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        row.count = bench_scaled(counts[i]);
        bench_row(row);
    }
}

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_search(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    return ups_search(plan, job->out, job->other, job->other_count, job->in, job->count,
                      job->stream);
}

static void make_sorted(bench_case *row, void *other)
{
    const struct work *what = row->shape;
    row->other_count = what->length ? what->length : row->count;
    row->extra_bytes = row->other_count * ups_type_size(row->type);
    bench_fill(other, row->type, row->other_count, BENCH_SORTED);
}

BENCH_FAMILY(time_search)
{
    for (const struct work *what = works; what < works + COUNT_OF(works); what++) {
        const bench_case row = {
            .work = what->name,
            .type = what->desc.type,
            .components = 1,
            .item_size = ups_type_size(what->desc.type),
            .inputs = 1,
            .desc = &what->desc,
            .prepare = make_sorted,
            .shape = what,
            .plan = make_plan,
            .run = run,
        };
        time_counts(row, (bench_variant){.name = ""});
        if (what->length == 0) {
            time_counts(row, (bench_variant){"sorted", .data = BENCH_SORTED});
            bench_planning(&row);
        }
    }
}
