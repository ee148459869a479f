/* Arrays of our own, for libraries that cannot make a result for us. */
#include "core.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Memory of ours, which its Array and every library that it was shared with hold together. */
typedef struct allocation {
    DLManagedTensor managed;
    DLManagedTensorVersioned versioned;
    ups_device *device;
    atomic_size_t holders;
    int64_t shape[MOST_DIMENSIONS];
} allocation;

/* Needs no Python, so any thread may call it at any time. Devices are never closed. */
static void release_allocation(DLManagedTensor *managed)
{
    allocation *held = managed->manager_ctx;
    if (atomic_fetch_sub(&held->holders, 1) == 1) {
        ups_free(held->device, managed->dl_tensor.data);
        free(held);
    }
}

static void release_versioned(DLManagedTensorVersioned *versioned)
{
    release_allocation(&((allocation *)versioned->manager_ctx)->managed);
}

PyObject *array_allocate(PyObject *device, PyObject *args)
{
    PyObject *shape;
    int type;
    unsigned long long stream;
    if (!PyArg_ParseTuple(args, "O!iK", &PyTuple_Type, &shape, &type, &stream))
        return NULL;
    if (type < UPS_I8 || type > TYPE_BOOL || type == UPS_STRUCT)
        return PyErr_Format(PyExc_TypeError, "DLPack has no item type for %d", type);
    Array *self = new_array(Py_None);
    allocation *made = self ? calloc(1, sizeof *made) : NULL;
    if (!made) {
        discard(self);
        return PyErr_NoMemory();
    }
    self->legacy = &made->managed;
    self->stream = stream;
    made->device = ((Device *)device)->device;
    atomic_init(&made->holders, 1);
    made->managed = (DLManagedTensor){.manager_ctx = made, .deleter = release_allocation};

    ups_device_info info;
    ups_device_describe(made->device, &info);
    DLTensor *tensor = &made->managed.dl_tensor;
    *tensor = (DLTensor){.device = {info.kind == UPS_DEVICE_CUDA ? kDLCUDA : kDLCPU, info.ordinal},
                         .ndim = read_shape(shape, made->shape),
                         .dtype = dlpack_types[type],
                         .shape = made->shape};
    size_t bytes = tensor->dtype.bits / 8;
    for (int axis = 0; axis < tensor->ndim; axis++)
        if (__builtin_mul_overflow(bytes, made->shape[axis], &bytes))
            bytes = SIZE_MAX; /* It will be refused. */
    if (tensor->ndim < 0)
        return discard(self);

    ups_status status;
    WITHOUT_GIL(status, ups_alloc(made->device, &tensor->data, bytes ? bytes : 1));
    made->versioned = (DLManagedTensorVersioned){.version = {DLPACK_MAJOR_VERSION, 0},
                                                 .manager_ctx = made,
                                                 .deleter = release_versioned,
                                                 .dl_tensor = *tensor};
    if (status == UPS_OK)
        return with_tensor(self, tensor, 0);
    discard(self);
    return none_or_raise(status);
}

static void drop_unused(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        release_allocation(PyCapsule_GetPointer(capsule, "dltensor"));
    else if (PyCapsule_IsValid(capsule, "dltensor_versioned"))
        release_versioned(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
}

/* Shares an allocation of ours. Its work is finished by then, so no stream matters. */
PyObject *array_share(PyObject *object, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"stream", "max_version", "dl_device", "copy", NULL};
    PyObject *stream;
    PyObject *version = Py_None;
    PyObject *place = Py_None;
    int copies = false;
    unsigned major = 0;
    unsigned minor;
    const Array *self = (const Array *)object;
    if (!self->legacy || self->legacy->deleter != release_allocation)
        return PyErr_Format(PyExc_BufferError, "this memory is not Upsweep's to share");
    const DLDevice own = self->legacy->dl_tensor.device;
    DLDevice wanted = own;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$OOOp", names, &stream, &version, &place,
                                     &copies) ||
        (version != Py_None && !PyArg_Parse(version, "(II)", &major, &minor)) ||
        (place != Py_None && !PyArg_Parse(place, "(ii)", &wanted.device_type, &wanted.device_id)))
        return NULL;
    if (copies || memcmp(&wanted, &own, sizeof own) != 0)
        return PyErr_Format(PyExc_BufferError, "this array is shared only where it lies, uncopied");
    allocation *held = self->legacy->manager_ctx;
    PyObject *capsule = major >= DLPACK_MAJOR_VERSION
                            ? PyCapsule_New(&held->versioned, "dltensor_versioned", drop_unused)
                            : PyCapsule_New(&held->managed, "dltensor", drop_unused);
    if (capsule)
        atomic_fetch_add(&held->holders, 1);
    return capsule;
}
