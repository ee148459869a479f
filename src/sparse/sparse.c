/* Checks sparse matrices' descriptors, and the arguments of their calls. */
#include "sparse/sparse.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"
#include "runtime/types.h"

static const ups_sparse_class *class_of(const ups_plan_base *plan)
{
    return (const ups_sparse_class *)plan->class;
}

size_t ups_sparse_workspace_size(const ups_plan_base *plan, size_t count)
{
    (void)count;
    return ((const ups_sparse *)plan)->layout.slots * ups_type_size(plan->accumulator);
}

static ups_status resolve_types(ups_plan_base *base, const ups_sparse_desc *desc)
{
    const ups_type type = desc->type;
    if (ups_type_size(type) < 4)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "a sparse matrix's `type` must be f32, f64, or a 32- or 64-bit integer");
    const ups_type usual = type == UPS_F32 ? UPS_F64 : type;
    base->out_type = type;
    base->accumulator = desc->accumulator ? desc->accumulator : usual;
    base->item_size = ups_type_size(type);
    if (base->accumulator != type && base->accumulator != usual)
        return ups_fail(UPS_ERROR_ARGUMENT, "`accumulator` must be `type`, or f64 for f32");
    return UPS_OK;
}

static ups_status resolve_shape(ups_pattern *shape, const ups_sparse_desc *desc)
{
    ups_value_type index;
    ups_value_type offset;
    UPS_TRY(
        ups_resolve_counter(&index, desc->index_type ? desc->index_type : UPS_I32, "index_type"));
    UPS_TRY(ups_resolve_counter(&offset, desc->offset_type ? desc->offset_type : index.type,
                                "offset_type"));
    if (ups_max(desc->rows, desc->columns) > UPS_MAX_SPARSE_SIDE)
        return ups_fail(UPS_ERROR_ARGUMENT, "%zu x %zu is over the limit of %d rows or columns",
                        desc->rows, desc->columns, UPS_MAX_SPARSE_SIDE);
    UPS_TRY(ups_check_count("entries", desc->entries, sizeof(uint64_t)));
    if (desc->entries > ups_type_highest(offset.type))
        return ups_fail(UPS_ERROR_ARGUMENT, "%zu entries are too many for offsets of type %s",
                        desc->entries, ups_type_name(offset.type));
    UPS_TRY(ups_check_present((ups_span){"offsets", desc->offsets, offset.size}, offset.size));
    *shape = (ups_pattern){.rows = desc->rows,
                           .columns = desc->columns,
                           .entries = desc->entries,
                           .offset_size = offset.size,
                           .index_size = index.size,
                           .value_size = ups_type_size(desc->type)};
    return ups_check_present((ups_span){"indices", desc->indices, desc->entries * index.size},
                             index.size);
}

static ups_status check_values(const ups_pattern *shape, const void *values)
{
    return ups_check_present((ups_span){"values", values, shape->entries * shape->value_size},
                             shape->value_size);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_sparse *matrix = (ups_sparse *)base;
    const ups_sparse_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(resolve_types(base, desc));
    UPS_TRY(resolve_shape(&matrix->shape, desc));
    UPS_TRY(check_values(&matrix->shape, desc->values));
    base->capacity = UPS_MAX_BYTES / base->item_size;

    ups_pattern pattern = matrix->shape;
    pattern.offsets = desc->offsets;
    pattern.indices = desc->indices;
    UPS_TRY(class_of(base)->init(matrix, pattern, desc->stream));
    base->scratch_bytes += matrix->layout.bytes;
    const ups_sliced *sliced = &matrix->layout.matrix;
    ups_plan_summarize(
        base, "%zu x %zu with %zu entries of %s, summed in %s; %u slices, %u long rows; %s",
        desc->rows, desc->columns, desc->entries, ups_type_name(desc->type),
        ups_type_name(base->accumulator), sliced->slice_count, sliced->long_row_count,
        base->device->code_path);
    UPS_TRY(class_of(base)->fill(matrix, desc->values, desc->stream));
    return ups_stream_wait(base->device, desc->stream);
}

ups_status ups_plan_sparse(ups_plan *matrix, ups_device *device, const ups_sparse_desc *desc)
{
    return ups_enter_planning(matrix, device, UPS_CLASS_FOR(device, ups_sparse), __func__, init,
                              desc);
}

/* The values come as `x`. */
static ups_status set_values(ups_plan_base *base, const void *given)
{
    ups_sparse *matrix = (ups_sparse *)base;
    const ups_sparse_args *args = given;
    UPS_TRY(check_values(&matrix->shape, args->x));
    return class_of(base)->fill(matrix, args->x, args->stream);
}

ups_status ups_sparse_set_values(ups_plan matrix, const void *values, ups_stream stream)
{
    return ups_enter_run(matrix, "sparse", __func__, set_values,
                         &(ups_sparse_args){.x = values, .stream = stream});
}

static ups_status multiply(ups_plan_base *base, const void *given)
{
    ups_sparse *matrix = (ups_sparse *)base;
    const ups_sparse_args *args = given;
    const size_t size = base->item_size;
    const ups_span arrays[] = {{"y", args->y, matrix->shape.rows * size},
                               {"x", args->x, matrix->shape.columns * size},
                               {"alpha", args->alpha, args->alpha ? size : 0},
                               {"beta", args->beta, args->beta ? size : 0}};
    UPS_TRY(ups_check_reserved("args", args->reserved));
    for (size_t i = 0; i < UPS_COUNT_OF(arrays); i++) {
        UPS_TRY(ups_check_present(arrays[i], size));
        if (i > 0)
            UPS_TRY(ups_check_apart(arrays[0], arrays[i]));
    }
    UPS_TRY(ups_check_workspace(&args->workspace, arrays, UPS_COUNT_OF(arrays)));
    return class_of(base)->multiply(matrix, args);
}

ups_status ups_sparse_multiply_with(ups_plan matrix, const ups_sparse_args *args)
{
    return ups_enter_run(matrix, "sparse", "ups_sparse_multiply", multiply, args);
}

ups_status ups_sparse_multiply(ups_plan matrix, void *y, const void *x, ups_stream stream)
{
    return ups_sparse_multiply_with(matrix, &(ups_sparse_args){.y = y, .x = x, .stream = stream});
}
