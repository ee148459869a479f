/* Arrays from the buffer protocol and from DLPack. */
#include "core.h"

#include <string.h>

const DLDataType dlpack_types[TYPE_BOOL + 1] = {
    [UPS_I8] = {kDLInt, 8, 1},       [UPS_U8] = {kDLUInt, 8, 1},    [UPS_I16] = {kDLInt, 16, 1},
    [UPS_U16] = {kDLUInt, 16, 1},    [UPS_I32] = {kDLInt, 32, 1},   [UPS_U32] = {kDLUInt, 32, 1},
    [UPS_I64] = {kDLInt, 64, 1},     [UPS_U64] = {kDLUInt, 64, 1},  [UPS_F16] = {kDLFloat, 16, 1},
    [UPS_BF16] = {kDLBfloat, 16, 1}, [UPS_F32] = {kDLFloat, 32, 1}, [UPS_F64] = {kDLFloat, 64, 1},
    [TYPE_BOOL] = {kDLBool, 8, 1},
};

int type_of(DLDataType wanted)
{
    for (int type = UPS_I8; type <= TYPE_BOOL && wanted.lanes == 1; type++)
        if (memcmp(&dlpack_types[type], &wanted, sizeof wanted) == 0)
            return type;
    return 0;
}

int gpu_of(DLDevice device)
{
    const int place = device.device_type;
    if (place == kDLCUDA || place == kDLCUDAManaged)
        return device.device_id;
    return place == kDLCPU || place == kDLCUDAHost ? ON_CPU : ELSEWHERE;
}

bool is_compact(int ndim, const int64_t *shape, const int64_t *strides, int64_t step)
{
    for (int axis = ndim - 1; strides && axis >= 0; step *= shape[axis--])
        if (shape[axis] > 1 && strides[axis] != step)
            return false;
    return true;
}

Array *new_array(PyObject *owner)
{
    Array *self = (Array *)PyType_GenericAlloc(array_type, 0);
    if (self) {
        self->owner = Py_NewRef(owner);
        self->gpu = ON_CPU;
    }
    return self;
}

static void dealloc(PyObject *object)
{
    Array *self = (Array *)object;
    PyObject *raised[3]; /* A deleter may run Python code, which a pending exception would upset. */
    PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
    PyBuffer_Release(&self->buffer);
    if (self->legacy && self->legacy->deleter)
        self->legacy->deleter(self->legacy);
    if (self->versioned && self->versioned->deleter)
        self->versioned->deleter(self->versioned);
    Py_XDECREF(self->shape);
    Py_DECREF(self->owner);
    PyErr_Restore(raised[0], raised[1], raised[2]);
    free_object(object);
}

PyObject *discard(Array *self)
{
    Py_XDECREF((PyObject *)self);
    return NULL;
}

/* Completes an array that has its address and type. An item is `step` in its strides. */
static PyObject *with_layout(Array *self, int ndim, const int64_t *shape, const int64_t *strides,
                             int64_t step)
{
    self->size = 1;
    self->shape = PyTuple_New(ndim);
    for (int axis = ndim - 1; axis >= 0 && self->shape; axis--) {
        self->size *= shape[axis];
        PyObject *length = PyLong_FromLongLong(shape[axis]);
        if (!length || PyTuple_SetItem(self->shape, axis, length) != 0)
            return discard(self);
    }
    if (!self->shape)
        return discard(self);
    if (self->size == 0)
        self->address = NULL;
    const uintptr_t alignment = self->type == UPS_STRUCT ? 1 : (uintptr_t)self->itemsize;
    self->plain =
        (char)(self->type != 0 && (self->size == 0 || is_compact(ndim, shape, strides, step)) &&
               (uintptr_t)self->address % alignment == 0);
    return (PyObject *)self;
}

static int type_of_format(const char *format, Py_ssize_t itemsize)
{
    format += *format && strchr("@=<", *format);
    if (*format == 'T')
        return UPS_STRUCT;
    if (!*format || format[1])
        return 0;
    static const char *const letters[] = {
        [kDLInt] = "bhilqn", [kDLUInt] = "BHILQN", [kDLFloat] = "efd", [kDLBool] = "?"};
    for (size_t code = 0; code <= kDLBool; code++)
        if (letters[code] && strchr(letters[code], *format))
            return type_of((DLDataType){(uint8_t)code, (uint8_t)(8 * itemsize), 1});
    return 0;
}

PyObject *array_from_buffer(PyObject *module, PyObject *owner)
{
    _Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "shapes are read as either");
    (void)module;
    Array *self = new_array(owner);
    if (!self || PyObject_GetBuffer(owner, &self->buffer, PyBUF_RECORDS_RO) != 0)
        return discard(self);
    const Py_buffer *buffer = &self->buffer;
    self->address = buffer->buf;
    self->itemsize = buffer->itemsize;
    self->type = type_of_format(buffer->format ? buffer->format : "B", buffer->itemsize);
    self->writable = (char)!buffer->readonly;
    return with_layout(self, buffer->ndim, buffer->shape, buffer->strides, self->itemsize);
}

PyObject *with_tensor(Array *self, const DLTensor *tensor, uint64_t flags)
{
    self->gpu = gpu_of(tensor->device);
    if (self->gpu == ELSEWHERE) {
        PyErr_Format(PyExc_TypeError,
                     "the array is on DLPack device type %d; Upsweep runs on the "
                     "CPU and on CUDA GPUs",
                     tensor->device.device_type);
        return discard(self);
    }
    self->address = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
    self->type = type_of(tensor->dtype);
    self->itemsize = tensor->dtype.bits / 8;
    self->writable =
        (char)!(flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED));
    return with_layout(self, tensor->ndim, tensor->shape, tensor->strides, 1);
}

