#include "core.h"

static PyObject *plan_list_rank(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_list_desc desc = {0};
    Py_ssize_t value_bytes;
    Py_ssize_t capacity;
    int finds_head;
    if (!PyArg_ParseTuple(args, "O&inpn", parse_device, &device, &desc.index_type, &value_bytes,
                          &finds_head, &capacity))
        return NULL;
    desc.value_bytes = (size_t)value_bytes;
    desc.finds_head = finds_head;
    desc.capacity = (size_t)capacity;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_list_rank(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *list_rank(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { NEXT, HEAD, WORKSPACE, VALUES, RANKS, ORDER, VALUES_OUT };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_list_args call = {.ranks = run.at[RANKS],
                                .next = run.at[NEXT],
                                .head = run.size[HEAD],
                                .count = run.size[NEXT],
                                .stream = run.stream,
                                .values_out = run.at[VALUES_OUT],
                                .values = run.at[VALUES],
                                .order = run.at[ORDER],
                                .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, ups_list_rank_with(run.plan, &call));
    return none_or_raise(status);
}

PyMethodDef list_functions[] = {
    FUNCTION(plan_list_rank, METH_VARARGS),
    FUNCTION(list_rank, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
