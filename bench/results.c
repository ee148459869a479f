#include "results.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static struct {
    const char *pattern;
    FILE *json;
    size_t rows;
} results;

double bench_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

void results_open(const char *json_path, const char *pattern, const ups_device_info *info,
                  double scale)
{
    results.pattern = pattern;
    results.json = fopen(json_path, "w");
    if (!results.json) {
        perror(json_path);
        exit(1);
    }
    fprintf(results.json,
            "{\"interface\": \"C\", \"gpu\": %s, \"model\": \"%s\", \"path\": \"%s\", "
            "\"processors\": %d, \"scale\": %g, \"rows\": [",
            info->kind == UPS_DEVICE_CUDA ? "true" : "false", info->model, info->code_path,
            info->processors, scale);
    printf("%s, %s, %d processors; times in microseconds\n", info->model, info->code_path,
           info->processors);
}

bool results_begin_row(const char *work, const char *variant, size_t count)
{
    char label[128];
    snprintf(label, sizeof label, "%s/%s/%zu", work, variant, count);
    if (fnmatch(results.pattern, label, FNM_EXTMATCH) != 0)
        return false;
    printf("%-46s", label);
    fprintf(results.json, "%s\n{\"work\": \"%s\", \"variant\": \"%s\", \"count\": %zu",
            results.rows++ ? "," : "", work, variant, count);
    return true;
}

void results_end_row(const contender *field, size_t count)
{
    double best_peer = INFINITY;
    fputs(", \"times\": {", results.json);
    for (const contender *who = field; who < field + count; who++) {
        fprintf(results.json, "%s\"%s\": {\"us\": %.3f, \"scratch\": %zu, \"error\": %.2g}",
                who == field ? "" : ", ", who->name, who->seconds * 1e6, who->scratch_bytes,
                fmin(who->error, 1));
        printf(" %s %.2f%s |", who->name, who->seconds * 1e6, who->error > 1e-2 ? " (wrong)" : "");
        if (who->work)
            best_peer = fmin(best_peer, who->seconds);
    }
    fputs("}}", results.json);
    if (isfinite(best_peer) && best_peer > 0)
        printf(" ratio %.2f", best_peer / field->seconds);
    putchar('\n');
    fflush(NULL); /* A run that is stopped keeps its rows. */
}

void results_close(void)
{
    fputs("\n]}\n", results.json);
    fclose(results.json);
}
