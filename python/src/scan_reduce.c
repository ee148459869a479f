#include "core.h"

/* A scan's descriptor has all that a reduction's does. */
static bool parse_desc(PyObject *args, PyObject *keywords, ups_device **device, ups_scan_desc *desc,
                       ups_code *code)
{
    static char *names[] = {"",           "type",      "out_type",  "accumulator", "op",
                            "components", "capacity",  "exclusive", "reverse",     "source",
                            "combine",    "transform", "identity",  "item",        "result",
                            "params",     NULL};
    int exclusive = 0;
    int reverse = 0;
    Py_ssize_t identity_bytes = 0;
    ups_struct *item = &code->type;
    ups_struct *result = &code->out_type;
    ups_struct *params = &code->params;
    if (!PyArg_ParseTupleAndKeywords(
            args, keywords, "O&iiiiin|ppzzzz#(znn)(znn)(znn)", names, parse_device, device,
            &desc->type, &desc->out_type, &desc->accumulator, &desc->op, &desc->components,
            &desc->capacity, &exclusive, &reverse, &code->source, &code->combine, &code->transform,
            &code->identity, &identity_bytes, &item->name, &item->size, &item->alignment,
            &result->name, &result->size, &result->alignment, &params->name, &params->size,
            &params->alignment))
        return false;
    desc->exclusive = exclusive;
    desc->reverse = reverse;
    desc->code = code;
    return true;
}

static PyObject *plan_scan(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    ups_device *device;
    ups_scan_desc desc = {0};
    ups_code code = {0};
    if (!parse_desc(args, keywords, &device, &desc, &code))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_scan(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *plan_reduce(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    ups_device *device;
    ups_scan_desc read = {0};
    ups_code code = {0};
    if (!parse_desc(args, keywords, &device, &read, &code))
        return NULL;
    const ups_reduce_desc desc = {.type = read.type,
                                  .out_type = read.out_type,
                                  .accumulator = read.accumulator,
                                  .op = read.op,
                                  .components = read.components,
                                  .capacity = read.capacity,
                                  .code = &code};
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_reduce(&plan, device, &desc));
    return new_plan(plan, status);
}

enum { COUNT, IN, OUT, WORKSPACE, INITIAL, COUNT_AT, PARAMS, SECOND_RESULT, OTHER };

static PyObject *scan(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_scan_args call = {.out = run.at[OUT],
                                .total = run.at[SECOND_RESULT],
                                .in = run.at[IN],
                                .count = run.size[COUNT],
                                .stream = run.stream,
                                .initial = run.at[INITIAL],
                                .count_at = run.at[COUNT_AT],
                                .params = run.at[PARAMS],
                                .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, ups_scan_with(run.plan, &call));
    return none_or_raise(status);
}

static PyObject *reduce(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const ups_reduce_args call = {.result = run.at[OUT],
                                  .value = run.at[SECOND_RESULT],
                                  .other = run.at[OTHER],
                                  .in = run.at[IN],
                                  .count = run.size[COUNT],
                                  .stream = run.stream,
                                  .initial = run.at[INITIAL],
                                  .count_at = run.at[COUNT_AT],
                                  .params = run.at[PARAMS],
                                  .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, ups_reduce_with(run.plan, &call));
    return none_or_raise(status);
}

PyMethodDef scan_reduce_functions[] = {
    FUNCTION(plan_scan, METH_VARARGS | METH_KEYWORDS),
    FUNCTION(plan_reduce, METH_VARARGS | METH_KEYWORDS),
    FUNCTION(scan, METH_FASTCALL),
    FUNCTION(reduce, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
