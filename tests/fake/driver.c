/* A libcuda.so.1 with one make-believe GPU, whose memory is little more than addresses. */
#include "fake.h"

#include "cuda/scratch.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ALLOCATIONS = 1 << 14,
    ALIGNMENT = 512,
    MOST_KEPT_BYTES = 1 << 20,
    MOST_KERNELS = 64,
    MOST_THREADS = 1024,
    UNASKED_SHARED_BYTES = 48 << 10
};

fake_driver fake_gpu = {.version = 13000, .chip = 90, .shared_limit = 227 << 10, .context_id = 1};

typedef struct allocation {
    uintptr_t start;
    size_t bytes;
    char *uploaded;
} allocation;

/* A module is an array of these. */
typedef struct kernel {
    uint64_t name_hash;
    int shared_bytes;
} kernel;

static allocation allocations[MOST_ALLOCATIONS];
static size_t allocation_count;
static _Thread_local int depth; /* Of the thread's stack of contexts. */

/* No mutex, in which ThreadSanitizer would see an order that the library must provide itself. */
static atomic_flag busy;

static int lock(void)
{
    while (atomic_flag_test_and_set(&busy))
        sched_yield();
    return 0;
}

static void unlock(const int *held)
{
    (void)held;
    atomic_flag_clear(&busy);
}

#define LOCKED UPS_UNTIL_RETURN(unlock) const int locked __attribute__((unused)) = lock()

static CUresult succeed(void)
{
    return CUDA_SUCCESS;
}

