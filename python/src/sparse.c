#include "core.h"

static PyObject *plan_sparse(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_sparse_desc desc = {0};
    unsigned long long stream;
    Array *offsets;
    Array *indices;
    Array *values;
    if (!PyArg_ParseTuple(args, "O&KO!O!O!ni", parse_device, &device, &stream, array_type, &offsets,
                          array_type, &indices, array_type, &values, &desc.columns,
                          &desc.accumulator))
        return NULL;
    desc.type = (ups_type)values->type;
    desc.rows = (size_t)offsets->size - 1;
    desc.entries = (size_t)values->size;
    desc.offsets = offsets->address;
    desc.indices = indices->address;
    desc.values = values->address;
    desc.index_type = (ups_type)indices->type;
    desc.offset_type = (ups_type)offsets->type;
    desc.stream = (ups_stream)(uintptr_t)stream;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_sparse(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status sparse_set_values(run_args *run)
{
    return ups_sparse_set_values(run->plan, run->at[0], run->stream);
}

static ups_status sparse_multiply(run_args *run)
{
    enum { Y, X, ALPHA, BETA, WORKSPACE };
    const ups_sparse_args call = {.y = run->at[Y],
                                  .x = run->at[X],
                                  .stream = run->stream,
                                  .alpha = run->at[ALPHA],
                                  .beta = run->at[BETA],
                                  .workspace = workspace_at(run, WORKSPACE)};
    return ups_sparse_multiply_with(run->plan, &call);
}

function sparse_functions[] = {
    CALL(plan_sparse, METH_VARARGS),
    RUN(sparse_set_values),
    RUN(sparse_multiply),
    NO_MORE,
};
