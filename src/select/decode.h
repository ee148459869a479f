/* What the back ends of run-length decoding share. Each one's plan starts with a ups_decode_plan.
 */
#ifndef UPS_SELECT_DECODE_H
#define UPS_SELECT_DECODE_H

#include "select/items.h"

#include <upsweep/runs.h>

typedef struct ups_decode_plan ups_decode_plan;

typedef struct ups_decode_class {
    ups_plan_class plan;
    ups_status (*init)(ups_decode_plan *plan);
    /* The arguments are checked. `room` bounds the sum of the lengths, also with no output. */
    ups_status (*run)(ups_decode_plan *plan, const ups_decode_args *args, size_t room);
} ups_decode_class;

struct ups_decode_plan {
    ups_plan_base base;
    ups_operator op;
    ups_value_type length;
};

extern const ups_decode_class ups_decode_cpu, ups_decode_cuda;

/* Read as unsigned, a length above this is negative or overfills the output. */
static inline uint64_t ups_longest_run(const ups_decode_plan *plan, size_t room)
{
    const uint64_t highest = ups_type_highest(plan->length.type);
    return highest < room ? highest : room;
}

#endif
