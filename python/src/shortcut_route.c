/* Turns the tuples of Tape.route into a route. */
#include "shortcut.h"

#include <stdlib.h>

typedef int item_parser(PyObject *item, void *parsed);

/* Parses a tuple into an array, whose items have `bytes` each. */
static bool parse_each(PyObject *tuple, item_parser *parse, void *array, size_t bytes, int most,
                       int *count)
{
    *count = (int)PyTuple_Size(tuple);
    for (int i = 0; i < *count && *count <= most; i++)
        if (!parse(PyTuple_GetItem(tuple, i), (char *)array + (size_t)i * bytes))
            return false;
    return *count >= 0 && *count <= most;
}

#define PARSE_EACH(tuple, parse, array, most, count)                                               \
    parse_each(tuple, parse, array, sizeof *(array), most, count)

static int parse_slot(PyObject *item, void *parsed)
{
    return PyArg_Parse(item, "i", parsed);
}

static int parse_term(PyObject *item, void *parsed)
{
    struct term *term = parsed;
    return PyArg_ParseTuple(item, "iL", &term->slot, &term->factor);
}

static int parse_sum(PyObject *item, void *parsed)
{
    sum *length = parsed;
    PyObject *terms;
    return PyArg_ParseTuple(item, "LO", &length->constant, &terms) &&
           PARSE_EACH(terms, parse_term, length->terms, MOST_TERMS, &length->count);
}

static int parse_variable(PyObject *item, void *parsed)
{
    struct variable *it = parsed;
    return PyArg_ParseTuple(item, "iiO&", &it->place, &it->slot, parse_sum, &it->length);
}

static int parse_object(PyObject *item, void *parsed)
{
    *(PyObject **)parsed = item;
    return true;
}

/* None stands for NumPy. */
static int parse_table(PyObject *item, void *parsed)
{
    const DLPackExchangeAPI **api = parsed;
    *api = item == Py_None ? NULL : exchange_api(item);
    return *api || (item == Py_None && numpy);
}

static bool parse_new_step(PyObject *fields, new_step *new)
{
    PyObject *shape;
    return PyArg_ParseTuple(fields, "O&OiO&iO", parse_table, &new->api, &new->make, &new->like,
                            parse_device, &new->device, &new->type, &shape) &&
           PARSE_EACH(shape, parse_sum, new->shape, MOST_AXES, &new->ndim);
}

static bool parse_run_step(PyObject *fields, run_step *run)
{
    enum { MOST_ARGS = 2 + MOST_RUN_ARGS };
    PyObject *entry;
    PyObject *constants;
    PyObject *variables;
    PyObject *args[MOST_ARGS];
    int given;
    if (!PyArg_ParseTuple(fields, "O!OO", &PyCapsule_Type, &entry, &constants, &variables))
        return false;
    run->call = ((const function *)PyCapsule_GetPointer(entry, NULL))->run;
    return parse_each(constants, parse_object, (void *)args, sizeof(PyObject *), MOST_ARGS,
                      &given) &&
           parse_run(args, given, &run->constants) &&
           PARSE_EACH(variables, parse_variable, run->variables, MOST_RUN_ARGS, &run->count);
}

static int parse_step(PyObject *item, void *parsed)
{
    step *it = parsed;
    PyObject *fields;
    if (!PyArg_ParseTuple(item, "iO", &it->kind, &fields))
        return false;
    if (it->kind == CALL_STEP)
        return PyArg_ParseTuple(fields, "Oi|pO&", &it->call.function, &it->call.slot,
                                &it->call.copies, parse_table, &it->call.api);
    return it->kind == NEW_STEP ? parse_new_step(fields, &it->new)
                                : parse_run_step(fields, &it->run);
}

/* Steps that are beyond a limit here are left to the function. */
static bool parse_route(route *way, int operands)
{
    int traced;
    PyObject *guards;
    PyObject *steps;
    PyObject *results;
    PyObject *kept;
    if (!PyArg_ParseTuple(way->learned, "iO&O!O!OO", &traced, parse_device, &way->device,
                          &PyTuple_Type, &guards, &PyTuple_Type, &steps, &results, &kept))
        return false;
    way->guards = calloc((size_t)PyTuple_Size(guards) + 1, sizeof *way->guards);
    way->steps = calloc((size_t)PyTuple_Size(steps) + 1, sizeof *way->steps);
    if (!way->guards || !way->steps)
        return false;
    if (!PARSE_EACH(guards, parse_sum, way->guards, INT_MAX, &way->guard_count))
        way->guard_count = 0;
    else if (traced == operands &&
             PARSE_EACH(steps, parse_step, way->steps, MOST_SLOTS - operands, &way->step_count) &&
             PARSE_EACH(results, parse_slot, way->results, MOST_SLOTS, &way->result_count))
        return true;
    PyErr_Clear();
    way->step_count = 0;
    return true;
}

static void free_route(route *way)
{
    for (int i = 0; i < way->part_count; i++)
        Py_XDECREF(way->parts[i].object);
    Py_XDECREF(way->learned);
    free(way->parts);
    free(way->guards);
    free(way->steps);
    free(way);
}

static void delete_capsule(PyObject *capsule)
{
    free_route(PyCapsule_GetPointer(capsule, NULL));
}

PyObject *new_route(const reading *read, PyObject *learned)
{
    route *way = calloc(1, sizeof *way);
    if (!way)
        return NULL;
    way->hash = read->hash;
    way->learned = Py_XNewRef(learned);
    way->parts = calloc((size_t)read->part_count, sizeof *way->parts);
    for (; way->parts && way->part_count < read->part_count; way->part_count++) {
        way->parts[way->part_count] = read->parts[way->part_count];
        Py_XINCREF(way->parts[way->part_count].object);
    }
    const bool is_whole = way->parts && (!learned || parse_route(way, read->operand_count));
    PyObject *capsule = is_whole ? PyCapsule_New(way, NULL, delete_capsule) : NULL;
    if (!capsule)
        free_route(way);
    return capsule;
}
