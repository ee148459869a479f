/*
 * Run-length decoding on the CPU. Threads first check and sum a fixed number of parts of the
 * lengths. They then take equal shares of a path that has a step for every run and for every item
 * written, so neither long runs nor empty ones hold one up.
 */
#include "cpu/parts.h"
#include "runtime/numbers.h"
#include "select/decode.h"
#include "select/outlet.h"

enum { MOST_PARTS = 1024, BATCH_RUNS = 512, WIDEST_BUFFERED = 256 };

typedef struct job {
    const ups_decode_plan *plan;
    const ups_decode_args *args;
    const ups_decode_loops *loops;
    const ups_level *streamer;
    size_t count, room;
    uint64_t longest;
    size_t parts, part_runs;
    uint64_t starts[MOST_PARTS + 1]; /* Of each part in the output, and after those the total. */
} job;

/* Any sum above the room is given as one more than that. */
static uint64_t sum_of(const job *work, size_t first, size_t count)
{
    const size_t size = work->plan->length.size;
    uint64_t sum = 0;
    for (size_t done = 0; done < count; done += BATCH_RUNS) {
        const char *lengths = (const char *)work->args->lengths + (first + done) * size;
        const size_t runs = ups_min(BATCH_RUNS, count - done);
        if (count > 1)
            ups_prefetch_ahead(lengths, runs * size);
        const uint64_t more = work->loops->sum(lengths, runs, size, work->longest);
        if (more > work->room - sum)
            return work->room + 1;
        sum += more;
    }
    return sum;
}

static void sum_part(void *given, size_t part)
{
    job *work = given;
    const size_t first = part * work->part_runs;
    work->starts[part + 1] = sum_of(work, first, ups_min(work->part_runs, work->count - first));
}

/* A point on the path: `written` items in, which is `done` items into `run`. */
typedef struct point {
    size_t run, written, done;
} point;

static point point_at(const job *work, size_t step)
{
    if (step >= work->starts[work->parts] + work->count)
        return (point){work->count, work->starts[work->parts], 0};
    size_t part = 0;
    while (part + 1 < work->parts && work->starts[part + 1] + (part + 1) * work->part_runs <= step)
        part++;
    point at = {part * work->part_runs, work->starts[part], 0};
    for (size_t runs = BATCH_RUNS; runs > 0 && at.written + at.run < step; runs /= 8) {
        while (at.run + runs <= work->count) {
            const uint64_t sum = sum_of(work, at.run, runs);
            if (at.written + sum + at.run + runs > step)
                break;
            at.run += runs;
            at.written += sum;
        }
    }
    at.done = step - at.written - at.run;
    at.written += at.done;
    return at;
}

static void write_share(const job *work, size_t first_step, size_t end_step)
{
    const size_t size = work->plan->op.in_size;
    const size_t length_size = work->plan->length.size;
    const point start = point_at(work, first_step);
    const size_t count = point_at(work, end_step).written - start.written;
    char *out = (char *)work->args->out + start.written * size;
    ups_repeats runs = {
        .values = (const char *)work->args->in + start.run * size,
        .lengths = (const char *)work->args->lengths + start.run * length_size,
        .size = size,
        .length_size = length_size,
        .usual_bytes = work->starts[work->parts] * size / (work->count + 1),
        .done = start.done,
    };
    /* Only what might spill past the share need go through the outlet, unless that streams. */
    const size_t spilling = ups_is_narrow(size) ? ups_min(UPS_SPILL_BYTES / size, count) : 0;
    const size_t direct = work->streamer && size <= WIDEST_BUFFERED ? 0 : count - spilling;
    if (direct > 0)
        work->loops->repeat(out, &runs, direct);

    ups_outlet outlet;
    ups_outlet_open(&outlet, work->streamer, out + direct * size);
    for (size_t done = direct, items; done < count; done += items) {
        items = ups_min(UPS_OUTLET_BYTES / size, count - done);
        work->loops->repeat(ups_outlet_space(&outlet), &runs, items);
        ups_outlet_send(&outlet, items * size);
    }
    ups_outlet_close(&outlet);
    if (work->streamer)
        work->streamer->finish_streaming();
}

static void find_starts(job *work, const ups_cpu *cpu, int threads)
{
    work->part_runs = ups_round_up(ups_divide_up(work->count + 1, MOST_PARTS), BATCH_RUNS);
    work->parts = ups_divide_up(work->count, work->part_runs);
    ups_share_parts(cpu, (size_t)threads, work->parts, false, sum_part, work);
    work->starts[0] = 0;
    for (size_t part = 0; part < work->parts; part++)
        work->starts[part + 1] += work->starts[part];
}

static void write_all(job *work, const ups_cpu *cpu, size_t total)
{
    const size_t bytes = (total + work->count) * work->plan->op.in_size;
    const int threads = ups_cpu_threads_for(cpu, bytes + work->count * work->plan->length.size);
    const size_t steps = total + work->count;
    work->streamer = bytes > cpu->cache_bytes ? cpu->level : NULL;
    if (threads > 1) {
        /* A run's step is dearer than an item's, so threads that finish early take more shares. */
        const size_t share = ups_divide_up(steps, 4 * (size_t)threads);
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) schedule(dynamic)
        for (size_t step = 0; step < steps; step += share)
            write_share(work, step, step + share);
    } else {
        write_share(work, 0, steps);
    }
}

static ups_status run(ups_decode_plan *plan, const ups_decode_args *args, size_t room)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    job work; /* Clearing its starts would take as long as a small run. */
    work.plan = plan;
    work.args = args;
    work.loops = UPS_AT_LEVEL(cpu, ups_decode_loops);
    work.room = room;
    work.longest = ups_longest_run(plan, room);
    UPS_TRY(ups_cpu_count(&work.count, args->count, args->count_at));

    find_starts(&work, cpu, ups_cpu_threads_for(cpu, work.count * plan->length.size));
    const uint64_t total = work.starts[work.parts];
    if (total > room)
        return ups_fail_fault(UPS_FAULT_LENGTHS);
    if (args->out && total > 0)
        write_all(&work, cpu, total);
    if (args->total)
        *args->total = total;
    return UPS_OK;
}

static ups_status init(ups_decode_plan *plan)
{
    (void)plan;
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_decode_class ups_decode_cpu = {
    {"run-length decode", sizeof(ups_decode_plan), destroy, NULL}, init, run};
