#include "core.h"

static PyObject *plan_topk(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_topk_desc desc = {0};
    if (!PyArg_ParseTuple(args, "O&iibbbnn", parse_device, &device, &desc.type, &desc.index_type,
                          &desc.smallest, &desc.only_kth, &desc.in_rows, &desc.most_k,
                          &desc.capacity))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_topk(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_topk_args args_of(const run_args *run)
{
    enum { OUT, INDICES, IN, COUNT, K, ROWS, COUNT_AT, WORKSPACE };
    return (ups_topk_args){.out = run->at[OUT],
                           .indices = run->at[INDICES],
                           .in = run->at[IN],
                           .count = run->size[COUNT],
                           .k = run->size[K],
                           .stream = run->stream,
                           .rows = run->size[ROWS],
                           .count_at = run->at[COUNT_AT],
                           .workspace = workspace_at(run, WORKSPACE)};
}

static PyObject *topk_workspace_size(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_topk_args call = args_of(&run);
    size_t bytes;
    const ups_status status = ups_topk_workspace_size(run.plan, &call, &bytes);
    return status == UPS_OK ? PyLong_FromSize_t(bytes) : none_or_raise(status);
}

static PyObject *topk(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_topk_args call = args_of(&run);
    ups_status status;
    WITHOUT_GIL(status, ups_topk_with(run.plan, &call));
    return none_or_raise(status);
}

PyMethodDef topk_functions[] = {
    FUNCTION(plan_topk, METH_VARARGS),
    FUNCTION(topk_workspace_size, METH_FASTCALL),
    FUNCTION(topk, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
