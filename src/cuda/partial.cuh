/*
 * The total of some items, or of none.
 *
 * A built-in operator lets its identity stand for none, which costs nothing. A user's operator may
 * have no identity and is never given padding, so its partial results carry a flag.
 *
 *   UPS_REVERSE  whether work runs from high indices to low
 */
#ifndef UPS_CUDA_PARTIAL_CUH
#define UPS_CUDA_PARTIAL_CUH

#include "cuda/operator.cuh"

#define UPS_FLAGGED (UPS_OP == UPS_OP_CUSTOM)

typedef struct ups_partial {
    ups_acc total;
#if UPS_FLAGGED
    bool any;
#endif
} ups_partial;

UPS_INLINE ups_partial ups_some(ups_acc total)
{
    ups_partial some = {total};
#if UPS_FLAGGED
    some.any = true;
#endif
    return some;
}

UPS_INLINE ups_partial ups_none(void)
{
    ups_partial none = {};
#if !UPS_FLAGGED
    none.total = ups_identity();
#endif
    return none;
}

/* `left` stands for the lower indices. */
UPS_INLINE ups_partial ups_merge(ups_partial left, ups_partial right, const ups_params *params)
{
#if UPS_FLAGGED
    if (!(left.any && right.any))
        return left.any ? left : right;
#endif
    return ups_some(ups_join(left.total, right.total, params));
}

/* Joins two partial results in the order in which the work meets them. */
UPS_INLINE ups_partial ups_then(ups_partial first, ups_partial second, const ups_params *params)
{
    return UPS_REVERSE ? ups_merge(second, first, params) : ups_merge(first, second, params);
}

#endif