static CUresult need_context(void)
{
    return depth > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult retain(void **handle)
{
    LOCKED;
    if (fake_gpu.fail_in > 0 && --fake_gpu.fail_in == 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    fake_gpu.held++;
    fake_gpu.acquisitions++;
    *handle = (char *)&fake_gpu + fake_gpu.acquisitions;
    return CUDA_SUCCESS;
}

static CUresult acquire(void **handle)
{
    return depth > 0 ? retain(handle) : need_context();
}

static CUresult release(void)
{
    LOCKED;
    fake_gpu.held--;
    return CUDA_SUCCESS;
}

static CUresult allocate_on_host(void **memory, size_t bytes)
{
    void *handle;
    const CUresult result = acquire(&handle);
    if (result == CUDA_SUCCESS)
        *memory = malloc(bytes);
    return result;
}

static CUresult free_on_host(void *memory)
{
    free(memory);
    return release();
}

static CUresult allocate(uintptr_t *address, size_t bytes)
{
    static uintptr_t next = (uintptr_t)1 << 62; /* No host has memory there. */
    void *handle;
    if (bytes == 0)
        return CUDA_ERROR_INVALID_VALUE;
    const CUresult result = bytes > 2 * UPS_MAX_BYTES ? CUDA_ERROR_OUT_OF_MEMORY : acquire(&handle);
    if (result != CUDA_SUCCESS)
        return result;
    LOCKED;
    if (allocation_count == MOST_ALLOCATIONS)
        abort();
    allocations[allocation_count++] = (allocation){next, bytes, NULL};
    *address = next;
    next += (bytes / ALIGNMENT + 2) * ALIGNMENT;
    return CUDA_SUCCESS;
}

static allocation *owner_of(uintptr_t address)
{
    for (size_t i = allocation_count; i-- > 0;)
        if (address - allocations[i].start < allocations[i].bytes)
            return &allocations[i];
    return NULL;
}

static CUresult free_memory(uintptr_t address)
{
    LOCKED;
    allocation *owner = owner_of(address);
    if (!owner || owner->start != address || depth == 0)
        abort(); /* The library does not look at what this returns. */
    free(owner->uploaded);
    *owner = allocations[--allocation_count];
    fake_gpu.held--;
    return CUDA_SUCCESS;
}

static bool overruns(const allocation *owner, uintptr_t address, size_t bytes)
{
    return owner && bytes > owner->start + owner->bytes - address;
}

/* The host reads back what it has uploaded, and zeros elsewhere. */
static CUresult copy(uintptr_t to, uintptr_t from, size_t bytes)
{
    LOCKED;
    allocation *target = owner_of(to);
    const allocation *source = owner_of(from);
    if (overruns(target, to, bytes) || overruns(source, from, bytes))
        return CUDA_ERROR_INVALID_VALUE;
    if (target && !source && !target->uploaded && target->bytes <= MOST_KEPT_BYTES)
        target->uploaded = calloc(target->bytes, 1);
    if (target && !source && target->uploaded)
        memcpy(target->uploaded + (to - target->start), (const void *)from, bytes);
    else if (!target && source && source->uploaded)
        memcpy((void *)to, source->uploaded + (from - source->start), bytes);
    else if (!target)
        memset((void *)to, 0, bytes);
    return need_context();
}

static CUresult set_bytes(uintptr_t address, unsigned char value, size_t bytes)
{
    (void)value;
    LOCKED;
    const allocation *owner = owner_of(address);
    return owner && !overruns(owner, address, bytes) ? need_context() : CUDA_ERROR_INVALID_VALUE;
}

static CUresult get_pointer_attributes(unsigned count, const CUpointer_attribute *wanted,
                                       unsigned **answers, uintptr_t address)
{
    LOCKED;
    const unsigned type = owner_of(address) ? CU_MEMORYTYPE_DEVICE : 0;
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
    const char *processors = getenv("FAKE_GPU_PROCESSORS");
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = fake_gpu.chip / 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = fake_gpu.chip % 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)
        *value = 32;
    else if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = processors ? (int)strtol(processors, NULL, 10) : 8;
    else
        *value = fake_gpu.shared_limit;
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
    LOCKED;
    depth++;
    fake_gpu.context_depth++;
    return CUDA_SUCCESS;
}

static CUresult pop(void)
{
    LOCKED;
    depth--;
    fake_gpu.context_depth--;
    return CUDA_SUCCESS;
}

static CUresult load_module(kernel **module, const char *image)
{
    void *handle;
    const CUresult result = acquire(&handle);
    fake_gpu.loaded_ptx = image[0] == '/';
    if (result == CUDA_SUCCESS)
        *module = calloc(MOST_KERNELS, sizeof **module);
    return result;
}

static CUresult get_function(kernel **function, kernel *module, const char *name)
{
    LOCKED;
    uint64_t hash = 1;
    for (; *name; name++)
        hash = hash * 131 + (uint8_t)*name;
    while (module->name_hash && module->name_hash != hash)
        module++;
    module->name_hash = hash;
    *function = module;
    return need_context();
}

/* Plans share a module, so one that lowered a kernel's limit would spoil another's launches. */
static CUresult allow_shared(kernel *function, CUfunction_attribute attribute, int bytes)
{
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return CUDA_SUCCESS;
    if (bytes > fake_gpu.shared_limit || bytes < function->shared_bytes)
        return CUDA_ERROR_INVALID_VALUE;
    function->shared_bytes = bytes;
    return need_context();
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

/* Every kernel sends zeros to its plan's mailbox, in case the host waits for a result. */
static CUresult launch(const CUlaunchConfig *shape, const kernel *function,
                       const ups_launch **arguments)
{
    const int room = function->shared_bytes ? function->shared_bytes : UNASKED_SHARED_BYTES;
    if (shape->gridDimX == 0 || shape->gridDimX > INT32_MAX || shape->blockDimX == 0 ||
        shape->blockDimX > MOST_THREADS || shape->sharedMemBytes > (unsigned)room)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t *fault = arguments[0]->fault;
    for (size_t i = 1; fault && i <= UPS_MAILBOX_WORDS; i++)
        __atomic_store_n(fault - i, UPS_DELIVERED, __ATOMIC_RELAXED);
    fake_gpu.launches++;
    return need_context();
}

static CUresult record(const void *event)
{
    return event ? need_context() : CUDA_ERROR_INVALID_HANDLE;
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
        {"cuDevicePrimaryCtxRetain", retain},
        {"cuDeviceTotalMem", get_total_memory},
        {"cuEventCreate", acquire},
        {"cuEventDestroy", release},
        {"cuEventRecord", record},
        {"cuFuncSetAttribute", allow_shared},
        {"cuGetErrorString", get_error_string},
        {"cuLaunchKernelEx", launch},
        {"cuMemAlloc", allocate},
        {"cuMemFree", free_memory},
        {"cuMemFreeHost", free_on_host},
        {"cuMemHostAlloc", allocate_on_host},
        {"cuMemcpyAsync", copy},
        {"cuMemsetD8Async", set_bytes},
        {"cuModuleGetFunction", get_function},
        {"cuModuleLoadData", load_module},
        {"cuModuleUnload", free_on_host},
        {"cuPointerGetAttributes", get_pointer_attributes},
        {"cuStreamCreate", acquire},
        {"cuStreamDestroy", release},
        {"cuStreamGetCaptureInfo", get_capture_info},
        {"cuStreamGetId", get_stream_id},
        {"cuStreamSynchronize", need_context},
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
