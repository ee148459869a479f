/* What a back end provides. The public functions check their arguments and call these. */
#ifndef UPS_RUNTIME_DEVICE_H
#define UPS_RUNTIME_DEVICE_H

#include "runtime/program.h"
#include "runtime/system.h"

#include <upsweep/device.h>

#include <stdatomic.h>

typedef enum ups_direction { UPS_UPLOAD, UPS_DOWNLOAD, UPS_ON_DEVICE } ups_direction;

typedef struct ups_backend {
    /* Releases what the back end holds, however much of it was acquired. */
    void (*close)(ups_device *device);

    ups_status (*alloc)(ups_device *device, void **memory, size_t bytes);
    ups_status (*free)(ups_device *device, void *memory);
    ups_status (*copy)(ups_device *device, void *to, const void *from, size_t bytes,
                       ups_direction direction, ups_stream stream);

    /* NULL in a back end without streams and memory of its own. */
    ups_status (*locate)(ups_device *device, const void *memory, int *is_there);
    ups_status (*call_in_context)(ups_device *device, ups_status (*step)(void *), void *given);
    ups_status (*stream_create)(ups_device *device, ups_stream *stream);
    ups_status (*stream_destroy)(ups_device *device, ups_stream stream);
    ups_status (*stream_wait)(ups_device *device, ups_stream stream);
    ups_status (*stream_follow)(ups_device *device, ups_stream stream, ups_stream leader);
    ups_status (*stream_capture_id)(ups_device *device, ups_stream stream, uint64_t *id);

    ups_status (*compile)(ups_device *device, const ups_file *files, size_t file_count,
                          const char *main_file, ups_text *binary);
    ups_status (*load)(ups_device *device, const ups_text *binary, void **loaded);
    void (*unload)(ups_device *device, void *loaded);
} ups_backend;

/* A back end's own struct starts with this one. */
struct ups_device {
    const ups_backend *backend;
    atomic_int users;
    ups_device_kind kind;
    int ordinal;
    atomic_int processors;
    int driver_version;
    size_t memory_bytes;
    char name[24];
    char model[128];
    char code_path[16];
    char compiler[UPS_PATH_BYTES + 32];
    char cache[UPS_PATH_BYTES];
    char passed_over[1024];
    ups_text toolchain;  /* The compiler and its options, as part of every cache key. */
    ups_module *modules; /* The latest used first; guarded by the library lock. */
};

/* Allocates a zeroed device of `bytes` bytes, which ups_device_close accepts from then on. */
ups_status ups_device_create(ups_device **device, size_t bytes, const ups_backend *backend);

static inline ups_device *ups_device_retain(ups_device *device)
{
    atomic_fetch_add(&device->users, 1);
    return device;
}

#define UPS_CURRENT_CONTEXT (-1) /* In place of an ordinal. */

/* On failure these may leave a half-built device, for the caller to close. */
ups_status ups_cpu_open(ups_device **opened);
ups_status ups_cuda_open(ups_device **device, int ordinal);

int ups_cpu_default_threads(void);

#endif
