/*
 * A set of vectors on the CPU. Each thread takes a unit of a batch: its own queries if there are
 * enough, since one search of all points measures fewer than several of parts do.
 */
#include "vectors/vectors.h"

#include "cpu/cpu.h"
#include "generic/vector_match.h"
#include "runtime/numbers.h"
#include "vectors/vectors_simd.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_UNIT_QUERIES = 30, /* With fewer, threads would wait for memory. */
    UNIT_COORDINATES = 1 << 18,
    UNIT_KEYS = 1 << 18,
    MOST_LISTED = 1 << 22, /* In a batch, unless one list is longer. */
    PAIRS_PER_BYTE = 8,    /* Whose coordinates take as long as moving one. */
};

#define UNIT_WORK ((size_t)1 << 36)

typedef struct cpu_vectors {
    ups_vectors vectors;
    ups_cpu_form cpu;
    const ups_vector_loops *loops;
    float *spare_row; /* For a chore that changes the set. */
} cpu_vectors;

static size_t threads_for(const ups_points *set, size_t bytes)
{
    const ups_cpu *cpu = (const ups_cpu *)set->base.device;
    return ups_cpu_threads_for(cpu, bytes) > 1 ? ups_max((size_t)ups_cpu_team(cpu), 1) : 1;
}

/* The set has changed by the time of a chore, so a lack of memory only costs it its threads. */
static ups_status chore(ups_points_call *call, const ups_chore *chore)
{
    const cpu_vectors *plan = (const cpu_vectors *)call->set->vectors;
    const size_t count = chore->end - chore->first;
    const bool is_heavy = chore->kind >= UPS_CHORE_WEIGH || chore->out;
    size_t threads = threads_for(call->set, count * (is_heavy ? plan->cpu.width * 8 : 32));
    float *rows = threads > 1 ? ups_host_alloc(threads * plan->cpu.width * sizeof *rows) : NULL;
    float *spare = rows ? rows : plan->spare_row;
    threads = rows ? threads : 1;
    const size_t share = ups_round_up(ups_divide_up(count, threads), UPS_CPU_TILE);
    size_t fault = UPS_FAULT_NONE;
#pragma omp parallel for num_threads(threads) if (threads > 1) reduction(max : fault)
    for (size_t thread = 0; thread < threads; thread++) {
        const size_t first = ups_min(chore->first + thread * share, chore->end);
        const ups_fault its =
            plan->loops->chore(&plan->cpu, chore, spare + thread * plan->cpu.width, first,
                               ups_min(first + share, chore->end));
        fault = ups_max(fault, its);
    }
    free(rows);
    return fault ? ups_fail_fault((ups_fault)fault) : UPS_OK;
}

/* A batch at work. Seekers go by part and then by query, and keys the other way round. */
typedef struct job {
    const cpu_vectors *plan;
    const ups_batch *batch;
    size_t threads, unit_queries, parts;
    size_t key_count, longest; /* In all, and of one query. */
    ups_seeker *seekers;
    float *rows, *spare_rows;
    int8_t *sketches;
    uint8_t *spare_tiles;
    uint64_t *keys, *spare_keys;
} job;

static size_t room_for(const ups_quest *quest)
{
    return (size_t)quest->k + quest->k / 3 + 1;
}

static size_t keys_of(const job *it, size_t query)
{
    const ups_quest *quest = &it->batch->quest;
    return quest->aim == UPS_AIM_NEAREST
               ? room_for(quest) * it->parts
               : ups_place_list(quest, it->batch->first + (uint32_t)query).length;
}

/* Chooses the batch's queries, and shares them out. */
static void divide(job *it, const ups_points *set, ups_batch *batch)
{
    const ups_quest *quest = &batch->quest;
    const size_t left = quest->count - batch->first;
    const size_t work = (size_t)quest->limit * it->plan->cpu.width + 1;
    size_t most = ups_min(UNIT_COORDINATES / it->plan->cpu.width, UNIT_KEYS / room_for(quest));
    most = ups_min(most, ups_max(UNIT_WORK / work, (size_t)2 * FEWEST_UNIT_QUERIES));
    most = ups_max(ups_min(most, UPS_CPU_UNIT_QUERIES) / UPS_CPU_BAND * UPS_CPU_BAND, 1);
    it->threads = threads_for(set, work + ups_min(left, 1 << 10) * (work / PAIRS_PER_BYTE + 4096));
    size_t count = ups_divide_up(left, ups_divide_up(left, most * it->threads));
    for (size_t i = 0, listed = 0; quest->aim == UPS_AIM_LIST && i < count; i++)
        if ((listed += keys_of(it, i)) > MOST_LISTED)
            count = ups_max(i, 1);

    size_t across = it->threads;
    for (size_t fewer = across; fewer > 0 && across * FEWEST_UNIT_QUERIES > count; fewer--)
        if (it->threads % fewer == 0 && fewer * most >= count)
            across = fewer;
    it->parts = it->threads / across;
    const size_t bands = ups_divide_up(count, across * UPS_CPU_BAND);
    it->unit_queries = ups_max(ups_min(bands * UPS_CPU_BAND, most), 1);
    batch->count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        it->key_count += keys_of(it, i);
        it->longest = ups_max(it->longest, keys_of(it, i));
    }
}

