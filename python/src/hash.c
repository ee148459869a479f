#include "core.h"

static PyObject *plan_hash(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_hash_desc desc = {.batch = 1}; /* A GPU's scratch comes from the array library. */
    Py_ssize_t capacity;
    int fixed;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "O&iiindpK", parse_device, &device, &desc.key_type,
                          &desc.value_type, &desc.kind, &capacity, &desc.load, &fixed, &seed))
        return NULL;
    desc.capacity = (size_t)capacity;
    desc.fixed = fixed;
    desc.seed = seed;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, ups_plan_hash(&plan, device, &desc));
    return new_plan(plan, status);
}

static ups_status hash_insert(run_args *run)
{
    enum { REPLACES, OVERWRITES, KEYS, VALUES, COUNT_AT, WORKSPACE };
    return ups_hash_insert_with(run->plan,
                                &(ups_hash_insert_args){.keys = run->at[KEYS],
                                                        .values = run->at[VALUES],
                                                        .count = run->size[KEYS],
                                                        .stream = run->stream,
                                                        .replaces = run->size[REPLACES],
                                                        .overwrites = run->size[OVERWRITES],
                                                        .count_at = run->at[COUNT_AT],
                                                        .workspace = workspace_at(run, WORKSPACE)});
}

static ups_status hash_find(run_args *run)
{
    enum { KEYS, FOUND, VALUES, MISSING, COUNT_AT, HIDDEN };
    return ups_hash_find_with(run->plan, &(ups_hash_find_args){.found = run->at[FOUND],
                                                               .values = run->at[VALUES],
                                                               .keys = run->at[KEYS],
                                                               .count = run->size[KEYS],
                                                               .stream = run->stream,
                                                               .missing = run->at[MISSING],
                                                               .count_at = run->at[COUNT_AT],
                                                               .hidden = run->at[HIDDEN]});
}

static ups_status hash_remove(run_args *run)
{
    return ups_hash_remove(run->plan, run->at[0], run->size[0], run->stream);
}

static ups_status hash_reserve(run_args *run)
{
    return ups_hash_reserve(run->plan, run->size[0], run->stream);
}

static ups_status hash_items(run_args *run)
{
    return ups_hash_items(run->plan, run->at[0], run->at[1], run->size[0], run->stream);
}

static ups_status hash_size(run_args *run)
{
    return ups_hash_size(run->plan, &run->answer, NULL, run->stream);
}

static ups_status hash_capacity(run_args *run)
{
    return ups_hash_size(run->plan, NULL, &run->answer, run->stream);
}

static ups_status hash_pairs(run_args *run)
{
    const void *values;
    return ups_hash_values(run->plan, &values, &run->answer);
}

function hash_functions[] = {
    CALL(plan_hash, METH_VARARGS),
    RUN(hash_insert),
    RUN(hash_find),
    RUN(hash_remove),
    RUN(hash_reserve),
    RUN(hash_items),
    RUN(hash_size),
    RUN(hash_capacity),
    RUN(hash_pairs),
    NO_MORE,
};
