/* What a reduction reads, and what it gives for a total. */
#ifndef UPS_CUDA_OUTCOME_CUH
#define UPS_CUDA_OUTCOME_CUH

#include "cuda/operator.cuh"

#define UPS_INPUTS        (UPS_OP == UPS_OP_DOT ? 2 : 1)
#define UPS_TAKES_INITIAL (UPS_OP <= UPS_OP_CUSTOM || UPS_OP == UPS_OP_DOT)
#define UPS_HAS_SECOND    (UPS_OP == UPS_OP_MINMAX || UPS_GIVES_INDEX)

#if UPS_GIVES_INDEX
typedef struct ups_second {
    ups_acc_value value[UPS_COMPONENTS];
} ups_second;
#else
typedef ups_out ups_second;
#endif

typedef struct ups_outcome {
    ups_out item;
#if UPS_HAS_SECOND
    ups_second second; /* The maxima of a minmax, or the winners of an argmin. */
#endif
} ups_outcome;

/* The total is of the items from `first` to below `end`; of none, it is the identity. */
UPS_INLINE ups_outcome ups_conclude(ups_acc total, uint64_t first, uint64_t end)
{
    ups_outcome outcome;
#if UPS_GIVES_INDEX
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++) {
        outcome.item.value[c] = end > first ? total.index[c] - first : -1;
        outcome.second.value[c] = total.value[c];
    }
#elif UPS_OP == UPS_OP_MEAN
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++)
        outcome.item.value[c] = ups_out_of((double)total.value[c] / (end - first));
#else
    outcome.item = ups_finish(total.value);
#endif
#if UPS_OP == UPS_OP_MINMAX
    outcome.second = ups_finish(total.high);
#endif
    return outcome;
}

#endif
