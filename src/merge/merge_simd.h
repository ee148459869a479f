/* The loops of a merge in a built-in order, for each SIMD level. */
#ifndef UPS_MERGE_MERGE_SIMD_H
#define UPS_MERGE_MERGE_SIMD_H

#include "cpu/level.h"
#include "cpu/merge_loops.h"

UPS_DECLARE_LEVELS(ups_merge_loops, ups_merge_loops);

#endif
