/*
 * Repeats a plain call without running any Python, which would take longer than a thousand items
 * do. A call is read into operands, and a key of all else about it. Python stays the only judge of
 * what it means: `learn` is asked once for each key, and anything unusual goes to the function.
 */
#include "core.h"

#include <string.h>

enum { MOST_ROUTES = 64, MOST_KEY_PARTS = 64 };

/* The fields of a route, as _shortcuts.py gives them. */
enum { ROUTE_PLAN, ROUTE_DEVICE, ROUTE_COMPONENTS, ROUTE_CAPACITY, ROUTE_TYPE, ROUTE_MAKE };
enum { EMPTY_FUNCTION, EMPTY_SHAPE, EMPTY_DTYPE };

typedef enum primitive { SCAN, REDUCE, MAP, HISTOGRAM, PRIMITIVES } primitive;
static const char *const primitive_names[PRIMITIVES] = {"scan", "reduce", "map", "histogram"};

typedef struct Shortcut {
    PyObject base;
    PyObject *dict;
    PyObject *function, *learn;
    PyObject *readers;  /* For each array class: None for the buffer protocol, or DLPack's table. */
    PyObject *keywords; /* Those whose values a route may depend on. Others name operands. */
    PyObject *routes;
    PyObject *requires_grad, *is_neg;
    primitive runs;
} Shortcut;

/* One call's arguments. It owns the arrays and the parts of the key. */
typedef struct reading {
    const Array *model; /* The first operand with a shape, which all others with one share. */
    PyObject *reader;   /* The model's. */
    int operand_count, part_count;
    const void *operands[UPS_MAX_OPERANDS];
    Array *arrays[UPS_MAX_OPERANDS]; /* NULL for a Python number. */
    union number {
        bool truth;
        int64_t integer;
        double real;
    } numbers[UPS_MAX_OPERANDS];
    PyObject *parts[MOST_KEY_PARTS];
} reading;

/* It wraps a module's function for the life of the process, so it has no need of tp_dealloc. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    Shortcut read = {.runs = 0};
    const char *name;
    if (!PyArg_ParseTuple(args, "OOO!O!O!s", &read.function, &read.learn, &PyDict_Type,
                          &read.readers, &PyFrozenSet_Type, &read.keywords, &PyDict_Type,
                          &read.routes, &name))
        return NULL;
    while (strcmp(name, primitive_names[read.runs]) != 0)
        if (++read.runs == PRIMITIVES)
            return PyErr_Format(PyExc_ValueError, "no shortcut can run a %s", name);
    Shortcut *self = (Shortcut *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->function = Py_NewRef(read.function);
    self->learn = Py_NewRef(read.learn);
    self->readers = Py_NewRef(read.readers);
    self->keywords = Py_NewRef(read.keywords);
    self->routes = Py_NewRef(read.routes);
    self->runs = read.runs;
    self->requires_grad = PyUnicode_InternFromString("requires_grad");
    self->is_neg = PyUnicode_InternFromString("is_neg");
    return self->requires_grad && self->is_neg ? (PyObject *)self : NULL;
}

static PyObject *class_of(PyObject *object)
{
    return (PyObject *)Py_TYPE(object);
}

static PyObject *reader_for(const Shortcut *self, PyObject *object)
{
    return PyDict_GetItemWithError(self->readers, class_of(object));
}

static Array *read_array(PyObject *array, PyObject *reader)
{
    if (reader == Py_None)
        return (Array *)array_from_buffer(NULL, array);
    const DLPackExchangeAPI *api = exchange_api(reader);
    return api ? (Array *)array_exchanged(array, api, true) : NULL;
}

static bool is_false(PyObject *answer)
{
    const bool matches = answer == Py_False;
    Py_XDECREF(answer);
    return matches;
}

static bool is_usual(const Shortcut *self, PyObject *reader, const Array *array)
{
    if (!array->plain || array->type == UPS_STRUCT)
        return false;
    /* A tensor's memory is not all there is to it if it has a gradient, or a pending negation. */
    return reader == Py_None ||
           (is_false(PyObject_GetAttr(array->owner, self->requires_grad)) &&
            is_false(PyObject_CallMethodObjArgs(array->owner, self->is_neg, NULL)));
}

