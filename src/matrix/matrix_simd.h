/* A matrix's loops for each SIMD level. */
#ifndef UPS_MATRIX_MATRIX_SIMD_H
#define UPS_MATRIX_MATRIX_SIMD_H

#include "cpu/cpu.h"
#include "matrix/matrix.h"

#define UPS_ROWS_AT_ONCE 8
#define UPS_FEW_STREAMS  4
#define UPS_PACKED_ROWS  128 /* A whole number of packed steps at every level. */

/* A part of a product. Its factors are accumulators, but f64 sums along or packed also take f32. */
typedef struct ups_product_piece {
    ups_panel panel;
    const void *factors; /* Along rows, zeros follow them up to a whole vector. */
    bool wide_factors;
    /*
     * 0, UPS_FEW_STREAMS or UPS_ROWS_AT_ONCE. The rows are cut into that many bands, and one row of
     * each goes at once, so that each band is read as one long stream. It reorders the sums down.
     */
    size_t streams;
    size_t ahead; /* Bytes to prefetch at, or 0. */
} ups_product_piece;

/* Adds to `sums`, which are aligned to 64 bytes and have room for whole vectors. */
typedef void ups_product_loop(void *sums, const ups_product_piece *piece);

typedef struct ups_product_loops {
    ups_product_loop *along, *down;
    size_t packed_pitch; /* Up to this pitch, `down` packs each whole UPS_PACKED_ROWS of rows. */
} ups_product_loops;

typedef struct ups_matrix_loops {
    ups_product_loops f32, f64, f32_in_f64;
    /* Writes `count` outputs from `first` on, given their sums in f64 if `wide`, or f32. */
    void (*update)(const ups_product *job, size_t first, const void *sums, bool wide, size_t count);
} ups_matrix_loops;

typedef struct ups_sample_loops {
    void (*sample)(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count);
    void (*fetch)(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count);
} ups_sample_loops;

UPS_DECLARE_LEVELS(ups_matrix_loops, ups_matrix_loops);
UPS_DECLARE_LEVELS(ups_sample_loops, ups_sample_loops);

/* product_cpu.c */
ups_status ups_multiply_on_cpu(ups_matrix *matrix, ups_product *job, const ups_matrix_args *args);

#endif
