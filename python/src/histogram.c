#include "core.h"

static PyObject *plan_histogram(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_histogram_desc desc = {.closed = true};
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(args, "O&iiiy#", parse_device, &device, &desc.type, &desc.weight_type,
                          &desc.out_type, &desc.edges, &bytes))
        return NULL;
    desc.bins = (size_t)bytes / sizeof *desc.edges - 1;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_histogram(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *histogram(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { IN, OUT, COUNT_AT, WEIGHTS, WORKSPACE };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_histogram_args call = {.out = run.at[OUT],
                                     .in = run.at[IN],
                                     .count = run.size[IN],
                                     .stream = run.stream,
                                     .count_at = run.at[COUNT_AT],
                                     .weights = run.at[WEIGHTS],
                                     .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, ups_histogram_with(run.plan, &call));
    return none_or_raise(status);
}

PyMethodDef histogram_functions[] = {
    FUNCTION(plan_histogram, METH_VARARGS),
    FUNCTION(histogram, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
