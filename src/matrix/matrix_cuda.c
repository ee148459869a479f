/* A matrix on a GPU: its program, its layout, copies in and out, and sampling. */
#include "matrix/matrix_cuda.h"

#include "cuda/tiling.h"
#include "runtime/numbers.h"

#include <stdlib.h>

enum {
    THREADS = UPS_MATRIX_THREADS,
    TEXTURE_ALIGNMENT = 512,
    LINE_BYTES = 128,
    STAGE_BYTES = 1 << 20,
    LONG_ROW_BYTES = 64 << 10, /* Worth a transfer of its own. */
};

/* Rows start on cache lines where that costs little memory. */
static size_t pitch_for(const ups_matrix *matrix, size_t rows, size_t columns)
{
    const ups_cuda_matrix *plan = (const ups_cuda_matrix *)matrix;
    const size_t size = matrix->item.size;
    size_t alignment = columns * size >= 32 * LINE_BYTES ? LINE_BYTES : plan->group * size;
    if (ups_fits_texture(plan, rows, columns))
        alignment = ups_max(alignment, plan->pitch_alignment);
    return ups_round_up(columns, alignment / size);
}

static ups_status clear(ups_matrix *matrix, void *memory, size_t bytes, ups_stream stream)
{
    UPS_ENTER(matrix->base.device);
    return UPS_CU(MemsetD8Async, (CUdeviceptr)memory, 0, bytes, stream);
}

static ups_status transfer(const ups_run *run, void *to, const void *from, size_t bytes)
{
    return UPS_CU(MemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, run->stream);
}

static void free_stage(void **memory)
{
    free(*memory);
}

/* A transfer of many short rows is slow, so the host gives them their padding, or takes it off. */
static ups_status copy_staged(const ups_run *run, ups_copying job, bool stores, size_t size)
{
    const ups_panel own = stores ? job.to : job.from;
    const size_t most_rows = ups_min(STAGE_BYTES / (own.pitch * size), own.rows);
    UPS_UNTIL_RETURN(free_stage) void *memory = calloc(most_rows, own.pitch * size);
    if (!memory)
        return ups_fail_memory();
    for (size_t first = 0; first < own.rows; first += most_rows) {
        const size_t rows = ups_min(most_rows, own.rows - first);
        const ups_panel stage = {memory, rows, own.columns, own.pitch};
        const ups_panel to = ups_rows_of(job.to, first, rows, size);
        const ups_panel from = ups_rows_of(job.from, first, rows, size);
        if (stores)
            ups_copy_rows((ups_copying){stage, from}, size);
        UPS_TRY(transfer(run, stores ? to.items : memory, stores ? memory : from.items,
                         rows * own.pitch * size));
        UPS_TRY(UPS_CU(StreamSynchronize, run->stream));
        if (!stores)
            ups_copy_rows((ups_copying){to, stage}, size);
    }
    return UPS_OK;
}

static ups_status copy(ups_matrix *matrix, ups_copying job, bool stores, ups_stream stream)
{
    ups_cuda_matrix *plan = (ups_cuda_matrix *)matrix;
    const size_t size = matrix->item.size;
    const size_t count = job.to.rows * job.to.columns;
    const char *name = stores ? "items" : "out";
    ups_place place;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &matrix->base, &plan->scratch, stream));
    UPS_TRY(ups_gpu_locate(run.gpu, name, stores ? job.from.items : job.to.items, &place));
    if (place != UPS_ON_GPU && run.capture)
        return ups_fail(
            UPS_ERROR_CAPTURE,
            "`%s` is on the host, so the call cannot be captured; give it device memory", name);

    if (ups_is_compact(job.to) && ups_is_compact(job.from)) {
        UPS_TRY(transfer(&run, job.to.items, job.from.items, count * size));
    } else if (place == UPS_ON_GPU) {
        const size_t most_blocks = 64 * (size_t)run.gpu->device.processors;
        return ups_run_launch(&run, &plan->copy,
                              ups_min(ups_divide_up(count, THREADS), most_blocks), 0, &job);
    } else if (job.to.columns * size < LONG_ROW_BYTES) {
        UPS_TRY(UPS_CU(StreamSynchronize, stream)); /* Queued work may write pinned items. */
        return copy_staged(&run, job, stores, size);
    } else {
        for (size_t row = 0; row < job.to.rows; row++)
            UPS_TRY(transfer(&run, ups_rows_of(job.to, row, 1, size).items,
                             ups_rows_of(job.from, row, 1, size).items, job.to.columns * size));
    }
    return place == UPS_ON_GPU ? UPS_OK : UPS_CU(StreamSynchronize, stream);
}

