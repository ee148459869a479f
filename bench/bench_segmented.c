#include "harness.h"
#include "values.h"

#include <math.h>

enum { LONGEST_POWER_LAW = 4000000 };

typedef struct work {
    const char *name;
    ups_segmented_desc desc;
    bool reduces;
} work;

/* Segments have that length, or follow the power law if it is 0. Each is followed by empty ones. */
typedef struct shape {
    const char *name;
    size_t length, empties;
} shape;

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    const work *chosen = desc;
    return (chosen->reduces ? ups_plan_segmented_reduce : ups_plan_segmented_scan)(plan, device,
                                                                                   &chosen->desc);
}

static ups_status run_by_offsets(ups_plan plan, const bench_job *job)
{
    return ups_segmented(plan, job->out, job->in, job->count, job->other, job->other_count,
                         job->stream);
}

static ups_status run_by_marks(ups_plan plan, const bench_job *job)
{
    return ups_segmented(plan, job->out, job->in, job->count, job->other, 0, job->stream);
}

static ups_status reduce_by_key(ups_plan plan, const bench_job *job)
{
    uint64_t *found = job->spare;
    return ups_segmented_with(plan, &(ups_segmented_args){job->out, job->in, job->count, job->other,
                                                          .stream = job->stream, .keys = found + 2,
                                                          .found = found});
}

static ups_status run_on_matrix(ups_plan plan, const bench_job *job)
{
    return ups_segmented_grid(plan, job->out, job->in, job->count / job->other_count,
                              job->other_count, job->stream);
}

static size_t length_of(const shape *cut, size_t segment)
{
    if (segment % (cut->empties + 1) > 0)
        return 0;
    const double unit = (double)(bench_random_bits(segment) >> 11) * 0x1p-53;
    return cut->length ? cut->length : (size_t)fmin(1 / unit, LONGEST_POWER_LAW);
}

static void prepare_marks(bench_case *row, void *marks)
{
    const work *chosen = row->desc;
    const ups_segmented_desc *desc = &chosen->desc;
    const shape *cut = row->shape;
    const size_t size = ups_type_size(desc->mark_type);
    size_t k = 0;
    for (size_t first = 0;; k++) {
        if (desc->by == UPS_OFFSETS && size == 4)
            ((uint32_t *)marks)[k] = (uint32_t)first;
        else if (desc->by == UPS_OFFSETS)
            ((uint64_t *)marks)[k] = first;
        if (first == row->count && k % (cut->empties + 1) == 0)
            break;
        const size_t end =
            first + length_of(cut, k) < row->count ? first + length_of(cut, k) : row->count;
        for (size_t i = first; i < end && desc->by == UPS_KEYS; i++)
            ((uint32_t *)marks)[i] = (uint32_t)k;
        for (size_t i = first; i < end && desc->by == UPS_HEAD_FLAGS; i++)
            ((uint8_t *)marks)[i] = i == first;
        first = end;
    }
    row->other_count = k;
    row->results = chosen->reduces ? k : 0;
    row->extra_bytes = size * (desc->by == UPS_OFFSETS ? k + 1 : row->count + row->results);
}

/* A shape's length is that of the rows. */
static void prepare_matrix(bench_case *row, void *unused)
{
    (void)unused;
    const work *chosen = row->desc;
    row->other_count = ((const shape *)row->shape)->length;
    if (chosen->reduces)
        row->results =
            chosen->desc.by == UPS_ROWS ? row->count / row->other_count : row->other_count;
}

static bench_case case_of(const work *chosen, const shape *cut, size_t count)
{
    const ups_cut by = chosen->desc.by;
    const size_t unit = by >= UPS_ROWS && cut->length ? cut->length : 1;
    return (bench_case){
        .work = chosen->name,
        .variant = {.name = cut->name},
        .count = bench_scaled(count / unit) * unit,
        .type = chosen->desc.type,
        .components = 1,
        .inputs = 1,
        .desc = chosen,
        .prepare = by >= UPS_ROWS ? prepare_matrix : prepare_marks,
        .shape = cut,
        .plan = make_plan,
        .run = by >= UPS_ROWS      ? run_on_matrix
               : by == UPS_OFFSETS ? run_by_offsets
               : chosen->reduces   ? reduce_by_key
                                   : run_by_marks,
    };
}

