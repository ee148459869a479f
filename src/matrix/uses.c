/* Checks the calls that use a matrix, and turns them into jobs for its back end. */
#include "matrix/matrix.h"

#include "segmented/segmented.h"

_Static_assert((int)UPS_EDGE_BORDER == UPS_BORDER && (int)UPS_EDGE_WRAP == UPS_WRAP &&
                   (int)UPS_EDGE_MIRROR == UPS_MIRROR,
               "generic/edges.h numbers the edges alike");

static ups_status check_edges(ups_edge row_edge, ups_edge column_edge)
{
    if ((unsigned)row_edge > UPS_MIRROR || (unsigned)column_edge > UPS_MIRROR)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not a ups_edge",
                        (unsigned)row_edge > UPS_MIRROR ? "row_edge" : "column_edge");
    return UPS_OK;
}

static ups_status check_output(const ups_matrix *matrix, ups_span out, size_t alignment,
                               const ups_span *inputs, size_t count)
{
    UPS_TRY(ups_check_present(out, alignment));
    for (size_t i = 0; i < count; i++)
        UPS_TRY(ups_check_apart(out, inputs[i]));
    return ups_check_apart(out, ups_matrix_span(matrix, "the matrix", matrix->storage.panel));
}

static ups_axis axis_of(size_t length, ups_edge edge)
{
    return (ups_axis){(double)length, 1 / (double)ups_max(length, 1), (int)edge};
}

/* What a fetch and a sampling have in common. */
static ups_status look_up(ups_matrix *matrix, ups_sampling *job, const ups_sample_args *args)
{
    const ups_panel panel = matrix->storage.panel;
    const size_t size = job->wide_coordinates ? 8 : 4;
    const size_t out_size = job->fetches ? matrix->item.size : job->wide_out ? 8 : 4;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(check_edges(args->row_edge, args->column_edge));
    UPS_TRY(ups_check_count("count", args->count, ups_max(size, out_size)));
    const ups_span inputs[] = {{"rows", args->rows, args->count * size},
                               {"columns", args->columns, args->count * size},
                               {"count_at", args->count_at, sizeof *args->count_at}};
    UPS_TRY(ups_check_present(inputs[0], size));
    UPS_TRY(ups_check_present(inputs[1], size));
    UPS_TRY(ups_check_aligned(inputs[2], sizeof *args->count_at));
    UPS_TRY(check_output(matrix, (ups_span){"out", args->out, args->count * out_size}, out_size,
                         inputs, UPS_COUNT_OF(inputs)));
    if (args->count > 0 && !panel.items)
        return ups_fail(UPS_ERROR_ARGUMENT, "a matrix of %zu x %zu has no items to look up",
                        (size_t)panel.rows, (size_t)panel.columns);
    job->matrix = panel;
    job->out = args->out;
    job->rows = args->rows;
    job->columns = args->columns;
    job->down = axis_of(panel.rows, args->row_edge);
    job->across = axis_of(panel.columns, args->column_edge);
    job->border = args->border;
    return ups_matrix_class_of(matrix)->sample(matrix, job, args);
}

static ups_status encode_border(ups_value_type item, double border, uint64_t *bits)
{
    if (ups_is_float(item.type)) {
        const float narrow = (float)border;
        memcpy(bits, item.size == sizeof narrow ? (const void *)&narrow : &border, item.size);
        return UPS_OK;
    }
    const double highest = (double)ups_type_highest(item.type);
    const double lowest = highest + 1 - (double)((uint64_t)1 << 8 * item.size);
    if (!(border >= lowest && border <= highest) || border != floor(border))
        return ups_fail(UPS_ERROR_ARGUMENT, "`border` is %g, which an item of type %s cannot hold",
                        border, ups_type_name(item.type));
    *bits = (uint64_t)(int64_t)border;
    return UPS_OK;
}

static ups_status fetch(ups_matrix *matrix, const void *given)
{
    const ups_sample_args *args = given;
    const ups_type type = args->coordinate_type ? args->coordinate_type : UPS_I64;
    if (type != UPS_I32 && type != UPS_I64)
        return ups_fail(UPS_ERROR_ARGUMENT, "a fetch's `coordinate_type` must be i32 or i64");
    if (args->filter || args->out_type)
        return ups_fail(UPS_ERROR_ARGUMENT, "a fetch takes no `filter` and no `out_type`");
    ups_sampling job = {.fetches = true, .wide_coordinates = type == UPS_I64};
    UPS_TRY(encode_border(matrix->item, args->border, &job.border_bits));
    return look_up(matrix, &job, args);
}

static ups_status sample(ups_matrix *matrix, const void *given)
{
    const ups_sample_args *args = given;
    const ups_type real = matrix->base.out_type;
    ups_type coordinate;
    ups_type out;
    UPS_TRY(ups_resolve_real(&coordinate, args->coordinate_type, real, "coordinate_type"));
    UPS_TRY(ups_resolve_real(&out, args->out_type, real, "out_type"));
    if ((unsigned)args->filter > UPS_HARDWARE_BILINEAR)
        return ups_fail(UPS_ERROR_ARGUMENT, "`filter` is not a ups_filter");
    ups_sampling job = {.nearest = args->filter == UPS_NEAREST,
                        .wide_coordinates = coordinate == UPS_F64,
                        .wide_out = out == UPS_F64};
    return look_up(matrix, &job, args);
}

ups_status ups_matrix_fetch_with(ups_plan matrix, const ups_sample_args *args)
{
    UPS_REQUIRE(args);
    return ups_matrix_enter(matrix, "ups_matrix_fetch", fetch, args);
}

