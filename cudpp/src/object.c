#include "object.h"

#include <stdarg.h>
#include <stdio.h>

_Static_assert(sizeof(CUDPPHandle) == sizeof(ups_plan), "a handle is a plan's number");

enum { PIECE_ALIGNMENT = 256 };

CUDPPResult cudpp_result_of(ups_status status)
{
    switch (status) {
    case UPS_OK:
        return CUDPP_SUCCESS;
    case UPS_ERROR_ARGUMENT:
        return CUDPP_ERROR_ILLEGAL_CONFIGURATION;
    case UPS_ERROR_HANDLE:
        return CUDPP_ERROR_INVALID_HANDLE;
    case UPS_ERROR_MEMORY:
        return CUDPP_ERROR_INSUFFICIENT_RESOURCES;
    default:
        return CUDPP_ERROR_UNKNOWN;
    }
}

ups_status cudpp_fail(ups_status status, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return ups_set_error(status, message);
}

static void destroy(void *state)
{
    cudpp_object *object = state;
    ups_plan_destroy(object->main);
    for (size_t i = 0; i < object->part_count; i++)
        ups_plan_destroy(object->parts[i].plan);
    if (object->scratch)
        ups_free(object->device, object->scratch);
    free(object);
}

ups_status cudpp_make_on(CUDPPHandle *handle, ups_device *device, const char *kind,
                         cudpp_init *init, const void *given)
{
    ups_device_info info;
    TRY(ups_device_describe(device, &info));
    cudpp_object *object = calloc(1, sizeof *object);
    if (!object)
        return ups_set_error(UPS_ERROR_MEMORY, "out of host memory");
    object->device = device;
    object->on_gpu = info.kind == UPS_DEVICE_CUDA;

    ups_plan made;
    ups_status status = init ? init(object, given) : UPS_OK;
    if (status == UPS_OK)
        status = ups_plan_extension(&made, device,
                                    &(ups_extension_desc){kind, object, .destroy = destroy});
    if (status == UPS_OK)
        *handle = made;
    else
        destroy(object);
    return status;
}

ups_status cudpp_make(CUDPPHandle *handle, CUDPPHandle lib, const char *kind, cudpp_init *init,
                      const void *given)
{
    TRY(NEED(handle, 1));
    *handle = CUDPP_INVALID_HANDLE;
    HOLD(TRY, instance, lib, CUDPP_INSTANCE);
    return cudpp_make_on(handle, instance->device, kind, init, given);
}

CUDPPResult cudpp_destroy(CUDPPHandle handle, const char *kind)
{
    HOLD(CHECK, object, handle, kind);
    return cudpp_result_of(ups_plan_destroy(handle));
}

ups_status cudpp_check_most(const char *what, size_t given, size_t most)
{
    if (given > most)
        return cudpp_refuse("%zu %s are more than the %zu that were planned for", given, what,
                            most);
    return UPS_OK;
}

ups_plan *cudpp_part(cudpp_object *object, uintptr_t key)
{
    size_t i = 0;
    while (i < object->part_count && object->parts[i].key != key)
        i++;
    if (i == object->part_count)
        object->parts[object->part_count++].key = key;
    return &object->parts[i].plan;
}

static size_t room_for(cudpp_piece piece)
{
    return (piece.count * piece.item_bytes + PIECE_ALIGNMENT - 1) & -(size_t)PIECE_ALIGNMENT;
}

ups_status cudpp_place(cudpp_object *object, cudpp_piece *pieces, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].count > SIZE_MAX >> 8)
            return cudpp_refuse("%zu items are more than any device holds", pieces[i].count);
        bytes += room_for(pieces[i]);
    }
    if (bytes > object->scratch_bytes) {
        void *memory = object->scratch;
        object->scratch = NULL;
        object->scratch_bytes = 0;
        TRY(ups_free(object->device, memory));
        TRY(ups_alloc(object->device, &memory, bytes));
        object->scratch = memory;
        object->scratch_bytes = bytes;
    }
    for (size_t i = 0, at = 0; i < count; at += room_for(pieces[i++]))
        pieces[i].start = room_for(pieces[i]) > 0 ? object->scratch + at : NULL;
    return UPS_OK;
}

ups_status cudpp_keep_apart(const cudpp_object *object, const void **input, const void *output,
                            cudpp_piece piece)
{
    if (*input != output)
        return UPS_OK;
    *input = piece.start;
    return ups_copy(object->device, piece.start, output, piece.count * piece.item_bytes,
                    object->stream);
}
