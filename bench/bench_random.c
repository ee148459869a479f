#include "harness.h"

static const struct work {
    const char *name;
    ups_random_desc desc;
} works[] = {
    {"random bits u32", {.type = UPS_U32}},
    {"random uniform f32", {UPS_F32, .distribution = UPS_RANDOM_UNIFORM}},
    {"random normal f32", {UPS_F32, .distribution = UPS_RANDOM_NORMAL}},
    {"random uniform f64", {UPS_F64, .distribution = UPS_RANDOM_UNIFORM}},
    {"random normal f64", {UPS_F64, .distribution = UPS_RANDOM_NORMAL}},
};

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_random(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    return ups_random(plan, job->out, job->count, 1, 0, job->stream);
}

/* The counts are even, since cuRAND makes no odd number of normals. */
BENCH_FAMILY(time_random)
{
    for (const struct work *what = works; what < works + COUNT_OF(works); what++) {
        const size_t counts[] = {5002, 400010, 10000018,
                                 BENCH_USUAL_BYTES / ups_type_size(what->desc.type)};
        bench_case row = {
            .work = what->name,
            .variant = {.name = ""},
            .type = what->desc.type,
            .components = 1,
            .desc = &what->desc,
            .plan = make_plan,
            .run = run,
        };
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            row.count = bench_scaled(counts[i] / 2) * 2;
            bench_row(row);
        }
        row.variant = (bench_variant){"misaligned", .shift = 1};
        if (what == works)
            bench_row(row);
    }
}
