/* The scan kernel's own arguments. */
#ifndef UPS_SCAN_SCAN_LAUNCH_H
#define UPS_SCAN_SCAN_LAUNCH_H

#include "cuda/launch.h"

typedef struct ups_scan_launch {
    void *out;
    ups_sink total;
    const void *carry; /* In place of the initial value. */
    uint64_t first_index;
    ups_tile_shape shape;
} ups_scan_launch;

#endif
