/* Shapes and launches segments.cu or shares.cu. */
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "segmented/segmented_cuda.h"

_Static_assert(UPS_BY_OFFSETS == UPS_OFFSETS && UPS_BY_HEAD_FLAGS == UPS_HEAD_FLAGS &&
                   UPS_BY_KEYS == UPS_KEYS && UPS_BY_ROWS == UPS_ROWS,
               "the kernel knows the cuts by their numbers");

enum {
    LONGEST_RUN = 31, /* A bit of a mask for each item. */
    HELD_BYTES = 128, /* Of a run's inputs or marks, in registers. */
    MOST_SURVEYORS = 1024,
    SURVEYORS_PER_PROCESSOR = 4,
    WIDE_BYTES = 4,   /* A bit for each item of this size is about 3% of the input. */
    SCHEDULERS = 4,   /* That many warps of a block do not slow each other. */
    ALONE_SLICES = 8, /* Up to this many, one block is quicker than several that must exchange. */
    EXCHANGE_SLICES = 3, /* A warp gets through these in the time of a prefix across blocks. */
    WINDOW_BYTES = 80,   /* Of offsets, for each row of a share's slice. */
    PART_MARGIN = 32,    /* An array's skew in its room, and the rest of its last 16 bytes. */
};

static const ups_tuning for_scans[] = {
    {.chip = 90, .threads = 512, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

static const ups_tuning for_marks[] = {
    {.chip = 90, .threads = 384, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

static const ups_tuning for_shares[] = {
    {.chip = 80, .threads = 384, .blocks_per_processor = 1, .ahead = 1},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 0},
};

typedef struct cuda_segments {
    ups_segmented_plan segmented;
    ups_kernel kernel, clear, survey;
    ups_scratch scratch;
    ups_tiling tiling;
    size_t room_bytes, rooms;
} cuda_segments;

static bool may_survey(const ups_segmented_plan *plan)
{
    return !plan->reduces && plan->by == UPS_OFFSETS;
}

static const ups_tuning *table_for(const ups_segmented_plan *plan)
{
    if (ups_takes_shares(plan))
        return for_shares;
    return plan->by == UPS_KEYS || plan->reduces ? for_marks : for_scans;
}

static size_t shared_bytes(const cuda_segments *plan, size_t rooms)
{
    const ups_tiling *tiling = &plan->tiling;
    const size_t places =
        plan->segmented.by == UPS_OFFSETS ? tiling->threads * tiling->most_rows : 0;
    return places + rooms * tiling->threads / UPS_WARP * plan->room_bytes;
}

static size_t slice_items(const cuda_segments *plan)
{
    return UPS_WARP * plan->tiling.most_rows;
}

static size_t warps_of(const cuda_segments *plan)
{
    return plan->tiling.threads / UPS_WARP;
}

static size_t slices_for(const cuda_segments *plan, size_t count)
{
    return count / slice_items(plan) + 1;
}

static size_t node_bytes(const cuda_segments *plan, size_t count)
{
    const size_t tiles = ups_divide_up(slices_for(plan, count), warps_of(plan));
    return ups_tiling_scratch(&plan->tiling, ups_max(ups_takes_shares(&plan->segmented) ? 0 : tiles,
                                                     plan->tiling.most_blocks));
}

/* The most items that get a bit each. Narrow ones do only up to a tile for each block. */
static size_t most_bits(const cuda_segments *plan)
{
    return plan->segmented.op.in_size >= WIDE_BYTES
               ? SIZE_MAX
               : plan->tiling.most_blocks * warps_of(plan) * slice_items(plan);
}

/* The nodes come first, and then the survey's verdicts and bits. */
static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_segments *plan = (const cuda_segments *)base;
    const size_t survey = MOST_SURVEYORS * sizeof(uint32_t) + ups_min(count, most_bits(plan)) / 8 +
                          UPS_SLICE_BIT_BYTES;
    return node_bytes(plan, count) + (may_survey(&plan->segmented) ? survey : 0);
}

/* Deals `tasks` to warps. Gives the blocks that they fill, which may be over the most. */
static size_t deal(const cuda_segments *plan, size_t tasks, ups_segments_launch *own)
{
    const size_t spread = ups_round_up(ups_divide_up(tasks, plan->tiling.most_blocks), SCHEDULERS);
    const bool alone = tasks <= ALONE_SLICES && !own->has_whole_rows;
    own->warps = (uint32_t)ups_min(alone ? tasks : spread, warps_of(plan));
    return ups_divide_up(tasks, own->warps);
}

/* Gives the number of shares. */
static size_t share_out(const cuda_segments *plan, size_t count, ups_segments_launch *own)
{
    const size_t warps = plan->tiling.most_blocks * warps_of(plan);
    const size_t slice = slice_items(plan);
    size_t all = ups_steps_of(count, own->common.segments);
    if (plan->segmented.by == UPS_ROWS) {
        const size_t rows = ups_max(ups_divide_up(own->common.segments, warps),
                                    ups_max((slice - 1) / own->row_steps, 1));
        const size_t even = count / warps;
        own->has_whole_rows =
            rows * own->common.columns <= even + even / 16 + EXCHANGE_SLICES * slice;
        own->share_length = (uint32_t)rows;
        all = own->has_whole_rows ? own->common.segments : count;
    }
    if (!own->has_whole_rows)
        own->share_length = ups_share_length(all, warps, (uint32_t)slice);
    return ups_divide_up(all, own->share_length);
}

static ups_status launch_shares(const cuda_segments *plan, ups_run *run,
                                const ups_segmented_call *call, ups_segments_launch *own)
{
    const size_t blocks = deal(plan, share_out(plan, run->launch.count, own), own);
    if (!own->has_whole_rows)
        UPS_TRY(ups_run_claim(run, call->items.workspace));
    UPS_TRY(ups_run_launch(run, &plan->kernel, blocks, shared_bytes(plan, plan->rooms), own));
    return own->has_whole_rows ? UPS_OK : ups_run_finish(run);
}

static size_t surveyors_for(const cuda_segments *plan, size_t threads)
{
    const size_t most = SURVEYORS_PER_PROCESSOR * (size_t)plan->segmented.base.device->processors;
    return ups_min(threads / plan->tiling.threads + 1, ups_min(most, MOST_SURVEYORS));
}

static ups_status launch_survey(const cuda_segments *plan, ups_run *run, bool sets_bits,
                                ups_segments_launch *own)
{
    const size_t count = run->launch.count;
    own->verdicts = (uint32_t *)(run->launch.exchange.cells + node_bytes(plan, count));
    /* More threads than there is work for spread it over the multiprocessors. */
    own->surveyors =
        (uint32_t)surveyors_for(plan, own->common.segments / UPS_SURVEYED_BY_THREAD * SCHEDULERS);
    if (sets_bits) {
        own->cut_bits = own->verdicts + MOST_SURVEYORS;
        UPS_TRY(ups_run_launch(run, &plan->clear, surveyors_for(plan, count / 128), 0, own));
    }
    return ups_run_launch(run, &plan->survey, own->surveyors, 0, own);
}

static ups_status launch_tiles(const cuda_segments *plan, ups_run *run,
                               const ups_segmented_call *call, ups_segments_launch *own)
{
    const size_t count = run->launch.count;
    const size_t tiles = deal(plan, slices_for(plan, count), own);
    own->one_each = tiles <= plan->tiling.most_blocks;
    UPS_TRY(ups_run_claim(run, call->items.workspace));
    /* Searches would stall the pipeline, and in place a fault found late would lose the input. */
    const bool is_long = !own->one_each || own->common.segments > count + slice_items(plan);
    if (may_survey(&plan->segmented) && (is_long || call->out == call->items.in))
        UPS_TRY(launch_survey(plan, run, is_long && count <= most_bits(plan), own));
    UPS_TRY(ups_run_launch(run, &plan->kernel, ups_min(tiles, plan->tiling.most_blocks),
                           shared_bytes(plan, own->one_each ? 1 : plan->rooms), own));
    return ups_run_finish(run);
}

static ups_status bind_marks(const ups_segmented_plan *plan, ups_run *run,
                             const ups_segmented_call *call, ups_segments_launch *own)
{
    const size_t columns = call->grid.columns;
    own->marks = call->marks;
    own->keys = call->keys;
    if (plan->by == UPS_OFFSETS) {
        const void *on_gpu = NULL;
        const void *on_host = NULL;
        UPS_TRY(ups_run_scalar(run, "segments_at", call->segments_at, &on_gpu, &on_host));
        own->segments_at = on_gpu;
        own->common.segments = on_host ? *call->segments_at : call->segments;
        if (own->common.segments > call->segments)
            return ups_fail_fault(UPS_FAULT_COUNT);
        return ups_gpu_check_array(run->gpu, "marks", call->marks);
    }
    if (plan->by != UPS_ROWS) {
        UPS_TRY(ups_run_array(run, "marks", call->marks));
        return ups_run_result(run, "found", call->found, sizeof *call->found, &own->found);
    }
    own->row_steps = ups_max(columns, 1);
    own->per_item = UINT64_MAX / own->row_steps;
    for (size_t step = 0; step < LONGEST_RUN; step += own->row_steps)
        own->row_cuts |= 1U << step;
    return UPS_OK;
}

static ups_status run(ups_segmented_plan *segmented, const ups_segmented_call *call)
{
    cuda_segments *plan = (cuda_segments *)segmented;
    ups_segments_launch own = {0};
    UPS_RUN(run);
    UPS_TRY(ups_segmented_begin(&run, segmented, &plan->scratch, call, &own.common));
    UPS_TRY(bind_marks(segmented, &run, call, &own));
    return (ups_takes_shares(segmented) ? launch_shares : launch_tiles)(plan, &run, call, &own);
}

/* Chooses the tiles, and gives the bytes that the items or their outputs take for each place. */
static size_t choose_tiling(cuda_segments *plan, ups_tuning tuned)
{
    const ups_segmented_plan *segmented = &plan->segmented;
    const ups_operator *op = &segmented->op;
    const size_t read = op->in_size * (op->op == UPS_DOT ? 2 : 1);
    const size_t written = segmented->reduces ? ups_outcome_bytes(op) : op->out_size;
    const bool by_offsets = segmented->by == UPS_OFFSETS;
    const size_t mark = by_offsets ? 0 : segmented->mark.size;
    const size_t items = ups_max(read, written);
    const size_t step = items + mark;
    /* A slice's bits fill a second margin. */
    const size_t margins = 1 + may_survey(segmented);
    const size_t window = by_offsets && segmented->reduces ? WINDOW_BYTES : 0;

    ups_tiling *tiling = &plan->tiling;
    plan->rooms = tuned.ahead + (ups_takes_shares(segmented) ? 0 : tuned.delay) + 1;
    *tiling = ups_tiling_choose(
        (const ups_gpu *)segmented->base.device, op, tuned, UPS_MAX_STRUCT_BYTES,
        (ups_rooms){plan->rooms * margins, plan->rooms * step +
                                               ups_divide_up(plan->rooms * window, UPS_WARP) +
                                               by_offsets});
    const size_t held = HELD_BYTES / ups_max(ups_max(read, mark), tiling->node_bytes / 16);
    tiling->most_rows =
        ups_min(tiling->most_rows, ups_min((ups_max(held, 1) - 1) | 1, LONGEST_RUN));
    plan->room_bytes = tiling->most_rows * (UPS_WARP * step + window) + margins * UPS_SLICE_MARGIN;
    return items;
}

static ups_status init(ups_segmented_plan *segmented, const ups_code *code)
{
    cuda_segments *plan = (cuda_segments *)segmented;
    const ups_gpu *gpu = (const ups_gpu *)segmented->base.device;
    const ups_value_type mark = segmented->mark;
    ups_operator *op = &segmented->op;
    op->cut_words = ups_gives_index(op->op) || op->op == UPS_MEAN ? 2 : 1;
    const ups_tuning tuned = ups_tuning_for(gpu, table_for(segmented));
    const size_t item_bytes = choose_tiling(plan, tuned);
    const ups_tiling *tiling = &plan->tiling;
    ups_plan_summarize(&segmented->base, "; %s, tiles of %zu threads x %zu items",
                       gpu->device.code_path, tiling->threads, tiling->most_rows);

    ups_program program = ups_segmented_program(
        segmented, ups_takes_shares(segmented) ? "segmented/shares.cu" : "segmented/segments.cu",
        code);
    ups_tiling_define(tiling, &program);
    const size_t bits = 8 * ups_max(mark.size, 1);
    ups_text_print(&program.definitions,
                   "#define UPS_MARK_T uint%zu_t\n#define UPS_KEYS_DIFFER ups_differ_%zu\n", bits,
                   bits);
    ups_program_define(&program, "UPS_KEY_INFINITY", ups_infinity_of(mark.type));
    ups_program_define(
        &program, "UPS_MARK_HIGHEST",
        segmented->by == UPS_OFFSETS ? ups_min(ups_type_highest(mark.type), INT64_MAX) : 0);
    ups_program_define(&program, "UPS_BY", segmented->by);
    ups_program_define(&program, "UPS_WINDOW",
                       tiling->most_rows * WINDOW_BYTES / ups_max(mark.size, 1));
    ups_program_define(&program, "UPS_RUN", tiling->most_rows);
    ups_program_define(&program, "UPS_BLOCKS", tuned.blocks_per_processor);
    ups_program_define(&program, "UPS_AHEAD", tuned.ahead);
    ups_program_define(&program, "UPS_DELAY", tuned.delay);
    ups_program_define(&program, "UPS_IN_ROOMS", plan->rooms);
    ups_program_define(&program, "UPS_ROOM_BYTES", plan->room_bytes);
    ups_program_define(&program, "UPS_MARKS_AT",
                       UPS_WARP * tiling->most_rows * item_bytes + 2 * PART_MARGIN);
    UPS_TRY(ups_kernel_load(&plan->kernel, &segmented->base, &program, "ups_segments_kernel",
                            tiling->threads, shared_bytes(plan, plan->rooms)));
    if (may_survey(segmented)) {
        UPS_TRY(
            ups_kernel_beside(&plan->clear, &plan->kernel, &segmented->base, "ups_clear_kernel"));
        UPS_TRY(
            ups_kernel_beside(&plan->survey, &plan->kernel, &segmented->base, "ups_survey_kernel"));
    }
    return ups_scratch_init(&plan->scratch, &segmented->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_segments *plan = (cuda_segments *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_segmented_class ups_segments_cuda = {
    {"segmented", sizeof(cuda_segments), destroy, workspace_size}, init, run};
