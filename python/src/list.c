#include "core.h"

static PyObject *plan_list_rank(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_list_rank_desc desc = {0};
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

static ups_status list_rank(run_args *run)
{
    enum { NEXT, HEAD, WORKSPACE, VALUES, RANKS, ORDER, VALUES_OUT };
    const ups_list_rank_args call = {.ranks = run->at[RANKS],
                                     .next = run->at[NEXT],
                                     .head = run->size[HEAD],
                                     .count = run->size[NEXT],
                                     .stream = run->stream,
                                     .values_out = run->at[VALUES_OUT],
                                     .values = run->at[VALUES],
                                     .order = run->at[ORDER],
                                     .workspace = workspace_at(run, WORKSPACE)};
    return ups_list_rank_with(run->plan, &call);
}

function list_functions[] = {
    CALL(plan_list_rank, METH_VARARGS),
    RUN(list_rank),
    NO_MORE,
};
