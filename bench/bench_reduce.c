#include "harness.h"

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_reduce(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    return ups_reduce_with(
        plan, &(ups_reduce_args){.result = job->host_result ? job->host_result : job->out,
                                 .in = job->in,
                                 .count = job->count,
                                 .stream = job->stream,
                                 .other = job->other});
}

static const ups_code larger = {.combine = "a > b ? a : b"};

static const struct {
    const char *name;
    ups_reduce_desc desc;
    unsigned coverage;
} works[] = {
    {"sum f32",
     {.type = UPS_F32},
     BENCH_ALL_COUNTS | BENCH_MISALIGNED | BENCH_TO_HOST | BENCH_PLANNING},
    {"bounding box f32",
     {UPS_F32, .op = UPS_MINMAX, .components = 3},
     BENCH_ALL_COUNTS | BENCH_PLANNING},
    {"min f32", {UPS_F32, .op = UPS_MIN}, 0},
    {"dot f32", {UPS_F32, .op = UPS_DOT}, 0},
    {"argmax f32", {UPS_F32, .op = UPS_ARGMAX}, BENCH_ORDERED_DATA | BENCH_PLANNING},
    {"sum u32", {.type = UPS_U32}, 0},
    {"custom reduce u32", {UPS_U32, .code = &larger}, BENCH_PLANNING},
    {"custom reduce f32", {UPS_F32, .code = &larger}, 0},
    {"sum u8 into u64", {UPS_U8, .out_type = UPS_U64}, BENCH_MISALIGNED},
    {"max u8", {UPS_U8, .op = UPS_MAX}, 0},
    {"sum f16", {.type = UPS_F16}, 0},
    {"sum f64", {.type = UPS_F64}, 0},
    {"bounding box f64", {UPS_F64, .op = UPS_MINMAX, .components = 3}, 0},
};

BENCH_FAMILY(time_reduce)
{
    for (size_t w = 0; w < COUNT_OF(works); w++) {
        const ups_reduce_desc *desc = &works[w].desc;
        const size_t components = desc->components ? (size_t)desc->components : 1;
        const bench_case row = {
            .work = works[w].name,
            .type = desc->type,
            .components = components,
            .item_size = components * ups_type_size(desc->type) * (desc->op == UPS_DOT ? 2 : 1),
            .results = desc->op == UPS_MINMAX ? 2 : 1,
            .inputs = desc->op == UPS_DOT ? 2 : 1,
            .desc = desc,
            .plan = make_plan,
            .run = run,
        };
        bench_sweep(row, works[w].coverage);
    }
}
