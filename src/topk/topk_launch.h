/* The top-k kernels' own arguments, and their records in the scratch. */
#ifndef UPS_TOPK_TOPK_LAUNCH_H
#define UPS_TOPK_TOPK_LAUNCH_H

#include "generic/prelude.h"

#define UPS_BINS_PER_THREAD 4

/* What the rounds know of a row. The words are of the type that atomics take. */
typedef struct ups_row_search {
    uint64_t low, high; /* The window: ordinals that are thought to include the k-th. */
    /* Of the shares that have finished this round: their keys before and inside the window. */
    unsigned long long before, inside, least, most;
    uint32_t finished;
    bool trusts_lists; /* The window lies within the last round's. */
    bool is_found;     /* The k-th is `low`, and `before` keys are lower. */
} ups_row_search;

/* What the latest round found in a share. Its list is whole if that many fit. */
typedef struct ups_share_tally {
    uint32_t before, inside, listed;
} ups_share_tally;

typedef struct ups_topk_launch {
    void *out, *indices;
    uint64_t rows, pitch, k;

    /* A row is cut into shares, one for each block. Each has a list of keys and their places. */
    uint32_t shares, share_keys, list_room;
    void *list_keys;
    uint32_t *list_places;

    /* For few.cuh. A pool is pruned to under k + `slack` when it passes `brim`. */
    uint32_t slack, brim, pool_room, spare_room;
    bool merges; /* This launch reads the lists that the one before it wrote. */

    /* For rounds.cuh. */
    bool lists_before; /* Lists also have the keys before the window. */
    uint32_t samples;
    ups_row_search *searches;
    ups_share_tally *tallies;
    unsigned long long *bins; /* For each row, if it has several shares. */
    uint64_t *survivors;      /* Gets their number, for the sort, if it is not NULL. */
} ups_topk_launch;

#endif
