#include "harness.h"

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_map(plan, device, desc);
}

static ups_status run_map(ups_plan plan, const bench_job *job)
{
    return ups_map(plan, job->out, (const void *[]){job->in, job->other}, job->count, job->stream);
}

static ups_status run_fill(ups_plan plan, const bench_job *job)
{
    return ups_map(plan, job->out, (const void *[]){&(float){7}}, job->count, job->stream);
}

static ups_status run_iota(ups_plan plan, const bench_job *job)
{
    const void *operands[] = {&(int64_t){0}, &(int64_t){3}};
    return ups_map(plan, job->out, operands, job->count, job->stream);
}

static const struct {
    const char *name;
    ups_map_desc desc;
    unsigned coverage;
} works[] = {
    {"map 2 x + y f32",
     {UPS_F32, .expression = "2 * x + y",
      .operands = {{.name = "x", .type = UPS_F32}, {.name = "y", .type = UPS_F32}}},
     BENCH_ALL_COUNTS | BENCH_MISALIGNED | BENCH_PLANNING},
    {"map 3 x u8",
     {UPS_U8, .expression = "3 * x", .operands = {{.name = "x", .type = UPS_U8}}},
     BENCH_MISALIGNED},
    {"map 3 x u8 into f32",
     {UPS_F32, .expression = "3 * x", .operands = {{.name = "x", .type = UPS_U8}}},
     0},
    {"fill f32", {.out_type = UPS_F32, .kind = UPS_FILL}, 0},
    {"iota u32", {.out_type = UPS_U32, .kind = UPS_IOTA}, 0},
};

BENCH_FAMILY(time_map)
{
    static ups_status (*const runs[])(ups_plan, const bench_job *) = {
        [UPS_EXPRESSION] = run_map, [UPS_FILL] = run_fill, [UPS_IOTA] = run_iota};
    for (size_t w = 0; w < COUNT_OF(works); w++) {
        const ups_map_desc *desc = &works[w].desc;
        const int inputs = (desc->operands[0].name != NULL) + (desc->operands[1].name != NULL);
        const bench_case row = {
            .work = works[w].name,
            .type = inputs > 0 ? desc->operands[0].type : desc->out_type,
            .components = 1,
            .item_size = ups_type_size(desc->out_type) * (inputs > 1 ? 2 : 1),
            .inputs = inputs,
            .desc = desc,
            .plan = make_plan,
            .run = runs[desc->kind],
        };
        bench_sweep(row, works[w].coverage);
    }
}
