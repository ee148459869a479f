#include "harness.h"
#include "values.h"

/* Counts go to the end of the spare array, past the rest of a partition. */
static uint64_t *count_of(const bench_job *job)
{
    return (uint64_t *)((char *)job->spare + bench_room());
}

typedef struct work {
    const char *name;
    ups_select_desc desc;
    size_t one_in; /* Of the flags is set. */
    enum { SELECT, TWO_ARRAYS, ONE_ARRAY } form;
    unsigned coverage;
} work;

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *given)
{
    const work *asked = given;
    return (asked->form == SELECT ? ups_plan_select : ups_plan_partition)(plan, device,
                                                                          &asked->desc);
}

static ups_status run_select(ups_plan plan, const bench_job *job)
{
    return ups_select(plan, job->out, count_of(job), job->in, job->other, job->count, job->stream);
}

static ups_status run_predicate(ups_plan plan, const bench_job *job)
{
    return ups_select(plan, job->out, count_of(job), job->other, NULL, job->count, job->stream);
}

static ups_status run_two_arrays(ups_plan plan, const bench_job *job)
{
    return ups_partition_with(plan, &(ups_select_args){.out = job->out,
                                                       .rest = job->spare,
                                                       .kept = count_of(job),
                                                       .in = job->in,
                                                       .flags = job->other,
                                                       .count = job->count,
                                                       .stream = job->stream});
}

static ups_status run_one_array(ups_plan plan, const bench_job *job)
{
    return ups_partition(plan, job->out, count_of(job), job->in, job->other, job->count,
                         job->stream);
}

/* Only the items kept are compared, since CUB reverses the rest. */
static void make_flags(bench_case *row, void *other)
{
    const work *asked = row->desc;
    uint8_t *flags = other;
    size_t kept = 0;
#pragma omp parallel for reduction(+ : kept)
    for (size_t i = 0; i < row->count; i++)
        kept += flags[i] = bench_random_bits(~i) % asked->one_in == 0;
    row->results = kept;
    row->extra_bytes =
        row->count + (asked->form == SELECT ? 0 : row->count - kept) * row->item_size;
}

static void make_samples(bench_case *row, void *other)
{
    bench_fill(other, UPS_F32, row->count, BENCH_RANDOM);
    for (size_t i = 0; i < row->count; i++)
        row->results += ((const float *)other)[i] < 0.5F;
    row->extra_bytes = row->count * sizeof(float);
}

static const ups_code below_half = {.transform = "x < 0.5f"};

static const work works[] = {
    {"select half u32",
     {.type = UPS_U32},
     2,
     SELECT,
     BENCH_ALL_COUNTS | BENCH_MISALIGNED | BENCH_PLANNING},
    {"select 1% u32", {.type = UPS_U32}, 100, SELECT, 0},
    {"select all u32", {.type = UPS_U32}, 1, SELECT, 0},
    {"select half u8", {.type = UPS_U8}, 2, SELECT, BENCH_ALL_COUNTS},
    {"select half u64", {.type = UPS_U64}, 2, SELECT, 0},
    {"select half 48-byte", {.type = UPS_U32, .components = 12}, 2, SELECT, 0},
    {"select half u32 indices", {.type = UPS_U32, .index_type = UPS_U32}, 2, SELECT, 0},
    {"select f32 below 0.5", {.type = UPS_F32, .code = &below_half}, 2, SELECT, 0},
    {"partition u32 into two", {.type = UPS_U32}, 2, TWO_ARRAYS, 0},
    {"partition u32", {.type = UPS_U32}, 2, ONE_ARRAY, 0},
};

BENCH_FAMILY(time_select)
{
    static ups_status (*const runs[])(ups_plan, const bench_job *) = {
        [SELECT] = run_select, [TWO_ARRAYS] = run_two_arrays, [ONE_ARRAY] = run_one_array};
    for (const work *asked = works; asked < works + COUNT_OF(works); asked++) {
        const ups_select_desc *desc = &asked->desc;
        const size_t components = desc->components ? desc->components : 1;
        const bench_case row = {
            .work = asked->name,
            .type = desc->type,
            .components = components,
            .item_size = components * ups_type_size(desc->type),
            .inputs = !desc->code && !desc->index_type,
            .desc = asked,
            .prepare = desc->code ? make_samples : make_flags,
            .plan = make_plan,
            .run = desc->code ? run_predicate : runs[asked->form],
        };
        bench_sweep(row, asked->coverage);
    }
}
