/* What a scan's back ends share. Each one's plan starts with a ups_scan_plan. */
#ifndef UPS_SCAN_SCAN_H
#define UPS_SCAN_SCAN_H

#include "runtime/operator.h"

typedef struct ups_scan_plan ups_scan_plan;

typedef struct ups_scan_class {
    ups_plan_class plan;
    ups_status (*init)(ups_scan_plan *plan, const ups_code *code);
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_scan_plan *plan, const ups_call *call, void *out, void *total);
} ups_scan_class;

struct ups_scan_plan {
    ups_plan_base base;
    ups_operator op;
    bool exclusive, reverse;
};

extern const ups_scan_class ups_scan_cpu, ups_scan_cuda;

#endif
