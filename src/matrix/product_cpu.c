/*
 * A product on the CPU. A part is some outputs and a stretch of their sums. The stretches depend on
 * the shape alone, and how the outputs are shared out changes no sum.
 */
#include "matrix/matrix_simd.h"

#include "cpu/loan.h"
#include "cpu/parts.h"
#include "runtime/numbers.h"

enum {
    CHUNK = 2048,    /* Sums or factors that stay in the first cache. */
    CONVERTED = 256, /* Columns that are converted at once. */
    ENOUGH_PARTS = 64,
    LEAST_PART_BYTES = 128 << 10,
};

typedef struct cpu_product {
    const ups_product *job;
    const ups_level *level;
    const ups_matrix_loops *loops;
    ups_product_loop *loop;
    ups_value_type item;
    ups_type sum_type;
    size_t sum_size;
    bool converts;
    size_t tile, tiles; /* Outputs in a part, and the parts of one stretch. */
} cpu_product;

typedef struct chunk {
    _Alignas(64) double room[CHUNK + 8];
} chunk;

static void add_converted(const cpu_product *work, char *sums, ups_panel panel, const char *factors)
{
    _Static_assert(UPS_ROWS_AT_ONCE * CONVERTED <= CHUNK, "the rows fit a chunk");
    const bool down = work->job->transpose;
    const size_t size = work->sum_size;
    chunk items;
    for (size_t row = 0; row < panel.rows; row += UPS_ROWS_AT_ONCE) {
        for (size_t column = 0; column < panel.columns; column += CONVERTED) {
            const ups_panel piece = {&items, ups_min(UPS_ROWS_AT_ONCE, panel.rows - row),
                                     ups_min(CONVERTED, panel.columns - column), CONVERTED};
            for (size_t k = 0; k < piece.rows; k++)
                work->level->convert(ups_rows_of(piece, k, 1, size).items, work->sum_type,
                                     (char *)panel.items +
                                         ((row + k) * panel.pitch + column) * work->item.size,
                                     work->item.type, piece.columns);
            work->loop(sums + (down ? column : row) * size, &piece,
                       factors + (down ? row : column) * size);
        }
    }
}

static void run_part(void *given, size_t part)
{
    const cpu_product *work = given;
    const ups_product *job = work->job;
    const size_t split = part / work->tiles;
    const size_t first = part % work->tiles * work->tile;
    const size_t outputs = ups_min(work->tile, job->outputs - first);
    const size_t end = ups_min((split + 1) * job->stretch, job->depth);
    const ups_type vector_type = job->wide ? UPS_F64 : UPS_F32;
    chunk sums;
    chunk factors;
    memset(&sums, 0, ups_round_up(outputs * work->sum_size, 64));

    for (size_t at = split * job->stretch; at < end; at += CHUNK) {
        const size_t terms = ups_min(CHUNK, end - at);
        work->level->convert(&factors, work->sum_type,
                             (const char *)job->x + at * (job->wide ? 8 : 4), vector_type, terms);
        memset((char *)&factors + terms * work->sum_size, 0, 64);
        const size_t pitch = job->matrix.pitch;
        const size_t place = job->transpose ? at * pitch + first : first * pitch + at;
        const ups_panel panel = {(char *)job->matrix.items + place * work->item.size,
                                 job->transpose ? terms : outputs, job->transpose ? outputs : terms,
                                 pitch};
        if (work->converts)
            add_converted(work, (char *)&sums, panel, (const char *)&factors);
        else
            work->loop(&sums, &panel, &factors);
    }

    const double *results = sums.room;
    if (work->sum_type != UPS_F64) {
        work->level->convert(&factors, UPS_F64, &sums, work->sum_type, outputs);
        results = factors.room;
    }
    if (job->splits > 1)
        memcpy((double *)job->partials + split * job->outputs + first, results,
               outputs * sizeof *results);
    else
        work->loops->update(job, first, results, outputs);
}

static void add_stretches(const cpu_product *work)
{
    const ups_product *job = work->job;
    double *sums = job->partials;
    for (size_t split = 1; split < job->splits; split++)
        for (size_t i = 0; i < job->outputs; i++)
            sums[i] += sums[split * job->outputs + i];
    work->loops->update(job, 0, sums, job->outputs);
}

/* Parts would like this many outputs: enough rows to repay converting x, or whole pages of one. */
static size_t usual_tile(const ups_product *job)
{
    return job->transpose ? CHUNK : 64;
}

static void cut_sums(ups_product *job, size_t bytes)
{
    const size_t least_stretch = job->transpose ? 512 : CHUNK;
    const size_t parts = ups_min(ENOUGH_PARTS, bytes / LEAST_PART_BYTES);
    const size_t splits =
        ups_min(parts / ups_divide_up(job->outputs, usual_tile(job)), job->depth / least_stretch);
    job->splits = 1;
    job->stretch = job->depth;
    if (splits > 1) {
        job->stretch = ups_round_up(ups_divide_up(job->depth, splits), 64);
        job->splits = ups_divide_up(job->depth, job->stretch);
    }
}

/* The same number of parts for each thread, where the outputs allow it. */
static size_t tile_for(const ups_product *job, size_t threads)
{
    size_t most = usual_tile(job);
    while (most < CHUNK && most * job->depth < LEAST_PART_BYTES / 2)
        most *= 2;
    if (job->outputs <= UPS_ROWS_AT_ONCE || (threads == 1 && job->outputs <= most))
        return job->outputs;
    const size_t parts = ups_round_up(ups_divide_up(job->outputs, most) * job->splits, threads);
    const size_t tile = ups_divide_up(job->outputs, parts / job->splits);
    return ups_round_up(tile, job->transpose ? 32 : UPS_ROWS_AT_ONCE);
}

ups_status ups_multiply_on_cpu(ups_matrix *matrix, ups_product *job, const ups_matrix_args *args)
{
    const ups_cpu *cpu = (const ups_cpu *)matrix->base.device;
    const ups_matrix_loops *loops = UPS_AT_LEVEL(cpu, ups_matrix_loops);
    const ups_type sum_type = matrix->base.accumulator;
    const bool widens = matrix->item.type == UPS_F32 && sum_type == UPS_F64;
    const ups_product_loops *pair = sum_type == UPS_F32 ? &loops->f32
                                    : widens            ? &loops->f32_in_f64
                                                        : &loops->f64;
    cpu_product work = {.job = job,
                        .level = cpu->level,
                        .loops = loops,
                        .loop = job->transpose ? pair->down : pair->along,
                        .item = matrix->item,
                        .sum_type = sum_type,
                        .sum_size = ups_type_size(sum_type),
                        .converts = !widens && matrix->item.type != sum_type};
    job->alpha = ups_factor(args->alpha, job->wide, job->alpha);
    job->beta = ups_factor(args->beta, job->wide, job->beta);

    const size_t bytes = job->outputs * job->depth * ups_max(matrix->item.size, sizeof(float));
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, bytes);
    cut_sums(job, bytes);
    work.tile = tile_for(job, threads);
    work.tiles = ups_divide_up(job->outputs, work.tile);
    UPS_LOAN(loan);
    if (job->splits > 1) {
        UPS_TRY(ups_borrow(&loan, &(ups_workspace){0}, job->splits * job->outputs * sizeof(double),
                           NULL));
        job->partials = loan.memory;
    }
    ups_share_parts(cpu, threads, work.tiles * job->splits, bytes >= threads * UPS_HELPED_BYTES,
                    run_part, &work);
    if (job->splits > 1)
        add_stretches(&work);
    return UPS_OK;
}
