/* Makes a matrix, and moves items in and out of it. */
#include "matrix/matrix.h"

#include "runtime/numbers.h"

typedef struct entry {
    ups_matrix_body *body;
    const void *given;
} entry;

static ups_status run_beside_others(ups_plan_base *base, const void *given)
{
    ups_matrix *matrix = (ups_matrix *)base;
    const entry *call = given;
    ups_lock(&matrix->gate);
    matrix->readers++;
    ups_unlock(&matrix->gate);
    const ups_status status = call->body(matrix, call->given);
    matrix->readers--;
    return status;
}

static ups_status run_alone(ups_plan_base *base, const void *given)
{
    ups_matrix *matrix = (ups_matrix *)base;
    const entry *call = given;
    ups_lock(&matrix->gate);
    for (unsigned turn = 0; matrix->readers > 0; turn++)
        ups_relax(turn);
    const ups_status status = call->body(matrix, call->given);
    ups_unlock(&matrix->gate);
    return status;
}

ups_status ups_matrix_enter(ups_plan handle, const char *range, ups_matrix_body *body,
                            const void *given)
{
    return ups_enter_run(handle, "matrix", range, run_beside_others, &(entry){body, given});
}

ups_span ups_matrix_span(const ups_matrix *matrix, const char *name, ups_panel panel)
{
    const size_t items =
        panel.rows && panel.columns ? (panel.rows - 1) * panel.pitch + panel.columns : 0;
    return (ups_span){name, panel.items, items * matrix->item.size};
}

void ups_copy_rows(ups_copying job, size_t item_size)
{
    const bool at_once = ups_is_compact(job.to) && ups_is_compact(job.from);
    const size_t bytes = (at_once ? job.to.rows : 1) * job.to.columns * item_size;
    for (size_t row = 0; row < (at_once ? 1 : job.to.rows); row++)
        memcpy(ups_rows_of(job.to, row, 1, item_size).items,
               ups_rows_of(job.from, row, 1, item_size).items, bytes);
}

/* Checks a panel of the caller's, and fills in its pitch. */
static ups_status resolve_panel(const ups_matrix *matrix, const char *name, ups_panel *panel)
{
    const size_t size = matrix->item.size;
    panel->pitch = panel->pitch ? panel->pitch : panel->columns;
    if (panel->pitch < panel->columns)
        return ups_fail(UPS_ERROR_ARGUMENT, "`pitch` is %zu, less than the %zu columns",
                        (size_t)panel->pitch, (size_t)panel->columns);
    UPS_TRY(ups_check_count("a row", panel->pitch, size));
    UPS_TRY(ups_check_count("the matrix", panel->rows, ups_max(panel->pitch, 1) * size));
    const ups_span span = ups_matrix_span(matrix, name, *panel);
    UPS_TRY(ups_check_aligned(span, matrix->item.alignment));
    return ups_check_apart(span, ups_matrix_span(matrix, "the matrix", matrix->storage.panel));
}

static ups_status copy(ups_matrix *matrix, ups_panel to, ups_panel from, bool stores,
                       ups_stream stream)
{
    if (to.rows == 0 || to.columns == 0)
        return UPS_OK;
    return ups_matrix_class_of(matrix)->copy(matrix, (ups_copying){to, from}, stores, stream);
}

typedef struct transfer {
    ups_panel panel;
    ups_stream stream;
} transfer;

static ups_status fill(ups_matrix *matrix, const ups_storage *storage, const transfer *from,
                       bool is_fresh)
{
    const ups_panel panel = storage->panel;
    const bool has_padding = panel.pitch > panel.columns;
    if (storage->memory && (!from->panel.items || (is_fresh && has_padding)))
        UPS_TRY(ups_matrix_class_of(matrix)->clear(matrix, storage->memory, storage->bytes,
                                                   from->stream));
    return from->panel.items ? copy(matrix, panel, from->panel, true, from->stream) : UPS_OK;
}

