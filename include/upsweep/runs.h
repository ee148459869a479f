/* Runs of equal neighbours: unique, and run-length encoding and decoding. */
#ifndef UPSWEEP_RUNS_H
#define UPSWEEP_RUNS_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Items are equal if all their values are. All NaNs are equal, and -0 equals +0. */
typedef struct ups_runs_desc {
    ups_type type;        /**< Any number type. Required. */
    int components;       /**< Values in an item, which so may have any size. Default: 1. */
    ups_type length_type; /**< A 32- or 64-bit integer; not for unique. Default: u64. */
    size_t capacity;      /**< Input items to reserve scratch for. Default: 64 MiB of them. */
    uint64_t reserved[8];
} ups_runs_desc;

/** `runs` and `count_at` are optional, and may each point to the host or to the device. */
typedef struct ups_runs_args {
    void *out;     /**< NULL only counts, into `runs`. */
    void *lengths; /**< For encoding, with `out`. */
    const void *in;
    size_t count;
    ups_stream stream;
    /** Receives the number of runs. On the host, the call waits and cannot be captured. */
    uint64_t *runs;
    /** The runs that the outputs hold. Any more are only counted. Default: `count`. */
    size_t room;
    /** The true count, read when the work runs; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_runs_args;

/** `total` and `count_at` are optional, and may each point to the host or to the device. */
typedef struct ups_decode_args {
    void *out;   /**< NULL, with no `room`, only adds up the lengths, into `total`. */
    size_t room; /**< The items that `out` holds. */
    const void *in;
    const void *lengths;
    size_t count; /**< Of the runs. */
    ups_stream stream;
    /** Receives the sum of the lengths. On the host, the call waits and cannot be captured. */
    uint64_t *total;
    /** The true count, read when the work runs; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_decode_args;

/** These three compile their kernels unless they are cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_unique(ups_plan *plan, ups_device *device, const ups_runs_desc *desc);
UPS_API ups_status ups_plan_run_length_encode(ups_plan *plan, ups_device *device,
                                              const ups_runs_desc *desc);
UPS_API ups_status ups_plan_run_length_decode(ups_plan *plan, ups_device *device,
                                              const ups_runs_desc *desc);

/**
 * Writes the first item of each run to the start of `out`, and nothing after them.
 *
 * Both arrays hold `count` items on the plan's device. On a GPU the work is one launch.
 *
 * @return UPS_ERROR_ARGUMENT, with nothing written, if an output overlaps any other argument.
 */
UPS_API ups_status ups_unique(ups_plan plan, void *out, uint64_t *runs, const void *in,
                              size_t count, ups_stream stream);

/**
 * As ups_unique, and writes each run's length to `lengths`.
 *
 * @return UPS_ERROR_ARGUMENT also if the length type cannot hold `count`.
 */
UPS_API ups_status ups_run_length_encode(ups_plan plan, void *out, void *lengths, uint64_t *runs,
                                         const void *in, size_t count, ups_stream stream);

/**
 * Writes each of the `count` items of `in` as often as `lengths` says, and nothing after them.
 *
 * A length may be 0. One that is negative, or a sum above `room`, is a fault, and then nothing is
 * written. On a GPU the work is two launches.
 */
UPS_API ups_status ups_run_length_decode(ups_plan plan, void *out, size_t room, const void *in,
                                         const void *lengths, size_t count, ups_stream stream);

/** The same three, with everything else that a run can be given. */
UPS_API ups_status ups_unique_with(ups_plan plan, const ups_runs_args *args);
UPS_API ups_status ups_run_length_encode_with(ups_plan plan, const ups_runs_args *args);
UPS_API ups_status ups_run_length_decode_with(ups_plan plan, const ups_decode_args *args);

#ifdef __cplusplus
}
#endif

#endif
