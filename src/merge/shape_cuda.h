/* The sizes of the merge kernels' blocks and tiles. */
#ifndef UPS_MERGE_SHAPE_CUDA_H
#define UPS_MERGE_SHAPE_CUDA_H

#include "merge/merge.h"

/* A plan's largest block, of which `blocks` share a multiprocessor. */
typedef struct ups_merge_shape {
    size_t threads, blocks, items, few_items, shared_bytes;
    size_t most_levels; /* In one pass. */
    size_t key_size, value_size, processors;
    bool sorts, is_tagged;
} ups_merge_shape;

/* One run's blocks. */
typedef struct ups_merge_grid {
    size_t threads, items, tile, tiles, keys_at, shared_bytes;
    size_t levels, passes; /* That make one sorted run of a sort's tiles. */
} ups_merge_grid;

ups_merge_shape ups_merge_shape_for(const ups_merge_plan *plan);
ups_merge_grid ups_merge_grid_for(const ups_merge_shape *shape, size_t count);

/* In any grid for up to `count` keys. */
size_t ups_merge_most_tiles(const ups_merge_shape *shape, size_t count);

#endif
