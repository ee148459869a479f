/* The loops compiled ahead of time, once for each SIMD level. */
#ifndef UPS_CPU_LEVEL_H
#define UPS_CPU_LEVEL_H

#include "cpu/loops.h"

#include <upsweep/types.h>

/* Declares `name` as each level has it. The file that is built for every level defines those. */
#define UPS_DECLARE_LEVELS(type, name) extern const type name##_baseline, name##_avx2, name##_avx512

/* The address of the `name` that a ups_cpu uses. */
#if UPS_HAVE_AVX
#define UPS_AT_LEVEL(cpu, name)                                                                    \
    ((cpu)->rank == 2 ? &name##_avx512 : (cpu)->rank == 1 ? &name##_avx2 : &name##_baseline)
#else
#define UPS_AT_LEVEL(cpu, name) ((void)(cpu), &name##_baseline)
#endif

typedef struct ups_level {
    /*
     * The loops that read `in` and combine in `acc`, or NULL. Every type that can accumulate has
     * them for itself. Those that widen write scans as `acc`, except that f32 stays f32.
     */
    const ups_loops *(*loops)(ups_op fold, ups_type in, ups_type acc);
    /* Converts values between any two built-in types, except from a float to an integer. */
    void (*convert)(void *to, ups_type to_type, const void *from, ups_type from_type, size_t count);
    /* The loop of ups_fill_words. */
    void (*iota)(void *to, size_t size, uint64_t start, uint64_t step, size_t count);
    /* Writes start + step * i for up to a buffer of indices, from `first` on. */
    void (*real_iota)(double *to, double start, double step, size_t first, size_t count);
    /* Copies past the caches. Other threads see the bytes after this one's `finish_streaming`. */
    void (*stream)(void *to, const void *from, size_t bytes);
    void (*finish_streaming)(void);
} ups_level;

UPS_DECLARE_LEVELS(ups_level, ups_level);

#endif
