/* A hash table on a GPU: the order of its calls, and the launches of hash.cu. */
#include "cuda/turns.h"
#include "hash/hash.h"
#include "runtime/numbers.h"

enum {
    THREADS = UPS_BUCKET_GROUP,
    BLOCKS_PER_PROCESSOR = 64,
    MOST_CLAIMED = 1 << 20,
    CLAIMED_AT_ONCE = 1 << 18, /* Their buckets stay in the L2 cache. */
    FEWEST_ZONED = 1 << 18,
    MOST_ZONES = 4096, /* With more, a tile has too few keys for each. */
};

typedef struct cuda_hash {
    ups_hash hash;
    ups_kernel step, find, fill, claim, tile, zone;
    size_t tile_keys, zone_buckets;
    ups_scratch scratch;
    ups_turns turns;
} cuda_hash;

static ups_status bind(ups_hash_call *call, ups_run *run)
{
    UPS_TRY(ups_run_count(run, call->count, call->count_at));
    for (const ups_span *it = call->arrays; it < call->arrays + UPS_COUNT_OF(call->arrays); it++)
        if (it->bytes > 0)
            UPS_TRY(ups_gpu_check_array(run->gpu, it->name, it->start));
    call->count = run->launch.count;
    call->count_at = run->launch.count_at;
    call->is_captured = run->capture;
    UPS_TRY(ups_hash_check_spoiled(call));
    call->hash->was_captured |= call->is_captured;
    return UPS_OK;
}

static ups_status run_body(ups_hash_call *call, ups_hash_body *body, const void *given)
{
    cuda_hash *plan = (cuda_hash *)call->hash;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &plan->hash.base, &plan->scratch, call->stream));
    UPS_TRY(bind(call, &run));
    UPS_TRY(ups_begin_turn(&plan->turns, &run));
    call->own = &run;
    const ups_status status = body(call, given);
    call->own = NULL;
    if (run.lane)
        UPS_TRY(ups_run_finish(&run));
    UPS_TRY(ups_end_turn(&plan->turns, &run));
    return status;
}

static ups_status enter(ups_hash_call *call, ups_hash_body *body, const void *given)
{
    ups_mutex *lock = &((cuda_hash *)call->hash)->turns.lock;
    ups_lock(lock);
    const ups_status status = call->stays_on_host ? body(call, given) : run_body(call, body, given);
    ups_unlock(lock);
    return status;
}

static ups_status claim(ups_hash_call *call, const ups_workspace *given, size_t count,
                        char **scratch)
{
    ups_run *run = call->own;
    run->launch.count = count;
    UPS_TRY(ups_run_claim(run, given));
    *scratch = run->launch.exchange.cells;
    return UPS_OK;
}

static ups_status launch(ups_hash_call *call, const ups_kernel *kernel, const ups_hash_step *step)
{
    ups_run *run = call->own;
    const size_t blocks = ups_divide_up(step->items ? step->items : step->count, THREADS);
    run->launch.count = step->count;
    const size_t most = (size_t)run->gpu->device.processors * BLOCKS_PER_PROCESSOR;
    return ups_run_launch(run, kernel, ups_min(blocks, most), 0, step);
}

static ups_status step(ups_hash_call *call, const ups_hash_step *step)
{
    const cuda_hash *plan = (const cuda_hash *)call->hash;
    if (step->kind != UPS_HASH_FILL)
        return launch(call, step->kind == UPS_HASH_FIND ? &plan->find : &plan->step, step);
    ups_hash_step bounding = *step;
    bounding.kind = UPS_HASH_BOUND;
    bounding.items = step->items / UPS_BUCKET_GROUP + 1;
    UPS_TRY(launch(call, &plan->step, &bounding));
    return launch(call, &plan->fill, step);
}

/* Claims cannot refuse a batch, which a replay may need. */
static bool spares_sort(const ups_hash_call *call, const ups_hash_step *step, bool fits)
{
    return fits && !step->gives_ids && !step->overwrites &&
           (step->replaces || !call->is_captured) &&
           call->count <= (step->replaces ? FEWEST_ZONED : MOST_CLAIMED);
}

/* The scratch that a sort would have holds a claim for each key. */
static ups_status insert_unsorted(ups_hash_call *call, ups_hash_step *step,
                                  const ups_workspace *given)
{
    const ups_kernel *kernel = &((const cuda_hash *)call->hash)->claim;
    UPS_TRY(claim(call, given, call->count, (char **)&step->claims));
    if (step->replaces)
        UPS_TRY(ups_hash_clear_table(call));
    const size_t stretches = ups_divide_up(call->count, CLAIMED_AT_ONCE);
    for (size_t i = 0; i < stretches; i++) {
        step->first = call->count * i / stretches;
        step->items = call->count * (i + 1) / stretches - step->first;
        step->kind = UPS_HASH_CLAIM;
        step->tally = NULL;
        UPS_TRY(launch(call, kernel, step));
        step->kind = UPS_HASH_TAKE_UP;
        step->tally = &step->table.counts->size;
        UPS_TRY(launch(call, kernel, step));
    }
    return UPS_OK;
}

static size_t zones_of(const cuda_hash *plan)
{
    return ups_divide_up(plan->hash.table.bucket_count, plan->zone_buckets);
}

static size_t most_zoned(const cuda_hash *plan)
{
    return (size_t)(plan->hash.load *
                    (double)(MOST_ZONES * plan->zone_buckets * plan->hash.format.slots));
}

