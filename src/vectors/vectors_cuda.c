/* A set of vectors on a GPU: the shapes and the launches of vectors.cu. */
#include "vectors/vectors.h"

#include "cuda/run.h"
#include "cuda/tiling.h"
#include "runtime/numbers.h"

enum {
    THREADS = 256,
    MOST_STAGES = 8,
    MOST_QUERIES = 1 << 14,       /* In a batch. */
    MOST_SKETCH_BYTES = 16 << 20, /* Of a batch's queries, which should stay in the L2 cache. */
    MOST_POOL_KEYS = 1 << 25,
    AMPLE_POOL_KEYS = 1 << 21, /* What a few queries may take without need. */
    AMPLE_ROOM = 1 << 13,
    MOST_STRETCH_BYTES = 64 << 20, /* Of the sketches that are redrawn at a time. */
    FEWEST_STRETCHES = 4,          /* So that the scratch of a smaller set is no whole copy. */
    SHORTEST_STRETCH = 16,         /* In tiles. */
    REDRAWING_BLOCKS = 6,          /* For each processor. */
    RETRIES = 2,
    FEW_NEIGHBORS = 128,
    COORDINATES_PER_NEIGHBOR = 1 << 18,
    TILES_PER_START = 3, /* What a block's start costs. */
};

typedef struct cuda_vectors {
    ups_vectors vectors;
    ups_kernel chore, probe, plain, deliver, sample, cut, filter, settle, redraw;
    size_t teams, ring_bytes;
    bool redraws;
} cuda_vectors;

/* The plain search reads vectors by 32s, so each 32 are filled up with absent ones when begun. */
static ups_status chore(ups_points_call *call, const ups_chore *given)
{
    ups_chore chore = *given;
    const size_t filled = ups_round_up(chore.end, UPS_FAN);
    if (chore.kind == UPS_CHORE_WEIGH && filled > ups_round_up(chore.first, UPS_FAN))
        chore.end = (uint32_t)filled;
    const size_t items = chore.kind >= UPS_CHORE_WEIGH ? THREADS / UPS_WARP : THREADS;
    return ups_run_launch(call->own, &((const cuda_vectors *)call->set->vectors)->chore,
                          ups_divide_up(chore.end - chore.first, items), 0, &chore);
}

/* The points about the quest's limit that share their tiles. */
static size_t unit_at_limit(const ups_quest *quest)
{
    return (quest->limit | (UPS_DEAL_POINTS - 1)) < quest->tree.count ? UPS_DEAL_POINTS
                                                                      : UPS_TILE_POINTS;
}

/* Only tiles whose points are all eligible are sampled. */
static size_t tiles_to_sample(const ups_quest *quest)
{
    return (quest->limit - quest->limit % unit_at_limit(quest)) / UPS_TILE_POINTS;
}

static size_t points_to_filter(const ups_quest *quest)
{
    return ups_round_up(quest->limit, unit_at_limit(quest));
}

/* The tiles whose sketches are redrawn at a time, or all if the set keeps them. */
static size_t stretch_for(const cuda_vectors *plan, const ups_quest *quest)
{
    const size_t tiles = points_to_filter(quest) / UPS_TILE_POINTS;
    if (!plan->redraws)
        return tiles;
    const size_t tile_bytes = sizeof(uint16_t) * UPS_TILE_POINTS * plan->vectors.form.depth;
    const size_t share = ups_max(tiles / FEWEST_STRETCHES + 1, SHORTEST_STRETCH);
    return ups_min(ups_min(share, tiles), MOST_STRETCH_BYTES / tile_bytes);
}

/* How a quest is cut into batches, and where a batch has its arrays in the scratch. */
typedef struct shape {
    bool is_filtered;
    size_t queries, stride, room, pool_keys, stretch;
    size_t probes, stragglers, sketches, pool, last_wanted, redrawn, end;
} shape;

