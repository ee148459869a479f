#include "core.h"

#include <string.h>

static PyObject *plan_select(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {"",          "",           "type",    "components", "capacity",
                            "flag_type", "index_type", "reverse", "source",     "combine",
                            "transform", "item",       "params",  NULL};
    ups_device *device;
    ups_select_desc desc = {0};
    ups_code code = {0};
    int partitions;
    int reverse;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&piiniip|zzz(znn)(znn)", names, parse_device,
                                     &device, &partitions, &desc.type, &desc.components,
                                     &desc.capacity, &desc.flag_type, &desc.index_type, &reverse,
                                     &code.source, &code.combine, &code.transform, &code.type.name,
                                     &code.type.size, &code.type.alignment, &code.params.name,
                                     &code.params.size, &code.params.alignment))
        return NULL;
    desc.reverse = reverse;
    desc.code = code.source ? &code : NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, (partitions ? ups_plan_partition : ups_plan_select)(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *plan_runs(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    const char *kind;
    ups_runs_desc desc = {0};
    if (!PyArg_ParseTuple(args, "O&siini", parse_device, &device, &kind, &desc.type,
                          &desc.components, &desc.capacity, &desc.length_type))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, (strcmp(kind, "unique") == 0 ? ups_plan_unique
                         : strcmp(kind, "run_length_encode") == 0
                             ? ups_plan_run_length_encode
                             : ups_plan_run_length_decode)(&plan, device, &desc));
    return new_plan(plan, status);
}

/*
 * All five runs take these. SECOND is the flags, or the lengths to decode. FOUND is an Array, None,
 * or True for a run that waits and returns the number; other runs return 0.
 */
enum { COUNT, IN, SECOND, WORKSPACE, COUNT_AT, PARAMS, FOUND, ROOM, OUT, LENGTHS };

static uint64_t *found_at(const run_args *run, uint64_t *on_host)
{
    return run->at[FOUND] || !run->size[FOUND] ? run->at[FOUND] : on_host;
}

static PyObject *number_or_raise(ups_status status, uint64_t number)
{
    return status == UPS_OK ? PyLong_FromUnsignedLongLong(number) : none_or_raise(status);
}

static PyObject *run_select(PyObject *const *args, Py_ssize_t given, bool partitions)
{
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    uint64_t found = 0;
    const ups_select_args call = {.out = run.at[OUT],
                                  .in = run.at[IN],
                                  .flags = run.at[SECOND],
                                  .count = run.size[COUNT],
                                  .stream = run.stream,
                                  .kept = found_at(&run, &found),
                                  .room = partitions ? 0 : run.size[ROOM],
                                  .count_at = run.at[COUNT_AT],
                                  .params = run.at[PARAMS],
                                  .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, (partitions ? ups_partition_with : ups_select_with)(run.plan, &call));
    return number_or_raise(status, found);
}

static PyObject *run_runs(PyObject *const *args, Py_ssize_t given, bool encodes)
{
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    uint64_t found = 0;
    const ups_runs_args call = {.out = run.at[OUT],
                                .lengths = run.at[LENGTHS],
                                .in = run.at[IN],
                                .count = run.size[COUNT],
                                .stream = run.stream,
                                .runs = found_at(&run, &found),
                                .room = run.size[ROOM],
                                .count_at = run.at[COUNT_AT],
                                .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, (encodes ? ups_run_length_encode_with : ups_unique_with)(run.plan, &call));
    return number_or_raise(status, found);
}

/* The C library has the name `select`. */
static PyObject *select_items(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    return run_select(args, given, false);
}

static PyObject *partition(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    return run_select(args, given, true);
}

static PyObject *unique(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    return run_runs(args, given, false);
}

static PyObject *run_length_encode(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    return run_runs(args, given, true);
}

static PyObject *run_length_decode(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    uint64_t found = 0;
    /* An empty Array has no address, and with none the lengths would only be added up. */
    const bool is_empty = given > 2 + OUT && run.size[ROOM] == 0;
    const ups_decode_args call = {.out = is_empty ? &found : run.at[OUT],
                                  .room = run.size[ROOM],
                                  .in = run.at[IN],
                                  .lengths = run.at[SECOND],
                                  .count = run.size[COUNT],
                                  .stream = run.stream,
                                  .total = found_at(&run, &found),
                                  .count_at = run.at[COUNT_AT],
                                  .workspace = workspace_at(&run, WORKSPACE)};
    ups_status status;
    WITHOUT_GIL(status, ups_run_length_decode_with(run.plan, &call));
    return number_or_raise(status, found);
}

PyMethodDef select_functions[] = {
    FUNCTION(plan_select, METH_VARARGS | METH_KEYWORDS),
    FUNCTION(plan_runs, METH_VARARGS),
    FUNCTION(select_items, METH_FASTCALL),
    FUNCTION(partition, METH_FASTCALL),
    FUNCTION(unique, METH_FASTCALL),
    FUNCTION(run_length_encode, METH_FASTCALL),
    FUNCTION(run_length_decode, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
