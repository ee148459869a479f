/* The histogram kernels' own arguments. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_LAUNCH_H
#define UPS_HISTOGRAM_HISTOGRAM_LAUNCH_H

#include "generic/binning.h"

/* Bins that a block remembers, where it has no room for a tally, or a sum, of each. */
#define UPS_HOT_TALLIES 4096
#define UPS_HOT_SUMS    1024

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
    ups_binning binning;
    uint32_t bins;
    uint32_t places, copies; /* Of sums in shared memory. A few samples need no places. */
    bool rounds;             /* The last block to finish writes the results. */

    /* The scratch, in this order; see sums.cuh. */
    uint32_t *finished; /* Counts blocks. */
    double *heads;
    int64_t *words;
    uint32_t *tops;   /* Each bin's largest shift. */
    uint8_t *spilled; /* The bin's words are in use. */
    uint32_t cells;
} ups_weights_launch;

#endif
