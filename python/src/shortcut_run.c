/* Follows a route: makes its arrays in the quickest way that their library allows, and runs it. */
#include "shortcut.h"

#include <stdlib.h>

/* Up to this size, aligning by hand is quicker than an aligned allocation. */
enum { ALIGNMENT = 64, SMALL_BYTES = 1 << 16 };

/* A result on the CPU, whose items follow in the same allocation. */
typedef struct host_result {
    DLManagedTensorVersioned managed;
    int64_t lengths[MOST_AXES], strides[MOST_AXES];
} host_result;

static void delete_host_result(DLManagedTensorVersioned *managed)
{
    if (managed->manager_ctx)
        ups_free(managed->manager_ctx, managed);
    else
        free(managed);
}

/* Handing memory over through DLPack's table is quicker than any call that makes a tensor. */
static void hand_over(const new_step *new, const int64_t *lengths, slot *result)
{
    const DLDataType dtype = dlpack_types[new->type];
    const size_t bytes = sizeof(host_result) + ALIGNMENT + result->size * (dtype.bits / 8);
    ups_device *device = bytes > SMALL_BYTES ? new->device : NULL;
    void *memory = device ? NULL : malloc(bytes);
    if (device ? ups_alloc(device, &memory, bytes) != UPS_OK : !memory)
        return;

    host_result *made = memory;
    result->address = (char *)(made + 1) + -(uintptr_t)(made + 1) % ALIGNMENT;
    int64_t stride = 1;
    for (int axis = new->ndim - 1; axis >= 0; axis--) {
        made->lengths[axis] = lengths[axis];
        made->strides[axis] = stride;
        stride *= lengths[axis];
    }
    made->managed = (DLManagedTensorVersioned){
        .version = {DLPACK_MAJOR_VERSION, 0},
        .manager_ctx = device,
        .deleter = delete_host_result,
        .dl_tensor =
            {result->address, {kDLCPU, 0}, new->ndim, dtype, made->lengths, made->strides, 0},
    };
    new->api->managed_tensor_to_py_object_no_sync(&made->managed, (void **)&result->object);
}

static void ask_library(const new_step *new, const int64_t *lengths, const slot *slots,
                        slot *result)
{
    PyObject *args =
        new->like < 0 ? PyTuple_New(new->ndim) : PyTuple_Pack(1, slots[new->like].object);
    for (int axis = 0; args && new->like < 0 && axis < new->ndim; axis++) {
        PyObject *length = PyLong_FromLongLong(lengths[axis]);
        if (!length || PyTuple_SetItem(args, axis, length) != 0)
            Py_CLEAR(args);
    }
    result->object = args ? PyObject_Call(new->make, args, NULL) : NULL;
    Py_XDECREF(args);
}

/* As in an Array, there is no address without items. */
static bool find_memory(const DLPackExchangeAPI *api, slot *array)
{
    DLTensor tensor;
    if (!array->object)
        return false;
    if (array->size == 0)
        array->address = NULL;
    else if (!api)
        array->address = ((numpy_array *)array->object)->data;
    else if (!array->address && api->dltensor_from_py_object_no_sync(array->object, &tensor) == 0)
        array->address = (void *)((uintptr_t)tensor.data + tensor.byte_offset);
    return array->size == 0 || array->address;
}

static bool make_array(const new_step *new, const slot *slots, slot *result)
{
    int64_t lengths[MOST_AXES] = {0};
    result->size = 1;
    for (int axis = 0; axis < new->ndim; axis++)
        if (!evaluate(&new->shape[axis], slots, &lengths[axis]) ||
            __builtin_mul_overflow(result->size, lengths[axis], &result->size) ||
            result->size > UPS_MAX_BYTES)
            return false;
    if (!new->api)
        result->object = numpy->new_array(numpy->array_type, Py_NewRef(new->make), new->ndim,
                                          lengths, NULL, NULL, 0, NULL);
    else if (new->make == Py_None)
        hand_over(new, lengths, result);
    else
        ask_library(new, lengths, slots, result);
    return find_memory(new->api, result);
}

static bool call(const call_step *how, const slot *slots, slot *result)
{
    result->object = PyObject_CallFunctionObjArgs(how->function, slots[how->slot].object, NULL);
    result->size = slots[how->slot].size;
    return how->copies ? find_memory(how->api, result) : result->object != NULL;
}

/* The guards have seen to it that no length is negative or overflows. */
static bool run(const run_step *how, const reading *read, slot *result)
{
    run_args args = how->constants;
    args.stream = read->stream;
    for (const struct variable *it = how->variables; it < how->variables + how->count; it++) {
        if (it->slot < 0) {
            evaluate(&it->length, read->slots, (int64_t *)&args.size[it->place]);
        } else {
            args.at[it->place] = read->slots[it->slot].address;
            args.size[it->place] = read->slots[it->slot].size;
        }
    }
    const bool succeeded = perform(how->call, &args);
    result->value = (int64_t)args.answer;
    return succeeded;
}

static bool take_step(const step *it, reading *read, slot *result)
{
    *result = (slot){0};
    switch (it->kind) {
    case NEW_STEP:
        return make_array(&it->new, read->slots, result);
    case RUN_STEP:
        return run(&it->run, read, result);
    default:
        return call(&it->call, read->slots, result);
    }
}

/* Arrays are made before any `out` is written, so the function can meet the problem and word it. */
static bool makes_array(const step *it)
{
    return it->kind == NEW_STEP || (it->kind == CALL_STEP && it->call.copies);
}

static PyObject *results_of(const route *way, const slot *slots)
{
    if (way->result_count == 1)
        return Py_NewRef(slots[way->results[0]].object);
    PyObject *results = PyTuple_New(way->result_count);
    for (int i = 0; results && i < way->result_count; i++)
        PyTuple_SetItem(results, i, Py_NewRef(slots[way->results[i]].object));
    return results;
}

/* A capture has plans of its own. The default stream cannot be in one. */
static bool is_captured(const route *way, ups_stream stream)
{
    uint64_t capture;
    return stream && (ups_stream_capture_id(way->device, stream, &capture) != UPS_OK || capture);
}

PyObject *follow(const route *way, reading *read, bool *declined)
{
    *declined = way->step_count == 0 || is_captured(way, read->stream);
    slot *made = read->slots + read->operand_count;
    bool succeeded = !*declined;
    int taken = 0;
    for (; succeeded && taken < way->step_count; taken++)
        succeeded = take_step(&way->steps[taken], read, &made[taken]);
    *declined = *declined || (!succeeded && makes_array(&way->steps[taken - 1]));
    PyObject *results = succeeded ? results_of(way, read->slots) : NULL;
    while (taken-- > 0)
        Py_XDECREF(made[taken].object);
    return results;
}
