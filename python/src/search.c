#include "core.h"

static PyObject *plan_search(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_search_desc desc = {0};
    int upper;
    Py_ssize_t capacity; /* There is no scratch to keep small. */
    if (!PyArg_ParseTuple(args, "O&iipn", parse_device, &device, &desc.type, &desc.out_type, &upper,
                          &capacity))
        return NULL;
    desc.upper = upper;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_search(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status search(run_args *run)
{
    enum { OUT, SORTED, VALUES, COUNT_AT, SORTED_COUNT_AT };
    const ups_search_args call = {.out = run->at[OUT],
                                  .sorted = run->at[SORTED],
                                  .sorted_count = run->size[SORTED],
                                  .values = run->at[VALUES],
                                  .count = run->size[VALUES],
                                  .stream = run->stream,
                                  .count_at = run->at[COUNT_AT],
                                  .sorted_count_at = run->at[SORTED_COUNT_AT]};
    return ups_search_with(run->plan, &call);
}

function search_functions[] = {
    CALL(plan_search, METH_VARARGS),
    RUN(search),
    NO_MORE,
};
