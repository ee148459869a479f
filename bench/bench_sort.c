/*
 * Sorts, out of place. The keys are `in`. `other` holds the u32 values of pairs, or the i32 offsets
 * of `other_count` segments. `out` gets the keys, and `spare` the values; but an argsort's u32
 * indices go to `out`, and its keys nowhere.
 */
#include "harness.h"
#include "morton.h"
#include "values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_POWER_LAW = 4000000 };

typedef struct work {
    const char *name;
    ups_sort_desc desc;
} work;

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *desc)
{
    return ups_plan_sort(plan, device, &((const work *)desc)->desc);
}

static ups_status sort_keys(ups_plan plan, const bench_job *job)
{
    return ups_sort(plan, job->out, job->in, job->count, job->stream);
}

static ups_status sort_pairs(ups_plan plan, const bench_job *job)
{
    return ups_sort_with(plan, &(ups_sort_args){job->out, job->in, job->count, job->stream,
                                                .values_out = job->spare, .values = job->other});
}

static ups_status sort_indices(ups_plan plan, const bench_job *job)
{
    return ups_sort_with(
        plan, &(ups_sort_args){NULL, job->in, job->count, job->stream, .values_out = job->out});
}

static ups_status sort_segments(ups_plan plan, const bench_job *job)
{
    return ups_sort_with(plan,
                         &(ups_sort_args){job->out, job->in, job->count, job->stream,
                                          .offsets = job->other, .segments = job->other_count});
}

static void make_values(bench_case *row, void *values)
{
    bench_fill(values, UPS_U32, row->count, BENCH_SORTED);
    row->extra_bytes = 2 * row->count * sizeof(uint32_t);
}

/* The shape is the segments' length, or 0 for the power law. */
static void make_offsets(bench_case *row, void *other)
{
    const size_t length = *(const size_t *)row->shape;
    int32_t *offsets = other;
    size_t k = 0;
    for (size_t first = 0; first < row->count; k++) {
        const uint64_t drawn = UINT64_MAX / (bench_random_bits(k) | 1);
        offsets[k] = (int32_t)first;
        first += length ? length : drawn < LONGEST_POWER_LAW ? drawn : LONGEST_POWER_LAW;
    }
    offsets[k] = (int32_t)row->count;
    row->other_count = k;
    row->extra_bytes = (k + 1) * sizeof *offsets;
}

static void time_at(const work *what, bench_variant variant, const void *shape, size_t count)
{
    const ups_sort_desc *desc = &what->desc;
    const bench_case row = {
        .work = what->name,
        .variant = variant,
        .count = variant.values ? count : bench_scaled(count),
        .type = desc->type,
        .components = 1,
        .inputs = 1,
        .desc = what,
        .prepare = desc->of            ? make_offsets
                   : desc->value_bytes ? make_values
                                       : NULL,
        .shape = shape,
        .plan = make_plan,
        .run = desc->of            ? sort_segments
               : desc->value_bytes ? sort_pairs
               : desc->index_type  ? sort_indices
                                   : sort_keys,
    };
    if (count == 0)
        bench_planning(&row);
    else
        bench_row(row);
}

static const bench_variant uniform = {.name = ""};

static const work main_works[] = {
    {"sort u32", {.type = UPS_U32}},
    {"sort u64", {.type = UPS_U64}},
    {"sort pairs u32+u32", {.type = UPS_U32, .value_bytes = 4}},
    {"sort pairs u64+u32", {.type = UPS_U64, .value_bytes = 4}},
};

BENCH_FAMILY(time_sorts)
{
    static const size_t counts[] = {0, 1 << 10, 1 << 14, 1 << 17, 1 << 20, 1 << 24, 1 << 28};
    static const struct {
        const char *name;
        bench_data data;
    } spreads[] = {
        {"Zipf", BENCH_ZIPF},     {"few distinct", BENCH_FEW},  {"constant", BENCH_CONSTANT},
        {"sorted", BENCH_SORTED}, {"reversed", BENCH_REVERSED}, {"small", BENCH_SMALL},
        {"nested", BENCH_NESTED},
    };
    for (size_t w = 0; w < COUNT_OF(main_works); w++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            time_at(&main_works[w], uniform, NULL, counts[i]);
        for (size_t i = 0; w < 3 && i < COUNT_OF(spreads); i++)
            time_at(&main_works[w], (bench_variant){spreads[i].name, .data = spreads[i].data}, NULL,
                    10000019);
    }

    static const work others[] = {
        {"sort u8", {.type = UPS_U8}},   {"sort u16", {.type = UPS_U16}},
        {"sort f32", {.type = UPS_F32}}, {"argsort f32", {.type = UPS_F32, .index_type = UPS_U32}},
        {"sort f64", {.type = UPS_F64}},
    };
    static const size_t odd_counts[] = {5003, 400009, 10000019};
    static const bench_variant normal = {"normal", .data = BENCH_NORMAL};
    for (const work *what = others; what < others + COUNT_OF(others); what++)
        for (size_t i = 0; i < COUNT_OF(odd_counts); i++)
            time_at(what, what->desc.type >= UPS_F32 ? normal : uniform, NULL, odd_counts[i]);
}

static void time_morton_codes(const char *path, cloud scan, size_t copies)
{
    char name[64];
    snprintf(name, sizeof name, "Morton codes of %s", basename(path));
    for (const work *what = main_works; what < main_works + COUNT_OF(main_works); what++) {
        void *codes = bench_morton_codes(scan, copies, ups_type_size(what->desc.type));
        time_at(what, (bench_variant){name, .values = codes}, NULL, copies * scan.count);
        free(codes);
    }
}

/* Each cloud is timed as it is, and tiled to some ten million points. */
BENCH_FAMILY(time_sorts_of_clouds)
{
    const char *setting = getenv("BENCH_CLOUDS");
    char *paths = strdup(setting ? setting : "");
    for (const char *path = strtok(paths, ":"); path; path = strtok(NULL, ":")) {
        const cloud scan = read_cloud(path);
        if (scan.count == 0)
            exit(1);
        time_morton_codes(path, scan, 1);
        time_morton_codes(path, scan, 10000000 / scan.count + 1);
        free(scan.points);
    }
    free(paths);
}

BENCH_FAMILY(time_segmented_sorts)
{
    static const work what = {"segmented sort u32",
                              {.type = UPS_U32, .of = UPS_SORT_SEGMENTS, .offset_type = UPS_I32}};
    static const struct {
        const char *name;
        size_t length;
    } shapes[] = {{"length 4", 4}, {"length 50", 50}, {"length 1,024", 1024}, {"power law", 0}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        time_at(&what, (bench_variant){.name = shapes[i].name}, &shapes[i].length, 400009);
        time_at(&what, (bench_variant){.name = shapes[i].name}, &shapes[i].length, 1 << 26);
    }
}
