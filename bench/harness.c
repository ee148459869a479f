#include "harness.h"

#include "results.h"
#include "values.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PEERS = 16, FEW_BATCHES = 3, WINDOWS = 64, WINDOW_VALUES = 2048 };
enum { MOST_GROWTH = 4, SLACK_BYTES = 4096, LEAST_FILL_BYTES = 16 << 20 };

#define BATCH_SECONDS 0.003
#define SLOW_SECONDS  0.2

typedef struct arrays {
    char *in, *other, *out, *spare;
} arrays;

static struct {
    ups_device *device, *cpu; /* The CPU back end gives the results that all are compared with. */
    bool on_gpu, only_checks;
    double scale;
    ups_stream stream;
    const bench_peer *peers[MOST_PEERS];
    size_t peer_count;
    arrays timed, checking; /* On the device, and on the CPU. */
    void *scratch;
    ups_type filled_type;
    bench_data filled_data;
    size_t filled_bytes;
} bench;

void bench_check(ups_status status)
{
    if (status != UPS_OK) {
        fprintf(stderr, "%s\n", ups_last_error());
        exit(1);
    }
}

bool bench_on_gpu(void)
{
    return bench.on_gpu;
}

size_t bench_scaled(size_t count)
{
    return (size_t)ceil((double)count * bench.scale);
}

size_t bench_room(void)
{
    const double quarters = ceil(4 * fmin(bench.scale, MOST_GROWTH));
    return 2 * BENCH_USUAL_BYTES / 4 * (size_t)quarters;
}

/* CUB's histograms take 8 GiB, and its sorts a copy of their keys and values. */
static size_t scratch_room(void)
{
    return bench_room() + 6 * BENCH_USUAL_BYTES;
}

static char *new_array(ups_device *device)
{
    void *array;
    bench_check(ups_alloc(device, &array, bench_room() + SLACK_BYTES));
    return array;
}

void bench_start(const char *device_name, const char *pattern, const char *json_path)
{
    ups_device_info info;
    const char *scale = getenv("BENCH_SCALE");
    bench.scale = scale ? strtod(scale, NULL) : 1;
    if (!(bench.scale >= 0.1 && bench.scale <= 100)) {
        fputs("BENCH_SCALE is a number from 0.1 to 100\n", stderr);
        exit(1);
    }
    bench.only_checks = getenv("BENCH_CHECK_ONLY");
    bench_check(ups_device_open(&bench.device, device_name));
    bench_check(ups_device_open(&bench.cpu, "cpu"));
    bench_check(ups_device_describe(bench.device, &info));
    bench_check(ups_stream_create(bench.device, &bench.stream));
    bench.on_gpu = info.kind == UPS_DEVICE_CUDA;
    bench.timed = (arrays){new_array(bench.device), new_array(bench.device),
                           new_array(bench.device), new_array(bench.device)};
    bench.checking = bench.timed;
    bench.checking.out = new_array(bench.cpu);
    if (bench.on_gpu) {
        bench.checking.in = new_array(bench.cpu);
        bench.checking.other = new_array(bench.cpu);
        bench.checking.spare = new_array(bench.cpu);
    }
    results_open(json_path, pattern, &info, bench.scale);
    if (bench.scale == 1 && !bench.only_checks)
        bench_time_planning_on(device_name);
}

void bench_add_peer(const char *library_path)
{
    void *library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL);
    const bench_peer *(*describe)(void) =
        library ? (const bench_peer *(*)(void))dlsym(library, "bench_describe_peer") : NULL;
    if (!describe || bench.peer_count == MOST_PEERS) {
        fprintf(stderr, "cannot add %s: %s\n", library_path, describe ? "too many" : dlerror());
        exit(1);
    }
    if (describe()->on_gpu != bench.on_gpu)
        return;
    bench.peers[bench.peer_count++] = describe();
    if (bench.on_gpu && !bench.scratch)
        bench_check(ups_alloc(bench.device, &bench.scratch, scratch_room()));
}

static size_t out_values(const bench_case *row)
{
    return (row->results ? row->results : row->count) * row->components;
}

