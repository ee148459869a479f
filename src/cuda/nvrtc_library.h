/* NVRTC, found and opened at run time. */
#ifndef UPS_CUDA_NVRTC_LIBRARY_H
#define UPS_CUDA_NVRTC_LIBRARY_H

#include "runtime/system.h"

#include <nvrtc.h>

#define UPS_NVRTC_FUNCTIONS(X)                                                                     \
    X(CompileProgram)                                                                              \
    X(CreateProgram)                                                                               \
    X(DestroyProgram)                                                                              \
    X(GetCUBIN)                                                                                    \
    X(GetCUBINSize)                                                                                \
    X(GetErrorString)                                                                              \
    X(GetNumSupportedArchs)                                                                        \
    X(GetPTX)                                                                                      \
    X(GetPTXSize)                                                                                  \
    X(GetProgramLog)                                                                               \
    X(GetProgramLogSize)                                                                           \
    X(GetSupportedArchs)                                                                           \
    X(Version)

typedef struct ups_nvrtc {
#define UPS_DECLARE(name) __typeof__(nvrtc##name) *name; // NOLINT(bugprone-macro-parentheses)
    UPS_NVRTC_FUNCTIONS(UPS_DECLARE)
#undef UPS_DECLARE
    int major, minor;
    char path[UPS_PATH_BYTES];
    size_t file_size; /* Tells apart the patch levels, which nvrtcVersion omits. */
} ups_nvrtc;

/* Opens the first NVRTC found whose output the driver can load. */
ups_status ups_nvrtc_open(ups_nvrtc *nvrtc, int driver_version);

#endif
