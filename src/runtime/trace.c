#include "runtime/trace.h"

#if UPS_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

/* Left to its first call, NVTX would fill its table while other threads read it. */
static void start(void)
{
    nvtxInitialize(NULL);
}
#endif

void ups_trace_begin(const char *name)
{
#if UPS_HAVE_NVTX
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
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
