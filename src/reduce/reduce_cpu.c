/*
 * The reduction on the CPU. The input is cut into parts by its count alone, so floats repeat with
 * any number of threads. An argmin is a min, and then a search of the first part that has it.
 */
#include "cpu/parts.h"
#include "cpu/pipeline.h"
#include "reduce/reduce.h"

#include <string.h>

enum { SMALLEST_PART_BYTES = 64 << 10, MOST_PARTS = 512, SUMS_BYTES = 16 << 10 };

typedef struct cpu_reduce {
    ups_reduce_plan reduce;
    ups_pipeline pipeline;
    ups_pipeline highs; /* Joins the maxima of a minmax, as `pipeline` joins its minima. */
    size_t smallest_part, most_parts;
} cpu_reduce;

typedef struct job {
    const cpu_reduce *plan;
    const ups_call *call;
    size_t count, part_items, parts;
    _Alignas(64) char sums[SUMS_BYTES]; /* An accumulator for each part. */
    _Alignas(64) char highs[SUMS_BYTES];
} job;

static void fold_extremes(const job *work, size_t first, size_t count, void *low, void *high)
{
    const ups_pipeline *pipeline = &work->plan->pipeline;
    const size_t step = pipeline->on_input ? count : pipeline->buffer_items;
    ups_buffer buffer;
    for (size_t done = 0; done < count; done += step) {
        const ups_block block = ups_pipeline_read(pipeline, work->call, first + done,
                                                  ups_min(step, count - done), &buffer);
        ups_item ends[2];
        pipeline->on_accumulators->fold_extremes(done > 0 ? &ends[0] : low,
                                                 done > 0 ? &ends[1] : high, &block);
        if (done > 0) {
            ups_pipeline_join(pipeline, work->call, low, low, &ends[0]);
            ups_pipeline_join(&work->plan->highs, work->call, high, high, &ends[1]);
        }
    }
}

static void fold_part(void *given, size_t part)
{
    job *work = given;
    const ups_operator *op = &work->plan->reduce.op;
    const size_t first = part * work->part_items;
    const size_t count = ups_min(work->part_items, work->count - first);
    const size_t at = part * op->acc_size;
    if (op->op == UPS_MINMAX)
        fold_extremes(work, first, count, work->sums + at, work->highs + at);
    else
        ups_pipeline_fold(&work->plan->pipeline, work->call, first, count, work->sums + at);
}

static void fold_parts(job *work)
{
    const cpu_reduce *plan = work->plan;
    const size_t bytes = work->count * plan->reduce.op.in_size * (work->call->other ? 2 : 1);
    work->part_items = plan->smallest_part;
    work->parts = 1;
    if (work->count > plan->smallest_part) {
        work->part_items *= ups_divide_up(work->count, plan->smallest_part * plan->most_parts);
        work->parts = ups_divide_up(work->count, work->part_items);
    }

    const size_t threads = (size_t)ups_cpu_threads_for(plan->pipeline.cpu, bytes);
    ups_share_parts(plan->pipeline.cpu, threads, work->parts, bytes >= threads * UPS_HELPED_BYTES,
                    fold_part, work);
}

static ups_block block_of(const job *work, const void *sums)
{
    return (ups_block){
        sums, NULL, work->parts, work->plan->reduce.op.components, work->call->params, false};
}

static void join_parts(const job *work, const ups_pipeline *pipeline, const void *sums, void *total)
{
    const ups_block block = block_of(work, sums);
    if (work->parts > 1)
        pipeline->on_accumulators->fold(total, &block);
    else
        memcpy(total, sums, pipeline->op->acc_size);
}

/* Finds the first item whose component `c` equals `value`, and gives `value` that item's bits. */
static int64_t locate(const job *work, size_t c, void *value)
{
    const ups_pipeline *pipeline = &work->plan->pipeline;
    const ups_operator *op = pipeline->op;
    const ups_block sums = block_of(work, work->sums);
    const size_t step = pipeline->buffer_items;
    ups_buffer buffer;
    for (size_t first = pipeline->on_accumulators->find(&sums, c, value) * work->part_items;
         first < work->count; first += step) {
        const ups_block block = ups_pipeline_read(pipeline, work->call, first,
                                                  ups_min(step, work->count - first), &buffer);
        const size_t found = pipeline->on_accumulators->find(&block, c, value);
        if (found < block.count) {
            memcpy(value, (const char *)block.in + found * op->acc_size + c * op->acc.size,
                   op->acc.size);
            return (int64_t)(first + found);
        }
    }
    return -1;
}

