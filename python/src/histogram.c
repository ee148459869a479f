#include "core.h"

static PyObject *plan_histogram(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_histogram_desc desc = {0};
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(args, "O&iiiby#", parse_device, &device, &desc.type, &desc.weight_type,
                          &desc.out_type, &desc.closed, &desc.edges, &bytes))
        return NULL;
    desc.bins = (size_t)bytes / sizeof *desc.edges - 1;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_histogram(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status histogram(run_args *run)
{
    enum { IN, OUT, COUNT_AT, WEIGHTS, WORKSPACE };
    const ups_histogram_args call = {.out = run->at[OUT],
                                     .in = run->at[IN],
                                     .count = run->size[IN],
                                     .stream = run->stream,
                                     .count_at = run->at[COUNT_AT],
                                     .weights = run->at[WEIGHTS],
                                     .workspace = workspace_at(run, WORKSPACE)};
    return ups_histogram_with(run->plan, &call);
}

function histogram_functions[] = {
    CALL(plan_histogram, METH_VARARGS),
    RUN(histogram),
    NO_MORE,
};
