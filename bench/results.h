/* Chooses rows by their labels, and writes their times to the screen and as JSON. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "harness.h"

enum { BATCHES = 7 };

/* One that is timed: Upsweep if it has a plan, a peer if it has a work, else the copy. */
typedef struct contender {
    const char *name;
    ups_plan plan;
    const bench_work *work;
    size_t copy_bytes;
    size_t scratch_bytes;
    double error, seconds;
} contender;

double bench_now(void);
double bench_median(double *values, size_t count);

void results_open(const char *json_path, const char *pattern, const ups_device_info *info,
                  double scale);
/* Returns false for a row that the pattern leaves out. */
bool results_begin_row(const char *work, const char *variant, size_t count);
void results_end_row(const contender *field, size_t count);
void results_close(void);

#endif
