/* What the back ends of segmented work share. Each one's plan starts with a ups_segmented_plan. */
#ifndef UPS_SEGMENTED_SEGMENTED_H
#define UPS_SEGMENTED_SEGMENTED_H

#include "runtime/numbers.h"
#include "runtime/operator.h"

#include <upsweep/segmented.h>

typedef struct ups_segmented_plan ups_segmented_plan;

/* A run's arguments, with the defaults filled in. Rows of all layers are rows of one matrix. */
typedef struct ups_segmented_call {
    ups_call items;
    ups_grid grid;
    const void *marks;
    size_t segments; /* That there are results for. */
    const uint64_t *segments_at;
    void *out;
    void *second; /* The maxima of a minmax, the winners of an argmin, or NULL. */
    void *keys;
    uint64_t *found;
} ups_segmented_call;

typedef struct ups_segmented_class {
    ups_plan_class plan;
    ups_status (*init)(ups_segmented_plan *plan, const ups_code *code);
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_segmented_plan *plan, const ups_segmented_call *call);
} ups_segmented_class;

struct ups_segmented_plan {
    ups_plan_base base;
    ups_operator op;
    ups_cut by;
    ups_value_type mark; /* Of size 0 for a matrix. */
    bool reduces, exclusive, reverse;
};

/* Whether every segment starts from the initial value or the identity, rather than from nothing. */
static inline bool ups_segments_start(const ups_segmented_plan *plan, const ups_call *call)
{
    return call->initial || plan->exclusive ||
           (plan->reduces && plan->op.op != UPS_CUSTOM && ups_takes_initial(plan->op.op));
}

/* Whether results know their places from the start, so that no prefix comes before them. */
static inline bool ups_takes_shares(const ups_segmented_plan *plan)
{
    return plan->reduces && (plan->by == UPS_OFFSETS || plan->by == UPS_ROWS);
}

/* Columns may be cut into bands, whose totals must be a small part of the input. */
static inline size_t ups_least_band_rows(const ups_operator *op)
{
    return 256 * ups_divide_up(op->acc_size + sizeof(uint64_t), 8 * op->in_size);
}

/* Segments of neighbouring items are one algorithm, and columns another. */
extern const ups_segmented_class ups_segments_cpu, ups_segments_cuda;
extern const ups_segmented_class ups_columns_cpu, ups_columns_cuda;

#endif
