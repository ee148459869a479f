#include "core.h"

static PyObject *plan_map(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_map_desc desc = {0};
    ups_struct *out = &desc.out_layout;
    PyObject *listed;
    if (!PyArg_ParseTuple(args, "O&i(znn)ssO!", parse_device, &device, &desc.out_type, &out->name,
                          &out->size, &out->alignment, &desc.expression, &desc.source,
                          &PyTuple_Type, &listed))
        return NULL;
    for (Py_ssize_t k = 0; k < PyTuple_Size(listed) && k < UPS_MAX_OPERANDS; k++) {
        ups_operand_desc *operand = &desc.operands[k];
        ups_struct *layout = &operand->layout;
        int scalar;
        if (!PyArg_ParseTuple(PyTuple_GetItem(listed, k), "sip(znn)", &operand->name,
                              &operand->type, &scalar, &layout->name, &layout->size,
                              &layout->alignment))
            return NULL;
        operand->scalar = scalar;
    }
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_map(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status map(run_args *run)
{
    enum { COUNT, OUT, COUNT_AT, OPERANDS };
    const ups_map_args call = {.out = run->at[OUT],
                               .operands = (const void *const *)run->at + OPERANDS,
                               .count = run->size[COUNT],
                               .stream = run->stream,
                               .count_at = run->at[COUNT_AT]};
    return ups_map_with(run->plan, &call);
}

function map_functions[] = {
    CALL(plan_map, METH_VARARGS),
    RUN(map),
    NO_MORE,
};
