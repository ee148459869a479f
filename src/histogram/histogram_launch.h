/* The histogram kernels' own arguments. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_LAUNCH_H
#define UPS_HISTOGRAM_HISTOGRAM_LAUNCH_H

#include "generic/binning.h"

/* Bins that a block remembers, where it has no room for a tally, or a sum, of each. */
#define UPS_HOT_TALLIES 4096
#define UPS_HOT_SUMS    2048

typedef struct ups_histogram_launch {
    void *out;
    ups_binning binning;
    uint32_t bins;
    uint32_t slices, slice_tallies; /* Neighbouring blocks read the same samples, a slice each. */
    uint32_t copies;                /* Of each tally, side by side; a power of two. */
} ups_histogram_launch;

typedef struct ups_weights_launch {
    void *out;
    const void *weights;
    uint64_t *sums;            /* The start of the scratch. */
    uint32_t *oddities, *tops; /* Each bin's non-finite weights, and its largest shift. */
    ups_binning binning;
    uint32_t bins;
    uint32_t places, copies; /* Of sums in shared memory. */
    uint32_t cells;          /* Of all the scratch. */
} ups_weights_launch;

#endif
