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

typedef ups_status table_call(const run_args *run);

static PyObject *call_table(table_call *call, PyObject *const *args, Py_ssize_t given)
{
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, call(&run));
    return none_or_raise(status);
}

static ups_status insert(const run_args *run)
{
    enum { REPLACES, OVERWRITES, KEYS, VALUES, COUNT_AT, WORKSPACE };
    return ups_hash_insert_with(run->plan,
                                &(ups_hash_batch){.keys = run->at[KEYS],
                                                  .values = run->at[VALUES],
                                                  .count = run->size[KEYS],
                                                  .stream = run->stream,
                                                  .replaces = run->size[REPLACES],
                                                  .overwrites = run->size[OVERWRITES],
                                                  .count_at = run->at[COUNT_AT],
                                                  .workspace = workspace_at(run, WORKSPACE)});
}

static ups_status find(const run_args *run)
{
    enum { KEYS, FOUND, VALUES, MISSING, COUNT_AT };
    return ups_hash_find_with(run->plan, &(ups_hash_query){.found = run->at[FOUND],
                                                           .values = run->at[VALUES],
                                                           .keys = run->at[KEYS],
                                                           .count = run->size[KEYS],
                                                           .stream = run->stream,
                                                           .missing = run->at[MISSING],
                                                           .count_at = run->at[COUNT_AT]});
}

static ups_status erase(const run_args *run)
{
    return ups_hash_erase(run->plan, run->at[0], run->size[0], run->stream);
}

static ups_status reserve(const run_args *run)
{
    return ups_hash_reserve(run->plan, run->size[0], run->stream);
}

static ups_status items(const run_args *run)
{
    return ups_hash_items(run->plan, run->at[0], run->at[1], run->size[0], run->stream);
}

#define TABLE_FUNCTION(name)                                                                       \
    static PyObject *hash_##name(PyObject *module, PyObject *const *args, Py_ssize_t given)        \
    {                                                                                              \
        (void)module;                                                                              \
        return call_table(name, args, given);                                                      \
    }

TABLE_FUNCTION(insert)
TABLE_FUNCTION(find)
TABLE_FUNCTION(erase)
TABLE_FUNCTION(reserve)
TABLE_FUNCTION(items)

/* Gives the keys, the capacity or a multi-value table's pairs, as it is asked with 0, 1 or 2. */
static PyObject *hash_size(PyObject *module, PyObject *const *args, Py_ssize_t given)
{
    (void)module;
    enum { KEYS, CAPACITY, PAIRS, SIZES };
    run_args run;
    if (!parse_run(args, given, &run))
        return NULL;
    const size_t asked = run.size[0] % SIZES;
    size_t sizes[SIZES];
    const void *values;
    ups_status status;
    WITHOUT_GIL(status, asked == PAIRS
                            ? ups_hash_values(run.plan, &values, &sizes[PAIRS])
                            : ups_hash_size(run.plan, &sizes[KEYS], &sizes[CAPACITY], run.stream));
    return status == UPS_OK ? PyLong_FromSize_t(sizes[asked]) : none_or_raise(status);
}

PyMethodDef hash_functions[] = {
    FUNCTION(plan_hash, METH_VARARGS),     FUNCTION(hash_insert, METH_FASTCALL),
    FUNCTION(hash_find, METH_FASTCALL),    FUNCTION(hash_erase, METH_FASTCALL),
    FUNCTION(hash_reserve, METH_FASTCALL), FUNCTION(hash_items, METH_FASTCALL),
    FUNCTION(hash_size, METH_FASTCALL),    {NULL, NULL, 0, NULL},
};
