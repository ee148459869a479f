/* Histograms: how many samples lie in each bin. */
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
    ups_type type;     /**< Of the samples: any number type. Required. */
    ups_type out_type; /**< Of the counts: a 32- or 64-bit integer. Default: u64. */
    size_t bins;       /**< Required. */
    /** For even bins: edge[k] is low + (high - low) * k / bins, as a double. Both are finite. */
    double low, high;
    /** Or else `bins` + 1 edges on the host, which never fall and may be infinite. Copied. */
    const double *edges;
    bool closed; /**< The last bin also has the samples that equal its top edge. */
    uint64_t reserved[8];
} ups_histogram_desc;

typedef struct ups_histogram_args {
    void *out;
    const void *in;
    size_t count;
    ups_stream stream;
    /** The true count, on either side; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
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

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_histogram_with(ups_plan plan, const ups_histogram_args *args);

#ifdef __cplusplus
}
#endif

#endif
