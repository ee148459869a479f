/* Shapes and launches topk.cu. */
#include "cuda/run.h"
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "topk/topk.h"
#include "topk/topk_launch.h"

enum {
    MOST_FEW = 2048,
    LONE_TILES = 6,             /* One block reads this many sooner than a second launch merges. */
    PROCESSOR_THREADS = 1024,   /* As many as have 64 registers each. */
    STATIC_SHARED_BYTES = 2048, /* What the system and a kernel's own variables take. */
    MOST_SHARE_KEYS = 1 << 29,
    KEYS_PER_SAMPLE = 256,
    FEWEST_SAMPLES = 1024,
    MOST_SAMPLES = 16384,
    LINE_BYTES = 128,
};

typedef struct cuda_topk {
    ups_topk_plan topk;
    ups_kernel few, sample, round, collect;
    ups_scratch scratch;
    size_t threads, run_keys, entry_bytes, shared_bytes;
    size_t most_few; /* The highest k for few.cuh. */
} cuda_topk;

/* A run's launches, and the offsets of its arrays in the work area. */
typedef struct run_shape {
    ups_topk_launch own;
    size_t threads;
    size_t searches, tallies, bins, list_keys, list_places, end;
    ups_topk_layout at; /* Of the work area, in all the scratch. */
} run_shape;

/* The most that a work area takes, but for the rounding of its parts. */
static size_t budget_for(const cuda_topk *plan, size_t keys)
{
    const size_t records =
        keys / plan->most_few * (sizeof(ups_row_search) + sizeof(ups_share_tally));
    return ups_max(keys * plan->topk.key.size / 8, records) + (32 << 10);
}

static size_t listed_bytes(const cuda_topk *plan)
{
    return plan->topk.key.size + sizeof(uint32_t);
}

static size_t bin_bytes(size_t threads)
{
    return threads * UPS_BINS_PER_THREAD * sizeof(uint32_t);
}

static size_t resident_blocks(const cuda_topk *plan, size_t threads, size_t shared_bytes)
{
    const ups_gpu *gpu = (const ups_gpu *)plan->topk.base.device;
    const size_t fitting = gpu->shared_limit / (shared_bytes + STATIC_SHARED_BYTES);
    return (size_t)gpu->device.processors * ups_min(PROCESSOR_THREADS / threads, fitting);
}

/* Cuts a row into at most that many shares, of whole tiles. */
static void share_out(const cuda_topk *plan, run_shape *shape, size_t count, size_t shares)
{
    const size_t keys = ups_min(ups_divide_up(count, ups_max(shares, 1)), MOST_SHARE_KEYS);
    shape->own.share_keys = (uint32_t)ups_round_up(keys, shape->threads * plan->run_keys);
    shape->own.shares = (uint32_t)ups_divide_up(count, shape->own.share_keys);
}

static void take_lists(const cuda_topk *plan, run_shape *shape, size_t room)
{
    const size_t listed = shape->own.rows * shape->own.shares * room;
    shape->own.list_room = (uint32_t)room;
    shape->list_keys = ups_allot(&shape->end, listed, plan->topk.key.size);
    shape->list_places = ups_allot(&shape->end, listed, sizeof(uint32_t));
}

/* Sizes the pool of a block that reads `count` keys, and returns its shared memory. */
static size_t size_pool(const cuda_topk *plan, ups_topk_launch *own, size_t threads, size_t count)
{
    const size_t k = own->k;
    own->slack = (uint32_t)(k / 4 + threads / 8 + 16);
    own->brim = (uint32_t)(2 * k + own->slack + threads / 2);
    own->pool_room =
        (uint32_t)ups_round_up(ups_min(own->brim + threads * plan->run_keys, count), 16);
    own->spare_room = (uint32_t)ups_round_up(ups_min(k + own->slack, count), 2);
    return (own->pool_room + own->spare_room) * plan->entry_bytes + bin_bytes(threads);
}

