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

static ups_status points_reserve(run_args *run)
{
    return ups_points_reserve(run->plan, run->size[0], run->stream);
}

static ups_status points_insert(run_args *run)
{
    enum { POINTS, COUNT };
    return ups_points_insert(run->plan, run->at[POINTS], run->size[COUNT], &run->answer,
                             run->stream);
}

static ups_status points_remove(run_args *run)
{
    enum { IDS, WAS_PRESENT };
    return ups_points_remove_with(run->plan, run->at[WAS_PRESENT], run->at[IDS], run->size[IDS],
                                  run->stream);
}

static ups_status points_read(run_args *run)
{
    enum { IDS, COORDINATES, PRESENT };
    return ups_points_read(run->plan, run->at[COORDINATES], run->at[PRESENT], run->at[IDS],
                           run->size[IDS], run->stream);
}

static ups_status points_clear(run_args *run)
{
    return ups_points_clear(run->plan);
}

static ups_status points_ids(run_args *run)
{
    return ups_points_size(run->plan, &run->answer, NULL, run->stream);
}

static ups_status points_present(run_args *run)
{
    return ups_points_size(run->plan, NULL, &run->answer, run->stream);
}

typedef ups_status asker(ups_plan points, const ups_result_block *block,
                         const ups_points_query *query);

/* An exception, such as that of a Ctrl-C, stops the search. */
static ups_status report_progress(void *report, size_t done)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() == 0 && report)
        Py_DecRef(PyObject_CallFunction(report, "n", (Py_ssize_t)done));
    const bool has_raised = PyErr_Occurred();
    PyGILState_Release(state);
    return has_raised ? UPS_ERROR_ARGUMENT : UPS_OK;
}

/* Answers with the total of any offsets. */
static ups_status run_query(asker *ask, run_args *run)
{
    enum { REPORT, QUERIES, COUNT, FLAGS, LIMIT, RADIUS, WEIGHTS, CLOUD_OFFSETS, QUERY_OFFSETS };
    enum { DISTANCES = QUERY_OFFSETS + 1, IDS, K, COUNTS, OFFSETS };
    enum { IN_RADIUS = OFFSETS + 1 };
    enum { OF_SELF = 1, EXCLUDES_SELF = 2, UNORDERED = 4, COUNTED = 8 };
    const size_t flags = run->size[FLAGS];
    int64_t total = 0;
    const ups_result_block block = {.distances = run->at[DISTANCES],
                                    .ids = run->at[IDS],
                                    .counts = run->at[COUNTS],
                                    .in_radius = run->at[IN_RADIUS],
                                    .offsets = run->at[OFFSETS],
                                    .room = flags & COUNTED ? run->size[IDS] : 0,
                                    .total =
                                        run->at[OFFSETS] && !(flags & COUNTED) ? &total : NULL};
    const ups_points_query query = {.queries = run->at[QUERIES],
                                    .count = run->size[COUNT],
                                    .k = run->size[K],
                                    .radius = run->at[RADIUS],
                                    .stream = run->stream,
                                    .of_self = flags & OF_SELF,
                                    .excludes_self = flags & EXCLUDES_SELF,
                                    .unordered = flags & UNORDERED,
                                    .counted = flags & COUNTED,
                                    .limit = &run->size[LIMIT],
                                    .weights = run->at[WEIGHTS],
                                    .cloud_offsets = run->at[CLOUD_OFFSETS],
                                    .query_offsets = run->at[QUERY_OFFSETS],
                                    .clouds = run->size[CLOUD_OFFSETS] - !!run->at[CLOUD_OFFSETS],
                                    .progress = report_progress,
                                    .context = run->at[REPORT]};
    const ups_status status = ask(run->plan, &block, &query);
    run->answer = (size_t)total;
    return status;
}

static ups_status points_nearest(run_args *run)
{
    return run_query(ups_points_nearest_with, run);
}

static ups_status points_within(run_args *run)
{
    return run_query(ups_points_within, run);
}

static ups_status points_distances(run_args *run)
{
    return run_query(ups_points_distances, run);
}

function points_functions[] = {
    CALL(plan_points, METH_VARARGS),
    RUN(points_reserve),
    RUN(points_insert),
    RUN(points_remove),
    RUN(points_clear),
    RUN(points_ids),
    RUN(points_present),
    RUN(points_nearest),
    RUN(points_within),
    RUN(points_distances),
    RUN(points_read),
    NO_MORE,
};
