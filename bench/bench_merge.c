/*
 * Merge sorts of `in`, out of place, with any values from `other` to `spare`. Merges of the first
 * `other_count` keys of `other` with the rest, with any values from `in` to `spare`.
 */
#include "harness.h"
#include "values.h"

typedef struct work {
    const char *name;
    ups_merge_desc desc;
} work;

/* Structs of 32-bit words, in the order of their first two. */
#define BY_WORDS "a.w[0] < b.w[0] || (a.w[0] == b.w[0] && a.w[1] < b.w[1])"
static const ups_code records[] = {
    {.source = "typedef struct { uint32_t w[3]; } record;", .type = {"record", 12, 4}},
    {.source = "typedef struct { _Alignas(16) uint32_t w[4]; } record;",
     .type = {"record", 16, 16}},
    {.source = "typedef struct { _Alignas(16) uint32_t w[8]; } record;",
     .type = {"record", 32, 16}},
};

static ups_status plan_sort(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_merge_sort(plan, device, desc);
}

static ups_status sort(ups_plan plan, const bench_job *job)
{
    return ups_merge_sort_with(plan,
                               &(ups_merge_sort_args){job->out, job->in, job->count, job->stream,
                                                      .values_out = job->other ? job->spare : NULL,
                                                      .values = job->other});
}

static void make_values(bench_case *row, void *values)
{
    bench_fill(values, UPS_U32, row->count, BENCH_SORTED);
    row->extra_bytes = 2 * row->count * sizeof(uint32_t);
}

static void time_sort(const work *what, bench_variant variant, size_t count)
{
    const ups_merge_desc *desc = &what->desc;
    const bool is_struct = desc->type == UPS_STRUCT;
    const size_t size = is_struct ? desc->code->type.size : ups_type_size(desc->type);
    const size_t most = BENCH_USUAL_BYTES / size;
    const bench_case row = {
        .work = what->name,
        .variant = variant,
        .count = bench_scaled(count < most ? count : most),
        .type = is_struct ? UPS_U32 : desc->type,
        .components = is_struct ? size / sizeof(uint32_t) : 1,
        .inputs = 1,
        .desc = desc,
        .prepare = desc->value_bytes ? make_values : NULL,
        .plan = plan_sort,
        .run = sort,
    };
    if (count == 0)
        bench_planning(&row);
    else
        bench_row(row);
}

BENCH_FAMILY(time_merge_sorts)
{
    static const work works[] = {
        {"merge sort u32", {UPS_U32, .less = "a < b"}},
        {"merge sort u64", {UPS_U64, .less = "a < b"}},
        {"merge sort pairs u32+u32", {UPS_U32, "a < b", .value_bytes = 4}},
        {"merge sort 12-byte structs", {UPS_STRUCT, BY_WORDS, .code = &records[0]}},
        {"merge sort 16-byte structs", {UPS_STRUCT, BY_WORDS, .code = &records[1]}},
        {"merge sort 32-byte structs", {UPS_STRUCT, BY_WORDS, .code = &records[2]}},
    };
    static const size_t counts[] = {0, 1 << 10, 1 << 14, 1 << 17, 1 << 20, 1 << 24, 1 << 28};
    static const bench_variant uniform = {.name = ""};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        time_sort(works, uniform, counts[i]);
    time_sort(works, (bench_variant){"sorted", .data = BENCH_SORTED}, 10000019);
    time_sort(works, (bench_variant){"few distinct", .data = BENCH_FEW}, 10000019);
    for (const work *what = works + 1; what < works + COUNT_OF(works); what++) {
        time_sort(what, uniform, 400009);
        time_sort(what, uniform, 10000019);
    }
}

static ups_status plan_merge(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_merge(plan, device, desc);
}

static ups_merge_args halves(const bench_job *job)
{
    const char *keys = job->other;
    const size_t first = job->other_count;
    const char *b = keys + job->result_bytes / job->count * first;
    return (ups_merge_args){job->out, keys, first, b, job->count - first, .stream = job->stream};
}

static ups_status merge_keys(ups_plan plan, const bench_job *job)
{
    const ups_merge_args args = halves(job);
    return ups_merge_with(plan, &args);
}

static ups_status merge_pairs(ups_plan plan, const bench_job *job)
{
    ups_merge_args args = halves(job);
    args.values_out = job->spare;
    args.a_values = job->in;
    args.b_values = (const uint32_t *)job->in + args.a_count;
    return ups_merge_with(plan, &args);
}

/* Deals rising keys at random. The shape is the second array's odds, as one in so many. */
static void make_halves(bench_case *row, void *keys)
{
    const uint64_t edge = UINT64_MAX / *(const size_t *)row->shape;
    size_t next[2] = {0, 0};
    for (size_t i = 0; i < row->count; i++)
        next[1] += bench_random_bits(i) >= edge;
    row->other_count = next[1];
    row->extra_bytes = row->count * ups_type_size(row->type) * (row->run == merge_pairs ? 3 : 1);
    for (size_t i = 0; i < row->count; i++) {
        const size_t at = next[bench_random_bits(i) < edge]++;
        if (row->type == UPS_F64)
            ((double *)keys)[at] = (double)i - (double)row->count / 2;
        else
            ((uint32_t *)keys)[at] = (uint32_t)i;
    }
}

static void time_merge(const work *what, const char *variant, size_t odds, size_t count)
{
    bench_row((bench_case){
        .work = what->name,
        .variant = {.name = variant},
        .count = bench_scaled(count),
        .type = what->desc.type,
        .components = 1,
        .desc = &what->desc,
        .prepare = make_halves,
        .shape = &odds,
        .plan = plan_merge,
        .run = what->desc.value_bytes ? merge_pairs : merge_keys,
    });
}

BENCH_FAMILY(time_merges)
{
    static const work works[] = {
        {"merge u32", {.type = UPS_U32}},
        {"merge f64", {.type = UPS_F64}},
        {"merge pairs u32+u32", {UPS_U32, .value_bytes = 4}},
    };
    static const size_t counts[] = {1 << 10, 1 << 17, 1 << 20, 1 << 24, 1 << 28};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        time_merge(works, "", 2, counts[i]);
    time_merge(works, "uneven", 100, 10000019);
    for (const work *what = works + 1; what < works + COUNT_OF(works); what++) {
        time_merge(what, "", 2, 400009);
        time_merge(what, "", 2, 30000001);
    }
}
