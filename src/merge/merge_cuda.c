/* Shapes and launches merge.cu. */
#include "cuda/run.h"
#include "cuda/tiling.h"
#include "merge/merge.h"
#include "merge/merge_launch.h"
#include "runtime/numbers.h"

enum {
    FEWEST_THREADS = 128,
    CUTTING_THREADS = 128,
    WIDEST_PAWN = 8,
    FEWEST_ITEMS = 9, /* Below that, a thread's search outweighs its merge. */
    REGISTERS = 65536,
    OTHER_REGISTERS = 24,
    OTHER_SHARED_BYTES = 5 << 10, /* Of a block: the driver's, static arrays, and margins. */
    ALIGNMENT = 256,
};

typedef struct cuda_merge {
    ups_merge_plan merge;
    size_t threads, blocks, items, most_levels;
    bool is_tagged;
    ups_kernel kernel, cut, check, tile;
    ups_scratch scratch;
} cuda_merge;

/* Each list of the first level may leave a thread idle. Whole 16s keep the tiles aligned. */
static size_t tile_for(const cuda_merge *plan, size_t threads)
{
    return (threads - ((size_t)1 << plan->most_levels) / 2) * plan->items / 16 * 16;
}

/* The last thread looks ahead by another share. */
static size_t keys_at(const cuda_merge *plan, size_t threads)
{
    return plan->is_tagged ? ups_round_up((threads + 2) * plan->items * sizeof(uint32_t), 16) : 0;
}

static size_t shared_bytes(const cuda_merge *plan, size_t threads)
{
    const size_t keys = plan->is_tagged ? tile_for(plan, threads) : (threads + 2) * plan->items;
    return keys_at(plan, threads) + keys * plan->merge.op.in.size +
           ((size_t)UPS_PIECE_MARGIN << plan->most_levels);
}

/* The levels of merging that make one run of all the tiles. */
static size_t levels_for(size_t tiles)
{
    return tiles > 1 ? 64 - (size_t)__builtin_clzll(tiles - 1) : 0;
}

static size_t passes_for(const cuda_merge *plan, size_t tiles)
{
    return plan->merge.sorts ? ups_divide_up(levels_for(tiles), plan->most_levels) : tiles > 1;
}

static size_t most_small_tiles(const cuda_merge *plan)
{
    return 2 * (size_t)plan->merge.base.device->processors;
}

/* A small input gets smaller blocks, to spread it over the chip, unless that adds a pass. */
static size_t threads_for(const cuda_merge *plan, size_t count)
{
    size_t threads = plan->threads;
    const size_t passes = passes_for(plan, ups_divide_up(count, tile_for(plan, threads)));
    for (; threads / 2 >= FEWEST_THREADS; threads /= 2) {
        const size_t tiles = ups_divide_up(count, tile_for(plan, threads / 2));
        if (tiles > most_small_tiles(plan) || passes_for(plan, tiles) > passes)
            break;
    }
    return threads;
}

/* The parts of a run's scratch, by their offsets. The flag for crossed cuts comes first. */
typedef struct layout {
    size_t cuts, spare_keys, spare_values, dropped_keys, end;
} layout;

static layout layout_for(const cuda_merge *plan, size_t count)
{
    const ups_merge_plan *merge = &plan->merge;
    const size_t tiles = ups_min(count / tile_for(plan, FEWEST_THREADS),
                                 count / tile_for(plan, plan->threads) + most_small_tiles(plan));
    const size_t spares = merge->sorts ? count : 0;
    const size_t keys = ups_round_up(spares * merge->op.in.size, ALIGNMENT);
    layout at = {.cuts = sizeof(uint64_t)};
    at.spare_keys =
        ups_round_up(at.cuts + ((tiles + 1) * sizeof(uint64_t) << plan->most_levels), ALIGNMENT);
    at.spare_values = at.spare_keys + keys;
    at.dropped_keys = at.spare_values + ups_round_up(spares * merge->value_size, ALIGNMENT);
    at.end = at.dropped_keys + (merge->gives_indices ? keys : 0);
    return at;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return layout_for((const cuda_merge *)base, count).end;
}

static ups_status launch(ups_run *run, ups_kernel kernel, size_t blocks, size_t threads,
                         size_t shared, const ups_pass *pass)
{
    kernel.threads = threads;
    return ups_run_launch(run, &kernel, blocks, shared, pass);
}

