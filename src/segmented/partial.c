/* The totals of segments that are too long for a block, or lie across chunks. */
#include "segmented/chunk.h"

#include <string.h>

void ups_begin_segment(const ups_segments_job *job, ups_partial *sum, size_t start)
{
    sum->start = start;
    sum->any = job->starts;
    if (job->starts)
        memcpy(&sum->sum, &job->start, job->plan->segmented.op.acc_size);
}

/* Each winner is the first of the two that equals their extreme. */
static void join_winners(const ups_pipeline *pipeline, ups_item *left, const ups_item *right)
{
    const ups_operator *op = pipeline->op;
    ups_item pair;
    ups_item best;
    int64_t sides[UPS_MAX_COMPONENTS];
    memcpy(&pair, left, op->acc_size);
    memcpy(pair.bytes + op->acc_size, right, op->acc_size);
    const ups_block block = {.in = &pair, .count = 2, .components = op->components};
    pipeline->on_accumulators->fold(&best, &block);
    ups_pipeline_locate(pipeline, &block, &best, sides);
    memcpy(left, &best, op->acc_size);
    for (size_t c = 0; c < op->components; c++) {
        const size_t at = ups_second_at(op) + c * sizeof(int64_t);
        if (sides[c] == 1)
            memcpy(left->bytes + at, right->bytes + at, sizeof(int64_t));
    }
}

static void add_total(const ups_segments_job *job, ups_partial *sum, const ups_item *next)
{
    const ups_cpu_segmented *plan = job->plan;
    const ups_operator *op = &plan->segmented.op;
    const ups_call *call = &job->call->items;
    const size_t at = ups_second_at(op);
    if (!sum->any)
        memcpy(&sum->sum, next, ups_total_bytes(op));
    else if (ups_gives_index(op->op))
        join_winners(&plan->pipeline, &sum->sum, next);
    else if (plan->segmented.reverse)
        ups_pipeline_join(&plan->pipeline, call, &sum->sum, next, &sum->sum);
    else
        ups_pipeline_join(&plan->pipeline, call, &sum->sum, &sum->sum, next);
    if (sum->any && op->op == UPS_MINMAX)
        ups_pipeline_join(&plan->highs, call, sum->sum.bytes + at, sum->sum.bytes + at,
                          next->bytes + at);
    sum->any = true;
}

void ups_add_items(const ups_segments_job *job, ups_partial *sum, ups_range items)
{
    const ups_pipeline *pipeline = &job->plan->pipeline;
    const ups_operator *op = pipeline->op;
    const size_t size = ups_reads_in_place(job) ? items.count : job->block_items;
    ups_buffer packed[2];
    ups_buffer buffers[2];
    for (size_t index = 0; index * size < items.count; index++) {
        const ups_range piece = ups_piece_of(items, size, index, job->plan->segmented.reverse);
        const ups_call call = ups_packed_call(job, piece, packed);
        const ups_block block =
            ups_pipeline_read(pipeline, &call, piece.first, piece.count, buffers);
        ups_item total;
        void *second = total.bytes + (ups_total_bytes(op) > op->acc_size ? ups_second_at(op) : 0);
        if (op->op == UPS_MINMAX)
            pipeline->on_accumulators->fold_extremes(&total, second, &block);
        else
            ups_pipeline_loops(pipeline)->fold(&total, &block);
        if (ups_gives_index(op->op)) {
            ups_pipeline_locate(pipeline, &block, &total, second);
            for (size_t c = 0; c < op->components; c++)
                ((int64_t *)second)[c] += (int64_t)piece.first;
        }
        add_total(job, sum, &total);
    }
}

void ups_add_partial(const ups_segments_job *job, ups_partial *sum, const ups_partial *next)
{
    if (next->cuts > 0) {
        sum->cuts += next->cuts;
        sum->start = next->start;
        sum->any = false;
    }
    if (next->any)
        add_total(job, sum, &next->sum);
}
