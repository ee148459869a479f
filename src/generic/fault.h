/* What a run can find wrong with its data. Kernels record these; runtime/plan.c words them. */
#ifndef UPS_GENERIC_FAULT_H
#define UPS_GENERIC_FAULT_H

typedef enum ups_fault {
    UPS_FAULT_NONE,
    UPS_FAULT_COUNT, /* A count in memory is above its bound. */
    UPS_FAULT_EMPTY, /* There are no items, and no value to give for none. */
} ups_fault;

#endif