static ups_status allocate(const ups_matrix *matrix, ups_storage *storage, size_t rows,
                           size_t columns)
{
    const ups_matrix_class *class = ups_matrix_class_of(matrix);
    *storage = (ups_storage){.panel = {NULL, rows, columns, columns}};
    if (rows == 0 || columns == 0)
        return UPS_OK;
    storage->panel.pitch = class->pitch_for(matrix, rows, columns);
    storage->bytes =
        rows * storage->panel.pitch * matrix->item.size + class->alignment + 2 * UPS_MATRIX_MARGIN;
    UPS_TRY(ups_alloc(matrix->base.device, &storage->memory, storage->bytes));
    const size_t start = (size_t)storage->memory;
    storage->panel.items = (char *)storage->memory +
                           (ups_round_up(start + UPS_MATRIX_MARGIN, class->alignment) - start);
    return UPS_OK;
}

static ups_status refuse_capture(const ups_matrix *matrix, ups_stream stream)
{
    uint64_t capture;
    UPS_TRY(ups_stream_capture_id(matrix->base.device, stream, &capture));
    if (capture)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "a matrix cannot be made, or change its shape, during capture");
    return UPS_OK;
}

static ups_status replace(ups_matrix *matrix, const transfer *from)
{
    const ups_matrix_class *class = ups_matrix_class_of(matrix);
    ups_device *device = matrix->base.device;
    ups_storage fresh;
    UPS_TRY(refuse_capture(matrix, from->stream));
    UPS_TRY(allocate(matrix, &fresh, from->panel.rows, from->panel.columns));
    ups_status status = fill(matrix, &fresh, from, true);
    if (status == UPS_OK)
        status = ups_stream_wait(device, from->stream);
    if (status == UPS_OK && class->move)
        status = class->move(matrix, fresh.panel);
    if (status != UPS_OK) {
        ups_free(device, fresh.memory);
        return status;
    }
    ups_free(device, matrix->storage.memory);
    matrix->base.scratch_bytes += fresh.bytes - matrix->storage.bytes;
    matrix->base.capacity = fresh.panel.rows * fresh.panel.columns;
    matrix->storage = fresh;
    return UPS_OK;
}

static bool has_shape_of(const ups_matrix *matrix, ups_panel panel)
{
    return panel.rows == matrix->storage.panel.rows &&
           panel.columns == matrix->storage.panel.columns;
}

static ups_status assign(ups_matrix *matrix, const void *given)
{
    transfer from = *(const transfer *)given;
    UPS_TRY(resolve_panel(matrix, "items", &from.panel));
    return has_shape_of(matrix, from.panel) ? fill(matrix, &matrix->storage, &from, false)
                                            : replace(matrix, &from);
}

ups_status ups_matrix_assign(ups_plan matrix, const void *items, size_t rows, size_t columns,
                             size_t pitch, ups_stream stream)
{
    const transfer from = {{(void *)items, rows, columns, pitch}, stream};
    return ups_enter_run(matrix, "matrix", __func__, run_alone, &(entry){assign, &from});
}

/* The two shapes have different padding, so the items pass through an array without any. */
static ups_status reshape(ups_matrix *matrix, const void *given)
{
    transfer to = *(const transfer *)given;
    UPS_TRY(resolve_panel(matrix, "items", &to.panel));
    if (has_shape_of(matrix, to.panel))
        return UPS_OK;
    const ups_panel old = matrix->storage.panel;
    const size_t count = to.panel.rows * to.panel.columns;
    if (count == 0 || !old.items)
        return replace(matrix, &to);

    ups_device *device = matrix->base.device;
    const size_t bytes = ups_max(count, old.rows * old.columns) * matrix->item.size;
    UPS_TRY(refuse_capture(matrix, to.stream));
    UPS_TRY(ups_alloc(device, &to.panel.items, bytes));
    const ups_panel compact = {to.panel.items, old.rows, old.columns, old.columns};
    ups_status status = ups_matrix_class_of(matrix)->clear(matrix, compact.items, bytes, to.stream);
    if (status == UPS_OK)
        status = copy(matrix, compact, old, false, to.stream);
    if (status == UPS_OK)
        status = replace(matrix, &to);
    ups_free(device, compact.items);
    return status;
}

