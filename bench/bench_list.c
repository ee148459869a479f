/* A row's links are in `other`, and its values in `in`. The head is node 0. */
#include "harness.h"
#include "values.h"

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_list_rank(plan, device, desc);
}

/* A CPU's scratch is there beforehand, as a GPU's is. */
static ups_list_rank_args args_for(const bench_job *job)
{
    return (ups_list_rank_args){
        .next = job->other,
        .count = job->count,
        .stream = job->stream,
        .workspace = {bench_on_gpu() ? NULL : job->spare, .bytes = bench_room()}};
}

static ups_status rank(ups_plan plan, const bench_job *job)
{
    ups_list_rank_args args = args_for(job);
    args.ranks = job->out;
    return ups_list_rank_with(plan, &args);
}

static ups_status put_in_order(ups_plan plan, const bench_job *job)
{
    ups_list_rank_args args = args_for(job);
    args.values = job->in;
    args.values_out = job->out;
    return ups_list_rank_with(plan, &args);
}

/* Each node goes in after a random earlier one, or after the one before it. */
static void make_links(bench_case *row, void *other)
{
    int32_t *next = other;
    const bool is_shuffled = !*row->variant.name;
    next[0] = -1;
    for (size_t i = 1; i < row->count; i++) {
        const size_t before = is_shuffled ? (bench_random_bits(i) >> 32) * i >> 32 : i - 1;
        next[i] = next[before];
        next[before] = (int32_t)i;
    }
    row->extra_bytes = row->count * sizeof *next;
}

BENCH_FAMILY(time_lists)
{
    static const ups_list_rank_desc descs[] = {{.index_type = UPS_I32},
                                               {UPS_I32, .value_bytes = 4}};
    const size_t counts[] = {5003, 100003, 3000017, bench_on_gpu() ? 1 << 26 : 1 << 23};
    for (int has_values = 0; has_values < 2; has_values++) {
        bench_case row = {
            .work = has_values ? "list in order u32" : "list rank i32",
            .variant = {.name = ""},
            .type = UPS_U32,
            .components = 1,
            .inputs = has_values,
            .desc = &descs[has_values],
            .prepare = make_links,
            .plan = make_plan,
            .run = has_values ? put_in_order : rank,
        };
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            row.count = bench_scaled(counts[i]);
            bench_row(row);
        }
        row.variant.name = "sorted";
        bench_row(row);
    }
}