static void finish_index(const job *work, ups_item *total, void *result, void *value)
{
    const ups_pipeline *pipeline = &work->plan->pipeline;
    const ups_operator *op = pipeline->op;
    int64_t indices[UPS_MAX_COMPONENTS];
    for (size_t c = 0; c < op->components; c++)
        indices[c] = work->count > 0 ? locate(work, c, total->bytes + c * op->acc.size) : -1;
    ups_pipeline_convert(pipeline, result, op->out, indices, UPS_INDEX_TYPE, 1);
    if (value)
        memcpy(value, work->count > 0 ? total : &op->identity, op->acc_size);
}

static void finish_total(const job *work, ups_item *total, char *result)
{
    const cpu_reduce *plan = work->plan;
    const ups_pipeline *pipeline = &plan->pipeline;
    const ups_operator *op = pipeline->op;
    const void *initial = work->call->initial;
    if (work->count == 0) {
        memmove(result, initial ? initial : op->identity.bytes, plan->reduce.result_size);
        return;
    }
    if (initial) {
        ups_item start;
        ups_pipeline_convert(pipeline, &start, op->acc, initial, op->out, 1);
        ups_pipeline_join(pipeline, work->call, total, &start, total);
    }
    ups_pipeline_convert(pipeline, result, op->out, total, op->acc, 1);
    if (op->op == UPS_MINMAX) {
        join_parts(work, &plan->highs, work->highs, total);
        ups_pipeline_convert(pipeline, result + op->out_size, op->out, total, op->acc, 1);
    }
}

static ups_status run(ups_reduce_plan *reduce, const ups_call *call, void *result, void *value)
{
    job work; /* Not zeroed: that would take longer than a small reduction does. */
    work.plan = (const cpu_reduce *)reduce;
    work.call = call;
    UPS_TRY(ups_cpu_count(&work.count, call->count, call->count_at));

    ups_item total;
    if (work.count > 0) {
        fold_parts(&work);
        join_parts(&work, &work.plan->pipeline, work.sums, &total);
    } else if (!call->initial && !reduce->op.has_identity) {
        return ups_fail_fault(UPS_FAULT_EMPTY);
    }

    if (ups_gives_index(reduce->op.op))
        finish_index(&work, &total, result, value);
    else if (reduce->op.op == UPS_MEAN)
        ups_pipeline_means(&work.plan->pipeline, result,
                           work.count > 0 ? &total : &reduce->op.identity, 1, NULL, work.count);
    else
        finish_total(&work, &total, result);
    return UPS_OK;
}

static ups_status init(ups_reduce_plan *reduce, const ups_code *code)
{
    cpu_reduce *plan = (cpu_reduce *)reduce;
    const ups_operator *op = &reduce->op;
    UPS_TRY(ups_pipeline_init(&plan->pipeline, &reduce->base, op, code));
    plan->highs = ups_pipeline_of_maxima(&plan->pipeline);
    /* The part with the winner is read twice. */
    const size_t part_bytes = SMALLEST_PART_BYTES / (ups_gives_index(op->op) ? 2 : 1);
    plan->smallest_part = ups_round_up(part_bytes / op->in_size, 64);
    plan->most_parts = ups_min(MOST_PARTS, SUMS_BYTES / op->acc_size);
    ups_plan_summarize(&reduce->base, "; %s, up to %zu parts of %zu items or more%s",
                       reduce->base.device->code_path, plan->most_parts, plan->smallest_part,
                       plan->pipeline.on_input ? "" : ", buffered");
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    ups_pipeline_destroy(&((cpu_reduce *)plan)->pipeline, plan->device);
}

const ups_reduce_class ups_reduce_cpu = {{"reduce", sizeof(cpu_reduce), destroy, NULL}, init, run};
