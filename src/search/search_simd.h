/* The search's loop for each SIMD level. */
#ifndef UPS_SEARCH_SEARCH_SIMD_H
#define UPS_SEARCH_SEARCH_SIMD_H

#include "cpu/level.h"
#include "search/search.h"

#define UPS_SEARCHES_AT_ONCE 128

typedef struct ups_search_job {
    const ups_search_plan *plan;
    void *out;
    const void *sorted, *values;
    size_t sorted_count;
} ups_search_job;

typedef struct ups_search_loops {
    /* For 1 to UPS_SEARCHES_AT_ONCE values. */
    void (*search)(const ups_search_job *job, size_t first, size_t count);
} ups_search_loops;

UPS_DECLARE_LEVELS(ups_search_loops, ups_search_loops);

#endif
