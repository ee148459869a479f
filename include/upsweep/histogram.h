/* Histograms: how many samples lie in each bin, or what their weights add up to. */
#ifndef UPSWEEP_HISTOGRAM_H
#define UPSWEEP_HISTOGRAM_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UPS_MAX_BINS 16777216 /**< 2^24 */

/**
 * Bin k has the samples x with edge[k] <= x < edge[k + 1], compared exactly whatever their type.
 * Samples outside the edges, and NaNs, are not counted.
 */
typedef struct ups_histogram_desc {
    ups_type type; /**< Of the samples: any number type. Required. */
    /**
     * For counts and integer weights, a 32- or 64-bit integer: by default u64, or i64 for signed
     * weights. Sums of weights wrap. For float weights f32 or f64: by default f64 only for f64.
     */
    ups_type out_type;
    size_t bins; /**< Required. */
    /** For even bins: edge[k] is low + (high - low) * k / bins, as a double. Both are finite. */
    double low, high;
    /** Or else `bins` + 1 edges on the host, which never fall and may be infinite. Copied. */
    const double *edges;
    bool closed; /**< The last bin also has the samples that equal its top edge. */
    /** Any number type: each sample adds its weight in place of 1. Default: no weights. */
    ups_type weight_type;
    /**
     * Weights on a GPU need scratch for each bin, whatever the count. If that is over 1 MiB, the
     * plan reserves it only for a capacity above 0, or else on the first run without a workspace.
     */
    size_t capacity;
    uint64_t reserved[8];
} ups_histogram_desc;

typedef struct ups_histogram_args {
    void *out;
    const void *in;
    size_t count;
    ups_stream stream;
    /** The true count, on either side; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
    const void *weights; /**< One for each sample, if the plan has a `weight_type`. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_histogram_args;

/** Makes a histogram plan, in a time that grows with the bins. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_histogram(ups_plan *plan, ups_device *device,
                                      const ups_histogram_desc *desc);

/**
 * Writes the count of every bin to `out`. Both arrays are on the plan's device.
 *
 * On a GPU the work is two launches on `stream`. It needs no workspace, so a run of any size can be
 * captured.
 *
 * @return UPS_ERROR_ARGUMENT for a count that the output type cannot hold.
 */
UPS_API ups_status ups_histogram(ups_plan plan, void *out, const void *in, size_t count,
                                 ups_stream stream);

/**
 * The same, with everything else that a run can be given.
 *
 * A bin's sum of float weights is as accurate as a plain sum in f64, whatever the other bins hold,
 * and has NaN or an infinity where that has, unless a partial sum overflows. It repeats bit for
 * bit, with any number of threads.
 */
UPS_API ups_status ups_histogram_with(ups_plan plan, const ups_histogram_args *args);

#ifdef __cplusplus
}
#endif

#endif
