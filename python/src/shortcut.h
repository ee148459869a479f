/*
 * Shortcuts repeat a plain call without running any Python, which would take longer than a thousand
 * items do. A call is read into operands, and a key of all else about it. Python stays the only
 * judge of what it means: it gives a route for each key, and anything unusual goes to the function.
 */
#ifndef UPS_PYTHON_SHORTCUT_H
#define UPS_PYTHON_SHORTCUT_H

#include "core.h"

enum { MOST_KEY_PARTS = 64, MOST_AXES = 8 };

/* How one function's arguments are read. */
typedef struct signature {
    PyObject *readers;    /* For each array class: None for buffers, or DLPack's table. */
    PyObject *positional; /* The names of the parameters that may go unnamed. */
    PyObject *settings;   /* The names whose values a route may depend on. Others are operands. */
    PyObject *requires_grad, *is_neg;
    PyObject *latest_key;
} signature;

/* One call's arguments. It owns the arrays and the parts of the key. */
typedef struct reading {
    const Array *model; /* The first operand with a shape. The result is of its kind. */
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

/* Gives the call's key, or NULL if it is unusual. Either way the reading must be released. */
PyObject *read_call(reading *read, signature *of, PyObject *args, PyObject *keywords);
void release_reading(reading *read);

/* It lasts only as long as the caller holds `array`. */
Array *read_array(PyObject *array, PyObject *reader);

/* Whether its memory can be used as it lies. */
bool is_usual(const signature *of, PyObject *reader, const Array *array);

/* In a route's shape, a length that each call has its own of. _shortcuts.py describes them. */
enum {
    SIZE = -1,
    LENGTH = -2,
    SECOND_LENGTH = -3,
    SEGMENTS = -4,
    GIVEN = -5,
    FOUND = -6,
    BOTH = -7
};

typedef struct result_shape {
    int ndim;
    int64_t lengths[MOST_AXES];
} result_shape;

typedef struct trip trip;
typedef ups_status job(const trip *on);

/* A Route of _shortcuts.py, which holds the objects. */
typedef struct route {
    job *run;
    ups_plan plan, clearing;
    ups_device *device;
    size_t components, capacity;
    ups_grid grid;
    int checks;
    int type;
    result_shape shape;
    PyObject *make, *dtype;
    size_t k;
    struct route *indices; /* Or NULL. It lies right after this one. */
} route;

/* Raises ValueError if there is none. */
job *job_named(const char *name);

/* Gives the result. If the call needs the function after all, it gives NULL and sets `declined`. */
PyObject *follow(const route *way, const reading *read, bool *declined);

PyObject *new_result(const route *way, const reading *read, const result_shape *shape,
                     void **address);

#endif
