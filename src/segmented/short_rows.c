/* Scans of short rows on the CPU, where the operator has a loop for them. */
#include "cpu/parts.h"
#include "segmented/chunk.h"

enum { ABREAST = 8, STREAMED_BYTES = 2048 };

typedef struct shared_job {
    const ups_segments_job *job;
    size_t share_rows;
} shared_job;

bool ups_has_short_rows(const ups_segments_job *job)
{
    const ups_cpu_segmented *plan = job->plan;
    const ups_operator *op = &plan->segmented.op;
    const size_t columns = job->call->grid.columns;
    const bool fills_tiles = 4 * columns >= 3 * ups_round_up(columns, ABREAST);
    return plan->segmented.by == UPS_ROWS && !plan->segmented.reduces && op->components == 1 &&
           plan->scanner.reads_input && plan->scanner.writes_output && job->segments >= ABREAST &&
           columns > 0 && fills_tiles && columns <= plan->pipeline.on_input->longest_row;
}

static void scan_share(void *given, size_t share)
{
    const shared_job *work = given;
    const ups_segments_job *job = work->job;
    const ups_pipeline *pipeline = &job->plan->pipeline;
    const ups_grid *grid = &job->call->grid;
    const size_t row_bytes = grid->out_pitch * pipeline->op->out_size;
    const size_t most = job->streams ? ups_divide_up(STREAMED_BYTES, ABREAST * row_bytes) * ABREAST
                                     : work->share_rows;
    const size_t end = ups_min((share + 1) * work->share_rows, job->segments);
    ups_item start = job->start;
    ups_buffer buffer;
    for (size_t row = share * work->share_rows; row < end; row += most) {
        const size_t count = ups_min(most, end - row);
        char *out = (char *)job->call->out + row * row_bytes;
        const ups_rows rows = {.carry = job->starts ? &start : NULL,
                               .out = job->streams ? buffer.bytes : out,
                               .count = (ptrdiff_t)count,
                               .in_stride = (ptrdiff_t)grid->in_pitch,
                               .out_stride = (ptrdiff_t)grid->out_pitch,
                               .exclusive = job->plan->segmented.exclusive,
                               .reverse = job->plan->segmented.reverse};
        const ups_block first =
            ups_pipeline_input(pipeline, &job->call->items, row * grid->in_pitch, grid->columns);
        pipeline->on_input->scan_rows(&rows, &first);
        if (job->streams)
            pipeline->cpu->level->stream(out, buffer.bytes, count * row_bytes);
    }
    if (job->streams)
        pipeline->cpu->level->finish_streaming();
}

void ups_scan_short_rows(const ups_segments_job *job, size_t threads)
{
    shared_job work = {job, ups_round_up(ups_divide_up(job->segments, threads), ABREAST)};
    ups_share_parts(job->plan->pipeline.cpu, threads, ups_divide_up(job->segments, work.share_rows),
                    false, scan_share, &work);
}
