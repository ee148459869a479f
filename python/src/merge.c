#include "core.h"

static PyObject *plan_merge(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_merge_desc desc = {0};
    ups_code code = {0};
    int sorts;
    int descending;
    if (!PyArg_ParseTuple(args, "O&pipnin|sz(znn)(znn)", parse_device, &device, &sorts, &desc.type,
                          &descending, &desc.value_bytes, &desc.index_type, &desc.capacity,
                          &desc.less, &code.source, &code.type.name, &code.type.size,
                          &code.type.alignment, &code.params.name, &code.params.size,
                          &code.params.alignment))
        return NULL;
    desc.descending = descending;
    desc.code = desc.less ? &code : NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, (sorts ? ups_plan_merge_sort : ups_plan_merge)(&plan, device, &desc));
    return new_plan(plan, status);
}

/* Each input comes as its keys, its values and its count in memory. */
enum { OUT, VALUES_OUT, PARAMS, WORKSPACE, A, A_VALUES, A_COUNT_AT, B, B_VALUES, B_COUNT_AT };

static ups_status merge(run_args *run)
{
    const ups_merge_args call = {.out = run->at[OUT],
                                 .a = run->at[A],
                                 .a_count = run->size[A],
                                 .b = run->at[B],
                                 .b_count = run->size[B],
                                 .stream = run->stream,
                                 .values_out = run->at[VALUES_OUT],
                                 .a_values = run->at[A_VALUES],
                                 .b_values = run->at[B_VALUES],
                                 .a_count_at = run->at[A_COUNT_AT],
                                 .b_count_at = run->at[B_COUNT_AT],
                                 .params = run->at[PARAMS],
                                 .workspace = workspace_at(run, WORKSPACE)};
    return ups_merge_with(run->plan, &call);
}

static ups_status merge_sort(run_args *run)
{
    const ups_merge_sort_args call = {.out = run->at[OUT],
                                      .in = run->at[A],
                                      .count = run->size[A],
                                      .stream = run->stream,
                                      .values_out = run->at[VALUES_OUT],
                                      .values = run->at[A_VALUES],
                                      .count_at = run->at[A_COUNT_AT],
                                      .params = run->at[PARAMS],
                                      .workspace = workspace_at(run, WORKSPACE)};
    return ups_merge_sort_with(run->plan, &call);
}

function merge_functions[] = {
    CALL(plan_merge, METH_VARARGS),
    RUN(merge),
    RUN(merge_sort),
    NO_MORE,
};