/* Takes the reference, which may be NULL. Here and below, false means that the call is unusual. */
static bool add_part(reading *read, PyObject *part)
{
    if (!part || read->part_count == MOST_KEY_PARTS) {
        Py_XDECREF(part);
        return false;
    }
    read->parts[read->part_count++] = part;
    return true;
}

/* Equal values of two classes may mean different things, also as the ends of a range. */
static bool read_setting(const Shortcut *self, reading *read, PyObject *value)
{
    if (reader_for(self, value) || !add_part(read, Py_NewRef(class_of(value))))
        return false;
    if (!(PyTuple_CheckExact(value) || PyList_CheckExact(value)) || PySequence_Size(value) != 2)
        return add_part(read, Py_NewRef(value));
    bool usual = true;
    for (Py_ssize_t i = 0; usual && i < 2; i++) {
        PyObject *item = PySequence_GetItem(value, i);
        usual = add_part(read, item) && add_part(read, Py_NewRef(class_of(item)));
    }
    return usual;
}

static bool read_number(union number *number, PyObject *value)
{
    if (PyFloat_CheckExact(value))
        number->real = PyFloat_AsDouble(value);
    else if (PyLong_CheckExact(value))
        number->integer = PyLong_AsLongLong(value);
    else if (PyBool_Check(value))
        number->truth = value == Py_True;
    else
        return false;
    return true;
}

static bool read_operand(const Shortcut *self, reading *read, PyObject *value)
{
    const int at = read->operand_count;
    if (at == UPS_MAX_OPERANDS || !add_part(read, Py_NewRef(class_of(value))))
        return false;
    read->operand_count++;
    read->arrays[at] = NULL;
    read->operands[at] = &read->numbers[at];
    if (read_number(&read->numbers[at], value))
        return !PyErr_Occurred();

    /* NumPy's scalars are buffers of no dimensions. */
    PyObject *known = reader_for(self, value);
    PyObject *reader = known ? known : Py_None;
    if (!known && !PyObject_CheckBuffer(value))
        return false;
    const Array *array = read->arrays[at] = read_array(value, reader);
    if (!array || !is_usual(self, reader, array))
        return false;
    read->operands[at] = array->address;
    const bool has_shape = PyTuple_Size(array->shape) > 0;
    if (!add_part(read, PyLong_FromLong(32L * (array->gpu + 1) + 16L * has_shape + array->type)))
        return false;
    if (!has_shape)
        return true;
    if (read->model)
        return known && PyObject_RichCompareBool(array->shape, read->model->shape, Py_EQ) == 1;
    read->model = array;
    read->reader = reader;
    return known && array->size > 1;
}

/* Only a map has no array as its first argument. */
static bool read_call(const Shortcut *self, reading *read, PyObject *args, PyObject *keywords)
{
    const Py_ssize_t given = PyTuple_Size(args);
    const Py_ssize_t settings = self->runs == MAP ? 0 : 1;
    bool usual = settings == 0 ||
                 (given > 0 && read_operand(self, read, PyTuple_GetItem(args, 0)) && read->model);
    for (Py_ssize_t i = settings; usual && i < given; i++)
        usual = read_setting(self, read, PyTuple_GetItem(args, i));
    PyObject *name;
    PyObject *value;
    for (Py_ssize_t next = 0; usual && keywords && PyDict_Next(keywords, &next, &name, &value);) {
        const bool is_setting = value == Py_None || PySet_Contains(self->keywords, name) == 1;
        usual = add_part(read, Py_NewRef(name)) &&
                (is_setting ? read_setting : read_operand)(self, read, value);
    }
    /* With keywords, a route may depend on the shape of an item. */
    return usual && read->model &&
           (!keywords || PyTuple_Size(read->model->shape) == 1 ||
            add_part(read, PyTuple_GetSlice(read->model->shape, 1, PY_SSIZE_T_MAX)));
}

static void release(reading *read)
{
    for (int i = 0; i < read->operand_count; i++)
        Py_XDECREF((PyObject *)read->arrays[i]);
    for (int i = 0; i < read->part_count; i++)
        Py_DECREF(read->parts[i]);
}

