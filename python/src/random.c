#include "core.h"

static PyObject *plan_random(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_random_desc desc = {0};
    Py_ssize_t capacity; /* There is no scratch to keep small. */
    if (!PyArg_ParseTuple(args, "O&iin", parse_device, &device, &desc.type, &desc.distribution,
                          &capacity))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_random(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status random_fill(run_args *run)
{
    enum { OUT, PARAMS, SEED, FIRST, SEQUENCE };
    const ups_random_args call = {.out = run->at[OUT],
                                  .count = run->size[OUT],
                                  .seed = run->size[SEED],
                                  .first = run->size[FIRST],
                                  .stream = run->stream,
                                  .params = run->at[PARAMS],
                                  .sequence = run->at[SEQUENCE] ? 0 : run->size[SEQUENCE],
                                  .sequence_at = run->at[SEQUENCE]};
    return ups_random_with(run->plan, &call);
}

function random_functions[] = {
    CALL(plan_random, METH_VARARGS),
    RUN(random_fill),
    NO_MORE,
};
