/* The part that all plans share, and the manager that stands behind their handles. */
#ifndef UPS_RUNTIME_PLAN_H
#define UPS_RUNTIME_PLAN_H

#include "generic/fault.h"
#include "runtime/device.h"

#include <upsweep/plan.h>

typedef struct ups_plan_base ups_plan_base;

/* One algorithm on one back end. */
typedef struct ups_plan_class {
    const char *kind;
    size_t size; /* Of its struct, which starts with a ups_plan_base. */
    /* Releases what the plan holds, however much of it was acquired. */
    void (*destroy)(ups_plan_base *plan);
    /* NULL if runs need no scratch. */
    size_t (*workspace_size)(const ups_plan_base *plan, size_t count);
} ups_plan_class;

/* What a CPU plan keeps between runs, and lends to one at a time; see cpu/loan.h. */
typedef struct ups_host_scratch {
    atomic_bool is_lent;
    char *memory;
    size_t bytes;
} ups_host_scratch;

struct ups_plan_base {
    const ups_plan_class *class;
    atomic_int users; /* The manager, and each call in progress. */
    ups_device *device;
    ups_type out_type;
    ups_type accumulator;
    size_t item_size; /* The widest that a run reads or writes `count` of. */
    atomic_size_t capacity;
    atomic_size_t scratch_bytes;
    ups_host_scratch host_scratch;
    _Atomic uint64_t *fault; /* Host memory that kernels write a ups_fault to, or NULL. */
    bool compiled;
    ups_plan_base *parent; /* Of a child plan. */
    ups_plan youngest_child, older_sibling;
    char summary[sizeof((ups_plan_info){0}).summary];
};

/* Of `name`_cpu and `name`_cuda, which each start with a class `plan`, the device's one. */
#if UPS_HAVE_CUDA
#define UPS_CLASS_FOR(device, name)                                                                \
    ((device) && (device)->kind == UPS_DEVICE_CUDA ? &name##_cuda.plan : &name##_cpu.plan)
#else
#define UPS_CLASS_FOR(device, name) (&name##_cpu.plan)
#endif

/* Allocates a zeroed plan of the class, which must then be given to ups_plan_publish. */
ups_status ups_plan_create(ups_plan_base **plan, const ups_plan_class *class, ups_device *device);

/* Gives the plan a handle if `built` is UPS_OK, and otherwise destroys it. */
ups_status ups_plan_publish(ups_plan *handle, ups_plan_base *plan, ups_status built);

/* Finds a live plan of that kind (NULL for any), and keeps it alive until it is released. */
ups_status ups_plan_acquire(ups_plan_base **plan, ups_plan handle, const char *kind);
void ups_plan_release(ups_plan_base *plan);

/*
 * A plan that is made while another is being made is not listed. This makes it that one's child,
 * which reports its faults to the parent and is destroyed with it. Give it a capacity of 1, and
 * give its runs a part of the parent's scratch.
 */
ups_status ups_plan_adopt(ups_plan_base *parent, ups_plan child);

/* The plan that the caller knows: this one, unless it is a child. */
ups_plan_base *ups_plan_eldest(ups_plan_base *plan);

void ups_plan_summarize(ups_plan_base *plan, const char *format, ...) UPS_PRINTF(2, 3);

/* Words a ups_fault, and any detail above it, as UPS_ERROR_DATA. */
ups_status ups_fail_fault(uint64_t fault);

/* Returns and clears the fault record. */
ups_status ups_plan_take_fault(ups_plan_base *plan);

#endif
