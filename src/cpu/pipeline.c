#include "cpu/pipeline.h"

#include <string.h>

static ups_status compile_user_loops(ups_pipeline *pipeline, ups_plan_base *plan,
                                     const ups_code *code)
{
    ups_program program = {.main_file = "cpu/user_loops.c", .code = code};
    ups_operator_define(pipeline->op, &program);
    UPS_TRY(ups_module_acquire(&pipeline->module, plan->device, &program, &plan->compiled));
    void *library = pipeline->module->loaded;
    pipeline->on_accumulators = ups_library_symbol(library, "ups_user_loops");
    pipeline->transform =
        (ups_transform_loop *)ups_library_symbol(library, "ups_user_transform_loop");
    pipeline->transform_row =
        (ups_transform_row *)ups_library_symbol(library, "ups_user_transform_row");
    return UPS_OK;
}

ups_status ups_pipeline_init(ups_pipeline *pipeline, ups_plan_base *plan, const ups_operator *op,
                             const ups_code *code)
{
    pipeline->cpu = (const ups_cpu *)plan->device;
    pipeline->op = op;
    /* A multiple of 16 items keeps whole vectors in every block but the last. */
    pipeline->buffer_items = UPS_BLOCK_BYTES / ups_max(op->acc_size, op->out_size) / 16 * 16;
    if (op->op == UPS_CUSTOM || op->transforms)
        UPS_TRY(compile_user_loops(pipeline, plan, code));

    if (op->op == UPS_CUSTOM) {
        const bool same = ups_same_bits(op->in.type, op->acc.type);
        pipeline->on_input = same ? pipeline->on_accumulators : NULL;
    } else {
        const ups_level *level = pipeline->cpu->level;
        pipeline->on_accumulators = level->loops(op->fold, op->acc.type, op->acc.type);
        if (!op->transforms)
            pipeline->on_input = level->loops(op->fold, op->in.type, op->acc.type);
    }
    if (op->transforms)
        pipeline->on_input = NULL;
    return UPS_OK;
}

void ups_pipeline_destroy(ups_pipeline *pipeline, ups_device *device)
{
    ups_module_release(pipeline->module, device);
}

ups_pipeline ups_pipeline_of_maxima(const ups_pipeline *pipeline)
{
    const ups_operator *op = pipeline->op;
    ups_pipeline highs = *pipeline;
    if (op->op == UPS_MINMAX)
        highs.on_accumulators = pipeline->cpu->level->loops(UPS_MAX, op->acc.type, op->acc.type);
    return highs;
}

void ups_pipeline_convert(const ups_pipeline *pipeline, void *to, ups_value_type to_type,
                          const void *from, ups_value_type from_type, size_t count)
{
    const size_t values = count * pipeline->op->components;
    if (ups_same_bits(to_type.type, from_type.type))
        memcpy(to, from, values * to_type.size);
    else
        pipeline->cpu->level->convert(to, to_type.type, from, from_type.type, values);
}

ups_block ups_pipeline_input(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                             size_t count)
{
    const size_t offset = (first - call->origin) * pipeline->op->in_size;
    return (ups_block){
        .in = (const char *)call->in + offset,
        .other = call->other ? (const char *)call->other + offset : NULL,
        .count = count,
        .components = pipeline->op->components,
        .params = call->params,
        .from_memory = call->count * pipeline->op->in_size > pipeline->cpu->cache_bytes,
    };
}

/* Converts the block into the buffers from byte `at` on, unless a transform has filled them. */
static ups_block buffered(const ups_pipeline *pipeline, ups_block block, ups_buffer *buffers,
                          size_t at)
{
    const ups_operator *op = pipeline->op;
    if (op->transforms)
        block.other = NULL;
    else
        ups_pipeline_convert(pipeline, buffers[0].bytes + at, op->acc, block.in, op->in,
                             block.count);
    block.in = buffers[0].bytes + at;
    block.from_memory = false;
    if (block.other) {
        ups_pipeline_convert(pipeline, buffers[1].bytes + at, op->acc, block.other, op->in,
                             block.count);
        block.other = buffers[1].bytes + at;
    }
    return block;
}

ups_block ups_pipeline_buffer(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                              size_t count, ups_buffer *buffers)
{
    const ups_block input = ups_pipeline_input(pipeline, call, first, count);
    if (pipeline->op->transforms)
        pipeline->transform(buffers[0].bytes, &input, call->first_index + first);
    return buffered(pipeline, input, buffers, 0);
}

ups_block ups_pipeline_buffer_row(const ups_pipeline *pipeline, ups_block input, size_t row,
                                  size_t first_column, ups_buffer *buffers, size_t place)
{
    const size_t at = place * pipeline->op->acc_size;
    if (pipeline->op->transforms)
        pipeline->transform_row(buffers[0].bytes + at, &input, row, first_column);
    return buffered(pipeline, input, buffers, at);
}

ups_block ups_pipeline_read(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                            size_t count, ups_buffer *buffers)
{
    return pipeline->on_input ? ups_pipeline_input(pipeline, call, first, count)
                              : ups_pipeline_buffer(pipeline, call, first, count, buffers);
}

void ups_pipeline_join(const ups_pipeline *pipeline, const ups_call *call, void *total,
                       const void *left, const void *right)
{
    const ups_operator *op = pipeline->op;
    ups_item sum;
    memcpy(&sum, left, op->acc_size);
    const ups_block row = {.in = right, .count = op->components, .params = call->params};
    pipeline->on_accumulators->join_rows(&(ups_rows){.carry = &sum, .count = 1}, &row);
    memcpy(total, &sum, op->acc_size);
}

void ups_pipeline_fold(const ups_pipeline *pipeline, const ups_call *call, size_t first,
                       size_t count, void *total)
{
    ups_buffer buffers[2];
    const size_t step = pipeline->on_input ? count : pipeline->buffer_items;
    for (size_t done = 0; done < count; done += step) {
        const ups_block block =
            ups_pipeline_read(pipeline, call, first + done, ups_min(step, count - done), buffers);
        ups_item sum;
        ups_pipeline_loops(pipeline)->fold(done > 0 ? &sum : total, &block);
        if (done > 0)
            ups_pipeline_join(pipeline, call, total, total, &sum);
    }
}

void ups_pipeline_locate(const ups_pipeline *pipeline, const ups_block *block, void *extreme,
                         int64_t *indices)
{
    const ups_operator *op = pipeline->op;
    for (size_t c = 0; c < op->components; c++) {
        char *value = (char *)extreme + c * op->acc.size;
        const size_t found = pipeline->on_accumulators->find(block, c, value);
        indices[c] = found < block->count ? (int64_t)found : -1;
        if (found < block->count && ups_is_float(op->acc.type))
            memcpy(value, (const char *)block->in + found * op->acc_size + c * op->acc.size,
                   op->acc.size);
    }
}

void ups_pipeline_means(const ups_pipeline *pipeline, void *out, const void *sums, size_t count,
                        const uint16_t *cuts, size_t length)
{
    static const ups_value_type f64 = {UPS_F64, sizeof(double), sizeof(double)};
    const ups_operator *op = pipeline->op;
    double means[UPS_BLOCK_BYTES / sizeof(double)];
    ups_pipeline_convert(pipeline, means, f64, sums, op->acc, count);
    for (size_t k = 0; k < count; k++)
        for (size_t c = 0; c < op->components; c++)
            means[k * op->components + c] /=
                (double)(cuts ? (size_t)(cuts[k + 1] - cuts[k]) : length);
    ups_pipeline_convert(pipeline, out, op->out, means, f64, count);
}
