/* What a reduction's back ends share. Each one's plan starts with a ups_reduce_plan. */
#ifndef UPS_REDUCE_REDUCE_H
#define UPS_REDUCE_REDUCE_H

#include "runtime/operator.h"

typedef struct ups_reduce_plan ups_reduce_plan;

typedef struct ups_reduce_class {
    ups_plan_class plan;
    ups_status (*init)(ups_reduce_plan *plan, const ups_code *code);
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_reduce_plan *plan, const ups_call *call, void *result, void *value);
} ups_reduce_class;

struct ups_reduce_plan {
    ups_plan_base base;
    ups_operator op;
    size_t result_size;
};

extern const ups_reduce_class ups_reduce_cpu, ups_reduce_cuda;

#endif
