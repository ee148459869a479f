/*
 * An operator on the CPU. Its loops read the caller's array where they can. Otherwise each block
 * is first converted, or transformed, into a buffer that stays in the L1 cache.
 */
#ifndef UPS_CPU_PIPELINE_H
#define UPS_CPU_PIPELINE_H

#include "cpu/cpu.h"
#include "runtime/numbers.h"
#include "runtime/operator.h"

#define UPS_INDEX_TYPE ((ups_value_type){UPS_I64, sizeof(int64_t), sizeof(int64_t)})

typedef struct ups_pipeline {
    const ups_cpu *cpu;
    const ups_operator *op;
    const ups_loops *on_accumulators;
    const ups_loops *on_input; /* NULL if the input goes through a buffer. */
    ups_transform_loop *transform;
    ups_transform_row *transform_row;
    ups_module *module;
    size_t buffer_items;
} ups_pipeline;

typedef struct ups_buffer {
    _Alignas(64) char margin_before[UPS_BLOCK_MARGIN];
    char bytes[UPS_BLOCK_BYTES];
    char margin_after[UPS_BLOCK_MARGIN];
} ups_buffer;

/* `op` must outlive the pipeline. */
ups_status ups_pipeline_init(ups_pipeline *pipeline, ups_plan_base *plan, const ups_operator *op,
                             const ups_code *code);
void ups_pipeline_destroy(ups_pipeline *pipeline, ups_device *device);

/* For a minmax: the same pipeline, but joining maxima. It needs no destroying. */
ups_pipeline ups_pipeline_of_maxima(const ups_pipeline *pipeline);

/* Converts `count` items, or copies them if they are structs. */
void ups_pipeline_convert(const ups_pipeline *pipeline, void *to, ups_value_type to_type,
                          const void *from, ups_value_type from_type, size_t count);

/* The items from `first` on, where the caller keeps them. */
ups_block ups_pipeline_input(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                             size_t count);

/* The same as accumulators in `buffers`, of which a dot product needs two. */
ups_block ups_pipeline_buffer(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                              size_t count, ups_buffer *buffers);

/* The same for a block of the input that is part of one row, from item `place` of the buffers. */
ups_block ups_pipeline_buffer_row(const ups_pipeline *pipeline, ups_block input, size_t row,
                                  size_t first_column, ups_buffer *buffers, size_t place);

/* Whichever of the first two the pipeline uses, and the loops that read it. */
ups_block ups_pipeline_read(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                            size_t count, ups_buffer *buffers);

/* Writes left op right to `total`, which may be either of them. */
void ups_pipeline_join(const ups_pipeline *pipeline, const ups_call *call, void *total,
                       const void *left, const void *right);

static inline const ups_loops *ups_pipeline_loops(const ups_pipeline *pipeline)
{
    return pipeline->on_input ? pipeline->on_input : pipeline->on_accumulators;
}

/* Folds at least one item of the call into an accumulator. */
void ups_pipeline_fold(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                       size_t count, void *total);

/*
 * Finds the first item of a block of accumulators that has each component of `extreme`, and gives
 * `extreme` its bits. The index is -1 where there is none.
 */
void ups_pipeline_locate(const ups_pipeline *pipeline, const ups_block *block, void *extreme,
                         int64_t *indices);

/* Divides up to a buffer of sums by the lengths between their cuts, or without those by `length`.
 */
void ups_pipeline_means(const ups_pipeline *pipeline, void *out, const void *sums, size_t count,
                        const uint16_t *cuts, size_t length);

#endif
