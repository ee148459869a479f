/* Each call of CUDPP, beside the native call that does its work. */
#ifndef BENCH_CUDPP_CALLS_H
#define BENCH_CUDPP_CALLS_H

#include <cudpp_hash.h>
#include <upsweep.h>

typedef enum action { PLAN, RUN_NATIVE, RUN_CUDPP } action;

typedef struct job {
    ups_device *device;
    CUDPPHandle lib, plan;
    ups_plan native;
    size_t count; /* A multiple of 64. */
    /* On the device, with two words for each item. The first two start as random words. */
    void *in, *other, *out, *spare;
    uint32_t *host; /* As long as one of those. */
} job;

typedef struct call {
    const char *name;
    /* Returns 0 on success. Planning makes both plans, and may rewrite `in` and `other`. */
    int (*act)(job *work, action what);
    bool in_place;     /* On `out`, which gets a copy of `in` before each run. */
    size_t costliness; /* Its largest count is this many times smaller. */
} call;

extern const call calls[];
extern const size_t call_count;

#endif
