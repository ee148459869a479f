/*
 * Scans and reductions of columns on the CPU. A task takes a strip of neighbouring columns down the
 * rows, with their carries in the L1 cache. If columns are too few to share out, the rows are cut
 * into bands too, by the shape alone, and a first pass totals those.
 */
#include "cpu/fill.h"
#include "segmented/segmented_cpu.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_BAND_BYTES = 128 << 10, MOST_BANDS = 64, NARROWEST_STRIP = 64 };
enum { LEAST_STREAMED_BYTES = 1024 }; /* Of neighbours, most of which then fill whole lines. */

/* With this many columns, strips are enough. A scan in bands reads its input twice. */
enum { SCANNED_COLUMNS = 1024, REDUCED_COLUMNS = 16384 };

typedef struct job {
    const ups_cpu_segmented *plan;
    const ups_segmented_call *call;
    ups_item start;
    bool starts;
    size_t width, strips; /* Of each layer. */
    size_t band_rows, bands;
    /* For each band a row of totals, and one of seconds, with all layers side by side. */
    char *totals, *seconds;
    size_t second_size;
} job;

typedef struct strip {
    size_t layer, column, width;
    bool any;
    ups_buffer totals, seconds; /* As in ups_results. */
} strip;

/* Takes in `rows` of the block, of which the first is number `row`. */
static void absorb(const job *work, strip *at, const ups_loops *loops, ups_rows rows,
                   const ups_block *block, size_t row)
{
    const ups_op op = work->plan->segmented.op.op;
    rows.carry = at->totals.bytes;
    rows.reverse = work->plan->segmented.reverse;
    rows.exclusive = work->plan->segmented.exclusive;
    if (ups_gives_index(op))
        loops->find_rows(&rows, block, (int64_t *)at->seconds.bytes, (int64_t)row);
    else
        loops->join_rows(&rows, block);
}

static void absorb_highs(const job *work, strip *at, ups_rows rows, const ups_block *block)
{
    rows.carry = at->seconds.bytes;
    if (work->plan->segmented.op.op == UPS_MINMAX)
        work->plan->highs.on_accumulators->join_rows(&rows, block);
}

/* The first row of a strip that has no start. */
static void adopt(const job *work, strip *at, const void *totals, const void *highs, size_t row)
{
    const ups_operator *op = &work->plan->segmented.op;
    memcpy(at->totals.bytes, totals, at->width * op->acc_size);
    if (op->op == UPS_MINMAX)
        memcpy(at->seconds.bytes, highs, at->width * op->acc_size);
    for (size_t i = 0; ups_gives_index(op->op) && i < at->width; i++)
        ((int64_t *)at->seconds.bytes)[i] = (int64_t)row;
    at->any = true;
}

static ups_block input_of(const job *work, const strip *at, size_t row, size_t count)
{
    const ups_grid *grid = &work->call->grid;
    return ups_pipeline_input(&work->plan->pipeline, &work->call->items,
                              (at->layer * grid->rows + row) * grid->in_pitch + at->column, count);
}

static char *output_of(const job *work, const strip *at, size_t row)
{
    const ups_grid *grid = &work->call->grid;
    const size_t place = (at->layer * grid->rows + row) * grid->out_pitch + at->column;
    return (char *)work->call->out + place * work->plan->segmented.op.out_size;
}

/* Goes through `count` rows from `low` on by way of buffers. Rows without gaps convert as one. */
static void walk_rows(const job *work, strip *at, size_t low, size_t count, bool writes)
{
    const ups_pipeline *pipeline = &work->plan->pipeline;
    const ups_operator *op = pipeline->op;
    const ups_grid *grid = &work->call->grid;
    const size_t width = at->width;
    ups_buffer buffers[2];
    ups_block block = {0};
    size_t step = width == grid->in_pitch && !op->transforms ? count : 1;
    for (size_t k = 0; k < count; k += step) {
        const ups_block some = ups_pipeline_buffer_row(
            pipeline, input_of(work, at, low + k, step * width), at->layer * grid->rows + low + k,
            at->column, buffers, k * width);
        block = k == 0 ? some : block;
    }
    block.count = width;

    if (at->any) {
        const bool reverse = work->plan->segmented.reverse;
        char *first = buffers[0].bytes + (reverse ? (count - 1) * width * op->acc_size : 0);
        const ptrdiff_t stride = reverse ? -(ptrdiff_t)width : (ptrdiff_t)width;
        const ups_rows rows = {.out = writes ? first : NULL,
                               .count = (ptrdiff_t)count,
                               .in_stride = stride,
                               .out_stride = stride};
        block.in = first;
        absorb(work, at, pipeline->on_accumulators, rows, &block, low);
        absorb_highs(work, at, rows, &block);
    } else {
        adopt(work, at, block.in, block.in, low);
    }

    step = width == grid->out_pitch ? count : 1;
    for (size_t k = 0; writes && k < count; k += step)
        ups_pipeline_convert(pipeline, output_of(work, at, low + k), op->out,
                             buffers[0].bytes + k * width * op->acc_size, op->acc, step * width);
}

