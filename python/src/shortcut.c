/* The object that stands in for a function or a method, and finds each call's route. */
#include "shortcut.h"

enum { MOST_ROUTES = 64 };

typedef struct Shortcut {
    PyObject base;
    PyObject *dict;
    PyObject *function, *learn;
    PyObject *routes;      /* A list of capsules, for calls that have no owner. */
    PyObject *routes_name; /* Of an owner's list. */
    signature takes;
    Py_ssize_t latest; /* The place of the route that served last. */
} Shortcut;

/* It wraps a function for the life of the process, so it has no need of tp_dealloc. */
static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    Shortcut *self = (Shortcut *)PyType_GenericAlloc(type, 0);
    if (!self ||
        !PyArg_ParseTuple(args, "OOO!UO!O!p", &self->function, &self->learn, &PyList_Type,
                          &self->routes, &self->routes_name, &PyTuple_Type, &self->takes.positional,
                          &PyFrozenSet_Type, &self->takes.fixed, &self->takes.is_method)) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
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

static PyObject *add_route(PyObject *routes, const reading *read, PyObject *learned)
{
    PyObject *capsule = new_route(read, learned);
    if (PyList_Size(routes) >= MOST_ROUTES)
        PyList_SetSlice(routes, 0, MOST_ROUTES / 2, NULL);
    if (capsule && PyList_Append(routes, capsule) != 0)
        Py_CLEAR(capsule);
    return capsule;
}

static PyObject *learn_route(const Shortcut *self, PyObject *routes, const reading *read,
                             PyObject *args, PyObject *keywords)
{
    PyObject *learned = PyObject_Call(self->learn, args, keywords);
    PyObject *capsule = learned && learned != Py_None ? add_route(routes, read, learned) : NULL;
    Py_XDECREF(learned);
    if (capsule && !passes_guards(PyCapsule_GetPointer(capsule, NULL), read))
        Py_CLEAR(capsule);
    return capsule;
}

/* Whatever went wrong on the way here, the function meets it too, and words it. */
static PyObject *call_function(const Shortcut *self, PyObject *args, PyObject *keywords)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
        return NULL;
    PyErr_Clear();
    return PyObject_Call(self->function, args, keywords);
}

/* A trace takes as long as many calls, so the first good call with a key only notes that. */
static PyObject *call_among(Shortcut *self, PyObject *routes, reading *read, PyObject *args,
                            PyObject *keywords)
{
    bool is_seen = false;
    PyObject *capsule = find_route(self, routes, read, &is_seen);
    if (!capsule && is_seen && !PyErr_Occurred())
        capsule = learn_route(self, routes, read, args, keywords);
    bool declined = true;
    PyObject *result =
        capsule ? follow(PyCapsule_GetPointer(capsule, NULL), read, &declined) : NULL;
    Py_XDECREF(capsule);
    if (declined)
        result = call_function(self, args, keywords);
    if (result && !is_seen) {
        Py_XDECREF(add_route(routes, read, NULL));
        PyErr_Clear();
    }
    return result;
}

static PyObject *call(PyObject *object, PyObject *args, PyObject *keywords)
{
    Shortcut *self = (Shortcut *)object;
    reading read;
    if (!read_call(&read, object, &self->takes, args, keywords))
        return call_function(self, args, keywords);
    PyObject *routes =
        read.owner ? PyObject_GetAttr(read.owner, self->routes_name) : Py_NewRef(self->routes);
    PyObject *result = routes ? call_among(self, routes, &read, args, keywords)
                              : call_function(self, args, keywords);
    Py_XDECREF(routes);
    return result;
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
