/*
 * What all text plans share. Each is host code, the same for both back ends, that runs child plans
 * and takes steps between them. A back end only provides the scratch and runs the steps.
 */
#ifndef UPS_TEXT_JOB_H
#define UPS_TEXT_JOB_H

#include "runtime/checks.h"
#include "runtime/numbers.h"
#include "runtime/plan.h"
#include "text/steps_launch.h"

typedef struct ups_job_runner ups_job_runner;

/* Every text plan starts with one. */
typedef struct ups_text_plan {
    ups_plan_base base;
    const ups_job_runner *runner;
    void *kernels;      /* The back end's own. */
    size_t cache_bytes; /* Of a GPU's L2 cache; 0 on the CPU. */
} ups_text_plan;

/* A run that has its scratch. */
typedef struct ups_job {
    const ups_text_plan *plan;
    ups_stream stream;
    char *scratch;
    uint64_t *fault;
    bool is_direct;  /* Each step is over when it returns, and the host can read the scratch. */
    ups_sink result; /* For the request's `result`. */
    const void *given_at; /* The request's `given`, if it is on the device. */
    void *run;            /* The back end's own. */
} ups_job;

typedef struct ups_array_use {
    ups_span span;
    size_t alignment;
} ups_array_use;

enum { UPS_MOST_ARRAYS = 8 };

/* A run as the caller asks for it. */
typedef struct ups_request {
    ups_status (*work)(ups_job *job, const void *args);
    const void *args;
    size_t count;
    ups_stream stream;
    const ups_workspace *workspace;
    ups_array_use arrays[UPS_MOST_ARRAYS]; /* The outputs come first. */
    size_t outputs;
    bool may_coincide[UPS_MOST_ARRAYS]; /* Such an output may be such an input. */
    ups_array_use result, given;        /* Scalars on either side; required if they have bytes. */
} ups_request;

struct ups_job_runner {
    ups_status (*init)(ups_text_plan *plan); /* These two are optional. */
    void (*destroy)(ups_text_plan *plan);
    ups_status (*run)(ups_text_plan *plan, const ups_request *request);
    ups_status (*take)(ups_job *job, ups_text_step step, const void *arguments, size_t units,
                       const uint64_t *units_at, size_t unit_cost);
};

extern const ups_job_runner ups_cpu_runner, ups_cuda_runner;

/* Ends the making of a plan, once its children can say how much scratch they need. */
ups_status ups_text_plan_finish(ups_text_plan *plan, size_t capacity);
void ups_text_plan_destroy(ups_plan_base *plan);

/* Adopts the `*child` that was just `made`. */
static inline ups_status ups_adopt_made(ups_text_plan *plan, const ups_plan *child, ups_status made)
{
    return made == UPS_OK ? ups_plan_adopt(&plan->base, *child) : made;
}

/* Adopts a plan that counts each value of a byte, in 32 bits. */
ups_status ups_adopt_byte_histogram(ups_text_plan *plan, ups_plan *child);

/* 0 if there is no such child. */
size_t ups_child_room(ups_plan child, size_t count);

/* For a child sort. It does not change with the CPU's threads, so neither does any layout. */
size_t ups_child_sort_room(ups_plan sort, bool on_cpu, size_t count);

/* Checks the request's count and arrays, finds scratch, and does its work. */
ups_status ups_run_request(ups_plan_base *plan, const ups_request *request);

/*
 * Takes a step over `units`, or over as many as `units_at` says on the device. `unit_cost` is the
 * number of bytes that could be copied in a unit's time, which decides how many threads it repays.
 */
static inline ups_status ups_take(ups_job *job, ups_text_step step, const void *arguments,
                                  size_t units, const uint64_t *units_at, size_t unit_cost)
{
    return units > 0 ? job->plan->runner->take(job, step, arguments, units, units_at, unit_cost)
                     : UPS_OK;
}

enum { UPS_ROW_COST = 32 * UPS_ROW };

static inline ups_status ups_take_rows(ups_job *job, ups_text_step step, const void *arguments,
                                       size_t count)
{
    return ups_take(job, step, arguments, ups_divide_up(count, UPS_ROW), NULL, UPS_ROW_COST);
}

#endif
