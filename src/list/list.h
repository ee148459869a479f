/* What list ranking's back ends share. Each one's plan starts with a ups_list_plan. */
#ifndef UPS_LIST_LIST_H
#define UPS_LIST_LIST_H

#include "list/list_launch.h"
#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/list.h>

typedef struct ups_list_plan {
    ups_plan_base base;
    ups_value_type index;
    size_t value_size;
    uint32_t seed;
    ups_plan sum, scatter; /* Each 0 if there is none. */
} ups_list_plan;

typedef struct ups_list_class {
    ups_plan_class plan;
    ups_status (*init)(ups_list_plan *plan); /* Optional. */
    /* Finds scratch for ups_list_rank_in. The arguments are checked, but not for the device. */
    ups_status (*run)(ups_list_plan *plan, const ups_list_rank_args *args);
    ups_status (*step)(const ups_list_plan *plan, void *run, const ups_list_step *step);
    size_t longest_top; /* The longest list that is ranked in one step. */
    uint32_t first_shift, later_shift;
} ups_list_class;

size_t ups_list_workspace_size(const ups_plan_base *base, size_t count);

/* `run` is handed on to the back end's steps. */
ups_status ups_list_rank_in(const ups_list_plan *plan, const ups_list_rank_args *args,
                            char *scratch, void *run);

extern const ups_list_class ups_list_cpu, ups_list_cuda;

#endif
