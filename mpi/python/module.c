/*
 * upsweep_mpi._ranks: the C API for Python. A communicator comes as its Fortran handle, which is
 * how mpi4py gives one without its headers, and an array as a upsweep._core.Array or None.
 */
#include "core.h"

#include <upsweep_mpi.h>

static PyObject *core;

static PyObject *raise_for(ups_status status)
{
    if (status == UPS_ERROR_ARGUMENT || status == UPS_ERROR_DATA)
        return PyErr_Format(PyExc_ValueError, "%s", ups_last_error());
    /* Python holds no stale handles, so this status is free to carry a TypeError between ranks. */
    if (status == UPS_ERROR_HANDLE || status == UPS_ERROR_MEMORY)
        return PyErr_Format(status == UPS_ERROR_HANDLE ? PyExc_TypeError : PyExc_MemoryError, "%s",
                            ups_last_error());
    PyObject *kind =
        PyObject_GetAttrString(core, status == UPS_ERROR_COMPILE ? "CompileError" : "Error");
    if (kind)
        PyErr_Format(kind, "%s", ups_last_error());
    Py_XDECREF(kind);
    return NULL;
}

/* Returns the value of the rest of the arguments, as Py_BuildValue makes it, if the call succeeds.
 */
#define ANSWER(call, ...)                                                                          \
    ups_status status;                                                                             \
    WITHOUT_GIL(status, call);                                                                     \
    (void)module;                                                                                  \
    return status == UPS_OK ? Py_BuildValue(__VA_ARGS__) : raise_for(status)

static int is_core(PyObject *object, const char *name)
{
    PyObject *type = PyObject_GetAttrString(core, name);
    const bool is = (PyObject *)Py_TYPE(object) == type;
    Py_XDECREF(type);
    if (type && !is)
        PyErr_Format(PyExc_TypeError, "an upsweep._core.%s is needed", name);
    return is;
}

/* These four are for "O&". */
static int as_comm(PyObject *handle, void *comm)
{
    const long number = PyLong_AsLong(handle);
    *(MPI_Comm *)comm = MPI_Comm_f2c((MPI_Fint)number);
    return !PyErr_Occurred();
}

static int as_device(PyObject *object, void *device)
{
    if (!is_core(object, "Device"))
        return false;
    *(ups_device **)device = ((Device *)object)->device;
    return true;
}

static int as_address(PyObject *object, void *address)
{
    if (object != Py_None && !is_core(object, "Array"))
        return false;
    *(void **)address = object == Py_None ? NULL : ((Array *)object)->address;
    return true;
}

static int as_stream(PyObject *handle, void *stream)
{
    *(ups_stream *)stream = PyLong_AsVoidPtr(handle);
    return !PyErr_Occurred();
}

static PyObject *library_version(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(text, &length);
    return PyUnicode_DecodeFSDefault(text);
}

static PyObject *fail(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_status given;
    const char *message;
    if (!PyArg_ParseTuple(args, "O&is", as_comm, &comm, &given, &message))
        return NULL;
    ANSWER(ups_mpi_check(ups_set_error(given, message), comm), "");
}

static PyObject *slice_of(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    Py_ssize_t count;
    ups_mpi_slice slice;
    if (!PyArg_ParseTuple(args, "O&n", as_comm, &comm, &count))
        return NULL;
    ANSWER(ups_mpi_slice_of(&slice, (size_t)count, comm), "nn", slice.total, slice.even_count);
}

static ups_status describe_own(const char *name, MPI_Comm comm, ups_device_info *info)
{
    ups_device *device;
    const ups_status status = ups_mpi_device_open(&device, name, comm);
    if (status == UPS_OK)
        ups_device_describe(device, info);
    ups_device_close(device);
    return status;
}

static PyObject *pick_device(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    const char *name;
    ups_device_info info;
    if (!PyArg_ParseTuple(args, "O&s", as_comm, &comm, &name))
        return NULL;
    ANSWER(describe_own(name, comm, &info), "ii",
           info.kind == UPS_DEVICE_CPU ? ON_CPU : info.ordinal, info.processors);
}

static PyObject *destroy(PyObject *module, PyObject *handle)
{
    const ups_plan plan = PyLong_AsUnsignedLongLong(handle);
    if (PyErr_Occurred())
        return NULL;
    ANSWER(ups_plan_destroy(plan), "");
}

static PyObject *plan_fold(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_device *device;
    ups_code code = {0};
    ups_scan_desc scan = {.code = &code};
    int reduces;
    int exclusive;
    int reverse;
    Py_ssize_t identity_bytes;
    if (!PyArg_ParseTuple(args, "O&O&piiiiippzzzz#(znn)(znn)(znn)", as_comm, &comm, as_device,
                          &device, &reduces, &scan.type, &scan.out_type, &scan.accumulator,
                          &scan.op, &scan.components, &exclusive, &reverse, &code.source,
                          &code.combine, &code.transform, &code.identity, &identity_bytes,
                          &code.type.name, &code.type.size, &code.type.alignment,
                          &code.out_type.name, &code.out_type.size, &code.out_type.alignment,
                          &code.params.name, &code.params.size, &code.params.alignment))
        return NULL;
    scan.exclusive = exclusive;
    scan.reverse = reverse;
    const ups_reduce_desc reduce = {scan.type, scan.out_type,   scan.accumulator,
                                    scan.op,   scan.components, .code = &code};
    ups_plan plan;
    ANSWER(reduces ? ups_mpi_plan_reduce(&plan, device, &reduce, comm)
                   : ups_mpi_plan_scan(&plan, device, &scan, comm),
           "K", plan);
}

