/* Makes a shortcut's result, in the quickest way that its library allows. */
#include "shortcut.h"

/* A result on the CPU, with its description in the same allocation. */
typedef struct host_result {
    DLManagedTensorVersioned managed;
    int64_t lengths[MOST_AXES], strides[MOST_AXES];
    _Alignas(64) char items[];
} host_result;

static void delete_host_result(DLManagedTensorVersioned *managed)
{
    ups_free(managed->manager_ctx, managed);
}

/* Handing memory over through DLPack's table is quicker than any call that makes a tensor. */
static PyObject *allocate(const route *way, PyObject *reader, const result_shape *shape,
                          void **address)
{
    const DLDataType dtype = dlpack_types[way->type];
    int64_t bytes = dtype.bits / 8;
    for (int axis = 0; axis < shape->ndim; axis++)
        if (__builtin_mul_overflow(bytes, shape->lengths[axis], &bytes))
            return PyErr_NoMemory();
    void *memory;
    const ups_status status = ups_alloc(way->device, &memory, sizeof(host_result) + (size_t)bytes);
    if (status != UPS_OK)
        return none_or_raise(status);

    host_result *made = memory;
    int64_t stride = 1;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        made->lengths[axis] = shape->lengths[axis];
        made->strides[axis] = stride;
        stride *= shape->lengths[axis];
    }
    made->managed = (DLManagedTensorVersioned){
        .version = {DLPACK_MAJOR_VERSION, 0},
        .manager_ctx = way->device,
        .deleter = delete_host_result,
        .dl_tensor =
            {made->items, {kDLCPU, 0}, shape->ndim, dtype, made->lengths, made->strides, 0},
    };
    *address = made->items;
    void *result = NULL;
    exchange_api(reader)->managed_tensor_to_py_object_no_sync(&made->managed, &result);
    return result;
}

/* Libraries read a lone number sooner than a tuple. */
static PyObject *shape_object(const result_shape *shape)
{
    if (shape->ndim == 1)
        return PyLong_FromLongLong(shape->lengths[0]);
    PyObject *tuple = PyTuple_New(shape->ndim);
    for (int axis = 0; tuple && axis < shape->ndim; axis++) {
        PyObject *length = PyLong_FromLongLong(shape->lengths[axis]);
        if (!length || PyTuple_SetItem(tuple, axis, length) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* A buffer is quicker to get without its format. */
static bool find_memory(PyObject *result, PyObject *reader, void **address)
{
    if (reader == Py_None) {
        Py_buffer buffer;
        if (PyObject_GetBuffer(result, &buffer, PyBUF_WRITABLE) != 0)
            return false;
        *address = buffer.buf;
        PyBuffer_Release(&buffer);
        return true;
    }
    Array *array = read_array(result, reader);
    if (!array)
        return false;
    *address = array->address;
    Py_DECREF((PyObject *)array);
    return true;
}

PyObject *new_result(const route *way, const reading *read, const result_shape *shape,
                     void **address)
{
    if (way->make == Py_None)
        return allocate(way, read->reader, shape, address);
    PyObject *lengths = shape_object(shape);
    if (!lengths)
        return NULL;
    PyObject *result =
        way->dtype == Py_None
            ? PyObject_CallFunctionObjArgs(way->make, read->model->owner, lengths, NULL)
            : PyObject_CallFunctionObjArgs(way->make, lengths, way->dtype, NULL);
    Py_DECREF(lengths);
    if (result && !find_memory(result, read->reader, address))
        Py_CLEAR(result);
    return result;
}