/*
 * A sample of one tile in `stride` lets about stride times k points through. It needs some more
 * groups than k, so where k is over about a twentieth of the points the search is plain.
 */
static shape shape_for(const ups_points *set, const ups_quest *quest)
{
    const cuda_vectors *plan = (const cuda_vectors *)set->vectors;
    const size_t depth = plan->vectors.form.depth;
    const bool is_nearest = quest->aim == UPS_AIM_NEAREST;
    const size_t k = (size_t)quest->k + 1;
    const size_t groups = tiles_to_sample(quest) * UPS_TILE_GROUPS;
    /* One query reads narrow vectors sooner than their sketches can be redrawn. */
    const bool is_lone = quest->count == 1 && plan->vectors.shelf.kept < quest->limit;
    /* One block settles a query, and takes as long for a neighbour as the device for many points.
     */
    const bool is_greedy = quest->count <= UPS_PLAIN_QUERIES / 2 && is_nearest &&
                           k > FEW_NEIGHBORS &&
                           k * COORDINATES_PER_NEIGHBOR > depth * quest->limit * quest->count;
    shape it = {.is_filtered = depth > 0 && !is_lone && !is_greedy && !quest->cloud_offsets &&
                               quest->aim != UPS_AIM_DISTANCES && quest->limit > 0 &&
                               (!is_nearest || (quest->k > 0 && groups > k + k / 4))};
    const bool is_few = quest->count <= UPS_TEAM_QUERIES; /* Their hits cost next to nothing. */
    const size_t sparsest = ups_dial("STRIDE", (k <= 32 ? 16 : k <= 512 ? 8 : 4) << is_few);
    it.stride = ups_max(ups_min(sparsest, groups / (4 * k)), 1);
    size_t keys = is_nearest ? ups_plain_keys(quest->k, UPS_PLAIN_STRETCH) : 0;
    if (it.is_filtered) {
        /* Long vectors have more slack for the spread of their scores. */
        const size_t needed = (3 * ups_max(it.stride, 2) * k + 512) * (1 + depth / 2048);
        const size_t ample = is_nearest ? AMPLE_POOL_KEYS / 2 / quest->count : AMPLE_ROOM;
        it.room = ups_min(ups_max(needed, ups_min(ample, AMPLE_ROOM)), points_to_filter(quest));
        it.stretch = stretch_for(plan, quest);
        /* No group of the sample spans two stretches. */
        const size_t stretches = ups_divide_up(tiles_to_sample(quest), it.stride * it.stretch);
        it.room = ups_max(it.room, stretches * UPS_TILE_GROUPS);
        keys = ups_max(keys, 2 * it.room);
    }

    size_t most = ups_min(MOST_POOL_KEYS / (keys + 1), MOST_SKETCH_BYTES / (2 * depth + 1));
    most = ups_max(ups_min(most, MOST_QUERIES), 1);
    const size_t block = plan->teams * UPS_TEAM_QUERIES;
    const size_t unit = it.is_filtered && most >= block ? block : 1;
    const size_t batches = ups_divide_up(quest->count, most / unit * unit);
    it.queries = ups_min(ups_round_up(ups_divide_up(quest->count, batches), unit), quest->count);
    it.pool_keys = it.queries * keys;
    if (is_nearest) /* So that a few queries' plain search can have many parts. */
        it.pool_keys = ups_max(it.pool_keys, ups_min(AMPLE_POOL_KEYS, it.queries * quest->limit));

    const size_t sketched = it.is_filtered ? ups_round_up(it.queries, UPS_TEAM_QUERIES) : 0;
    it.probes = ups_allot(&it.end, it.queries, sizeof(ups_probe));
    it.stragglers = ups_allot(&it.end, it.queries + 1, sizeof(uint32_t));
    it.sketches = ups_allot(&it.end, sketched * depth, sizeof(uint16_t));
    it.pool = ups_allot(&it.end, it.pool_keys, sizeof(uint64_t));
    if (plan->redraws) {
        it.last_wanted = ups_allot(&it.end, 1, sizeof(uint32_t));
        it.redrawn = ups_allot(&it.end, it.stretch * UPS_TILE_POINTS * depth, sizeof(uint16_t));
    }
    return it;
}

