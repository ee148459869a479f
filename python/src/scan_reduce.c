#include "core.h"

/* A segmented descriptor has all that the others do. `by` is -1 for one segment. */
static bool parse_desc(PyObject *args, PyObject *keywords, ups_device **device, int *reduces,
                       ups_segmented_desc *desc, ups_code *code)
{
    static char *names[] = {
        "",           "",         "cut",       "type",    "out_type", "accumulator", "op",
        "components", "capacity", "exclusive", "reverse", "source",   "combine",     "transform",
        "identity",   "item",     "result",    "params",  NULL};
    int exclusive = 0;
    int reverse = 0;
    Py_ssize_t identity_bytes = 0;
    ups_struct *item = &code->type;
    ups_struct *result = &code->out_type;
    ups_struct *params = &code->params;
    if (!PyArg_ParseTupleAndKeywords(
            args, keywords, "O&p(ii)iiiiin|ppzzzz#(znn)(znn)(znn)", names, parse_device, device,
            reduces, &desc->by, &desc->mark_type, &desc->type, &desc->out_type, &desc->accumulator,
            &desc->op, &desc->components, &desc->capacity, &exclusive, &reverse, &code->source,
            &code->combine, &code->transform, &code->identity, &identity_bytes, &item->name,
            &item->size, &item->alignment, &result->name, &result->size, &result->alignment,
            &params->name, &params->size, &params->alignment))
        return false;
    desc->exclusive = exclusive;
    desc->reverse = reverse;
    desc->code = code;
    return true;
}

static ups_status make_plan(ups_plan *plan, ups_device *device, bool reduces,
                            const ups_segmented_desc *desc)
{
    if ((int)desc->by >= 0)
        return (reduces ? ups_plan_segmented_reduce : ups_plan_segmented_scan)(plan, device, desc);
    if (reduces)
        return ups_plan_reduce(plan, device,
                               &(ups_reduce_desc){desc->type, desc->out_type, desc->accumulator,
                                                  desc->op, desc->components, desc->capacity,
                                                  .code = desc->code});
    return ups_plan_scan(plan, device,
                         &(ups_scan_desc){desc->type, desc->out_type, desc->accumulator, desc->op,
                                          desc->components, desc->exclusive, desc->reverse,
                                          desc->capacity, .code = desc->code});
}

static PyObject *plan_fold(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    ups_device *device;
    int reduces;
    ups_segmented_desc desc = {0};
    ups_code code = {0};
    if (!parse_desc(args, keywords, &device, &reduces, &desc, &code))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, make_plan(&plan, device, reduces, &desc));
    return new_plan(plan, status);
}

enum { COUNT, IN, OUT, WORKSPACE, INITIAL, COUNT_AT, PARAMS, FIRST_INDEX, SECOND_RESULT, OTHER };

static ups_status scan(run_args *run)
{
    const ups_scan_args call = {.out = run->at[OUT],
                                .total = run->at[SECOND_RESULT],
                                .in = run->at[IN],
                                .count = run->size[COUNT],
                                .stream = run->stream,
                                .initial = run->at[INITIAL],
                                .count_at = run->at[COUNT_AT],
                                .params = run->at[PARAMS],
                                .workspace = workspace_at(run, WORKSPACE),
                                .first_index = run->size[FIRST_INDEX]};
    return ups_scan_with(run->plan, &call);
}

static ups_status reduce(run_args *run)
{
    const ups_reduce_args call = {.result = run->at[OUT],
                                  .value = run->at[SECOND_RESULT],
                                  .other = run->at[OTHER],
                                  .in = run->at[IN],
                                  .count = run->size[COUNT],
                                  .stream = run->stream,
                                  .initial = run->at[INITIAL],
                                  .count_at = run->at[COUNT_AT],
                                  .params = run->at[PARAMS],
                                  .workspace = workspace_at(run, WORKSPACE),
                                  .first_index = run->size[FIRST_INDEX]};
    return ups_reduce_with(run->plan, &call);
}

static ups_status segmented(run_args *run)
{
    enum { MARKS = PARAMS + 1, SEGMENTS, ROWS, COLUMNS, LAYERS, SEGMENTS_AT };
    enum { VALUES = SEGMENTS_AT + 1, FACTORS, KEYS, FOUND };
    const ups_segmented_args call = {
        .out = run->at[OUT],
        .in = run->at[IN],
        .count = run->size[COUNT],
        .marks = run->at[MARKS],
        .segments = run->size[SEGMENTS],
        .stream = run->stream,
        .grid = {.rows = run->size[ROWS],
                 .columns = run->size[COLUMNS],
                 .layers = run->size[LAYERS]},
        .other = run->at[FACTORS],
        .values = run->at[VALUES],
        .keys = run->at[KEYS],
        .found = number_at(run, FOUND),
        .initial = run->at[INITIAL],
        .count_at = run->at[COUNT_AT],
        .segments_at = run->at[SEGMENTS_AT],
        .params = run->at[PARAMS],
        .workspace = workspace_at(run, WORKSPACE),
    };
    return ups_segmented_with(run->plan, &call);
}

function scan_reduce_functions[] = {
    CALL(plan_fold, METH_VARARGS | METH_KEYWORDS), RUN(segmented), RUN(scan), RUN(reduce), NO_MORE,
};