static size_t in_bytes(const bench_case *row)
{
    return row->count * row->components * ups_type_size(row->type);
}

/* A second input follows the first. Some rows read a table or queries beyond their count. */
static size_t in_stride(const bench_case *row)
{
    return (in_bytes(row) / LEAST_FILL_BYTES + 1) * LEAST_FILL_BYTES;
}

static size_t in_span(const bench_case *row)
{
    return row->inputs > 1 ? 2 * in_stride(row) : in_bytes(row) + SLACK_BYTES;
}

static void fill_input(const bench_case *row)
{
    const bench_variant *variant = &row->variant;
    const bool is_ramp = variant->data == BENCH_SORTED || variant->data == BENCH_REVERSED;
    const size_t bytes = variant->values || (is_ramp && row->inputs == 1)
                             ? in_bytes(row)
                             : (size_t)fmax((double)in_span(row), LEAST_FILL_BYTES);
    if (variant->values)
        memcpy(bench.checking.in, variant->values, bytes);
    else if (bench.filled_type == row->type && bench.filled_data == variant->data &&
             bench.filled_bytes >= bytes)
        return;
    else
        bench_fill(bench.checking.in, row->type, bytes / ups_type_size(row->type), variant->data);
    bench.filled_type = row->type;
    bench.filled_data = variant->data;
    bench.filled_bytes = variant->values || is_ramp ? 0 : bytes;
    if (bench.on_gpu)
        bench_check(
            ups_upload(bench.device, bench.timed.in, bench.checking.in, bytes, bench.stream));
}

static void prepare_other(bench_case *row)
{
    row->prepare(row, bench.checking.other);
    const size_t bytes = row->extra_bytes < bench_room() ? row->extra_bytes : bench_room();
    if (bench.on_gpu)
        bench_check(
            ups_upload(bench.device, bench.timed.other, bench.checking.other, bytes, bench.stream));
}

static bench_job job_on(const bench_case *row, ups_type out_type, arrays memory)
{
    const char *in = memory.in + row->variant.shift * ups_type_size(row->type);
    const char *second = row->inputs > 1 ? in + in_stride(row) : NULL;
    return (bench_job){
        .out = memory.out + row->variant.shift * ups_type_size(out_type),
        .in = in,
        .other = row->prepare ? memory.other : second,
        .spare = memory.spare,
        .count = row->count,
        .other_count = row->other_count,
        .stream = bench.stream,
        .result_bytes = out_values(row) * ups_type_size(out_type),
        .scratch = bench.scratch,
        .scratch_room = scratch_room(),
    };
}

static double time_calls(const bench_case *row, const contender *who, bench_job *job, size_t calls)
{
    const double start = bench_now();
    for (size_t i = 0; i < calls; i++) {
        if (who->plan)
            bench_check(row->run(who->plan, job));
        else if (who->work)
            who->work->run(job);
        else
            bench_check(ups_copy(bench.device, bench.timed.out, bench.timed.in, who->copy_bytes,
                                 bench.stream));
    }
    bench_check(ups_stream_wait(bench.device, bench.stream));
    return bench_now() - start;
}

/* Compares windows spread over the output, from its first value to its last. */
static double error_of(const bench_case *row, const contender *who, bench_job *job,
                       const char *wanted, ups_type type)
{
    static uint64_t window[WINDOW_VALUES];
    const size_t size = ups_type_size(type);
    const size_t values = out_values(row) < WINDOW_VALUES ? out_values(row) : WINDOW_VALUES;
    const size_t windows = values < out_values(row) ? WINDOWS : 0;
    size_t offsets[WINDOWS + 1] = {0};
    memset(window, 0xff, sizeof window);
    for (size_t w = 0; w <= windows; w++) {
        offsets[w] = (out_values(row) - values) * w / WINDOWS * size;
        bench_check(ups_upload(bench.device, (char *)job->out + offsets[w], window, values * size,
                               bench.stream));
    }
    time_calls(row, who, job, 1);

    double error = 0;
    for (size_t w = 0; w <= windows; w++) {
        bench_check(ups_download(bench.device, window, (char *)job->out + offsets[w], values * size,
                                 bench.stream));
        error = fmax(error, bench_difference(job->host_result ? job->host_result : window,
                                             wanted + offsets[w], type, values));
    }
    return error;
}

