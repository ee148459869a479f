/* The library calls the driver and NVRTC through tables, in which the spies take every place. */
#include "spies.h"

#include "cuda/gpu.h"
#include "runtime/numbers.h"
#include "spying.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* No function in the tables has more arguments, or any that a word's register cannot pass. */
#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef int any_function(WORDS);

enum { MOST_KERNELS = 512, MOST_FUNCTIONS = 1 << 14, NAME_BYTES = 96, JUNK = 0xa7 };

static ups_driver real_driver;
static ups_device *watched;
static bool feigns_capture;

/* A kernel is named "folder/program.cu ups_its_kernel". Guarded by the library lock. */
static struct kernel {
    char name[NAME_BYTES];
    bool was_launched;
} kernels[MOST_KERNELS];
static struct function {
    uintptr_t handle;
    struct kernel *kernel;
} functions[MOST_FUNCTIONS];

static struct function *slot_of(uintptr_t handle)
{
    size_t at = handle % (MOST_FUNCTIONS - 3);
    for (size_t tries = 0; tries < 64 && functions[at].handle && functions[at].handle != handle;
         tries++)
        at = (at + 1) % MOST_FUNCTIONS;
    return &functions[at];
}

static void note_function(uintptr_t handle, const void *loaded, const char *function)
{
    char name[NAME_BYTES] = "";
    ups_lock_library();
    for (const ups_module *module = watched->modules; module; module = module->next)
        if (module->loaded == loaded) /* The third line of its key is its file. */
            sscanf(module->key.bytes, "%*[^\n]\n%*[^\n]\n%40s", name);
    snprintf(name + strlen(name), sizeof name - strlen(name), " %s", function);
    struct kernel *kernel = kernels;
    while (kernel->name[0] && strcmp(kernel->name, name) != 0)
        kernel++;
    memcpy(kernel->name, name, sizeof name);
    *slot_of(handle) = (struct function){handle, kernel};
    ups_unlock_library();
}

static void note_launch(uintptr_t handle)
{
    ups_lock_library();
    const struct function *function = slot_of(handle);
    if (function->handle == handle)
        function->kernel->was_launched = true;
    ups_unlock_library();
}

void watch_kernels(ups_device *gpu)
{
    watched = gpu;
}

/* A program's own kernel must be its; one in a header may be any program's in its folder. */
static bool was_loaded(const char *file, const char *function, size_t length)
{
    const size_t shared = strstr(file, ".cuh") ? strcspn(file, "/") : strlen(file);
    for (const struct kernel *kernel = kernels; kernel->name[0]; kernel++) {
        const char *its = strchr(kernel->name, ' ') + 1;
        if (strncmp(kernel->name, file, shared) == 0 && strncmp(its, function, length) == 0)
            return true;
    }
    return false;
}

static size_t list_unloaded(const ups_file *file)
{
    size_t found = 0;
    for (const char *end = file->text; (end = strstr(end, "_kernel"));) {
        const char *start = end;
        while (isalnum(start[-1]) || start[-1] == '_')
            start--;
        end += strlen("_kernel");
        const bool is_kernel = strchr("()", *end) && strncmp(start, "ups_", 4) == 0 &&
                               strncmp(end, "()", 2) != 0 && strncmp(end, "(void", 5) != 0;
        if (is_kernel && !was_loaded(file->name, start, (size_t)(end - start)))
            found += printf("never loaded: %s %.*s\n", file->name, (int)(end - start), start) > 0;
    }
    return found;
}

size_t list_idle_kernels(void)
{
    size_t idle = 0;
    size_t all = 0;
    for (; kernels[all].name[0]; all++)
        if (!kernels[all].was_launched)
            idle += printf("never launched: %s\n", kernels[all].name) > 0;
    printf("%zu kernels were launched\n", all - idle);
    for (size_t i = 0; i < ups_embedded_count; i++)
        if (strstr(ups_embedded_files[i].name, ".cu"))
            idle += list_unloaded(&ups_embedded_files[i]);
    return idle;
}

void feign_capture(bool is_on)
{
    feigns_capture = is_on;
}

static bool is_among(const char *name, const char *names)
{
    const char *found = strstr(names, name);
    return found && found[strlen(name)] == ' ';
}

