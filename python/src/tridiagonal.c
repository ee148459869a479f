#include "core.h"

static PyObject *plan_tridiagonal(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_tridiagonal_desc desc = {0};
    int interleaved;
    if (!PyArg_ParseTuple(args, "O&ipn", parse_device, &device, &desc.type, &interleaved,
                          &desc.capacity))
        return NULL;
    desc.interleaved = interleaved;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_tridiagonal(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status tridiagonal(run_args *run)
{
    enum { X, LOWER, DIAGONAL, UPPER, RHS, SIZE, SYSTEMS, SINGULAR, WORKSPACE };
    const ups_tridiagonal_args call = {.x = run->at[X],
                                       .lower = run->at[LOWER],
                                       .diagonal = run->at[DIAGONAL],
                                       .upper = run->at[UPPER],
                                       .rhs = run->at[RHS],
                                       .size = run->size[SIZE],
                                       .systems = run->size[SYSTEMS],
                                       .stream = run->stream,
                                       .one_matrix = run->size[DIAGONAL] != run->size[RHS],
                                       .singular = run->at[SINGULAR],
                                       .workspace = workspace_at(run, WORKSPACE)};
    return ups_tridiagonal_with(run->plan, &call);
}

function tridiagonal_functions[] = {
    CALL(plan_tridiagonal, METH_VARARGS),
    RUN(tridiagonal),
    NO_MORE,
};
