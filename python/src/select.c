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

/* All five runs take these. SECOND is the flags, or the lengths to decode. */
enum { COUNT, IN, SECOND, WORKSPACE, COUNT_AT, PARAMS, FOUND, ROOM, OUT, LENGTHS };

static ups_select_args select_args(run_args *run, size_t room)
{
    return (ups_select_args){.out = run->at[OUT],
                             .in = run->at[IN],
                             .flags = run->at[SECOND],
                             .count = run->size[COUNT],
                             .stream = run->stream,
                             .kept = number_at(run, FOUND),
                             .room = room,
                             .count_at = run->at[COUNT_AT],
                             .params = run->at[PARAMS],
                             .workspace = workspace_at(run, WORKSPACE)};
}

static ups_runs_args runs_args(run_args *run)
{
    return (ups_runs_args){.out = run->at[OUT],
                           .lengths = run->at[LENGTHS],
                           .in = run->at[IN],
                           .count = run->size[COUNT],
                           .stream = run->stream,
                           .runs = number_at(run, FOUND),
                           .room = run->size[ROOM],
                           .count_at = run->at[COUNT_AT],
                           .workspace = workspace_at(run, WORKSPACE)};
}

/* It is to fill results whose length was found to be 0. */
static bool is_idle(run_args *run)
{
    return !run->at[OUT] && !number_at(run, FOUND);
}

/* The C library has the name `select`. */
static ups_status select_items(run_args *run)
{
    const ups_select_args call = select_args(run, run->size[ROOM]);
    return is_idle(run) ? UPS_OK : ups_select_with(run->plan, &call);
}

static ups_status partition(run_args *run)
{
    const ups_select_args call = select_args(run, 0);
    return ups_partition_with(run->plan, &call);
}

static ups_status unique(run_args *run)
{
    const ups_runs_args call = runs_args(run);
    return is_idle(run) ? UPS_OK : ups_unique_with(run->plan, &call);
}

static ups_status run_length_encode(run_args *run)
{
    const ups_runs_args call = runs_args(run);
    return is_idle(run) ? UPS_OK : ups_run_length_encode_with(run->plan, &call);
}

static ups_status run_length_decode(run_args *run)
{
    /* An empty Array has no address, and with none the lengths would only be added up. */
    const bool is_empty = run->given > OUT && run->size[ROOM] == 0;
    const ups_decode_args call = {.out = is_empty ? &run->answer : run->at[OUT],
                                  .room = run->size[ROOM],
                                  .in = run->at[IN],
                                  .lengths = run->at[SECOND],
                                  .count = run->size[COUNT],
                                  .stream = run->stream,
                                  .total = number_at(run, FOUND),
                                  .count_at = run->at[COUNT_AT],
                                  .workspace = workspace_at(run, WORKSPACE)};
    return is_idle(run) ? UPS_OK : ups_run_length_decode_with(run->plan, &call);
}

function select_functions[] = {
    CALL(plan_select, METH_VARARGS | METH_KEYWORDS),
    CALL(plan_runs, METH_VARARGS),
    RUN(select_items),
    RUN(partition),
    RUN(unique),
    RUN(run_length_encode),
    RUN(run_length_decode),
    NO_MORE,
};
