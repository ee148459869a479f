/* Follows a route: sizes the result, and runs the primitive. Python has judged the operands. */
#include "shortcut.h"

#include <string.h>

/* One call along a route. */
struct trip {
    const route *way;
    const reading *read;
    ups_plan plan;
    ups_stream stream;
    const void *in;
    size_t count;        /* Of the model's items. */
    const Array *second; /* The operand after it, or an empty array. */
    void *out;           /* NULL while the items to keep are only counted, into `found`. */
    void *indices;
    uint64_t *found;
    size_t length; /* The one in the result's shape that the route leaves open. */
};

static ups_status scan(const trip *on)
{
    return ups_scan(on->plan, on->out, on->in, on->count, on->stream);
}

static ups_status reduce(const trip *on)
{
    return ups_reduce(on->plan, on->out, on->in, on->count, on->stream);
}

/* The model's first length decides the grid's rows, or else its layers. */
static ups_status along_axis(const trip *on)
{
    ups_grid grid = on->way->grid;
    if (grid.rows == 0)
        grid.rows = on->count / grid.columns;
    else
        grid.layers = on->count / (grid.rows * grid.columns);
    return ups_segmented_with(
        on->plan, &(ups_segmented_args){on->out, on->in, .stream = on->stream, .grid = grid});
}

static ups_status by_offsets(const trip *on)
{
    return ups_segmented(on->plan, on->out, on->in, on->count, on->second->address,
                         (size_t)on->second->size - 1, on->stream);
}

static ups_status by_marks(const trip *on)
{
    return ups_segmented(on->plan, on->out, on->in, on->count, on->second->address, 0, on->stream);
}

static ups_status map(const trip *on)
{
    return ups_map(on->plan, on->out, on->read->operands, on->count, on->stream);
}

static ups_status histogram(const trip *on)
{
    const void *weights = on->second->address;
    return ups_histogram_with(on->plan, &(ups_histogram_args){on->out, on->in, on->count,
                                                              on->stream, .weights = weights});
}

static ups_status gather(const trip *on)
{
    return ups_gather(on->plan, on->out, on->in, on->count, on->second->address,
                      (size_t)on->second->size, on->stream);
}

static ups_status scatter(const trip *on)
{
    const size_t bytes = on->length * on->way->components * (size_t)on->read->model->itemsize;
    const ups_status status = clear_bytes(on->way->clearing, on->out, bytes, on->stream);
    return status != UPS_OK ? status
                            : ups_scatter(on->plan, on->out, on->length, on->in,
                                          on->second->address, on->count, on->stream);
}

static ups_status search(const trip *on)
{
    return ups_search(on->plan, on->out, on->in, on->count, on->second->address,
                      (size_t)on->second->size, on->stream);
}

static ups_status select_by(const trip *on, const void *flags)
{
    return ups_select_with(on->plan, &(ups_select_args){on->out, on->in, flags, on->count,
                                                        on->stream, on->found, .room = on->length});
}

static ups_status by_flags(const trip *on)
{
    return select_by(on, on->second->size ? on->second->address : on->in);
}

static ups_status by_predicate(const trip *on)
{
    return select_by(on, NULL);
}

static ups_status unique(const trip *on)
{
    return ups_unique_with(on->plan, &(ups_runs_args){on->out, NULL, on->in, on->count, on->stream,
                                                      on->found, .room = on->length});
}

/* The second operand, if any, is the offsets. */
static ups_status sort_into(const trip *on, void *keys, void *indices)
{
    const size_t offsets = (size_t)on->second->size;
    return ups_sort_with(on->plan, &(ups_sort_args){keys, on->in, on->count, on->stream, indices,
                                                    .offsets = on->second->address,
                                                    .segments = offsets ? offsets - 1 : 0,
                                                    .columns = on->way->grid.columns});
}

static ups_status sort(const trip *on)
{
    return sort_into(on, on->out, NULL);
}

static ups_status argsort(const trip *on)
{
    return sort_into(on, NULL, on->out);
}

static ups_status topk(const trip *on)
{
    const size_t columns = on->way->grid.columns;
    return ups_topk_with(on->plan,
                         &(ups_topk_args){on->out, on->indices, on->in,
                                          columns ? columns : on->count, on->way->k, on->stream,
                                          .rows = columns ? on->count / columns : 0});
}

static ups_status merge(const trip *on)
{
    return ups_merge(on->plan, on->out, on->in, on->count, on->second->address,
                     (size_t)on->second->size, on->stream);
}

