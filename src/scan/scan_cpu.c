/*
 * The scan on the CPU, as a relay: a thread folds its chunk for the others' sake, and then scans it
 * while it prefetches its next. The chunks depend on the count alone.
 */
#include "cpu/pipeline.h"
#include "cpu/relay.h"
#include "runtime/numbers.h"
#include "scan/scan.h"

#include <string.h>

enum { LINE_BYTES = 64 };

typedef struct cpu_scan {
    ups_scan_plan scan;
    ups_pipeline pipeline;
    bool reads_input;   /* The loop reads the caller's array, with no buffer between. */
    bool writes_output; /* The loop writes values of the output type. */
    bool exact;         /* The grouping of operands does not change the result. */
    size_t chunk_items;
} cpu_scan;

typedef struct carry {
    ups_item value;
    bool present;
} carry;

typedef struct job {
    const cpu_scan *plan;
    const ups_call *call;
    char *out;
    size_t count, chunks;
    bool streams;
    carry start, total;
} job;

/* The `index`th piece of a range, counted in the scan's direction. */
typedef struct range {
    size_t first, count;
} range;

static range piece_of(range whole, size_t size, size_t index, bool reverse)
{
    const size_t offset = (reverse ? ups_divide_up(whole.count, size) - 1 - index : index) * size;
    return (range){whole.first + offset, ups_min(size, whole.count - offset)};
}

static void scan_block(const job *work, range items, carry *running, ptrdiff_t lead)
{
    const cpu_scan *plan = work->plan;
    const ups_pipeline *pipeline = &plan->pipeline;
    const ups_operator *op = pipeline->op;
    ups_buffer read;
    ups_buffer scanned;
    char *out = work->out + items.first * op->out_size;
    const ups_block block =
        plan->reads_input
            ? ups_pipeline_input(pipeline, work->call, items.first, items.count)
            : ups_pipeline_buffer(pipeline, work->call, items.first, items.count, &read);
    if (!plan->reads_input && lead != 0) {
        const char *upcoming = (const char *)work->call->in + items.first * op->in_size + lead;
        for (size_t at = 0; at < items.count * op->in_size; at += LINE_BYTES)
            __builtin_prefetch(upcoming + at, 0, 2);
    }
    const ups_scan_step step = {
        .out = plan->writes_output && !work->streams ? out : scanned.bytes,
        .carry = &running->value,
        .carries = running->present,
        .exclusive = plan->scan.exclusive,
        .reverse = plan->scan.reverse,
        .upcoming = (const char *)block.in + (plan->reads_input ? lead : 0),
    };
    (plan->reads_input ? pipeline->on_input : pipeline->on_accumulators)->scan(&step, &block);
    running->present = true;

    if (!plan->writes_output)
        ups_pipeline_convert(pipeline, work->streams ? read.bytes : out, op->out, scanned.bytes,
                             op->acc, items.count);
    if (work->streams)
        pipeline->cpu->level->stream(out, plan->writes_output ? scanned.bytes : read.bytes,
                                     items.count * op->out_size);
}

/* `lead` is the distance in bytes from these items to those worth prefetching. */
static void scan_range(const job *work, range items, carry *running, ptrdiff_t lead)
{
    const cpu_scan *plan = work->plan;
    const bool buffered = !plan->reads_input || !plan->writes_output || work->streams;
    const size_t size = buffered ? plan->pipeline.buffer_items : items.count;
    for (size_t index = 0; index * size < items.count; index++)
        scan_block(work, piece_of(items, size, index, plan->scan.reverse), running, lead);
}

/* Adds to `sum` the totals that it lacks of the chunks before `chunk`. */
static void tally(const job *work, const ups_relay *relay, carry *sum, size_t chunk)
{
    const ups_pipeline *pipeline = &work->plan->pipeline;
    for (size_t earlier = ups_relay_catch_up(relay, chunk); earlier < chunk; earlier++) {
        const void *total = ups_relay_await(relay, earlier);
        if (!sum->present)
            memcpy(&sum->value, total, pipeline->op->acc_size);
        else if (work->plan->scan.reverse)
            ups_pipeline_join(pipeline, work->call, &sum->value, total, &sum->value);
        else
            ups_pipeline_join(pipeline, work->call, &sum->value, &sum->value, total);
        sum->present = true;
    }
}

