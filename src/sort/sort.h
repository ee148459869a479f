/* What a sort's back ends share. Each one's plan starts with a ups_sort_plan. */
#ifndef UPS_SORT_SORT_H
#define UPS_SORT_SORT_H

#include "generic/ordering.h"
#include "runtime/plan.h"
#include "runtime/types.h"
#include "sort/buckets.h"

typedef struct ups_sort_plan ups_sort_plan;

typedef struct ups_sort_class {
    ups_plan_class plan;
    ups_status (*init)(ups_sort_plan *plan);
    /*
     * The arguments are checked, as far as that takes no knowledge of the device. For rows,
     * `segments` is their number, and there is at least one. `buckets` may be NULL.
     */
    ups_status (*run)(ups_sort_plan *plan, const ups_sort_args *args, ups_buckets *buckets);
} ups_sort_class;

/* The descriptor, with its defaults filled in. */
struct ups_sort_plan {
    ups_plan_base base;
    ups_value_type key;
    ups_value_type offset; /* Of size 0 without segments. */
    size_t value_size;     /* Of a value or an index; 0 for bare keys. */
    bool gives_indices, descending;
    bool is_bare;       /* No values, and no bits left out: so equal keys are the same. */
    bool reverses_ties; /* Never for bare keys. */
    int first_bit, end_bit;
    ups_sorting of;
    ups_ordering order;
};

extern const ups_sort_class ups_sort_cpu, ups_sort_cuda;

#endif
