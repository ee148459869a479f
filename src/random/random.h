/* What the back ends of random numbers share. Each one's plan starts with a ups_random_plan. */
#ifndef UPS_RANDOM_RANDOM_H
#define UPS_RANDOM_RANDOM_H

#include "random/random_launch.h"
#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/random.h>

typedef struct ups_random_plan {
    ups_plan_base base;
    ups_value_type item;
    ups_distribution distribution;
    ups_random_form form;
} ups_random_plan;

typedef struct ups_random_class {
    ups_plan_class plan;
    ups_status (*init)(ups_random_plan *plan); /* Optional. */
    /* For one item or more, checked as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_random_plan *plan, ups_draw *draw, ups_stream stream);
} ups_random_class;

extern const ups_random_class ups_random_cpu, ups_random_cuda;

#endif
