/* Sparse matrices on the CPU. Threads share out parts that have equal numbers of steps. */
#include "cpu/loan.h"
#include "cpu/parts.h"
#include "runtime/numbers.h"
#include "sparse/sparse.h"
#include "sparse/sparse_simd.h"

enum { PARTS_PER_THREAD = 8, SLOWNESS = 8 };
/* Starting and finishing a slice takes about as long as this many of its steps. */
enum { STEPS_PER_SLICE = 3 };

typedef struct job {
    ups_product product;
    const ups_product_loops *loops;
    size_t value_size, parts;
} job;

static size_t first_slice_of(const job *it, size_t part)
{
    const ups_sliced *matrix = &it->product.matrix;
    return ups_first_slice_of(
        (ups_slice_range){matrix->slices, 0, matrix->slice_count, STEPS_PER_SLICE}, part,
        it->parts);
}

static void share(const ups_sparse *matrix, job *it, size_t bytes, ups_part_work *work)
{
    const ups_cpu *cpu = (const ups_cpu *)matrix->base.device;
    /* The whole team wakes in any case, and these bytes take longer than a copy's do. */
    const bool is_shared = ups_cpu_threads_for(cpu, bytes) > 1;
    const size_t threads = is_shared ? (size_t)ups_cpu_threads_for(cpu, SLOWNESS * bytes) : 1;
    const bool helps = threads > 1 && bytes >= UPS_HELPED_BYTES;
    it->parts = threads * (helps ? PARTS_PER_THREAD : 1);
    ups_share_parts(cpu, threads, it->parts, helps, work, it);
}

static void fill_part(void *given, size_t part)
{
    const job *it = given;
    const size_t end = first_slice_of(it, part + 1);
    for (size_t slice = first_slice_of(it, part); slice < end; slice++)
        for (uint32_t lane = 0; lane < UPS_SLICE_LANES; lane++)
            ups_fill_lane(it->product.matrix, (uint32_t)slice, lane, it->product.x, it->value_size);
}

static ups_status fill(ups_sparse *matrix, const void *values, ups_stream stream)
{
    (void)stream;
    job it = {{.matrix = matrix->layout.matrix, .x = values}, NULL, matrix->base.item_size, 0};
    share(matrix, &it, matrix->layout.bytes, fill_part);
    return UPS_OK;
}

static void sum_part(void *given, size_t part)
{
    const job *it = given;
    const size_t words = it->product.matrix.empty_word_count;
    it->loops->sum_slices(&it->product, first_slice_of(it, part), first_slice_of(it, part + 1));
    it->loops->finish_empty_words(&it->product, words * part / it->parts,
                                  words * (part + 1) / it->parts);
}

static void join_part(void *given, size_t part)
{
    const job *it = given;
    const size_t rows = it->product.matrix.long_row_count;
    it->loops->join_long_rows(&it->product, rows * part / it->parts, rows * (part + 1) / it->parts);
}

static const ups_product_loops *loops_for(const ups_plan_base *plan)
{
    const ups_sparse_loops *loops = UPS_AT_LEVEL((const ups_cpu *)plan->device, ups_sparse_loops);
    if (plan->out_type == UPS_F32)
        return plan->accumulator == UPS_F32 ? loops->f32 : loops->f32_in_f64;
    if (plan->out_type == UPS_F64)
        return loops->f64;
    return plan->item_size == sizeof(uint32_t) ? loops->u32 : loops->u64;
}

static ups_status multiply(ups_sparse *matrix, const ups_sparse_args *args)
{
    const ups_layout *layout = &matrix->layout;
    const size_t slot_bytes = ups_sparse_workspace_size(&matrix->base, 0);
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow(&loan, &args->workspace, slot_bytes, args->stream));
    job it = {.product = {layout->matrix, args->y, args->x, args->alpha, args->beta, loan.memory},
              .loops = loops_for(&matrix->base)};
    share(matrix, &it, layout->bytes + matrix->shape.rows * matrix->base.item_size, sum_part);
    if (slot_bytes > 0)
        share(matrix, &it, slot_bytes, join_part);
    return UPS_OK;
}

static ups_status init(ups_sparse *matrix, ups_pattern pattern, ups_stream stream)
{
    (void)stream;
    return ups_analyse(&matrix->layout, (const ups_cpu *)matrix->base.device, &pattern, true);
}

static void destroy(ups_plan_base *base)
{
    free(((ups_sparse *)base)->layout.matrix.slices);
}

const ups_sparse_class ups_sparse_cpu = {
    {"sparse", sizeof(ups_sparse), destroy, ups_sparse_workspace_size}, init, fill, multiply};
