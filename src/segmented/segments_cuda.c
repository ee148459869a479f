/* Shapes and launches segments.cu or shares.cu. */
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "segmented/segmented_cuda.h"

_Static_assert(UPS_BY_OFFSETS == UPS_OFFSETS && UPS_BY_HEAD_FLAGS == UPS_HEAD_FLAGS &&
                   UPS_BY_KEYS == UPS_KEYS && UPS_BY_ROWS == UPS_ROWS,
               "the kernel knows the cuts by their numbers");

enum {
    LONGEST_RUN = 31, /* A bit of a mask for each step. */
    HELD_BYTES = 128, /* Of a run's inputs or marks, in registers. */
    MOST_SURVEYORS = 512,
    SURVEYED_BY_THREAD = 8,
    UNSURVEYED_TURNS = 4,
    PART_MARGIN = 32, /* An array's skew in its room, and the rest of its last 16 bytes. */
};

static const ups_tuning for_scans[] = {
    {.chip = 80, .threads = 512, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

static const ups_tuning for_offsets[] = {
    {.chip = 80, .threads = 256, .blocks_per_processor = 2, .ahead = 1, .delay = 1},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

static const ups_tuning for_marks[] = {
    {.chip = 80, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 2},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

static const ups_tuning for_shares[] = {
    {.chip = 80, .threads = 512, .blocks_per_processor = 1, .ahead = 1},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 0},
};

typedef struct cuda_segments {
    ups_segmented_plan segmented;
    ups_kernel kernel, survey;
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
    if (plan->by == UPS_OFFSETS)
        return for_offsets;
    return plan->by == UPS_KEYS || plan->reduces ? for_marks : for_scans;
}

static size_t shared_bytes(const cuda_segments *plan, size_t rooms)
{
    const ups_tiling *tiling = &plan->tiling;
    const size_t places =
        plan->segmented.by == UPS_OFFSETS ? tiling->threads * tiling->most_rows : 0;
    return places + rooms * tiling->threads / UPS_WARP * plan->room_bytes;
}

static size_t tiles_for(const cuda_segments *plan, size_t load)
{
    return load / (plan->tiling.most_rows * plan->tiling.threads) + 1;
}

/* The nodes come first, and then the survey's verdicts and cuts. */
static size_t workspace_size(const ups_plan_base *base, size_t load)
{
    const cuda_segments *plan = (const cuda_segments *)base;
    const size_t tiles = tiles_for(plan, load);
    const size_t slices = tiles * plan->tiling.threads / UPS_WARP;
    const size_t survey = MOST_SURVEYORS * sizeof(uint32_t) + (slices + 1) * sizeof(uint64_t);
    return ups_tiling_scratch(&plan->tiling, tiles) + (may_survey(&plan->segmented) ? survey : 0);
}

static ups_status survey(const cuda_segments *plan, ups_run *run, size_t tiles,
                         ups_segments_launch *own)
{
    const size_t threads = plan->tiling.threads;
    own->verdicts =
        (uint32_t *)(run->launch.exchange.cells + ups_tiling_scratch(&plan->tiling, tiles));
    own->cuts_before = (uint64_t *)(own->verdicts + MOST_SURVEYORS);
    own->surveyors =
        (uint32_t)ups_min(own->common.segments / SURVEYED_BY_THREAD / threads + 1, MOST_SURVEYORS);
    return ups_run_launch(run, &plan->survey, own->surveyors, 0, own);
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
        run->extra_items = own->common.segments = on_host ? *call->segments_at : call->segments;
        if (own->common.segments > call->segments)
            return ups_fail_fault(UPS_FAULT_COUNT);
        return ups_gpu_check_array(run->gpu, "marks", call->marks);
    }
    if (plan->by != UPS_ROWS) {
        UPS_TRY(ups_run_array(run, "marks", call->marks));
        return ups_run_result(run, "found", call->found, sizeof *call->found, &own->found);
    }
    run->extra_items = columns > 0 ? 0 : call->segments;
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
    UPS_TRY(ups_run_claim(&run, call->items.workspace));

    const size_t tiles = tiles_for(plan, run.launch.count + run.extra_items);
    const size_t turns = ups_divide_up(tiles, plan->tiling.most_blocks);
    own.one_each = turns == 1;
    /* Searches stall the pipeline in each turn, and a fault found late would lose the input. */
    if (may_survey(segmented) && (turns > UNSURVEYED_TURNS || call->out == call->items.in))
        UPS_TRY(survey(plan, &run, tiles, &own));
    const size_t blocks = ups_takes_shares(segmented) ? ups_divide_up(tiles, turns)
                                                      : ups_min(tiles, plan->tiling.most_blocks);
    UPS_TRY(ups_run_launch(&run, &plan->kernel, blocks,
                           shared_bytes(plan, own.one_each ? 1 : plan->rooms), &own));
    return ups_run_finish(&run);
}

/* Chooses the tiles, and gives the bytes that the items or their outputs take for each step. */
static size_t choose_tiling(cuda_segments *plan, ups_tuning tuned)
{
    const ups_segmented_plan *segmented = &plan->segmented;
    const ups_operator *op = &segmented->op;
    const size_t read = op->in_size * (op->op == UPS_DOT ? 2 : 1);
    const size_t written = segmented->reduces ? ups_outcome_bytes(op) : op->out_size;
    const bool by_offsets = segmented->by == UPS_OFFSETS;
    const size_t mark = by_offsets ? 0 : segmented->mark.size;
    /* Offsets take the room of the items whose steps they take. Wide ones get a little more. */
    const size_t offsets =
        by_offsets ? sizeof(uint32_t) + (segmented->mark.size > sizeof(uint32_t)) : 0;
    const size_t items = ups_max(ups_max(read, written), offsets);
    const size_t step = items + mark;

    ups_tiling *tiling = &plan->tiling;
    plan->rooms = tuned.ahead + (ups_takes_shares(segmented) ? 0 : tuned.delay) + 1;
    *tiling =
        ups_tiling_choose((const ups_gpu *)segmented->base.device, op, tuned, UPS_MAX_STRUCT_BYTES,
                          (ups_rooms){plan->rooms, plan->rooms * step + by_offsets});
    const size_t held = HELD_BYTES / ups_max(ups_max(read, mark), tiling->node_bytes / 16);
    tiling->most_rows =
        ups_min(tiling->most_rows, ups_min((ups_max(held, 1) - 1) | 1, LONGEST_RUN));
    plan->room_bytes = UPS_WARP * tiling->most_rows * step + UPS_SLICE_MARGIN;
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
    ups_plan_summarize(&segmented->base, "; %s, tiles of %zu threads x %zu steps",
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
    if (may_survey(segmented))
        UPS_TRY(
            ups_kernel_beside(&plan->survey, &plan->kernel, &segmented->base, "ups_survey_kernel"));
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
