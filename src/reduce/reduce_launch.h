/* The reduce kernel's own arguments. */
#ifndef UPS_REDUCE_REDUCE_LAUNCH_H
#define UPS_REDUCE_REDUCE_LAUNCH_H

#include "cuda/launch.h"

typedef struct ups_reduce_launch {
    const void *other;
    ups_sink result, value;
    uint64_t first_index;
    uint32_t groups; /* In each thread's run. */
    uint32_t turns;  /* Slices for each warp. */
} ups_reduce_launch;

#endif