static size_t spare_tile_bytes(const job *it)
{
    const bool redraws = it->batch->shelf.kept < it->batch->quest.limit;
    return redraws ? (size_t)UPS_CPU_TILE * it->plan->cpu.form.depth : 0;
}

static char *allocate(job *it)
{
    const ups_cpu_form *cpu = &it->plan->cpu;
    const size_t count = it->batch->count;
    size_t end = 0;
    const size_t seekers = ups_allot(&end, it->parts * count, sizeof(ups_seeker));
    const size_t rows = ups_allot(&end, count * cpu->width, sizeof(float));
    const size_t spare_rows =
        ups_allot(&end, it->threads * UPS_CPU_ROWS * cpu->width, sizeof(float));
    const size_t sketches = ups_allot(&end, count, cpu->form.depth);
    const size_t spare_tiles = ups_allot(&end, it->threads * spare_tile_bytes(it), 1);
    const size_t keys = ups_allot(&end, it->key_count, sizeof(uint64_t));
    const size_t spare_keys = ups_allot(&end, it->threads * it->longest, sizeof(uint64_t));
    char *memory = ups_host_alloc(end);
    if (memory) {
        it->seekers = (ups_seeker *)(memory + seekers);
        it->rows = (float *)(memory + rows);
        it->spare_rows = (float *)(memory + spare_rows);
        it->sketches = (int8_t *)(memory + sketches);
        it->spare_tiles = (uint8_t *)(memory + spare_tiles);
        it->keys = (uint64_t *)(memory + keys);
        it->spare_keys = (uint64_t *)(memory + spare_keys);
    }
    return memory;
}

static void give_keys(const job *it)
{
    const size_t count = it->batch->count;
    const bool is_nearest = it->batch->quest.aim == UPS_AIM_NEAREST;
    uint64_t *keys = it->keys;
    for (size_t query = 0; query < count; keys += keys_of(it, query++)) {
        for (size_t part = 0; part < it->parts; part++) {
            ups_seeker *seeker = &it->seekers[part * count + query];
            *seeker = it->seekers[query];
            seeker->room =
                (uint32_t)(is_nearest ? room_for(&it->batch->quest) : keys_of(it, query));
            seeker->keys = keys + (is_nearest ? part * seeker->room : 0);
            seeker->length = &it->seekers[query].probe.found;
        }
    }
}

static float *spare_rows_of(const job *it, size_t thread)
{
    return it->spare_rows + thread * UPS_CPU_ROWS * it->plan->cpu.width;
}

static void search_unit(const job *it, size_t number, size_t thread)
{
    const ups_batch *batch = it->batch;
    const ups_cpu_form *cpu = &it->plan->cpu;
    const size_t part = number % it->parts;
    const size_t query = number / it->parts * it->unit_queries;
    ups_cpu_unit unit = {.batch = batch,
                         .first_query = batch->first + (uint32_t)query,
                         .count = (uint32_t)ups_min(it->unit_queries, batch->count - query),
                         .seekers = it->seekers + part * batch->count + query,
                         .rows = it->rows + query * cpu->width,
                         .sketches = it->sketches + query * cpu->form.depth,
                         .spare_rows = spare_rows_of(it, thread),
                         .spare_tile = it->spare_tiles + thread * spare_tile_bytes(it)};
    size_t first = SIZE_MAX;
    size_t end = 0;
    for (size_t i = 0; i < unit.count; i++) {
        first = ups_min(first, unit.seekers[i].probe.first_id / UPS_CPU_TILE);
        end = ups_max(end, unit.seekers[i].probe.end_id);
    }
    /* Tiles without sketches take longer, so each part has its share of both kinds. */
    const size_t last = ups_divide_up(end, UPS_CPU_TILE);
    const size_t kept = ups_max(first, ups_min(batch->shelf.kept / UPS_CPU_TILE, last));
    const size_t edges[] = {first, kept, last};
    for (size_t kind = 0; kind < 2; kind++) {
        const size_t tiles = edges[kind + 1] - edges[kind];
        const size_t next = edges[kind] + tiles * (part + 1) / it->parts;
        unit.first_id = (uint32_t)((edges[kind] + tiles * part / it->parts) * UPS_CPU_TILE);
        unit.end_id = (uint32_t)ups_min(next * UPS_CPU_TILE, end);
        if (unit.first_id < unit.end_id)
            it->plan->loops->search(cpu, &unit);
    }
}

