/* The histogram's loops for each SIMD level. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_SIMD_H
#define UPS_HISTOGRAM_HISTOGRAM_SIMD_H

#include "cpu/level.h"
#include "generic/binning.h"

#define UPS_BINS_AT_ONCE 256

typedef struct ups_histogram_loops {
    /* For up to UPS_BINS_AT_ONCE keys. One that is not counted gets `outside`. */
    void (*find_bins)(int32_t *bins, const void *keys, ups_type type, size_t count,
                      const ups_binning *binning, int32_t outside);
} ups_histogram_loops;

UPS_DECLARE_LEVELS(ups_histogram_loops, ups_histogram_loops);

#endif
