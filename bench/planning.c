/* Times the making of plans. */
#include "results.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *device_name;

void bench_time_planning_on(const char *name)
{
    device_name = name;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static double seconds_to_plan(const bench_case *row, ups_device *device)
{
    ups_plan plan;
    const double start = bench_now();
    bench_check(row->plan(&plan, device, row->desc));
    const double seconds = bench_now() - start;
    bench_check(ups_plan_destroy(plan));
    return seconds;
}

void bench_planning(const bench_case *row)
{
    if (!device_name || !results_begin_row(row->work, "plan", 0))
        return;
    char cache[] = "/tmp/upsweep-bench-XXXXXX";
    const char *setting = getenv("UPSWEEP_CACHE_DIR");
    char *usual = strdup(setting ? setting : "");
    setenv("UPSWEEP_CACHE_DIR", mkdtemp(cache), 1);

    double fresh[1 + BATCHES];
    double loaded[1 + BATCHES];
    for (int i = 0; i <= BATCHES; i++) {
        ups_device *device;
        bench_check(ups_device_open(&device, device_name));
        fresh[i] = seconds_to_plan(row, device);
        loaded[i] = seconds_to_plan(row, device);
        bench_check(ups_device_close(device));
    }
    nftw(cache, remove_entry, 4, FTW_DEPTH);
    setenv("UPSWEEP_CACHE_DIR", usual, 1);
    free(usual);

    const contender field[] = {{"cold", .seconds = fresh[0]},
                               {"disk", .seconds = bench_median(fresh + 1, BATCHES)},
                               {"loaded", .seconds = bench_median(loaded + 1, BATCHES)}};
    results_end_row(field, COUNT_OF(field));
}
