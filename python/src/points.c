#include "core.h"

/* Lists of parts and numbers come as bytes, or as None. */
static PyObject *plan_points(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_points_desc desc = {0};
    Py_ssize_t part_bytes;
    Py_ssize_t weight_bytes;
    Py_ssize_t period_bytes;
    int brute_force;
    if (!PyArg_ParseTuple(args, "O&iiiz#z#z#zzip", parse_device, &device, &desc.type,
                          &desc.dimensions, &desc.metric, &desc.parts, &part_bytes, &desc.weights,
                          &weight_bytes, &desc.periods, &period_bytes, &desc.distance, &desc.source,
                          &desc.id_type, &brute_force))
        return NULL;
    desc.part_count = (size_t)part_bytes / sizeof *desc.parts;
    desc.weight_count = (size_t)weight_bytes / sizeof *desc.weights;
    desc.brute_force = brute_force;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_points(&plan, device, &desc));
    return new_plan(plan, status);
}

static PyObject *number_or_raise(ups_status status, size_t number)
{
    return status == UPS_OK ? PyLong_FromSize_t(number) : none_or_raise(status);
}

static PyObject *points_reserve(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, ups_points_reserve(run.plan, run.size[0], run.stream));
    return none_or_raise(status);
}

static PyObject *points_insert(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { POINTS, COUNT };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    size_t first = 0;
    ups_status status;
    WITHOUT_GIL(status,
                ups_points_insert(run.plan, run.at[POINTS], run.size[COUNT], &first, run.stream));
    return number_or_raise(status, first);
}

static PyObject *points_remove(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { IDS, WAS_PRESENT };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, ups_points_remove_with(run.plan, run.at[WAS_PRESENT], run.at[IDS],
                                               run.size[IDS], run.stream));
    return none_or_raise(status);
}

static PyObject *points_read(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { IDS, COORDINATES, PRESENT };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, ups_points_read(run.plan, run.at[COORDINATES], run.at[PRESENT], run.at[IDS],
                                        run.size[IDS], run.stream));
    return none_or_raise(status);
}

static PyObject *points_clear(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, ups_points_clear(run.plan));
    return none_or_raise(status);
}

/* Of the points present if it is given a 1, and otherwise of the ids. */
static PyObject *points_size(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    size_t size = 0;
    ups_status status;
    WITHOUT_GIL(status, ups_points_size(run.plan, &size, run.size[0] ? &size : NULL, run.stream));
    return number_or_raise(status, size);
}

typedef ups_status asker(ups_plan points, const ups_result_block *block, const ups_query *query);

/* An exception, such as that of a Ctrl-C, stops the search. */
static ups_status report_progress(void *report, size_t done)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() == 0 && report != Py_None)
        Py_DecRef(PyObject_CallFunction(report, "n", (Py_ssize_t)done));
    const bool has_raised = PyErr_Occurred();
    PyGILState_Release(state);
    return has_raised ? UPS_ERROR_ARGUMENT : UPS_OK;
}

/* The last argument takes reports of progress, or is None. Gives the total of any offsets. */
static PyObject *run_query(asker *ask, PyObject *const *args, Py_ssize_t given)
{
    enum { QUERIES, COUNT, FLAGS, LIMIT, RADIUS, WEIGHTS, CLOUD_OFFSETS, QUERY_OFFSETS };
    enum { DISTANCES = QUERY_OFFSETS + 1, IDS, K, COUNTS, OFFSETS };
    enum { OF_SELF = 1, EXCLUDES_SELF = 2, UNORDERED = 4, COUNTED = 8 };
    run_args run;
    if (!parse_run(args, given - 1, &run))
        return NULL;
    const size_t flags = run.size[FLAGS];
    int64_t total = 0;
    const ups_result_block block = {.distances = run.at[DISTANCES],
                                    .ids = run.at[IDS],
                                    .counts = run.at[COUNTS],
                                    .offsets = run.at[OFFSETS],
                                    .room = flags & COUNTED ? run.size[IDS] : 0,
                                    .total = run.at[OFFSETS] && !(flags & COUNTED) ? &total : NULL};
    const ups_query query = {.queries = run.at[QUERIES],
                             .count = run.size[COUNT],
                             .k = run.size[K],
                             .radius = run.at[RADIUS],
                             .stream = run.stream,
                             .of_self = flags & OF_SELF,
                             .excludes_self = flags & EXCLUDES_SELF,
                             .unordered = flags & UNORDERED,
                             .counted = flags & COUNTED,
                             .limit = &run.size[LIMIT],
                             .weights = run.at[WEIGHTS],
                             .cloud_offsets = run.at[CLOUD_OFFSETS],
                             .query_offsets = run.at[QUERY_OFFSETS],
                             .clouds = run.size[CLOUD_OFFSETS] - !!run.at[CLOUD_OFFSETS],
                             .progress = report_progress,
                             .context = args[given - 1]};
    ups_status status;
    WITHOUT_GIL(status, ask(run.plan, &block, &query));
    return PyErr_Occurred() ? NULL : number_or_raise(status, (size_t)total);
}

static PyObject *points_nearest(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    return run_query(ups_points_nearest_with, args, given);
}

static PyObject *points_within(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    return run_query(ups_points_within, args, given);
}

static PyObject *points_distances(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    return run_query(ups_points_distances, args, given);
}

PyMethodDef points_functions[] = {
    FUNCTION(plan_points, METH_VARARGS),
    FUNCTION(points_reserve, METH_FASTCALL),
    FUNCTION(points_insert, METH_FASTCALL),
    FUNCTION(points_remove, METH_FASTCALL),
    FUNCTION(points_clear, METH_FASTCALL),
    FUNCTION(points_size, METH_FASTCALL),
    FUNCTION(points_nearest, METH_FASTCALL),
    FUNCTION(points_within, METH_FASTCALL),
    FUNCTION(points_distances, METH_FASTCALL),
    FUNCTION(points_read, METH_FASTCALL),
    {NULL, NULL, 0, NULL},
};
