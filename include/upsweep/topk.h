/* The k largest or smallest numbers, or the k-th alone: of one array, or of each row. */
#ifndef UPSWEEP_TOPK_H
#define UPSWEEP_TOPK_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The result is the first k of a stable sort, bits included: NaN is the largest number, the zeros
 * are equal, and of equal keys the one at the lower index comes first.
 */
typedef struct ups_topk_desc {
    ups_type type;       /**< Of the keys: any number. Required. */
    ups_type index_type; /**< A 32- or 64-bit integer. Default: no indices. */
    bool smallest;       /**< Default: the largest come first. */
    bool only_kth;       /**< Give just the last of the k. */
    bool in_rows;
    /** The highest k of any run, if known. A low one makes a GPU's plan quicker and smaller. */
    size_t most_k;
    size_t capacity; /**< Keys that a GPU reserves scratch for. Default: 1 MiB of them. */
    uint64_t reserved[8];
} ups_topk_desc;

typedef struct ups_topk_args {
    void *out;     /**< For each row in turn, k keys or the k-th. With indices it may be NULL. */
    void *indices; /**< Likewise, each key's index in its row. */
    const void *in;
    size_t count; /**< Of the keys in the array, or in each row. */
    size_t k;     /**< At most `count`. The first key is that of k = 1. */
    ups_stream stream;
    size_t rows;
    size_t pitch; /**< Keys from one row's start to the next. Default: `count`. */
    /** The true count, on either side, from `k` to `count`. Not for rows. */
    const uint64_t *count_at;
    ups_workspace workspace; /**< For ups_plan_workspace_size, count the keys of all rows. */
    uint64_t reserved[8];
} ups_topk_args;

/** Makes a top-k plan, compiling its kernels unless they are cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_topk(ups_plan *plan, ups_device *device, const ups_topk_desc *desc);

/**
 * Writes the first `k` keys of `in` to `out`, in order, and their places in `in` to `indices`,
 * which is NULL for a plan without an `index_type`.
 *
 * The arrays are on the plan's device, and do not overlap. On a GPU the work is queued on `stream`
 * and not awaited.
 */
UPS_API ups_status ups_topk(ups_plan plan, void *out, void *indices, const void *in, size_t count,
                            size_t k, ups_stream stream);

/** The same, with rows, and everything else that a run can be given. */
UPS_API ups_status ups_topk_with(ups_plan plan, const ups_topk_args *args);

/**
 * The workspace that just this run needs, which for a small k is far below ups_plan_workspace_size.
 * Of the arrays, all that matters is whether there is an `out`.
 */
UPS_API ups_status ups_topk_workspace_size(ups_plan plan, const ups_topk_args *args, size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