/* Scans rows into a buffer, as many at once as are neighbours, and writes that past the caches. */
static void stream_rows(const job *work, strip *at, ups_rows rows, ups_block input)
{
    const ups_pipeline *pipeline = &work->plan->pipeline;
    const ups_operator *op = pipeline->op;
    const ptrdiff_t width = (ptrdiff_t)at->width;
    const ptrdiff_t row_bytes = width * (ptrdiff_t)op->out_size;
    const ptrdiff_t most = labs(rows.out_stride) == width ? UPS_BLOCK_BYTES / row_bytes : 1;
    ups_buffer buffer;
    for (ptrdiff_t done = 0, count; done < rows.count; done += count) {
        count = rows.count - done < most ? rows.count - done : most;
        const ptrdiff_t below = rows.out_stride < 0 ? (count - 1) * row_bytes : 0;
        const ups_rows some = {.out = buffer.bytes + below,
                               .count = count,
                               .in_stride = rows.in_stride,
                               .out_stride = rows.out_stride < 0 ? -width : width};
        ups_block block = input;
        block.in = (const char *)input.in + done * rows.in_stride * (ptrdiff_t)op->in_size;
        absorb(work, at, pipeline->on_input, some, &block, 0);
        pipeline->cpu->level->stream((char *)rows.out +
                                         done * rows.out_stride * (ptrdiff_t)op->out_size - below,
                                     buffer.bytes, (size_t)(count * row_bytes));
    }
    pipeline->cpu->level->finish_streaming();
}

/* Goes through a band, whose rows are counted in the order of the work. */
static void walk_band(const job *work, strip *at, size_t band, bool writes)
{
    const ups_cpu_segmented *plan = work->plan;
    const ups_operator *op = &plan->segmented.op;
    const ups_grid *grid = &work->call->grid;
    const ptrdiff_t way = plan->segmented.reverse ? -1 : 1;
    const bool is_direct = writes ? plan->scanner.reads_input && plan->scanner.writes_output
                                  : plan->pipeline.on_input != NULL;
    const size_t end = ups_min((band + 1) * work->band_rows, grid->rows);
    const size_t most = UPS_BLOCK_BYTES / (at->width * op->acc_size);
    size_t done = band * work->band_rows;
    while (done < end && !(is_direct && at->any)) {
        const size_t count = at->any ? ups_min(most, end - done) : 1;
        walk_rows(work, at, plan->segmented.reverse ? grid->rows - done - count : done, count,
                  writes);
        done += count;
    }
    if (done == end)
        return;

    const size_t row = plan->segmented.reverse ? grid->rows - 1 - done : done;
    const ups_block input = input_of(work, at, row, at->width);
    char *out = writes ? output_of(work, at, row) : NULL;
    const ups_rows rest = {.out = out,
                           .count = (ptrdiff_t)(end - done),
                           .in_stride = way * (ptrdiff_t)grid->in_pitch,
                           .out_stride = way * (ptrdiff_t)grid->out_pitch};
    const bool is_long =
        at->width * op->out_size >= LEAST_STREAMED_BYTES || at->width == grid->out_pitch;
    if (writes && input.from_memory && is_long && out != input.in)
        stream_rows(work, at, rest, input);
    else
        absorb(work, at, plan->pipeline.on_input, rest, &input, row);
    absorb_highs(work, at, rest, &input);
}

static size_t place_of(const job *work, const strip *at, size_t band)
{
    return band * work->call->segments + at->layer * work->call->grid.columns + at->column;
}

static void add_bands(const job *work, strip *at, size_t bands)
{
    const ups_operator *op = &work->plan->segmented.op;
    for (size_t band = 0; band < bands; band++) {
        const size_t place = place_of(work, at, band);
        const ups_block totals = {.in = work->totals + place * op->acc_size,
                                  .count = at->width,
                                  .params = work->call->items.params};
        const ups_block highs = {.in = work->seconds + place * work->second_size,
                                 .count = at->width};
        if (at->any) {
            absorb(work, at, work->plan->pipeline.on_accumulators, (ups_rows){.count = 1}, &totals,
                   band);
            absorb_highs(work, at, (ups_rows){.count = 1}, &highs);
        } else {
            adopt(work, at, totals.in, highs.in, band);
        }
    }
    /* What won so far is a band, which knows the row. */
    int64_t *winners = (int64_t *)at->seconds.bytes;
    for (size_t i = 0; bands > 0 && ups_gives_index(op->op) && i < at->width; i++)
        winners[i] = ((const int64_t *)work->seconds)[place_of(work, at, (size_t)winners[i]) + i];
}

/* Starts from the initial value. With no rows, that or the identity is the result. */
static void begin(const job *work, strip *at)
{
    const ups_operator *op = &work->plan->segmented.op;
    at->any = work->starts;
    if (!at->any && work->call->grid.rows > 0)
        return;
    const ups_cpu *cpu = work->plan->pipeline.cpu;
    ups_item identity;
    if (!ups_takes_initial(op->op))
        ups_type_identity(op->acc.type, op->fold, &identity);
    ups_fill_items(cpu, at->totals.bytes, ups_takes_initial(op->op) ? &work->start : &identity,
                   op->acc_size, at->width);
    if (op->op == UPS_MINMAX) {
        ups_type_identity(op->acc.type, UPS_MAX, &identity);
        ups_fill_items(cpu, at->seconds.bytes, &identity, op->acc_size, at->width);
    } else if (ups_gives_index(op->op)) {
        ups_fill_items(cpu, at->seconds.bytes, &(int64_t){-1}, sizeof(int64_t), at->width);
    }
}

