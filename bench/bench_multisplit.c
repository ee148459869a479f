/*
 * Multisplits of u32 items, out of place. `other` holds the u32 values of pairs, or the u32 bucket
 * numbers. `spare` gets the values, or else the offsets, which pairs go without.
 */
#include "harness.h"
#include "values.h"

typedef struct work {
    const char *name;
    ups_multisplit_desc desc;
} work;

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_multisplit(plan, device, desc);
}

static ups_status split_items(ups_plan plan, const bench_job *job)
{
    return ups_multisplit(plan, job->out, job->spare, job->in, job->other, job->count, job->stream);
}

static ups_status split_pairs(ups_plan plan, const bench_job *job)
{
    return ups_multisplit_with(plan, &(ups_multisplit_args){job->out, NULL, job->in, NULL,
                                                            job->count, job->stream, job->spare,
                                                            .values = job->other});
}

static void make_other(bench_case *row, void *other)
{
    const ups_multisplit_desc *desc = row->desc;
    uint32_t *words = other;
    for (size_t i = 0; i < row->count; i++)
        words[i] = (uint32_t)(desc->value_bytes ? i : bench_random_bits(~i) % desc->buckets);
    row->extra_bytes = (desc->value_bytes ? 2 : 1) * row->count * sizeof *words;
}

BENCH_FAMILY(time_multisplits)
{
    static const ups_code remainder = {.transform = "x % 100"};
    static const work works[] = {
        {"multisplit u32 by 3 bits", {.type = UPS_U32, .buckets = 8}},
        {"multisplit u32 by 8 bits", {.type = UPS_U32, .buckets = 256}},
        {"multisplit u32 by 16 bits", {.type = UPS_U32, .buckets = 65536}},
        {"multisplit pairs u32+u32 by 8 bits", {.type = UPS_U32, .buckets = 256, .value_bytes = 4}},
        {"multisplit u32 by 256 numbers",
         {.type = UPS_U32, .buckets = 256, .number_type = UPS_U32}},
        {"multisplit u32 by x % 100", {.type = UPS_U32, .buckets = 100, .code = &remainder}},
    };
    static const size_t counts[] = {5003, 400009, 1 << 26};
    for (const work *what = works; what < works + COUNT_OF(works); what++) {
        const ups_multisplit_desc *desc = &what->desc;
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            bench_row((bench_case){
                .work = what->name,
                .variant = {.name = ""},
                .count = bench_scaled(counts[i]),
                .type = UPS_U32,
                .components = 1,
                .inputs = 1,
                .desc = desc,
                .prepare = desc->value_bytes || desc->number_type ? make_other : NULL,
                .plan = make_plan,
                .run = desc->value_bytes ? split_pairs : split_items,
            });
    }
}