static PyObject *scan(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_plan plan;
    ups_scan_args run = {0};
    if (!PyArg_ParseTuple(args, "O&KO&nO&O&O&O&", as_comm, &comm, &plan, as_stream, &run.stream,
                          &run.count, as_address, &run.in, as_address, &run.out, as_address,
                          &run.initial, as_address, &run.params))
        return NULL;
    ANSWER(ups_mpi_scan_with(plan, &run, comm), "");
}

static PyObject *reduce(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_plan plan;
    ups_reduce_args run = {0};
    if (!PyArg_ParseTuple(args, "O&KO&nO&O&O&O&O&", as_comm, &comm, &plan, as_stream, &run.stream,
                          &run.count, as_address, &run.in, as_address, &run.result, as_address,
                          &run.initial, as_address, &run.params, as_address, &run.other))
        return NULL;
    ANSWER(ups_mpi_reduce_with(plan, &run, comm), "");
}

static PyObject *plan_sort(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_device *device;
    ups_sort_desc desc = {0};
    int descending;
    if (!PyArg_ParseTuple(args, "O&O&ipni", as_comm, &comm, as_device, &device, &desc.type,
                          &descending, &desc.value_bytes, &desc.index_type))
        return NULL;
    desc.descending = descending;
    ups_plan plan;
    ANSWER(ups_mpi_plan_sort(&plan, device, &desc, comm), "K", plan);
}

static PyObject *sort(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_plan plan;
    ups_sort_args run = {0};
    size_t out_count;
    if (!PyArg_ParseTuple(args, "O&KO&nO&O&nO&O&", as_comm, &comm, &plan, as_stream, &run.stream,
                          &run.count, as_address, &run.in, as_address, &run.values, &out_count,
                          as_address, &run.out, as_address, &run.values_out))
        return NULL;
    ANSWER(ups_mpi_sort_with(plan, &run, out_count, comm), "");
}

/* Lists of parts and numbers come as bytes, or as None. */
static PyObject *plan_points(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_device *device;
    ups_points_desc desc = {0};
    Py_ssize_t bytes[3];
    if (!PyArg_ParseTuple(args, "O&O&iiiz#z#z#zz", as_comm, &comm, as_device, &device, &desc.type,
                          &desc.dimensions, &desc.metric, &desc.parts, &bytes[0], &desc.weights,
                          &bytes[1], &desc.periods, &bytes[2], &desc.distance, &desc.source))
        return NULL;
    desc.part_count = (size_t)bytes[0] / sizeof *desc.parts;
    desc.weight_count = (size_t)bytes[1] / sizeof *desc.weights;
    ups_plan plan;
    ANSWER(ups_mpi_plan_points(&plan, device, &desc, comm), "K", plan);
}

static PyObject *points_insert(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_plan plan;
    ups_points_query given = {0};
    uint64_t first;
    if (!PyArg_ParseTuple(args, "O&KO&nO&", as_comm, &comm, &plan, as_stream, &given.stream,
                          &given.count, as_address, &given.queries))
        return NULL;
    ANSWER(ups_mpi_points_insert(plan, given.queries, given.count, &first, given.stream, comm), "K",
           first);
}

static PyObject *points_clear(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_plan plan;
    if (!PyArg_ParseTuple(args, "O&K", as_comm, &comm, &plan))
        return NULL;
    ANSWER(ups_mpi_points_clear(plan, comm), "");
}

/* With `offsets` it asks within the radius: for the total, or once `counted` for the lists. */
static PyObject *points_ask(PyObject *module, PyObject *args)
{
    MPI_Comm comm;
    ups_plan plan;
    ups_points_query query = {0};
    ups_result_block block = {0};
    int counted;
    int64_t total = 0;
    if (!PyArg_ParseTuple(args, "O&KO&nO&nO&O&O&O&np", as_comm, &comm, &plan, as_stream,
                          &query.stream, &query.count, as_address, &query.queries, &query.k,
                          as_address, &query.radius, as_address, &block.distances, as_address,
                          &block.ids, as_address, &block.offsets, &block.room, &counted))
        return NULL;
    query.counted = counted;
    block.total = block.offsets && !counted ? &total : NULL;
    ANSWER((block.offsets ? ups_mpi_points_within : ups_mpi_points_nearest_with)(plan, &block,
                                                                                 &query, comm),
           "L", total);
}

static PyMethodDef functions[] = {
    FUNCTION(library_version, METH_NOARGS),
    FUNCTION(fail, METH_VARARGS),
    FUNCTION(slice_of, METH_VARARGS),
    FUNCTION(pick_device, METH_VARARGS),
    FUNCTION(destroy, METH_O),
    FUNCTION(plan_fold, METH_VARARGS),
    FUNCTION(scan, METH_VARARGS),
    FUNCTION(reduce, METH_VARARGS),
    FUNCTION(plan_sort, METH_VARARGS),
    FUNCTION(sort, METH_VARARGS),
    FUNCTION(plan_points, METH_VARARGS),
    FUNCTION(points_insert, METH_VARARGS),
    FUNCTION(points_clear, METH_VARARGS),
    FUNCTION(points_ask, METH_VARARGS),
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__ranks(void);
PyMODINIT_FUNC PyInit__ranks(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "upsweep_mpi._ranks",
                                     .m_size = -1, .m_methods = functions};
    core = PyImport_ImportModule("upsweep._core");
    return core ? PyModule_Create(&definition) : NULL;
}
