/* Reads a call into its operands and its key. _shortcuts.py takes the same ones for operands. */
#include "shortcut.h"

#include <string.h>

enum { MOST_ITEMS = 4 }; /* In a tuple or list. A longer one is data. */

const numpy_api *numpy;
static PyObject *readers, *requires_grad, *is_neg;

PyObject *prepare_shortcuts(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *capsule;
    if (!PyArg_ParseTuple(args, "O!O", &PyDict_Type, &readers, &capsule))
        return NULL;
    Py_INCREF(readers);
    const numpy_api *api = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, NULL);
    numpy = api && api->version() >> 24 <= NUMPY_NEWEST_ABI ? api : NULL;
    requires_grad = PyUnicode_InternFromString("requires_grad");
    is_neg = PyUnicode_InternFromString("is_neg");
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *class_of(PyObject *object)
{
    return (PyObject *)Py_TYPE(object);
}

/* Here and below, false means that the call is unusual. */
static bool add_part(reading *read, PyObject *object, int64_t number)
{
    if (read->part_count == MOST_KEY_PARTS)
        return false;
    read->parts[read->part_count++] = (key_part){object, number};
    read->hash = 31 * read->hash + (number == BY_VALUE ? 0 : (uintptr_t)object + (uint64_t)number);
    return true;
}

static slot *add_operand(reading *read, slot operand)
{
    if (read->operand_count == MOST_SLOTS)
        return NULL;
    read->slots[read->operand_count] = operand;
    return &read->slots[read->operand_count++];
}

enum { COMPACT = 1, WRITABLE = 2 };

/* The key has all about an array but its address, its strides and its first length. */
static bool add_array(reading *read, PyObject *array, void *address, int type, int gpu, int flags,
                      int ndim, const int64_t *shape)
{
    const int64_t length = ndim ? shape[0] : 1;
    size_t size = (size_t)length;
    for (int axis = 1; axis < ndim; axis++)
        size *= (size_t)shape[axis];
    const int64_t traits =
        (((int64_t)gpu * 256 + ndim) * 256 + type) * 4 + (size ? flags : flags | COMPACT);
    const uintptr_t itemsize = dlpack_types[type].bits / 8;
    bool usual = type && ndim <= MOST_AXES && !((uintptr_t)address & (itemsize - 1)) &&
                 add_part(read, class_of(array), traits);
    for (int axis = 1; usual && axis < ndim; axis++)
        usual = add_part(read, NULL, shape[axis]);
    read->has_array = true;
    return usual && add_operand(read, (slot){array, size ? address : NULL, size, length});
}

static bool read_ndarray(reading *read, PyObject *object)
{
    static const unsigned char types[] = {TYPE_BOOL, UPS_I8,  UPS_U8,  UPS_I16,       UPS_U16,
                                          UPS_I32,   UPS_U32, UPS_I64, UPS_U64,       UPS_I64,
                                          UPS_U64,   UPS_F32, UPS_F64, [23] = UPS_F16};
    const numpy_array *array = (const numpy_array *)object;
    const size_t number = (size_t)array->dtype->number;
    const bool writable = array->flags > 0 && array->flags & NUMPY_WRITEABLE;
    const int flags = (array->flags & NUMPY_C_CONTIGUOUS ? COMPACT : 0) | (writable ? WRITABLE : 0);
    return number < sizeof types && array->dtype->byte_order != '>' &&
           add_array(read, object, array->data, types[number], ON_CPU, flags, array->ndim,
                     array->shape);
}

static bool is_false(PyObject *answer)
{
    const bool matches = answer == Py_False;
    Py_XDECREF(answer);
    return matches;
}

/* A float tensor's memory is not all there is to it if it has a gradient, or is the negated
 * imaginary part of a conjugate. */
static bool is_bare(PyObject *tensor, int type)
{
    return type < UPS_F16 || type > UPS_F64 ||
           (is_false(PyObject_GetAttr(tensor, requires_grad)) &&
            is_false(PyObject_CallMethodObjArgs(tensor, is_neg, NULL)));
}

