/* The select kernel's own arguments. */
#ifndef UPS_SELECT_SELECT_LAUNCH_H
#define UPS_SELECT_SELECT_LAUNCH_H

#include "cuda/launch.h"

typedef struct ups_select_launch {
    const void *flags;
    void *out; /* NULL if the launch only counts. */
    void *rest;
    /* In place of `rest`: counts that add up to where in `out` those items start. */
    uint64_t *kept_parts;
    uint32_t parts;
    void *lengths;
    uint64_t room;
    ups_sink found;
    ups_tile_shape shape;
} ups_select_launch;

#endif
