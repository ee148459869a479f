/* What top-k's back ends share. Each one's plan starts with a ups_topk_plan. */
#ifndef UPS_TOPK_TOPK_H
#define UPS_TOPK_TOPK_H

#include "generic/ordering.h"
#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/topk.h>

typedef struct ups_topk_plan ups_topk_plan;

typedef struct ups_topk_class {
    ups_plan_class plan;
    ups_status (*init)(ups_topk_plan *plan);
    /*
     * For these two the arguments are checked, as far as that takes no knowledge of the device.
     * `pitch` is filled in, and neither `rows` nor `k` is 0.
     */
    ups_status (*run)(ups_topk_plan *plan, const ups_topk_args *args);
    size_t (*scratch_for)(const ups_topk_plan *plan, const ups_topk_args *args);
} ups_topk_class;

/* The descriptor, with its defaults filled in. */
struct ups_topk_plan {
    ups_plan_base base;
    ups_value_type key;
    ups_value_type index; /* Of size 0 without indices. */
    bool smallest, only_kth, in_rows;
    size_t most_k;
    ups_ordering order; /* The lowest ordinal comes first. */
    ups_plan sort;      /* A child, if the back end asked for one. */
};

extern const ups_topk_class ups_topk_cpu, ups_topk_cuda;

/*
 * A back end may write each row's k survivors in the order of their indices, and leave the rest to
 * a stable sort in place.
 */
ups_status ups_topk_adopt_sort(ups_topk_plan *plan);

/* Offsets in the scratch of such a run. The back end's own work area is the sort's afterwards. */
typedef struct ups_topk_layout {
    size_t keys; /* For a run without `out`. */
    size_t tags; /* Values that mean nothing, but make a sort of floats stable. */
    size_t work, end;
} ups_topk_layout;

/* The scratch starts with a word that the back end may use for `count_at`, below. */
ups_topk_layout ups_topk_lay_out(const ups_topk_plan *plan, size_t survivors, bool has_out,
                                 size_t work_bytes);

ups_status ups_topk_sort(const ups_topk_plan *plan, const ups_topk_args *args, char *scratch,
                         ups_topk_layout at, const uint64_t *count_at);

#endif
