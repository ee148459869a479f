/* What the host and the steps of a hash table agree on. */
#ifndef UPS_HASH_HASH_LAUNCH_H
#define UPS_HASH_HASH_LAUNCH_H

#include "generic/prelude.h"

#define UPS_BUCKET_BYTES 64
#define UPS_BUCKET_GROUP 256 /* Buckets that a GPU's block fills together. */

/* The widths of a slot's two parts, and the slots that fit a bucket beside its 4-byte header. */
typedef struct ups_slot_format {
    uint32_t key, value, slots;
} ups_slot_format;

UPS_INLINE ups_slot_format ups_slots_of(uint32_t key, uint32_t value)
{
    const ups_slot_format format = {key, value, (UPS_BUCKET_BYTES - 4) / (key + value)};
    return format;
}

/* In the device's memory. An insertion counts its new keys as `fresh`, and then settles them. */
typedef struct ups_table_counts {
    uint64_t size, fresh;
    uint64_t pairs;         /* Of a multi-value table. */
    uint32_t zero;          /* See claims.cuh. */
    uint32_t spills, zones; /* So far, in a build by zones.cuh. */
} ups_table_counts;

typedef struct ups_table {
    char *buckets;
    uint64_t *bounds; /* While it is filled: where each group's codes start, and the last ends. */
    ups_table_counts *counts;
    uint64_t capacity, seed;
    uint32_t bucket_count;
    uint32_t sign; /* The top bit for signed keys, whose sort also puts the codes in order. */
} ups_table;

typedef enum ups_hash_step_kind {
    /* For each key. */
    UPS_HASH_FIND,
    UPS_HASH_ERASE,
    UPS_HASH_IN_TURN, /* A whole insertion, on the CPU. */
    UPS_HASH_CLAIM,
    UPS_HASH_TAKE_UP,
    UPS_HASH_ENCODE,
    /* For each place in the sorted batch. */
    UPS_HASH_SIFT,
    UPS_HASH_NUMBER,
    UPS_HASH_ASSIGN,
    UPS_HASH_PLACE,
    UPS_HASH_PLACE_RUN,
    /* For each bucket. */
    UPS_HASH_FILL,
    UPS_HASH_MOVE,
    UPS_HASH_WEIGH_BUCKET,
    UPS_HASH_LIST,
    /* For other items. */
    UPS_HASH_CLEAR,
    UPS_HASH_BOUND,
    UPS_HASH_SPILL,
    UPS_HASH_WEIGH_MARKS,
    UPS_HASH_SETTLE,
} ups_hash_step_kind;

typedef struct ups_hash_step {
    ups_hash_step_kind kind;
    bool gives_ids, replaces, overwrites;
    bool is_guarded; /* It does nothing if the fresh keys do not fit. */
    ups_table table;
    uint64_t count;  /* Of the call's keys. */
    uint64_t items;  /* Of this step, or 0 for one for each key. */
    uint64_t *tally; /* Is given the sum of what the items return. Optional. */

    const void *in; /* The caller's keys, or the buckets to move. */
    const void *in_values;
    void *out; /* The keys to list, or the words to clear. */
    void *codes, *values;
    uint8_t *flags;   /* Whether a key was found, or is still to be placed. */
    uint32_t *marks;  /* A bit for each key of the batch that is the first of a fresh one. */
    uint64_t *ranks;  /* Of each word's first mark, or each bucket's first key. */
    uint64_t *claims; /* For the `items` keys from `first` on. See claims.cuh. */
    uint64_t first;
    void *pairs;      /* These three are for zones.cuh. Without `in_values`, values are ranges. */
    uint16_t *starts; /* Of each tile's pairs for each zone. */
    uint32_t *spills;
    uint64_t missing, hidden;
    bool hides;
} ups_hash_step;

#endif
