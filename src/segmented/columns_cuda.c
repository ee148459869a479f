/* Shapes and launches columns.cu. */
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "segmented/segmented_cuda.h"

enum {
    MOST_THREADS = 512,
    SHARED_BYTES = 16 << 10,
    LONGEST_RUN = 16,
    HELD_BYTES = 64,
    BLOCKS_PER_PROCESSOR = 2,
    LEAST_BANDS = 4, /* Fewer do not repay a second launch. */
};

typedef struct cuda_columns {
    ups_segmented_plan segmented;
    ups_kernel kernel;
    ups_scratch scratch;
    size_t run, full_blocks;
} cuda_columns;

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_columns *plan = (const cuda_columns *)base;
    return ups_min(count / ups_least_band_rows(&plan->segmented.op) + 1,
                   plan->full_blocks * UPS_WARP) *
           ups_round_up(ups_partial_bytes(&plan->segmented.op), UPS_CELL_BYTES);
}

static void shape(const cuda_columns *plan, ups_columns_launch *own)
{
    const size_t threads = plan->kernel.threads;
    const size_t columns = own->common.segments;
    const size_t rows = own->common.rows;
    size_t width = 1;
    while (width < ups_min(columns, UPS_WARP))
        width *= 2;
    /* Wider strips share less, where that leaves enough blocks, or rows are too few to share. */
    while (width < ups_min(columns, threads) &&
           (columns / width >= 4 * plan->full_blocks || threads / width * plan->run >= 2 * rows))
        width *= 2;
    own->width = (uint32_t)width;
    own->strips = (uint32_t)ups_divide_up(columns, width);

    const size_t step = ups_max(threads / width, 1) * plan->run;
    size_t bands = ups_min(plan->full_blocks / ups_max(own->strips, 1),
                           rows / ups_max(step, ups_least_band_rows(&plan->segmented.op)));
    bands = bands >= LEAST_BANDS && width <= UPS_WARP ? bands : 1;
    own->band_rows = ups_round_up(ups_max(ups_divide_up(rows, bands), 1), step);
    own->bands = (uint32_t)ups_max(ups_divide_up(rows, own->band_rows), 1);
}

static ups_status run(ups_segmented_plan *segmented, const ups_segmented_call *call)
{
    cuda_columns *plan = (cuda_columns *)segmented;
    ups_columns_launch own = {0};
    UPS_RUN(run);
    UPS_TRY(ups_segmented_begin(&run, segmented, &plan->scratch, call, &own.common));
    shape(plan, &own);
    if (own.bands == 1)
        return ups_run_launch(&run, &plan->kernel, own.strips, 0, &own);

    UPS_TRY(ups_run_claim(&run, call->items.workspace));
    own.band_totals = run.launch.exchange.cells;
    own.totals_bands = true;
    const size_t blocks = (size_t)own.strips * own.bands;
    UPS_TRY(ups_run_launch(&run, &plan->kernel, blocks, 0, &own));
    own.totals_bands = false;
    UPS_TRY(ups_run_launch(&run, &plan->kernel, segmented->reduces ? own.strips : blocks, 0, &own));
    return ups_run_finish(&run);
}

static ups_status init(ups_segmented_plan *segmented, const ups_code *code)
{
    cuda_columns *plan = (cuda_columns *)segmented;
    const ups_device *device = segmented->base.device;
    const ups_operator *op = &segmented->op;
    const size_t partial_bytes = ups_partial_bytes(op);
    ups_tiling tiling = {.threads = MOST_THREADS,
                         .group = 1,
                         .node_bytes = UPS_CELLS_FOR(partial_bytes) * UPS_CELL_BYTES};
    while (tiling.threads * partial_bytes > SHARED_BYTES)
        tiling.threads /= 2;
    plan->run =
        ups_min(ups_max(HELD_BYTES / ups_max(op->in_size, partial_bytes / 2), 1), LONGEST_RUN);
    plan->full_blocks = BLOCKS_PER_PROCESSOR * (size_t)device->processors;
    ups_plan_summarize(&segmented->base, "; %s, strips of %zu threads x %zu rows",
                       device->code_path, tiling.threads, plan->run);

    ups_program program = ups_segmented_program(segmented, "segmented/columns.cu", code);
    ups_tiling_define(&tiling, &program);
    ups_program_define(&program, "UPS_RUN", plan->run);
    UPS_TRY(ups_kernel_load(&plan->kernel, &segmented->base, &program, "ups_columns_kernel",
                            tiling.threads, 0));
    return ups_scratch_init(&plan->scratch, &segmented->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_columns *plan = (cuda_columns *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_segmented_class ups_columns_cuda = {
    {"segmented", sizeof(cuda_columns), destroy, workspace_size}, init, run};