static ups_fault deliver(const job *it, size_t query, uint64_t *spare_keys)
{
    const ups_quest *quest = &it->batch->quest;
    const uint32_t index = it->batch->first + (uint32_t)query;
    const bool is_nearest = quest->aim == UPS_AIM_NEAREST;
    uint64_t *keys = it->seekers[query].keys;
    size_t all = 0;
    for (size_t part = 0; part < it->parts; part++) {
        const ups_seeker *seeker = &it->seekers[part * it->batch->count + query];
        if (is_nearest)
            memmove(keys + all, seeker->keys, seeker->probe.found * sizeof *keys);
        all += seeker->probe.found;
    }
    const size_t found = is_nearest ? ups_min(all, quest->k) : all;
    if (quest->counts)
        quest->counts[index] = (int64_t)found;
    const ups_place_of_list place = ups_place_list(quest, index);
    const ups_fault fault = ups_list_fault(quest, place, (uint32_t)found);
    if (fault || place.length == 0)
        return fault;
    if (all > found)
        ups_keep_first(keys, all, found);
    const uint64_t *sorted = ups_sort_keys(keys, spare_keys, found);
    for (size_t i = 0; i < place.length; i++)
        ups_write_key(&it->plan->cpu.form, quest, place.start + i,
                      i < found ? sorted[i] : UPS_NO_KEY);
    return UPS_FAULT_NONE;
}

static ups_status search(ups_points_call *call, ups_batch *batch)
{
    const cpu_vectors *plan = (const cpu_vectors *)call->set->vectors;
    const ups_cpu_form *cpu = &plan->cpu;
    const ups_quest *quest = &batch->quest;
    job it = {.plan = plan, .batch = batch};
    batch->is_filtered = cpu->sieve && quest->aim != UPS_AIM_DISTANCES && quest->limit > 0;
    divide(&it, call->set, batch);
    char *memory = allocate(&it);
    if (!memory)
        return ups_fail_memory();

    const size_t units = ups_divide_up(batch->count, it.unit_queries) * it.parts;
    size_t fault = UPS_FAULT_NONE;
#pragma omp parallel num_threads(it.threads) if (it.threads > 1) reduction(max : fault)
    {
        const size_t thread = (size_t)omp_get_thread_num();
#pragma omp for schedule(static)
        for (uint32_t query = 0; query < batch->count; query++)
            plan->loops->probe(cpu, batch, query, &it.seekers[query], it.rows + query * cpu->width,
                               it.sketches + (size_t)query * cpu->form.depth,
                               spare_rows_of(&it, thread));
#pragma omp single
        give_keys(&it);
#pragma omp for schedule(static)
        for (size_t unit = 0; unit < units; unit++)
            search_unit(&it, unit, thread);
#pragma omp for schedule(static) nowait
        for (size_t query = 0; query < batch->count; query++)
            fault = ups_max(fault, deliver(&it, query, it.spare_keys + thread * it.longest));
    }
    free(memory);
    return fault ? ups_fail_fault((ups_fault)fault) : UPS_OK;
}

static ups_status init(ups_points *set, bool may_sketch)
{
    cpu_vectors *plan = (cpu_vectors *)set->vectors;
    ups_vector_form *form = &plan->vectors.form;
    const ups_cpu *device = (const ups_cpu *)set->base.device;
    plan->loops = UPS_AT_LEVEL(device, ups_vector_loops);
    if (may_sketch) {
        bool has_vnni = false;
        plan->cpu.sieve = plan->loops->sieve;
#if UPS_HAVE_AVX
        if (plan->loops == &ups_vector_loops_avx512) {
            has_vnni = __builtin_cpu_supports("avx512vnni");
            plan->cpu.sieve = has_vnni ? plan->cpu.sieve : ups_vector_loops_avx2.sieve;
        }
#endif
        /* Without it, two products must not overflow 16 bits. */
        plan->cpu.most_steps = has_vnni ? INT8_MAX : INT8_MAX / 2;
        form->grain = has_vnni ? 0x1p-7F : 0x1.8p-7F;
        form->depth = (uint32_t)ups_round_up(form->dimensions, 4);
        plan->vectors.method = has_vnni ? "8-bit sketches and VNNI" : "8-bit sketches";
    }
    plan->cpu.form = *form;
    plan->cpu.width = ups_round_up(form->dimensions, UPS_SUMS);
    plan->spare_row = ups_host_alloc(plan->cpu.width * sizeof *plan->spare_row);
    return plan->spare_row ? UPS_OK : ups_fail_memory();
}

static void destroy(ups_points *set)
{
    free(((cpu_vectors *)set->vectors)->spare_row);
}

const ups_vectors_class ups_vectors_cpu = {
    .size = sizeof(cpu_vectors),
    .tile = UPS_CPU_TILE,
    .deal = 1,
    .sketch_bytes = 1,
    .init = init,
    .destroy = destroy,
    .chore = chore,
    .search = search,
    .work_between_reports = 0x1p32,
};
