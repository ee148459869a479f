#include "shortcut.h"

static PyObject *plan_matrix(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_matrix_desc desc = {0};
    unsigned long long stream;
    unsigned long long items;
    if (!PyArg_ParseTuple(args, "O&i(nn)KiK", parse_device, &device, &desc.type, &desc.rows,
                          &desc.columns, &items, &desc.accumulator, &stream))
        return NULL;
    desc.items = (const void *)items;
    desc.stream = (ups_stream)stream;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_matrix(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *call_with(ups_status (*call)(const run_args *run), PyObject *const *args,
                           Py_ssize_t given)
{
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, call(&run));
    return none_or_raise(status);
}

static ups_status assign(const run_args *run)
{
    return ups_matrix_assign(run->plan, run->at[0], run->size[1], run->size[2], 0, run->stream);
}

static ups_status read_items(const run_args *run)
{
    return ups_matrix_read(run->plan, run->at[0], 0, run->stream);
}

enum { OUT, FIRST, SECOND, IN_TYPE, OUT_TYPE, FILTER, ROW_EDGE, COLUMN_EDGE, BORDER, COUNT_AT };

/* Without a type for the result, it is a fetch. */
static ups_status look_up(const run_args *run)
{
    const ups_sample_args args = {.out = run->at[OUT],
                                  .rows = run->at[FIRST],
                                  .columns = run->at[SECOND],
                                  .count = run->size[FIRST],
                                  .stream = run->stream,
                                  .filter = (ups_filter)run->size[FILTER],
                                  .row_edge = (ups_edge)run->size[ROW_EDGE],
                                  .column_edge = (ups_edge)run->size[COLUMN_EDGE],
                                  .border = run->at[BORDER] ? *(const double *)run->at[BORDER] : 0,
                                  .coordinate_type = (ups_type)run->size[IN_TYPE],
                                  .out_type = (ups_type)run->size[OUT_TYPE],
                                  .count_at = run->at[COUNT_AT]};
    return (args.out_type ? ups_matrix_sample_with : ups_matrix_fetch_with)(run->plan, &args);
}

enum { TRANSPOSE = OUT_TYPE + 1, ALPHA, BETA };

static ups_status multiply(const run_args *run)
{
    return ups_matrix_multiply_with(
        run->plan,
        &(ups_matrix_args){run->at[OUT], run->at[FIRST], run->stream, run->at[ALPHA], run->at[BETA],
                           run->size[TRANSPOSE] != 0, .vector_type = (ups_type)run->size[IN_TYPE]});
}

#define DEFINE_CALL(name, call)                                                                    \
    static PyObject *name(PyObject *module, PyObject *const *args, Py_ssize_t given)               \
    {                                                                                              \
        (void)module;                                                                              \
        return call_with(call, args, given);                                                       \
    }
DEFINE_CALL(matrix_assign, assign)
DEFINE_CALL(matrix_read, read_items)
DEFINE_CALL(matrix_look_up, look_up)
DEFINE_CALL(matrix_multiply, multiply)

static PyObject *matrix_segmented(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *matrix;
    PyObject *plan;
    unsigned long long stream;
    unsigned long long out;
    if (!PyArg_ParseTuple(args, "O!KO!K", plan_type, &matrix, &stream, plan_type, &plan, &out))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, ups_matrix_segmented(plan_of(matrix), plan_of(plan), (void *)out,
                                             (ups_stream)stream));
    return none_or_raise(status);
}

static PyObject *matrix_texture(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_texture texture;
    ups_status status;
    WITHOUT_GIL(status, ups_matrix_texture(run.plan, &texture, (ups_edge)run.size[0],
                                           (ups_edge)run.size[1]));
    return status == UPS_OK ? PyBytes_FromStringAndSize((const char *)&texture, sizeof texture)
                            : none_or_raise(status);
}

/* The fields of a call that _matrix_calls.py has learned. Those from RUN on are arguments for
 * parse_run. */
enum { CLASS, READER, TYPE, MAKE, DTYPE, DEVICE, GPU, DEPTH, OUTPUTS, RUN };
enum { MOST_FIELDS = RUN + 2 + COUNT_AT };