static PyObject *route_for(Shortcut *self, const reading *read, PyObject *args, PyObject *keywords)
{
    PyObject *key = PyTuple_New(read->part_count);
    for (int i = 0; key && i < read->part_count; i++)
        PyTuple_SetItem(key, i, Py_NewRef(read->parts[i]));
    PyObject *route = key ? Py_XNewRef(PyDict_GetItemWithError(self->routes, key)) : NULL;
    if (key && !route && !PyErr_Occurred()) {
        route = PyObject_Call(self->learn, args, keywords);
        if (PyDict_Size(self->routes) >= MOST_ROUTES)
            PyDict_Clear(self->routes);
        if (route)
            PyDict_SetItem(self->routes, key, route);
    }
    Py_XDECREF(key);
    return route;
}

static Py_ssize_t count_of(PyObject *route, const Array *source)
{
    return source->size / PyLong_AsSsize_t(PyTuple_GetItem(route, ROUTE_COMPONENTS));
}

static bool can_follow(PyObject *route, const Array *source)
{
    uint64_t capture = 0;
    if (route == Py_None ||
        count_of(route, source) > PyLong_AsSsize_t(PyTuple_GetItem(route, ROUTE_CAPACITY)))
        return false;
    const Device *device = (const Device *)PyTuple_GetItem(route, ROUTE_DEVICE);
    return ups_stream_capture_id(device->device, (ups_stream)source->stream, &capture) == UPS_OK &&
           capture == 0;
}

/* A result on the CPU, with its description in the same allocation. */
typedef struct host_result {
    DLManagedTensorVersioned managed;
    int64_t size;
    _Alignas(64) char items[];
} host_result;

static void delete_host_result(DLManagedTensorVersioned *managed)
{
    ups_free(managed->manager_ctx, managed);
}

/* Handing memory over through DLPack's table is quicker than any call that makes a tensor. */
static PyObject *allocate(PyObject *route, PyObject *reader, int ndim, int64_t size, void **address)
{
    ups_device *device = ((Device *)PyTuple_GetItem(route, ROUTE_DEVICE))->device;
    const DLDataType dtype = dlpack_types[PyLong_AsLong(PyTuple_GetItem(route, ROUTE_TYPE))];
    void *memory;
    const ups_status status = ups_alloc(
        device, &memory, sizeof(host_result) + (size_t)(ndim ? size : 1) * dtype.bits / 8);
    if (status != UPS_OK)
        return none_or_raise(status);

    static int64_t stride = 1;
    host_result *made = memory;
    made->size = size;
    made->managed = (DLManagedTensorVersioned){
        .version = {DLPACK_MAJOR_VERSION, 0},
        .manager_ctx = device,
        .deleter = delete_host_result,
        .dl_tensor = {made->items, {kDLCPU, 0}, ndim, dtype, &made->size, &stride, 0},
    };
    *address = made->items;
    void *result = NULL;
    exchange_api(reader)->managed_tensor_to_py_object_no_sync(&made->managed, &result);
    return result;
}

/* A Python frame around np.empty, and a full reading of its result, would each take longer. */
static PyObject *call_empty(PyObject *empty, const Array *source, void **address)
{
    PyObject *shape = PyTuple_GetItem(empty, EMPTY_SHAPE);
    shape = shape == Py_None ? PyLong_FromSsize_t(source->size)
                             : Py_NewRef(shape == Py_Ellipsis ? source->shape : shape);
    PyObject *function = PyTuple_GetItem(empty, EMPTY_FUNCTION);
    PyObject *dtype = PyTuple_GetItem(empty, EMPTY_DTYPE);
    PyObject *result = shape ? PyObject_CallFunctionObjArgs(function, shape, dtype, NULL) : NULL;
    Py_XDECREF(shape);
    Py_buffer buffer;
    if (!result || PyObject_GetBuffer(result, &buffer, PyBUF_WRITABLE) != 0) {
        Py_XDECREF(result);
        return NULL;
    }
    *address = buffer.buf;
    PyBuffer_Release(&buffer);
    return result;
}

