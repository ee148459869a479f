/* The generator of random numbers for each SIMD level. */
#ifndef UPS_RANDOM_RANDOM_SIMD_H
#define UPS_RANDOM_RANDOM_SIMD_H

#include "cpu/level.h"
#include "random/random_launch.h"

#define UPS_BLOCKS_AT_ONCE 256

typedef struct ups_random_loops {
    /* Writes the items of up to UPS_BLOCKS_AT_ONCE blocks, counted from the draw's first. */
    void (*make)(ups_random_form form, const ups_draw *draw, char *out, uint64_t first,
                 size_t blocks);
} ups_random_loops;

UPS_DECLARE_LEVELS(ups_random_loops, ups_random_loops);

#endif
