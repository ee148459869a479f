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

enum { OUT, IN, INDICES, PLACES, COUNT_AT, WORKSPACE };

static ups_status gather(run_args *run)
{
    const ups_gather_args call = {.out = run->at[OUT],
                                  .in = run->at[IN],
                                  .in_count = run->size[PLACES],
                                  .indices = run->at[INDICES],
                                  .count = run->size[INDICES],
                                  .stream = run->stream,
                                  .count_at = run->at[COUNT_AT]};
    return ups_gather_with(run->plan, &call);
}

static ups_status scatter(run_args *run)
{
    const ups_scatter_args call = {.out = run->at[OUT],
                                   .out_count = run->size[PLACES],
                                   .in = run->at[IN],
                                   .indices = run->at[INDICES],
                                   .count = run->size[INDICES],
                                   .stream = run->stream,
                                   .count_at = run->at[COUNT_AT],
                                   .workspace = workspace_at(run, WORKSPACE)};
    return ups_scatter_with(run->plan, &call);
}

static ups_status clear(run_args *run)
{
    enum { BYTES = OUT + 1 };
    const void *zero[] = {&(uint8_t){0}};
    return ups_map(run->plan, run->at[OUT], zero, run->size[BYTES], run->stream);
}

function gather_functions[] = {
    CALL(plan_gather, METH_VARARGS),
    CALL(plan_scatter, METH_VARARGS),
    CALL(plan_clear, METH_O),
    RUN(gather),
    RUN(scatter),
    RUN(clear),
    NO_MORE,
};
