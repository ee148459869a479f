#include "harness.h"
#include "values.h"

#include <math.h>

static ups_status plan_unique(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_unique(plan, device, desc);
}

static ups_status plan_encode(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_run_length_encode(plan, device, desc);
}

static ups_status plan_decode(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_run_length_decode(plan, device, desc);
}

static ups_status run_unique(ups_plan plan, const bench_job *job)
{
    return ups_unique(plan, job->out, job->spare, job->other, job->count, job->stream);
}

static ups_status run_encode(ups_plan plan, const bench_job *job)
{
    uint64_t *runs = job->spare;
    return ups_run_length_encode(plan, job->out, runs + 2, runs, job->other, job->count,
                                 job->stream);
}

static ups_status run_decode(ups_plan plan, const bench_job *job)
{
    return ups_run_length_decode(plan, job->out, job->count, job->in, job->other, job->other_count,
                                 job->stream);
}

/* A row's shape is the mean length of its runs, or 0 for a power law. */
static void make_runs(bench_case *row, void *other)
{
    const size_t mean = *(const size_t *)row->shape;
    const size_t size = ups_type_size(row->type);
    for (uint64_t i = 0; i < row->count; i++) {
        row->results += i == 0 || bench_random_bits(i) % mean == 0;
        if (size == 1)
            ((uint8_t *)other)[i] = (uint8_t)row->results;
        else
            ((uint32_t *)other)[i] = (uint32_t)row->results;
    }
    row->extra_bytes =
        row->count * size + (row->run == run_encode ? row->results * sizeof(uint32_t) : 0);
}

/* The row's count is that of the output. */
static void make_lengths(bench_case *row, void *other)
{
    const size_t mean = *(const size_t *)row->shape;
    uint32_t *lengths = other;
    for (size_t left = row->count; left > 0; left -= lengths[row->other_count++]) {
        const uint64_t bits = bench_random_bits(row->other_count);
        const size_t length =
            mean ? bits % (2 * mean + 1) : (size_t)fmin(0x1p64 / (double)bits, 4e6);
        lengths[row->other_count] = (uint32_t)(length < left ? length : left);
    }
    row->extra_bytes = row->other_count * (sizeof *lengths + ups_type_size(row->type));
}

static const struct {
    const char *name;
    size_t mean;
    ups_type type;
    enum { UNIQUE, ENCODE, DECODE } form;
} works[] = {
    {"unique u32, runs of 2", 2, UPS_U32, UNIQUE},   {"unique u8, runs of 16", 16, UPS_U8, UNIQUE},
    {"encode u32, runs of 16", 16, UPS_U32, ENCODE}, {"decode u32, runs of 2", 2, UPS_U32, DECODE},
    {"decode u32, runs of 16", 16, UPS_U32, DECODE}, {"decode u32, power law", 0, UPS_U32, DECODE},
};

BENCH_FAMILY(time_runs)
{
    static const bench_case forms[] = {
        [UNIQUE] = {.prepare = make_runs, .plan = plan_unique, .run = run_unique},
        [ENCODE] = {.prepare = make_runs, .plan = plan_encode, .run = run_encode},
        [DECODE] = {.prepare = make_lengths, .plan = plan_decode, .run = run_decode},
    };
    for (size_t w = 0; w < COUNT_OF(works); w++) {
        const ups_runs_desc desc = {.type = works[w].type, .length_type = UPS_U32};
        bench_case row = forms[works[w].form];
        row.work = works[w].name;
        row.type = desc.type;
        row.components = 1;
        row.item_size = ups_type_size(desc.type);
        row.shape = &works[w].mean;
        row.desc = &desc;
        bench_sweep(row, 0);
    }
}
