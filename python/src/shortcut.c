/*
 * Repeats a plain call without running any Python, which would take longer than a
 * thousand items do. The function that it wraps stays the only judge of what a call means: `learn`
 * asks it once for each kind of call, and anything unusual goes to it every time.
 */
#include "core.h"

enum { MOST_ROUTES = 64, KEY_HEAD = 4 };

/* The fields of a route, as _shortcuts.py gives them. */
enum { ROUTE_PLAN, ROUTE_DEVICE, ROUTE_COMPONENTS, ROUTE_CAPACITY, ROUTE_TYPE, ROUTE_MAKE };

typedef struct Shortcut {
    PyObject base;
    PyObject *dict;
    PyObject *function, *learn;
    PyObject *readers;  /* For each array class: None for the buffer protocol, or DLPack's table. */
    PyObject *keywords; /* Those that a route may depend on. */
    PyObject *routes;
    PyObject *requires_grad, *is_neg;
    int scans;
} Shortcut;

/* It wraps a module's function for the life of the process, so it has no need of tp_dealloc. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    Shortcut read;
    if (!PyArg_ParseTuple(args, "OOO!O!O!p", &read.function, &read.learn, &PyDict_Type,
                          &read.readers, &PyFrozenSet_Type, &read.keywords, &PyDict_Type,
                          &read.routes, &read.scans))
        return NULL;
    Shortcut *self = (Shortcut *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->function = Py_NewRef(read.function);
    self->learn = Py_NewRef(read.learn);
    self->readers = Py_NewRef(read.readers);
    self->keywords = Py_NewRef(read.keywords);
    self->routes = Py_NewRef(read.routes);
    self->scans = read.scans;
    self->requires_grad = PyUnicode_InternFromString("requires_grad");
    self->is_neg = PyUnicode_InternFromString("is_neg");
    return self->requires_grad && self->is_neg ? (PyObject *)self : NULL;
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

static bool is_usual(const Shortcut *self, PyObject *x, PyObject *reader, const Array *source)
{
    if (!source->plain || source->type == UPS_STRUCT || source->size < 2)
        return false;
    /* A tensor's memory is not all there is to it if it has a gradient, or a pending negation. */
    return reader == Py_None || (is_false(PyObject_GetAttr(x, self->requires_grad)) &&
                                 is_false(PyObject_CallMethodObjArgs(x, self->is_neg, NULL)));
}

static PyObject *key_of(const Shortcut *self, PyObject *args, PyObject *keywords,
                        const Array *source)
{
    PyObject *key = PyTuple_New(KEY_HEAD + (keywords ? 2 * PyDict_Size(keywords) : 0));
    PyObject *kind = PyLong_FromLong(16L * (source->gpu + 1) + source->type);
    PyObject *item_shape = PyTuple_GetSlice(source->shape, 1, keywords ? PY_SSIZE_T_MAX : 1);
    if (!key || !kind || !item_shape) {
        Py_XDECREF(key);
        Py_XDECREF(kind);
        Py_XDECREF(item_shape);
        return NULL;
    }
    PyTuple_SetItem(key, 0, kind);
    PyTuple_SetItem(key, 1, Py_NewRef((PyObject *)Py_TYPE(source->owner)));
    PyTuple_SetItem(key, 2, Py_NewRef(PyTuple_Size(args) > 1 ? PyTuple_GetItem(args, 1) : Py_None));
    PyTuple_SetItem(key, 3, item_shape);
    PyObject *name;
    PyObject *value;
    for (Py_ssize_t next = 0, at = KEY_HEAD;
         keywords && PyDict_Next(keywords, &next, &name, &value);) {
        PyTuple_SetItem(key, at++, Py_NewRef(name));
        PyTuple_SetItem(key, at++, Py_NewRef(value));
        if (PySet_Contains(self->keywords, name) != 1) {
            Py_DECREF(key);
            return NULL;
        }
    }
    return key;
}

static PyObject *route_for(Shortcut *self, PyObject *args, PyObject *keywords, const Array *source)
{
    PyObject *key = key_of(self, args, keywords, source);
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

static PyObject *new_result(const Shortcut *self, PyObject *route, PyObject *reader,
                            const Array *source, void **address)
{
    PyObject *make = PyTuple_GetItem(route, ROUTE_MAKE);
    if (make == Py_None)
        return allocate(route, reader, self->scans, source->size, address);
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

static PyObject *follow(const Shortcut *self, PyObject *route, PyObject *reader,
                        const Array *source)
{
    void *out = NULL;
    PyObject *result = new_result(self, route, reader, source, &out);
    if (!result)
        return NULL;
    const ups_plan plan = ((Plan *)PyTuple_GetItem(route, ROUTE_PLAN))->plan;
    const size_t count = (size_t)count_of(route, source);
    ups_status status;
    WITHOUT_GIL(status, (self->scans ? ups_scan : ups_reduce)(plan, out, source->address, count,
                                                              (ups_stream)source->stream));
    if (status == UPS_OK && (self->scans || reader != Py_None))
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
    const Py_ssize_t given = PyTuple_Size(args);
    PyObject *x = given == 1 || given == 2 ? PyTuple_GetItem(args, 0) : NULL;
    PyObject *reader = x ? PyDict_GetItemWithError(self->readers, (PyObject *)Py_TYPE(x)) : NULL;
    Array *source = reader ? read_array(x, reader) : NULL;
    PyObject *route = source && is_usual(self, x, reader, source)
                          ? route_for(self, args, keywords, source)
                          : NULL;
    const bool follows = route && can_follow(route, source);
    PyObject *result = follows ? follow(self, route, reader, source) : NULL;
    Py_XDECREF(route);
    Py_XDECREF((PyObject *)source);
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
