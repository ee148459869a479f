/* Shapes and launches the kernels of product.cuh. */
#include "matrix/matrix_cuda.h"

#include "cuda/tiling.h"
#include "runtime/numbers.h"

enum {
    THREADS = UPS_MATRIX_THREADS,
    WARP_BITS = 5,
    BLOCK_BITS = 8,
    LEAST_SHARE = 8192,    /* Of items, for a block with a stretch. */
    WORTH_SPLITTING = 4,   /* So many shares in one block take longer than a second launch. */
    MOST_SPLIT_TILE = 128, /* Outputs of a block with a stretch: a warp's width of groups. */
};

void ups_product_init(ups_cuda_matrix *plan, ups_program *program)
{
    const ups_plan_base *base = &plan->matrix.base;
    const size_t processors = (size_t)base->device->processors;
    plan->group = ups_min(4, 16 / plan->matrix.item.size);
    plan->thread_rows = ups_dial("MATRIX_ROWS", 4);
    plan->loads = ups_dial("MATRIX_LOADS", 8);
    plan->enough_blocks = ups_dial("MATRIX_ENOUGH", 16) * processors;
    plan->most_blocks = ups_dial("MATRIX_BLOCKS", 4) * processors;
    plan->by_texture = plan->matrix.item.type == UPS_F32 && ups_dial("MATRIX_TEXTURE", 0);
    ups_text_print(&program->definitions, "#define UPS_SUM_T %s\n",
                   ups_type_c_name(base->accumulator));
    ups_program_define(program, "UPS_GROUP", plan->group);
    ups_program_define(program, "UPS_ROWS", plan->thread_rows);
    ups_program_define(program, "UPS_LOADS", plan->loads);
    ups_program_define(program, "UPS_BY_TEXTURE", plan->by_texture);
}

static size_t split_blocks_for(const ups_cuda_matrix *plan, size_t count)
{
    return count > WORTH_SPLITTING * LEAST_SHARE ? ups_min(count / LEAST_SHARE, plan->most_blocks)
                                                 : 0;
}

size_t ups_product_scratch(const ups_plan_base *base, size_t count)
{
    return split_blocks_for((const ups_cuda_matrix *)base, count) * MOST_SPLIT_TILE *
           ups_type_size(base->accumulator);
}

/* Of the fewest lanes, up to 2^most, that cover `count`. */
static uint32_t bits_for(size_t count, uint32_t most)
{
    uint32_t bits = 0;
    while (bits < most && (size_t)1 << bits < count)
        bits++;
    return bits;
}

static size_t tile_outputs(const ups_cuda_matrix *plan, const ups_product *job)
{
    return job->transpose ? plan->group << job->lane_bits
                          : plan->thread_rows * THREADS >> job->lane_bits;
}

static size_t tiles_of(const ups_cuda_matrix *plan, const ups_product *job)
{
    return ups_divide_up(job->outputs, tile_outputs(plan, job));
}

/* Short lines add up cheaply, and long ones make more blocks. */
static void shape_along(const ups_cuda_matrix *plan, ups_product *job, size_t groups)
{
    const size_t steps = ups_divide_up(groups, plan->loads / plan->thread_rows);
    job->lane_bits = (uint32_t)ups_max(bits_for(groups, 2), bits_for(steps / 2, WARP_BITS));
    while (job->lane_bits < bits_for(steps, BLOCK_BITS) &&
           tiles_of(plan, job) < plan->enough_blocks)
        job->lane_bits++;
}

/* Here short lines make more blocks. They are worth it where they save a second launch. */
static void shape_down(const ups_cuda_matrix *plan, ups_product *job, size_t groups)
{
    const size_t processors = (size_t)plan->matrix.base.device->processors;
    job->lane_bits = bits_for(groups, BLOCK_BITS);
    while (job->lane_bits > WARP_BITS && tiles_of(plan, job) < plan->enough_blocks &&
           job->depth > (plan->loads * THREADS >> job->lane_bits))
        job->lane_bits--;
    ups_product narrow = *job;
    while (narrow.lane_bits > 1 && 4 * tiles_of(plan, &narrow) < 3 * processors &&
           job->depth > (plan->loads * THREADS >> narrow.lane_bits))
        narrow.lane_bits--;
    if (tile_outputs(plan, &narrow) * job->depth <= WORTH_SPLITTING * LEAST_SHARE)
        *job = narrow;
}

static void shape(const ups_cuda_matrix *plan, ups_product *job)
{
    const size_t groups = ups_divide_up(job->matrix.columns, plan->group);
    (job->transpose ? shape_down : shape_along)(plan, job, groups);
    job->splits = 1;
    job->stretch = job->depth;
    const size_t tile = tile_outputs(plan, job);
    if (tile > MOST_SPLIT_TILE ||
        ups_min(tile, job->outputs) * job->depth <= WORTH_SPLITTING * LEAST_SHARE)
        return;
    const size_t splits = split_blocks_for(plan, job->outputs * job->depth) / tiles_of(plan, job);
    const size_t step = job->transpose
                            ? plan->loads * THREADS >> job->lane_bits
                            : plan->loads / plan->thread_rows * plan->group << job->lane_bits;
    job->stretch = ups_round_up(ups_divide_up(job->depth, ups_max(splits, 1)), step);
    job->splits = ups_divide_up(job->depth, job->stretch);
}

ups_status ups_product_run(ups_matrix *matrix, ups_product *job, const ups_matrix_args *args)
{
    ups_cuda_matrix *plan = (ups_cuda_matrix *)matrix;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &matrix->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, job->outputs * job->depth, NULL));
    UPS_TRY(ups_run_array(&run, "x", job->x));
    UPS_TRY(ups_gpu_check_array(run.gpu, "y", job->y));
    const void *alpha = NULL;
    const void *beta = NULL;
    UPS_TRY(ups_run_scalar(&run, "alpha", args->alpha, &job->alpha_at, &alpha));
    UPS_TRY(ups_run_scalar(&run, "beta", args->beta, &job->beta_at, &beta));
    job->alpha = ups_factor(alpha, job->wide, job->alpha);
    job->beta = ups_factor(beta, job->wide, job->beta);
    job->texture = plan->textures.groups;
    shape(plan, job);
    const ups_kernel *kernel = job->transpose ? &plan->columns : &plan->rows;
    if (job->splits == 1)
        return ups_run_launch(&run, kernel, tiles_of(plan, job), 0, job);

    UPS_TRY(ups_run_claim(&run, &(ups_workspace){0}));
    job->partials = run.launch.exchange.cells;
    UPS_TRY(ups_run_launch(&run, kernel, tiles_of(plan, job) * job->splits, 0, job));
    job->lane_bits = bits_for(job->splits / 8, WARP_BITS);
    UPS_TRY(ups_run_launch(&run, &plan->gather,
                           ups_divide_up(job->outputs << job->lane_bits, THREADS), 0, job));
    return ups_run_finish(&run);
}
