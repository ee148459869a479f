/* A matrix on the CPU: its layout, copies in and out, and sampling. */
#include "matrix/matrix_simd.h"

#include "cpu/parts.h"
#include "runtime/numbers.h"

enum {
    LINE_BYTES = 64,
    COPY_PART_BYTES = 256 << 10,
    SAMPLES_IN_PART = 2048,
    BYTES_PER_SAMPLE = 32, /* A sample takes about as long as moving this many does. */
};

/* Long rows start on cache lines, an odd number apart, so that a column spreads over the cache. */
static size_t pitch_for(const ups_matrix *matrix, size_t rows, size_t columns)
{
    const size_t lines = ups_divide_up(columns * matrix->item.size, LINE_BYTES);
    return rows > 1 && lines >= 16 ? (lines | 1) * LINE_BYTES / matrix->item.size : columns;
}

static ups_status clear(ups_matrix *matrix, void *memory, size_t bytes, ups_stream stream)
{
    (void)matrix, (void)stream;
    memset(memory, 0, bytes);
    return UPS_OK;
}

typedef struct cpu_copying {
    ups_copying job;
    size_t item_size, rows_in_part;
} cpu_copying;

static void copy_part(void *given, size_t part)
{
    const cpu_copying *work = given;
    const size_t size = work->item_size;
    const size_t first = part * work->rows_in_part;
    const size_t rows = ups_min(work->rows_in_part, work->job.to.rows - first);
    ups_copy_rows((ups_copying){ups_rows_of(work->job.to, first, rows, size),
                                ups_rows_of(work->job.from, first, rows, size)},
                  size);
}

static ups_status copy(ups_matrix *matrix, ups_copying job, bool stores, ups_stream stream)
{
    (void)stores, (void)stream;
    const ups_cpu *cpu = (const ups_cpu *)matrix->base.device;
    const size_t row_bytes = job.to.columns * matrix->item.size;
    cpu_copying work = {job, matrix->item.size, ups_divide_up(COPY_PART_BYTES, row_bytes)};
    ups_share_parts(cpu, (size_t)ups_cpu_threads_for(cpu, job.to.rows * row_bytes),
                    ups_divide_up(job.to.rows, work.rows_in_part), false, copy_part, &work);
    return UPS_OK;
}

typedef struct cpu_sampling {
    const ups_matrix *matrix;
    const ups_sampling *job;
    const ups_sample_loops *loops;
    size_t count;
} cpu_sampling;

static void sample_part(void *given, size_t part)
{
    const cpu_sampling *work = given;
    const size_t first = part * SAMPLES_IN_PART;
    (work->job->fetches ? work->loops->fetch : work->loops->sample)(
        work->matrix, work->job, first, ups_min(SAMPLES_IN_PART, work->count - first));
}

static ups_status sample(ups_matrix *matrix, ups_sampling *job, const ups_sample_args *args)
{
    const ups_cpu *cpu = (const ups_cpu *)matrix->base.device;
    cpu_sampling work = {matrix, job, UPS_AT_LEVEL(cpu, ups_sample_loops), 0};
    UPS_TRY(ups_cpu_count(&work.count, args->count, args->count_at));
    const size_t bytes = work.count * BYTES_PER_SAMPLE;
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, bytes);
    ups_share_parts(cpu, threads, ups_divide_up(work.count, SAMPLES_IN_PART),
                    bytes >= threads * UPS_HELPED_BYTES, sample_part, &work);
    return UPS_OK;
}

static ups_status refuse_texture(ups_matrix *matrix, ups_texture *texture, ups_edge row_edge,
                                 ups_edge column_edge)
{
    (void)matrix, (void)texture, (void)row_edge, (void)column_edge;
    return ups_fail(UPS_ERROR_UNAVAILABLE,
                    "the CPU has no textures; ups_matrix_describe gives the matrix's plain memory");
}

static void destroy(ups_plan_base *base)
{
    ups_free(base->device, ((ups_matrix *)base)->storage.memory);
}

const ups_matrix_class ups_matrix_cpu = {
    .plan = {"matrix", sizeof(ups_matrix), destroy, NULL},
    .alignment = LINE_BYTES,
    .pitch_for = pitch_for,
    .clear = clear,
    .copy = copy,
    .texture = refuse_texture,
    .sample = sample,
    .multiply = ups_multiply_on_cpu,
};
