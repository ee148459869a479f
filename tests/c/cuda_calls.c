/* The prototypes are written out, so that the suite builds without the CUDA headers. */
#include "cuda_calls.h"

#include <dlfcn.h>

static void *function(const char *name)
{
    void *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    assert_non_null(found);
    return found;
}

#define CALL(name, types, ...) assert_int_equal(((int(*) types)function(name))(__VA_ARGS__), 0)

void *current_context(void)
{
    void *context;
    CALL("cuCtxGetCurrent", (void **), &context);
    return context;
}

void *push_new_context(void)
{
    void *context;
    CALL("cuCtxCreate_v2", (void **, unsigned, int), &context, 0, 0);
    return context;
}

void destroy_context(void *context)
{
    CALL("cuCtxDestroy_v2", (void *), context);
}

static void enter_primary_context(void)
{
    void *context;
    CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
    CALL("cuCtxPushCurrent_v2", (void *), context);
}

static void leave_primary_context(void)
{
    void *context;
    CALL("cuCtxPopCurrent_v2", (void **), &context);
    CALL("cuDevicePrimaryCtxRelease_v2", (int), 0);
}

void begin_capture(ups_stream stream)
{
    enter_primary_context();
    CALL("cuStreamBeginCapture_v2", (ups_stream, int), stream, 0);
    leave_primary_context();
}

void *end_capture(ups_stream stream, size_t *nodes)
{
    void *graph;
    void *ready;
    enter_primary_context();
    CALL("cuStreamEndCapture", (ups_stream, void **), stream, &graph);
    CALL("cuGraphGetNodes", (void *, void **, size_t *), graph, NULL, nodes);
    CALL("cuGraphInstantiateWithFlags", (void **, void *, unsigned long long), &ready, graph, 0);
    CALL("cuGraphDestroy", (void *), graph);
    leave_primary_context();
    return ready;
}

void replay(void *graph, ups_stream stream)
{
    enter_primary_context();
    CALL("cuGraphLaunch", (void *, ups_stream), graph, stream);
    leave_primary_context();
}

void destroy_graph(void *graph)
{
    CALL("cuGraphExecDestroy", (void *), graph);
}

void hog_gpu(ups_stream stream, unsigned milliseconds)
{
    static const char spin[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                               ".entry spin(.param .u64 nanoseconds) {\n"
                               "  .reg .u64 now, end; .reg .pred early;\n"
                               "  ld.param.u64 end, [nanoseconds];\n"
                               "  mov.u64 now, %globaltimer; add.u64 end, end, now;\n"
                               "again: mov.u64 now, %globaltimer; setp.lt.u64 early, now, end;\n"
                               "  @early bra again; ret;\n}\n";
    enum { MOST_DYNAMIC_SHARED = 8, MOST_SHARED_OPT_IN = 97, SPARED = 4 };
    static void *kernel;
    static int shared_bytes;
    enter_primary_context();
    if (!kernel) {
        void *module;
        CALL("cuModuleLoadData", (void **, const void *), &module, spin);
        CALL("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, "spin");
        CALL("cuDeviceGetAttribute", (int *, int, int), &shared_bytes, MOST_SHARED_OPT_IN, 0);
        CALL("cuFuncSetAttribute", (void *, int, int), kernel, MOST_DYNAMIC_SHARED, shared_bytes);
    }
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    uint64_t nanoseconds = milliseconds * (uint64_t)1000000;
    CALL("cuLaunchKernel",
         (void *, int, int, int, int, int, int, int, ups_stream, void **, void **), kernel,
         info.processors - SPARED, 1, 1, 32, 1, 1, shared_bytes, stream, (void *[]){&nanoseconds},
         NULL);
    leave_primary_context();
}
