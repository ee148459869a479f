/* The decoding kernels' own arguments. */
#ifndef UPS_SELECT_DECODE_LAUNCH_H
#define UPS_SELECT_DECODE_LAUNCH_H

#include "cuda/launch.h"

/* Runs are summed in batches of this many. */
#define UPS_BATCH_RUNS 256

typedef struct ups_decode_launch {
    void *out;
    const void *lengths;
    uint64_t *starts; /* Where each batch starts in the output, and after those the total. */
    uint64_t room, longest;
    ups_sink total;
    uint32_t warp_batches; /* That a warp sums in one tile: one for each lane at most. */
    bool one_each;         /* There is a block for every tile. */
} ups_decode_launch;

#endif
