#include "core.h"

static PyObject *plan_random(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_random_desc desc = {0};
    if (!PyArg_ParseTuple(args, "O&ii", parse_device, &device, &desc.type, &desc.distribution))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_random(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *random_fill(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { OUT, PARAMS, SEED, FIRST, SEQUENCE };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_random_args call = {.out = run.at[OUT],
                                  .count = run.size[OUT],
                                  .seed = run.size[SEED],
                                  .first = run.size[FIRST],
                                  .stream = run.stream,
                                  .params = run.at[PARAMS],
                                  .sequence = run.at[SEQUENCE] ? 0 : run.size[SEQUENCE],
                                  .sequence_at = run.at[SEQUENCE]};
    ups_status status;
    WITHOUT_GIL(status, ups_random_with(run.plan, &call));
    return none_or_raise(status);
}

PyMethodDef random_functions[] = {
    FUNCTION(plan_random, METH_VARARGS),
    FUNCTION(random_fill, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
