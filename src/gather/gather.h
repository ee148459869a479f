/* What the back ends of gather and scatter share. Each one's plan starts with a ups_move_plan. */
#ifndef UPS_GATHER_GATHER_H
#define UPS_GATHER_GATHER_H

#include "runtime/plan.h"

#include <upsweep/gather.h>

typedef struct ups_move_plan {
    ups_plan_base base;
    size_t item_bytes, index_bytes;
    /* With this as a limit too, a negative index is out of range when it is read as unsigned. */
    size_t most_places;
    bool scatters;
    bool may_clash;
} ups_move_plan;

/* A run of either kind. */
typedef struct ups_move {
    char *out;
    const char *in;
    const void *indices;
    size_t count;  /* Of the indices. */
    size_t places; /* Every good index is below this. */
    const uint64_t *count_at;
    ups_stream stream;
    const ups_workspace *workspace;
} ups_move;

typedef struct ups_move_class {
    ups_plan_class plan;
    ups_status (*init)(ups_move_plan *plan); /* Optional. */
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_move_plan *plan, const ups_move *move);
} ups_move_class;

extern const ups_move_class ups_gather_cpu, ups_gather_cuda, ups_scatter_cpu, ups_scatter_cuda;

#endif
