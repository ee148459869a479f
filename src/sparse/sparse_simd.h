/* A sparse product's loops for each SIMD level. */
#ifndef UPS_SPARSE_SPARSE_SIMD_H
#define UPS_SPARSE_SPARSE_SIMD_H

#include "cpu/level.h"
#include "generic/sliced.h"

typedef struct ups_product {
    ups_sliced matrix;
    void *y;
    const void *x;
    const void *alpha, *beta; /* Optional. */
    void *slots;
} ups_product;

typedef void ups_product_loop(const ups_product *job, size_t first, size_t end);

typedef struct ups_product_loops {
    ups_product_loop *sum_slices, *join_long_rows, *finish_empty_words;
} ups_product_loops;

typedef struct ups_sparse_loops {
    const ups_product_loops *u32, *u64, *f32, *f64, *f32_in_f64;
} ups_sparse_loops;

UPS_DECLARE_LEVELS(ups_sparse_loops, ups_sparse_loops);

#endif
