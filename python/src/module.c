#include "shortcut.h"

PyTypeObject *array_type, *device_type, *plan_type;
static PyTypeObject *shortcut_type;
static PyObject *error, *compile_error;

PyObject *none_or_raise(ups_status status)
{
    if (status == UPS_OK)
        Py_RETURN_NONE;
    PyObject *kind = error;
    if (status == UPS_ERROR_ARGUMENT || status == UPS_ERROR_DATA || status == UPS_ERROR_HANDLE)
        kind = PyExc_ValueError;
    else if (status == UPS_ERROR_MEMORY)
        kind = PyExc_MemoryError;
    else if (status == UPS_ERROR_COMPILE)
        kind = compile_error;
    return PyErr_Format(kind, "%s", ups_last_error());
}

void free_object(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *gpu_count(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    int count;
    ups_status status;
    WITHOUT_GIL(status, ups_gpu_count(&count));
    return status == UPS_OK ? PyLong_FromLong(count) : none_or_raise(status);
}

static PyObject *add_nvrtc_directory(PyObject *module, PyObject *path)
{
    (void)module;
    const char *directory = PyBytes_AsString(path);
    return directory ? none_or_raise(ups_add_nvrtc_directory(directory)) : NULL;
}

static PyObject *live_plans(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    size_t count;
    const ups_status status = ups_live_plans(NULL, 0, &count);
    return status == UPS_OK ? PyLong_FromSize_t(count) : none_or_raise(status);
}

static PyMethodDef functions[] = {
    {"from_buffer", array_from_buffer, METH_O, NULL},
    {"from_capsule", array_from_capsule, METH_VARARGS, NULL},
    {"from_exchange", (PyCFunction)(void (*)(void))array_from_exchange, METH_FASTCALL, NULL},
    {"prepare_shortcuts", prepare_shortcuts, METH_VARARGS, NULL},
    {"gpu_count", gpu_count, METH_NOARGS, NULL},
    {"add_nvrtc_directory", add_nvrtc_directory, METH_O, NULL},
    {"live_plans", live_plans, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static bool add_type(PyObject *module, PyTypeObject **type, PyType_Spec *spec)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool add_error(PyObject *module, PyObject **kind, const char *name, const char *doc,
                      PyObject *base)
{
    *kind = PyErr_NewExceptionWithDoc(name, doc, base, NULL);
    return *kind && PyModule_AddType(module, (PyTypeObject *)*kind) == 0;
}

static bool add_function(PyObject *module, function *listed)
{
    PyObject *entry = PyCapsule_New(listed, NULL, NULL);
    PyObject *made = entry ? PyCFunction_NewEx(&listed->method, entry, NULL) : NULL;
    const bool added = PyModule_AddObjectRef(module, listed->method.ml_name, made) == 0;
    Py_XDECREF(entry);
    Py_XDECREF(made);
    return added;
}

static bool add_families(PyObject *module)
{
    function *families[] = {
        plan_functions,   scan_reduce_functions, map_functions,        histogram_functions,
        gather_functions, search_functions,      select_functions,     sort_functions,
        topk_functions,   merge_functions,       multisplit_functions, points_functions,
        sparse_functions, tridiagonal_functions, hash_functions,       list_functions,
        random_functions, text_functions,        matrix_functions,     NULL};
    for (function **family = families; *family; family++)
        for (function *listed = *family; listed->method.ml_name; listed++)
            if (!add_function(module, listed))
                return false;
    return true;
}

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "upsweep._core", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && add_families(module) && add_type(module, &array_type, &array_spec) &&
        add_type(module, &device_type, &device_spec) && add_type(module, &plan_type, &plan_spec) &&
        add_type(module, &shortcut_type, &shortcut_spec) &&
        add_error(module, &error, "upsweep.Error", "A device, its driver or its compiler failed.",
                  PyExc_RuntimeError) &&
        add_error(module, &compile_error, "upsweep.CompileError",
                  "A mistake in C text. The message is the compiler's.", PyExc_ValueError) &&
        PyModule_AddStringConstant(module, "version", ups_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
