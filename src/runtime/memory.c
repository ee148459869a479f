/* The public calls for memory and streams. */
#include "runtime/checks.h"
#include "runtime/device.h"

ups_status ups_alloc(ups_device *device, void **memory, size_t bytes)
{
    UPS_REQUIRE(device);
    UPS_REQUIRE(memory);
    *memory = NULL;
    return bytes > 0 ? device->backend->alloc(device, memory, bytes) : UPS_OK;
}

ups_status ups_free(ups_device *device, void *memory)
{
    UPS_REQUIRE(device);
    return memory ? device->backend->free(device, memory) : UPS_OK;
}

ups_status ups_locate(ups_device *device, const void *memory, int *is_there)
{
    UPS_REQUIRE(device);
    UPS_REQUIRE(is_there);
    *is_there = 1;
    return device->backend->locate ? device->backend->locate(device, memory, is_there) : UPS_OK;
}

static ups_status copy(ups_device *device, void *to, const void *from, size_t bytes,
                       ups_direction direction, ups_stream stream)
{
    UPS_REQUIRE(device);
    if (bytes == 0)
        return UPS_OK;
    UPS_REQUIRE(to);
    UPS_REQUIRE(from);
    UPS_TRY(ups_check_apart((ups_span){"to", to, bytes}, (ups_span){"from", from, bytes}));
    return device->backend->copy(device, to, from, bytes, direction, stream);
}

ups_status ups_upload(ups_device *device, void *to, const void *from, size_t bytes,
                      ups_stream stream)
{
    return copy(device, to, from, bytes, UPS_UPLOAD, stream);
}

ups_status ups_download(ups_device *device, void *to, const void *from, size_t bytes,
                        ups_stream stream)
{
    return copy(device, to, from, bytes, UPS_DOWNLOAD, stream);
}

ups_status ups_copy(ups_device *device, void *to, const void *from, size_t bytes, ups_stream stream)
{
    return copy(device, to, from, bytes, UPS_ON_DEVICE, stream);
}

static bool has_streams(const ups_device *device)
{
    return device->backend->stream_create != NULL;
}

ups_status ups_stream_create(ups_device *device, ups_stream *stream)
{
    UPS_REQUIRE(device);
    UPS_REQUIRE(stream);
    *stream = NULL;
    return has_streams(device) ? device->backend->stream_create(device, stream) : UPS_OK;
}

ups_status ups_stream_destroy(ups_device *device, ups_stream stream)
{
    UPS_REQUIRE(device);
    return stream && has_streams(device) ? device->backend->stream_destroy(device, stream) : UPS_OK;
}

ups_status ups_stream_wait(ups_device *device, ups_stream stream)
{
    UPS_REQUIRE(device);
    return has_streams(device) ? device->backend->stream_wait(device, stream) : UPS_OK;
}

ups_status ups_stream_follow(ups_device *device, ups_stream stream, ups_stream leader)
{
    UPS_REQUIRE(device);
    return has_streams(device) ? device->backend->stream_follow(device, stream, leader) : UPS_OK;
}

ups_status ups_stream_capture_id(ups_device *device, ups_stream stream, uint64_t *id)
{
    UPS_REQUIRE(device);
    UPS_REQUIRE(id);
    *id = 0;
    return has_streams(device) ? device->backend->stream_capture_id(device, stream, id) : UPS_OK;
}
