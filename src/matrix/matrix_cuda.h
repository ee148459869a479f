/* A matrix on a GPU. */
#ifndef UPS_MATRIX_MATRIX_CUDA_H
#define UPS_MATRIX_MATRIX_CUDA_H

#include "cuda/run.h"
#include "matrix/matrix.h"

#define UPS_MATRIX_THREADS 256

/* The texture objects of one shape, by the edges of their rows and columns. 0 is not made yet. */
typedef struct ups_textures {
    struct ups_texture_pair {
        CUtexObject items, blends;
    } by_edges[4][4];
    CUtexObject groups; /* For measuring products through a texture. */
} ups_textures;

typedef struct ups_cuda_matrix {
    ups_matrix matrix;
    ups_kernel copy, fetch, sample, rows, columns, gather;
    ups_scratch scratch;
    size_t samples, group, thread_rows, loads; /* See sample.cuh and product.cuh. */
    size_t enough_blocks, most_blocks;
    bool by_texture;

    size_t most_rows, most_columns, most_pitch_bytes, pitch_alignment; /* Of a texture. */
    ups_mutex textures_lock;
    ups_textures textures;
} ups_cuda_matrix;

/* texture_cuda.c. The first two need the GPU entered. */
ups_status ups_textures_init(ups_cuda_matrix *plan);
/* Makes those that a run may need, and on success drops the old ones. */
ups_status ups_textures_replace(ups_cuda_matrix *plan, ups_panel panel);
bool ups_fits_texture(const ups_cuda_matrix *plan, size_t rows, size_t columns);
float ups_blend_scale(ups_type type);
ups_status ups_textures_give(ups_matrix *matrix, ups_texture *texture, ups_edge row_edge,
                             ups_edge column_edge);

/* product_cuda.c. The scratch is for a matrix of `count` items. */
void ups_product_init(ups_cuda_matrix *plan, ups_program *program);
size_t ups_product_scratch(const ups_plan_base *base, size_t count);
ups_status ups_product_run(ups_matrix *matrix, ups_product *job, const ups_matrix_args *args);

#endif
