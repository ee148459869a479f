#include "harness.h"
#include "values.h"

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_histogram(plan, device, desc);
}

static ups_status run(ups_plan plan, const bench_job *job)
{
    const ups_histogram_args args = {job->out, job->in, job->count, job->stream,
                                     .weights = job->other};
    return ups_histogram_with(plan, &args);
}

static void make_normal_weights(bench_case *row, void *other)
{
    row->extra_bytes = row->count * sizeof(float);
    bench_fill(other, UPS_F32, row->count, BENCH_NORMAL);
}

/* The usual weights are multiples of 2^-24, whose sums an f64 holds exactly. These are not. */
static void time_normal_weights(bench_case row)
{
    static const size_t counts[] = {400009, 40000003};
    row.variant = (bench_variant){.name = "normal weights"};
    row.inputs = 1;
    row.prepare = make_normal_weights;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        row.count = bench_scaled(counts[i]);
        bench_row(row);
    }
}

static const struct {
    const char *name;
    ups_type type;
    unsigned bins;
    unsigned coverage;
    bool weighted; /* By a second array of the samples' type. */
} works[] = {
    {"histogram f32, 256 bins", UPS_F32, 256,
     BENCH_ALL_COUNTS | BENCH_ORDERED_DATA | BENCH_PLANNING, false},
    {"histogram f32, 1,000 bins", UPS_F32, 1000, 0, false},
    {"histogram f32, 50,000 bins", UPS_F32, 50000, 0, false},
    {"histogram f32, 65,536 bins", UPS_F32, 65536, BENCH_ALL_COUNTS | BENCH_ORDERED_DATA, false},
    {"histogram f32, 2^20 bins", UPS_F32, 1 << 20, BENCH_ORDERED_DATA | BENCH_PLANNING, false},
    {"histogram u8, 256 bins", UPS_U8, 256, BENCH_ORDERED_DATA, false},
    {"weighted histogram f32, 256 bins", UPS_F32, 256, BENCH_ORDERED_DATA, true},
    {"weighted histogram f32, 8,192 bins", UPS_F32, 8192, 0, true},
    {"weighted histogram f32, 2^20 bins", UPS_F32, 1 << 20, BENCH_ORDERED_DATA, true},
    {"weighted histogram u8, 256 bins", UPS_U8, 256, 0, true},
};

BENCH_FAMILY(time_histogram)
{
    for (size_t w = 0; w < COUNT_OF(works); w++) {
        const ups_type type = works[w].type;
        const bool weighted = works[w].weighted;
        const ups_type summed = type == UPS_F32 ? UPS_F64 : UPS_U64;
        const ups_histogram_desc desc = {.type = type,
                                         .out_type = weighted ? summed : UPS_U32,
                                         .bins = works[w].bins,
                                         .high = type == UPS_U8 ? 256 : 1,
                                         .weight_type = weighted ? type : 0};
        const bench_case row = {
            .work = works[w].name,
            .type = type,
            .components = 1,
            .item_size = ups_type_size(type),
            .results = desc.bins,
            .inputs = 1 + weighted,
            .desc = &desc,
            .plan = make_plan,
            .run = run,
        };
        bench_sweep(row, works[w].coverage);
        if (weighted && type == UPS_F32)
            time_normal_weights(row);
    }
}
