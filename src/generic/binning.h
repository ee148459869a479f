/*
 * How a sample finds its bin. It is first converted, exactly, to a key: f32, f64, i64 or u64. One
 * product guesses its bin. That guess may be off by `up` or `down`, which the plan has measured at
 * every edge. Where those leave a doubt, a search of the thresholds settles it.
 */
#ifndef UPS_GENERIC_BINNING_H
#define UPS_GENERIC_BINNING_H

#include "generic/prelude.h"

typedef union ups_key {
    float f32;
    double f64;
    int64_t i64;
    uint64_t u64;
} ups_key;

typedef struct ups_binning {
    ups_key lowest, highest;        /* Of the keys that are counted. */
    double origin, scale, up, down; /* Floats, for an f32 key. */
    const void *thresholds;         /* The lowest key of each bin, or NULL if no doubt can arise. */
    int32_t last;                   /* The bin of `highest`. */
} ups_binning;

/* For a NaN `value`, both give `limit`. */
#ifdef __CUDA_ARCH__
#define UPS_AT_MOST  fmin
#define UPS_AT_LEAST fmax
#else
#define UPS_AT_MOST(value, limit)  ((value) < (limit) ? (value) : (limit))
#define UPS_AT_LEAST(value, limit) ((value) > (limit) ? (value) : (limit))
#endif

/* Defines the steps for the key `name`, of the type `key_t`, which guesses in `real_t`. */
#define UPS_DEFINE_BINNING(name, key_t, real_t)                                                    \
    UPS_INLINE bool ups_is_counted_##name(const ups_binning *binning, key_t key)                   \
    {                                                                                              \
        return (key >= binning->lowest.name) & (key <= binning->highest.name);                     \
    }                                                                                              \
                                                                                                   \
    UPS_INLINE real_t ups_guess_##name(const ups_binning *binning, key_t key)                      \
    {                                                                                              \
        return ((real_t)key - (real_t)binning->origin) * (real_t)binning->scale;                   \
    }                                                                                              \
                                                                                                   \
    /* The first and last bin that a counted key may be in. */                                     \
    UPS_INLINE void ups_bracket_##name(const ups_binning *binning, key_t key, int32_t *first,      \
                                       int32_t *last)                                              \
    {                                                                                              \
        const real_t top = (real_t)binning->last;                                                  \
        const real_t guess = ups_guess_##name(binning, key);                                       \
        const real_t below = UPS_AT_LEAST(guess - (real_t)binning->down, (real_t)0);               \
        const real_t above = UPS_AT_MOST(guess + (real_t)binning->up, top);                        \
        *first = (int32_t)UPS_AT_MOST(below, top);                                                 \
        *last = (int32_t)UPS_AT_LEAST(above, (real_t)0);                                           \
    }                                                                                              \
                                                                                                   \
    UPS_INLINE int32_t ups_settle_##name(const ups_binning *binning, key_t key, int32_t first,     \
                                         int32_t last)                                             \
    {                                                                                              \
        for (int32_t length = last - first + 1; length > 1; length -= length / 2)                  \
            first +=                                                                               \
                ((const key_t *)binning->thresholds)[first + length / 2] <= key ? length / 2 : 0;  \
        return first;                                                                              \
    }

UPS_DEFINE_BINNING(f32, float, float)
UPS_DEFINE_BINNING(f64, double, double)
UPS_DEFINE_BINNING(i64, int64_t, double)
UPS_DEFINE_BINNING(u64, uint64_t, double)

#endif
