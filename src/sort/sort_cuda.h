/* The shape of a sort on a GPU, and of one run of it. */
#ifndef UPS_SORT_SORT_CUDA_H
#define UPS_SORT_SORT_CUDA_H

#include "cuda/gpu.h"
#include "sort/sort.h"
#include "sort/sort_launch.h"

typedef struct ups_sort_shape {
    size_t threads, blocks_per_processor, processors, most_blocks;
    size_t tile_rows, piece_rows;
    size_t group; /* Of keys that a split writes together. */
    size_t shared_bytes;

    size_t key_bytes, word_bytes;
    size_t value_bytes; /* Of what moves with a key. */
    size_t wide_bytes;  /* Of a value that follows its index at the end, or 0. */
    bool indexes, is_stable, is_segmented;
    size_t passes;    /* Of a counting sort, or 0 for a sort from the top down. */
    bool splits_once; /* One digit holds all the bits that matter. */
} ups_sort_shape;

ups_sort_shape ups_sort_shape_for(const ups_sort_plan *plan);

/* How `count` keys are shared out. Sets those members of `own`, and returns the blocks to launch.
 */
size_t ups_sort_share_out(const ups_sort_shape *shape, size_t count, ups_sort_launch *own);

/* Where the parts of a run's scratch start, and where the last ends. */
typedef struct ups_sort_layout {
    size_t chunks[2], loners[2], pieces[2], censuses, ruler;
    size_t spare_keys, spare_values;
    size_t keys;          /* For an argsort that is given no output for them. */
    size_t indices, wide; /* For wide values: their order, and a copy if they stay in place. */
    size_t end;
} ups_sort_layout;

/* The state comes first. No part shrinks as `count` grows. */
ups_sort_layout ups_sort_lay_out(const ups_sort_shape *shape, size_t count);

#endif
