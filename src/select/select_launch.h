/* The select kernel's own arguments. */
#ifndef UPS_SELECT_SELECT_LAUNCH_H
#define UPS_SELECT_SELECT_LAUNCH_H

#include "cuda/launch.h"

typedef struct ups_select_launch {
    const void *flags;
    void *out; /* NULL if the launch only counts. */
    void *rest;
    const uint64_t *rest_at; /* In place of `rest`: where in `out` those items start. */
    void *lengths;
    uint64_t room;
    ups_sink found;
    uint64_t per_item; /* Tiles, in units of 2^-64 and rounded up, so that no kernel divides. */
    uint32_t groups;   /* In each thread's run. */
    bool one_each;     /* There is a block for every tile. */
} ups_select_launch;

#endif