static bool can_build(const ups_hash *hash, size_t count)
{
    const cuda_hash *plan = (const cuda_hash *)hash;
    return count >= FEWEST_ZONED && count <= most_zoned(plan) && zones_of(plan) <= MOST_ZONES;
}

typedef struct layout {
    size_t pairs, starts, spills, end;
} layout;

static layout layout_for(const cuda_hash *plan, size_t count)
{
    const ups_slot_format is = plan->hash.format;
    const size_t tiles = ups_divide_up(count, plan->tile_keys);
    layout at = {0};
    at.pairs = ups_allot(&at.end, tiles * plan->tile_keys, is.key + is.value);
    at.starts = ups_allot(&at.end, tiles * (MOST_ZONES + 1), sizeof(uint16_t));
    at.spills = ups_allot(&at.end, count, sizeof(uint32_t));
    return at;
}

static size_t building_bytes(const ups_hash *hash, size_t count)
{
    const cuda_hash *plan = (const cuda_hash *)hash;
    return count < FEWEST_ZONED ? 0 : layout_for(plan, ups_min(count, most_zoned(plan))).end;
}

static size_t tile_bytes(const cuda_hash *plan, size_t zones)
{
    return plan->tile_keys * (plan->hash.format.key + 8) + (zones + 1) * sizeof(uint32_t);
}

static size_t zone_bytes(const cuda_hash *plan)
{
    return plan->zone_buckets * (plan->hash.format.slots * (plan->hash.format.key + 4) + 4);
}

static ups_status build(ups_hash_call *call, ups_hash_step *step, char *scratch)
{
    const cuda_hash *plan = (const cuda_hash *)call->hash;
    const layout at = layout_for(plan, step->count);
    ups_run *run = call->own;
    step->pairs = scratch + at.pairs;
    step->starts = (uint16_t *)(scratch + at.starts);
    step->spills = (uint32_t *)(scratch + at.spills);
    run->launch.count = step->count;
    UPS_TRY(ups_run_launch(run, &plan->tile, ups_divide_up(step->count, plan->tile_keys),
                           tile_bytes(plan, zones_of(plan)), step));
    return ups_run_launch(run, &plan->zone, zones_of(plan), zone_bytes(plan), step);
}

static void define_zones(ups_program *program, cuda_hash *plan, const ups_gpu *gpu)
{
    const bool is_roomy = gpu->shared_limit >= 160 << 10;
    plan->tile_keys = is_roomy ? 8192 : 2048;
    plan->zone_buckets = is_roomy ? 1024 : 512;
    plan->tile.threads = plan->tile_keys / 8;
    plan->zone.threads = plan->zone_buckets / 2;
    ups_program_define(program, "UPS_SLOTS", plan->hash.format.slots);
    ups_program_define(program, "UPS_TILE", plan->tile_keys);
    ups_program_define(program, "UPS_TILE_THREADS", plan->tile.threads);
    ups_program_define(program, "UPS_ZONE", plan->zone_buckets);
    ups_program_define(program, "UPS_ZONE_THREADS", plan->zone.threads);
    ups_program_define(program, "UPS_ZONE_BLOCKS", is_roomy ? 3 : 1);
}

static ups_status load_beside(ups_kernel *kernel, cuda_hash *plan, const char *name,
                              size_t shared_bytes)
{
    const size_t threads = kernel->threads;
    UPS_TRY(ups_kernel_beside(kernel, &plan->step, &plan->hash.base, name));
    kernel->threads = threads;
    return ups_kernel_allow_shared(kernel, &plan->hash.base, shared_bytes);
}

static void keep(ups_hash *hash, void *memory)
{
    ups_turns_keep(&((cuda_hash *)hash)->turns, memory);
}

static ups_status init(ups_hash *hash, ups_stream *stream)
{
    cuda_hash *plan = (cuda_hash *)hash;
    ups_plan_base *base = &hash->base;
    UPS_TRY(ups_turns_init(&plan->turns, base->device));
    *stream = ((const ups_gpu *)base->device)->own_stream;

    ups_program program = {.main_file = "hash/hash.cu"};
    ups_program_define(&program, "UPS_KEY_BYTES", hash->format.key);
    ups_program_define(&program, "UPS_VALUE_BYTES", hash->format.value);
    define_zones(&program, plan, (const ups_gpu *)base->device);
    UPS_TRY(ups_kernel_load(&plan->step, base, &program, "ups_hash_step_kernel", THREADS, 0));
    UPS_TRY(ups_kernel_beside(&plan->find, &plan->step, base, "ups_hash_find_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->fill, &plan->step, base, "ups_hash_fill_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->claim, &plan->step, base, "ups_hash_claim_kernel"));
    UPS_TRY(load_beside(&plan->tile, plan, "ups_hash_tile_kernel", tile_bytes(plan, MOST_ZONES)));
    UPS_TRY(load_beside(&plan->zone, plan, "ups_hash_zone_kernel", zone_bytes(plan)));
    return ups_scratch_init_bulk(&plan->scratch, base);
}

static void destroy(ups_plan_base *base)
{
    cuda_hash *plan = (cuda_hash *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_hash_release(&plan->hash);
    ups_kernel_destroy(&plan->step, base->device);
    ups_turns_destroy(&plan->turns, base->device);
}

const ups_hash_class ups_hash_cuda = {
    .plan = {"hash", sizeof(cuda_hash), destroy, ups_hash_workspace_size},
    .init = init,
    .enter = enter,
    .claim = claim,
    .step = step,
    .spares_sort = spares_sort,
    .insert_unsorted = insert_unsorted,
    .building_bytes = building_bytes,
    .can_build = can_build,
    .build = build,
    .keep = keep,
};
