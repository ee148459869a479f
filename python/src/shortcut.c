/* The object that stands in for a function or a method, and finds each call's route. */
#include "shortcut.h"

enum { MOST_ROUTES = 64 };

typedef struct Shortcut {
    PyObject base;
    PyObject *dict;
    PyObject *function, *learn;
    PyObject *routes; /* A list of capsules; or for a method, the name of its object's list. */
    signature takes;
    Py_ssize_t latest; /* The place of the route that served last. */
} Shortcut;

/* It wraps a function for the life of the process, so it has no need of tp_dealloc. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    Shortcut *self = (Shortcut *)PyType_GenericAlloc(type, 0);
    if (!self || !PyArg_ParseTuple(args, "OOOO!O!", &self->function, &self->learn, &self->routes,
                                   &PyTuple_Type, &self->takes.positional, &PyFrozenSet_Type,
                                   &self->takes.fixed)) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
    self->takes.skipped = PyUnicode_CheckExact(self->routes);
    Py_INCREF(args); /* It keeps them all. */
    return (PyObject *)self;
}

static bool has_key(const route *way, const reading *read)
{
    bool same = way->hash == read->hash && way->part_count == read->part_count;
    for (int i = 0; same && i < way->part_count; i++) {
        const key_part known = way->parts[i];
        const key_part given = read->parts[i];
        same = known.number == given.number &&
               (known.object == given.object ||
                (known.number == BY_VALUE && known.object && given.object &&
                 PyObject_RichCompareBool(known.object, given.object, Py_EQ) == 1));
    }
    return same;
}

static bool passes_guards(const route *way, const reading *read)
{
    int64_t margin;
    for (int i = 0; i < way->guard_count; i++)
        if (!evaluate(&way->guards[i], read->slots, &margin) || margin < 0)
            return false;
    return true;
}

/* Comparing a key may run Python, during which another thread may change the list. */
static PyObject *find_route(Shortcut *self, PyObject *routes, const reading *read, bool *is_seen)
{
    Py_ssize_t place = self->latest;
    for (Py_ssize_t tried = 0, count; tried < (count = PyList_Size(routes)); tried++, place++) {
        place = place < count ? place : 0;
        PyObject *capsule = Py_NewRef(PyList_GetItem(routes, place));
        const route *way = PyCapsule_GetPointer(capsule, NULL);
        if (has_key(way, read)) {
            *is_seen = true;
            if (way->learned && passes_guards(way, read)) {
                self->latest = place;
                return capsule;
            }
        }
        Py_DECREF(capsule);
        if (PyErr_Occurred())
            break;
    }
    return NULL;
}

/* A trace takes as long as many calls, so a key is first only noted. */
static PyObject *route_for(Shortcut *self, PyObject *routes, const reading *read, PyObject *args,
                           PyObject *keywords)
{
    bool is_seen = false;
    PyObject *capsule = find_route(self, routes, read, &is_seen);
    if (capsule || PyErr_Occurred())
        return capsule;
    PyObject *learned = is_seen ? PyObject_Call(self->learn, args, keywords) : NULL;
    capsule = !is_seen || (learned && learned != Py_None) ? new_route(read, learned) : NULL;
    Py_XDECREF(learned);
    if (capsule && PyList_Size(routes) >= MOST_ROUTES)
        PyList_SetSlice(routes, 0, MOST_ROUTES / 2, NULL);
    if (capsule && (PyList_Append(routes, capsule) != 0 ||
                    !passes_guards(PyCapsule_GetPointer(capsule, NULL), read)))
        Py_CLEAR(capsule);
    return capsule;
}

static PyObject *call(PyObject *object, PyObject *args, PyObject *keywords)
{
    Shortcut *self = (Shortcut *)object;
    reading read;
    PyObject *result = NULL;
    bool declined = true;
    if (read_call(&read, object, &self->takes, args, keywords)) {
        PyObject *routes = self->takes.skipped
                               ? PyObject_GetAttr(PyTuple_GetItem(args, 0), self->routes)
                               : Py_NewRef(self->routes);
        PyObject *capsule = routes ? route_for(self, routes, &read, args, keywords) : NULL;
        if (capsule)
            result = follow(PyCapsule_GetPointer(capsule, NULL), &read, &declined);
        Py_XDECREF(capsule);
        Py_XDECREF(routes);
    }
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

/* It binds as a function does. With this, help() and inspect take it for one. */
static PyObject *bind(PyObject *self, PyObject *instance, PyObject *owner)
{
    (void)owner;
    if (!instance)
        return Py_NewRef(self);
    PyObject *types = PyImport_ImportModule("types");
    PyObject *bound = types ? PyObject_CallMethod(types, "MethodType", "OO", self, instance) : NULL;
    Py_XDECREF(types);
    return bound;
}

static PyMethodDef methods[] = {{"__reduce__", name_of, METH_NOARGS, NULL}, {NULL, NULL, 0, NULL}};

static PyMemberDef members[] = {
    {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, dict), READONLY, NULL},
    {NULL, 0, 0, 0, NULL}};

static PyType_Slot slots[] = {{Py_tp_new, create},      {Py_tp_call, call},
                              {Py_tp_descr_get, bind},  {Py_tp_methods, methods},
                              {Py_tp_members, members}, {0, NULL}};

PyType_Spec shortcut_spec = {"upsweep._core.Shortcut", sizeof(Shortcut), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_METHOD_DESCRIPTOR, slots};
