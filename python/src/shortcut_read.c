/* Reads a call into its operands, and a key of all that its route may depend on. */
#include "shortcut.h"

#include <string.h>

static PyObject *class_of(PyObject *object)
{
    return (PyObject *)Py_TYPE(object);
}

static PyObject *reader_for(const signature *of, PyObject *object)
{
    return PyDict_GetItemWithError(of->readers, class_of(object));
}

Array *read_array(PyObject *array, PyObject *reader)
{
    if (reader == Py_None)
        return (Array *)array_from_buffer(NULL, array);
    const DLPackExchangeAPI *api = exchange_api(reader);
    return api ? (Array *)array_exchanged(array, api, true) : NULL;
}

static bool is_false(PyObject *answer)
{
    const bool matches = answer == Py_False;
    Py_XDECREF(answer);
    return matches;
}

bool is_usual(const signature *of, PyObject *reader, const Array *array)
{
    if (!array->plain || array->type == UPS_STRUCT)
        return false;
    /* A tensor's memory is not all there is to it if it has a gradient, or a pending negation. */
    return reader == Py_None ||
           (is_false(PyObject_GetAttr(array->owner, of->requires_grad)) &&
            is_false(PyObject_CallMethodObjArgs(array->owner, of->is_neg, NULL)));
}

/* Takes the reference, which may be NULL. Here and below, false means that the call is unusual. */
static bool add_part(reading *read, PyObject *part)
{
    if (!part || read->part_count == MOST_KEY_PARTS) {
        Py_XDECREF(part);
        return false;
    }
    read->parts[read->part_count++] = part;
    return true;
}

/* Equal values of two classes may mean different things, also as the ends of a range. */
static bool read_setting(const signature *of, reading *read, PyObject *value)
{
    if (reader_for(of, value) || !add_part(read, Py_NewRef(class_of(value))))
        return false;
    if (!(PyTuple_CheckExact(value) || PyList_CheckExact(value)) || PySequence_Size(value) != 2)
        return add_part(read, Py_NewRef(value));
    bool usual = true;
    for (Py_ssize_t i = 0; usual && i < 2; i++) {
        PyObject *item = PySequence_GetItem(value, i);
        usual = add_part(read, item) && add_part(read, Py_NewRef(class_of(item)));
    }
    return usual;
}

static bool read_number(union number *number, PyObject *value)
{
    if (PyFloat_CheckExact(value))
        number->real = PyFloat_AsDouble(value);
    else if (PyLong_CheckExact(value))
        number->integer = PyLong_AsLongLong(value);
    else if (PyBool_Check(value))
        number->truth = value == Py_True;
    else
        return false;
    return true;
}

/* Of its first length, the key has only whether that is 1, and whether it is the model's. */
static bool describe(reading *read, const Array *array)
{
    const bool is_as_long = read->model && array->length == read->model->length;
    const long lengths = 4L * (array->ndim > 0) + 2L * (array->length == 1) + is_as_long;
    return add_part(read, PyLong_FromLong(128L * (array->gpu + 1) + 16 * lengths + array->type)) &&
           (array->ndim < 2 || add_part(read, PyTuple_GetSlice(array->shape, 1, array->ndim)));
}

static bool read_operand(const signature *of, reading *read, PyObject *value)
{
    const int at = read->operand_count;
    if (at == UPS_MAX_OPERANDS || !add_part(read, Py_NewRef(class_of(value))))
        return false;
    read->operand_count++;
    read->arrays[at] = NULL;
    read->operands[at] = &read->numbers[at];
    if (read_number(&read->numbers[at], value))
        return !PyErr_Occurred();

    /* NumPy's scalars are buffers of no dimensions. */
    PyObject *known = reader_for(of, value);
    PyObject *reader = known ? known : Py_None;
    if (!known && !PyObject_CheckBuffer(value))
        return false;
    const Array *array = read->arrays[at] = read_array(value, reader);
    if (!array || !is_usual(of, reader, array) || !describe(read, array))
        return false;
    read->operands[at] = array->address;
    if (array->ndim > 0 && !read->model) {
        read->model = array;
        read->reader = reader;
    }
    return array->ndim == 0 || (known && array->size > 0);
}

static bool read_argument(const signature *of, reading *read, PyObject *name, PyObject *value)
{
    const bool is_setting =
        value == Py_None || PyUnicode_CheckExact(value) || PySet_Contains(of->settings, name) == 1;
    return (is_setting ? read_setting : read_operand)(of, read, value);
}

/* A call is most often like the one before, whose key then serves again. */
static PyObject *key_of(const reading *read, PyObject **latest)
{
    bool same = *latest && PyTuple_Size(*latest) == read->part_count;
    for (int i = 0; same && i < read->part_count; i++)
        same = PyTuple_GetItem(*latest, i) == read->parts[i];
    if (same)
        return Py_NewRef(*latest);
    PyObject *key = PyTuple_New(read->part_count);
    for (int i = 0; key && i < read->part_count; i++)
        PyTuple_SetItem(key, i, Py_NewRef(read->parts[i]));
    PyObject *older = *latest;
    *latest = Py_XNewRef(key);
    Py_XDECREF(older);
    return key;
}

PyObject *read_call(reading *read, signature *of, PyObject *args, PyObject *keywords)
{
    memset(read, 0, offsetof(reading, operands));
    const Py_ssize_t given = PyTuple_Size(args);
    bool usual = given <= PyTuple_Size(of->positional);
    for (Py_ssize_t i = 0; usual && i < given; i++)
        usual =
            read_argument(of, read, PyTuple_GetItem(of->positional, i), PyTuple_GetItem(args, i));
    PyObject *name;
    PyObject *value;
    for (Py_ssize_t next = 0; usual && keywords && PyDict_Next(keywords, &next, &name, &value);)
        usual = add_part(read, Py_NewRef(name)) && read_argument(of, read, name, value);

    return usual && read->model ? key_of(read, &of->latest_key) : NULL;
}

void release_reading(reading *read)
{
    for (int i = 0; i < read->operand_count; i++)
        Py_XDECREF((PyObject *)read->arrays[i]);
    for (int i = 0; i < read->part_count; i++)
        Py_DECREF(read->parts[i]);
}
