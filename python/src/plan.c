/* What all plans share. The Python side has checked the arrays' types and sizes. */
#include "core.h"

static void dealloc(PyObject *self)
{
    PyThreadState *saved = PyEval_SaveThread();
    ups_plan_destroy(plan_of(self));
    PyEval_RestoreThread(saved);
    free_object(self);
}

PyObject *new_plan(ups_plan plan, ups_status status)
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

bool parse_run(PyObject *const *args, Py_ssize_t given, run_args *run)
{
    enum { PLAN, STREAM, FIRST };
    if (given < FIRST || given > FIRST + MOST_RUN_ARGS || Py_TYPE(args[PLAN]) != plan_type) {
        PyErr_SetString(PyExc_TypeError, "a run takes a Plan, a stream and its arguments");
        return false;
    }
    *run = (run_args){.plan = plan_of(args[PLAN]), .stream = PyLong_AsVoidPtr(args[STREAM])};
    for (Py_ssize_t i = 0; FIRST + i < given; i++) {
        PyObject *argument = args[FIRST + i];
        if (Py_TYPE(argument) == array_type) {
            run->at[i] = ((const Array *)argument)->address;
            run->size[i] = (size_t)((const Array *)argument)->size;
        } else if (argument != Py_None) {
            run->size[i] = PyLong_AsSize_t(argument);
        }
    }
    return !PyErr_Occurred();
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
    {"check", check, METH_O, NULL},
    {"workspace_size", workspace_size, METH_O, NULL},
    {"describe", describe, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec plan_spec = {"upsweep._core.Plan", sizeof(Plan), 0,
                         Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
