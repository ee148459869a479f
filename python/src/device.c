/* A device. It stays open for the life of the process, as memory handed to other libraries may. */
#include "core.h"

static ups_device *device_of(PyObject *self)
{
    return ((Device *)self)->device;
}

int parse_device(PyObject *object, void *device)
{
    if (Py_TYPE(object) != device_type) {
        PyErr_SetString(PyExc_TypeError, "a plan is made on a Device");
        return false;
    }
    *(ups_device **)device = device_of(object);
    return true;
}

static PyObject *open_device(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    const char *name;
    if (!PyArg_ParseTuple(args, "s", &name))
        return NULL;
    ups_device *device;
    ups_status status;
    WITHOUT_GIL(status, ups_device_open(&device, name));
    if (status != UPS_OK)
        return none_or_raise(status);
    Device *self = (Device *)PyType_GenericAlloc(type, 0);
    if (self)
        self->device = device;
    else
        ups_device_close(device);
    return (PyObject *)self;
}

static PyObject *describe(PyObject *self, PyObject *unused)
{
    (void)unused;
    ups_device_info info;
    ups_device_describe(device_of(self), &info);
    return Py_BuildValue("sssiniNN", info.name, info.model, info.code_path, info.processors,
                         (Py_ssize_t)info.memory_bytes, info.driver_version,
                         PyUnicode_DecodeFSDefault(info.compiler),
                         PyUnicode_DecodeFSDefault(info.cache));
}

static PyObject *set_threads(PyObject *self, PyObject *args)
{
    int threads;
    if (!PyArg_ParseTuple(args, "i", &threads))
        return NULL;
    return none_or_raise(ups_device_set_threads(device_of(self), threads));
}

static PyObject *new_stream(PyObject *self, PyObject *unused)
{
    (void)unused;
    ups_stream stream;
    const ups_status status = ups_stream_create(device_of(self), &stream);
    return status == UPS_OK ? PyLong_FromVoidPtr(stream) : none_or_raise(status);
}

static PyObject *wait_for(PyObject *self, PyObject *handle)
{
    ups_stream stream = PyLong_AsVoidPtr(handle);
    if (PyErr_Occurred())
        return NULL;
    ups_status status;
    WITHOUT_GIL(status, ups_stream_wait(device_of(self), stream));
    return none_or_raise(status);
}

static PyObject *capture_id(PyObject *self, PyObject *handle)
{
    ups_stream stream = PyLong_AsVoidPtr(handle);
    if (PyErr_Occurred())
        return NULL;
    uint64_t id;
    const ups_status status = ups_stream_capture_id(device_of(self), stream, &id);
    return status == UPS_OK ? PyLong_FromUnsignedLongLong(id) : none_or_raise(status);
}

static PyMethodDef methods[] = {
    {"describe", describe, METH_NOARGS, NULL},
    {"set_threads", set_threads, METH_VARARGS, NULL},
    {"new_stream", new_stream, METH_NOARGS, NULL},
    {"wait", wait_for, METH_O, NULL},
    {"capture_id", capture_id, METH_O, NULL},
    {"allocate", array_allocate, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {{Py_tp_new, open_device}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec device_spec = {"upsweep._core.Device", sizeof(Device), 0, Py_TPFLAGS_DEFAULT, slots};
