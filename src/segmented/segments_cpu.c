/*
 * Scans and reductions of segments on the CPU, as a relay over chunks of steps. A thread lists its
 * chunk's cuts, and posts their number with the total of the items after the last. What can do
 * without goes to shares.c or short_rows.c.
 */
#include "cpu/parts.h"
#include "cpu/relay.h"
#include "generic/cuts.h"
#include "segmented/chunk.h"

#include <stdatomic.h>

typedef struct surveying {
    const ups_segments_job *job;
    bool needs_items;
    atomic_uint faults; /* A bit for each. */
} surveying;

static void survey_part(void *given, size_t part)
{
    surveying *work = given;
    const ups_segments_job *job = work->job;
    const size_t first = part * UPS_MOST_STEPS;
    const ups_fault fault =
        job->loops->survey(job->call->marks, job->plan->segmented.mark.size, first,
                           ups_min(first + UPS_MOST_STEPS, job->segments), work->needs_items);
    if (fault != UPS_FAULT_NONE)
        work->faults |= 1U << fault;
}

static ups_status survey(const ups_segments_job *job)
{
    const ups_segmented_plan *plan = &job->plan->segmented;
    const ups_cpu *cpu = job->plan->pipeline.cpu;
    const size_t size = plan->mark.size;
    if (ups_offset_at(job->call->marks, size, job->segments) >
        ups_min(job->items, ups_type_highest(plan->mark.type)))
        return ups_fail_fault(UPS_FAULT_OFFSETS);

    surveying work = {job, plan->reduces && !plan->op.has_identity && !job->starts, 0};
    ups_share_parts(cpu, (size_t)ups_cpu_threads_for(cpu, job->segments * size),
                    ups_divide_up(job->segments, UPS_MOST_STEPS), false, survey_part, &work);
    if (work.faults >> UPS_FAULT_OFFSETS & 1)
        return ups_fail_fault(UPS_FAULT_OFFSETS);
    return work.faults ? ups_fail_fault(UPS_FAULT_EMPTY) : UPS_OK;
}

/* The loops prefetch what lies ahead of them, but not their start. */
static void warm_up(const ups_segments_job *job, ups_range items)
{
    enum { BYTES = 4096, LINE = 64 };
    const size_t size = job->plan->segmented.op.in_size;
    const char *first = (const char *)job->call->items.in + items.first * size;
    for (size_t at = 0; job->plan->segmented.reduces && at < ups_min(items.count * size, BYTES);
         at += LINE)
        __builtin_prefetch(first + at);
}

static void total_chunk(const ups_segments_job *job, const ups_chunk *chunk, ups_partial *total)
{
    ups_range rest = chunk->items;
    total->cuts = chunk->count;
    total->start = 0;
    total->any = false;
    if (chunk->count > 0) {
        const bool reverse = job->plan->segmented.reverse;
        const size_t cut = chunk->cuts[reverse ? 0 : chunk->count - 1];
        rest = reverse ? (ups_range){rest.first, cut}
                       : (ups_range){rest.first + cut, rest.count - cut};
        ups_begin_segment(job, total, rest.first);
        warm_up(job, rest);
        warm_up(job, chunk->items);
    }
    ups_add_items(job, total, rest);
}

static void run_chunks(void *given, const ups_relay *relay)
{
    ups_segments_job *job = given;
    const ups_segmented_plan *plan = &job->plan->segmented;
    ups_chunk chunk;
    ups_partial before;
    before.cuts = 0;
    ups_begin_segment(job, &before, 0);
    for (size_t turn = relay->thread; turn < job->chunks; turn += relay->threads) {
        ups_find_cuts(job, plan->reverse ? job->chunks - 1 - turn : turn, false, &chunk);
        if (turn + 1 < job->chunks) {
            ups_partial total;
            total_chunk(job, &chunk, &total);
            ups_relay_post(relay, turn, &total);
        }
        for (size_t earlier = ups_relay_catch_up(relay, turn); earlier < turn; earlier++)
            ups_add_partial(job, &before, ups_relay_await(relay, earlier));

        const ptrdiff_t lead = (ptrdiff_t)(relay->threads * chunk.items.count * plan->op.in_size);
        if (plan->reduces)
            ups_reduce_chunk(job, &chunk, &before);
        else
            ups_scan_chunk(job, &chunk, &before,
                           job->chunks == 1 ? 0
                           : plan->reverse  ? -lead
                                            : lead);
        if (turn + 1 == job->chunks)
            job->found = before.cuts + chunk.count - 1;
    }
    if (job->streams)
        job->plan->pipeline.cpu->level->finish_streaming();
}

static ups_status run(ups_segmented_plan *segmented, const ups_segmented_call *call)
{
    const ups_cpu_segmented *plan = (const ups_cpu_segmented *)segmented;
    const ups_operator *op = &segmented->op;
    const ups_cpu *cpu = plan->pipeline.cpu;
    ups_segments_job job = {.plan = plan, .loops = UPS_AT_LEVEL(cpu, ups_cut_loops), .call = call};
    UPS_TRY(ups_cpu_count(&job.items, call->items.count, call->items.count_at));
    UPS_TRY(ups_cpu_count(&job.segments, call->segments, call->segments_at));
    job.starts = ups_cpu_segments_start(plan, &call->items, &job.start);

    const bool cuts_are_steps =
        segmented->by == UPS_OFFSETS || (segmented->by == UPS_ROWS && job.items == 0);
    const size_t step_bytes =
        op->in_size + segmented->mark.size + (segmented->reduces ? 0 : op->out_size);
    job.steps = ups_steps_of(job.items, cuts_are_steps ? job.segments : 0);
    job.chunk_steps = ups_min(UPS_MOST_STEPS, UPS_CHUNK_BYTES / ups_max(op->in_size, op->out_size));
    job.chunks = ups_divide_up(job.steps, job.chunk_steps);
    job.block_items = ups_min(plan->pipeline.buffer_items, UPS_BLOCK_BYTES / op->in_size);
    job.streams = !segmented->reduces && call->out != call->items.in &&
                  call->grid.out_pitch == call->grid.columns &&
                  job.items * step_bytes > cpu->cache_bytes;
    const size_t threads =
        ups_min((size_t)ups_cpu_threads_for(cpu, job.steps * step_bytes), job.chunks);
    if (segmented->by == UPS_OFFSETS)
        UPS_TRY(survey(&job));
    if (ups_takes_shares(segmented))
        ups_reduce_in_shares(&job, threads);
    else if (ups_has_short_rows(&job))
        ups_scan_short_rows(&job, threads);
    else
        ups_relay_run(cpu, threads, ups_partial_size(op), run_chunks, &job);

    if (segmented->reduces && job.found > job.segments)
        return ups_fail_fault(UPS_FAULT_ROOM);
    if (call->found)
        *call->found = job.found;
    return UPS_OK;
}

const ups_segmented_class ups_segments_cpu = {
    {"segmented", sizeof(ups_cpu_segmented), ups_cpu_segmented_destroy, NULL},
    ups_cpu_segmented_init,
    run};