/* A batch is long enough to hide the wait at its end. */
static double seconds_per_call(const bench_case *row, const contender *who, bench_job *job)
{
    size_t calls = 1;
    /* On the CPU, the last thread pool gets time to fall asleep, and this one to spread out. */
    const double warm = bench_now() + (bench.on_gpu ? 0 : 0.12);
    do
        time_calls(row, who, job, calls);
    while (bench_now() < warm);
    double seconds;
    while ((seconds = time_calls(row, who, job, calls)) < BATCH_SECONDS / 8)
        calls *= 2;
    calls = (size_t)ceil((double)calls * BATCH_SECONDS / seconds);
    double batches[BATCHES];
    size_t count = 0;
    do
        batches[count++] = time_calls(row, who, job, calls) / (double)calls;
    while (count < (batches[0] > SLOW_SECONDS ? FEW_BATCHES : BATCHES));
    return bench_median(batches, count);
}

static size_t add_peers(contender *field, const char *work)
{
    size_t count = 0;
    for (size_t p = 0; p < bench.peer_count; p++)
        for (const bench_work *offered = bench.peers[p]->works; offered->name; offered++)
            if (strcmp(offered->name, work) == 0)
                field[count++] = (contender){.name = bench.peers[p]->name, .work = offered};
    return count;
}

static void time_row(const bench_case *row)
{
    contender field[MOST_PEERS + 2] = {{.name = "Upsweep"}};
    ups_plan checker;
    ups_plan_info info;
    bench_check(row->plan(&field[0].plan, bench.device, row->desc));
    bench_check(row->plan(&checker, bench.cpu, row->desc));
    bench_check(ups_plan_describe(checker, &info));
    const ups_type type = info.out_type == UPS_STRUCT ? row->type : info.out_type;
    const bench_job wanted = job_on(row, type, bench.checking);
    bench_check(row->run(checker, &wanted));
    bench_check(ups_plan_destroy(checker));

    uint64_t host_result[UPS_MAX_STRUCT_BYTES / 8];
    bench_job job = job_on(row, type, bench.timed);
    job.host_result = row->variant.to_host ? host_result : NULL;
    size_t count = 1 + add_peers(field + 1, row->work);
    for (size_t i = 0; i < count; i++) {
        memset(host_result, 0xff, sizeof host_result);
        field[i].error = error_of(row, &field[i], &job, wanted.out, type);
        field[i].scratch_bytes = job.scratch_used;
    }
    if (field[0].error > fmax(row->tolerance, type == UPS_F16 ? 1e-3 : 2e-7)) {
        fprintf(stderr, "\nthe result is wrong, by %g\n", field[0].error);
        exit(1);
    }
    bench_check(ups_plan_describe(field[0].plan, &info));
    field[0].scratch_bytes = info.scratch_bytes;

    /* A copy reads and writes, so half the bytes make the same traffic. */
    const size_t traffic =
        in_bytes(row) * (size_t)row->inputs + job.result_bytes + row->extra_bytes;
    const size_t copies = traffic / 2 / (bench_room() / 2 + SLACK_BYTES) + 1;
    field[count++] = (contender){.name = "copy", .copy_bytes = traffic / copies / 32 * 16};
    for (size_t i = 0; i < count && !bench.only_checks; i++)
        field[i].seconds = seconds_per_call(row, &field[i], &job);
    field[count - 1].seconds *= (double)copies;
    results_end_row(field, count);
    bench_check(ups_plan_destroy(field[0].plan));
}

void bench_row(bench_case row)
{
    /* Peers count in `int`. */
    const bool fits = row.count <= INT_MAX && in_span(&row) <= bench_room() + SLACK_BYTES &&
                      row.count * row.item_size <= bench_room() &&
                      row.results * row.components * ups_type_size(row.type) <= bench_room();
    if (!fits || !results_begin_row(row.work, row.variant.name, row.count))
        return;
    fill_input(&row);
    if (row.prepare)
        prepare_other(&row);
    time_row(&row);
}