static void run_task(const job *work, size_t task, bool totals_bands)
{
    const ups_segmented_plan *plan = &work->plan->segmented;
    const ups_grid *grid = &work->call->grid;
    const size_t band = task / work->strips / grid->layers;
    strip at;
    at.layer = task / work->strips % grid->layers;
    at.column = task % work->strips * work->width;
    at.width = ups_min(work->width, grid->columns - at.column);
    const size_t place = place_of(work, &at, band);
    if (totals_bands) {
        at.any = plan->op.op == UPS_DOT; /* It starts from zeros, since its rows come in pairs. */
        memset(at.totals.bytes, 0, at.width * plan->op.acc_size);
        walk_band(work, &at, band, false);
        memcpy(work->totals + place * plan->op.acc_size, at.totals.bytes,
               at.width * plan->op.acc_size);
        memcpy(work->seconds + place * work->second_size, at.seconds.bytes,
               at.width * work->second_size);
        return;
    }
    begin(work, &at);
    if (work->bands > 1)
        add_bands(work, &at, plan->reduces ? work->bands : band);
    if (work->bands == 1 || !plan->reduces)
        walk_band(work, &at, band, !plan->reduces);
    if (plan->reduces)
        ups_write_results(
            work->plan, work->call,
            &(ups_results){place, at.width, at.totals.bytes, at.seconds.bytes, NULL, grid->rows});
}

static void run_tasks(const job *work, size_t threads, size_t bands, bool totals_bands)
{
    const size_t tasks = bands * work->call->grid.layers * work->strips;
    if (threads > 1) {
#pragma omp parallel for num_threads(ups_cpu_team(work->plan->pipeline.cpu)) schedule(static)
        for (size_t task = 0; task < tasks; task++)
            run_task(work, task, totals_bands);
    } else {
        for (size_t task = 0; task < tasks; task++)
            run_task(work, task, totals_bands);
    }
}

static void shape(job *work, size_t threads)
{
    const ups_segmented_plan *plan = &work->plan->segmented;
    const ups_grid *grid = &work->call->grid;
    const size_t columns = work->call->segments;
    const size_t least_rows =
        ups_max(ups_least_band_rows(&plan->op), LEAST_BAND_BYTES / (columns * plan->op.in_size));
    const bool has_bands = columns < (plan->reduces ? REDUCED_COLUMNS : SCANNED_COLUMNS);
    size_t bands = has_bands ? ups_max(ups_min(grid->rows / least_rows, MOST_BANDS), 1) : 1;
    while (bands & (bands - 1))
        bands &= bands - 1; /* A power of two is shared out evenly, more often than not. */
    work->band_rows = ups_max(ups_divide_up(grid->rows, bands), 1);
    work->bands = ups_max(ups_divide_up(grid->rows, work->band_rows), 1);

    const size_t wanted = ups_divide_up(threads, work->bands * grid->layers);
    const size_t strips =
        ups_round_up(ups_divide_up(grid->columns, ups_most_results(&plan->op)), wanted);
    work->width = ups_min(ups_round_up(ups_divide_up(grid->columns, strips), NARROWEST_STRIP),
                          ups_most_results(&plan->op));
    work->strips = ups_divide_up(grid->columns, work->width);
}

static ups_status run(ups_segmented_plan *segmented, const ups_segmented_call *call)
{
    const ups_operator *op = &segmented->op;
    job work = {.plan = (const ups_cpu_segmented *)segmented, .call = call};
    const size_t threads =
        (size_t)ups_cpu_threads_for(work.plan->pipeline.cpu, call->items.count * op->in_size);
    work.starts = ups_cpu_segments_start(work.plan, &call->items, &work.start);
    shape(&work, threads);
    if (work.bands > 1) {
        const size_t values = work.bands * call->segments;
        const size_t totals_bytes = ups_round_up(values * op->acc_size, sizeof(int64_t));
        work.second_size = ups_gives_index(op->op) ? sizeof(int64_t)
                           : op->op == UPS_MINMAX  ? op->acc_size
                                                   : 0;
        work.totals = malloc(totals_bytes + values * work.second_size);
        if (!work.totals)
            return ups_fail_memory();
        work.seconds = work.totals + totals_bytes;
        run_tasks(&work, threads, work.bands - !segmented->reduces, true);
    }
    run_tasks(&work, threads, segmented->reduces ? 1 : work.bands, false);
    free(work.totals);
    return UPS_OK;
}

const ups_segmented_class ups_columns_cpu = {
    {"segmented", sizeof(ups_cpu_segmented), ups_cpu_segmented_destroy, NULL},
    ups_cpu_segmented_init,
    run};
