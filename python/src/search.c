#include "core.h"

static PyObject *plan_search(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_search_desc desc = {0};
    int upper;
    if (!PyArg_ParseTuple(args, "O&iip", parse_device, &device, &desc.type, &desc.out_type, &upper))
        return NULL;
    desc.upper = upper;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_search(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *search(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { OUT, SORTED, VALUES, COUNT_AT, SORTED_COUNT_AT };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_search_args call = {.out = run.at[OUT],
                                  .sorted = run.at[SORTED],
                                  .sorted_count = run.size[SORTED],
                                  .values = run.at[VALUES],
                                  .count = run.size[VALUES],
                                  .stream = run.stream,
                                  .count_at = run.at[COUNT_AT],
                                  .sorted_count_at = run.at[SORTED_COUNT_AT]};
    ups_status status;
    WITHOUT_GIL(status, ups_search_with(run.plan, &call));
    return none_or_raise(status);
}

PyMethodDef search_functions[] = {
    FUNCTION(plan_search, METH_VARARGS),
    FUNCTION(search, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
