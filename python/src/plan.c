/* Making and running plans. The Python side has checked the arrays' types and sizes. */
#include "core.h"

static ups_plan plan_of(PyObject *self)
{
    return ((Plan *)self)->plan;
}

static void dealloc(PyObject *self)
{
    PyThreadState *saved = PyEval_SaveThread();
    ups_plan_destroy(plan_of(self));
    PyEval_RestoreThread(saved);
    free_object(self);
}

/* A scan's descriptor has all that a reduction's does. */
static bool parse_desc(PyObject *args, PyObject *keywords, ups_scan_desc *desc, ups_code *code)
{
    static char *names[] = {"type",       "out_type", "accumulator", "op",
                            "components", "capacity", "exclusive",   "reverse",
                            "source",     "combine",  "transform",   "identity",
                            "item",       "result",   "params",      NULL};
    int exclusive = 0;
    int reverse = 0;
    Py_ssize_t identity_bytes = 0;
    ups_struct *item = &code->type;
    ups_struct *result = &code->out_type;
    ups_struct *params = &code->params;
    if (!PyArg_ParseTupleAndKeywords(
            args, keywords, "iiiiin|ppzzzz#(znn)(znn)(znn)", names, &desc->type, &desc->out_type,
            &desc->accumulator, &desc->op, &desc->components, &desc->capacity, &exclusive, &reverse,
            &code->source, &code->combine, &code->transform, &code->identity, &identity_bytes,
            &item->name, &item->size, &item->alignment, &result->name, &result->size,
            &result->alignment, &params->name, &params->size, &params->alignment))
        return false;
    desc->exclusive = exclusive;
    desc->reverse = reverse;
    desc->code = code;
    return true;
}

static PyObject *wrap(ups_plan plan, ups_status status)
{
    if (status != UPS_OK)
        return none_or_raise(status);
    Plan *self = (Plan *)PyType_GenericAlloc(plan_type, 0);
    if (self)
        self->plan = plan;
    else
        ups_plan_destroy(plan);
    return (PyObject *)self;
}

PyObject *plan_scan(PyObject *device, PyObject *args, PyObject *keywords)
{
    ups_scan_desc desc = {0};
    ups_code code = {0};
    if (!parse_desc(args, keywords, &desc, &code))
        return NULL;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_scan(&plan, ((Device *)device)->device, &desc));
    return wrap(plan, status);
}

PyObject *plan_reduce(PyObject *device, PyObject *args, PyObject *keywords)
{
    ups_scan_desc read = {0};
    ups_code code = {0};
    if (!parse_desc(args, keywords, &read, &code))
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
    WITHOUT_GIL(status, ups_plan_reduce(&plan, ((Device *)device)->device, &desc));
    return wrap(plan, status);
}

PyObject *plan_map(PyObject *device, PyObject *args)
{
    ups_map_desc desc = {0};
    ups_struct *out = &desc.out_layout;
    PyObject *listed;
    if (!PyArg_ParseTuple(args, "i(znn)ssO!", &desc.out_type, &out->name, &out->size,
                          &out->alignment, &desc.expression, &desc.source, &PyTuple_Type, &listed))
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
    WITHOUT_GIL(status, ups_plan_map(&plan, ((Device *)device)->device, &desc));
    return wrap(plan, status);
}

PyObject *plan_histogram(PyObject *device, PyObject *args)
{
    ups_histogram_desc desc = {.closed = true};
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(args, "iiy#", &desc.type, &desc.out_type, &desc.edges, &bytes))
        return NULL;
    desc.bins = (size_t)bytes / sizeof *desc.edges - 1;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_histogram(&plan, ((Device *)device)->device, &desc));
    return wrap(plan, status);
}

/* Most runs' arguments are a count, the input, and then these, each an Array or
 * None. */
enum { IN, OUT, WORKSPACE, INITIAL, COUNT_AT, PARAMS, SECOND_RESULT, OTHER, ARRAYS };

typedef struct operands {
    size_t count;
    ups_stream stream;
    ups_workspace workspace;
    void *at[ARRAYS];
} operands;

static bool parse_operands(PyObject *const *args, Py_ssize_t given, operands *read)
{
    *read = (operands){0};
    for (Py_ssize_t i = 0; i + 1 < given && i < ARRAYS; i++) {
        const Array *array = (const Array *)args[i + 1];
        if (args[i + 1] == Py_None)
            continue;
        if (Py_TYPE(args[i + 1]) != array_type) {
            PyErr_Format(PyExc_TypeError, "argument %zd is not an Array", i + 2);
            return false;
        }
        read->at[i] = array->address;
        if (i == IN) {
            read->count = PyLong_AsSize_t(args[0]);
            read->stream = (ups_stream)array->stream;
        } else if (i == WORKSPACE) {
            read->workspace = (ups_workspace){array->address, (size_t)array->size, NULL};
        }
    }
    return !PyErr_Occurred();
}

