/*
 * How a segment starts, and where its result goes.
 *
 *   UPS_REDUCES, UPS_EXCLUSIVE, UPS_REVERSE
 */
#ifndef UPS_SEGMENTED_RESULTS_CUH
#define UPS_SEGMENTED_RESULTS_CUH

#include "cuda/arguments.cuh"
#include "cuda/outcome.cuh"
#include "segmented/segmented_launch.h"

typedef struct ups_operands {
    ups_params params;
    ups_out initial;   /* Or else the identity. */
    ups_partial fresh; /* A segment before its first item. */
} ups_operands;

UPS_INLINE ups_operands ups_read_operands(ups_launch launch, bool starts, ups_out initial,
                                          ups_params params)
{
    ups_operands read = {ups_read_params(launch, params), initial, ups_none()};
    if (launch.initial_at)
        read.initial = *(const ups_out *)launch.initial_at;
    if (starts)
        read.fresh = ups_some(ups_resume(read.initial));
    return read;
}

UPS_INLINE ups_outcome ups_outcome_of(const ups_operands *operands, ups_partial sum, uint64_t first,
                                      uint64_t end)
{
#if UPS_FLAGGED
    if (!sum.any)
        return ups_outcome{operands->initial};
#endif
    return ups_conclude(sum.total, first, end);
}

UPS_INLINE void ups_write_outcome(const ups_segmented_launch *own, uint64_t segment,
                                  ups_outcome outcome)
{
    ((ups_out *)own->out)[segment] = outcome.item;
#if UPS_HAS_SECOND
    if (own->second)
        ((ups_second *)own->second)[segment] = outcome.second;
#endif
}

#endif
