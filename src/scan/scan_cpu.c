/*
 * The scan on the CPU, as a relay: a thread folds its chunk for the others' sake, and then scans it
 * while it prefetches its next. The chunks depend on the count alone.
 */
#include "cpu/relay.h"
#include "cpu/scanner.h"
#include "scan/scan.h"

#include <string.h>

typedef struct cpu_scan {
    ups_scan_plan scan;
    ups_pipeline pipeline;
    ups_scanner scanner;
    bool exact; /* The grouping of operands does not change the result. */
    size_t chunk_items;
} cpu_scan;

typedef struct job {
    const cpu_scan *plan;
    const ups_call *call;
    char *out;
    size_t count, chunks;
    ups_scanning start, total;
} job;

/* Adds to `sum` the totals that it lacks of the chunks before `chunk`. */
static void tally(const job *work, const ups_relay *relay, ups_scanning *sum, size_t chunk)
{
    const ups_pipeline *pipeline = &work->plan->pipeline;
    for (size_t earlier = ups_relay_catch_up(relay, chunk); earlier < chunk; earlier++) {
        const void *total = ups_relay_await(relay, earlier);
        if (!sum->carries)
            memcpy(&sum->carry, total, pipeline->op->acc_size);
        else if (work->plan->scan.reverse)
            ups_pipeline_join(pipeline, work->call, &sum->carry, total, &sum->carry);
        else
            ups_pipeline_join(pipeline, work->call, &sum->carry, &sum->carry, total);
        sum->carries = true;
    }
}

static void scan_chunks(void *given, const ups_relay *relay)
{
    job *work = given;
    const size_t threads = relay->threads;
    const cpu_scan *plan = work->plan;
    const bool reverse = plan->scan.reverse;
    const ptrdiff_t stride = (ptrdiff_t)(threads * plan->chunk_items * plan->scan.op.in_size);
    ups_scanning before = work->start;
    for (size_t chunk = relay->thread; chunk < work->chunks; chunk += threads) {
        const ups_range items =
            ups_piece_of((ups_range){0, work->count}, plan->chunk_items, chunk, reverse);
        const bool is_last = chunk + 1 == work->chunks;
        if (!is_last) {
            ups_item total;
            ups_pipeline_fold(&plan->pipeline, work->call, items.first, items.count, &total);
            ups_relay_post(relay, chunk, &total);
        }
        tally(work, relay, &before, chunk);

        const ptrdiff_t lead = chunk + threads + 1 < work->chunks ? stride : 0;
        ups_scanning running = before;
        running.lead = reverse ? -lead : lead;
        ups_scan_range(&plan->scanner, &running, work->out + items.first * plan->scan.op.out_size,
                       work->call, items);
        if (is_last)
            work->total = running;
    }
    if (work->start.streams)
        plan->pipeline.cpu->level->finish_streaming();
}

static void scan_all(job *work)
{
    const cpu_scan *plan = work->plan;
    const ups_operator *op = &plan->scan.op;
    const ups_cpu *cpu = plan->pipeline.cpu;
    const size_t bytes = work->count * (op->in_size + op->out_size);
    work->start.streams = work->out != work->call->in && bytes > cpu->cache_bytes;
    work->chunks = ups_divide_up(work->count, plan->chunk_items);

    const size_t threads = ups_min((size_t)ups_cpu_threads_for(cpu, bytes / 2), work->chunks);
    if (threads == 1 && !work->start.streams && (work->chunks == 1 || plan->exact)) {
        work->total = work->start;
        ups_scan_range(&plan->scanner, &work->total, work->out, work->call,
                       (ups_range){0, work->count});
    } else {
        ups_relay_run(cpu, threads, op->acc_size, scan_chunks, work);
    }
}

static ups_status run(ups_scan_plan *scan, const ups_call *call, void *out, void *total)
{
    const cpu_scan *plan = (const cpu_scan *)scan;
    const ups_operator *op = &scan->op;
    job work = {.plan = plan, .call = call, .out = out};
    UPS_TRY(ups_cpu_count(&work.count, call->count, call->count_at));
    const void *start = call->initial ? call->initial : op->identity.bytes;

    if (work.count == 0) {
        if (total && !call->initial && !op->has_identity)
            return ups_fail_fault(UPS_FAULT_EMPTY);
        if (total)
            memmove(total, start, op->out_size);
        return UPS_OK;
    }
    work.start.carries = call->initial || scan->exclusive;
    if (call->carries)
        memcpy(&work.start.carry, start, op->acc_size);
    else if (work.start.carries)
        ups_pipeline_convert(&plan->pipeline, &work.start.carry, op->acc, start, op->out, 1);
    scan_all(&work);
    if (total)
        ups_pipeline_convert(&plan->pipeline, total, op->out, &work.total.carry, op->acc, 1);
    return UPS_OK;
}

static ups_status init(ups_scan_plan *scan, const ups_code *code)
{
    cpu_scan *plan = (cpu_scan *)scan;
    const ups_operator *op = &scan->op;
    const ups_pipeline *pipeline = &plan->pipeline;
    UPS_TRY(ups_pipeline_init(&plan->pipeline, &scan->base, op, code));
    plan->scanner = ups_new_scanner(pipeline, scan->exclusive, scan->reverse);
    plan->exact = op->op != UPS_CUSTOM && ups_is_integer(op->acc.type);

    const size_t block_bytes = pipeline->buffer_items * ups_max(op->in_size, op->out_size);
    plan->chunk_items = ups_divide_up(UPS_CHUNK_BYTES, block_bytes) * pipeline->buffer_items;
    ups_plan_summarize(
        &scan->base, "; %s, chunks of %zu items%s", scan->base.device->code_path, plan->chunk_items,
        plan->scanner.reads_input && plan->scanner.writes_output ? "" : ", buffered");
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    ups_pipeline_destroy(&((cpu_scan *)plan)->pipeline, plan->device);
}

const ups_scan_class ups_scan_cpu = {{"scan", sizeof(cpu_scan), destroy, NULL}, init, run};
