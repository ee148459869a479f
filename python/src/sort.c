#include "core.h"

static PyObject *plan_sort(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_sort_desc desc = {0};
    int descending;
    int reverses_ties;
    if (!PyArg_ParseTuple(args, "O&ippniiiiin", parse_device, &device, &desc.type, &descending,
                          &reverses_ties, &desc.value_bytes, &desc.index_type, &desc.first_bit,
                          &desc.end_bit, &desc.of, &desc.offset_type, &desc.capacity))
        return NULL;
    desc.descending = descending;
    desc.reverses_ties = reverses_ties;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_sort(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status sort(run_args *run)
{
    enum { OUT, IN, VALUES_OUT, VALUES, OFFSETS, SEGMENTS, COLUMNS, COUNT_AT, WORKSPACE };
    const ups_sort_args call = {.out = run->at[OUT],
                                .in = run->at[IN],
                                .count = run->size[IN],
                                .stream = run->stream,
                                .values_out = run->at[VALUES_OUT],
                                .values = run->at[VALUES],
                                .offsets = run->at[OFFSETS],
                                .segments = run->size[SEGMENTS],
                                .columns = run->size[COLUMNS],
                                .count_at = run->at[COUNT_AT],
                                .workspace = workspace_at(run, WORKSPACE)};
    return ups_sort_with(run->plan, &call);
}

function sort_functions[] = {
    CALL(plan_sort, METH_VARARGS),
    RUN(sort),
    NO_MORE,
};