static PyObject *scan(PyObject *self, PyObject *const *args, Py_ssize_t given)
{
    operands read;
    if (!parse_operands(args, given, &read))
        return NULL;
    const ups_scan_args call = {.out = read.at[OUT],
                                .in = read.at[IN],
                                .count = read.count,
                                .stream = read.stream,
                                .initial = read.at[INITIAL],
                                .total = read.at[SECOND_RESULT],
                                .count_at = read.at[COUNT_AT],
                                .params = read.at[PARAMS],
                                .workspace = read.workspace};
    ups_status status;
    WITHOUT_GIL(status, ups_scan_with(plan_of(self), &call));
    return none_or_raise(status);
}

static PyObject *reduce(PyObject *self, PyObject *const *args, Py_ssize_t given)
{
    operands read;
    if (!parse_operands(args, given, &read))
        return NULL;
    const ups_reduce_args call = {.result = read.at[OUT],
                                  .in = read.at[IN],
                                  .count = read.count,
                                  .stream = read.stream,
                                  .other = read.at[OTHER],
                                  .value = read.at[SECOND_RESULT],
                                  .initial = read.at[INITIAL],
                                  .count_at = read.at[COUNT_AT],
                                  .params = read.at[PARAMS],
                                  .workspace = read.workspace};
    ups_status status;
    WITHOUT_GIL(status, ups_reduce_with(plan_of(self), &call));
    return none_or_raise(status);
}

static PyObject *histogram(PyObject *self, PyObject *const *args, Py_ssize_t given)
{
    operands read;
    if (!parse_operands(args, given, &read))
        return NULL;
    const ups_histogram_args call = {.out = read.at[OUT],
                                     .in = read.at[IN],
                                     .count = read.count,
                                     .stream = read.stream,
                                     .count_at = read.at[COUNT_AT]};
    ups_status status;
    WITHOUT_GIL(status, ups_histogram_with(plan_of(self), &call));
    return none_or_raise(status);
}

/* Takes the array that gives the count and the stream, the output, a count or None, and operands.
 */
static PyObject *map(PyObject *self, PyObject *const *args, Py_ssize_t given)
{
    enum { MODEL, RESULT, COUNT, FIRST_OPERAND };
    void *at[FIRST_OPERAND + UPS_MAX_OPERANDS] = {0};
    bool fits = given >= FIRST_OPERAND && given <= FIRST_OPERAND + UPS_MAX_OPERANDS;
    for (Py_ssize_t i = 0; fits && i < given; i++) {
        if (Py_TYPE(args[i]) == array_type)
            at[i] = ((const Array *)args[i])->address;
        else
            fits = i == COUNT && args[i] == Py_None;
    }
    if (!fits)
        return PyErr_Format(PyExc_TypeError, "map takes three Arrays, and one for each operand");
    const Array *model = (const Array *)args[MODEL];
    const ups_map_args call = {.out = at[RESULT],
                               .operands = (const void *const *)at + FIRST_OPERAND,
                               .count = (size_t)model->size,
                               .stream = (ups_stream)model->stream,
                               .count_at = at[COUNT]};
    ups_status status;
    WITHOUT_GIL(status, ups_map_with(plan_of(self), &call));
    return none_or_raise(status);
}

static PyObject *check(PyObject *self, PyObject *handle)
{
    ups_stream stream = PyLong_AsVoidPtr(handle);
    if (PyErr_Occurred())
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_check(plan_of(self), stream));
    return none_or_raise(status);
}

static PyObject *workspace_size(PyObject *self, PyObject *number)
{
    const size_t count = PyLong_AsSize_t(number);
    if (PyErr_Occurred())
        return NULL;
    size_t bytes;
    const ups_status status = ups_plan_workspace_size(plan_of(self), count, &bytes);
    return status == UPS_OK ? PyLong_FromSize_t(bytes) : none_or_raise(status);
}

static PyObject *describe(PyObject *self, PyObject *unused)
{
    (void)unused;
    ups_plan_info info;
    const ups_status status = ups_plan_describe(plan_of(self), &info);
    if (status != UPS_OK)
        return none_or_raise(status);
    return Py_BuildValue("sinn", info.summary, info.accumulator, (Py_ssize_t)info.capacity,
                         (Py_ssize_t)info.scratch_bytes);
}

static PyMethodDef methods[] = {
    {"scan", (PyCFunction)(void (*)(void))scan, METH_FASTCALL, NULL},
    {"reduce", (PyCFunction)(void (*)(void))reduce, METH_FASTCALL, NULL},
    {"histogram", (PyCFunction)(void (*)(void))histogram, METH_FASTCALL, NULL},
    {"map", (PyCFunction)(void (*)(void))map, METH_FASTCALL, NULL},
    {"check", check, METH_O, NULL},
    {"workspace_size", workspace_size, METH_O, NULL},
    {"describe", describe, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec plan_spec = {"upsweep._core.Plan", sizeof(Plan), 0,
                         Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
