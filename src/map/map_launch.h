/* The map kernel's own arguments. */
#ifndef UPS_MAP_MAP_LAUNCH_H
#define UPS_MAP_MAP_LAUNCH_H

#include "generic/prelude.h"

#define UPS_MAP_OPERANDS     16
#define UPS_MAP_SCALAR_BYTES 256

typedef struct ups_map_launch {
    void *out;
    const void *operands[UPS_MAP_OPERANDS]; /* NULL for a scalar that comes in `scalars`. */
    char scalars[UPS_MAP_SCALAR_BYTES];
    uint32_t head; /* The items before the first whole line of the output. */
    bool grouped;  /* After those, every array is aligned for a group of its items. */
} ups_map_launch;

#endif
