/* A row's keys are in `other`, and its values in `in`. A change is checked by finding a few keys.
 */
#include "harness.h"
#include "values.h"

#include <string.h>

enum { CHECKED = 1024, BATCHES = 16 };

typedef ups_status runner(ups_plan table, const bench_job *job);
static runner build, find, find_absent, insert_batches, erase_and_insert;

static const struct work {
    const char *name;
    runner *run;
    ups_hash_desc desc;
    bool has_spreads;
} works[] = {
    {"hash build u32", build, {UPS_U32, .value_type = UPS_U32}, true},
    {"hash find u32", find, {UPS_U32, .value_type = UPS_U32}, true},
    {"hash find u32, beside bare reads", find, {UPS_U32, .value_type = UPS_U32}, false},
    {"hash find absent u32", find_absent, {UPS_U32, .value_type = UPS_U32}, false},
    {"hash insert u32 in 16 batches", insert_batches, {UPS_U32, .value_type = UPS_U32}, false},
    {"hash erase and insert u32", erase_and_insert, {UPS_U32, UPS_U32, .fixed = true}, false},
    {"hash build u64", build, {UPS_U64, .value_type = UPS_U64}, false},
    {"hash find u64", find, {UPS_U64, .value_type = UPS_U64}, false},
    {"hash ids u32", build, {UPS_U32, UPS_U32, .kind = UPS_HASH_IDS}, true},
    {"hash multi u32", build, {UPS_U32, UPS_U32, .kind = UPS_HASH_MULTI}, true},
};

typedef enum spread { DISTINCT, SEQUENTIAL, STRIDED, EQUAL, REPEATED, SKEWED, SPREADS } spread;
static const char *const spread_names[] = {"",         "sequential",     "multiples of 64",
                                           "constant", "each 100 times", "Zipf"};

static struct {
    const struct work *work;
    spread keys;
    size_t count;
    ups_plan filled; /* The table that has the row's keys. */
} current;

/* One to one, and with no key of all ones, which the bare kernels reserve. */
static uint32_t scrambled(uint32_t bits)
{
    bits = (bits ^ bits >> 15) * 0x2c1b3c6d;
    bits = (bits ^ bits >> 12) * 0x297a2d39;
    return bits ^ bits >> 15;
}

static void make_keys(bench_case *row, void *other)
{
    const size_t count = row->count;
    row->extra_bytes = count * ups_type_size(row->type);
    if (row->type == UPS_U64 || current.keys == SKEWED) {
        bench_fill(other, row->type, count, current.keys == SKEWED ? BENCH_ZIPF : BENCH_RANDOM);
        return;
    }
#pragma omp parallel for
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t keys[] = {scrambled(i), i, 64 * i, 7,
                                 scrambled(scrambled(i) % (uint32_t)(count / 100))};
        ((uint32_t *)other)[i] = keys[current.keys];
    }
}

static ups_status make_plan(ups_plan *table, ups_device *device, const void *given)
{
    ups_hash_desc desc = *(const ups_hash_desc *)given;
    desc.capacity = current.count;
    return ups_plan_hash(table, device, &desc);
}

static ups_status find_few(ups_plan table, const bench_job *job)
{
    return ups_hash_find(table, NULL, job->out, job->other, CHECKED, job->stream);
}

/* A CPU's scratch is there beforehand, as a GPU's and the peers' are. */
static void add(ups_plan table, const bench_job *job, size_t first, size_t end, bool replaces)
{
    const ups_hash_desc *desc = &current.work->desc;
    const size_t skipped = first * ups_type_size(desc->key_type);
    const ups_hash_insert_args batch = {
        (const char *)job->other + skipped,
        desc->kind == UPS_HASH_IDS ? NULL : (const char *)job->in + skipped,
        end - first,
        job->stream,
        replaces,
        .workspace = {bench_on_gpu() ? NULL : job->spare, .bytes = bench_room()},
    };
    bench_check(ups_hash_insert_with(table, &batch));
}

static void fill_once(ups_plan table, const bench_job *job)
{
    if (table != current.filled)
        add(table, job, 0, job->count, true);
    current.filled = table;
}

static ups_status build(ups_plan table, const bench_job *job)
{
    add(table, job, 0, job->count, true);
    return find_few(table, job);
}

static ups_status find(ups_plan table, const bench_job *job)
{
    fill_once(table, job);
    return ups_hash_find(table, NULL, job->out, job->other, job->count, job->stream);
}

static ups_status find_absent(ups_plan table, const bench_job *job)
{
    fill_once(table, job);
    return ups_hash_find(table, NULL, job->out, job->in, job->count, job->stream);
}

static ups_status insert_batches(ups_plan table, const bench_job *job)
{
    for (size_t k = 0; k < BATCHES; k++)
        add(table, job, job->count * k / BATCHES, job->count * (k + 1) / BATCHES, k == 0);
    return find_few(table, job);
}

static ups_status erase_and_insert(ups_plan table, const bench_job *job)
{
    fill_once(table, job);
    bench_check(ups_hash_remove(table, job->other, job->count / 4, job->stream));
    add(table, job, 0, job->count / 4, false);
    return find_few(table, job);
}

static void time_row(spread keys, size_t count)
{
    const struct work *what = current.work;
    const bool is_whole =
        what->run == find_absent || (what->run == find && !strchr(what->name, ','));
    current.keys = keys;
    current.count = count;
    bench_row((bench_case){
        .work = what->name,
        .variant = {.name = spread_names[keys]},
        .count = count,
        .type = what->desc.key_type,
        .components = 1,
        .results = is_whole ? 0 : CHECKED,
        .inputs = 1,
        .desc = &what->desc,
        .prepare = make_keys,
        .plan = make_plan,
        .run = what->run,
    });
}

BENCH_FAMILY(time_hash)
{
    const size_t counts[] = {5003, 100003, 1000003, 10000019, bench_on_gpu() ? 1 << 26 : 1 << 24};
    for (current.work = works; current.work < works + COUNT_OF(works); current.work++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            time_row(DISTINCT, bench_scaled(counts[i]));
        for (spread keys = SEQUENTIAL; current.work->has_spreads && keys < SPREADS; keys++)
            time_row(keys, bench_scaled(10000019));
    }
}