static const work ragged[] = {
    {"segmented sum f32", {UPS_F32, .by = UPS_OFFSETS, .mark_type = UPS_I32}, true},
    {"segmented scan f32", {UPS_F32, .by = UPS_OFFSETS, .mark_type = UPS_I32}, false},
    {"segmented sum f32, 64-bit offsets", {UPS_F32, .by = UPS_OFFSETS, .mark_type = UPS_I64}, true},
    {"segmented max u32", {UPS_U32, .by = UPS_OFFSETS, .mark_type = UPS_I32, .op = UPS_MAX}, true},
    {"scan u32 by head flags", {UPS_U32, .by = UPS_HEAD_FLAGS, .mark_type = UPS_U8}, false},
    {"scan f32 by key", {UPS_F32, .by = UPS_KEYS, .mark_type = UPS_U32}, false},
    {"sum f32 by key", {UPS_F32, .by = UPS_KEYS, .mark_type = UPS_U32}, true},
};

BENCH_FAMILY(time_ragged)
{
    static const shape power_law = {"power law", 0, 0};
    static const shape sweep[] = {
        {"length 1", 1, 0},
        {"length 4", 4, 0},
        {"length 19", 19, 0},
        {"length 256", 256, 0},
        {"length 4,099", 4099, 0},
        {"length 2^20", 1 << 20, 0},
        {"one segment", SIZE_MAX / 2, 0},
        {"9 in 10 empty", 0, 9},
        {"one segment and 2^26 empty", SIZE_MAX / 2, 1 << 26},
    };
    static const size_t counts[] = {5003, 400009, 1234567, 3000017, 1 << 26};
    for (size_t w = 0; w < COUNT_OF(ragged); w++)
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            bench_row(case_of(&ragged[w], &power_law, counts[i]));
    for (size_t w = 0; w < 2; w++) {
        const bench_case planned = case_of(&ragged[w], &power_law, 0);
        bench_planning(&planned);
        for (size_t i = 0; i < COUNT_OF(sweep); i++)
            bench_row(case_of(&ragged[w], &sweep[i], 1 << 26));
    }
    const work *by_key = &ragged[COUNT_OF(ragged) - 1];
    bench_row(case_of(by_key, &sweep[0], 1 << 26));
    bench_row(case_of(by_key, &(shape){"length 16", 16, 0}, 1 << 28));
}

BENCH_FAMILY(time_matrices)
{
    static const work works[] = {
        {"row scan f32", {UPS_F32, .by = UPS_ROWS}, false},
        {"row sum f32", {UPS_F32, .by = UPS_ROWS}, true},
        {"column scan f32", {UPS_F32, .by = UPS_COLUMNS}, false},
        {"column sum f32", {UPS_F32, .by = UPS_COLUMNS}, true},
    };
    static const shape shapes[] = {
        {"rows of 8", 8, 0}, {"rows of 1,024", 1024, 0}, {"rows of 2^22", 1 << 22, 0}};
    for (size_t w = 0; w < COUNT_OF(works); w++) {
        bench_row(case_of(&works[w], &(shape){"rows of 100", 100, 0}, 100 * 301));
        bench_row(case_of(&works[w], &(shape){"rows of 45", 45, 0}, 45 * 27001));
        bench_row(case_of(&works[w], &(shape){"rows of 1,920", 1920, 0}, 1920 * 1080));
        bench_row(case_of(&works[w], &(shape){"rows of 7,001", 7001, 0}, 7001 * 6007));
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            bench_row(case_of(&works[w], &shapes[i], 1 << 28));
    }
}
