/*
 * The total of some items, or of none.
 *
 * A built-in operator lets its identity stand for none, which costs nothing. A user's operator may
 * have no identity and is never given padding, so its partial results carry a flag.
 *
 * Among segments, the total is only of the items since the last cut that the work met.
 *
 *   UPS_REVERSE      whether work runs from high indices to low
 *   UPS_CUT_WORDS    0 without segments, or how many of the last two fields there are
 *   UPS_COUNTS_CUTS  with segments: if not, `cuts` only tells whether there are any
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
#if UPS_CUT_WORDS > 0
    uint64_t cuts;
#endif
#if UPS_CUT_WORDS > 1
    uint64_t start; /* The index of the item at the last cut. */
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
#if UPS_CUT_WORDS > 0
    const uint64_t cuts = first.cuts + second.cuts;
    if (second.cuts > 0) {
        second.cuts = cuts;
        return second;
    }
#endif
    ups_partial both =
        UPS_REVERSE ? ups_merge(second, first, params) : ups_merge(first, second, params);
#if UPS_CUT_WORDS > 0
    both.cuts = cuts;
#endif
#if UPS_CUT_WORDS > 1
    both.start = first.start;
#endif
    return both;
}

/* Pieces are cut from the low end in either direction, so that they stay aligned. */
UPS_INLINE uint32_t ups_in_order(uint32_t index, uint32_t pieces)
{
    return UPS_REVERSE ? pieces - 1 - index : index;
}

#endif
