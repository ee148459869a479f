/* A libcuda.so.1 with one make-believe GPU, whose memory is the host's. */
#include "fake.h"

#include <cuda.h>

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ALLOCATIONS = 4096 };

fake_driver fake_gpu = {.version = 13000, .chip = 90, .shared_limit = 227 << 10, .context_id = 1};

static char *allocations[MOST_ALLOCATIONS];

static CUresult succeed(void)
{
    return CUDA_SUCCESS;
}

static CUresult acquire(void **handle)
{
    if (fake_gpu.fail_in > 0 && --fake_gpu.fail_in == 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    fake_gpu.held++;
    fake_gpu.acquisitions++;
    *handle = (char *)&fake_gpu + fake_gpu.acquisitions;
    return CUDA_SUCCESS;
}

static CUresult release(void)
{
    fake_gpu.held--;
    return CUDA_SUCCESS;
}

static CUresult allocate_on_host(void **memory, size_t bytes)
{
    const CUresult result = acquire(memory);
    if (result == CUDA_SUCCESS)
        *memory = malloc(bytes);
    return result;
}

static CUresult free_on_host(void *memory)
{
    free(memory);
    return release();
}

static char **slot_of(const char *memory)
{
    char **slot = allocations;
    while (*slot != memory)
        slot++;
    return slot;
}

static CUresult allocate(void **memory, size_t bytes)
{
    const CUresult result = allocate_on_host(memory, bytes);
    if (result == CUDA_SUCCESS)
        *slot_of(NULL) = *memory;
    return result;
}

static CUresult free_memory(void *memory)
{
    *slot_of(memory) = NULL;
    return free_on_host(memory);
}

static CUresult get_pointer_attributes(unsigned count, const CUpointer_attribute *wanted,
                                       unsigned **answers, const char *memory)
{
    unsigned type = 0;
    for (char **slot = allocations; slot < allocations + MOST_ALLOCATIONS; slot++)
        if (*slot && memory >= *slot && memory < *slot + malloc_usable_size(*slot))
            type = CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; i < count; i++)
        *answers[i] = wanted[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? type : 0;
    return CUDA_SUCCESS;
}

static CUresult get_zero(int *value)
{
    *value = 0;
    return CUDA_SUCCESS;
}

static CUresult get_one(int *value)
{
    *value = 1;
    return CUDA_SUCCESS;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute)
{
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = fake_gpu.chip / 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = fake_gpu.chip % 10;
    else
        *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 8 : fake_gpu.shared_limit;
    return CUDA_SUCCESS;
}

static CUresult get_name(char *name, int room)
{
    snprintf(name, (size_t)room, "make-believe GPU");
    return CUDA_SUCCESS;
}

static CUresult get_total_memory(size_t *bytes)
{
    *bytes = (size_t)1 << 30;
    return CUDA_SUCCESS;
}

static CUresult get_error_string(CUresult result, const char **text)
{
    *text = result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "failure";
    return CUDA_SUCCESS;
}

static CUresult get_current(void **context)
{
    *context = NULL;
    return CUDA_SUCCESS;
}

static CUresult get_context_id(void *context, unsigned long long *id)
{
    (void)context;
    *id = fake_gpu.context_id;
    return CUDA_SUCCESS;
}

static CUresult push(void)
{
    fake_gpu.context_depth++;
    return CUDA_SUCCESS;
}

static CUresult pop(void)
{
    fake_gpu.context_depth--;
    return CUDA_SUCCESS;
}

static CUresult load_module(void **module, const char *image)
{
    fake_gpu.loaded_ptx = image[0] == '/';
    return acquire(module);
}

static CUresult get_function(void **function, void *module)
{
    *function = module;
    return CUDA_SUCCESS;
}

static CUresult set_function_attribute(void *function, CUfunction_attribute attribute, int value)
{
    (void)function, (void)attribute;
    return value <= fake_gpu.shared_limit ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult get_stream_id(void *stream, unsigned long long *id)
{
    *id = (unsigned long long)stream;
    return CUDA_SUCCESS;
}

static CUresult get_capture_info(void *stream, int *status)
{
    (void)stream;
    return get_zero(status);
}

static CUresult launch(void)
{
    fake_gpu.launches++;
    return CUDA_SUCCESS;
}

static CUresult synchronize(void)
{
    fake_gpu.waits++;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = fake_gpu.version;
    return fake_gpu.version ? CUDA_SUCCESS : CUDA_ERROR_STUB_LIBRARY;
}

/* A function here may ignore its last arguments, which every ABI that CUDA runs on allows. */
CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus)
{
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
        {"cuCtxGetCurrent", get_current},
        {"cuCtxGetId", get_context_id},
        {"cuCtxPopCurrent", pop},
        {"cuCtxPushCurrent", push},
        {"cuDeviceGet", get_zero},
        {"cuDeviceGetAttribute", get_attribute},
        {"cuDeviceGetCount", get_one},
        {"cuDeviceGetName", get_name},
        {"cuDevicePrimaryCtxRelease", release},
        {"cuDevicePrimaryCtxRetain", acquire},
        {"cuDeviceTotalMem", get_total_memory},
        {"cuEventCreate", acquire},
        {"cuEventDestroy", release},
        {"cuFuncSetAttribute", set_function_attribute},
        {"cuGetErrorString", get_error_string},
        {"cuLaunchKernelEx", launch},
        {"cuMemAlloc", allocate},
        {"cuMemFree", free_memory},
        {"cuMemFreeHost", free_on_host},
        {"cuMemHostAlloc", allocate_on_host},
        {"cuModuleGetFunction", get_function},
        {"cuModuleLoadData", load_module},
        {"cuModuleUnload", release},
        {"cuPointerGetAttributes", get_pointer_attributes},
        {"cuStreamCreate", acquire},
        {"cuStreamDestroy", release},
        {"cuStreamGetCaptureInfo", get_capture_info},
        {"cuStreamGetId", get_stream_id},
        {"cuStreamSynchronize", synchronize},
        {"cuTexObjectCreate", acquire},
        {"cuTexObjectDestroy", release},
    };
    (void)flags;
    if (symbolStatus)
        *symbolStatus = CU_GET_PROC_ADDRESS_SUCCESS;
    *pfn = succeed;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(symbol, functions[i].name) == 0)
            *pfn = functions[i].address;
    if (cudaVersion > fake_gpu.version)
        *pfn = NULL;
    return CUDA_SUCCESS;
}
