/* The loops compiled ahead of time, once for each SIMD level. */
#ifndef UPS_CPU_LEVEL_H
#define UPS_CPU_LEVEL_H

#include "cpu/loops.h"
#include "generic/binning.h"

#include <upsweep/types.h>

#define UPS_BINS_AT_ONCE 256

typedef struct ups_level {
    /*
     * The loops that read `in` and combine in `acc`, or NULL. Every type that can accumulate has
     * them for itself. Those that widen write scans as `acc` for integers, and as `in` for floats.
     */
    const ups_loops *(*loops)(ups_op fold, ups_type in, ups_type acc);
    /* Converts values between any two built-in types, except from a float to an integer. */
    void (*convert)(void *to, ups_type to_type, const void *from, ups_type from_type, size_t count);
    /* Writes start + step * i for `count` indices from `first` on, all in u64 or all in f64. */
    void (*iota)(void *to, ups_type type, const void *start, const void *step, size_t first,
                 size_t count);
    /* For up to UPS_BINS_AT_ONCE keys. One that is not counted gets `outside`. */
    void (*find_bins)(int32_t *bins, const void *keys, ups_type type, size_t count,
                      const ups_binning *binning, int32_t outside);
    /* Copies past the caches. Other threads see the bytes after this one's `finish_streaming`. */
    void (*stream)(void *to, const void *from, size_t bytes);
    void (*finish_streaming)(void);
} ups_level;

extern const ups_level ups_level_baseline, ups_level_avx2, ups_level_avx512;

#endif
