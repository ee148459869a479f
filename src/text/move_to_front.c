/* Checks, plans and runs move-to-front; generic/recency_steps.h explains the chunks. */
#include "runtime/entry.h"
#include "text/transform.h"

enum { LEAST_GPU_CHUNK = 512, LEAST_CPU_CHUNK = 1 << 15, MOST_CHUNKS = 4096, COST_OF_A_BYTE = 16 };

typedef struct recency_plan {
    ups_text_plan text;
    bool inverse;
    size_t least_chunk;
} recency_plan;

typedef struct layout {
    size_t most_chunks, tables, joined, lists, end;
} layout;

static layout lay_out(const recency_plan *plan, size_t count)
{
    layout at = {.most_chunks = ups_min(count / plan->least_chunk + 1, MOST_CHUNKS)};
    at.tables = ups_allot(&at.end, at.most_chunks * UPS_SYMBOLS, sizeof(uint32_t));
    at.joined = ups_allot(&at.end, at.most_chunks * UPS_SYMBOLS, sizeof(uint32_t));
    at.lists = ups_allot(&at.end, at.most_chunks * UPS_SYMBOLS, 1);
    return at;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return lay_out((const recency_plan *)base, count).end;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    recency_plan *plan = (recency_plan *)base;
    const ups_transform_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    plan->inverse = desc->inverse;
    plan->least_chunk = base->device->kind == UPS_DEVICE_CPU ? LEAST_CPU_CHUNK : LEAST_GPU_CHUNK;
    ups_plan_summarize(base, desc->inverse ? "inverse" : "forward");
    return ups_text_plan_finish(&plan->text, desc->capacity);
}

static const ups_plan_class class = {"move to front", sizeof(recency_plan), ups_text_plan_destroy,
                                     workspace_size};

ups_status ups_plan_move_to_front(ups_plan *plan, ups_device *device,
                                  const ups_transform_desc *desc)
{
    return ups_enter_planning(plan, device, &class, __func__, init, desc);
}

/* A lone CPU thread needs no second chunk, and a team only enough to share out evenly. */
static size_t chunks_wanted(const ups_job *job)
{
    const size_t threads = (size_t)job->plan->base.device->processors;
    return !job->is_direct ? MOST_CHUNKS : threads > 1 ? 8 * threads : 1;
}

static ups_status work(ups_job *job, const void *given)
{
    const recency_plan *plan = (const recency_plan *)job->plan;
    const ups_transform_args *args = given;
    if (args->count == 0)
        return UPS_OK;
    const layout at = lay_out(plan, args->count);
    const size_t chunks = ups_max(ups_min(at.most_chunks, chunks_wanted(job)), 1);
    const size_t chunk_bytes = ((args->count - 1) / chunks / UPS_ROW + 1) * UPS_ROW;
    const size_t cost = chunk_bytes * COST_OF_A_BYTE;
    ups_recency_step step = {
        .out = args->out,
        .in = args->in,
        .count = args->count,
        .chunk_bytes = chunk_bytes,
        .chunks = (args->count - 1) / chunk_bytes + 1,
        .inverse = plan->inverse,
        .tables = (uint32_t *)(job->scratch + at.tables),
        .joined = (uint32_t *)(job->scratch + at.joined),
        .lists = (uint8_t *)job->scratch + at.lists,
    };
    UPS_TRY(ups_take(job, UPS_STEP_sum_up_chunk, &step, step.chunks, NULL, cost));
    for (step.distance = 1; step.distance < step.chunks; step.distance *= 2) {
        UPS_TRY(ups_take(job, UPS_STEP_join_chunks, &step, step.chunks, NULL, UPS_ROW_COST));
        uint32_t *joined = step.joined;
        step.joined = step.tables;
        step.tables = joined;
    }
    return ups_take(job, UPS_STEP_finish_chunk, &step, step.chunks, NULL, cost);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    const ups_transform_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    if (args->index)
        return ups_fail(UPS_ERROR_ARGUMENT, "`index` is only for the Burrows-Wheeler transform");
    const ups_request request = ups_transform_request(work, args);
    return ups_run_request(base, &request);
}

ups_status ups_move_to_front_with(ups_plan plan, const ups_transform_args *args)
{
    return ups_enter_run(plan, class.kind, "ups_move_to_front", run, args);
}

ups_status ups_move_to_front(ups_plan plan, void *out, const void *in, size_t count,
                             ups_stream stream)
{
    return ups_move_to_front_with(plan, &(ups_transform_args){out, in, count, .stream = stream});
}
