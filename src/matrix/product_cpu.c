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
    WIDEST = 16384,  /* Sums of a part. Memory streams best in long runs. */
    CONVERTED = 256, /* Columns that are converted at once. */
    ADDED = 128,     /* Outputs whose stretches one thread adds up. */
    ENOUGH_PARTS = 64,
    LEAST_PART_BYTES = 128 << 10,
    NEAR_BYTES = 2 << 20,
    CACHED_BYTES = 16 << 20,
    LONG_ROW_BYTES = 256,
    AHEAD_IN_STREAMS = 768,
    AHEAD_ALONE = 8192,
    PARTIAL_SLOWNESS = 8, /* Partial sums come from other cores, slower than a copy's bytes. */
};

typedef struct cpu_product {
    const ups_product *job;
    const ups_level *level;
    const ups_matrix_loops *loops;
    ups_product_loop *loop;
    ups_value_type item;
    ups_type sum_type;
    size_t sum_size;
    bool converts, packs, is_far;
    size_t streams, ahead; /* As in ups_product_piece. */
    size_t backward_share; /* If not 0, each so many parts are taken from the last to the first. */
    size_t tile, tiles;    /* Outputs in a part, and the parts of one stretch. */
} cpu_product;

typedef struct chunk {
    _Alignas(64) double room[CHUNK + 8];
} chunk;

static void add_converted(const cpu_product *work, char *sums, const ups_product_piece *whole)
{
    _Static_assert(UPS_ROWS_AT_ONCE * CONVERTED <= CHUNK, "the rows fit a chunk");
    const ups_panel panel = whole->panel;
    const bool down = work->job->transpose;
    const size_t size = work->sum_size;
    /* Short rows with no padding are converted as one run, as many as fit. */
    const bool is_run = panel.pitch == panel.columns && panel.columns <= CONVERTED;
    const size_t pitch = is_run ? panel.pitch : CONVERTED;
    const size_t most_rows = CHUNK / pitch / UPS_ROWS_AT_ONCE * UPS_ROWS_AT_ONCE;
    chunk items;
    for (size_t row = 0; row < panel.rows; row += most_rows) {
        for (size_t column = 0; column < panel.columns; column += CONVERTED) {
            const ups_product_piece piece = {
                .panel = {&items, ups_min(most_rows, panel.rows - row),
                          ups_min(CONVERTED, panel.columns - column), pitch},
                .factors = (const char *)whole->factors + (down ? row : column) * size,
                .wide_factors = whole->wide_factors};
            const size_t together = is_run ? piece.panel.rows : 1;
            for (size_t k = 0; k < piece.panel.rows; k += together)
                work->level->convert(ups_rows_of(piece.panel, k, 1, size).items, work->sum_type,
                                     (char *)panel.items +
                                         ((row + k) * panel.pitch + column) * work->item.size,
                                     work->item.type, together * piece.panel.columns);
            work->loop(sums + (down ? column : row) * size, &piece);
        }
    }
}

/* Adds the terms from `at` to below `end`, or as many as suit it, and returns their number. */
static size_t add_terms(const cpu_product *work, void *sums, size_t first, size_t outputs,
                        size_t at, size_t end)
{
    const ups_product *job = work->job;
    const size_t pitch = job->matrix.pitch;
    const size_t place = job->transpose ? at * pitch + first : first * pitch + at;
    ups_product_piece piece = {.factors = (const char *)job->x + at * (job->wide ? 8 : 4),
                               .wide_factors = job->wide,
                               .streams = work->streams,
                               .ahead = work->ahead};
    /* Long or packed rows stream best unbroken, so their factors are read where they lie. */
    const bool is_direct = (!job->transpose || work->packs) && !work->converts &&
                           end - at > CHUNK && (work->sum_type == UPS_F64 || !job->wide);
    const size_t step = job->transpose ? UPS_PACKED_ROWS : 16;
    const size_t terms = is_direct ? (end - at) / step * step : ups_min(CHUNK, end - at);
    chunk factors;
    if (!is_direct) {
        work->level->convert(&factors, work->sum_type, piece.factors, job->wide ? UPS_F64 : UPS_F32,
                             terms);
        memset((char *)&factors + terms * work->sum_size, 0, 64);
        piece.factors = &factors;
        piece.wide_factors = work->sum_type == UPS_F64;
    }
    piece.panel =
        (ups_panel){(char *)job->matrix.items + place * work->item.size,
                    job->transpose ? terms : outputs, job->transpose ? outputs : terms, pitch};
    if (work->converts)
        add_converted(work, sums, &piece);
    else
        work->loop(sums, &piece);
    return terms;
}

