/* The reduce kernel's own arguments. */
#ifndef UPS_REDUCE_REDUCE_LAUNCH_H
#define UPS_REDUCE_REDUCE_LAUNCH_H

#include "cuda/launch.h"

typedef struct ups_reduce_launch {
    const void *other;
    ups_sink result, value;
} ups_reduce_launch;

#endif
