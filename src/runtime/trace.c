#include "runtime/trace.h"

#if UPS_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

void ups_trace_begin(const char *name)
{
#if UPS_HAVE_NVTX
    nvtxRangePushA(name);
#else
    (void)name;
#endif
}

void ups_trace_end(void)
{
#if UPS_HAVE_NVTX
    nvtxRangePop();
#endif
}
