/* Stands in for the CUDA back end in a build without the CUDA headers. */
#include "runtime/device.h"

static ups_status fail_absent(void)
{
    return ups_fail(UPS_ERROR_UNAVAILABLE,
                    "this Upsweep was built without CUDA; install the CUDA headers and rebuild it");
}

ups_status ups_gpu_count(int *count)
{
    UPS_REQUIRE(count);
    *count = 0;
    return fail_absent();
}

ups_status ups_add_nvrtc_directory(const char *directory)
{
    UPS_REQUIRE(directory);
    return UPS_OK;
}

ups_status ups_cuda_open(ups_device **device, int ordinal)
{
    (void)device, (void)ordinal;
    return fail_absent();
}
