/* What a histogram's back ends share. Each one's plan starts with a ups_histogram_plan. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_H
#define UPS_HISTOGRAM_HISTOGRAM_H

#include "generic/binning.h"
#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/histogram.h>

typedef struct ups_histogram_plan ups_histogram_plan;

typedef struct ups_histogram_class {
    ups_plan_class plan;
    ups_status (*init)(ups_histogram_plan *plan, const ups_histogram_desc *desc);
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_histogram_plan *plan, const ups_histogram_args *args);
} ups_histogram_class;

struct ups_histogram_plan {
    ups_plan_base base;
    ups_value_type in, out;
    ups_value_type weight; /* Zeroed if there are none. */
    ups_type key;
    size_t bins;
    /* Bytes are counted by value, and only the 256 tallies are binned. Others have one per bin. */
    size_t tallies;
    ups_binning binning;
    void *thresholds; /* On the host, for the back end to free. */
};

/* Checks the descriptor's edges, and fills in `key`, `binning` and `thresholds`. */
ups_status ups_histogram_fit(ups_histogram_plan *plan, const ups_histogram_desc *desc);

extern const ups_histogram_class ups_histogram_cpu, ups_histogram_cuda;

#endif
