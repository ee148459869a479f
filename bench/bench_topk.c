/*
 * The largest keys, with u32 indices. The name of a work gives k and the length of any rows. `out`
 * gets the keys, and `spare` the indices.
 */
#include "harness.h"

typedef struct work {
    const char *name;
    ups_type type;
    size_t k;       /* 0 for the median. */
    size_t columns; /* 0 for one array. */
} work;

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    const work *what = desc;
    return ups_plan_topk(plan, device,
                         &(ups_topk_desc){what->type, UPS_U32, .only_kth = what->k == 0,
                                          .in_rows = what->columns, .most_k = what->k});
}

/* A job has no place for these. */
static const work *timed;

static ups_status run(ups_plan plan, const bench_job *job)
{
    const size_t count = timed->columns ? timed->columns : job->count;
    return ups_topk_with(plan, &(ups_topk_args){job->out, job->spare, job->in, count,
                                                timed->k ? timed->k : count / 2, job->stream,
                                                .rows = timed->columns ? job->count / count : 0});
}

static void time_at(const work *what, bench_variant variant, size_t count)
{
    timed = what;
    const size_t unit = what->columns ? what->columns : 1;
    count = bench_scaled(count / unit) * unit;
    const bench_case row = {
        .work = what->name,
        .variant = variant,
        .count = count,
        .type = what->type,
        .components = 1,
        .results = (what->columns ? count / what->columns : 1) * (what->k ? what->k : 1),
        .inputs = 1,
        .desc = what,
        .plan = make_plan,
        .run = run,
    };
    if (count == 0)
        bench_planning(&row);
    else
        bench_row(row);
}

static const bench_variant uniform = {.name = ""};

BENCH_FAMILY(time_topk)
{
    static const work top_100 = {"top 100 f32", UPS_F32, 100, 0};
    static const size_t counts[] = {0, 1 << 10, 1 << 14, 1 << 17, 1 << 20, 1 << 24, 1 << 28};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        time_at(&top_100, uniform, counts[i]);

    static const work median = {"median f32", UPS_F32, 0, 0};
    time_at(&median, uniform, 1 << 20);
    time_at(&median, uniform, 1 << 28);

    static const work others[] = {
        {"top 1 f32", UPS_F32, 1, 0},
        {"top 1,000 f32", UPS_F32, 1000, 0},
        {"top 100,000 f32", UPS_F32, 100000, 0},
        {"top 8 f32, rows of 64", UPS_F32, 8, 64},
        {"top 10 f32, rows of 1,024", UPS_F32, 10, 1024},
        {"top 50 f32, rows of 131,072", UPS_F32, 50, 131072},
    };
    for (const work *what = others; what < others + COUNT_OF(others); what++) {
        time_at(what, uniform, 1 << 20);
        time_at(what, uniform, what->columns ? 1 << 26 : 1 << 28);
    }

    static const struct {
        const char *name;
        bench_data data;
    } spreads[] = {
        {"sorted", BENCH_SORTED},     {"reversed", BENCH_REVERSED},
        {"constant", BENCH_CONSTANT}, {"few distinct", BENCH_FEW},
        {"Zipf", BENCH_ZIPF},         {"normal, misaligned", BENCH_NORMAL},
    };
    for (size_t i = 0; i < COUNT_OF(spreads); i++) {
        const bench_variant variant = {spreads[i].name, spreads[i].data,
                                       .shift = spreads[i].data == BENCH_NORMAL};
        time_at(&top_100, variant, 1000003);
        time_at(&top_100, variant, 40000003);
        time_at(&median, variant, 40000003);
    }
    static const work types[] = {{"top 100 u8", UPS_U8, 100, 0}, {"top 100 u64", UPS_U64, 100, 0}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        time_at(&types[i], uniform, 40000003);
}
