#include "cuda/driver.h"

#include "runtime/system.h"

#include <upsweep/device.h>

#include <stdio.h>

enum { OLDEST_DRIVER = 12000 };

ups_driver ups_cu;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static ups_status outcome;
static char failure[512];
static unsigned started_at_fork_depth;

static const char *describe(CUresult result)
{
    const char *text = NULL;
    if (ups_cu.GetErrorString)
        ups_cu.GetErrorString(result, &text);
    return text ? text : "unknown error";
}

static ups_status find_functions(void *library)
{
    const PFN_cuDriverGetVersion_v2020 get_version =
        (PFN_cuDriverGetVersion_v2020)ups_library_symbol(library, "cuDriverGetVersion");
    const PFN_cuGetProcAddress_v12000 get_address =
        (PFN_cuGetProcAddress_v12000)ups_library_symbol(library, "cuGetProcAddress_v2");
    if (!get_version || get_version(&ups_cu.version) != CUDA_SUCCESS)
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "libcuda.so.1 is a stub, not the NVIDIA driver; take the toolkit's stubs "
                        "directory off the library path");
    if (ups_cu.version < OLDEST_DRIVER || !get_address)
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "the NVIDIA driver supports CUDA %d.%d; install one for 12.0 or later "
                        "(driver 525)",
                        ups_cu.version / 1000, ups_cu.version % 1000 / 10);

    const struct {
        const char *name;
        int version;
        void **address;
    } functions[] = {
#define UPS_LIST(name, version) {"cu" #name, version, (void **)&ups_cu.name},
        UPS_DRIVER_FUNCTIONS(UPS_LIST)
#undef UPS_LIST
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        get_address(functions[i].name, functions[i].address, functions[i].version,
                    CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
        if (!*functions[i].address)
            return ups_fail(UPS_ERROR_UNAVAILABLE, "the NVIDIA driver lacks %s; update it",
                            functions[i].name);
    }
    return UPS_OK;
}

static ups_status fail_forked(void)
{
    return ups_fail(UPS_ERROR_UNAVAILABLE,
                    "CUDA cannot be used after fork() once the parent has started it; use the CPU "
                    "here, or start workers with exec or spawn");
}

static ups_status start(void)
{
    void *library = ups_library_open("libcuda.so.1");
    if (!library)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "no NVIDIA driver was found (%s)",
                        ups_library_error());
    UPS_TRY(find_functions(library));
    const CUresult result = ups_cu.Init(0);
    if (result == CUDA_ERROR_NOT_INITIALIZED && ups_is_forked())
        return fail_forked();
    if (result != CUDA_SUCCESS)
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "the NVIDIA driver did not start: %s (CUDA error %d)", describe(result),
                        result);
    return UPS_OK;
}

static void start_once(void)
{
    started_at_fork_depth = ups_fork_depth();
    outcome = start();
    if (outcome != UPS_OK)
        snprintf(failure, sizeof failure, "%s", ups_last_error());
}

ups_status ups_driver_start(void)
{
    pthread_once(&once, start_once);
    return outcome == UPS_OK ? ups_driver_check_process() : ups_fail(outcome, "%s", failure);
}

ups_status ups_driver_check_process(void)
{
    return ups_fork_depth() == started_at_fork_depth ? UPS_OK : fail_forked();
}

ups_status ups_fail_driver(CUresult result, const char *function)
{
    ups_status status = UPS_ERROR_DEVICE;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        status = UPS_ERROR_MEMORY;
    else if (result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
             result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
        status = UPS_ERROR_CAPTURE;
    return ups_fail(status, "%s failed: %s (CUDA error %d)", function, describe(result), result);
}

ups_status ups_gpu_count(int *count)
{
    UPS_REQUIRE(count);
    *count = 0;
    UPS_TRY(ups_driver_start());
    return UPS_CU(DeviceGetCount, count);
}
