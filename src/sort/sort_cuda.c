/* Launches sort.cu. */
#include "sort/sort_cuda.h"

#include "cuda/run.h"
#include "runtime/numbers.h"

/* Fewer chunks add up their censuses sooner than another launch would. */
enum { FEWEST_SUMMED = 90 };
enum { OFFSETS_PER_THREAD = 8, FOLLOWING_BLOCKS_PER_PROCESSOR = 4 };

typedef struct cuda_sort {
    ups_sort_plan sort;
    ups_sort_shape shape;
    ups_kernel start, sum, survey, pass, kernel, follow;
    ups_scratch scratch;
} cuda_sort;

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return ups_sort_lay_out(&((const cuda_sort *)base)->shape, count).end;
}

static ups_sort_launch bind(const cuda_sort *plan, const ups_sort_args *args, char *scratch,
                            const ups_sort_layout *layout)
{
    const ups_sort_shape *shape = &plan->shape;
    void *values_out = shape->wide_bytes ? scratch + layout->indices : args->values_out;
    const uintptr_t value_bits = (uintptr_t)args->values | (uintptr_t)args->values_out;
    ups_sort_launch own = {
        .keys = {(void *)args->in, args->out ? args->out : scratch + layout->keys,
                 scratch + layout->spare_keys},
        .values = {(void *)args->values, values_out, scratch + layout->spare_values},
        .offsets = args->offsets,
        .segments = args->segments,
        .columns = args->columns,
        .state = (ups_sort_state *)scratch,
        .ruler = scratch + layout->ruler,
        .censuses = (ups_census *)(scratch + layout->censuses),
        .gives_keys = args->out,
        .in_place = args->out == args->in || (args->values && args->values == values_out),
        .misaligned = shape->value_bytes > 0 && value_bits % shape->value_bytes != 0,
    };
    for (size_t i = 0; i < UPS_COUNT_OF(own.lists); i++)
        own.lists[i] = (ups_sort_lists){(ups_chunk *)(scratch + layout->chunks[i]),
                                        (ups_chunk *)(scratch + layout->loners[i]),
                                        (ups_piece *)(scratch + layout->pieces[i])};
    return own;
}

static ups_status launch_survey(const cuda_sort *plan, ups_run *run, ups_sort_launch *own)
{
    const size_t threads = plan->shape.threads;
    const size_t offsets = plan->sort.of == UPS_SORT_SEGMENTS ? own->segments : 0;
    own->checkers =
        (uint32_t)ups_min(offsets / (OFFSETS_PER_THREAD * threads) + 1, UPS_MOST_CHECKERS);
    UPS_TRY(ups_run_launch(run, &plan->start, own->checkers, 0, own));
    return ups_run_launch(run, &plan->survey, run->launch.count / own->window_keys / threads + 1, 0,
                          own);
}

static ups_status launch_count(const cuda_sort *plan, ups_run *run, ups_sort_launch *own,
                               size_t chunks)
{
    own->sums_censuses =
        chunks >= FEWEST_SUMMED && chunks <= UPS_MOST_SUMMED && run->launch.count <= UINT32_MAX;
    UPS_TRY(ups_run_launch(run, &plan->start, chunks, plan->shape.shared_bytes, own));
    return own->sums_censuses ? ups_run_launch(run, &plan->sum, UPS_DIGITS / UPS_WARP, 0, own)
                              : UPS_OK;
}

