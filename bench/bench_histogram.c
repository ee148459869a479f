#include "harness.h"

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_histogram(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    return ups_histogram(plan, job->out, job->in, job->count, job->stream);
}

static const struct {
    const char *name;
    ups_type type;
    unsigned bins;
    unsigned coverage;
} works[] = {
    {"histogram f32, 256 bins", UPS_F32, 256,
     BENCH_ALL_COUNTS | BENCH_ORDERED_DATA | BENCH_PLANNING},
    {"histogram f32, 1,000 bins", UPS_F32, 1000, 0},
    {"histogram f32, 65,536 bins", UPS_F32, 65536, BENCH_ALL_COUNTS | BENCH_ORDERED_DATA},
    {"histogram f32, 2^20 bins", UPS_F32, 1 << 20, BENCH_ORDERED_DATA | BENCH_PLANNING},
    {"histogram u8, 256 bins", UPS_U8, 256, 0},
};

BENCH_FAMILY(time_histogram)
{
    for (size_t w = 0; w < COUNT_OF(works); w++) {
        const ups_type type = works[w].type;
        const ups_histogram_desc desc = {.type = type,
                                         .out_type = UPS_U32,
                                         .bins = works[w].bins,
                                         .high = type == UPS_U8 ? 256 : 1};
        const bench_case row = {
            .work = works[w].name,
            .type = type,
            .components = 1,
            .item_size = ups_type_size(type),
            .results = desc.bins,
            .inputs = 1,
            .desc = &desc,
            .plan = make_plan,
            .run = run,
        };
        bench_sweep(row, works[w].coverage);
    }
}
