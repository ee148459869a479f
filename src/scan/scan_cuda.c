/* Shapes and launches scan.cu. One kernel serves every count: only the length of a run varies. */
#include "cuda/run.h"
#include "runtime/numbers.h"
#include "scan/scan.h"
#include "scan/scan_launch.h"

typedef struct tuning {
    int chip; /* The row serves this chip and later ones. */
    size_t threads;
    size_t blocks_per_processor;
    size_t ahead, delay; /* See tiles.cuh. */
} tuning;

static const tuning tunings[] = {
    {90, 256, 1, 1, 2},
    {80, 256, 1, 1, 1},
    {75, 256, 2, 0, 0},
};

typedef struct cuda_scan {
    ups_scan_plan scan;
    ups_kernel kernel;
    ups_scratch scratch;
    tuning tuned;
    size_t in_rooms, out_rooms;
    size_t row_items; /* One group for each thread. A tile is an odd number of rows. */
    size_t most_rows;
    size_t most_blocks;
    size_t node_bytes;
    size_t turns, once_tiles, once_rows, alone_rows;
} cuda_scan;

static size_t shared_bytes(const cuda_scan *plan, size_t rows, bool one_each)
{
    const ups_operator *op = &plan->scan.op;
    const size_t margins = plan->tuned.threads / UPS_WARP * UPS_SLICE_MARGIN;
    const size_t in_rooms = one_each ? 1 : plan->in_rooms;
    const size_t out_rooms = one_each ? plan->out_rooms > 0 : plan->out_rooms;
    return in_rooms * (rows * plan->row_items * op->in_size + margins) +
           out_rooms * (rows * plan->row_items * op->out_size + margins);
}

/* A short input is spread thinly, a tile to a block. A long one gets the longest tiles. */
static ups_scan_launch shape_for(const cuda_scan *plan, size_t count)
{
    const size_t all_rows = ups_max(ups_divide_up(count, plan->row_items), 1);
    size_t rows = (all_rows <= plan->alone_rows ? all_rows : ups_divide_up(all_rows, plan->once_tiles)) | 1;
    const bool one_each = rows <= plan->once_rows;
    if (!one_each)
        rows = ups_min(ups_divide_up(all_rows, plan->most_blocks * plan->turns) | 1, plan->most_rows);
    return (ups_scan_launch){.tiles = (uint32_t)ups_divide_up(all_rows, rows),
                             .groups = (uint32_t)rows,
                             .one_each = one_each};
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_scan *plan = (const cuda_scan *)base;
    const size_t tiles = ups_divide_up(count, plan->most_rows * plan->row_items);
    return ups_max(tiles, 2048) * plan->node_bytes;
}

static ups_status run(ups_scan_plan *scan, const ups_call *call, void *out, void *total)
{
    cuda_scan *plan = (cuda_scan *)scan;
    ups_sink total_sink;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &scan->base, &plan->scratch, call->stream));
    UPS_TRY(ups_run_operands(&run, &scan->op, call));
    UPS_TRY(ups_run_array(&run, "out", out));
    UPS_TRY(ups_run_result(&run, "total", total, scan->op.out_size, &total_sink));
    UPS_TRY(ups_run_claim(&run, call->workspace));

    ups_scan_launch own = shape_for(plan, run.launch.count);
    own.out = out;
    own.total = total_sink;
    const size_t blocks = own.one_each ? own.tiles : ups_min(own.tiles, plan->most_blocks);
    UPS_TRY(ups_run_launch(&run, &plan->kernel, blocks, shared_bytes(plan, own.groups, own.one_each), &own));
    return ups_run_finish(&run);
}

static void choose_shape(cuda_scan *plan, const ups_gpu *gpu, size_t group)
{
    const ups_operator *op = &plan->scan.op;
    const tuning *row = tunings;
    while (row->chip > gpu->path)
        row++;
    tuning *tuned = &plan->tuned;
    *tuned = (tuning){row->chip, ups_dial("SCAN_THREADS", row->threads),
                      ups_dial("SCAN_BLOCKS", row->blocks_per_processor),
                      ups_dial("SCAN_AHEAD", row->ahead), ups_dial("SCAN_DELAY", row->delay)};
    plan->node_bytes = ups_node_bytes(op);
    const size_t budget = gpu->shared_limit / tuned->blocks_per_processor - 1536 - 16 * plan->node_bytes;

    /* Bulk stores keep their room for one more turn. */
    const size_t storing = gpu->path >= 90;
    const bool shares_rooms = op->out_size == op->in_size;
    plan->in_rooms = tuned->ahead + tuned->delay + 1 + (shares_rooms ? storing : 0);
    plan->out_rooms = shares_rooms ? 0 : 1 + storing;
    plan->row_items = tuned->threads * group;
    while (tuned->threads > UPS_WARP && shared_bytes(plan, 1, false) > budget) {
        tuned->threads /= 2;
        plan->row_items /= 2;
    }
    plan->most_rows = 1;
    while (shared_bytes(plan, plan->most_rows + 2, false) <= budget && plan->most_rows + 2 <= ups_dial("SCAN_ROWS", 99))
        plan->most_rows += 2;
    plan->most_blocks = (size_t)gpu->device.processors * tuned->blocks_per_processor;
    plan->turns = ups_dial("SCAN_TURNS", 1);
    plan->once_tiles = ups_dial("SCAN_ONCE_TILES", (size_t)gpu->device.processors);
    plan->once_rows = ups_dial("SCAN_ONCE_ROWS", plan->most_rows);
    plan->alone_rows = ups_min(ups_dial("SCAN_ALONE_ROWS", 5), plan->most_rows);
}

static ups_status init(ups_scan_plan *scan, const ups_code *code)
{
    cuda_scan *plan = (cuda_scan *)scan;
    const ups_operator *op = &scan->op;
    const size_t group = ups_group_items(ups_max(op->in_size, op->out_size));
    choose_shape(plan, (const ups_gpu *)scan->base.device, group);
    ups_plan_summarize(&scan->base, "; %s, pipelined tiles, %zu threads x up to %zu items",
                       scan->base.device->code_path, plan->tuned.threads, plan->most_rows * group);

    ups_program program = {.main_file = "scan/scan.cu", .code = code};
    ups_operator_define(op, &program);
    ups_program_define(&program, "UPS_EXCLUSIVE", scan->exclusive);
    ups_program_define(&program, "UPS_REVERSE", scan->reverse);
    ups_program_define(&program, "UPS_GROUP", group);
    ups_program_define(&program, "UPS_AHEAD", plan->tuned.ahead);
    ups_program_define(&program, "UPS_DELAY", plan->tuned.delay);
    ups_program_define(&program, "UPS_IN_ROOMS", plan->in_rooms);
    ups_program_define(&program, "UPS_OUT_ROOMS", plan->out_rooms);
    ups_program_define(&program, "UPS_NODE_BYTES", plan->node_bytes);
    UPS_TRY(ups_kernel_load(&plan->kernel, &scan->base, &program, "ups_scan_kernel",
                            plan->tuned.threads, shared_bytes(plan, plan->most_rows, false)));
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
