/*
 * The benchmark harness. A family of primitives describes its works and calls bench_sweep.
 * Each row is checked, timed beside the peers and a copy, and written as JSON.
 */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "peer.h"

#include <upsweep.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define BENCH_LARGEST_BYTES ((size_t)1 << 30)

typedef enum bench_data { BENCH_RANDOM, BENCH_SORTED, BENCH_CONSTANT } bench_data;

/* How a row departs from random data at aligned, separate addresses, with a result on the device.
 */
typedef struct bench_variant {
    const char *name;
    bench_data data;
    size_t shift; /* In values, of both arrays. */
    bool to_host;
} bench_variant;

typedef struct bench_case {
    const char *work;
    bench_variant variant;
    size_t count;
    ups_type type;
    size_t components;
    size_t item_size; /* Bytes of the larger of its input and output, for each item. */
    size_t results;   /* Items in the output, or 0 for one for each input. */
    int inputs;       /* Arrays that it reads: none, `in`, or `other` too. */
    const void *desc;
    ups_status (*plan)(ups_plan *plan, ups_device *device, const void *desc);
    ups_status (*run)(ups_plan plan, const bench_job *job);
} bench_case;

void bench_row(const bench_case *row);

/* Times making the plan with an empty cache, from the disk cache, and with its code loaded. */
void bench_planning(const bench_case *row);

enum {
    BENCH_ALL_COUNTS = 1, /* Else a few odd ones. */
    BENCH_MISALIGNED = 2,
    BENCH_TO_HOST = 4,
    BENCH_ORDERED_DATA = 8,
    BENCH_PLANNING = 16,
};

/* Times a work at several counts, and in the variants that `coverage` has. */
void bench_sweep(bench_case row, unsigned coverage);

void bench_start(const char *device_name, const char *pattern, const char *json_path);
void bench_add_peer(const char *library_path);
void bench_finish(void);

void bench_check(ups_status status);

/* The families. */
void bench_scan(void);
void bench_reduce(void);
void bench_map(void);
void bench_histogram(void);

#endif