ups_status ups_matrix_fetch(ups_plan matrix, void *out, const int64_t *rows, const int64_t *columns,
                            size_t count, ups_stream stream)
{
    return ups_matrix_fetch_with(matrix,
                                 &(ups_sample_args){out, rows, columns, count, .stream = stream});
}

ups_status ups_matrix_sample_with(ups_plan matrix, const ups_sample_args *args)
{
    UPS_REQUIRE(args);
    return ups_matrix_enter(matrix, "ups_matrix_sample", sample, args);
}

ups_status ups_matrix_sample(ups_plan matrix, void *out, const void *rows, const void *columns,
                             size_t count, ups_stream stream)
{
    return ups_matrix_sample_with(matrix,
                                  &(ups_sample_args){out, rows, columns, count, .stream = stream});
}

static ups_status multiply(ups_matrix *matrix, const void *given)
{
    const ups_matrix_args *args = given;
    const ups_panel panel = matrix->storage.panel;
    ups_type type;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_resolve_real(&type, args->vector_type, matrix->base.out_type, "vector_type"));
    ups_product job = {.matrix = panel,
                       .y = args->y,
                       .x = args->x,
                       .alpha = 1,
                       .outputs = args->transpose ? panel.columns : panel.rows,
                       .depth = args->transpose ? panel.rows : panel.columns,
                       .transpose = args->transpose,
                       .wide = type == UPS_F64};
    const size_t size = job.wide ? 8 : 4;
    const ups_span inputs[] = {
        {"x", args->x, job.depth * size}, {"alpha", args->alpha, size}, {"beta", args->beta, size}};
    UPS_TRY(ups_check_present(inputs[0], size));
    UPS_TRY(ups_check_aligned(inputs[1], size));
    UPS_TRY(ups_check_aligned(inputs[2], size));
    UPS_TRY(check_output(matrix, (ups_span){"y", args->y, job.outputs * size}, size, inputs,
                         UPS_COUNT_OF(inputs)));
    return job.outputs > 0 ? ups_matrix_class_of(matrix)->multiply(matrix, &job, args) : UPS_OK;
}

ups_status ups_matrix_multiply_with(ups_plan matrix, const ups_matrix_args *args)
{
    UPS_REQUIRE(args);
    return ups_matrix_enter(matrix, "ups_matrix_multiply", multiply, args);
}

ups_status ups_matrix_multiply(ups_plan matrix, void *y, const void *x, ups_stream stream)
{
    return ups_matrix_multiply_with(matrix, &(ups_matrix_args){y, x, .stream = stream});
}

typedef struct texture_request {
    ups_texture *texture;
    ups_edge row_edge, column_edge;
} texture_request;

static ups_status give_texture(ups_matrix *matrix, const void *given)
{
    const texture_request *wanted = given;
    UPS_TRY(check_edges(wanted->row_edge, wanted->column_edge));
    return ups_matrix_class_of(matrix)->texture(matrix, wanted->texture, wanted->row_edge,
                                                wanted->column_edge);
}

ups_status ups_matrix_texture(ups_plan matrix, ups_texture *texture, ups_edge row_edge,
                              ups_edge column_edge)
{
    UPS_REQUIRE(texture);
    return ups_matrix_enter(matrix, __func__, give_texture,
                            &(texture_request){texture, row_edge, column_edge});
}

typedef struct folding {
    ups_plan plan;
    void *out;
    ups_stream stream;
} folding;

static ups_status check_folder(const ups_matrix *matrix, const ups_segmented_plan *plan,
                               const folding *call)
{
    const ups_device *own = matrix->base.device;
    const ups_operator *op = &plan->op;
    if (plan->base.device->kind != own->kind || plan->base.device->ordinal != own->ordinal)
        return ups_fail(UPS_ERROR_ARGUMENT, "the plan is on %s, and the matrix on %s",
                        plan->base.device->name, own->name);
    if ((plan->by != UPS_ROWS && plan->by != UPS_COLUMNS) || op->in.type != matrix->item.type ||
        op->components != 1)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the plan must be by UPS_ROWS or UPS_COLUMNS, for single items of type %s",
                        ups_type_name(matrix->item.type));
    if (!call->out && !plan->reduces && op->out.type != matrix->item.type)
        return ups_fail(UPS_ERROR_ARGUMENT, "a scan in place must write %s; or give it `out`",
                        ups_type_name(matrix->item.type));
    return UPS_OK;
}

static ups_status fold(ups_matrix *matrix, const void *given)
{
    const folding *call = given;
    const ups_panel panel = matrix->storage.panel;
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, call->plan, "segmented"));
    const ups_segmented_plan *plan = (const ups_segmented_plan *)found;
    const bool in_place = !call->out && !plan->reduces;
    const ups_status status = check_folder(matrix, plan, call);
    ups_plan_release(found);
    UPS_TRY(status);
    const ups_grid grid = {panel.rows, panel.columns, 1, panel.pitch, in_place ? panel.pitch : 0};
    return ups_segmented_with(call->plan,
                              &(ups_segmented_args){.out = in_place ? panel.items : call->out,
                                                    .in = panel.items,
                                                    .stream = call->stream,
                                                    .grid = grid});
}

ups_status ups_matrix_segmented(ups_plan matrix, ups_plan plan, void *out, ups_stream stream)
{
    return ups_matrix_enter(matrix, __func__, fold, &(folding){plan, out, stream});
}