static ups_status move(ups_matrix *matrix, ups_panel panel)
{
    ups_cuda_matrix *plan = (ups_cuda_matrix *)matrix;
    const size_t capacity = matrix->base.capacity;
    UPS_ENTER(matrix->base.device);
    ups_lock(&plan->scratch.lanes_lock);
    const ups_status status =
        ups_scratch_grow(&plan->scratch, &matrix->base, panel.rows * panel.columns);
    ups_unlock(&plan->scratch.lanes_lock);
    matrix->base.capacity = capacity;
    return status == UPS_OK ? ups_textures_replace(plan, panel) : status;
}

static ups_status sample(ups_matrix *matrix, ups_sampling *job, const ups_sample_args *args)
{
    ups_cuda_matrix *plan = (ups_cuda_matrix *)matrix;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &matrix->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "rows", job->rows));
    UPS_TRY(ups_run_array(&run, "columns", job->columns));
    UPS_TRY(ups_run_array(&run, "out", job->out));
    if (args->filter == UPS_HARDWARE_BILINEAR)
        job->texture = plan->textures.by_edges[UPS_CLAMP][UPS_CLAMP].blends;
    const size_t blocks = ups_divide_up(ups_max(run.launch.count, 1), THREADS * plan->samples);
    return ups_run_launch(&run, job->fetches ? &plan->fetch : &plan->sample, blocks, 0, job);
}

static ups_status init(ups_matrix *matrix)
{
    ups_cuda_matrix *plan = (ups_cuda_matrix *)matrix;
    ups_plan_base *base = &matrix->base;
    ups_program program = {.main_file = "matrix/matrix.cu"};
    plan->samples = ups_dial("MATRIX_SAMPLES", 2);
    ups_text_print(&program.definitions, "#define UPS_ITEM_T %s\n#define UPS_BITS_T uint%zu_t\n",
                   ups_type_c_name(matrix->item.type), 8 * matrix->item.size);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_SAMPLES", plan->samples);
    ups_program_define(&program, "UPS_BLEND_SCALE", (size_t)ups_blend_scale(matrix->item.type));
    ups_product_init(plan, &program);
    ups_plan_summarize(base, ", %d threads x %zu loads of %zu items", THREADS, plan->loads,
                       plan->group);

    UPS_TRY(ups_kernel_load(&plan->copy, base, &program, "ups_matrix_copy_kernel", THREADS, 0));
    UPS_TRY(ups_kernel_beside(&plan->fetch, &plan->copy, base, "ups_matrix_fetch_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->sample, &plan->copy, base, "ups_matrix_sample_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->rows, &plan->copy, base, "ups_matrix_rows_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->columns, &plan->copy, base, "ups_matrix_columns_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->gather, &plan->copy, base, "ups_matrix_gather_kernel"));
    UPS_ENTER(base->device);
    UPS_TRY(ups_textures_init(plan));
    return ups_scratch_init(&plan->scratch, base);
}

static void destroy(ups_plan_base *base)
{
    ups_cuda_matrix *plan = (ups_cuda_matrix *)base;
    ups_scratch_destroy(&plan->scratch, base);
    UPS_UNTIL_RETURN(ups_gpu_leave) ups_entry entry = {0};
    if (ups_gpu_enter((const ups_gpu *)base->device, &entry) == UPS_OK)
        ups_textures_replace(plan, (ups_panel){0});
    ups_kernel_destroy(&plan->copy, base->device);
}

const ups_matrix_class ups_matrix_cuda = {
    .plan = {"matrix", sizeof(ups_cuda_matrix), destroy, ups_product_scratch},
    .init = init,
    .alignment = TEXTURE_ALIGNMENT,
    .pitch_for = pitch_for,
    .clear = clear,
    .copy = copy,
    .move = move,
    .texture = ups_textures_give,
    .sample = sample,
    .multiply = ups_product_run,
};
