/*
 * Dense matrices: fetching, sampling, products with vectors, and textures for the caller's kernels.
 *
 * A matrix is a plan: ups_plan_describe, ups_plan_check and ups_plan_destroy serve it. It owns a
 * copy of its items, and any thread and stream may use it. As with any array, the caller orders a
 * change on one stream against the work on others.
 *
 * A change of shape moves the items. That waits for the device, and is refused during capture. The
 * matrix's views, textures and captured graphs are stale from then on, and once it is destroyed.
 */
#ifndef UPSWEEP_MATRIX_H
#define UPSWEEP_MATRIX_H

#include "segmented.h"
#include "texture.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What lies beyond the ends of a row or column `a b c`. */
typedef enum ups_edge {
    UPS_CLAMP = 0,  /**< a a | a b c | c c */
    UPS_BORDER = 1, /**< k k | a b c | k k, for a constant k. */
    UPS_WRAP = 2,   /**< b c | a b c | a b */
    UPS_MIRROR = 3  /**< b a | a b c | c b */
} ups_edge;

typedef enum ups_filter {
    UPS_BILINEAR = 0, /**< In f64 arithmetic, rounded once. An item of no weight has no effect. */
    UPS_NEAREST = 1,  /**< Halfway between two items, the later one. */
    /**
     * Lets a GPU's texture unit blend, whose weights have 8 bits. It serves f32, u8 and u16 items
     * within the texture limits. Everywhere else this is UPS_BILINEAR.
     */
    UPS_HARDWARE_BILINEAR = 2
} ups_filter;

typedef struct ups_matrix_desc {
    ups_type type; /**< Of the items: f32, f64, or an 8- to 32-bit integer. Required. */
    size_t rows, columns;
    /** Row-major, on the host or the device. Default: zeros. */
    const void *items;
    size_t pitch;         /**< Items from the start of one row to the next. Default: `columns`. */
    ups_type accumulator; /**< Of products: f32 or f64. Default: f64. */
    ups_stream stream;    /**< The items are read in its order. */
    uint64_t reserved[8];
} ups_matrix_desc;

typedef struct ups_matrix_view {
    void *items; /**< On the device. They may be written, but not the padding between rows. */
    size_t rows, columns, pitch;
    ups_type type;
    /** Of samples and vectors by default: f64 for f64 and 32-bit integers, and otherwise f32. */
    ups_type real_type;
    uint64_t reserved[8];
} ups_matrix_view;

typedef struct ups_sample_args {
    void *out;
    const void *rows, *columns; /**< The coordinates of each sample. */
    size_t count;
    ups_stream stream;
    ups_filter filter; /**< Not for a fetch. */
    ups_edge row_edge, column_edge;
    double border; /**< The constant of UPS_BORDER. For a fetch, the items' type must hold it. */
    /** f32 or f64, by default the real type. For a fetch, i32 or i64, by default i64. */
    ups_type coordinate_type;
    ups_type out_type; /**< f32 or f64, by default the real type. Not for a fetch. */
    /** The true count, on either side. Above `count` is a fault, and nothing is written. */
    const uint64_t *count_at;
    uint64_t reserved[8];
} ups_sample_args;

typedef struct ups_matrix_args {
    void *y;
    const void *x;
    ups_stream stream;
    /**
     * Values of the vectors' type, each on either side. The defaults are 1 and 0. A term whose
     * factor is 0 is left out, even if it is NaN.
     */
    const void *alpha, *beta;
    bool transpose;
    ups_type vector_type; /**< Of `x` and `y`: f32 or f64. Default: the real type. */
    uint64_t reserved[8];
} ups_matrix_args;

/** Makes a matrix, and waits for `stream`. On failure `*matrix` is 0. */
UPS_API ups_status ups_plan_matrix(ups_plan *matrix, ups_device *device,
                                   const ups_matrix_desc *desc);

/**
 * Replaces the items, and perhaps the shape. `items` and `pitch` are as in the descriptor, and NULL
 * gives zeros. Items on the host are awaited. A refused call leaves the matrix as it was.
 */
UPS_API ups_status ups_matrix_assign(ups_plan matrix, const void *items, size_t rows,
                                     size_t columns, size_t pitch, ups_stream stream);

/** Deals the items, in row-major order, into a new shape. Zeros fill a larger one. */
UPS_API ups_status ups_matrix_reshape(ups_plan matrix, size_t rows, size_t columns,
                                      ups_stream stream);

/**
 * Copies the items to the device, or to the host and waits. `pitch` is that of `out`, whose padding
 * is not written; 0 means none.
 */
UPS_API ups_status ups_matrix_read(ups_plan matrix, void *out, size_t pitch, ups_stream stream);

/** Gives the numbers of rows and columns. Both are optional. */
UPS_API ups_status ups_matrix_shape(ups_plan matrix, size_t *rows, size_t *columns);

UPS_API ups_status ups_matrix_describe(ups_plan matrix, ups_matrix_view *view);

/**
 * Gives the matrix as a texture, which the matrix owns. Its border is zero. It shows new items of
 * the same shape from the next launch on.
 *
 * @return UPS_ERROR_UNAVAILABLE on the CPU, for no items, or beyond the GPU's texture limits.
 */
UPS_API ups_status ups_matrix_texture(ups_plan matrix, ups_texture *texture, ups_edge row_edge,
                                      ups_edge column_edge);

/**
 * Sets out[i] to the item at (rows[i], columns[i]), with its bits. The edges are clamped.
 *
 * Here and below, arrays are on the matrix's device, and an output overlaps no input. On a GPU the
 * work is queued on `stream`, and can be captured.
 */
UPS_API ups_status ups_matrix_fetch(ups_plan matrix, void *out, const int64_t *rows,
                                    const int64_t *columns, size_t count, ups_stream stream);

/** The same, with everything else that a fetch can be given. */
UPS_API ups_status ups_matrix_fetch_with(ups_plan matrix, const ups_sample_args *args);

/**
 * Sets out[i] to the bilinear value at (rows[i], columns[i]), all of the real type. Items have
 * their centres at whole numbers, and the edges are clamped.
 *
 * A NaN coordinate gives NaN, as does one of 2^50 or more in size where the edge wraps or mirrors.
 */
UPS_API ups_status ups_matrix_sample(ups_plan matrix, void *out, const void *rows,
                                     const void *columns, size_t count, ups_stream stream);

/** The same, with everything else that sampling can be given. */
UPS_API ups_status ups_matrix_sample_with(ups_plan matrix, const ups_sample_args *args);

/** y = A x, for vectors of the real type. */
UPS_API ups_status ups_matrix_multiply(ups_plan matrix, void *y, const void *x, ups_stream stream);

/** y = alpha A x + beta y, or the same with the transpose of A. */
UPS_API ups_status ups_matrix_multiply_with(ups_plan matrix, const ups_matrix_args *args);

/**
 * Scans or reduces the matrix where it lies, with a segmented plan by rows or columns for its type
 * and device. `out` has no padding. A scan with `out` NULL replaces the matrix's own items.
 */
UPS_API ups_status ups_matrix_segmented(ups_plan matrix, ups_plan plan, void *out,
                                        ups_stream stream);

#ifdef __cplusplus
}
#endif

#endif
