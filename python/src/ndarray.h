/* The parts of NumPy's ABI, which its versions 1 and 2 share, that shortcuts use. */
#ifndef UPS_PYTHON_NDARRAY_H
#define UPS_PYTHON_NDARRAY_H

#include <Python.h>

enum { NUMPY_NEWEST_ABI = 2 };
enum { NUMPY_C_CONTIGUOUS = 0x1, NUMPY_WRITEABLE = 0x400 };

/* The start of a dtype. */
typedef struct numpy_dtype {
    PyObject base;
    PyTypeObject *scalar_type;
    char kind, letter, byte_order, flags;
    int number;
} numpy_dtype;

/* The start of an array. */
typedef struct numpy_array {
    PyObject base;
    char *data;
    int ndim;
    Py_ssize_t *shape, *strides;
    PyObject *owner;
    numpy_dtype *dtype;
    int flags; /* The top one marks a broadcast view, which is not to be written. */
} numpy_array;

/* The start of the table in the capsule `_ARRAY_API`. */
typedef struct numpy_api {
    unsigned (*version)(void); /* The major one is its top byte. */
    void *unused;
    PyTypeObject *array_type;
    void *others[91];
    /* Takes the reference to `dtype`. */
    PyObject *(*new_array)(PyTypeObject *type, PyObject *dtype, int ndim, const Py_ssize_t *shape,
                           const Py_ssize_t *strides, void *data, int flags, PyObject *model);
} numpy_api;

#endif
