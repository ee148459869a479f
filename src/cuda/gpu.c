/* Opening a GPU, and entering and leaving its context. */
#include "cuda/gpu.h"

#include "runtime/numbers.h"

#include <stdio.h>
#include <string.h>

/* The generations that kernels tell apart, with the least shared memory that a block has on each.
 */
static const struct {
    const char *name;
    int chip;
    size_t shared_limit;
} paths[] = {{"sm_75", 75, 64 << 10}, {"sm_80", 80, 99 << 10}, {"sm_90", 90, 227 << 10}};

static ups_status make_current(const ups_gpu *gpu, ups_entry *entry)
{
    CUcontext current;
    UPS_TRY(ups_driver_check_process());
    UPS_TRY(UPS_CU(CtxGetCurrent, &current));
    if (current != gpu->context) {
        UPS_TRY(UPS_CU(CtxPushCurrent, gpu->context));
        entry->pushed = true;
    }
    entry->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    UPS_TRY(UPS_CU(ThreadExchangeStreamCaptureMode, &entry->mode));
    entry->entered = true;
    return UPS_OK;
}

ups_status ups_gpu_enter(const ups_gpu *gpu, ups_entry *entry)
{
    UPS_TRY(make_current(gpu, entry));
    unsigned long long id;
    if (ups_cu.CtxGetId(gpu->context, &id) != CUDA_SUCCESS || id != gpu->context_id)
        return ups_fail(UPS_ERROR_DEVICE,
                        "%s was reset, which destroyed its plans and memory; open it again",
                        gpu->device.name);
    return UPS_OK;
}

void ups_gpu_leave(ups_entry *entry)
{
    CUcontext popped;
    if (entry->entered)
        ups_cu.ThreadExchangeStreamCaptureMode(&entry->mode);
    if (entry->pushed)
        ups_cu.CtxPopCurrent(&popped);
}

static ups_status choose_path(ups_gpu *gpu)
{
    ups_device *device = &gpu->device;
    if (gpu->chip < paths[0].chip)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "%s (%s) is sm_%d; Upsweep needs %s or later",
                        device->name, device->model, gpu->chip, paths[0].name);
    gpu->path = gpu->chip;
    const char *wanted = ups_setting("UPSWEEP_GPU_PATH", NULL);
    for (size_t i = 0; wanted && i < UPS_COUNT_OF(paths); i++) {
        if (strcmp(wanted, paths[i].name) == 0 && paths[i].chip <= gpu->chip) {
            gpu->path = paths[i].chip;
            gpu->shared_limit = ups_min(gpu->shared_limit, paths[i].shared_limit);
            return UPS_OK;
        }
    }
    if (wanted)
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "UPSWEEP_GPU_PATH is \"%s\"; use sm_75, sm_80 or sm_90, up to this GPU's "
                        "sm_%d",
                        wanted, gpu->chip);
    return UPS_OK;
}

static ups_status read_properties(ups_gpu *gpu)
{
    ups_device *device = &gpu->device;
    int major;
    int minor;
    int processors;
    int shared_limit;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } wanted[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &processors},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &shared_limit},
    };
    for (size_t i = 0; i < UPS_COUNT_OF(wanted); i++)
        UPS_TRY(UPS_CU(DeviceGetAttribute, wanted[i].value, wanted[i].attribute, gpu->handle));
    UPS_TRY(UPS_CU(DeviceGetName, device->model, sizeof device->model, gpu->handle));
    UPS_TRY(UPS_CU(DeviceTotalMem, &device->memory_bytes, gpu->handle));

    device->kind = UPS_DEVICE_CUDA;
    device->processors = processors;
    device->driver_version = ups_cu.version;
    snprintf(device->name, sizeof device->name, "cuda:%d", device->ordinal);
    gpu->chip = 10 * major + minor;
    gpu->shared_limit = (size_t)shared_limit;
    UPS_TRY(choose_path(gpu));
    snprintf(device->code_path, sizeof device->code_path, "sm_%d", gpu->path);
    return UPS_OK;
}

static ups_status find_gpu(ups_gpu *gpu, int ordinal)
{
    int count;
    UPS_TRY(ups_gpu_count(&count));
    if (ordinal >= count)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "there is no cuda:%d; the driver sees %d GPU%s",
                        ordinal, count, count == 1 ? "" : "s");
    if (ordinal != UPS_CURRENT_CONTEXT) {
        gpu->device.ordinal = ordinal;
        return UPS_CU(DeviceGet, &gpu->handle, ordinal);
    }

    UPS_TRY(UPS_CU(CtxGetCurrent, &gpu->context));
    if (!gpu->context)
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "this thread has no current CUDA context to adopt; use ups_device_open");
    UPS_TRY(UPS_CU(CtxGetDevice, &gpu->handle));
    for (int i = 0; i < count; i++) {
        CUdevice candidate;
        UPS_TRY(UPS_CU(DeviceGet, &candidate, i));
        if (candidate == gpu->handle)
            gpu->device.ordinal = i;
    }
    return UPS_OK;
}

ups_status ups_cuda_open(ups_device **device, int ordinal)
{
    UPS_TRY(ups_device_create(device, sizeof(ups_gpu), &ups_gpu_backend));
    ups_gpu *gpu = (ups_gpu *)*device;
    UPS_TRY(find_gpu(gpu, ordinal));
    UPS_TRY(read_properties(gpu));
    UPS_TRY(ups_nvrtc_open(&gpu->nvrtc, ups_cu.version));
    UPS_TRY(ups_gpu_choose_target(gpu));

    if (!gpu->context) {
        UPS_TRY(UPS_CU(DevicePrimaryCtxRetain, &gpu->context, gpu->handle));
        gpu->retained = true;
    }
    UPS_TRY(UPS_CU(CtxGetId, gpu->context, &gpu->context_id));
    UPS_ENTER(gpu);
    UPS_TRY(ups_alloc(*device, &gpu->device_anchor, 1));
    UPS_TRY(UPS_CU(MemHostAlloc, &gpu->pinned_anchor, 1, CU_MEMHOSTALLOC_DEVICEMAP));
    return UPS_CU(StreamCreate, &gpu->own_stream, CU_STREAM_NON_BLOCKING);
}

static ups_status free_holdings(ups_gpu *gpu)
{
    UPS_ENTER(gpu);
    if (gpu->pinned_anchor)
        ups_cu.MemFreeHost(gpu->pinned_anchor);
    ups_stream_destroy(&gpu->device, gpu->own_stream);
    return ups_free(&gpu->device, gpu->device_anchor);
}

void ups_gpu_close(ups_device *device)
{
    ups_gpu *gpu = (ups_gpu *)device;
    if (gpu->device_anchor)
        free_holdings(gpu);
    if (gpu->retained && ups_driver_check_process() == UPS_OK)
        ups_cu.DevicePrimaryCtxRelease(gpu->handle);
}
