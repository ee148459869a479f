/* Brings a sparse matrix to a GPU, and launches sparse.cu. */
#include "cuda/run.h"
#include "runtime/numbers.h"
#include "sparse/sparse.h"
#include "sparse/sparse_launch.h"

#include <stdlib.h>
#include <string.h>

enum { THREADS = 128, CUT_THREADS = 1024, BATCH = 8, CUT_BATCH_BYTES = 64 };
/* So few blocks on a multiprocessor leave registers for the batch of a cut. */
enum { FEW_BLOCKS = 6 };
/* Starting a slice takes about as long as this many of its steps. */
enum { STEPS_PER_SLICE = 8 };

typedef struct cuda_sparse {
    ups_sparse sparse;
    ups_kernel rows, cuts, fill;
    ups_scratch scratch;
    void *block;
    uint32_t *shares;
    size_t share_count;
} cuda_sparse;

/* What the analysis needs on the host. */
typedef struct workshop {
    ups_device *cpu;
    void *offsets, *indices, *block;
} workshop;

static void close_workshop(workshop *shop)
{
    free(shop->offsets);
    free(shop->indices);
    free(shop->block);
    ups_device_close(shop->cpu);
}

static ups_status locate(ups_device *device, const char *name, const void *array, ups_place *place)
{
    UPS_ENTER(device);
    return ups_gpu_locate((const ups_gpu *)device, name, array, place);
}

/* Points `*array` at a copy if it is on the GPU. */
static ups_status bring_home(ups_device *device, const char *name, const void **array, size_t bytes,
                             void **copy, ups_stream stream)
{
    ups_place place = UPS_PAGEABLE;
    if (bytes > 0)
        UPS_TRY(locate(device, name, *array, &place));
    if (place != UPS_ON_GPU)
        return UPS_OK;
    *copy = ups_host_alloc(bytes);
    if (!*copy)
        return ups_fail_memory();
    const void *original = *array;
    *array = *copy;
    return ups_download(device, *copy, original, bytes, stream);
}

/* Gives each multiprocessor an equal stretch of the cuts that lie in panels. */
static ups_status share_cuts(cuda_sparse *plan, ups_stream stream)
{
    ups_device *device = plan->sparse.base.device;
    const ups_sliced *matrix = &plan->sparse.layout.matrix;
    const size_t count = ups_min(matrix->cut_slice_count, (size_t)device->processors);
    const size_t bytes = (count + 1) * sizeof *plan->shares;
    plan->share_count = count;
    if (count == 0)
        return UPS_OK;
    uint32_t shares[count + 1];
    const ups_slice_range cuts = {matrix->slices, matrix->loose_slice_count,
                                  matrix->cut_slice_count, STEPS_PER_SLICE};
    for (size_t share = 0; share <= count; share++)
        shares[share] = (uint32_t)ups_first_slice_of(cuts, share, count);
    UPS_TRY(ups_alloc(device, (void **)&plan->shares, bytes));
    plan->sparse.base.scratch_bytes += bytes;
    return ups_upload(device, plan->shares, shares, bytes, stream);
}

static const char *c_name_of(ups_type type)
{
    return ups_is_float(type) ? ups_type_c_name(type)
                              : ups_type_c_name(ups_type_size(type) == 4 ? UPS_U32 : UPS_U64);
}

static ups_status load_kernels(cuda_sparse *plan)
{
    ups_plan_base *base = &plan->sparse.base;
    const ups_pattern *shape = &plan->sparse.shape;
    /* Short rows cannot fill a long batch, so they spend its registers on more warps. */
    const bool is_short = shape->entries <= BATCH * shape->rows;
    size_t batch = is_short ? BATCH / 2 : BATCH;
    size_t blocks = base->item_size == 4 ? (is_short ? 16 : 10) : (is_short ? 12 : 8);
    /* If all slices run at once, the time is the longest one's, so it gets the longest batches. */
    const size_t cut_batch = CUT_BATCH_BYTES / base->item_size;
    const ups_sliced *matrix = &plan->sparse.layout.matrix;
    if (matrix->slice_count - matrix->cut_slice_count <=
        (size_t)base->device->processors * FEW_BLOCKS * (THREADS / UPS_WARP)) {
        batch = cut_batch;
        blocks = FEW_BLOCKS;
    }
    ups_program program = {.main_file = "sparse/sparse.cu"};
    ups_text_print(&program.definitions, "#define UPS_T %s\n#define UPS_ACC_T %s\n",
                   c_name_of(base->out_type), c_name_of(base->accumulator));
    ups_program_define(&program, "UPS_FUSES", base->accumulator != base->out_type);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_BLOCKS", blocks);
    ups_program_define(&program, "UPS_CUT_THREADS", CUT_THREADS);
    ups_program_define(&program, "UPS_BATCH", batch);
    ups_program_define(&program, "UPS_CUT_BATCH", cut_batch);
    UPS_TRY(ups_kernel_load(&plan->rows, base, &program, "ups_sparse_rows_kernel", THREADS, 0));
    UPS_TRY(ups_kernel_beside(&plan->fill, &plan->rows, base, "ups_sparse_fill_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->cuts, &plan->rows, base, "ups_sparse_cuts_kernel"));
    plan->cuts.threads = CUT_THREADS;
    return UPS_OK;
}

static ups_status init(ups_sparse *matrix, ups_pattern pattern, ups_stream stream)
{
    cuda_sparse *plan = (cuda_sparse *)matrix;
    ups_device *device = matrix->base.device;
    ups_layout *layout = &matrix->layout;
    UPS_UNTIL_RETURN(close_workshop) workshop shop = {0};
    UPS_TRY(ups_stream_wait(device, stream));
    UPS_TRY(bring_home(device, "offsets", &pattern.offsets,
                       (pattern.rows + 1) * pattern.offset_size, &shop.offsets, stream));
    UPS_TRY(bring_home(device, "indices", &pattern.indices, pattern.entries * pattern.index_size,
                       &shop.indices, stream));
    UPS_TRY(ups_device_open(&shop.cpu, "cpu"));
    UPS_TRY(ups_analyse(layout, (const ups_cpu *)shop.cpu, &pattern, false));
    shop.block = layout->matrix.slices;

    UPS_TRY(share_cuts(plan, stream));
    UPS_TRY(ups_alloc(device, &plan->block, layout->bytes));
    UPS_TRY(ups_upload(device, plan->block, shop.block, layout->pattern_bytes, stream));
    ups_move_layout(layout, plan->block);
    UPS_TRY(load_kernels(plan));
    return ups_scratch_init(&plan->scratch, &matrix->base);
}

static size_t blocks_for(const ups_kernel *kernel, size_t warps)
{
    return ups_divide_up(warps, kernel->threads / UPS_WARP);
}

static ups_status launch_fill(cuda_sparse *plan, const void *values, ups_stream stream)
{
    const ups_sparse_launch own = {.matrix = plan->sparse.layout.matrix};
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &plan->sparse.base, &plan->scratch, stream));
    run.launch.in = values;
    return ups_run_launch(&run, &plan->fill, blocks_for(&plan->fill, own.matrix.slice_count), 0,
                          &own);
}