static bool fits(const Array *array, PyObject *const *fields, const run_args *run)
{
    static signature names;
    if (!names.requires_grad)
        names.requires_grad = PyUnicode_InternFromString("requires_grad");
    if (!names.is_neg)
        names.is_neg = PyUnicode_InternFromString("is_neg");
    return array && names.requires_grad && names.is_neg &&
           is_usual(&names, fields[READER], array) && array->ndim > 0 && array->ndim <= MOST_AXES &&
           array->type == (int)run->size[IN_TYPE] && array->gpu == PyLong_AsLong(fields[GPU]);
}

/* `second` is NULL for a product. Gives None if the arrays are not like those of the learned call.
 */
static PyObject *repeat_on(PyObject *const *fields, run_args *run, const Array *first,
                           const Array *second)
{
    route way = {.type = (int)PyLong_AsLong(fields[TYPE]),
                 .make = fields[MAKE],
                 .dtype = fields[DTYPE],
                 .device = ((Device *)fields[DEVICE])->device};
    if (second) {
        if (PyObject_RichCompareBool(first->shape, second->shape, Py_EQ) != 1)
            Py_RETURN_NONE;
        way.shape.ndim = read_shape(first->shape, way.shape.lengths, MOST_AXES);
        run->at[SECOND] = second->address;
    } else {
        if (first->ndim != 1 || first->size != PyLong_AsSsize_t(fields[DEPTH]))
            Py_RETURN_NONE;
        way.shape = (result_shape){1, {PyLong_AsLongLong(fields[OUTPUTS])}};
    }
    run->stream = (ups_stream)first->stream;
    run->at[FIRST] = first->address;
    run->size[FIRST] = (size_t)first->size;
    reading read;
    read.model = first;
    read.reader = fields[READER];
    PyObject *result = new_result(&way, &read, &way.shape, &run->at[OUT]);
    if (!result)
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, second ? look_up(run) : multiply(run));
    if (status == UPS_OK)
        return result;
    Py_DECREF(result);
    return none_or_raise(status);
}

/* Takes the learned calls, a key and one array or two. As a shortcut does, it repeats the call
 * without Python, or else gives None. */
static PyObject *matrix_repeat(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    PyObject *fields[MOST_FIELDS];
    if (given != 3 && given != 4)
        return PyErr_Format(PyExc_TypeError, "matrix_repeat takes a dict, a key and arrays");
    PyObject *learned = PyDict_GetItem(args[0], args[1]);
    const Py_ssize_t count = learned ? PyTuple_Size(learned) : 0;
    if (count <= RUN || count > MOST_FIELDS)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    for (Py_ssize_t i = 0; i < count; i++)
        fields[i] = PyTuple_GetItem(learned, i);
    if ((PyObject *)Py_TYPE(args[2]) != fields[CLASS] ||
        Py_TYPE(args[given - 1]) != Py_TYPE(args[2]))
        Py_RETURN_NONE;
    run_args run;
    if (!parse_run(fields + RUN, count - RUN, &run))
        return NULL;
    Py_INCREF(learned); /* Another thread may forget it meanwhile. */
    Array *first = read_array(args[2], fields[READER]);
    Array *second = first && given == 4 ? read_array(args[3], fields[READER]) : NULL;
    const bool is_alike = fits(first, fields, &run) && (given == 3 || fits(second, fields, &run));
    if (!is_alike)
        PyErr_Clear(); /* Python meets the same problem, and words it. */
    PyObject *result = is_alike ? repeat_on(fields, &run, first, second) : Py_NewRef(Py_None);
    Py_XDECREF((PyObject *)first);
    Py_XDECREF((PyObject *)second);
    Py_DECREF(learned);
    return result;
}

PyMethodDef matrix_functions[] = {
    FUNCTION(plan_matrix, METH_VARARGS),
    FUNCTION(matrix_assign, METH_FASTCALL),
    FUNCTION(matrix_read, METH_FASTCALL),
    FUNCTION(matrix_look_up, METH_FASTCALL),
    FUNCTION(matrix_multiply, METH_FASTCALL),
    FUNCTION(matrix_segmented, METH_VARARGS),
    FUNCTION(matrix_texture, METH_FASTCALL),
    FUNCTION(matrix_repeat, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
