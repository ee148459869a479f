/* An NVRTC whose version is FAKE_NVRTC_VERSION (1204 for 12.4), and whose output is one word. */
#include <nvrtc.h>

#include <stdlib.h>
#include <string.h>

static const char output[] = "code";

nvrtcResult nvrtcVersion(int *major, int *minor)
{
    const char *setting = getenv("FAKE_NVRTC_VERSION");
    const long version = setting ? strtol(setting, NULL, 10) : 0;
    *major = (int)(version / 100);
    *minor = (int)(version % 100);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs)
{
    *numArchs = 3;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs)
{
    memcpy(supportedArchs, (int[]){75, 80, 90}, 3 * sizeof(int));
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet)
{
    (void)prog;
    *cubinSizeRet = sizeof output;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin)
{
    (void)prog;
    memcpy(cubin, output, sizeof output);
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result)
{
    return result == NVRTC_SUCCESS ? "success" : "failure";
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames)
{
    (void)name, (void)numHeaders, (void)headers, (void)includeNames;
    *prog = (nvrtcProgram)src;
    return NVRTC_SUCCESS;
}

/* The rest ignore their arguments and succeed. */
nvrtcResult fake_succeed(void);
nvrtcResult fake_succeed(void)
{
    return NVRTC_SUCCESS;
}

#define SUCCEEDS(name) __asm__(".globl " #name "\n.set " #name ", fake_succeed")
SUCCEEDS(nvrtcCompileProgram);
SUCCEEDS(nvrtcDestroyProgram);
SUCCEEDS(nvrtcGetPTX);
SUCCEEDS(nvrtcGetPTXSize);
SUCCEEDS(nvrtcGetProgramLog);
SUCCEEDS(nvrtcGetProgramLogSize);