static ups_status fill(ups_sparse *matrix, const void *values, ups_stream stream)
{
    ups_device *device = matrix->base.device;
    const size_t bytes = matrix->shape.entries * matrix->shape.value_size;
    if (bytes == 0)
        return UPS_OK;
    ups_place place;
    UPS_TRY(locate(device, "values", values, &place));
    if (place == UPS_ON_GPU)
        return launch_fill((cuda_sparse *)matrix, values, stream);

    void *copy;
    UPS_TRY(ups_stream_wait(device, stream));
    UPS_TRY(ups_alloc(device, &copy, bytes));
    ups_status status = ups_upload(device, copy, values, bytes, stream);
    if (status == UPS_OK)
        status = launch_fill((cuda_sparse *)matrix, copy, stream);
    if (status == UPS_OK)
        status = ups_stream_wait(device, stream);
    ups_free(device, copy);
    return status;
}

/* Leaves `*bits` as they are unless the scale is on the host. */
static ups_status bind_scale(const ups_run *run, const char *name, const void *scale,
                             const void **at, uint64_t *bits)
{
    const void *on_host = NULL;
    UPS_TRY(ups_run_scalar(run, name, scale, at, &on_host));
    if (on_host)
        memcpy(bits, on_host, run->plan->item_size);
    return UPS_OK;
}

static ups_status multiply(ups_sparse *matrix, const ups_sparse_args *args)
{
    cuda_sparse *plan = (cuda_sparse *)matrix;
    const ups_sliced *sliced = &matrix->layout.matrix;
    ups_sparse_launch own = {.matrix = *sliced, .y = args->y, .shares = plan->shares};
    if (matrix->shape.rows == 0)
        return UPS_OK;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &matrix->base, &plan->scratch, args->stream));
    UPS_TRY(ups_gpu_check_array(run.gpu, "y", args->y));
    if (matrix->shape.columns > 0)
        UPS_TRY(ups_gpu_check_array(run.gpu, "x", args->x));
    run.launch.in = args->x;
    ups_type_identity(matrix->base.out_type, UPS_PRODUCT, &own.alpha);
    UPS_TRY(bind_scale(&run, "alpha", args->alpha, &own.alpha_at, &own.alpha));
    UPS_TRY(bind_scale(&run, "beta", args->beta, &own.beta_at, &own.beta));

    if (plan->share_count > 0) {
        UPS_TRY(ups_run_claim(&run, &args->workspace));
        UPS_TRY(ups_run_launch(&run, &plan->cuts, plan->share_count, 0, &own));
    }
    const size_t tasks = (size_t)sliced->long_row_count + sliced->slice_count -
                         sliced->cut_slice_count +
                         ups_divide_up(sliced->empty_word_count, UPS_WARP);
    UPS_TRY(ups_run_launch(&run, &plan->rows, blocks_for(&plan->rows, tasks), 0, &own));
    return plan->share_count > 0 ? ups_run_finish(&run) : UPS_OK;
}

static void destroy(ups_plan_base *base)
{
    cuda_sparse *plan = (cuda_sparse *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_free(base->device, plan->block);
    ups_free(base->device, plan->shares);
    ups_kernel_destroy(&plan->rows, base->device);
}

const ups_sparse_class ups_sparse_cuda = {
    {"sparse", sizeof(cuda_sparse), destroy, ups_sparse_workspace_size}, init, fill, multiply};
