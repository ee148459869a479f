/* The object that stands in for a function, and the routes that it has learned. */
#include "shortcut.h"

#include <stdlib.h>

enum { MOST_ROUTES = 64 };

typedef struct Shortcut {
    PyObject base;
    PyObject *dict;
    PyObject *function, *learn;
    PyObject *routes; /* For each key, a capsule of its route, or None. */
    signature takes;
} Shortcut;

/* It wraps a module's function for the life of the process, so it has no need of tp_dealloc. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    Shortcut *self = (Shortcut *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    signature *takes = &self->takes;
    takes->requires_grad = PyUnicode_InternFromString("requires_grad");
    takes->is_neg = PyUnicode_InternFromString("is_neg");
    if (!takes->requires_grad || !takes->is_neg ||
        !PyArg_ParseTuple(args, "OOO!O!O!O!", &self->function, &self->learn, &PyDict_Type,
                          &self->routes, &PyDict_Type, &takes->readers, &PyTuple_Type,
                          &takes->positional, &PyFrozenSet_Type, &takes->settings)) {
        Py_DECREF((PyObject *)self);
        return NULL;
    }
    Py_INCREF(args); /* It keeps them all. */
    return (PyObject *)self;
}

// NOLINTNEXTLINE(misc-no-recursion): a route for indices has none of its own.
static bool parse_route(PyObject *learned, route *way)
{
    const char *name;
    PyObject *plan;
    PyObject *clearing;
    PyObject *recipe;
    PyObject *shape;
    PyObject *indices;
    if (!PyArg_ParseTuple(learned, "sO!O&nniO!OO(nnn)pOOnO", &name, plan_type, &plan, parse_device,
                          &way->device, &way->components, &way->capacity, &way->type, &PyTuple_Type,
                          &shape, &way->make, &way->dtype, &way->grid.rows, &way->grid.columns,
                          &way->grid.layers, &way->checks, &clearing, &recipe, &way->k, &indices))
        return false;
    way->run = job_named(name);
    way->plan = plan_of(plan);
    way->clearing = Py_TYPE(clearing) == plan_type ? plan_of(clearing) : 0;
    way->shape.ndim = read_shape(shape, way->shape.lengths, MOST_AXES);
    way->indices = indices == Py_None ? NULL : way + 1;
    return !PyErr_Occurred() && (!way->indices || parse_route(indices, way->indices));
}

static void delete_route(PyObject *capsule)
{
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
    free(PyCapsule_GetPointer(capsule, NULL));
}

static PyObject *learn_route(const Shortcut *self, PyObject *args, PyObject *keywords)
{
    PyObject *learned = PyObject_Call(self->learn, args, keywords);
    if (!learned || learned == Py_None)
        return learned;
    route *way = calloc(2, sizeof *way);
    PyObject *capsule =
        way && parse_route(learned, way) ? PyCapsule_New(way, NULL, delete_route) : NULL;
    if (capsule) {
        PyCapsule_SetContext(capsule, learned);
    } else {
        free(way);
        Py_DECREF(learned);
    }
    return capsule;
}

static PyObject *route_for(const Shortcut *self, PyObject *key, PyObject *args, PyObject *keywords)
{
    PyObject *known = PyDict_GetItemWithError(self->routes, key);
    if (known || PyErr_Occurred())
        return Py_XNewRef(known);
    PyObject *learned = learn_route(self, args, keywords);
    if (PyDict_Size(self->routes) >= MOST_ROUTES)
        PyDict_Clear(self->routes);
    if (learned && PyDict_SetItem(self->routes, key, learned) != 0)
        Py_CLEAR(learned);
    return learned;
}

static PyObject *call(PyObject *object, PyObject *args, PyObject *keywords)
{
    Shortcut *self = (Shortcut *)object;
    reading read;
    PyObject *key = read_call(&read, &self->takes, args, keywords);
    PyObject *way = key ? route_for(self, key, args, keywords) : NULL;
    bool declined = !way || way == Py_None;
    PyObject *result = declined ? NULL : follow(PyCapsule_GetPointer(way, NULL), &read, &declined);
    Py_XDECREF(way);
    Py_XDECREF(key);
    release_reading(&read);
    if (!declined || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)))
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