static size_t scratch_bytes(const ups_points *set, const ups_quest *quest)
{
    return shape_for(set, quest).end;
}

static size_t blocks_across(const cuda_vectors *plan, const ups_batch *batch)
{
    return ups_divide_up(batch->count, plan->teams * UPS_TEAM_QUERIES);
}

/* The span of tiles for each block with which the last wave of blocks ends soonest. */
static size_t span_for(size_t tiles, size_t across, size_t processors)
{
    size_t best = tiles;
    size_t soonest = SIZE_MAX;
    for (size_t waves = ups_divide_up(across, processors), tries = 0; tries < 12;
         waves++, tries++) {
        const size_t span = ups_divide_up(tiles, waves * processors / across);
        if (waves * (span + TILES_PER_START) < soonest) {
            soonest = waves * (span + TILES_PER_START);
            best = span;
        }
    }
    return best;
}

/*
 * Scores the pass's tiles from `first` to `end`, in spans of whole runs. Their sketches are drawn
 * first if there is a place to have them `redrawn`.
 */
static ups_status run_stretch(ups_points_call *call, const ups_kernel *kernel, ups_batch batch,
                              size_t first, size_t end, void *redrawn)
{
    const cuda_vectors *plan = (const cuda_vectors *)call->set->vectors;
    const size_t processors = (size_t)call->set->base.device->processors;
    const size_t across = blocks_across(plan, &batch);
    batch.first_tile = (uint32_t)first;
    batch.tiles = (uint32_t)end;
    batch.span = (uint32_t)ups_round_up(span_for(end - first, across, processors), batch.run);
    if (redrawn) {
        batch.shelf.sketches = redrawn;
        UPS_TRY(ups_run_launch(call->own, &plan->redraw, REDRAWING_BLOCKS * processors, 0, &batch));
    }
    return ups_run_launch(call->own, kernel, across * ups_divide_up(end - first, batch.span),
                          plan->ring_bytes, &batch);
}

/* Takes the tiles whose sketches are `kept` at once, and the others stretch by stretch. */
static ups_status run_pass(ups_points_call *call, const ups_kernel *kernel, const ups_batch *batch,
                           const shape *it, size_t kept)
{
    const size_t step = it->stretch - it->stretch % batch->run;
    if (kept > 0)
        UPS_TRY(run_stretch(call, kernel, *batch, 0, ups_min(kept, batch->tiles), NULL));
    for (size_t first = kept; first < batch->tiles; first += step)
        UPS_TRY(run_stretch(call, kernel, *batch, first, ups_min(first + step, batch->tiles),
                            (char *)batch->quest.lists + it->redrawn));
    return UPS_OK;
}

/* A set that redraws any sketches redraws all of the sample's, which then lie side by side. */
static ups_status sample(ups_points_call *call, ups_batch *batch, const shape *it)
{
    const cuda_vectors *plan = (const cuda_vectors *)call->set->vectors;
    const size_t tiles = ups_divide_up(tiles_to_sample(&batch->quest), it->stride);
    const size_t span = span_for(ups_min(tiles, it->stretch), blocks_across(plan, batch),
                                 (size_t)call->set->base.device->processors);
    const size_t runs = ups_max(batch->quest.k / 2, 8); /* For 8 groups a neighbour. */
    const size_t shortest = ups_divide_up(tiles, batch->room / UPS_TILE_GROUPS);
    const size_t runs_in_span = ups_divide_up(span, ups_max(tiles / runs, 1));
    batch->tiles = (uint32_t)tiles;
    batch->stride = (uint32_t)it->stride;
    batch->run = (uint32_t)ups_max(ups_divide_up(span, runs_in_span), shortest);
    UPS_TRY(run_pass(call, &plan->sample, batch, it, plan->redraws ? 0 : tiles));
    return ups_run_launch(call->own, &plan->cut, batch->count, 0, batch);
}

