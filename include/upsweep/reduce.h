/* Reductions: one result from a whole array. */
#ifndef UPSWEEP_REDUCE_H
#define UPSWEEP_REDUCE_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Types convert as in ups_scan_desc. */
typedef struct ups_reduce_desc {
    ups_type type; /**< Of the input. Required. */
    /**
     * Default: `type`, but f64 for the mean of integers and i64 for argmin and argmax, whose index
     * may also be i32, u32 or u64.
     */
    ups_type out_type;
    /**
     * Default: as in ups_scan_desc, with mean and dot counted as sums. For argmin and argmax it is
     * the type in which values are compared: by default `type` (f32 for f16 and bf16).
     */
    ups_type accumulator;
    ups_op op;
    int components;       /**< Values interleaved in an item, each reduced apart. Default: 1. */
    size_t capacity;      /**< Items to reserve scratch for. Default: 64 MiB of input. */
    const ups_code *code; /**< Optional. */
    uint64_t reserved[8];
} ups_reduce_desc;

/**
 * `result`, `value`, `initial`, `count_at` and `params` may each point to the host or to the
 * device. Host inputs are read before the call returns. `result` may be `initial`.
 */
typedef struct ups_reduce_args {
    void *result;
    const void *in;
    size_t count;
    ups_stream stream;
    const void *other; /**< The second array of UPS_DOT, of the same type and count. */
    /**
     * Optional, for argmin and argmax: receives the winning value of each component, in the
     * accumulator type. For no items that is the identity of min or max.
     */
    void *value;
    /** Optional: an output item before the first input. Not for minmax, mean, argmin or argmax. */
    const void *initial;
    /** The true count, read when the work runs; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
    const void *params; /**< Required if ups_code.params names a type. */
    ups_workspace workspace;
    size_t first_index; /**< The `i` that a transform sees for in[0]. Argmin still counts from 0. */
    uint64_t reserved[8];
} ups_reduce_args;

/** Makes a reduce plan, compiling its kernel unless it is cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_reduce(ups_plan *plan, ups_device *device, const ups_reduce_desc *desc);

/**
 * Writes in[0] op ... op in[count - 1] to `result`; for no items, the operator's identity.
 *
 * `in` is on the plan's device. On a GPU the work is one launch on `stream`. A `result` on the
 * device is not awaited. One on the host is there when the call returns.
 *
 * @return UPS_ERROR_CAPTURE, during capture, for a result on the host or a `count` over the plan's
 *         capacity; UPS_ERROR_ARGUMENT for a count that the index type cannot hold.
 */
UPS_API ups_status ups_reduce(ups_plan plan, void *result, const void *in, size_t count,
                              ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_reduce_with(ups_plan plan, const ups_reduce_args *args);

#ifdef __cplusplus
}
#endif

#endif
