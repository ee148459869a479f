/*
 * How a kernel cuts its input. A row is one group of items for each thread of a block, a tile is an
 * odd number of rows, and a block has rooms in shared memory for several tiles (stretch.cuh).
 */
#ifndef UPS_CUDA_TILING_H
#define UPS_CUDA_TILING_H

#include "cuda/gpu.h"
#include "cuda/launch.h"
#include "runtime/operator.h"

/* A row of a primitive's table, which serves `chip` and later ones. The last row is for sm_75. */
typedef struct ups_tuning {
    int chip;
    size_t threads;
    size_t blocks_per_processor;
    size_t ahead, delay; /* In turns; see tiles.cuh. */
} ups_tuning;

/* Gives `value`, unless this is a build for tuning and UPSWEEP_`name` is set. */
size_t ups_dial(const char *name, size_t value);

/* Finds the GPU's row. In a build for tuning, UPSWEEP_THREADS and the like override it. */
ups_tuning ups_tuning_for(const ups_gpu *gpu, const ups_tuning *table);

/* The sizes of the kernels' ups_partial and ups_outcome. */
size_t ups_partial_bytes(const ups_operator *op);
size_t ups_outcome_bytes(const ups_operator *op);

/* The shared memory that a block keeps for each item of a tile, and in how many rooms. */
typedef struct ups_rooms {
    size_t count, item_bytes;
} ups_rooms;

typedef struct ups_tiling {
    size_t threads, group;
    size_t row_items;
    size_t most_rows;
    size_t most_blocks;
    size_t node_bytes;
} ups_tiling;

/* Chooses the longest tiles that fit. `widest_item` is the largest that a thread moves groups of.
 */
ups_tiling ups_tiling_choose(const ups_gpu *gpu, const ups_operator *op, ups_tuning tuned,
                             size_t widest_item, ups_rooms rooms);

/* Defines UPS_THREADS, UPS_GROUP and UPS_NODE_BYTES. */
void ups_tiling_define(const ups_tiling *tiling, ups_program *program);

size_t ups_tiling_shared_bytes(const ups_tiling *tiling, size_t rows, ups_rooms rooms);

/* The rows that `count` items make: at least one. */
size_t ups_tiling_all_rows(const ups_tiling *tiling, size_t count);

/* The rows in a tile, if `all_rows` are spread over up to `blocks` tiles. It may be over the most.
 */
size_t ups_tiling_spread(const ups_tiling *tiling, size_t all_rows, size_t blocks);

/* A block for each tile of `rows`, or if that is over `most_rows`, a pipeline of the longest. */
ups_tile_shape ups_tiling_shape(const ups_tiling *tiling, size_t rows, size_t most_rows);

size_t ups_tiling_blocks(const ups_tiling *tiling, ups_tile_shape shape, size_t count);

/* How many of the longest tiles `count` items make. */
size_t ups_tiling_longest_tiles(const ups_tiling *tiling, size_t count);

/* The scratch for that many nodes. */
size_t ups_tiling_scratch(const ups_tiling *tiling, size_t nodes);

#endif