static ups_status filter(ups_points_call *call, ups_batch *batch, const shape *it, bool may_retry)
{
    const cuda_vectors *plan = (const cuda_vectors *)call->set->vectors;
    batch->tiles = (uint32_t)(points_to_filter(&batch->quest) / UPS_TILE_POINTS);
    batch->stride = batch->run = 1;
    batch->may_retry = may_retry;
    UPS_TRY(run_pass(call, &plan->filter, batch, it, batch->shelf.kept / UPS_TILE_POINTS));
    UPS_TRY(ups_run_launch(call->own, &plan->settle, batch->count, 0, batch));
    batch->retry++;
    return UPS_OK;
}

/* The host never learns what the filter has left, so kernels with nothing to do return at once. */
static ups_status search(ups_points_call *call, ups_batch *batch)
{
    const cuda_vectors *plan = (const cuda_vectors *)call->set->vectors;
    const ups_quest *quest = &batch->quest;
    const shape it = shape_for(call->set, quest);
    char *scratch = quest->lists;
    batch->count = (uint32_t)ups_min(it.queries, quest->count - batch->first);
    batch->is_filtered = it.is_filtered;
    batch->probes = (ups_probe *)(scratch + it.probes);
    batch->stragglers = (uint32_t *)(scratch + it.stragglers);
    batch->sketches = scratch + it.sketches;
    batch->pool = (uint64_t *)(scratch + it.pool);
    batch->pool_keys = it.pool_keys;
    batch->room = (uint32_t)it.room;
    batch->last_wanted = (uint32_t *)(scratch + it.last_wanted);
    batch->retry = 0;

    const size_t probed = ups_round_up(batch->count, it.is_filtered ? UPS_TEAM_QUERIES : 1);
    UPS_TRY(ups_run_launch(call->own, &plan->probe, ups_divide_up(probed, THREADS / UPS_WARP), 0,
                           batch));
    if (it.is_filtered && quest->aim == UPS_AIM_NEAREST) {
        UPS_TRY(sample(call, batch, &it));
        for (int turn = 0; turn < RETRIES && it.room < points_to_filter(quest); turn++)
            UPS_TRY(filter(call, batch, &it, true));
    }
    if (it.is_filtered)
        UPS_TRY(filter(call, batch, &it, false));
    const size_t blocks = 2 * (size_t)call->set->base.device->processors;
    UPS_TRY(ups_run_launch(call->own, &plan->plain, blocks, 0, batch));
    return quest->aim == UPS_AIM_DISTANCES
               ? UPS_OK
               : ups_run_launch(call->own, &plan->deliver, blocks, 0, batch);
}

