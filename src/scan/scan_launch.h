/* The scan kernel's own arguments. */
#ifndef UPS_SCAN_SCAN_LAUNCH_H
#define UPS_SCAN_SCAN_LAUNCH_H

#include "cuda/launch.h"

typedef struct ups_scan_launch {
    void *out;
    ups_sink total;
    const void *carry; /* In place of the initial value. */
    uint64_t first_index;
    uint64_t per_item; /* Tiles, in units of 2^-64 and rounded up, so that no kernel divides. */
    uint32_t groups;   /* In each thread's run. */
    bool one_each;     /* There is a block for every tile, and it has room for only that one. */
} ups_scan_launch;

#endif
