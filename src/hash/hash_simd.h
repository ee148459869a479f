/* A hash table's hottest steps, for each SIMD level. */
#ifndef UPS_HASH_HASH_SIMD_H
#define UPS_HASH_HASH_SIMD_H

#include "cpu/level.h"
#include "hash/hash_launch.h"

/* Takes the items from `first` to below `end`, and returns their tally. */
typedef int64_t ups_hash_loop(const ups_hash_step *step, size_t first, size_t end);

typedef struct ups_hash_loops {
    /* To find, insert in turn, encode and fill, by whether keys and values have 64 bits. */
    ups_hash_loop *by_width[2][2];
} ups_hash_loops;

UPS_DECLARE_LEVELS(ups_hash_loops, ups_hash_loops);

#endif