/* Chooses the sketches' depth and the ring that they pass through; see filter.cuh. */
static void define_ring(ups_program *program, cuda_vectors *plan, const ups_gpu *gpu)
{
    ups_vector_form *form = &plan->vectors.form;
    const bool has_wgmma =
        gpu->chip == 90 && gpu->path == 90 && !gpu->builds_ptx && ups_dial("WGMMA", true);
    const bool is_one_slab = form->dimensions <= (has_wgmma ? 112 : 48);
    const size_t depth = ups_round_up(form->dimensions, is_one_slab ? 16 : 32);
    const size_t slab = is_one_slab ? depth : has_wgmma && depth % 64 == 0 ? 64 : 32;
    plan->teams = ups_dial("TEAMS", has_wgmma ? 3 : 2);

    const size_t room = gpu->shared_limit - 256; /* Less the arrivals. */
    const size_t coordinate_bytes = plan->teams * UPS_TEAM_QUERIES * sizeof(uint16_t);
    const size_t tile_bytes = UPS_TILE_POINTS * (slab * sizeof(uint16_t) + sizeof(float));
    const bool holds_queries = is_one_slab || depth * coordinate_bytes + 3 * tile_bytes <= room;
    const size_t held_bytes = holds_queries ? depth * coordinate_bytes : 0;
    const size_t stage_bytes = tile_bytes + (holds_queries ? 0 : slab * coordinate_bytes);
    const size_t stages = ups_min((room - held_bytes) / stage_bytes, MOST_STAGES);
    form->depth = (uint32_t)depth;
    plan->ring_bytes = held_bytes + stages * stage_bytes + stages * 24;
    ups_program_define(program, "UPS_HAS_WGMMA", has_wgmma);
    ups_program_define(program, "UPS_TEAMS", plan->teams);
    ups_program_define(program, "UPS_SLAB", slab);
    ups_program_define(program, "UPS_STAGES", stages);
    ups_program_define(program, "UPS_HOLDS_QUERIES", holds_queries);
    ups_program_define(program, "UPS_RING_BYTES", plan->ring_bytes);
    plan->vectors.method = has_wgmma ? "f16 sketches and wgmma" : "f16 sketches and mma";
}

static ups_status load_pass(ups_kernel *kernel, ups_points *set, const char *name)
{
    const cuda_vectors *plan = (const cuda_vectors *)set->vectors;
    UPS_TRY(ups_kernel_beside(kernel, &plan->chore, &set->base, name));
    kernel->threads = plan->teams * 4 * UPS_WARP;
    return ups_kernel_allow_shared(kernel, &set->base, plan->ring_bytes);
}

static ups_status init(ups_points *set, bool may_sketch)
{
    cuda_vectors *plan = (cuda_vectors *)set->vectors;
    ups_vector_form *form = &plan->vectors.form;
    ups_plan_base *base = &set->base;
    ups_program program = {.main_file = "vectors/vectors.cu"};
    if (may_sketch)
        define_ring(&program, plan, (const ups_gpu *)base->device);
    ups_text_print(&program.definitions,
                   "#define UPS_FORM {%u, %u, (ups_element)%d, (ups_likeness)%d, 0x1p-12F}\n",
                   form->dimensions, form->depth, (int)form->element, (int)form->likeness);
    plan->redraws = may_sketch && form->element != UPS_ELEMENT_F32;
    ups_program_define(&program, "UPS_REDRAWS", plan->redraws);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    UPS_TRY(ups_kernel_load(&plan->chore, base, &program, "ups_chore_kernel", THREADS, 0));
    UPS_TRY(ups_kernel_beside(&plan->probe, &plan->chore, base, "ups_probe_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->plain, &plan->chore, base, "ups_plain_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->deliver, &plan->chore, base, "ups_deliver_kernel"));
    if (!may_sketch)
        return UPS_OK;
    UPS_TRY(ups_kernel_beside(&plan->cut, &plan->chore, base, "ups_cut_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->settle, &plan->chore, base, "ups_settle_kernel"));
    if (plan->redraws)
        UPS_TRY(ups_kernel_beside(&plan->redraw, &plan->chore, base, "ups_redraw_kernel"));
    UPS_TRY(load_pass(&plan->sample, set, "ups_sample_kernel"));
    return load_pass(&plan->filter, set, "ups_filter_kernel");
}

static void destroy(ups_points *set)
{
    ups_kernel_destroy(&((cuda_vectors *)set->vectors)->chore, set->base.device);
}

const ups_vectors_class ups_vectors_cuda = {
    .size = sizeof(cuda_vectors),
    .tile = UPS_TILE_POINTS,
    .deal = UPS_DEAL_POINTS,
    .sketch_bytes = sizeof(uint16_t),
    .has_lows = true,
    .init = init,
    .destroy = destroy,
    .chore = chore,
    .scratch_bytes = scratch_bytes,
    .search = search,
    .work_between_reports = 0x1p44,
};
