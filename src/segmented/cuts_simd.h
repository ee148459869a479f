/* The loops that read marks, for each SIMD level. */
#ifndef UPS_SEGMENTED_CUTS_SIMD_H
#define UPS_SEGMENTED_CUTS_SIMD_H

#include "cpu/level.h"
#include "generic/fault.h"
#include "runtime/types.h"

/* How far a list of cuts may be written past its end. */
#define UPS_CUTS_MARGIN 64

#define UPS_MOST_STEPS 16384 /* In a chunk. */

typedef struct ups_cut_loops {
    /* The worst fault among the segments from `first` to below `end`. */
    ups_fault (*survey)(const void *offsets, size_t size, size_t first, size_t end,
                        bool needs_items);
    /* Lists `count` offsets, less `origin`. */
    void (*list_offsets)(uint16_t *cuts, const void *offsets, size_t size, size_t count,
                         size_t origin);
    /* Lists the flags that are set, or the keys that differ from the one before, which must exist.
     */
    size_t (*list_marks)(uint16_t *cuts, const void *marks, ups_value_type type, bool are_keys,
                         size_t first, size_t end);
    void (*copy_keys)(void *to, const void *keys, size_t size, const uint16_t *cuts, size_t count);
    /* Sets the bit of each cut's distance from `origin`, among `items` bits that are clear. */
    void (*mark_heads)(uint64_t *heads, size_t items, const uint16_t *cuts, size_t count,
                       size_t origin, bool reverse);
} ups_cut_loops;

UPS_DECLARE_LEVELS(ups_cut_loops, ups_cut_loops);

#endif