ups_status ups_matrix_reshape(ups_plan matrix, size_t rows, size_t columns, ups_stream stream)
{
    const transfer to = {{NULL, rows, columns, 0}, stream};
    return ups_enter_run(matrix, "matrix", __func__, run_alone, &(entry){reshape, &to});
}

static ups_status read_items(ups_matrix *matrix, const void *given)
{
    transfer to = *(const transfer *)given;
    to.panel.rows = matrix->storage.panel.rows;
    to.panel.columns = matrix->storage.panel.columns;
    UPS_TRY(resolve_panel(matrix, "out", &to.panel));
    UPS_TRY(ups_check_present(ups_matrix_span(matrix, "out", to.panel), matrix->item.alignment));
    return copy(matrix, to.panel, matrix->storage.panel, false, to.stream);
}

ups_status ups_matrix_read(ups_plan matrix, void *out, size_t pitch, ups_stream stream)
{
    return ups_matrix_enter(matrix, __func__, read_items, &(transfer){{out, 0, 0, pitch}, stream});
}

static ups_status describe(ups_matrix *matrix, const void *view)
{
    const ups_panel panel = matrix->storage.panel;
    *(ups_matrix_view *)view = (ups_matrix_view){.items = panel.items,
                                                 .rows = panel.rows,
                                                 .columns = panel.columns,
                                                 .pitch = panel.pitch,
                                                 .type = matrix->item.type,
                                                 .real_type = matrix->base.out_type};
    return UPS_OK;
}

ups_status ups_matrix_describe(ups_plan matrix, ups_matrix_view *view)
{
    UPS_REQUIRE(view);
    return ups_matrix_enter(matrix, __func__, describe, view);
}

ups_status ups_matrix_shape(ups_plan matrix, size_t *rows, size_t *columns)
{
    ups_matrix_view view;
    UPS_TRY(ups_matrix_describe(matrix, &view));
    if (rows)
        *rows = view.rows;
    if (columns)
        *columns = view.columns;
    return UPS_OK;
}

ups_status ups_resolve_real(ups_type *type, ups_type named, ups_type usual, const char *field)
{
    *type = named ? named : usual;
    if (*type != UPS_F32 && *type != UPS_F64)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` must be f32 or f64", field);
    return UPS_OK;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_matrix *matrix = (ups_matrix *)base;
    const ups_matrix_desc *desc = given;
    matrix->gate = UPS_MUTEX_INIT;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_type_resolve(&matrix->item, desc->type, NULL, "type"));
    const ups_type type = matrix->item.type;
    if (ups_is_half(type) || type == UPS_I64 || type == UPS_U64)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "a matrix's `type` is f32, f64 or an 8- to 32-bit integer, not %s",
                        ups_type_name(type));
    UPS_TRY(ups_resolve_real(&base->accumulator, desc->accumulator, UPS_F64, "accumulator"));
    transfer from = {{(void *)desc->items, desc->rows, desc->columns, desc->pitch}, desc->stream};
    UPS_TRY(resolve_panel(matrix, "items", &from.panel));

    base->out_type = type == UPS_F32 || matrix->item.size < 4 ? UPS_F32 : UPS_F64;
    base->item_size = matrix->item.size;
    ups_plan_summarize(base, "matrix of %s, products summed in %s; %s", ups_type_name(type),
                       ups_type_name(base->accumulator), base->device->code_path);
    if (ups_matrix_class_of(matrix)->init)
        UPS_TRY(ups_matrix_class_of(matrix)->init(matrix));
    return replace(matrix, &from);
}

ups_status ups_plan_matrix(ups_plan *matrix, ups_device *device, const ups_matrix_desc *desc)
{
    return ups_enter_planning(matrix, device, UPS_CLASS_FOR(device, ups_matrix), __func__, init,
                              desc);
}
