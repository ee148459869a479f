/* Shapes and launches gather.cu. */
#include "cuda/run.h"
#include "gather/deal_cuda.h"
#include "gather/gather.h"
#include "runtime/numbers.h"

enum { THREADS = 256, BLOCKS_PER_PROCESSOR = 4, WIDEST_WORD = 16, SLOTS_PER_INDEX = 2 };
/* Only writes of less than a sector gain from windows, each of which is this much of the cache. */
enum { MOST_WINDOWED_BYTES = 8, WINDOW_PERCENT = 40, MOST_PASSES = 12 };

typedef struct cuda_move {
    ups_move_plan move;
    ups_kernel clear, claim, kernel;
    ups_dealer dealer;
    ups_scratch scratch;
    size_t resident_blocks, window_bytes;
} cuda_move;

static size_t most_slots(size_t count)
{
    return SLOTS_PER_INDEX * ups_min(count, UPS_BATCH_INDICES);
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const bool has_table = ((const ups_move_plan *)base)->may_clash;
    return has_table ? ups_round_up(most_slots(count) * sizeof(uint32_t), WIDEST_WORD) : 0;
}

/* For `count` scattered writes of `bytes` each. Windows pay only if writes meet in the cache. */
static size_t window_for(const cuda_move *plan, size_t count, size_t places, size_t bytes)
{
    const size_t passes = ups_divide_up(places * bytes, plan->window_bytes);
    const bool pays =
        bytes <= MOST_WINDOWED_BYTES && passes > 2 && passes <= MOST_PASSES && count >= places / 2;
    return pays ? ups_divide_up(places, passes) : places;
}

/* A thread for each word until the GPU is full, and only then several words for each thread. */
static size_t blocks_for(const cuda_move *plan, size_t words, size_t rows)
{
    const size_t thin = ups_divide_up(ups_max(words, 1), THREADS);
    return ups_max(ups_min(thin, plan->resident_blocks), ups_divide_up(thin, rows));
}

static ups_status launch_move(const cuda_move *plan, ups_run *run, ups_move_launch *own,
                              size_t items, bool has_windows)
{
    const size_t words = ups_max(items * (plan->move.item_bytes / own->word_bytes), 1);
    const size_t rows = UPS_ROWS_FOR(plan->move.item_bytes, own->word_bytes);
    /* Whole rows could leave some multiprocessors with fewer blocks than the others. */
    const size_t share = ups_divide_up(words, blocks_for(plan, words, rows));
    own->tile_words = (uint32_t)ups_round_up(share, UPS_WARP);
    const size_t tiles = ups_divide_up(words, own->tile_words);
    /* Blocks pass from window to window together only if all are resident. */
    return ups_run_launch(run, &plan->kernel,
                          has_windows ? ups_min(tiles, plan->resident_blocks) : tiles, 0, own);
}

/* Later batches overwrite earlier ones, as their items must. */
static ups_status settle_in_table(const cuda_move *plan, ups_run *run, ups_move_launch *own)
{
    do {
        const size_t count = ups_min(run->launch.count - own->first, UPS_BATCH_INDICES);
        own->slots = (uint32_t)ups_min(own->places, most_slots(count));
        own->window = window_for(plan, count, own->places, sizeof(uint32_t));
        const size_t clearing = blocks_for(plan, ups_divide_up(own->slots, 4), 4);
        const size_t claiming = ups_min(blocks_for(plan, count, 1), plan->resident_blocks);
        UPS_TRY(ups_run_launch(run, &plan->clear, clearing, 0, own));
        UPS_TRY(ups_run_launch(run, &plan->claim, claiming, 0, own));
        UPS_TRY(launch_move(plan, run, own, own->slots, false));
        own->first += count;
    } while (own->first < run->launch.count);
    return UPS_OK;
}