static unsigned kind_of(const char *name)
{
    static const struct {
        unsigned kind;
        const char *names;
    } kinds[] = {
        {ALLOCATES | ACQUIRES, "cuMemAlloc cuMemHostAlloc "},
        {ACQUIRES, "cuDevicePrimaryCtxRetain cuEventCreate cuModuleLoadData cuStreamCreate "
                   "cuTexObjectCreate nvrtcCreateProgram "},
        {RELEASES, "cuDevicePrimaryCtxRelease cuEventDestroy cuMemFree cuMemFreeHost "
                   "cuModuleUnload cuStreamDestroy cuTexObjectDestroy nvrtcDestroyProgram "
                   "cuCtxPopCurrent "},
        {ENTERS, "cuCtxGetCurrent cuCtxGetId cuCtxPushCurrent cuThreadExchangeStreamCaptureMode "},
    };
    for (size_t i = 0; i < UPS_COUNT_OF(kinds); i++)
        if (is_among(name, kinds[i].names))
            return kinds[i].kind;
    return 0;
}

typedef struct spy {
    const char *name;
    any_function *real;
    unsigned kind;
} spy;

static bool is(const spy *self, void (*function)(void))
{
    return (void (*)(void))self->real == function;
}
#define IS(self, name) is(self, (void (*)(void))real_driver.name)

static void keep_books(const spy *self, uintptr_t a, uintptr_t b, uintptr_t c)
{
    const long change = (self->kind & ACQUIRES) ? 1 : -((self->kind & RELEASES) != 0);
    count(&tally.handles, IS(self, CtxPopCurrent) ? 0 : change);
    count(&tally.acquisitions, change > 0);
    count(&tally.contexts, IS(self, CtxPushCurrent) - IS(self, CtxPopCurrent));
    count(&tally.waits, IS(self, StreamSynchronize));
    count(&tally.launches, IS(self, LaunchKernelEx));
    count(&tally.records, IS(self, EventRecord));
    if (feigns_capture && IS(self, StreamGetCaptureInfo))
        *(CUstreamCaptureStatus *)b = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (watched && IS(self, MemAlloc)) {
        real_driver.MemsetD8Async(*(const CUdeviceptr *)a, JUNK, b, NULL);
        real_driver.StreamSynchronize(NULL);
    }
    if (watched && IS(self, ModuleGetFunction))
        note_function(*(const uintptr_t *)a, (const void *)b, (const char *)c);
    if (watched && IS(self, LaunchKernelEx))
        note_launch(b);
}

static int intercept(const spy *self, int failure, WORDS)
{
    const bool fails = must_fail(self->name, self->kind);
    if (fails && !(self->kind & RELEASES))
        return self->kind & ALLOCATES ? CUDA_ERROR_OUT_OF_MEMORY : failure;
    const int result = self->real(a, b, c, d, e, f);
    if (result == 0)
        keep_books(self, a, b, c);
    return fails ? failure : result;
}

#define DEFINE_SPY(name, failure)                                                                  \
    static spy spy_of_##name = {#name};                                                            \
    static int call_##name(WORDS)                                                                  \
    {                                                                                              \
        return intercept(&spy_of_##name, failure, a, b, c, d, e, f);                               \
    }
#define DRIVER_SPY(name, version) DEFINE_SPY(cu##name, CUDA_ERROR_UNKNOWN)
#define NVRTC_SPY(name)           DEFINE_SPY(nvrtc##name, NVRTC_ERROR_INTERNAL_ERROR)
UPS_DRIVER_FUNCTIONS(DRIVER_SPY)
UPS_NVRTC_FUNCTIONS(NVRTC_SPY)

static void post(spy *self, any_function *stand_in, void *place)
{
    if (memcmp(place, (const void *)&stand_in, sizeof stand_in) == 0 ||
        strstr(self->name, "GetErrorString"))
        return;
    memcpy((void *)&self->real, place, sizeof stand_in);
    memcpy(place, (const void *)&stand_in, sizeof stand_in);
    self->kind = kind_of(self->name);
}

void spy_on(ups_device *gpu)
{
    if (gpu->kind != UPS_DEVICE_CUDA)
        return;
    if (!real_driver.version)
        real_driver = ups_cu;
    ups_nvrtc *nvrtc = &((ups_gpu *)gpu)->nvrtc;
#define POST_AT_DRIVER(name, version) post(&spy_of_cu##name, call_cu##name, (void *)&ups_cu.name);
#define POST_AT_NVRTC(name)           post(&spy_of_nvrtc##name, call_nvrtc##name, (void *)&nvrtc->name);
    UPS_DRIVER_FUNCTIONS(POST_AT_DRIVER)
    UPS_NVRTC_FUNCTIONS(POST_AT_NVRTC)
}
