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

static ups_status topk_workspace_size(run_args *run)
{
    const ups_topk_args call = args_of(run);
    return ups_topk_workspace_size(run->plan, &call, &run->answer);
}

static ups_status topk(run_args *run)
{
    const ups_topk_args call = args_of(run);
    return ups_topk_with(run->plan, &call);
}

function topk_functions[] = {
    CALL(plan_topk, METH_VARARGS),
    RUN(topk_workspace_size),
    RUN(topk),
    NO_MORE,
};
