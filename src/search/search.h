/* What a search's back ends share. Each one's plan starts with a ups_search_plan. */
#ifndef UPS_SEARCH_SEARCH_H
#define UPS_SEARCH_SEARCH_H

#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/search.h>

typedef struct ups_search_plan {
    ups_plan_base base;
    ups_value_type in, out;
    uint64_t mark; /* For the ranks of this type; see generic/ranking.h. */
    bool upper;
} ups_search_plan;

typedef struct ups_search_class {
    ups_plan_class plan;
    ups_status (*init)(ups_search_plan *plan); /* Optional. */
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_search_plan *plan, const ups_search_args *args);
} ups_search_class;

extern const ups_search_class ups_search_cpu, ups_search_cuda;

#endif