static PyObject *new_result(const Shortcut *self, PyObject *route, PyObject *reader,
                            const Array *source, void **address)
{
    PyObject *make = PyTuple_GetItem(route, ROUTE_MAKE);
    if (make == Py_None)
        return allocate(route, reader, self->runs != REDUCE, source->size, address);
    if (PyTuple_CheckExact(make))
        return call_empty(make, source, address);
    PyObject *result = PyObject_CallFunctionObjArgs(make, source->owner, NULL);
    Array *read = result ? read_array(result, reader) : NULL;
    if (!read) {
        Py_XDECREF(result);
        return NULL;
    }
    *address = read->address;
    Py_DECREF((PyObject *)read);
    return result;
}

static ups_status run(primitive runs, ups_plan plan, void *out, const reading *read, size_t count)
{
    const void *const *in = read->operands;
    ups_stream stream = (ups_stream)read->model->stream;
    if (runs == MAP)
        return ups_map(plan, out, in, count, stream);
    if (runs != HISTOGRAM)
        return (runs == SCAN ? ups_scan : ups_reduce)(plan, out, in[0], count, stream);
    /* A second operand has the first one's shape, or `learn` would have refused it. */
    const void *weights = read->operand_count > 1 ? in[1] : NULL;
    return ups_histogram_with(plan,
                              &(ups_histogram_args){out, in[0], count, stream, .weights = weights});
}

static PyObject *follow(const Shortcut *self, PyObject *route, const reading *read)
{
    void *out = NULL;
    PyObject *result = new_result(self, route, read->reader, read->model, &out);
    if (!result)
        return NULL;
    const ups_plan plan = plan_of(PyTuple_GetItem(route, ROUTE_PLAN));
    const size_t count = (size_t)count_of(route, read->model);
    ups_status status;
    WITHOUT_GIL(status, run(self->runs, plan, out, read, count));
    if (status == UPS_OK && (self->runs != REDUCE || read->reader != Py_None))
        return result;

    /* NumPy gives a scalar where others give an array of no dimensions. */
    PyObject *whole = status == UPS_OK ? PyTuple_New(0) : none_or_raise(status);
    PyObject *scalar = whole ? PyObject_GetItem(result, whole) : NULL;
    Py_XDECREF(whole);
    Py_DECREF(result);
    return scalar;
}

static PyObject *call(PyObject *object, PyObject *args, PyObject *keywords)
{
    Shortcut *self = (Shortcut *)object;
    reading read;
    memset(&read, 0, offsetof(reading, operands));
    PyObject *route =
        read_call(self, &read, args, keywords) ? route_for(self, &read, args, keywords) : NULL;
    const bool follows = route && can_follow(route, read.model);
    PyObject *result = follows ? follow(self, route, &read) : NULL;
    Py_XDECREF(route);
    release(&read);
    if (follows || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)))
        return result;
    PyErr_Clear(); /* The function meets the same problem, and words it. */
    return PyObject_Call(self->function, args, keywords);
}

/* Pickles by name, as a function does. */
static PyObject *name_of(PyObject *self, PyObject *unused)
{
    (void)unused;
    return PyObject_GetAttrString(self, "__qualname__");
}

/* With this, help() and inspect take it for a function. */
static PyObject *unbound(PyObject *self, PyObject *instance, PyObject *owner)
{
    (void)instance, (void)owner;
    return Py_NewRef(self);
}

static PyMethodDef methods[] = {{"__reduce__", name_of, METH_NOARGS, NULL}, {NULL, NULL, 0, NULL}};

static PyMemberDef members[] = {
    {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, dict), READONLY, NULL},
    {NULL, 0, 0, 0, NULL}};

static PyType_Slot slots[] = {{Py_tp_new, create},        {Py_tp_call, call},
                              {Py_tp_descr_get, unbound}, {Py_tp_methods, methods},
                              {Py_tp_members, members},   {0, NULL}};

PyType_Spec shortcut_spec = {"upsweep._core.Shortcut", sizeof(Shortcut), 0, Py_TPFLAGS_DEFAULT,
                             slots};