static ups_status launch_sort(const cuda_sort *plan, ups_run *run, ups_sort_launch *own)
{
    const ups_sort_shape *shape = &plan->shape;
    const size_t count = run->launch.count;
    if (!shape->is_segmented && count <= shape->threads * shape->piece_rows) {
        own->state = NULL;
        return ups_run_launch(run, &plan->kernel, 1, shape->shared_bytes, own);
    }
    const size_t blocks = ups_sort_share_out(shape, count, own);
    const size_t chunks = ups_min(ups_divide_up(count, own->chunk_keys), own->most_chunks);
    for (; own->pass < shape->passes; own->pass++) {
        UPS_TRY(launch_count(plan, run, own, chunks));
        UPS_TRY(ups_run_launch(run, &plan->pass, chunks, shape->shared_bytes, own));
    }
    if (shape->passes)
        return UPS_OK;
    UPS_TRY(shape->is_segmented ? launch_survey(plan, run, own)
                                : launch_count(plan, run, own, chunks));
    return ups_run_launch(run, &plan->kernel, blocks, shape->shared_bytes, own);
}

static ups_status launch_follow(const cuda_sort *plan, ups_run *run, ups_follow_launch own)
{
    const size_t bits = (uintptr_t)own.out | (uintptr_t)own.in | plan->shape.wide_bytes;
    own.word_bytes = bits % 16 == 0 ? 16 : bits % 4 == 0 ? 4 : 1;
    const size_t words = run->launch.count * plan->shape.wide_bytes / own.word_bytes;
    const size_t most = (size_t)run->gpu->device.processors * FOLLOWING_BLOCKS_PER_PROCESSOR;
    return ups_run_launch(run, &plan->follow, ups_min(words / plan->shape.threads + 1, most), 0,
                          &own);
}

static ups_status launch_all(const cuda_sort *plan, ups_run *run, const ups_sort_args *args,
                             ups_buckets *buckets)
{
    char *scratch = run->launch.exchange.cells;
    const ups_sort_layout layout = ups_sort_lay_out(&plan->shape, run->launch.count);
    ups_sort_launch own = bind(plan, args, scratch, &layout);
    if (buckets && plan->shape.passes == 1) {
        buckets->is_dealt = true;
        own.gives_keys &= !buckets->drops_keys;
        own.starts = buckets->offsets;
        own.start_count = buckets->offsets ? (uint32_t)buckets->count : 0;
        own.start_bytes = (uint32_t)buckets->offset_size;
    }
    UPS_TRY(launch_sort(plan, run, &own));
    if (!plan->shape.wide_bytes)
        return UPS_OK;

    ups_follow_launch follow = {args->values_out, args->values, own.values[UPS_OUT], own.state, 0};
    if (args->values == args->values_out) {
        follow.in = scratch + layout.wide;
        UPS_TRY(launch_follow(
            plan, run,
            (ups_follow_launch){scratch + layout.wide, args->values, NULL, own.state, 0}));
    }
    return launch_follow(plan, run, follow);
}

static ups_status run(ups_sort_plan *sort, const ups_sort_args *args, ups_buckets *buckets)
{
    cuda_sort *plan = (cuda_sort *)sort;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &sort->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "in", args->in));
    UPS_TRY(ups_run_array(&run, "out", args->out));
    UPS_TRY(ups_run_array(&run, "values", args->values));
    UPS_TRY(ups_run_array(&run, "values_out", args->values_out));
    if (args->offsets)
        UPS_TRY(ups_gpu_check_array(run.gpu, "offsets", args->offsets));
    if (plan->shape.wide_bytes && plan->shape.value_bytes < 8 && run.launch.count >> 32)
        return ups_fail(UPS_ERROR_MEMORY,
                        "a sort of %zu values of %zu bytes does not fit this GPU's memory",
                        (size_t)run.launch.count, sort->value_size);

    UPS_TRY(ups_run_claim(&run, &args->workspace));
    const ups_status status = launch_all(plan, &run, args, buckets);
    UPS_TRY(ups_run_finish(&run)); /* Whatever was launched uses the lane. */
    return status;
}