static void scan_chunks(void *given, const ups_relay *relay)
{
    job *work = given;
    const size_t threads = relay->threads;
    const cpu_scan *plan = work->plan;
    const bool reverse = plan->scan.reverse;
    const ptrdiff_t stride = (ptrdiff_t)(threads * plan->chunk_items * plan->scan.op.in_size);
    carry before = work->start;
    for (size_t chunk = relay->thread; chunk < work->chunks; chunk += threads) {
        const range items = piece_of((range){0, work->count}, plan->chunk_items, chunk, reverse);
        const bool is_last = chunk + 1 == work->chunks;
        if (!is_last) {
            ups_item total;
            ups_pipeline_fold(&plan->pipeline, work->call, items.first, items.count, &total);
            ups_relay_post(relay, chunk, &total);
        }
        tally(work, relay, &before, chunk);

        const ptrdiff_t lead = chunk + threads + 1 < work->chunks ? stride : 0;
        carry running = before;
        scan_range(work, items, &running, reverse ? -lead : lead);
        if (is_last)
            work->total = running;
    }
    if (work->streams)
        plan->pipeline.cpu->level->finish_streaming();
}

static void scan_all(job *work)
{
    const cpu_scan *plan = work->plan;
    const ups_operator *op = &plan->scan.op;
    const ups_cpu *cpu = plan->pipeline.cpu;
    const size_t bytes = work->count * (op->in_size + op->out_size);
    work->streams = work->out != work->call->in && bytes > cpu->cache_bytes;
    work->chunks = ups_divide_up(work->count, plan->chunk_items);

    const size_t threads = ups_min((size_t)ups_cpu_threads_for(cpu, bytes / 2), work->chunks);
    if (threads == 1 && !work->streams && (work->chunks == 1 || plan->exact)) {
        work->total = work->start;
        scan_range(work, (range){0, work->count}, &work->total, 0);
    } else {
        ups_relay_run(threads, op->acc_size, scan_chunks, work);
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
    work.start.present = call->initial || scan->exclusive;
    if (work.start.present)
        ups_pipeline_convert(&plan->pipeline, &work.start.value, op->acc, start, op->out, 1);
    scan_all(&work);
    if (total)
        ups_pipeline_convert(&plan->pipeline, total, op->out, &work.total.value, op->acc, 1);
    return UPS_OK;
}

static ups_status init(ups_scan_plan *scan, const ups_code *code)
{
    cpu_scan *plan = (cpu_scan *)scan;
    const ups_operator *op = &scan->op;
    const ups_pipeline *pipeline = &plan->pipeline;
    UPS_TRY(ups_pipeline_init(&plan->pipeline, &scan->base, op, code));

    /* See ups_loops.scan and ups_level.loops for what the built-in loops can read and write. */
    const bool needs_buffers = op->op != UPS_CUSTOM && op->components > 1;
    const bool narrows = pipeline->on_input && op->in.type == UPS_F32 && op->acc.type == UPS_F64;
    plan->reads_input =
        pipeline->on_input && !needs_buffers && (!narrows || op->out.type == UPS_F32);
    plan->writes_output = !needs_buffers && ((narrows && plan->reads_input) ||
                                             ups_same_bits(op->acc.type, op->out.type));
    plan->exact = op->op != UPS_CUSTOM && ups_is_integer(op->acc.type);

    const size_t block_bytes = pipeline->buffer_items * ups_max(op->in_size, op->out_size);
    plan->chunk_items = ups_divide_up(UPS_CHUNK_BYTES, block_bytes) * pipeline->buffer_items;
    ups_plan_summarize(&scan->base, "; %s, chunks of %zu items%s", scan->base.device->code_path,
                       plan->chunk_items,
                       plan->reads_input && plan->writes_output ? "" : ", buffered");
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    ups_pipeline_destroy(&((cpu_scan *)plan)->pipeline, plan->device);
}

const ups_scan_class ups_scan_cpu = {{"scan", sizeof(cpu_scan), destroy, NULL}, init, run};
