/* A GPU's memory and streams. */
#include "cuda/gpu.h"

ups_status ups_gpu_locate(const ups_gpu *gpu, const char *name, const void *memory,
                          ups_place *place)
{
    /* For memory that CUDA does not know, the call succeeds and leaves the type zero. */
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *answers[] = {&type, &managed, &ordinal};
    UPS_TRY(UPS_CU(PointerGetAttributes, 3, wanted, answers, (CUdeviceptr)memory));

    if (managed || type == CU_MEMORYTYPE_DEVICE)
        *place = UPS_ON_GPU;
    else
        *place = type == CU_MEMORYTYPE_HOST ? UPS_PINNED : UPS_PAGEABLE;
    if (*place == UPS_ON_GPU && !managed && ordinal != gpu->device.ordinal)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is on cuda:%d, not on %s", name, ordinal,
                        gpu->device.name);
    return UPS_OK;
}

ups_status ups_gpu_check_array(const ups_gpu *gpu, const char *name, const void *memory)
{
    ups_place place;
    UPS_TRY(ups_gpu_locate(gpu, name, memory, &place));
    if (place == UPS_PAGEABLE)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "`%s` is ordinary host memory, which %s cannot reach; use ups_alloc or "
                        "cudaMalloc, or a CPU device",
                        name, gpu->device.name);
    return UPS_OK;
}

ups_status ups_gpu_capture_id(CUstream stream, uint64_t *id)
{
    CUstreamCaptureStatus status;
    cuuint64_t capture = 0;
    UPS_TRY(UPS_CU(StreamGetCaptureInfo, stream, &status, &capture));
    *id = status == CU_STREAM_CAPTURE_STATUS_NONE ? 0 : capture + 1;
    return UPS_OK;
}

static ups_status refuse_capture(CUstream stream)
{
    uint64_t capture;
    UPS_TRY(ups_gpu_capture_id(stream, &capture));
    if (capture)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "this call waits for its stream, so it cannot be captured in a graph");
    return UPS_OK;
}

static ups_status gpu_alloc(ups_device *device, void **memory, size_t bytes)
{
    UPS_ENTER(device);
    CUdeviceptr address = 0;
    const ups_status status = UPS_CU(MemAlloc, &address, bytes);
    *memory = (void *)address;
    if (status == UPS_ERROR_MEMORY)
        return ups_fail(status, "%s is out of memory for %zu bytes", device->name, bytes);
    return status;
}

static ups_status gpu_free(ups_device *device, void *memory)
{
    UPS_ENTER(device);
    return UPS_CU(MemFree, (CUdeviceptr)memory);
}

static ups_status gpu_copy(ups_device *device, void *to, const void *from, size_t bytes,
                           ups_direction direction, ups_stream stream)
{
    UPS_ENTER(device);
    if (direction != UPS_DOWNLOAD)
        UPS_TRY(ups_gpu_check_array((const ups_gpu *)device, "to", to));
    if (direction != UPS_UPLOAD)
        UPS_TRY(ups_gpu_check_array((const ups_gpu *)device, "from", from));
    if (direction != UPS_ON_DEVICE)
        UPS_TRY(refuse_capture(stream));
    UPS_TRY(UPS_CU(MemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, stream));
    return direction == UPS_ON_DEVICE ? UPS_OK : UPS_CU(StreamSynchronize, stream);
}

static ups_status locate(ups_device *device, const void *memory, int *is_there)
{
    UPS_ENTER(device);
    ups_place place;
    UPS_TRY(ups_gpu_locate((const ups_gpu *)device, "memory", memory, &place));
    *is_there = place != UPS_PAGEABLE;
    return UPS_OK;
}

static ups_status call_in_context(ups_device *device, ups_status (*step)(void *), void *given)
{
    UPS_ENTER(device);
    return step(given);
}

static ups_status stream_create(ups_device *device, ups_stream *stream)
{
    UPS_ENTER(device);
    return UPS_CU(StreamCreate, stream, CU_STREAM_NON_BLOCKING);
}

static ups_status stream_destroy(ups_device *device, ups_stream stream)
{
    UPS_ENTER(device);
    return UPS_CU(StreamDestroy, stream);
}

static ups_status stream_wait(ups_device *device, ups_stream stream)
{
    UPS_ENTER(device);
    UPS_TRY(refuse_capture(stream));
    return UPS_CU(StreamSynchronize, stream);
}

static ups_status stream_follow(ups_device *device, ups_stream stream, ups_stream leader)
{
    UPS_ENTER(device);
    CUevent event;
    UPS_TRY(UPS_CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    ups_status status = UPS_CU(EventRecord, event, leader);
    if (status == UPS_OK)
        status = UPS_CU(StreamWaitEvent, stream, event, 0);
    ups_cu.EventDestroy(event);
    return status;
}

static ups_status stream_capture_id(ups_device *device, ups_stream stream, uint64_t *id)
{
    UPS_ENTER(device);
    return ups_gpu_capture_id(stream, id);
}

const ups_backend ups_gpu_backend = {
    .close = ups_gpu_close,
    .alloc = gpu_alloc,
    .free = gpu_free,
    .copy = gpu_copy,
    .locate = locate,
    .call_in_context = call_in_context,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_wait = stream_wait,
    .stream_follow = stream_follow,
    .stream_capture_id = stream_capture_id,
    .compile = ups_gpu_compile,
    .load = ups_gpu_load,
    .unload = ups_gpu_unload,
};
