/* What the back ends of merges and merge sorts share. Their plans start with a ups_merge_plan. */
#ifndef UPS_MERGE_MERGE_H
#define UPS_MERGE_MERGE_H

#include "generic/ordering.h"
#include "runtime/operator.h"

#include <upsweep/merge.h>

typedef struct ups_merge_plan {
    ups_plan_base base;
    ups_operator op; /* The types of the keys and parameters. Built-in keys are unsigned bits. */
    ups_ordering order;
    size_t value_size; /* Or that of an index. */
    bool sorts, is_built_in, descending, gives_indices;
} ups_merge_plan;

/* A sort comes to a back end with its input as `a`, and no `b`. */
typedef struct ups_merge_class {
    ups_plan_class plan;
    ups_status (*init)(ups_merge_plan *plan, const ups_code *code);
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_merge_plan *plan, const ups_merge_args *args);
} ups_merge_class;

/* Starts a program with the definitions that generic/comparator.h asks for, and UPS_SORTS. */
ups_program ups_merge_program(const ups_merge_plan *plan, const ups_code *code);

extern const ups_merge_class ups_merge_cpu, ups_merge_cuda, ups_merge_sort_cpu, ups_merge_sort_cuda;

#endif
