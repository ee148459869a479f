#include "harness.h"
#include "values.h"

/* Items are bytes to the harness, so that one kind of row serves every size. */
typedef struct work {
    const char *name;
    size_t item_bytes;
    enum { GATHER, SCATTER, DISTINCT } kind;
    unsigned coverage;
    size_t table;   /* The items that a gather reads from, or 0 for as many as it writes. */
    size_t repeats; /* How often a scatter names each place. */
} work;

static const work works[] = {
    {"gather u32", 4, GATHER, BENCH_ORDERED_DATA | BENCH_PLANNING, 0, 1},
    {"gather u32 from 4,096", 4, GATHER, 0, 4096, 1},
    {"gather 12 bytes", 12, GATHER, 0, 0, 1},
    {"gather 512 bytes", 512, GATHER, 0, 0, 1},
    {"scatter u32, known distinct", 4, DISTINCT, 0, 0, 1},
    {"scatter u32, a permutation", 4, SCATTER, BENCH_PLANNING, 0, 1},
    {"scatter u32, 4 to a place", 4, SCATTER, 0, 0, 4},
    {"scatter 512 bytes, a permutation", 512, SCATTER, 0, 0, 1},
};

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    const work *what = desc;
    if (what->kind == GATHER)
        return ups_plan_gather(
            plan, device,
            &(ups_gather_desc){.item_bytes = what->item_bytes, .index_type = UPS_U32});
    return ups_plan_scatter(plan, device,
                            &(ups_scatter_desc){.item_bytes = what->item_bytes,
                                                .index_type = UPS_U32,
                                                .distinct = what->kind == DISTINCT});
}

static ups_status run_gather(ups_plan plan, const bench_job *job)
{
    return ups_gather(plan, job->out, job->in, job->other_count, job->other, job->count,
                      job->stream);
}

static ups_status run_scatter(ups_plan plan, const bench_job *job)
{
    return ups_scatter(plan, job->out, job->other_count, job->in, job->other, job->count,
                       job->stream);
}

/* A scatter's indices name every place, so that all of its output can be compared. */
static void make_indices(bench_case *row, void *other)
{
    const work *what = row->desc;
    uint32_t *indices = other;
    const size_t places = what->table ? what->table : row->count / what->repeats;
    row->other_count = places;
    row->extra_bytes = row->count * sizeof *indices;
    if (what->kind == GATHER) {
        bench_fill(indices, UPS_U32, row->count, row->variant.data);
        for (size_t i = 0; i < row->count; i++)
            indices[i] = (uint32_t)(indices[i] * places >> 32);
        return;
    }
    row->results = places;
    for (size_t i = 0; i < row->count; i++) {
        const size_t earlier = bench_random_bits(i) % (i + 1);
        indices[i] = indices[earlier];
        indices[earlier] = (uint32_t)(i % places);
    }
}

BENCH_FAMILY(time_gather)
{
    for (const work *what = works; what < works + COUNT_OF(works); what++) {
        const bench_case row = {
            .work = what->name,
            .type = UPS_U8,
            .components = what->item_bytes,
            .item_size = what->item_bytes,
            .inputs = what->table == 0,
            .desc = what,
            .prepare = make_indices,
            .plan = make_plan,
            .run = what->kind == GATHER ? run_gather : run_scatter,
        };
        bench_sweep(row, what->coverage);
    }
}
