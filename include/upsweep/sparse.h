/*
 * Sparse matrices, and their products with vectors.
 *
 * A matrix is a plan: ups_plan_describe and ups_plan_destroy serve it. It keeps its own copy of the
 * entries, in at most 1.2 times the bytes of the CSR arrays and 4 KiB more.
 */
#ifndef UPSWEEP_SPARSE_H
#define UPSWEEP_SPARSE_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UPS_MAX_SPARSE_SIDE INT32_MAX /**< Rows, and columns. Entries may be more. */

/**
 * A matrix in compressed sparse rows: row r has the entries from offsets[r] to below
 * offsets[r + 1]. Its columns may come in any order, and entries in the same place add up.
 * Each array may be on the host or on the device.
 */
typedef struct ups_sparse_desc {
    ups_type type; /**< Of values and vectors: f32, f64, or a 32- or 64-bit integer. Required. */
    ups_type index_type;  /**< A 32- or 64-bit integer. Default: i32. */
    ups_type offset_type; /**< Likewise. Default: `index_type`. */
    ups_type accumulator; /**< `type`, or f64 for f32, which is its default. */
    size_t rows, columns, entries;
    const void *offsets; /**< One more than there are rows, from 0 to `entries`. */
    const void *indices; /**< Each entry's column, from 0. */
    const void *values;
    ups_stream stream; /**< The arrays are read in its order. */
    uint64_t reserved[8];
} ups_sparse_desc;

typedef struct ups_sparse_args {
    void *y;
    const void *x;
    ups_stream stream;
    /** Values of the matrix's type, each on either side. The defaults are 1 and 0. */
    const void *alpha, *beta;
    ups_workspace workspace; /**< Never needed: a matrix has scratch for any product. */
    uint64_t reserved[8];
} ups_sparse_args;

/**
 * Checks, analyses and copies a matrix. It waits for `stream`, and then has no more use for the
 * arrays. On failure `*matrix` is 0.
 *
 * @return UPS_ERROR_ARGUMENT, naming the first one, for a bad offset or column.
 */
UPS_API ups_status ups_plan_sparse(ups_plan *matrix, ups_device *device,
                                   const ups_sparse_desc *desc);

/**
 * Replaces all values, which come in the order of the descriptor's.
 *
 * Values on a GPU take one launch on `stream`, which can be captured. With values on the host the
 * call waits. Products on other streams or threads are the caller's to order against it.
 */
UPS_API ups_status ups_sparse_set_values(ups_plan matrix, const void *values, ups_stream stream);

/**
 * Sets y = A x. Integers wrap. The order of each row's sum follows from the pattern alone.
 *
 * `y` has an item for each row and `x` one for each column. They are on the matrix's device, and
 * do not overlap. On a GPU the work is one or two launches on `stream`, and can be captured.
 */
UPS_API ups_status ups_sparse_multiply(ups_plan matrix, void *y, const void *x, ups_stream stream);

/** Sets y = alpha A x + beta y. A term whose factor is 0 is left out, even if it is NaN. */
UPS_API ups_status ups_sparse_multiply_with(ups_plan matrix, const ups_sparse_args *args);

#ifdef __cplusplus
}
#endif

#endif
