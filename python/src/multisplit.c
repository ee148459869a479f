#include "core.h"

static PyObject *plan_multisplit(PyObject *module, PyObject *args, PyObject *keywords)
{
    (void)module;
    static char *names[] = {
        "",          "buckets", "first_bit",   "value_bytes", "index_type", "offset_type",
        "capacity",  "type",    "number_type", "item_bytes",  "source",     "combine",
        "transform", "item",    "params",      NULL};
    ups_device *device;
    ups_multisplit_desc desc = {0};
    ups_code code = {0};
    if (!PyArg_ParseTupleAndKeywords(
            args, keywords, "O&niniin|iinzzz(znn)(znn)", names, parse_device, &device,
            &desc.buckets, &desc.first_bit, &desc.value_bytes, &desc.index_type, &desc.offset_type,
            &desc.capacity, &desc.type, &desc.number_type, &desc.item_bytes, &code.source,
            &code.combine, &code.transform, &code.type.name, &code.type.size, &code.type.alignment,
            &code.params.name, &code.params.size, &code.params.alignment))
        return NULL;
    desc.code = code.source ? &code : NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_multisplit(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status multisplit(run_args *run)
{
    enum { COUNT, OUT, IN, VALUES_OUT, VALUES, OFFSETS, NUMBERS, COUNT_AT, PARAMS, WORKSPACE };
    const ups_multisplit_args call = {.out = run->at[OUT],
                                      .offsets = run->at[OFFSETS],
                                      .in = run->at[IN],
                                      .numbers = run->at[NUMBERS],
                                      .count = run->size[COUNT],
                                      .stream = run->stream,
                                      .values_out = run->at[VALUES_OUT],
                                      .values = run->at[VALUES],
                                      .count_at = run->at[COUNT_AT],
                                      .params = run->at[PARAMS],
                                      .workspace = workspace_at(run, WORKSPACE)};
    return ups_multisplit_with(run->plan, &call);
}

function multisplit_functions[] = {
    CALL(plan_multisplit, METH_VARARGS | METH_KEYWORDS),
    RUN(multisplit),
    NO_MORE,
};
