/* What the host and the generators of random numbers agree on. */
#ifndef UPS_RANDOM_RANDOM_LAUNCH_H
#define UPS_RANDOM_RANDOM_LAUNCH_H

#include "generic/prelude.h"

#define UPS_PHILOX_BYTES  16
#define UPS_PHILOX_ROUNDS 10

typedef enum ups_random_form {
    UPS_FORM_BITS,
    UPS_FORM_UNIFORM_F32,
    UPS_FORM_UNIFORM_F64,
    UPS_FORM_UNIFORM_32, /* An item takes 64 bits, so that its bias is below 2^-32. */
    UPS_FORM_UNIFORM_64,
    UPS_FORM_NORMAL_F32,
    UPS_FORM_NORMAL_F64,
} ups_random_form;

/* A float is start + scale * x, and at most `most`. An integer is one of `span` from `low` on. */
typedef struct ups_random_law {
    double start, scale, most;
    uint64_t low, span; /* A span of 0 is 2^64. */
} ups_random_law;

typedef struct ups_draw {
    void *out;
    uint64_t first_block;
    uint64_t skipped, end; /* The bytes of those blocks' items that `out` gets. */
    uint64_t sequence;
    const uint64_t *sequence_at;
    uint32_t keys[UPS_PHILOX_ROUNDS][2];
    ups_random_law law;
} ups_draw;

/* The bytes of the items that one block gives. */
UPS_INLINE size_t ups_block_yield(ups_random_form form)
{
    return form == UPS_FORM_UNIFORM_32 ? UPS_PHILOX_BYTES / 2 : UPS_PHILOX_BYTES;
}

#endif
