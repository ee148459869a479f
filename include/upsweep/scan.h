/* Scans: running sums, and their like for any associative operator. */
#ifndef UPSWEEP_SCAN_H
#define UPSWEEP_SCAN_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Each input is converted to `accumulator`, combined there, and converted to `out_type`.
 * Floats are never converted to integers, except by a transform.
 */
typedef struct ups_scan_desc {
    ups_type type;     /**< Of the input. Required. */
    ups_type out_type; /**< Default: `type`. */
    /**
     * Default: f64 for sums and products of floats, else `out_type` (f32 for f16 and bf16).
     * Sums, products and custom operators may name another, except f16 and bf16.
     */
    ups_type accumulator;
    ups_op op;            /**< Up to UPS_CUSTOM. */
    int components;       /**< Values interleaved in an item, each scanned apart. Default: 1. */
    bool exclusive;       /**< out[i] leaves out in[i]. */
    bool reverse;         /**< From the end: out[i] = in[i] op ... op in[count - 1]. */
    size_t capacity;      /**< Items to reserve scratch for. Default: 64 MiB of input. */
    const ups_code *code; /**< Optional. */
    uint64_t reserved[8];
} ups_scan_desc;

/**
 * `initial`, `total`, `count_at` and `params` are optional, and may each point to the host or to
 * the device. Host inputs are read before the call returns. `total` may be `initial`.
 */
typedef struct ups_scan_args {
    void *out;
    const void *in;
    size_t count;
    ups_stream stream;
    /** An output item that comes before the first input (after the last, in reverse). */
    const void *initial;
    /**
     * Receives the combination of `initial` and all inputs, as an output item. On the host it is
     * there when the call returns, so such a call waits and cannot be captured.
     */
    void *total;
    /** The true count, read when the work runs; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
    const void *params; /**< Required if ups_code.params names a type. */
    ups_workspace workspace;
    size_t
        first_index; /**< The `i` that a transform sees for in[0], in a part of a longer array. */
    /** In place of `initial`, and not rounded: an accumulator item on the device. No `total`. */
    const void *carry;
    uint64_t reserved[8];
} ups_scan_args;

/** Makes a scan plan, compiling its kernel unless it is cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_scan(ups_plan *plan, ups_device *device, const ups_scan_desc *desc);

/**
 * Writes the running combination of `in` to `out`: out[i] = in[0] op ... op in[i].
 *
 * Both arrays hold `count` items on the plan's device. They are the same array, with items of one
 * size, or do not overlap. On a GPU the work is one launch, queued on `stream` and not awaited.
 *
 * @return UPS_ERROR_ARGUMENT, with `out` untouched, if the arrays overlap in part, are misaligned
 *         for their types or are not on the device; UPS_ERROR_CAPTURE if `count` is over the
 *         plan's capacity during capture.
 */
UPS_API ups_status ups_scan(ups_plan plan, void *out, const void *in, size_t count,
                            ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_scan_with(ups_plan plan, const ups_scan_args *args);

#ifdef __cplusplus
}
#endif

#endif
