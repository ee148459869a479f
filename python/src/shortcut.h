/*
 * Shortcuts repeat a call without running any Python, which would take longer than a thousand items
 * do. A call is read into operands, and a key of all else about it. When a key comes again, Python
 * traces the function (see _tape.py), and its steps become a route. So Python stays the only judge
 * of what a call means, and anything unusual goes to the function.
 */
#ifndef UPS_PYTHON_SHORTCUT_H
#define UPS_PYTHON_SHORTCUT_H

#include "core.h"
#include "ndarray.h"

enum { MOST_KEY_PARTS = 96, MOST_SLOTS = 32, MOST_AXES = 8, MOST_TERMS = 3 };

/* The key's parts match if their objects are the same, or for BY_VALUE equal. */
enum { BY_VALUE = INT32_MIN };
typedef struct key_part {
    PyObject *object;
    int64_t number;
} key_part;

/* An operand, or what a step has given. */
typedef struct slot {
    PyObject *object;
    void *address;
    size_t size;
    int64_t value; /* An array's first length, a number's bits, or a run's answer. */
} slot;

/* One call's arguments, which it only borrows. */
typedef struct reading {
    int part_count, operand_count;
    uint64_t hash; /* Of the key, but for its parts BY_VALUE. */
    bool has_array;
    ups_stream stream;
    PyObject *owner; /* Of the routes: a method's object or a ups.Plan. Or NULL. */
    key_part parts[MOST_KEY_PARTS];
    slot slots[MOST_SLOTS]; /* The operands, and then one for each step. */
} reading;

/* A length: a constant, plus multiples of some slots' values. */
typedef struct sum {
    int64_t constant;
    int count;
    struct term {
        int slot;
        int64_t factor;
    } terms[MOST_TERMS];
} sum;

/* Makes an array: with NumPy's table, by calling `make`, or else on the CPU for DLPack's table. */
typedef struct new_step {
    const DLPackExchangeAPI *api; /* NULL for NumPy. */
    PyObject *make;               /* NumPy's dtype, a function of the lengths, or None. */
    int like;                     /* A slot that `make` takes in place of the lengths, or -1. */
    ups_device *device;
    int type, ndim;
    sum shape[MOST_AXES];
} new_step;

typedef struct run_step {
    runner *call;
    run_args constants;
    int count;
    struct variable {
        int place;
        int slot; /* Of an array; or -1, for the length. */
        sum length;
    } variables[MOST_RUN_ARGS];
} run_step;

/* Calls a function on a slot's object. */
typedef struct call_step {
    PyObject *function;
    int slot;
    int copies; /* It gives a compact array with those values, for runs to use. */
    const DLPackExchangeAPI *api;
} call_step;

typedef struct step {
    enum { NEW_STEP, RUN_STEP, CALL_STEP } kind; /* As in _tape.py. */
    union {
        new_step new;
        run_step run;
        call_step call;
    };
} step;

/* Serves the calls that have its key, and for which none of its guards is negative. */
typedef struct route {
    uint64_t hash;
    int part_count, guard_count, step_count, result_count;
    key_part *parts;
    sum *guards;
    step *steps;       /* Without any, the function serves. */
    PyObject *learned; /* It holds the steps' objects. NULL if the key has only been seen. */
    ups_device *device;
    int results[MOST_SLOTS];
} route;

/* NumPy's table, or NULL if its ABI is too new. */
extern const numpy_api *numpy;

/* Takes _libraries.readers and NumPy's capsule. */
PyObject *prepare_shortcuts(PyObject *module, PyObject *args);

/* How one function's arguments are read. */
typedef struct signature {
    PyObject *positional; /* The names of the parameters that may go unnamed. */
    PyObject *fixed;      /* The names under which a number is part of the key. */
    int is_method;
} signature;

/* False if the call is unusual, perhaps with an exception. */
bool read_call(reading *read, PyObject *shortcut, const signature *of, PyObject *args,
               PyObject *keywords);

/* A capsule of the route, from what Tape.route gave, or from NULL. */
PyObject *new_route(const reading *read, PyObject *learned);

/* False on overflow. */
static inline bool evaluate(const sum *of, const slot *slots, int64_t *total)
{
    *total = of->constant;
    for (int i = 0; i < of->count; i++) {
        int64_t product;
        if (__builtin_mul_overflow(of->terms[i].factor, slots[of->terms[i].slot].value, &product) ||
            __builtin_add_overflow(*total, product, total))
            return false;
    }
    return true;
}

/* Gives the result. If the call needs the function after all, it gives NULL and sets `declined`. */
PyObject *follow(const route *way, reading *read, bool *declined);

#endif
