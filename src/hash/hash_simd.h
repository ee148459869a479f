/* A hash table's hottest steps, for each SIMD level. */
#ifndef UPS_HASH_HASH_SIMD_H
#define UPS_HASH_HASH_SIMD_H

#include "cpu/level.h"
#include "hash/hash_launch.h"

#define UPS_MOST_PUT_OFF 63

/* The keys that a thread could not take without leaving its own buckets. */
typedef struct ups_put_off {
    size_t count; /* It counts on past the room. */
    size_t keys[UPS_MOST_PUT_OFF];
} ups_put_off;

/*
 * Finds the keys from `first` to below `end`, or inserts or erases the keys
 * whose homes those are. Returns the tally. `put_off` is NULL if there is no other thread.
 */
typedef int64_t ups_hash_loop(const ups_hash_step *step, size_t first, size_t end,
                              ups_put_off *put_off);

typedef struct ups_hash_loops {
    ups_hash_loop *by_width[2][2]; /* By whether keys and values have 64 bits. */
    int64_t (*take_key)(ups_slot_format is, const ups_hash_step *step, size_t i, uint64_t size);
} ups_hash_loops;

UPS_DECLARE_LEVELS(ups_hash_loops, ups_hash_loops);

#endif