static PyObject *with_versioned(Array *self)
{
    const DLManagedTensorVersioned *managed = self->versioned;
    if (managed->version.major == DLPACK_MAJOR_VERSION)
        return with_tensor(self, &managed->dl_tensor, managed->flags);
    PyErr_Format(PyExc_TypeError, "the array has DLPack version %u; Upsweep reads version %d",
                 managed->version.major, DLPACK_MAJOR_VERSION);
    return discard(self);
}

PyObject *array_from_capsule(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *owner;
    PyObject *capsule;
    unsigned long long stream;
    if (!PyArg_ParseTuple(args, "OOK", &owner, &capsule, &stream))
        return NULL;
    const bool versioned = PyCapsule_IsValid(capsule, "dltensor_versioned");
    void *managed = PyCapsule_GetPointer(capsule, versioned ? "dltensor_versioned" : "dltensor");
    Array *self = managed ? new_array(owner) : NULL;
    if (!self)
        return NULL;
    PyCapsule_SetName(capsule, versioned ? "used_dltensor_versioned" : "used_dltensor");
    self->stream = stream;
    if (versioned) {
        self->versioned = managed;
        return with_versioned(self);
    }
    self->legacy = managed;
    return with_tensor(self, &self->legacy->dl_tensor, 0);
}

const DLPackExchangeAPI *exchange_api(PyObject *capsule)
{
    const DLPackExchangeAPI *api = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    while (api && api->version.major != DLPACK_MAJOR_VERSION)
        api = api->prev_api;
    return api;
}

static PyObject *array_exchanged(PyObject *owner, const DLPackExchangeAPI *api)
{
    Array *self = new_array(owner);
    if (!self || api->managed_tensor_from_py_object_no_sync(owner, &self->versioned) != 0)
        return discard(self);
    if (!with_versioned(self))
        return NULL;
    void *stream = NULL;
    if (self->gpu != ON_CPU && api->current_work_stream(kDLCUDA, self->gpu, &stream) != 0)
        return discard(self);
    self->stream = (size_t)stream;
    return (PyObject *)self;
}

/* Gives None if the library offers no table of our major version. */
PyObject *array_from_exchange(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    (void)module;
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "from_exchange takes an array and a capsule");
    const DLPackExchangeAPI *api = exchange_api(args[1]);
    if (!api)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    return array_exchanged(args[0], api);
}

int read_shape(PyObject *shape, int64_t *lengths)
{
    const Py_ssize_t ndim = PyTuple_Size(shape);
    if (ndim > MOST_DIMENSIONS)
        PyErr_Format(PyExc_ValueError, "an array may have %d dimensions at most", MOST_DIMENSIONS);
    for (Py_ssize_t axis = 0; axis < ndim && !PyErr_Occurred(); axis++)
        lengths[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    return PyErr_Occurred() ? -1 : (int)ndim;
}

/* The same compact memory, as other items. */
static PyObject *cast(PyObject *object, PyObject *args)
{
    const Array *self = (const Array *)object;
    int type;
    Py_ssize_t itemsize;
    PyObject *shape;
    PyObject *owner;
    int64_t lengths[MOST_DIMENSIONS];
    if (!PyArg_ParseTuple(args, "inO!O", &type, &itemsize, &PyTuple_Type, &shape, &owner))
        return NULL;
    const int ndim = read_shape(shape, lengths);
    Array *other = ndim >= 0 ? new_array(owner) : NULL;
    if (!other)
        return NULL;
    other->buffer.obj = Py_NewRef(object); /* Releasing the buffer drops this reference. */
    other->address = self->address;
    other->gpu = self->gpu;
    other->stream = self->stream;
    other->writable = self->writable;
    other->type = type;
    other->itemsize = itemsize;
    if (!with_layout(other, ndim, lengths, NULL, 1))
        return NULL;
    other->plain = (char)(other->plain && self->plain);
    return (PyObject *)other;
}

static PyObject *dlpack_device(PyObject *object, PyObject *unused)
{
    (void)unused;
    const int gpu = ((Array *)object)->gpu;
    return Py_BuildValue("ii", gpu == ON_CPU ? kDLCPU : kDLCUDA, gpu == ON_CPU ? 0 : gpu);
}

static PyMethodDef methods[] = {
    {"cast", cast, METH_VARARGS, NULL},
    {"__dlpack__", (PyCFunction)(void (*)(void))array_share, METH_VARARGS | METH_KEYWORDS, NULL},
    {"__dlpack_device__", dlpack_device, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef members[] = {
    {"owner", T_OBJECT_EX, offsetof(Array, owner), READONLY, NULL},
    {"address", T_ULONG, offsetof(Array, address), READONLY, NULL},
    {"shape", T_OBJECT_EX, offsetof(Array, shape), READONLY, NULL},
    {"size", T_PYSSIZET, offsetof(Array, size), READONLY, NULL},
    {"itemsize", T_PYSSIZET, offsetof(Array, itemsize), READONLY, NULL},
    {"type", T_INT, offsetof(Array, type), READONLY, NULL},
    {"gpu", T_INT, offsetof(Array, gpu), READONLY, NULL},
    {"plain", T_BOOL, offsetof(Array, plain), READONLY, NULL},
    {"writable", T_BOOL, offsetof(Array, writable), READONLY, NULL},
    {"stream", T_ULONG, offsetof(Array, stream), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0, NULL}};

PyType_Spec array_spec = {"upsweep._core.Array", sizeof(Array), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
