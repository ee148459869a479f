/* Shapes and launches scan.cu. One kernel serves every count: only the length of a run varies. */
#include "cuda/run.h"
#include "runtime/numbers.h"
#include "scan/scan.h"
#include "scan/scan_launch.h"

typedef struct tuning {
    int chip; /* The row serves this chip and later ones. */
    size_t threads;
    size_t tile_bytes; /* Of shared memory. */
    size_t few_tiles;  /* A short input is cut into this many. */
    size_t lead_bytes; /* How far ahead to prefetch. */
} tuning;

static const tuning tunings[] = {
    {90, 256, 36 << 10, 32, 4 << 20},
    {80, 256, 44 << 10, 32, 0},
    {75, 256, 28 << 10, 32, 0},
};

typedef struct cuda_scan {
    ups_scan_plan scan;
    ups_kernel kernel;
    ups_scratch scratch;
    tuning tuned;
    size_t row_items; /* One group for each thread. A tile is an odd number of rows. */
    size_t row_bytes;
    size_t most_rows;
    size_t node_bytes;
} cuda_scan;

static size_t rows_for(const cuda_scan *plan, size_t count)
{
    const size_t rows = ups_divide_up(count, plan->row_items);
    if (rows <= plan->most_rows)
        return rows | 1; /* A single tile has nothing to wait for. */
    return ups_min(ups_divide_up(rows, plan->tuned.few_tiles) | 1, plan->most_rows);
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_scan *plan = (const cuda_scan *)base;
    const size_t tiles =
        ups_max(plan->tuned.few_tiles, ups_divide_up(count, plan->most_rows * plan->row_items));
    return (tiles + tiles / (UPS_WARP - 1)) * plan->node_bytes; /* The levels of the tree. */
}

static ups_status run(ups_scan_plan *scan, const ups_call *call, void *out, void *total)
{
    cuda_scan *plan = (cuda_scan *)scan;
    ups_scan_launch own = {.out = out};
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &scan->base, &plan->scratch, call->stream));
    UPS_TRY(ups_run_operands(&run, &scan->op, call));
    UPS_TRY(ups_run_array(&run, "out", out));
    UPS_TRY(ups_run_result(&run, "total", total, scan->op.out_size, &own.total));
    UPS_TRY(ups_run_claim(&run, call->workspace));

    const size_t rows = rows_for(plan, run.launch.count);
    const size_t tile_items = rows * plan->row_items;
    const size_t tiles = ups_max(ups_divide_up(run.launch.count, tile_items), 1);
    const size_t lead = plan->tuned.lead_bytes / (rows * plan->row_bytes);
    own.groups = (uint32_t)rows;
    own.lead = tiles > 4 * lead ? (uint32_t)lead : 0;
    UPS_TRY(ups_run_launch(&run, &plan->kernel, tiles, rows * plan->row_bytes, &own));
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
                      ups_dial("SCAN_TILE_BYTES", row->tile_bytes),
                      ups_dial("SCAN_FEW_TILES", row->few_tiles),
                      ups_dial("SCAN_LEAD_BYTES", row->lead_bytes)};

    const size_t staged_size = op->in_size + (op->out_size == op->in_size ? 0 : op->out_size);
    while (tuned->threads > 2 * UPS_WARP && tuned->threads * group * staged_size > tuned->tile_bytes)
        tuned->threads /= 2;
    plan->row_items = tuned->threads * group;
    plan->row_bytes = plan->row_items * staged_size;
    plan->node_bytes = ups_node_bytes(op);

    /* Wide accumulators get longer tiles, as far as they fit, to keep scratch under 1% of input. */
    const size_t thrifty_rows = ups_divide_up(240 * plan->node_bytes, plan->row_items * op->in_size);
    const size_t fitting_rows = (gpu->shared_limit - (8 << 10)) / plan->row_bytes;
    const size_t rows =
        ups_min(ups_max(tuned->tile_bytes / plan->row_bytes, thrifty_rows | 1), fitting_rows);
    plan->most_rows = (rows - 1) | 1;
}

static ups_status init(ups_scan_plan *scan, const ups_code *code)
{
    cuda_scan *plan = (cuda_scan *)scan;
    const ups_operator *op = &scan->op;
    const size_t group = ups_group_items(ups_max(op->in_size, op->out_size));
    choose_shape(plan, (const ups_gpu *)scan->base.device, group);
    ups_plan_summarize(&scan->base, "; %s, tree of tiles, %zu threads x up to %zu items",
                       scan->base.device->code_path, plan->tuned.threads, plan->most_rows * group);

    ups_program program = {.main_file = "scan/scan.cu", .code = code};
    ups_operator_define(op, &program);
    ups_program_define(&program, "UPS_EXCLUSIVE", scan->exclusive);
    ups_program_define(&program, "UPS_REVERSE", scan->reverse);
    ups_program_define(&program, "UPS_GROUP", group);
    ups_program_define(&program, "UPS_HINTS", ups_dial("HINTS", 0));
    ups_program_define(&program, "UPS_BACKOFF", ups_dial("BACKOFF", 0));
    ups_program_define(&program, "UPS_NODE_BYTES", plan->node_bytes);
    UPS_TRY(ups_kernel_load(&plan->kernel, &scan->base, &program, "ups_scan_kernel",
                            plan->tuned.threads, plan->most_rows * plan->row_bytes));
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
