/* The scan kernel's own arguments. */
#ifndef UPS_SCAN_SCAN_LAUNCH_H
#define UPS_SCAN_SCAN_LAUNCH_H

#include "cuda/launch.h"

typedef struct ups_scan_launch {
    void *out;
    ups_sink total;
    uint32_t tiles;
    uint32_t groups; /* In each thread's run. Odd, so that lanes read different banks. */
    bool one_each;   /* There is a block for every tile, and it has room for only that one. */
} ups_scan_launch;

#endif
