/*
 * The benchmark harness. A family of primitives describes its works and calls bench_sweep.
 * Each row is checked, timed beside the peers and a copy, and written as JSON.
 */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "peer.h"

#include <upsweep.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define BENCH_USUAL_BYTES ((size_t)1 << 30) /* Of the largest input, before scaling. */

typedef enum bench_data {
    BENCH_RANDOM,
    BENCH_SORTED,
    BENCH_CONSTANT,
    BENCH_ZIPF,
    BENCH_REVERSED,
    BENCH_FEW,    /* 16 distinct values. */
    BENCH_SMALL,  /* Integers below 2^20. */
    BENCH_NESTED, /* Integers of every length, equally often. */
    BENCH_NORMAL, /* For f32 and f64. */
} bench_data;

/* How a row departs from random data at aligned, separate addresses, with a result on the device.
 */
typedef struct bench_variant {
    const char *name;
    bench_data data;
    size_t shift; /* In values, of both arrays. */
    bool to_host;
    const void *values; /* On the host, in place of `data`. */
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
    /*
     * Optional, for an `other` array of offsets, flags, keys or indices. It fills that on the host,
     * from the row's count and `shape`, and sets the next two fields, and `results` if that varies.
     */
    void (*prepare)(struct bench_case *row, void *other);
    size_t other_count;
    size_t extra_bytes; /* Moved besides the inputs and the output. */
    const void *shape;
    double tolerance; /* How far the back ends may differ, if by more than a rounding. */
    ups_status (*plan)(ups_plan *plan, ups_device *device, const void *desc);
    ups_status (*run)(ups_plan plan, const bench_job *job);
} bench_case;

/* A count times BENCH_SCALE, so that no row need be timed only where it was tuned. */
size_t bench_scaled(size_t count);

/* The bytes in each of a job's arrays. A row whose input or output needs more is left out. */
size_t bench_room(void);

void bench_row(bench_case row);

/* Times making the plan with an empty cache, from the disk cache, and with its code loaded. */
void bench_planning(const bench_case *row);
/* Until this is called, the above does nothing. */
void bench_time_planning_on(const char *device_name);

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

void bench_check(ups_status status);
bool bench_on_gpu(void);

/* Declares a family's function, and adds it to those that the benchmark runs. */
#define BENCH_FAMILY(name)                                                                         \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        bench_add_family(name);                                                                    \
    }                                                                                              \
    static void name(void)

void bench_add_family(void (*family)(void));

#endif
