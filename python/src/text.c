#include "core.h"

/* In the order of _bytes.py's kinds. */
enum { STRING_SORT, SUFFIX_ARRAY, BWT, MOVE_TO_FRONT, COMPRESS };

static ups_status make_plan(ups_plan *plan, ups_device *device, int kind, bool inverse,
                            const ups_string_sort_desc *desc)
{
    const ups_transform_desc transform = {.inverse = inverse, .capacity = desc->capacity};
    const ups_suffix_array_desc suffixes = {desc->index_type, .capacity = desc->capacity};
    const ups_compress_desc codec = {.capacity = desc->capacity};
    switch (kind) {
    case STRING_SORT:
        return ups_plan_string_sort(plan, device, desc);
    case SUFFIX_ARRAY:
        return ups_plan_suffix_array(plan, device, &suffixes);
    case BWT:
        return ups_plan_bwt(plan, device, &transform);
    case MOVE_TO_FRONT:
        return ups_plan_move_to_front(plan, device, &transform);
    default:
        return (inverse ? ups_plan_decompress : ups_plan_compress)(plan, device, &codec);
    }
}

static PyObject *plan_text(PyObject *module, PyObject *args)
{
    (void)module;
    ups_device *device;
    ups_string_sort_desc desc = {0};
    int kind;
    int inverse;
    if (!PyArg_ParseTuple(args, "O&ipiiiin", parse_device, &device, &kind, &inverse,
                          &desc.index_type, &desc.offset_type, &desc.end, &desc.terminator,
                          &desc.capacity))
        return NULL;
    desc.descending = inverse;
    ups_plan plan;
    ups_status status;
    WITHOUT_GIL(status, make_plan(&plan, device, kind, inverse, &desc));
    return new_plan(plan, status);
}

/* Every run is given these first. */
enum { OUT, IN, WORKSPACE, OTHER };

static ups_status text_sort_strings(run_args *run)
{
    enum { OFFSETS = OTHER, ENDS, SORTED, SORTED_OFFSETS };
    return ups_string_sort_with(
        run->plan, &(ups_string_sort_args){run->at[OUT], run->at[IN], run->size[IN],
                                           run->at[OFFSETS], run->size[OUT], run->stream,
                                           run->at[ENDS], run->at[SORTED], run->at[SORTED_OFFSETS],
                                           .workspace = workspace_at(run, WORKSPACE)});
}

static ups_status text_sort_suffixes(run_args *run)
{
    return ups_suffix_array_with(
        run->plan,
        &(ups_suffix_array_args){run->at[OUT], run->at[IN], run->size[IN], run->stream,
                                 run->at[OTHER], .workspace = workspace_at(run, WORKSPACE)});
}

static ups_status text_transform(run_args *run)
{
    const ups_transform_args args = {run->at[OUT],   run->at[IN],
                                     run->size[IN],  run->stream,
                                     run->at[OTHER], .workspace = workspace_at(run, WORKSPACE)};
    return (args.index ? ups_bwt_with : ups_move_to_front_with)(run->plan, &args);
}

static ups_status text_code_frame(run_args *run)
{
    const ups_compress_args args = {run->at[OUT],
                                    run->size[OUT],
                                    run->at[IN],
                                    run->size[IN],
                                    run->stream,
                                    run->at[OTHER],
                                    .workspace = workspace_at(run, WORKSPACE)};
    return (args.size ? ups_compress_with : ups_decompress_with)(run->plan, &args);
}

static ups_coded_arrays arrays_of(const run_args *run)
{
    enum { INDEX = OTHER, HISTOGRAM, OFFSETS, WORDS, SIZE };
    return (ups_coded_arrays){run->at[INDEX],
                              run->at[HISTOGRAM],
                              run->at[OFFSETS],
                              run->at[WORDS],
                              run->size[WORDS],
                              run->at[SIZE],
                              .workspace = workspace_at(run, WORKSPACE)};
}

static ups_status text_write_arrays(run_args *run)
{
    const ups_coded_arrays arrays = arrays_of(run);
    return ups_compress_arrays(run->plan, &arrays, run->at[IN], run->size[IN], run->stream);
}

static ups_status text_read_arrays(run_args *run)
{
    const ups_coded_arrays arrays = arrays_of(run);
    return ups_decompress_arrays(run->plan, run->at[OUT], &arrays, run->size[OUT], run->stream);
}

/* Copies bytes from `in`, after skipping some, to the plan's device or to the host. */
static ups_status text_copy_bytes(run_args *run)
{
    enum { SKIPPED = IN + 1, BYTES, TO_HOST };
    ups_plan_info info;
    const ups_status status = ups_plan_describe(run->plan, &info);
    if (status != UPS_OK || run->size[BYTES] == 0)
        return status;
    return (run->size[TO_HOST] ? ups_download : ups_copy)(
        info.device, run->at[OUT], (const char *)run->at[IN] + run->size[SKIPPED], run->size[BYTES],
        run->stream);
}

static PyObject *frame_describe(PyObject *module, PyObject *header)
{
    (void)module;
    char *bytes;
    Py_ssize_t count;
    if (PyBytes_AsStringAndSize(header, &bytes, &count) != 0)
        return NULL;
    ups_frame_info info;
    const ups_status status = ups_frame_describe(bytes, (size_t)count, &info);
    return status == UPS_OK ? Py_BuildValue("innI", info.version, info.original_bytes,
                                            info.frame_bytes, info.checksum)
                            : none_or_raise(status);
}

static PyObject *coded_word_bound(PyObject *module, PyObject *given)
{
    (void)module;
    const size_t count = PyLong_AsSize_t(given);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(ups_coded_word_bound(count));
}

function text_functions[] = {
    CALL(plan_text, METH_VARARGS),
    RUN(text_sort_strings),
    RUN(text_sort_suffixes),
    RUN(text_transform),
    RUN(text_code_frame),
    RUN(text_write_arrays),
    RUN(text_read_arrays),
    RUN(text_copy_bytes),
    CALL(frame_describe, METH_O),
    CALL(coded_word_bound, METH_O),
    NO_MORE,
};
