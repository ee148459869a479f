/* The search kernel's own arguments. */
#ifndef UPS_SEARCH_SEARCH_LAUNCH_H
#define UPS_SEARCH_SEARCH_LAUNCH_H

#include "generic/prelude.h"

typedef struct ups_search_launch {
    void *out;
    const void *sorted;
    uint64_t sorted_count;
    const uint64_t *sorted_count_at;
    uint32_t levels; /* Of the tree that shared memory has room for. */
} ups_search_launch;

#endif
