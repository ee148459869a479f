/* What a sparse matrix's back ends share. Each one's plan starts with a ups_sparse. */
#ifndef UPS_SPARSE_SPARSE_H
#define UPS_SPARSE_SPARSE_H

#include "runtime/plan.h"
#include "sparse/analysis.h"

#include <upsweep/sparse.h>

typedef struct ups_sparse {
    ups_plan_base base;
    ups_pattern shape; /* Without its arrays. */
    ups_layout layout;
} ups_sparse;

/* The arguments are checked, as far as that takes no knowledge of the device. */
typedef struct ups_sparse_class {
    ups_plan_class plan;
    /* Makes the layout, but for its values. */
    ups_status (*init)(ups_sparse *matrix, ups_pattern pattern, ups_stream stream);
    ups_status (*fill)(ups_sparse *matrix, const void *values, ups_stream stream);
    ups_status (*multiply)(ups_sparse *matrix, const ups_sparse_args *args);
} ups_sparse_class;

extern const ups_sparse_class ups_sparse_cpu, ups_sparse_cuda;

size_t ups_sparse_workspace_size(const ups_plan_base *plan, size_t count);

#endif
