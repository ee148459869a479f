/* An operator with its types, as scans and reductions resolve it from a descriptor. */
#ifndef UPS_RUNTIME_OPERATOR_H
#define UPS_RUNTIME_OPERATOR_H

#include "runtime/checks.h"
#include "runtime/plan.h"
#include "runtime/types.h"

/* The fields that those descriptors have in common. */
typedef struct ups_operator_desc {
    ups_type type, out_type, accumulator;
    ups_op op;
    int components;
    size_t capacity;
    const ups_code *code;
} ups_operator_desc;

/* An item is `components` values. Each goes from `in` through `acc` to `out`. */
typedef struct ups_operator {
    ups_op op;
    ups_op fold; /* How two values combine: UPS_SUM for a mean, UPS_MIN for an argmin. */
    ups_value_type in, acc, out, params;
    size_t components;
    size_t in_size, acc_size, out_size; /* Of an item. */
    size_t capacity;
    size_t cut_words; /* What a kernel's partial results tell of segments; see cuda/partial.cuh. */
    bool out_is_in;   /* A struct output is the struct that `in` names. */
    bool transforms;
    bool has_identity;
    ups_item identity; /* An output item; of accumulator values, if the output is an index. */
} ups_operator;

/* The fields that the arguments of those runs have in common. */
typedef struct ups_call {
    const void *in, *other;
    size_t count;
    const uint64_t *count_at;
    const void *initial, *params;
    ups_stream stream;
    const ups_workspace *workspace;
    size_t origin;      /* The index of the item at `in`, where that is a copy of some of them. */
    size_t first_index; /* Added to the index that a transform sees. */
    bool carries;       /* `initial` is an accumulator item, on the device. */
} ups_call;

static inline bool ups_gives_index(ups_op op)
{
    return op == UPS_ARGMIN || op == UPS_ARGMAX;
}

static inline bool ups_takes_initial(ups_op op)
{
    return op <= UPS_CUSTOM || op == UPS_DOT;
}

ups_status ups_operator_resolve(ups_operator *op, const ups_operator_desc *desc);

/* Refuses an operator that has no scan, and starts the plan's summary. */
ups_status ups_operator_begin_scan(ups_plan_base *plan, ups_op op, bool exclusive, bool reverse);

/* Fills in what a plan says of itself. */
void ups_operator_describe(const ups_operator *op, ups_plan_base *plan);

/* Adds the definitions that generic/operands.h asks for. */
void ups_operator_define(const ups_operator *op, ups_program *program);

/* Checks a run's inputs, and that the `outputs` lie apart from what is read while they are written.
 */
ups_status ups_operator_check(const ups_operator *op, const ups_call *call, const ups_span *outputs,
                              size_t output_count);

/* Refuses an argmin or argmax of more items than its index can count. */
ups_status ups_operator_check_index(const ups_operator *op, size_t count);

/* Refuses a run that would have to give a value which nothing defines. */
ups_status ups_operator_check_start(const ups_operator *op, const ups_call *call, const char *need);

#endif
