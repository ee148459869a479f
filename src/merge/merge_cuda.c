/* Launches merge.cu. */
#include "cuda/run.h"
#include "merge/merge_launch.h"
#include "merge/shape_cuda.h"
#include "runtime/numbers.h"

enum { CUTTING_THREADS = 128, CUTTING_LANES_PER_PROCESSOR = 256, ALIGNMENT = 256 };

typedef struct cuda_merge {
    ups_merge_plan merge;
    ups_merge_shape shape;
    ups_kernel kernel, cut, check, tile;
    ups_scratch scratch;
} cuda_merge;

/* The parts of a run's scratch, by their offsets. The flag for crossed cuts comes first. */
typedef struct layout {
    size_t cuts, spare_keys, spare_values, dropped_keys, end;
} layout;

static layout layout_for(const cuda_merge *plan, size_t count)
{
    const ups_merge_plan *merge = &plan->merge;
    const size_t cuts = ups_merge_most_tiles(&plan->shape, count) << plan->shape.most_levels;
    const size_t spares = merge->sorts ? count : 0;
    const size_t keys = ups_round_up(spares * merge->op.in.size, ALIGNMENT);
    layout at = {.cuts = sizeof(uint64_t)};
    at.spare_keys = ups_round_up(at.cuts + cuts * sizeof(uint64_t), ALIGNMENT);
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

static ups_status launch_pass(const cuda_merge *plan, ups_run *run, const ups_merge_grid *grid,
                              ups_pass pass)
{
    /* More lanes take fewer steps to a cut, but read more memory. */
    const size_t most_lanes = CUTTING_LANES_PER_PROCESSOR * plan->shape.processors;
    pass.lanes = UPS_WARP;
    while (!plan->merge.sorts && pass.lanes > 1 && grid->tiles * pass.lanes > most_lanes)
        pass.lanes /= 2;
    const size_t cutters = ups_divide_up(grid->tiles * pass.lanes, CUTTING_THREADS);
    const size_t checkers =
        ups_divide_up(grid->tiles << pass.levels, UPS_CHECKED_CUTS * grid->threads);
    pass.crossed = checkers > 1 ? pass.crossed : NULL;

    if (grid->tiles > 1)
        UPS_TRY(launch(run, plan->cut, cutters, CUTTING_THREADS, 0, &pass));
    if (checkers > 1)
        UPS_TRY(launch(run, plan->check, checkers, grid->threads, 0, &pass));
    return launch(run, plan->kernel, grid->tiles, grid->threads, grid->shared_bytes, &pass);
}

/* Keys and values go back and forth between the output and the scratch, and end in the output. */
static ups_status launch_sort(const cuda_merge *plan, ups_run *run, const ups_merge_grid *grid,
                              ups_pass pass, layout at)
{
    char *scratch = run->launch.exchange.cells;
    void *const out = pass.out;
    void *const keys[] = {out ? out : scratch + at.dropped_keys, scratch + at.spare_keys};
    void *const values[] = {pass.values_out, scratch + at.spare_values};
    size_t passes = grid->passes;
    if (pass.values[0] && pass.values[0] == pass.values_out)
        passes |= 1; /* A tile cannot be written over its own values. */

    for (size_t left = passes + 1; left-- > 0;) {
        pass.out = left > 0 ? keys[left % 2] : out;
        pass.values_out = values[left % 2];
        if (left == passes) {
            pass.levels = 0;
            UPS_TRY(launch(run, plan->tile, grid->tiles, grid->threads, grid->shared_bytes, &pass));
        } else {
            pass.levels = (uint32_t)ups_max((grid->levels - pass.height) / (left + 1), 1);
            UPS_TRY(launch_pass(plan, run, grid, pass));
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
    const ups_merge_grid grid = ups_merge_grid_for(&plan->shape, count);
    const layout at = layout_for(plan, count);
    const uintptr_t values =
        (uintptr_t)pass.values[0] | (uintptr_t)pass.values[1] | (uintptr_t)pass.values_out;
    pass.crossed = (uint32_t *)run->launch.exchange.cells;
    pass.cuts = (uint64_t *)(run->launch.exchange.cells + at.cuts);
    pass.tile = (uint32_t)grid.tile;
    pass.keys_at = (uint32_t)grid.keys_at;
    pass.is_small = grid.items < plan->shape.items;
    pass.misaligned = values % value_word(&plan->merge) != 0;
    return plan->merge.sorts ? launch_sort(plan, run, &grid, pass, at)
                             : launch_pass(plan, run, &grid, pass);
}

static ups_status run(ups_merge_plan *merge, const ups_merge_args *args)
{
    cuda_merge *plan = (cuda_merge *)merge;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &merge->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->b_count, args->b_count_at));
    UPS_TRY(ups_run_array(&run, "b", args->b));
    UPS_TRY(ups_run_array(&run, "b_values", args->b_values));
    const ups_pass pass = {.out = args->out,
                           .values_out = args->values_out,
                           .keys = {args->a, args->b},
                           .values = {args->a_values, args->b_values},
                           .second_count = run.launch.count,
                           .second_count_at = run.launch.count_at,
                           .levels = 1};
    run.extra_items = pass.second_count;
    UPS_TRY(ups_run_count(&run, args->a_count, args->a_count_at));
    UPS_TRY(ups_run_array(&run, merge->sorts ? "in" : "a", args->a));
    UPS_TRY(ups_run_array(&run, merge->sorts ? "values" : "a_values", args->a_values));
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

static ups_status init(ups_merge_plan *merge, const ups_code *code)
{
    cuda_merge *plan = (cuda_merge *)merge;
    ups_plan_base *base = &merge->base;
    const ups_merge_shape *shape = &plan->shape;
    plan->shape = ups_merge_shape_for(merge);
    ups_plan_summarize(base, ", %zu threads x %zu %s, up to %d runs at once", shape->threads,
                       shape->items, shape->is_tagged ? "tags" : "keys", 1 << shape->most_levels);

    ups_program program = ups_merge_program(merge, code);
    program.main_file = "merge/merge.cu";
    ups_text_print(&program.definitions, "#define UPS_VALUE_WORD_T uint%zu_t\n",
                   8 * value_word(merge));
    ups_program_define(&program, "UPS_VALUE_BYTES", merge->value_size);
    ups_program_define(&program, "UPS_INDEXES", merge->gives_indices);
    ups_program_define(&program, "UPS_TAGGED", shape->is_tagged);
    ups_program_define(&program, "UPS_THREADS", shape->threads);
    ups_program_define(&program, "UPS_BLOCKS", shape->blocks);
    ups_program_define(&program, "UPS_ITEMS", shape->items);
    ups_program_define(&program, "UPS_FEW_ITEMS", shape->few_items);
    ups_program_define(&program, "UPS_WAYS", (size_t)1 << shape->most_levels);
    const size_t shared = shape->shared_bytes;
    UPS_TRY(
        ups_kernel_load(&plan->kernel, base, &program, "ups_merge_kernel", shape->threads, shared));
    UPS_TRY(ups_kernel_beside(&plan->cut, &plan->kernel, base, "ups_cut_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->check, &plan->kernel, base, "ups_check_kernel"));
    if (!merge->sorts)
        return ups_scratch_init(&plan->scratch, base);

    UPS_TRY(ups_kernel_beside(&plan->tile, &plan->kernel, base, "ups_tile_kernel"));
    UPS_TRY(ups_kernel_allow_shared(&plan->tile, base, shared));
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
