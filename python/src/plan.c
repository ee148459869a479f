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

enum { PLAN, STREAM, FIRST };

bool parse_run(PyObject *const *args, Py_ssize_t given, run_args *run)
{
    if (given < FIRST || given > FIRST + MOST_RUN_ARGS || Py_TYPE(args[PLAN]) != plan_type) {
        PyErr_SetString(PyExc_TypeError, "a run takes a Plan, a stream and its arguments");
        return false;
    }
    *run = (run_args){plan_of(args[PLAN]), PyLong_AsVoidPtr(args[STREAM]),
                      .given = (int)(given - FIRST)};
    for (int i = 0; i < run->given; i++) {
        PyObject *argument = args[FIRST + i];
        if (argument == Py_None)
            continue;
        if (Py_TYPE(argument) == array_type) {
            run->at[i] = ((const Array *)argument)->address;
            run->size[i] = (size_t)((const Array *)argument)->size;
        } else if (Py_TYPE(argument) == plan_type) {
            run->size[i] = plan_of(argument);
        } else if (PyCallable_Check(argument)) {
            run->at[i] = argument;
        } else {
            run->size[i] = PyLong_AsSize_t(argument);
        }
    }
    return !PyErr_Occurred();
}

bool perform(runner *call, run_args *run)
{
    ups_status status;
    WITHOUT_GIL(status, call(run));
    if (status != UPS_OK && !PyErr_Occurred())
        none_or_raise(status);
    return status == UPS_OK;
}

/* While a shortcut learns a call, the stream is its Tape. */
static PyObject *record(PyObject *entry, PyObject *const *args, Py_ssize_t given)
{
    PyObject *rest = PyTuple_New(given - FIRST);
    for (Py_ssize_t i = FIRST; rest && i < given; i++)
        PyTuple_SetItem(rest, i - FIRST, Py_NewRef(args[i]));
    return PyObject_CallMethod(args[STREAM], "run", "OON", entry, args[PLAN], rest);
}

PyObject *call_run(PyObject *entry, PyObject *const *args, Py_ssize_t given)
{
    if (given >= FIRST && !PyLong_CheckExact(args[STREAM]))
        return record(entry, args, given);
    const function *listed = PyCapsule_GetPointer(entry, NULL);
    run_args run;
    const bool succeeded = parse_run(args, given, &run) && perform(listed->run, &run);
    return succeeded ? PyLong_FromSize_t(run.answer) : NULL;
}

static ups_status check(run_args *run)
{
    return ups_plan_check(run->plan, run->stream);
}

static ups_status workspace_size(run_args *run)
{
    return ups_plan_workspace_size(run->plan, run->size[0], &run->answer);
}

function plan_functions[] = {RUN(check), RUN(workspace_size), NO_MORE};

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
    {"describe", describe, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec plan_spec = {"upsweep._core.Plan", sizeof(Plan), 0,
                         Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
