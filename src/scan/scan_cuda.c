/* Shapes and launches scan.cu. One kernel serves every count: only the length of a run varies. */
#include "cuda/run.h"
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "scan/scan.h"
#include "scan/scan_launch.h"

static const ups_tuning tunings[] = {
    {.chip = 90, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 2},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

typedef struct cuda_scan {
    ups_scan_plan scan;
    ups_kernel kernel;
    ups_scratch scratch;
    ups_tiling tiling;
    ups_rooms rooms;       /* Of a block that takes tile after tile. */
    ups_rooms single_room; /* Of a block that takes one. */
    size_t single_rows;    /* The most for which that is the quicker way. */
    size_t single_blocks;
} cuda_scan;

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_scan *plan = (const cuda_scan *)base;
    const size_t tiles = ups_tiling_longest_tiles(&plan->tiling, count);
    return ups_tiling_scratch(&plan->tiling, ups_max(tiles, plan->single_blocks));
}

static ups_status run(ups_scan_plan *scan, const ups_call *call, void *out, void *total)
{
    cuda_scan *plan = (cuda_scan *)scan;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &scan->base, &plan->scratch, call->stream));
    UPS_TRY(ups_run_operands(&run, &scan->op, call));
    UPS_TRY(ups_run_array(&run, "out", out));
    ups_scan_launch own = {.out = out, .first_index = call->first_index};
    if (call->carries) {
        UPS_TRY(ups_run_array(&run, "carry", call->initial));
        own.carry = call->initial;
        run.launch.initial_at = NULL;
        run.initial = &scan->op.identity;
    }
    UPS_TRY(ups_run_result(&run, "total", total, scan->op.out_size, &own.total));
    UPS_TRY(ups_run_claim(&run, call->workspace));

    const ups_tiling *tiling = &plan->tiling;
    const size_t count = run.launch.count;
    const size_t rows =
        ups_tiling_spread(tiling, ups_tiling_all_rows(tiling, count), plan->single_blocks);
    own.shape = ups_tiling_shape(tiling, rows, plan->single_rows);
    const ups_rooms rooms = own.shape.one_each ? plan->single_room : plan->rooms;
    UPS_TRY(ups_run_launch(&run, &plan->kernel, ups_tiling_blocks(tiling, own.shape, count),
                           ups_tiling_shared_bytes(tiling, own.shape.groups, rooms), &own));
    return ups_run_finish(&run);
}

static ups_rooms rooms_for(const ups_operator *op, size_t in_rooms, size_t out_rooms)
{
    return (ups_rooms){in_rooms + out_rooms, in_rooms * op->in_size + out_rooms * op->out_size};
}

static ups_status init(ups_scan_plan *scan, const ups_code *code)
{
    cuda_scan *plan = (cuda_scan *)scan;
    const ups_gpu *gpu = (const ups_gpu *)scan->base.device;
    const ups_operator *op = &scan->op;
    const size_t widest_item = ups_max(op->in_size, op->out_size);
    ups_tuning tuned = ups_tuning_for(gpu, tunings);
    if (widest_item <= 2)
        tuned.threads += tuned.threads / 2; /* Narrow items take more work for their bytes. */

    /* A bulk store keeps its room for one more turn. */
    const size_t storing = gpu->path >= 90;
    const bool shares_rooms = op->out_size == op->in_size;
    const size_t in_rooms = tuned.ahead + tuned.delay + 1 + (shares_rooms ? storing : 0);
    const size_t out_rooms = shares_rooms ? 0 : 1 + storing;
    plan->rooms = rooms_for(op, in_rooms, out_rooms);
    plan->single_room = rooms_for(op, 1, !shares_rooms);
    plan->tiling = ups_tiling_choose(gpu, op, tuned, widest_item, plan->rooms);
    const ups_tiling *tiling = &plan->tiling;
    const size_t most_shared = ups_tiling_shared_bytes(tiling, tiling->most_rows, plan->rooms);
    plan->single_rows = tiling->most_rows + tiling->most_rows / 4;
    while (ups_tiling_shared_bytes(tiling, plan->single_rows, plan->single_room) > most_shared)
        plan->single_rows--;
    plan->single_blocks = ups_min(2 * (size_t)gpu->device.processors, tiling->threads);
    ups_plan_summarize(&scan->base, "; %s, pipelined tiles of %zu threads x up to %zu items",
                       gpu->device.code_path, tiling->threads, tiling->most_rows * tiling->group);

    ups_program program = {.main_file = "scan/scan.cu", .code = code};
    ups_operator_define(op, &program);
    ups_tiling_define(tiling, &program);
    ups_program_define(&program, "UPS_EXCLUSIVE", scan->exclusive);
    ups_program_define(&program, "UPS_REVERSE", scan->reverse);
    ups_program_define(&program, "UPS_AHEAD", tuned.ahead);
    ups_program_define(&program, "UPS_DELAY", tuned.delay);
    ups_program_define(&program, "UPS_IN_ROOMS", in_rooms);
    ups_program_define(&program, "UPS_OUT_ROOMS", out_rooms);
    UPS_TRY(ups_kernel_load(&plan->kernel, &scan->base, &program, "ups_scan_kernel",
                            tiling->threads, most_shared));
    return ups_scratch_init(&plan->scratch, &scan->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_scan *plan = (cuda_scan *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_scan_class ups_scan_cuda = {
    {"scan", sizeof(cuda_scan), destroy, workspace_size}, init, run};
