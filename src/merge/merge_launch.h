/* The merge kernels' own arguments. */
#ifndef UPS_MERGE_MERGE_LAUNCH_H
#define UPS_MERGE_MERGE_LAUNCH_H

#include "generic/prelude.h"

/* A piece's room in shared memory is this much longer, so that it can lie as its source does. */
#define UPS_PIECE_MARGIN 32

/* The cuts that a thread checks. If one block can check them all, each does so for itself. */
#define UPS_CHECKED_CUTS 8

/* One pass, which merges each group of neighbouring sorted runs into one. */
typedef struct ups_pass {
    void *out, *values_out;          /* A sort for indices may have no `out`. */
    const void *keys[2], *values[2]; /* A sort has only the first. No values: indices are made. */
    uint64_t second_count;
    const uint64_t *second_count_at;
    uint64_t *cuts;    /* For each tile and run, the keys that earlier tiles take from that run. */
    uint32_t *crossed; /* Set if some cuts fall; NULL if they are few. */
    uint32_t tile;     /* The keys that a block writes. */
    uint32_t keys_at;  /* In shared memory. */
    uint32_t levels;   /* A group has 2^levels runs, */
    uint32_t height;   /* and a sort's run has 2^height tiles. */
    uint32_t lanes;    /* That look for one cut together. */
    bool is_small;     /* Each thread has UPS_FEW_ITEMS keys. */
    bool misaligned;   /* The values must move as bytes. */
} ups_pass;

#endif
