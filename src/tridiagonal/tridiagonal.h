/* What the tridiagonal solver's back ends share. */
#ifndef UPS_TRIDIAGONAL_TRIDIAGONAL_H
#define UPS_TRIDIAGONAL_TRIDIAGONAL_H

#include "runtime/plan.h"
#include "tridiagonal/tridiagonal_launch.h"

#include <upsweep/tridiagonal.h>

typedef struct ups_tridiagonal_plan {
    ups_plan_base base;
    bool interleaved;
} ups_tridiagonal_plan;

typedef struct ups_tridiagonal_class {
    ups_plan_class plan;
    ups_status (*init)(ups_tridiagonal_plan *plan); /* Optional. */
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_tridiagonal_plan *plan, const ups_batch *batch,
                      const ups_tridiagonal_args *args);
} ups_tridiagonal_class;

extern const ups_tridiagonal_class ups_tridiagonal_cpu, ups_tridiagonal_cuda;

#endif
