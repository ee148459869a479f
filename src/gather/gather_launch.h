/* The gather and scatter kernels' own arguments. */
#ifndef UPS_GATHER_GATHER_LAUNCH_H
#define UPS_GATHER_GATHER_LAUNCH_H

#include "generic/prelude.h"

/* Indices that may clash are settled a batch at a time, so that a slot needs only 32 bits. */
#define UPS_BATCH_INDICES ((uint64_t)1 << 30)

/* Words that a thread has in flight. Only small, whole items leave it registers for the most. */
#define UPS_MOST_ROWS 8
#define UPS_ROWS_FOR(item_bytes, word_bytes)                                                       \
    ((item_bytes) <= 4 && (item_bytes) == (word_bytes) ? UPS_MOST_ROWS : 4)

typedef struct ups_move_launch {
    char *out;
    const void *indices;
    uint64_t places;
    uint64_t window;     /* The places that one pass of scattered writes may touch. */
    uint32_t word_bytes; /* The widest access that the items' size and addresses allow. */
    uint32_t tile_words; /* What a block moves at once. */

    uint32_t slots; /* In the table of claims. With fewer than there are places, it is hashed. */
    uint64_t first; /* Of the batch. */
} ups_move_launch;

/* See deal.cu. An entry has an item's position in its tile, above its place within its bucket. */
#define UPS_DEAL_THREADS 1024
#define UPS_DEAL_ROWS    16
#define UPS_DEAL_PIECES  4 /* The tiles whose entries a team reads at once. */
#define UPS_MOST_BUCKETS 4096
#define UPS_LINE_PLACES  32
#define UPS_SEAT_BITS    18

typedef struct ups_deal_launch {
    char *out;
    const void *indices;
    uint32_t *entries;
    uint16_t *starts; /* Of each bucket's entries in each tile, and then their end. */
    uint32_t places;
    uint32_t word_bytes;
    uint32_t tile_items;
    uint32_t bucket_bits;
    uint32_t seats;     /* The places of a bucket. */
    uint32_t team_bits; /* Of the threads that read one bucket's entries in one tile. */
} ups_deal_launch;

#endif
