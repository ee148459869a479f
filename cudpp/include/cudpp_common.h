/* What both versions of CUDPP's interface declare alike. Include cudpp.h, and not this file. */
#ifndef UPSWEEP_CUDPP_COMMON_H
#define UPSWEEP_CUDPP_COMMON_H

#include "cudpp_config.h"

/** An instance, a plan, a sparse matrix or a hash table. A destroyed one is never used again. */
typedef size_t CUDPPHandle;

#define CUDPP_INVALID_HANDLE 0xC0DABAD1

/** An algorithm ignores the bits that it has no use for. */
typedef enum CUDPPOption {
    CUDPP_OPTION_FORWARD = 0x1,
    CUDPP_OPTION_BACKWARD = 0x2,
    CUDPP_OPTION_EXCLUSIVE = 0x4,
    CUDPP_OPTION_INCLUSIVE = 0x8,
    CUDPP_OPTION_CTA_LOCAL = 0x10, /**< Has no effect. */
    CUDPP_OPTION_KEYS_ONLY = 0x20,
    CUDPP_OPTION_KEY_VALUE_PAIRS = 0x40
} CUDPPOption;

struct CUstream_st; /* What cudaStream_t and CUstream point to. */

#endif