static ups_status launch_pass(const cuda_merge *plan, ups_run *run, ups_pass pass, size_t tiles,
                              size_t threads)
{
    /* More lanes take fewer steps, but read more memory. */
    const size_t most_lanes = ups_dial("LANES", 256) * (size_t)run->gpu->device.processors;
    for (pass.lanes = UPS_WARP; !plan->merge.sorts && pass.lanes > 1; pass.lanes /= 2)
        if (tiles * pass.lanes <= most_lanes)
            break;
    const size_t cuts = tiles << pass.levels;
    if (cuts <= UPS_FEW_CUTS * threads)
        pass.crossed = NULL;

    if (tiles > 1)
        UPS_TRY(launch(run, plan->cut, ups_divide_up(tiles * pass.lanes, CUTTING_THREADS),
                       CUTTING_THREADS, 0, &pass));
    if (pass.crossed)
        UPS_TRY(launch(run, plan->check, ups_divide_up(cuts, threads), threads, 0, &pass));
    return launch(run, plan->kernel, tiles, threads, shared_bytes(plan, threads), &pass);
}

/* Keys and values go back and forth between the output and the scratch, and end in the output. */
static ups_status launch_sort(const cuda_merge *plan, ups_run *run, ups_pass pass, size_t tiles,
                              size_t threads, layout at)
{
    char *scratch = run->launch.exchange.cells;
    void *const out = pass.out;
    void *const keys[] = {out ? out : scratch + at.dropped_keys, scratch + at.spare_keys};
    void *const values[] = {pass.values_out, scratch + at.spare_values};
    const size_t levels = levels_for(tiles);
    size_t passes = passes_for(plan, tiles);
    if (pass.values[0] && pass.values[0] == pass.values_out)
        passes |= 1; /* A tile cannot be written over its own values. */

    for (size_t left = passes + 1; left-- > 0;) {
        pass.out = left > 0 ? keys[left % 2] : out;
        pass.values_out = values[left % 2];
        if (left == passes) {
            pass.levels = 0;
            UPS_TRY(launch(run, plan->tile, tiles, threads, shared_bytes(plan, threads), &pass));
        } else {
            pass.levels = (uint32_t)ups_max((levels - pass.height) / (left + 1), 1);
            UPS_TRY(launch_pass(plan, run, pass, tiles, threads));
        }
        pass.height += pass.levels;
        pass.keys[0] = pass.out;
        pass.values[0] = pass.values_out;
    }
    return UPS_OK;
}

static size_t value_word(const ups_merge_plan *merge)
{
    const size_t bits = merge->value_size | sizeof(uint64_t);
    return bits & -bits;
}

static ups_status launch_all(const cuda_merge *plan, ups_run *run, ups_pass pass)
{
    const size_t count = run->launch.count + pass.second_count;
    const size_t threads = threads_for(plan, count);
    const layout at = layout_for(plan, count);
    const uintptr_t values =
        (uintptr_t)pass.values[0] | (uintptr_t)pass.values[1] | (uintptr_t)pass.values_out;
    pass.crossed = (uint32_t *)run->launch.exchange.cells;
    pass.cuts = (uint64_t *)(run->launch.exchange.cells + at.cuts);
    pass.tile = (uint32_t)tile_for(plan, threads);
    pass.keys_at = (uint32_t)keys_at(plan, threads);
    pass.misaligned = values % value_word(&plan->merge) != 0;
    const size_t tiles = ups_max(ups_divide_up(count, pass.tile), 1);
    return plan->merge.sorts ? launch_sort(plan, run, pass, tiles, threads, at)
                             : launch_pass(plan, run, pass, tiles, threads);
}

static ups_status check_array(const ups_run *run, const char *name, const void *array)
{
    return array ? ups_run_array(run, name, array) : UPS_OK;
}

static ups_status run(ups_merge_plan *merge, const ups_merge_args *args)
{
    cuda_merge *plan = (cuda_merge *)merge;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &merge->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->b_count, args->b_count_at));
    UPS_TRY(check_array(&run, "b", args->b));
    UPS_TRY(check_array(&run, "b_values", args->b_values));
    const ups_pass pass = {.out = args->out,
                           .values_out = args->values_out,
                           .keys = {args->a, args->b},
                           .values = {args->a_values, args->b_values},
                           .second_count = run.launch.count,
                           .second_count_at = run.launch.count_at,
                           .levels = 1};
    run.extra_items = pass.second_count;
    UPS_TRY(ups_run_count(&run, args->a_count, args->a_count_at));
    UPS_TRY(check_array(&run, merge->sorts ? "in" : "a", args->a));
    UPS_TRY(check_array(&run, merge->sorts ? "values" : "a_values", args->a_values));
    if (args->out && run.launch.count + pass.second_count > 0)
        UPS_TRY(ups_gpu_check_array(run.gpu, "out", args->out));
    if (args->values_out && run.launch.count + pass.second_count > 0)
        UPS_TRY(ups_gpu_check_array(run.gpu, "values_out", args->values_out));
    run.initial = run.params = &merge->op.identity; /* Any bytes, for what the kernels ignore. */
    UPS_TRY(ups_run_scalar(&run, "params", args->params, &run.launch.params_at, &run.params));

    UPS_TRY(ups_run_claim(&run, &args->workspace));
    const ups_status status = launch_all(plan, &run, pass);
    UPS_TRY(ups_run_finish(&run)); /* Whatever was launched uses the lane. */
    return status;
}