static void shape_few(const cuda_topk *plan, run_shape *shape, size_t count)
{
    const size_t rows = shape->own.rows;
    const size_t k = shape->own.k;
    /* Small blocks prune sooner and idle less, so they serve rows that are short, or many. */
    const size_t filling = (size_t)plan->topk.base.device->processors * PROCESSOR_THREADS / rows;
    const size_t enough = ups_max(ups_min(count / plan->run_keys, filling), k / 4);
    while (shape->threads > UPS_WARP && shape->threads / 2 >= enough)
        shape->threads /= 2;

    const size_t shared_bytes = size_pool(plan, &shape->own, shape->threads, count);
    size_t shares = ups_min(resident_blocks(plan, shape->threads, shared_bytes) / rows,
                            budget_for(plan, rows * count) / (rows * k * listed_bytes(plan)));
    /* One block merges the lists, which should not take much longer than a share. */
    shares = ups_min(shares, (size_t)sqrt(5 * (double)count / (double)k));
    share_out(plan, shape, count,
              count > LONE_TILES * shape->threads * plan->run_keys ? shares : 1);
    take_lists(plan, shape, shape->own.shares > 1 ? k : 0);
}

static size_t round_shared_bytes(const cuda_topk *plan)
{
    return plan->threads * plan->run_keys * plan->entry_bytes + bin_bytes(plan->threads);
}

static void shape_rounds(const cuda_topk *plan, run_shape *shape, size_t count)
{
    ups_topk_launch *own = &shape->own;
    const size_t budget = budget_for(plan, own->rows * count);
    const size_t row_bin_bytes = plan->threads * UPS_BINS_PER_THREAD * sizeof *own->bins;
    const size_t blocks = resident_blocks(plan, plan->threads, round_shared_bytes(plan));
    const bool affords_bins = own->rows * row_bin_bytes <= budget / 2;
    share_out(plan, shape, count, affords_bins ? ups_min(blocks / own->rows, plan->threads) : 1);

    const size_t lists = own->rows * own->shares;
    shape->searches = ups_allot(&shape->end, own->rows, sizeof *own->searches);
    shape->tallies = ups_allot(&shape->end, lists, sizeof *own->tallies);
    shape->bins = ups_allot(&shape->end, own->shares > 1 ? own->rows : 0, row_bin_bytes);
    const size_t affordable = (budget - ups_min(shape->end, budget)) / lists / listed_bytes(plan);
    const size_t survivors = own->k / own->shares;
    take_lists(plan, shape, ups_min(affordable, 4 * survivors + own->share_keys / 128) / 16 * 16);
    own->lists_before = !plan->topk.only_kth && 2 * survivors < own->list_room;

    const size_t fitting = (plan->shared_bytes - bin_bytes(plan->threads)) / plan->entry_bytes;
    const size_t samples = ups_min(ups_min(count / KEYS_PER_SAMPLE, MOST_SAMPLES), fitting);
    own->samples = (uint32_t)(samples / FEWEST_SAMPLES * FEWEST_SAMPLES);
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_topk *plan = (const cuda_topk *)base;
    const size_t most_k = plan->topk.most_k;
    size_t work = budget_for(plan, count);
    if (most_k <= plan->most_few) {
        const size_t lists = resident_blocks(plan, UPS_WARP, 0) + count / (MOST_SHARE_KEYS / 2);
        work = ups_min(work, lists * most_k * listed_bytes(plan));
    }
    const size_t survivors = plan->topk.in_rows ? count : ups_min(count, most_k);
    return ups_topk_lay_out(&plan->topk, survivors, !plan->topk.index.size, work + 8 * LINE_BYTES)
        .end;
}

static run_shape shape_for(const cuda_topk *plan, const ups_topk_args *args)
{
    run_shape shape = {.own = {args->out, args->indices, args->rows, args->pitch, .k = args->k},
                       .threads = plan->threads};
    if (args->k <= plan->most_few) {
        shape_few(plan, &shape, args->count);
        shape.at.end = shape.end;
    } else {
        shape_rounds(plan, &shape, args->count);
        shape.at = ups_topk_lay_out(&plan->topk, args->rows * args->k, args->out, shape.end);
    }
    return shape;
}