static void define(const cuda_sort *plan, ups_program *program)
{
    const ups_sort_plan *sort = &plan->sort;
    const ups_sort_shape *shape = &plan->shape;
    const ups_ordering *order = &sort->order;
    const bool by_offsets = sort->of == UPS_SORT_SEGMENTS;
    ups_text_print(&program->definitions,
                   "#define UPS_ORDERING %#zxU, %#zxU, %#zxU, %#zxU, %d\n"
                   "#define UPS_VALUE_T uint%zu_t\n#define UPS_OFFSET_T uint%zu_t\n",
                   (size_t)order->sign, (size_t)order->infinity, (size_t)order->reversal,
                   (size_t)order->mask, order->first_bit, 8 * ups_max(shape->value_bytes, 1),
                   8 * ups_max(sort->offset.size, 1));
    ups_program_define(program, "UPS_KEY_BITS", 8 * shape->key_bytes);
    ups_program_define(program, "UPS_WORD_BITS", 8 * shape->word_bytes);
    ups_program_define(program, "UPS_ORDER_BITS", (size_t)(sort->end_bit - sort->first_bit));
    ups_program_define(program, "UPS_STABLE", shape->is_stable);
    ups_program_define(program, "UPS_REVERSES", sort->reverses_ties);
    ups_program_define(program, "UPS_VALUE_BYTES", shape->value_bytes);
    ups_program_define(program, "UPS_INDEXES", shape->indexes);
    ups_program_define(program, "UPS_WIDE_BYTES", shape->wide_bytes);
    ups_program_define(program, "UPS_BY_OFFSETS", by_offsets);
    ups_program_define(program, "UPS_BY_ROWS", sort->of == UPS_SORT_ROWS);
    ups_program_define(program, "UPS_OFFSET_HIGHEST",
                       by_offsets ? ups_type_highest(sort->offset.type) : 0);
    ups_program_define(program, "UPS_PASSES", shape->passes);
    ups_program_define(program, "UPS_THREADS", shape->threads);
    ups_program_define(program, "UPS_BLOCKS", shape->blocks_per_processor);
    ups_program_define(program, "UPS_GROUP", shape->group);
    ups_program_define(program, "UPS_TILE_ROWS", shape->tile_rows);
    ups_program_define(program, "UPS_PIECE_ROWS", shape->piece_rows);
}

static ups_status load_beside(cuda_sort *plan, ups_kernel *kernel, const char *name)
{
    UPS_TRY(ups_kernel_beside(kernel, &plan->kernel, &plan->sort.base, name));
    return ups_kernel_allow_shared(kernel, &plan->sort.base, plan->shape.shared_bytes);
}

static ups_status init(ups_sort_plan *sort)
{
    cuda_sort *plan = (cuda_sort *)sort;
    ups_plan_base *base = &sort->base;
    const ups_sort_shape *shape = &plan->shape;
    plan->shape = ups_sort_shape_for(sort);
    ups_plan_summarize(base, ", %zu threads, tiles of %zu keys, pieces of %zu", shape->threads,
                       shape->threads * shape->tile_rows, shape->threads * shape->piece_rows);

    ups_program program = {.main_file = "sort/sort.cu"};
    define(plan, &program);
    UPS_TRY(ups_kernel_load(&plan->kernel, base, &program, "ups_sort_kernel", shape->threads,
                            shape->shared_bytes));
    UPS_TRY(load_beside(plan, &plan->start, "ups_start_kernel"));
    if (shape->passes)
        UPS_TRY(load_beside(plan, &plan->pass, "ups_pass_kernel"));
    if (shape->is_segmented)
        UPS_TRY(ups_kernel_beside(&plan->survey, &plan->kernel, base, "ups_survey_kernel"));
    else
        UPS_TRY(ups_kernel_beside(&plan->sum, &plan->kernel, base, "ups_sum_kernel"));
    if (shape->wide_bytes)
        UPS_TRY(ups_kernel_beside(&plan->follow, &plan->kernel, base, "ups_follow_kernel"));
    return ups_scratch_init_bulk(&plan->scratch, base);
}

static void destroy(ups_plan_base *base)
{
    cuda_sort *plan = (cuda_sort *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_sort_class ups_sort_cuda = {
    {"sort", sizeof(cuda_sort), destroy, workspace_size}, init, run};
