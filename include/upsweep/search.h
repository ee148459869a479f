/* Searches: where each of many values belongs in a sorted array. */
#ifndef UPSWEEP_SEARCH_H
#define UPSWEEP_SEARCH_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The order is ascending, with -0 equal to +0, and all NaNs equal and above infinity. */
typedef struct ups_search_desc {
    ups_type type;     /**< Of the sorted items and the values: any number type. Required. */
    ups_type out_type; /**< Of the results: a 32- or 64-bit integer. Default: u64. */
    bool upper;        /**< Upper bounds: items that equal a value count as before it. */
    uint64_t reserved[8];
} ups_search_desc;

typedef struct ups_search_args {
    void *out;
    const void *sorted;
    size_t sorted_count;
    const void *values;
    size_t count; /**< Of `values` and `out`. */
    ups_stream stream;
    /**
     * The true counts, each on either side; `count` and `sorted_count` then bound them. Above that
     * is a fault, and nothing is written.
     */
    const uint64_t *count_at, *sorted_count_at;
    uint64_t reserved[8];
} ups_search_args;

/** Makes a plan for lower or upper bounds. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_search(ups_plan *plan, ups_device *device, const ups_search_desc *desc);

/**
 * Sets out[i] to the number of items in `sorted` that come before values[i].
 *
 * The values may be in any order. If `sorted` is not sorted, which is not checked, each result is
 * some number from 0 to `sorted_count`.
 *
 * The arrays are on the plan's device, and `out` overlaps neither of the others. On a GPU the work
 * is one launch on `stream`. It needs no workspace, so a run of any size can be captured.
 *
 * @return UPS_ERROR_ARGUMENT for a `sorted_count` that the output type cannot hold.
 */
UPS_API ups_status ups_search(ups_plan plan, void *out, const void *sorted, size_t sorted_count,
                              const void *values, size_t count, ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_search_with(ups_plan plan, const ups_search_args *args);

#ifdef __cplusplus
}
#endif

#endif