/* As many as both shared memory and the registers hold. A sort starts with its keys in those. */
static size_t items_for(const cuda_merge *plan)
{
    const size_t key = plan->merge.op.in.size;
    const size_t tag = plan->is_tagged ? sizeof(uint32_t) : 0;
    const size_t room = ((const ups_gpu *)plan->merge.base.device)->shared_limit / plan->blocks;
    const size_t registers = ups_min(REGISTERS / (plan->threads * plan->blocks), 255) / 8 * 8;
    const size_t words = ups_divide_up(plan->merge.sorts || !tag ? key + tag : tag, 4);
    const size_t most = ups_min((room - OTHER_SHARED_BYTES) / ((plan->threads + 2) * (key + tag)),
                                (registers - OTHER_REGISTERS) / words);
    return (ups_max(most, 1) - 1) | 1;
}

static void choose_shape(cuda_merge *plan)
{
    const bool sorts = plan->merge.sorts;
    plan->is_tagged = plan->merge.value_size > 0 || plan->merge.op.in.size > WIDEST_PAWN;
    plan->most_levels = sorts ? ups_dial("LEVELS", 5) : 1;
    plan->threads = ups_dial("THREADS", sorts ? 512 : 256);
    plan->blocks = ups_dial("BLOCKS", sorts ? 2 : 4);
    while (items_for(plan) < FEWEST_ITEMS && plan->threads / 2 >= FEWEST_THREADS)
        plan->threads /= 2;
    plan->items = ups_dial("ITEMS", items_for(plan));
}

static ups_status init(ups_merge_plan *merge, const ups_code *code)
{
    cuda_merge *plan = (cuda_merge *)merge;
    ups_plan_base *base = &merge->base;
    choose_shape(plan);
    ups_plan_summarize(base, ", %zu threads x %zu %s, up to %d runs at once", plan->threads,
                       plan->items, plan->is_tagged ? "tags" : "keys", 1 << plan->most_levels);

    ups_program program = ups_merge_program(merge, code);
    program.main_file = "merge/merge.cu";
    ups_text_print(&program.definitions, "#define UPS_VALUE_WORD_T uint%zu_t\n",
                   8 * value_word(merge));
    ups_program_define(&program, "UPS_VALUE_BYTES", merge->value_size);
    ups_program_define(&program, "UPS_INDEXES", merge->gives_indices);
    ups_program_define(&program, "UPS_TAGGED", plan->is_tagged);
    ups_program_define(&program, "UPS_THREADS", plan->threads);
    ups_program_define(&program, "UPS_BLOCKS", plan->blocks);
    ups_program_define(&program, "UPS_ITEMS", plan->items);
    ups_program_define(&program, "UPS_VARIANT", ups_dial("VARIANT", 0));
    ups_program_define(&program, "UPS_WAYS", (size_t)1 << plan->most_levels);
    const size_t shared = shared_bytes(plan, plan->threads);
    UPS_TRY(
        ups_kernel_load(&plan->kernel, base, &program, "ups_merge_kernel", plan->threads, shared));
    UPS_TRY(ups_kernel_beside(&plan->cut, &plan->kernel, base, "ups_cut_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->check, &plan->kernel, base, "ups_check_kernel"));
    if (!merge->sorts)
        return ups_scratch_init(&plan->scratch, base);

    UPS_TRY(ups_kernel_beside(&plan->tile, &plan->kernel, base, "ups_tile_kernel"));
    UPS_ENTER(base->device);
    UPS_TRY(UPS_CU(FuncSetAttribute, plan->tile.function,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared));
    return ups_scratch_init_bulk(&plan->scratch, base);
}

static void destroy(ups_plan_base *base)
{
    cuda_merge *plan = (cuda_merge *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_merge_class ups_merge_cuda = {
    {"merge", sizeof(cuda_merge), destroy, workspace_size}, init, run};
const ups_merge_class ups_merge_sort_cuda = {
    {"merge sort", sizeof(cuda_merge), destroy, workspace_size}, init, run};