/* A count of keys stands for scratch enough for any k, so a run claims only the count it needs. */
static size_t load_for(const cuda_topk *plan, const ups_topk_args *args, size_t bytes)
{
    const size_t keys = args->rows * args->count;
    size_t load = bytes / 32 + 1;
    for (size_t size; load < keys && (size = workspace_size(&plan->topk.base, load)) < bytes;)
        load = (size_t)((double)load * ((double)bytes / (double)size + 0.01)) + 1;
    return ups_min(load, keys);
}

static size_t scratch_for(const ups_topk_plan *topk, const ups_topk_args *args)
{
    const cuda_topk *plan = (const cuda_topk *)topk;
    const size_t bytes = shape_for(plan, args).at.end;
    return bytes ? workspace_size(&topk->base, load_for(plan, args, bytes)) : 0;
}

static ups_status claim(const cuda_topk *plan, ups_run *run, const ups_topk_args *args,
                        run_shape *shape)
{
    const size_t count = run->launch.count;
    run->launch.count = load_for(plan, args, shape->at.end);
    UPS_TRY(ups_run_claim(run, &args->workspace));
    run->launch.count = count;

    char *work = run->launch.exchange.cells + shape->at.work;
    shape->own.searches = (ups_row_search *)(work + shape->searches);
    shape->own.tallies = (ups_share_tally *)(work + shape->tallies);
    shape->own.bins = (unsigned long long *)(work + shape->bins);
    shape->own.list_keys = work + shape->list_keys;
    shape->own.list_places = (uint32_t *)(work + shape->list_places);
    return UPS_OK;
}

static ups_status launch_few(const cuda_topk *plan, ups_run *run, run_shape *shape)
{
    ups_topk_launch *own = &shape->own;
    ups_kernel kernel = plan->few;
    kernel.threads = shape->threads;
    size_t shared_bytes = size_pool(plan, own, kernel.threads, run->launch.count);
    const size_t rows = ups_min(own->rows, 8 * resident_blocks(plan, kernel.threads, shared_bytes));
    UPS_TRY(ups_run_launch(run, &kernel, rows * own->shares, shared_bytes, own));
    if (own->shares == 1)
        return UPS_OK;
    own->merges = true;
    shared_bytes = size_pool(plan, own, kernel.threads, own->shares * own->k);
    return ups_run_launch(run, &kernel, rows, shared_bytes, own);
}

static ups_status launch_rounds(const cuda_topk *plan, ups_run *run, const ups_topk_launch *own)
{
    const size_t blocks = own->rows * own->shares;
    const size_t sample_bytes = own->samples * plan->entry_bytes + bin_bytes(plan->threads);
    UPS_TRY(ups_run_launch(run, &plan->sample, own->rows, sample_bytes, own));
    /* One round may follow a misleading sample, and the last finds its window down to one key. */
    const size_t bin_bits = (size_t)__builtin_ctzl(plan->threads * UPS_BINS_PER_THREAD);
    const size_t rounds = (own->samples > 0) + ups_divide_up(8 * plan->topk.key.size, bin_bits) + 1;
    for (size_t i = 0; i < rounds; i++)
        UPS_TRY(ups_run_launch(run, &plan->round, blocks, round_shared_bytes(plan), own));
    return ups_run_launch(run, &plan->collect, blocks, round_shared_bytes(plan), own);
}

static ups_status launch_and_sort(const cuda_topk *plan, ups_run *run, const ups_topk_args *args,
                                  run_shape *shape)
{
    char *scratch = run->launch.exchange.cells;
    if (plan->topk.sort && !args->out)
        shape->own.out = scratch + shape->at.keys;
    if (plan->topk.sort && run->launch.count_at)
        shape->own.survivors = (uint64_t *)scratch;
    UPS_TRY(launch_rounds(plan, run, &shape->own));
    return ups_topk_sort(&plan->topk, args, scratch, shape->at, shape->own.survivors);
}

