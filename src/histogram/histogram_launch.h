/* The histogram kernels' own arguments. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_LAUNCH_H
#define UPS_HISTOGRAM_HISTOGRAM_LAUNCH_H

#include "generic/binning.h"

/* Bins that a block remembers, where it has no room for a tally of each. */
#define UPS_HOT_BINS 4096

typedef struct ups_histogram_launch {
    void *out;
    ups_binning binning;
    uint32_t bins;
    uint32_t slices, slice_tallies; /* Neighbouring blocks read the same samples, a slice each. */
    uint32_t copies;                /* Of each tally, side by side; a power of two. */
} ups_histogram_launch;

#endif
