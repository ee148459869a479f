/* Top-k's loops over keys, for each SIMD level. They compare ordinals; see generic/ordering.h. */
#ifndef UPS_TOPK_TOPK_SIMD_H
#define UPS_TOPK_TOPK_SIMD_H

#include "cpu/level.h"
#include "generic/ordering.h"

enum { UPS_BATCH_KEYS = 64, UPS_LINE_BYTES = 64 };

typedef struct ups_window {
    uint64_t low, high;
} ups_window;

typedef struct ups_kth {
    uint64_t ordinal;
    size_t before; /* The keys with lower ones. */
} ups_kth;

/* For keys of one size. Counts are not 0. */
typedef struct ups_topk_loops {
    /*
     * Writes a byte for each key, padded with zeros to whole batches: whether it is inside the
     * window. Returns the number of keys below `limit`.
     */
    size_t (*flag)(char *flags, const ups_ordering *order, const void *keys, size_t count,
                   ups_window window, uint64_t limit);
    /* Writes the least ordinal of each group, in a key's size. Groups are of whole lines. */
    void (*find_minima)(void *minima, const ups_ordering *order, const void *keys, size_t count,
                        size_t group);
    /* For at most a batch of keys. */
    ups_kth (*rank)(const ups_ordering *order, const void *keys, size_t count, size_t k);
    void (*sample)(void *to, const void *keys, size_t count, uint32_t samples, uint32_t seed);
} ups_topk_loops;

typedef struct ups_topk_level {
    ups_topk_loops by_size[4]; /* For 1, 2, 4 and 8 bytes. */
} ups_topk_level;

UPS_DECLARE_LEVELS(ups_topk_level, ups_topk_level);

#endif
