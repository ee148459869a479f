/*
 * What all plans share.
 *
 * A plan is made from a descriptor, in which a zeroed field is the default. `reserved` fields
 * must be zero; they let later releases add fields without breaking built programs.
 *
 * Any thread may make, run and destroy plans, in any order, and one plan may run on several
 * threads and streams at once. Only two graphs that captured one plan are the caller's to order.
 */
#ifndef UPSWEEP_PLAN_H
#define UPSWEEP_PLAN_H

#include "device.h"
#include "types.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A handle. 0 is never a live plan, and a destroyed plan's number is never used again. */
typedef uint64_t ups_plan;

/** Device memory in stream order, as from cudaMallocAsync or an array library's pool. */
typedef struct ups_allocator {
    /** Returns memory aligned to 16 bytes and usable on `stream`, or NULL if there is none. */
    void *(*allocate)(void *context, size_t bytes, ups_stream stream);
    /** Called before the run returns, while the work that uses `memory` may still be queued. */
    void (*release)(void *context, void *memory, ups_stream stream);
    void *context;
} ups_allocator;

/**
 * Where a run gets its scratch. Left zero, the plan provides it, and grows past its capacity.
 * With `memory` or `allocator` the plan never grows, and a run of any size can be captured.
 * Without them, a plan whose scratch is large, such as a sort's or a scatter's, allocates more for
 * graphs in its first capture, and again in a larger one.
 *
 * A CPU plan reserves nothing for its capacity. One that sorts, splits, ranks, takes a top k or
 * works on a text keeps the scratch of its largest run. Others free theirs after each.
 */
typedef struct ups_workspace {
    void *memory; /**< On the device, aligned to 16 bytes. Its contents do not matter. */
    size_t bytes; /**< At least ups_plan_workspace_size. */
    const ups_allocator *allocator; /**< A GPU asks it only for runs beyond the capacity. */
} ups_workspace;

typedef struct ups_plan_info {
    const char *kind;     /**< "scan", "select", "histogram" and so on. */
    ups_device *device;   /**< Valid while the plan lives. */
    ups_type out_type;    /**< With the default filled in. */
    ups_type accumulator; /**< Likewise. */
    size_t capacity;      /**< The most items that a GPU run takes without allocating. */
    size_t scratch_bytes; /**< Device memory that the plan holds now. */
    bool compiled;        /**< Making it ran a compiler: it was neither built in nor cached. */
    char summary[256];    /**< The operation, algorithm and tile shape, in one line. */
    uint64_t reserved[8];
} ups_plan_info;

/**
 * Frees a plan once its queued work is done. Graphs that captured it must not be replayed
 * afterwards. It is safe while other work is being captured. 0 is ignored.
 */
UPS_API ups_status ups_plan_destroy(ups_plan plan);

UPS_API ups_status ups_plan_describe(ups_plan plan, ups_plan_info *info);

/** Writes up to `room` live plans, in no set order, and the number of all of them. */
UPS_API ups_status ups_live_plans(ups_plan *plans, size_t room, size_t *count);

/** The scratch that any run of up to `count` items needs. It never falls as `count` grows. */
UPS_API ups_status ups_plan_workspace_size(ups_plan plan, size_t count, size_t *bytes);

/**
 * Waits for `stream`, then returns and clears the plan's fault record.
 *
 * A GPU run that meets bad data sets the record, and writes no output unless its header says so.
 * If the record is not checked, the plan's next run returns the fault instead of running. A CPU run
 * returns its own fault.
 *
 * @return UPS_ERROR_DATA if a fault was recorded; UPS_ERROR_CAPTURE during capture.
 */
UPS_API ups_status ups_plan_check(ups_plan plan, ups_stream stream);

#ifdef __cplusplus
}
#endif

#endif
