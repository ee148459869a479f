/* The jobs that a matrix's back ends are given, which are also its kernels' own arguments. */
#ifndef UPS_MATRIX_MATRIX_LAUNCH_H
#define UPS_MATRIX_MATRIX_LAUNCH_H

#include "generic/edges.h"

/* Rows of items, `pitch` items apart. */
typedef struct ups_panel {
    void *items;
    uint64_t rows, columns, pitch;
} ups_panel;

typedef struct ups_copying {
    ups_panel to, from;
} ups_copying;

/* A fetch or a sampling. Wide numbers have 64 bits, and others 32. */
typedef struct ups_sampling {
    ups_panel matrix;
    void *out;
    const void *rows, *columns;
    ups_axis down, across;
    double border;
    uint64_t border_bits; /* As an item, for a fetch. */
    uint64_t texture;     /* That blends, if the hardware is to. */
    bool fetches, nearest, wide_coordinates, wide_out;
} ups_sampling;

/* Each of the `outputs` is a sum of `depth` terms, which may be cut into `splits` stretches. */
typedef struct ups_product {
    ups_panel matrix;
    void *y;
    const void *x;
    double alpha, beta;
    const void *alpha_at, *beta_at; /* On a GPU, in place of those. */
    uint64_t outputs, depth;
    bool transpose, wide;

    /* The back end's. */
    uint64_t splits, stretch;
    void *partials; /* An accumulator for each split and output, if there are several splits. */
    uint32_t lane_bits;
    uint64_t texture;
} ups_product;

UPS_INLINE double ups_real_at(const void *array, uint64_t i, bool wide)
{
    return wide ? ((const double *)array)[i] : ((const float *)array)[i];
}

UPS_INLINE void ups_set_real(void *array, uint64_t i, bool wide, double value)
{
    if (wide)
        ((double *)array)[i] = value;
    else
        ((float *)array)[i] = (float)value;
}

UPS_INLINE int64_t ups_index_in(const void *array, uint64_t i, bool wide)
{
    return wide ? ((const int64_t *)array)[i] : ((const int32_t *)array)[i];
}

/* The place of a fetch's item among the matrix's, or UPS_OUTSIDE. */
UPS_INLINE int64_t ups_place_of_fetch(const ups_sampling *job, int64_t row, int64_t column)
{
    row = ups_index_at(row, (int64_t)job->matrix.rows, job->down.edge);
    column = ups_index_at(column, (int64_t)job->matrix.columns, job->across.edge);
    return (row | column) < 0 ? UPS_OUTSIDE : row * (int64_t)job->matrix.pitch + column;
}

UPS_INLINE double ups_factor(const void *given, bool wide, double otherwise)
{
    return given ? ups_real_at(given, 0, wide) : otherwise;
}

/* As in BLAS, a factor of zero keeps out even a NaN. */
UPS_INLINE void ups_update(void *y, uint64_t i, bool wide, double alpha, double sum, double beta)
{
    const double scaled = alpha == 0 ? 0 : alpha * sum;
    ups_set_real(y, i, wide, beta == 0 ? scaled : scaled + beta * ups_real_at(y, i, wide));
}

#endif
