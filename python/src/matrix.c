#include "core.h"

static PyObject *plan_matrix(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_matrix_desc desc = {0};
    unsigned long long stream;
    unsigned long long items;
    if (!PyArg_ParseTuple(args, "O&i(nn)KiK", parse_device, &device, &desc.type, &desc.rows,
                          &desc.columns, &items, &desc.accumulator, &stream))
        return NULL;
    desc.items = (const void *)items;
    desc.stream = (ups_stream)stream;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_matrix(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status matrix_assign(run_args *run)
{
    return ups_matrix_assign(run->plan, run->at[0], run->size[1], run->size[2], 0, run->stream);
}

static ups_status matrix_read(run_args *run)
{
    return ups_matrix_read(run->plan, run->at[0], 0, run->stream);
}

/* Without a type for the result, it is a fetch. */
static ups_status matrix_look_up(run_args *run)
{
    enum { OUT, ROWS, COLUMNS, IN_TYPE, OUT_TYPE, FILTER, ROW_EDGE, COLUMN_EDGE, BORDER, COUNT_AT };
    const ups_sample_args args = {.out = run->at[OUT],
                                  .rows = run->at[ROWS],
                                  .columns = run->at[COLUMNS],
                                  .count = run->size[ROWS],
                                  .stream = run->stream,
                                  .filter = (ups_filter)run->size[FILTER],
                                  .row_edge = (ups_edge)run->size[ROW_EDGE],
                                  .column_edge = (ups_edge)run->size[COLUMN_EDGE],
                                  .border = run->at[BORDER] ? *(const double *)run->at[BORDER] : 0,
                                  .coordinate_type = (ups_type)run->size[IN_TYPE],
                                  .out_type = (ups_type)run->size[OUT_TYPE],
                                  .count_at = run->at[COUNT_AT]};
    return (args.out_type ? ups_matrix_sample_with : ups_matrix_fetch_with)(run->plan, &args);
}

static ups_status matrix_multiply(run_args *run)
{
    enum { Y, X, TYPE, TRANSPOSE, ALPHA, BETA };
    const ups_matrix_args call = {.y = run->at[Y],
                                  .x = run->at[X],
                                  .stream = run->stream,
                                  .alpha = run->at[ALPHA],
                                  .beta = run->at[BETA],
                                  .transpose = run->size[TRANSPOSE],
                                  .vector_type = (ups_type)run->size[TYPE]};
    return ups_matrix_multiply_with(run->plan, &call);
}

static ups_status matrix_segmented(run_args *run)
{
    enum { PLAN, OUT };
    return ups_matrix_segmented(run->plan, run->size[PLAN], run->at[OUT], run->stream);
}

static ups_status matrix_texture(run_args *run)
{
    enum { TEXTURE, ROW_EDGE, COLUMN_EDGE };
    return ups_matrix_texture(run->plan, run->at[TEXTURE], (ups_edge)run->size[ROW_EDGE],
                              (ups_edge)run->size[COLUMN_EDGE]);
}

function matrix_functions[] = {
    CALL(plan_matrix, METH_VARARGS),
    RUN(matrix_assign),
    RUN(matrix_read),
    RUN(matrix_look_up),
    RUN(matrix_multiply),
    RUN(matrix_segmented),
    RUN(matrix_texture),
    NO_MORE,
};
