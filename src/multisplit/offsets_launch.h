/* The offsets kernel's own arguments. */
#ifndef UPS_MULTISPLIT_OFFSETS_LAUNCH_H
#define UPS_MULTISPLIT_OFFSETS_LAUNCH_H

#include "generic/prelude.h"

typedef struct ups_offsets_launch {
    void *offsets;
    uint32_t buckets, shift, mask;
} ups_offsets_launch;

#endif
