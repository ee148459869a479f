#include "core.h"

static PyObject *plan_gather(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_gather_desc desc = {0};
    if (!PyArg_ParseTuple(args, "O&ni", parse_device, &device, &desc.item_bytes, &desc.index_type))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_gather(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *plan_scatter(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_scatter_desc desc = {0};
    int distinct;
    if (!PyArg_ParseTuple(args, "O&nipn", parse_device, &device, &desc.item_bytes, &desc.index_type,
                          &distinct, &desc.capacity))
        return NULL;
    desc.distinct = distinct;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_scatter(&plan, device, &desc));
    return new_plan(plan, status);
}

/* A fill of bytes, for the places of a new result that a scatter may not name. */
static PyObject *plan_clear(PyObject *module, PyObject *object)
{
    (void)module;
    ups_device *device;
    if (!parse_device(object, &device))
        return NULL;
    const ups_map_desc desc = {.out_type = UPS_U8, .kind = UPS_FILL};
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_map(&plan, device, &desc));
    return new_plan(plan, status);
}

ups_status clear_bytes(ups_plan plan, void *memory, size_t bytes, ups_stream stream)
{
    const void *zero[] = {&(uint8_t){0}};
    return ups_map(plan, memory, zero, bytes, stream);
}

enum { OUT, IN, INDICES, PLACES, COUNT_AT, WORKSPACE };

static PyObject *gather(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_gather_args call = {.out = run.at[OUT],
                                  .in = run.at[IN],
                                  .in_count = run.size[PLACES],
                                  .indices = run.at[INDICES],
                                  .count = run.size[INDICES],
                                  .stream = run.stream,
                                  .count_at = run.at[COUNT_AT]};
    ups_status status;
    WITHOUT_GIL(status, ups_gather_with(run.plan, &call));
    return none_or_raise(status);
}

static PyObject *scatter(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_scatter_args call = {.out = run.at[OUT],
                                   .out_count = run.size[PLACES],
                                   .in = run.at[IN],
                                   .indices = run.at[INDICES],
                                   .count = run.size[INDICES],
                                   .stream = run.stream,
                                   .count_at = run.at[COUNT_AT],
                                   .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, ups_scatter_with(run.plan, &call));
    return none_or_raise(status);
}

static PyObject *clear(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { BYTES = OUT + 1 };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, clear_bytes(run.plan, run.at[OUT], run.size[BYTES], run.stream));
    return none_or_raise(status);
}

PyMethodDef gather_functions[] = {
    FUNCTION(plan_gather, METH_VARARGS),
    FUNCTION(plan_scatter, METH_VARARGS),
    FUNCTION(plan_clear, METH_O),
    FUNCTION(gather, METH_FASTCALL),
    FUNCTION(scatter, METH_FASTCALL),
    FUNCTION(clear, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