static ups_status run(ups_move_plan *base, const ups_move *move)
{
    cuda_move *plan = (cuda_move *)base;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &base->base, &plan->scratch, move->stream));
    UPS_TRY(ups_run_count(&run, move->count, move->count_at));
    UPS_TRY(ups_run_array(&run, "indices", move->indices));
    if (move->places > 0) {
        UPS_TRY(ups_run_array(&run, "in", move->in));
        UPS_TRY(ups_run_array(&run, "out", move->out));
    }
    run.launch.in = move->in;

    const size_t bits = (uintptr_t)move->in | (uintptr_t)move->out | base->item_bytes | WIDEST_WORD;
    ups_move_launch own = {.out = move->out,
                           .indices = move->indices,
                           .places = move->places,
                           .window = move->places,
                           .word_bytes = (uint32_t)(bits & -bits)};
    if (base->may_clash) {
        UPS_TRY(ups_run_claim(&run, move->workspace));
        const bool deals = ups_dealer_suits(&plan->dealer, run.launch.count, own.places);
        const ups_status status = deals ? ups_dealer_launch(&plan->dealer, &run, &own)
                                        : settle_in_table(plan, &run, &own);
        UPS_TRY(ups_run_finish(&run)); /* Whatever was launched uses the lane. */
        return status;
    }
    if (base->scatters)
        own.window = window_for(plan, run.launch.count, own.places, base->item_bytes);
    return launch_move(plan, &run, &own, run.launch.count, own.window < own.places);
}

static ups_program program_for(const ups_move_plan *plan, const char *file)
{
    ups_program program = {.main_file = file};
    ups_text_print(&program.definitions, "#define UPS_INDEX_T uint%zu_t\n", 8 * plan->index_bytes);
    ups_program_define(&program, "UPS_ITEM_BYTES", plan->item_bytes);
    return program;
}

static ups_status load(ups_kernel *kernel, ups_move_plan *plan, const char *name)
{
    ups_program program = program_for(plan, "gather/gather.cu");
    ups_program_define(&program, "UPS_SCATTERS", plan->scatters);
    ups_program_define(&program, "UPS_MAY_CLASH", plan->may_clash);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_BLOCKS", BLOCKS_PER_PROCESSOR);
    return ups_kernel_load(kernel, &plan->base, &program, name, THREADS, 0);
}

static ups_status init(ups_move_plan *base)
{
    cuda_move *plan = (cuda_move *)base;
    const ups_gpu *gpu = (const ups_gpu *)base->base.device;
    int cache_bytes = 0;
    UPS_TRY(
        UPS_CU(DeviceGetAttribute, &cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, gpu->handle));
    plan->window_bytes = ups_max((size_t)cache_bytes * WINDOW_PERCENT / 100, 1);
    plan->resident_blocks = (size_t)gpu->device.processors * BLOCKS_PER_PROCESSOR;
    ups_plan_summarize(&base->base, ", %d threads%s", THREADS,
                       base->may_clash ? ", clashes settled by claims" : "");

    UPS_TRY(load(&plan->kernel, base, "ups_move_kernel"));
    if (base->may_clash) {
        UPS_TRY(load(&plan->clear, base, "ups_clear_kernel"));
        UPS_TRY(load(&plan->claim, base, "ups_claim_kernel"));
    }
    if (base->may_clash && base->item_bytes <= UPS_MOST_SETTLED_BYTES) {
        ups_program program = program_for(base, "gather/deal.cu");
        UPS_TRY(ups_dealer_init(&plan->dealer, base, &program));
    }
    return ups_scratch_init_bulk(&plan->scratch, &base->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_move *plan = (cuda_move *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->dealer.deal, base->device);
    ups_kernel_destroy(&plan->clear, base->device);
    ups_kernel_destroy(&plan->claim, base->device);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_move_class ups_gather_cuda = {{"gather", sizeof(cuda_move), destroy, NULL}, init, run};
const ups_move_class ups_scatter_cuda = {
    {"scatter", sizeof(cuda_move), destroy, workspace_size}, init, run};
