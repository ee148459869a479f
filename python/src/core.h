/* upsweep._core: the C API as Python objects. What a call means is decided in Python. */
#ifndef UPS_PYTHON_CORE_H
#define UPS_PYTHON_CORE_H

#include <Python.h>
#include <structmember.h>

#include "dlpack.h"

#include <upsweep.h>

/* Item types: 0 for one that Upsweep lacks, a ups_type, or this. */
enum { TYPE_BOOL = UPS_STRUCT + 1 };
enum { ON_CPU = -1, ELSEWHERE = -2 };

/* Some array's memory, which is kept alive as long as this is. */
typedef struct Array {
    PyObject base;
    PyObject *owner;
    Py_buffer buffer;
    DLManagedTensor *legacy;
    DLManagedTensorVersioned *versioned;

    void *address;
    PyObject *shape;
    Py_ssize_t size, itemsize;
    int type;
    int gpu;    /* An ordinal, or ON_CPU. */
    char plain; /* Of a known type, compact, aligned and in native byte order. */
    char writable;
    size_t stream;
} Array;

typedef struct Device {
    PyObject base;
    ups_device *device;
} Device;

typedef struct Plan {
    PyObject base;
    ups_plan plan;
} Plan;

extern PyType_Spec array_spec, device_spec, plan_spec, shortcut_spec;
extern PyTypeObject *array_type, *device_type, *plan_type;

/* Raises the exception that stands for a failed status, and returns NULL; else returns None. */
PyObject *none_or_raise(ups_status status);

/* Evaluates a call to the library with the GIL released. */
#define WITHOUT_GIL(status, call)                                                                  \
    do {                                                                                           \
        PyThreadState *saved = PyEval_SaveThread();                                                \
        (status) = (call);                                                                         \
        PyEval_RestoreThread(saved);                                                               \
    } while (0)

/* The end of every tp_dealloc. */
void free_object(PyObject *self);

extern const DLDataType dlpack_types[TYPE_BOOL + 1];

/* The table of our major version in a library's capsule, or NULL. */
const DLPackExchangeAPI *exchange_api(PyObject *capsule);

/* The item type for a DLPack one. */
int type_of(DLDataType wanted);

/* A GPU's ordinal, ON_CPU or ELSEWHERE. */
int gpu_of(DLDevice device);

/* Strides, if any, count items of `step` each. */
bool is_compact(int ndim, const int64_t *shape, const int64_t *strides, int64_t step);

/* Gives the number of dimensions in a tuple, or -1 with an exception. */
enum { MOST_DIMENSIONS = 64 };
int read_shape(PyObject *shape, int64_t *lengths);

/* An Array is begun empty, and then completed or discarded. Discarding gives NULL. */
Array *new_array(PyObject *owner);
PyObject *with_tensor(Array *self, const DLTensor *tensor, uint64_t flags);
PyObject *discard(Array *self);

PyObject *array_from_buffer(PyObject *module, PyObject *owner);
PyObject *array_from_capsule(PyObject *module, PyObject *args);
PyObject *array_from_exchange(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *array_allocate(PyObject *device, PyObject *args);
PyObject *array_share(PyObject *object, PyObject *args, PyObject *keywords);

/* For "O&": gives the ups_device of a Device. */
int parse_device(PyObject *object, void *device);

/* The Plan that a planning call made, or else its exception. */
PyObject *new_plan(ups_plan plan, ups_status status);

static inline ups_plan plan_of(PyObject *plan)
{
    return ((Plan *)plan)->plan;
}

/*
 * A run is a call on a plan, made without the GIL. Python gives it a Plan, a stream, and then
 * Arrays, counts, Plans, functions, and Nones, which read as zeros.
 */
enum { MOST_RUN_ARGS = 4 + UPS_MAX_OPERANDS };
typedef struct run_args {
    ups_plan plan;
    ups_stream stream;
    int given;
    void *at[MOST_RUN_ARGS];    /* An Array's address, or the function. */
    size_t size[MOST_RUN_ARGS]; /* The count, an Array's size, or a Plan's handle. */
    size_t answer;              /* Python gets it back. */
} run_args;

typedef ups_status runner(run_args *run);

bool parse_run(PyObject *const *args, Py_ssize_t given, run_args *run);

/* False once it, or a function that it called, has raised. */
bool perform(runner *call, run_args *run);

static inline ups_workspace workspace_at(const run_args *run, int place)
{
    return (ups_workspace){run->at[place], run->size[place], NULL};
}

/* Where a number goes: to an Array, nowhere for None, or for True to the answer. */
static inline uint64_t *number_at(run_args *run, int place)
{
    return run->at[place] || !run->size[place] ? run->at[place] : &run->answer;
}

/* A family's file lists the functions that make its plans, and its runs. */
typedef struct function {
    PyMethodDef method;
    runner *run;
} function;

/* The method of every run. `entry` is a capsule of its `function`. */
PyObject *call_run(PyObject *entry, PyObject *const *args, Py_ssize_t given);

// clang-format off
#define FUNCTION(name, flags) {#name, (PyCFunction)(void (*)(void))(name), flags, NULL}
#define CALL(name, flags) {FUNCTION(name, flags), NULL}
#define RUN(name) {{#name, (PyCFunction)(void (*)(void))call_run, METH_FASTCALL, NULL}, name}
#define NO_MORE {{NULL, NULL, 0, NULL}, NULL}
// clang-format on
extern function plan_functions[], scan_reduce_functions[], map_functions[], histogram_functions[],
    gather_functions[], search_functions[], select_functions[], sort_functions[], topk_functions[],
    merge_functions[], multisplit_functions[], points_functions[], sparse_functions[],
    tridiagonal_functions[], hash_functions[], list_functions[], random_functions[],
    text_functions[], matrix_functions[];

#endif
