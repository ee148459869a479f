#include "harness.h"

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_scan(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    return ups_scan(plan, job->out, job->in, job->count, job->stream);
}

/* Carries the last odd value forward: associative, and it does not commute. */
static const ups_code last_odd = {.combine = "b & 1 ? b : a"};

static const struct {
    const char *name;
    ups_scan_desc desc;
    unsigned coverage;
} works[] = {
    {"scan u32", {.type = UPS_U32}, BENCH_ALL_COUNTS | BENCH_MISALIGNED | BENCH_PLANNING},
    {"exclusive scan u32", {UPS_U32, .exclusive = true}, 0},
    {"reverse scan u32", {UPS_U32, .reverse = true}, 0},
    {"scan u32 into u64", {UPS_U32, .out_type = UPS_U64}, 0},
    {"custom scan u32", {UPS_U32, .code = &last_odd}, BENCH_PLANNING},
    {"scan f32", {.type = UPS_F32}, BENCH_ALL_COUNTS | BENCH_MISALIGNED | BENCH_PLANNING},
    {"max scan f32", {UPS_F32, .op = UPS_MAX}, 0},
    {"scan f32 x 3", {UPS_F32, .components = 3}, 0},
    {"scan u8", {.type = UPS_U8}, BENCH_ALL_COUNTS | BENCH_MISALIGNED | BENCH_PLANNING},
    {"scan u16", {.type = UPS_U16}, BENCH_MISALIGNED},
    {"scan f16", {.type = UPS_F16}, 0},
    {"scan u64", {.type = UPS_U64}, BENCH_MISALIGNED},
    {"scan f64", {.type = UPS_F64}, 0},
};

BENCH_FAMILY(time_scan)
{
    for (size_t w = 0; w < COUNT_OF(works); w++) {
        const ups_scan_desc *desc = &works[w].desc;
        const size_t components = desc->components ? (size_t)desc->components : 1;
        const bench_case row = {
            .work = works[w].name,
            .type = desc->type,
            .components = components,
            .item_size = components * ups_type_size(desc->out_type ? desc->out_type : desc->type),
            .inputs = 1,
            .desc = desc,
            .plan = make_plan,
            .run = run,
        };
        bench_sweep(row, works[w].coverage);
    }
}