job *job_named(const char *name)
{
    static const struct {
        const char *name;
        job *run;
    } jobs[] = {
        {"scan", scan},
        {"reduce", reduce},
        {"along_axis", along_axis},
        {"by_offsets", by_offsets},
        {"by_marks", by_marks},
        {"map", map},
        {"histogram", histogram},
        {"gather", gather},
        {"scatter", scatter},
        {"search", search},
        {"by_flags", by_flags},
        {"by_predicate", by_predicate},
        {"unique", unique},
        {"sort", sort},
        {"argsort", argsort},
        {"topk", topk},
        {"merge", merge},
    };
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        if (strcmp(name, jobs[i].name) == 0)
            return jobs[i].run;
    PyErr_Format(PyExc_ValueError, "no shortcut can run a %s", name);
    return NULL;
}

/* A larger run takes its scratch from the array library, and a capture has plans of its own. */
static bool plan_serves(const trip *on)
{
    const route *way = on->way;
    const bool has_offsets = way->run == by_offsets || way->run == sort || way->run == argsort;
    const size_t segments = has_offsets && on->second->size ? (size_t)on->second->size - 1 : 0;
    const size_t merged = way->run == merge ? (size_t)on->second->size : 0;
    uint64_t capture = 0;
    return on->count + segments + merged <= way->capacity &&
           (on->read->model->gpu == ON_CPU ||
            (ups_stream_capture_id(way->device, on->stream, &capture) == UPS_OK && capture == 0));
}

static ups_status run_and_check(const trip *on)
{
    const ups_status status = on->way->run(on);
    return status == UPS_OK && on->way->checks ? ups_plan_check(on->plan, on->stream) : status;
}

static int64_t open_length(const trip *on, int64_t which, uint64_t found)
{
    switch (which) {
    case SIZE:
        return on->read->model->size;
    case LENGTH:
        return on->read->model->length;
    case SECOND_LENGTH:
        return on->second->length;
    case SEGMENTS:
        return on->second->length - 1;
    case BOTH:
        return on->read->model->length + on->second->length;
    case GIVEN:
        return on->read->numbers[on->read->operand_count - 1].integer;
    default:
        return (int64_t)found;
    }
}

/* False for a length that the caller gave as negative. */
static bool complete_shape(trip *on, result_shape *shape, uint64_t found)
{
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (shape->lengths[axis] < 0) {
            shape->lengths[axis] = open_length(on, shape->lengths[axis], found);
            on->length = (size_t)shape->lengths[axis];
            return shape->lengths[axis] >= 0;
        }
    }
    return true;
}

/* NumPy gives a scalar where others give an array of no dimensions. */
static PyObject *finished(PyObject *array, const reading *read, const result_shape *shape)
{
    if (shape->ndim > 0 || read->reader != Py_None)
        return array;
    PyObject *whole = PyTuple_New(0);
    PyObject *scalar = whole ? PyObject_GetItem(array, whole) : NULL;
    Py_XDECREF(whole);
    Py_DECREF(array);
    return scalar;
}

PyObject *follow(const route *way, const reading *read, bool *declined)
{
    static const Array none;
    const bool has_second = read->operand_count > 1 && read->arrays[1];
    trip on = {.way = way,
               .read = read,
               .plan = way->plan,
               .stream = (ups_stream)read->model->stream,
               .in = read->model->address,
               .count = (size_t)read->model->size / way->components,
               .second = has_second ? read->arrays[1] : &none};
    *declined = !plan_serves(&on);
    if (*declined)
        return NULL;

    result_shape shape = way->shape;
    const bool counts_first = shape.ndim > 0 && shape.lengths[0] == FOUND;
    ups_status status = UPS_OK;
    uint64_t found = 0;
    if (counts_first) {
        trip counting = on;
        counting.found = &found;
        WITHOUT_GIL(status, way->run(&counting));
        if (status != UPS_OK)
            return none_or_raise(status);
    }

    PyObject *result =
        complete_shape(&on, &shape, found) ? new_result(way, read, &shape, &on.out) : NULL;
    *declined = !result;
    if (!result || (counts_first && found == 0))
        return result;
    PyObject *indices = way->indices ? new_result(way->indices, read, &shape, &on.indices) : NULL;
    *declined = way->indices && !indices;
    if (!*declined)
        WITHOUT_GIL(status, run_and_check(&on));
    if (*declined || status != UPS_OK) {
        Py_DECREF(result);
        Py_XDECREF(indices);
        return *declined ? NULL : none_or_raise(status);
    }
    result = finished(result, read, &shape);
    return indices ? Py_BuildValue("NN", result, finished(indices, read, &shape)) : result;
}
