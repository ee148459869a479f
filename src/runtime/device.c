/* Opening, describing and closing devices. */
#include "runtime/device.h"

#include "runtime/cache.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ups_status ups_device_create(ups_device **device, size_t bytes, const ups_backend *backend)
{
    *device = calloc(1, bytes);
    if (!*device)
        return ups_fail_memory();
    (*device)->backend = backend;
    (*device)->users = 1;
    ups_cache_directory((*device)->cache);
    return UPS_OK;
}

ups_status ups_device_close(ups_device *device)
{
    if (!device || atomic_fetch_sub(&device->users, 1) > 1)
        return UPS_OK;
    ups_modules_unload(device, 0);
    if (device->backend->close)
        device->backend->close(device);
    ups_text_free(&device->toolchain);
    free(device);
    return UPS_OK;
}

static ups_status close_if_failed(ups_device **device, ups_status status)
{
    if (status != UPS_OK) {
        ups_device_close(*device);
        *device = NULL;
    }
    return status;
}

static ups_status open_best(ups_device **device)
{
    char reason[sizeof(*device)->passed_over] = "";
    int gpus = 0;
    if (ups_gpu_count(&gpus) != UPS_OK)
        snprintf(reason, sizeof reason, "%s", ups_last_error());
    for (int ordinal = 0; ordinal < gpus; ordinal++) {
        if (close_if_failed(device, ups_cuda_open(device, ordinal)) == UPS_OK)
            return UPS_OK;
        snprintf(reason, sizeof reason, "%s", ups_last_error());
    }
    UPS_TRY(ups_cpu_open(device));
    memcpy((*device)->passed_over, reason, sizeof reason);
    return UPS_OK;
}

static ups_status open_named(ups_device **device, const char *name, const char *named_by)
{
    if (strcmp(name, "auto") == 0)
        return open_best(device);
    if (strcmp(name, "cpu") == 0)
        return ups_cpu_open(device);
    if (strcmp(name, "cuda") == 0)
        return ups_cuda_open(device, 0);
    if (strncmp(name, "cuda:", 5) == 0 && isdigit((unsigned char)name[5])) {
        char *end;
        const long ordinal = strtol(name + 5, &end, 10);
        if (*end == '\0' && ordinal <= INT_MAX)
            return ups_cuda_open(device, (int)ordinal);
    }
    return ups_fail(UPS_ERROR_ARGUMENT,
                    "%s is \"%s\"; use \"auto\", \"cpu\", \"cuda\" or \"cuda:N\"", named_by, name);
}

/* A search passes over failures, which must not be left as this thread's latest. */
static ups_status open_quietly(ups_device **device, const char *name, const char *named_by)
{
    char earlier[UPS_MESSAGE_BYTES];
    snprintf(earlier, sizeof earlier, "%s", ups_last_error());
    *device = NULL;
    UPS_TRY(close_if_failed(device, name ? open_named(device, name, named_by)
                                         : ups_cuda_open(device, UPS_CURRENT_CONTEXT)));
    ups_set_message("%s", earlier);
    return UPS_OK;
}

ups_status ups_device_open(ups_device **device, const char *name)
{
    UPS_REQUIRE(device);
    if (name && strcmp(name, "auto") != 0)
        return open_quietly(device, name, "the device's name");
    return open_quietly(device, ups_setting("UPSWEEP_DEVICE", "auto"), "UPSWEEP_DEVICE");
}

ups_status ups_device_adopt(ups_device **device)
{
    UPS_REQUIRE(device);
    return open_quietly(device, NULL, NULL);
}

ups_status ups_device_describe(ups_device *device, ups_device_info *info)
{
    UPS_REQUIRE(device);
    UPS_REQUIRE(info);
    *info = (ups_device_info){
        .kind = device->kind,
        .ordinal = device->ordinal,
        .processors = device->processors,
        .driver_version = device->driver_version,
        .memory_bytes = device->memory_bytes,
        .name = device->name,
        .model = device->model,
        .code_path = device->code_path,
        .compiler = device->compiler,
        .cache = device->cache,
        .passed_over = device->passed_over,
    };
    return UPS_OK;
}

ups_status ups_device_set_threads(ups_device *device, int threads)
{
    /* A parallel region starts all of them, and OpenMP ends the process if it cannot. */
    enum { MOST_THREADS = 1024 };
    UPS_REQUIRE(device);
    if (threads < 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "%d threads: give 1 or more, or 0 for the default",
                        threads);
    threads = threads < MOST_THREADS ? threads : MOST_THREADS;
    if (device->kind == UPS_DEVICE_CPU)
        device->processors = threads > 0 ? threads : ups_cpu_default_threads();
    return UPS_OK;
}
