/* cudpp_bench DEVICE [PATTERN], where PATTERN matches "call/count". Times are in microseconds. */
#include "calls.h"

#include <fnmatch.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 11, SIDES = 3 };
#define BATCH_SECONDS 0.001

static void check(int failed)
{
    if (failed) {
        fprintf(stderr, "%s\n", ups_last_error());
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* In place of a run, PLAN times the copy before it alone. */
static double time_runs(const call *timed, job *work, action what, size_t runs)
{
    const double start = now();
    for (size_t i = 0; i < runs; i++) {
        if (timed->in_place)
            check(ups_copy(work->device, work->out, work->in, work->count * 4, NULL));
        if (what != PLAN)
            check(timed->act(work, what));
    }
    check(ups_stream_wait(work->device, NULL));
    return now() - start;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The sides take turns, so that a drift in the machine's speed falls on both. */
static void time_call(const call *timed, job *work)
{
    size_t runs = 1;
    time_runs(timed, work, RUN_NATIVE, 1);
    time_runs(timed, work, RUN_CUDPP, 1);
    while (time_runs(timed, work, RUN_NATIVE, runs) < BATCH_SECONDS)
        runs *= 2;
    double times[SIDES][BATCHES];
    for (int batch = 0; batch < BATCHES; batch++)
        for (action what = PLAN; what <= RUN_CUDPP; what++)
            times[what][batch] = time_runs(timed, work, what, runs) / (double)runs * 1e6;
    for (int side = 0; side < SIDES; side++)
        qsort(times[side], BATCHES, sizeof(double), compare);
    const double copy = timed->in_place ? times[PLAN][BATCHES / 2] : 0;
    const double native = times[RUN_NATIVE][BATCHES / 2] - copy;
    const double old = times[RUN_CUDPP][BATCHES / 2] - copy;
    printf("%-28s %9zu %10.2f %10.2f %+9.2f %6.2f%s\n", timed->name, work->count, native, old,
           old - native, old / native, old > 1.05 * native && old > native + 1 ? " *" : "");
    fflush(stdout);
}

static void *random_words(job *work, size_t count)
{
    static uint64_t state = 1;
    void *words;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        work->host[i] = (uint32_t)(state >> 32);
    }
    check(ups_alloc(work->device, &words, count * sizeof *work->host));
    check(ups_upload(work->device, words, work->host, count * sizeof *work->host, NULL));
    return words;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: cudpp_bench DEVICE [PATTERN]\n", stderr);
        return 2;
    }
    static job work;
    ups_device_info info;
    setenv("UPSWEEP_DEVICE", argv[1], 1);
    check(cudppCreate(&work.lib) || ups_device_open(&work.device, argv[1]) ||
          ups_device_describe(work.device, &info));
    const size_t most = info.kind == UPS_DEVICE_CUDA ? 1 << 24 : 1 << 22;
    work.host = malloc(2 * most * sizeof *work.host);
    check(!work.host);
    void **arrays[] = {&work.in, &work.other, &work.out, &work.spare};
    for (size_t i = 0; i < 4; i++)
        *arrays[i] = random_words(&work, 2 * most);
    const void *fresh[] = {random_words(&work, 2 * most), random_words(&work, 2 * most)};

    printf("%s, %d processors; * is over both 5%% and 1 us\n%-28s %9s %10s %10s %9s %6s\n",
           info.model, info.processors, "call", "count", "native", "CUDPP", "more", "ratio");
    for (const call *timed = calls; timed < calls + call_count; timed++) {
        const size_t counts[] = {1024, 200000, most / timed->costliness};
        for (size_t i = 0; i < 3; i++) {
            char label[64];
            work.count = counts[i];
            snprintf(label, sizeof label, "%s/%zu", timed->name, work.count);
            if (argc > 2 && fnmatch(argv[2], label, FNM_EXTMATCH) != 0)
                continue;
            for (size_t k = 0; k < 2; k++)
                check(ups_copy(work.device, *arrays[k], fresh[k], 8 * work.count, NULL));
            check(timed->act(&work, PLAN));
            time_call(timed, &work);
            check(ups_plan_destroy(work.native) || ups_plan_destroy(work.plan));
        }
    }
    return 0;
}