static void run_part(void *given, size_t part)
{
    const cpu_product *work = given;
    const ups_product *job = work->job;
    if (work->backward_share)
        part += work->backward_share - 1 - 2 * (part % work->backward_share);
    const size_t split = part / work->tiles;
    const size_t first = part % work->tiles * work->tile;
    const size_t outputs = ups_min(work->tile, job->outputs - first);
    const size_t end = ups_min((split + 1) * job->stretch, job->depth);
    _Alignas(64) double sums[WIDEST];
    memset(sums, 0, ups_round_up(outputs * work->sum_size, 64));
    for (size_t at = split * job->stretch; at < end;)
        at += add_terms(work, sums, first, outputs, at, end);

    if (job->splits > 1)
        work->level->convert((double *)job->partials + split * job->outputs + first, UPS_F64, sums,
                             work->sum_type, outputs);
    else
        work->loops->update(job, first, sums, work->sum_type == UPS_F64, outputs);
}

static void add_stretches(void *given, size_t part)
{
    const cpu_product *work = given;
    const ups_product *job = work->job;
    const size_t first = part * ADDED;
    const size_t count = ups_min(ADDED, job->outputs - first);
    double *sums = (double *)job->partials + first;
    for (size_t split = 1; split < job->splits; split++)
        for (size_t i = 0; i < count; i++)
            sums[i] += sums[split * job->outputs + i];
    work->loops->update(job, first, sums, true, count);
}

/* Memory keeps up best with many streams, and the caches with few. Short rows make just one. */
static void choose_streams(cpu_product *work, size_t bytes)
{
    const bool has_long_rows = work->job->matrix.pitch * work->item.size >= LONG_ROW_BYTES;
    if (has_long_rows && bytes > NEAR_BYTES)
        work->streams = work->is_far ? UPS_ROWS_AT_ONCE : UPS_FEW_STREAMS;
    if (work->is_far)
        work->ahead = has_long_rows ? AHEAD_IN_STREAMS : AHEAD_ALONE;
}

/* Parts would like this many outputs: enough rows to repay converting x, or whole pages of one. */
static size_t usual_tile(const cpu_product *work)
{
    return !work->job->transpose ? 64 : work->is_far ? WIDEST : CHUNK;
}

/* Adding up short stretches pays only where it spares the threads narrow strips of a large matrix.
 */
static void cut_sums(ups_product *job, size_t tile, size_t bytes)
{
    const size_t least_stretch = !job->transpose ? CHUNK : bytes > CACHED_BYTES / 2 ? 128 : 512;
    const size_t parts = ups_min(ENOUGH_PARTS, bytes / LEAST_PART_BYTES);
    size_t splits = ups_min(parts / ups_divide_up(job->outputs, tile), job->depth / least_stretch);
    while (splits & (splits - 1))
        splits &= splits - 1; /* A power of two is shared out evenly, more often than not. */
    job->splits = 1;
    job->stretch = job->depth;
    if (splits > 1) {
        job->stretch =
            ups_round_up(ups_divide_up(job->depth, splits), job->transpose ? UPS_ROWS_AT_ONCE : 64);
        job->splits = ups_divide_up(job->depth, job->stretch);
    }
}

/* The same number of parts for each thread, where the outputs allow it. */
static size_t tile_for(const cpu_product *work, size_t threads)
{
    const ups_product *job = work->job;
    const size_t least_items = work->is_far ? 512 << 10 : 64 << 10;
    size_t most = usual_tile(work);
    while (most < CHUNK && most * job->depth < least_items)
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
                        .converts = !widens && matrix->item.type != sum_type,
                        .packs = job->matrix.pitch <= pair->packed_pitch};
    job->alpha = ups_factor(args->alpha, job->wide, job->alpha);
    job->beta = ups_factor(args->beta, job->wide, job->beta);

    const size_t bytes = job->outputs * job->depth * ups_max(matrix->item.size, sizeof(float));
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, bytes);
    work.is_far = bytes > CACHED_BYTES;
    choose_streams(&work, bytes);
    cut_sums(job, usual_tile(&work), bytes);
    work.tile = tile_for(&work, threads);
    work.tiles = ups_divide_up(job->outputs, work.tile);

    /* Every other product goes backward, so that it starts with what the caches still hold. */
    const size_t parts = work.tiles * job->splits;
    if (parts > threads && parts % threads == 0 && matrix->products++ % 2)
        work.backward_share = parts / threads;
    const size_t partial_bytes = job->splits * job->outputs * sizeof(double);
    UPS_LOAN(loan);
    if (job->splits > 1) {
        UPS_TRY(ups_borrow(&loan, &(ups_workspace){0}, partial_bytes, NULL));
        job->partials = loan.memory;
    }
    ups_share_parts(cpu, threads, parts, bytes >= threads * UPS_HELPED_BYTES, run_part, &work);
    if (job->splits > 1)
        ups_share_parts(cpu, (size_t)ups_cpu_threads_for(cpu, PARTIAL_SLOWNESS * partial_bytes),
                        ups_divide_up(job->outputs, ADDED), false, add_stretches, &work);
    return UPS_OK;
}
