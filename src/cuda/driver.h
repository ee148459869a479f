/* The CUDA driver, opened at run time. */
#ifndef UPS_CUDA_DRIVER_H
#define UPS_CUDA_DRIVER_H

#include "runtime/status.h"

#include <cuda.h>
#include <cudaTypedefs.h>

/* Each function that we call, and the CUDA version of the prototype that we call it by. */
#define UPS_DRIVER_FUNCTIONS(X)                                                                    \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxGetDevice, 2000)                                                                          \
    X(CtxGetId, 12000)                                                                             \
    X(CtxPopCurrent, 4000)                                                                         \
    X(CtxPushCurrent, 4000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(DeviceGetCount, 2000)                                                                        \
    X(DeviceGetName, 2000)                                                                         \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DeviceTotalMem, 3020)                                                                        \
    X(EventCreate, 2000)                                                                           \
    X(EventDestroy, 4000)                                                                          \
    X(EventRecord, 2000)                                                                           \
    X(FuncSetAttribute, 9000)                                                                      \
    X(GetErrorString, 6000)                                                                        \
    X(Init, 2000)                                                                                  \
    X(LaunchKernelEx, 11060)                                                                       \
    X(MemAlloc, 3020)                                                                              \
    X(MemFree, 3020)                                                                               \
    X(MemFreeHost, 2000)                                                                           \
    X(MemHostAlloc, 2020)                                                                          \
    X(MemcpyAsync, 4000)                                                                           \
    X(MemsetD8Async, 3020)                                                                         \
    X(ModuleGetFunction, 2000)                                                                     \
    X(ModuleLoadData, 2000)                                                                        \
    X(ModuleUnload, 2000)                                                                          \
    X(PointerGetAttributes, 7000)                                                                  \
    X(StreamCreate, 2000)                                                                          \
    X(StreamDestroy, 4000)                                                                         \
    X(StreamGetCaptureInfo, 10010)                                                                 \
    X(StreamGetId, 12000)                                                                          \
    X(StreamSynchronize, 2000)                                                                     \
    X(StreamWaitEvent, 3020)                                                                       \
    X(TexObjectCreate, 5000)                                                                       \
    X(TexObjectDestroy, 5000)                                                                      \
    X(ThreadExchangeStreamCaptureMode, 10010)

typedef struct ups_driver {
#define UPS_DECLARE(name, version) PFN_cu##name##_v##version name;
    UPS_DRIVER_FUNCTIONS(UPS_DECLARE)
#undef UPS_DECLARE
    int version;
} ups_driver;

/* Filled once ups_driver_start has succeeded. */
extern ups_driver ups_cu;

/* Loads and starts the driver, the first time. A failure lasts for the life of the process. */
ups_status ups_driver_start(void);

/* Refuses in a child that was forked after the driver started, where no call to it is safe. */
ups_status ups_driver_check_process(void);

ups_status ups_fail_driver(CUresult result, const char *function);

static inline ups_status ups_driver_status(CUresult result, const char *function)
{
    return result == CUDA_SUCCESS ? UPS_OK : ups_fail_driver(result, function);
}

/* Calls the driver, and gives a ups_status. */
#define UPS_CU(name, ...) ups_driver_status(ups_cu.name(__VA_ARGS__), "cu" #name)

#endif