static ups_status run(ups_topk_plan *topk, const ups_topk_args *args)
{
    cuda_topk *plan = (cuda_topk *)topk;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &topk->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    if (run.launch.count < args->k)
        return ups_fail_fault(UPS_FAULT_FEW);
    UPS_TRY(ups_run_array(&run, "in", args->in));
    UPS_TRY(ups_run_array(&run, "out", args->out));
    UPS_TRY(ups_run_array(&run, "indices", args->indices));
    run.launch.in = args->in;

    run_shape shape = shape_for(plan, args);
    if (shape.at.end == 0)
        return launch_few(plan, &run, &shape);
    UPS_TRY(claim(plan, &run, args, &shape));
    const ups_status status = args->k <= plan->most_few ? launch_few(plan, &run, &shape)
                                                        : launch_and_sort(plan, &run, args, &shape);
    UPS_TRY(ups_run_finish(&run)); /* Whatever was launched uses the lane. */
    return status;
}

static void define(const cuda_topk *plan, ups_program *program)
{
    const ups_topk_plan *topk = &plan->topk;
    const size_t word_bits = 4 * plan->entry_bytes;
    ups_text_print(&program->definitions,
                   "#define UPS_KEY_T uint%zu_t\n#define UPS_WORD_T uint%zu_t\n"
                   "#define UPS_INDEX_T uint%zu_t\n#define UPS_ORDINAL ups_ordinal_%zu\n"
                   "#define UPS_ORDERING %#zxU, %#zxU, %#zxU, %#zxU, 0\n",
                   8 * topk->key.size, word_bits, 8 * ups_max(topk->index.size, 4), word_bits,
                   (size_t)topk->order.sign, (size_t)topk->order.infinity,
                   (size_t)topk->order.reversal, (size_t)topk->order.mask);
    ups_program_define(program, "UPS_ONLY_KTH", topk->only_kth);
    ups_program_define(program, "UPS_HAS_ROUNDS", topk->most_k > plan->most_few);
    ups_program_define(program, "UPS_RUN_KEYS", plan->run_keys);
    ups_program_define(program, "UPS_THREADS", plan->threads);
    ups_program_define(program, "UPS_BLOCKS", PROCESSOR_THREADS / plan->threads);
}

static ups_status load_beside(cuda_topk *plan, ups_kernel *kernel, const char *name)
{
    UPS_TRY(ups_kernel_beside(kernel, &plan->few, &plan->topk.base, name));
    return ups_kernel_allow_shared(kernel, &plan->topk.base, plan->shared_bytes);
}

static ups_status init(ups_topk_plan *topk)
{
    cuda_topk *plan = (cuda_topk *)topk;
    ups_plan_base *base = &topk->base;
    plan->shared_bytes = ((const ups_gpu *)base->device)->shared_limit - STATIC_SHARED_BYTES;
    plan->threads = ups_dial("TOPK_THREADS", plan->shared_bytes >= 160 << 10 ? 512 : 256);
    plan->entry_bytes = 2 * ups_max(topk->key.size, sizeof(uint32_t));
    plan->run_keys = topk->key.size == sizeof(uint64_t) ? 8 : 16;
    ups_topk_launch largest = {.k = ups_dial("TOPK_FEW", MOST_FEW)};
    while (size_pool(plan, &largest, plan->threads, SIZE_MAX) > plan->shared_bytes)
        largest.k /= 2;
    plan->most_few = largest.k;
    ups_plan_summarize(base, ", up to %zu threads x %zu keys, k up to %zu on chip", plan->threads,
                       plan->run_keys, plan->most_few);

    ups_program program = {.main_file = "topk/topk.cu"};
    define(plan, &program);
    UPS_TRY(ups_kernel_load(&plan->few, base, &program, "ups_few_kernel", plan->threads,
                            plan->shared_bytes));
    if (topk->most_k > plan->most_few) {
        UPS_TRY(load_beside(plan, &plan->sample, "ups_sample_kernel"));
        UPS_TRY(load_beside(plan, &plan->round, "ups_round_kernel"));
        UPS_TRY(load_beside(plan, &plan->collect, "ups_collect_kernel"));
        if (!topk->only_kth)
            UPS_TRY(ups_topk_adopt_sort(topk));
    }
    return ups_scratch_init_bulk(&plan->scratch, base);
}

static void destroy(ups_plan_base *base)
{
    cuda_topk *plan = (cuda_topk *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->few, base->device);
}

const ups_topk_class ups_topk_cuda = {
    {"topk", sizeof(cuda_topk), destroy, workspace_size}, init, run, scratch_for};