static bool read_tensor(reading *read, PyObject *object, const DLPackExchangeAPI *api)
{
    DLTensor tensor;
    if (!api || !api->dltensor_from_py_object_no_sync ||
        api->dltensor_from_py_object_no_sync(object, &tensor) != 0)
        return false;
    const int gpu = gpu_of(tensor.device);
    const int type = type_of(tensor.dtype);
    void *address = (void *)((uintptr_t)tensor.data + tensor.byte_offset);
    const int flags =
        (is_compact(tensor.ndim, tensor.shape, tensor.strides, 1) ? COMPACT : 0) | WRITABLE;
    return gpu != ELSEWHERE &&
           add_array(read, object, address, type, gpu, flags, tensor.ndim, tensor.shape) &&
           is_bare(object, type) &&
           (gpu == ON_CPU || api->current_work_stream(kDLCUDA, gpu, (void **)&read->stream) == 0);
}

/* Of a Python number, or one of NumPy's, which is a buffer. */
static bool read_bits(PyObject *number, int64_t *bits)
{
    if (PyLong_CheckExact(number) || PyBool_Check(number)) {
        int overflow;
        *bits = PyLong_AsLongLongAndOverflow(number, &overflow);
        return !overflow;
    }
    if (PyFloat_CheckExact(number)) {
        memcpy(bits, &(double){PyFloat_AsDouble(number)}, sizeof *bits);
        return true;
    }
    Py_buffer buffer;
    if (PyObject_GetBuffer(number, &buffer, PyBUF_SIMPLE) != 0)
        return false;
    *bits = 0;
    memcpy(bits, buffer.buf, (size_t)buffer.len);
    PyBuffer_Release(&buffer);
    return true;
}

static bool read_number(reading *read, PyObject *number, bool is_fixed)
{
    int64_t bits;
    if (!read_bits(number, &bits) || !add_part(read, class_of(number), is_fixed ? bits : 0))
        return false;
    slot *operand = is_fixed ? NULL : add_operand(read, (slot){number, NULL, 1, bits});
    if (operand)
        operand->address = &operand->value;
    return is_fixed || operand;
}

/* A list holds only numbers, since another thread may drop its items. */
// NOLINTNEXTLINE(misc-no-recursion): each level takes a part of the key.
static bool read_argument(reading *read, const signature *of, PyObject *name, PyObject *value,
                          bool is_in_list)
{
    const bool is_list = PyList_CheckExact(value);
    if (!is_in_list && numpy && Py_TYPE(value) == numpy->array_type)
        return read_ndarray(read, value);
    if (!is_in_list && (is_list || PyTuple_CheckExact(value))) {
        const Py_ssize_t count = PySequence_Size(value);
        bool usual = count <= MOST_ITEMS && add_part(read, class_of(value), count);
        for (Py_ssize_t i = 0; usual && i < count; i++) {
            PyObject *item = (is_list ? PyList_GetItem : PyTuple_GetItem)(value, i);
            usual = item && read_argument(read, of, name, item, is_list);
        }
        return usual;
    }
    PyObject *reader = PyDict_GetItemWithError(readers, class_of(value));
    if (reader == Py_True)
        return read_number(read, value, PySet_Contains(of->fixed, name) == 1);
    if (!reader || is_in_list)
        return false;
    if (reader == Py_False)
        return add_part(read, class_of(value), 0) && add_part(read, value, BY_VALUE);
    if (reader == Py_Ellipsis) {
        read->owner = value;
        return !of->is_method && add_part(read, class_of(value), 0);
    }
    return read_tensor(read, value, exchange_api(reader));
}

bool read_call(reading *read, PyObject *shortcut, const signature *of, PyObject *args,
               PyObject *keywords)
{
    memset(read, 0, offsetof(reading, parts));
    const Py_ssize_t given = PyTuple_Size(args);
    bool usual = given >= of->is_method && given <= PyTuple_Size(of->positional) &&
                 add_part(read, shortcut, given);
    for (Py_ssize_t i = of->is_method; usual && i < given; i++)
        usual = read_argument(read, of, PyTuple_GetItem(of->positional, i),
                              PyTuple_GetItem(args, i), false);
    if (usual && of->is_method)
        read->owner = PyTuple_GetItem(args, 0);
    PyObject *name;
    PyObject *value;
    for (Py_ssize_t next = 0; usual && keywords && PyDict_Next(keywords, &next, &name, &value);)
        usual = add_part(read, name, BY_VALUE) && read_argument(read, of, name, value, false);
    return usual && read->has_array;
}
