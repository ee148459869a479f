/* A multisplit's loops on the CPU, once for each SIMD level. */
#ifndef UPS_MULTISPLIT_MULTISPLIT_SIMD_H
#define UPS_MULTISPLIT_MULTISPLIT_SIMD_H

#include "cpu/level.h"
#include "multisplit/multisplit.h"

typedef struct ups_multisplit_loops {
    /* Returns false if a number was out of range. */
    bool (*label)(const ups_multisplit_plan *plan, char *labels, const char *words, size_t count);
    /* Writes the offsets from `bucket` to below `end`. */
    void (*find_offsets)(const ups_multisplit_plan *plan, void *offsets, const void *keys,
                         size_t count, size_t bucket, size_t end);
} ups_multisplit_loops;

UPS_DECLARE_LEVELS(ups_multisplit_loops, ups_multisplit_loops);

#endif
