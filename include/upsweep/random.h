/*
 * Random numbers from Philox4x32-10. Each is defined by a seed and its index alone, and has the
 * same bits on every device. They are not for secrets.
 *
 * Block b of a sequence is Philox of the counter (b, sequence) under the key `seed`, each of those
 * as two 32-bit words with the low one first. Items take their bits from the blocks in turn.
 */
#ifndef UPSWEEP_RANDOM_H
#define UPSWEEP_RANDOM_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ups_distribution {
    UPS_RANDOM_BITS = 0, /**< Any integer type: the blocks' own bytes. */
    /**
     * f32 or f64 from a low bound to below a high one: by default 0 and 1. A 32- or 64-bit integer
     * from a low bound to a high one, which is included: both are required.
     */
    UPS_RANDOM_UNIFORM = 1,
    UPS_RANDOM_NORMAL = 2 /**< f32 or f64, with a mean and a deviation: by default 0 and 1. */
} ups_distribution;

typedef struct ups_random_desc {
    ups_type type; /**< Required. */
    ups_distribution distribution;
    uint64_t reserved[8];
} ups_random_desc;

typedef struct ups_random_args {
    void *out;
    size_t count;
    uint64_t seed;
    uint64_t first; /**< The index of out[0]. */
    ups_stream stream;
    const void *params; /**< On the host: the distribution's two numbers, in the plan's type. */
    uint64_t sequence;  /**< One of the seed's 2^64 independent sequences. */
    /** On either side, and added to `sequence` when the work runs, so that replays can differ. */
    const uint64_t *sequence_at;
    uint64_t block; /**< The one at which index 0 starts. Blocks wrap around at 2^64. */
    uint64_t reserved[8];
} ups_random_args;

/** Makes a plan, compiling its kernel unless it is cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_random(ups_plan *plan, ups_device *device, const ups_random_desc *desc);

/**
 * Writes the seed's numbers from the index `first` on. A plan has no state, so a call repeats, and
 * calls that each write a part give what one call would.
 *
 * `out` is on the plan's device. On a GPU the work is one launch on `stream`. It needs no
 * workspace, so a run of any size can be captured.
 */
UPS_API ups_status ups_random(ups_plan plan, void *out, size_t count, uint64_t seed, uint64_t first,
                              ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_random_with(ups_plan plan, const ups_random_args *args);

#ifdef __cplusplus
}
#endif

#endif
