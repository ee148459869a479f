/*
 * Hash tables: maps, dense ids, and many values for a key. No key is reserved.
 *
 * A table is a plan: ups_plan_describe, ups_plan_check and ups_plan_destroy serve it. Any thread
 * and stream may use it, and calls take effect in the order in which they are made. Arrays are on
 * the table's device. On a GPU a call only queues work, and can be captured, unless it says that it
 * waits. A graph stays right until the table grows.
 */
#ifndef UPSWEEP_HASH_H
#define UPSWEEP_HASH_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ups_hash_kind {
    UPS_HASH_MAP = 0,  /**< A key keeps the first value that it was given. */
    UPS_HASH_IDS = 1,  /**< Keys are numbered from 0, in the order of their first appearance. */
    UPS_HASH_MULTI = 2 /**< A key keeps all of its values. A table holds under 2^32 of those. */
} ups_hash_kind;

/** Where a key's values lie in the array of ups_hash_values. */
typedef struct ups_hash_range {
    uint32_t start, count;
} ups_hash_range;

typedef struct ups_hash_desc {
    ups_type key_type;   /**< A 32- or 64-bit integer. Required. */
    ups_type value_type; /**< Any 32- or 64-bit number; for ids, an integer. Default: u32. */
    ups_hash_kind kind;
    size_t capacity; /**< Keys to reserve room for. In a multi-value table, every pair counts. */
    size_t batch;  /**< Keys in one insertion that a GPU reserves scratch for. Default: capacity. */
    double load;   /**< The share of slots that the capacity fills: 0.1 to 0.9. Default: 0.5. */
    bool fixed;    /**< Only ups_hash_reserve grows the table, so no insertion waits for that. */
    uint64_t seed; /**< Of the hash function. No result depends on it. Default: a random one. */
    uint64_t reserved[8];
} ups_hash_desc;

typedef struct ups_hash_insert_args {
    const void *keys;
    const void *values; /**< NULL for ids. */
    size_t count;
    ups_stream stream;
    bool replaces;   /**< The table forgets what it held, as in ups_hash_build. */
    bool overwrites; /**< For a map: each of these keys takes its last value in the batch. */
    /** The true count, on either side; `count` then bounds it. Not for a multi-value table. */
    const uint64_t *count_at;
    /** For `count` items, and in a multi-value table also for the pairs that it keeps. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_hash_insert_args;

typedef struct ups_hash_find_args {
    uint8_t *found;
    void *values;
    const void *keys;
    size_t count;
    ups_stream stream;
    const void *missing;      /**< On the host: what `values` gets for an absent key. Optional. */
    const uint64_t *count_at; /**< The true count, on either side; `count` then bounds it. */
    /** On the host: a key, such as padding, that counts as absent and takes no id. Optional. */
    const void *hidden;
    uint64_t reserved[8];
} ups_hash_find_args;

/** Makes an empty table, compiling its kernels unless they are cached. On failure `*table` is 0. */
UPS_API ups_status ups_plan_hash(ups_plan *table, ups_device *device, const ups_hash_desc *desc);

/** Raises the capacity, which is refused during capture. */
UPS_API ups_status ups_hash_reserve(ups_plan table, size_t capacity, ups_stream stream);

/**
 * Adds keys with their values, which are NULL for ids. Keys may repeat. It takes time in proportion
 * to the batch, except in a multi-value table, which sorts all of its pairs again.
 *
 * A call that might pass the capacity, were all of its keys new, waits and grows the table as far
 * as is needed. A fixed table or a replayed graph cannot: keys that do not all fit are a fault, and
 * the table stays as it was. After a capture, adding to a multi-value table always waits.
 *
 * @return UPS_ERROR_CAPTURE during capture if the call would wait, or adds to a multi-value table.
 * After UPS_ERROR_DEVICE the contents may be lost, and calls that need them fail until a build.
 */
UPS_API ups_status ups_hash_insert(ups_plan table, const void *keys, const void *values,
                                   size_t count, ups_stream stream);

/** The same, in place of all that the table held. With no keys it empties the table. */
UPS_API ups_status ups_hash_build(ups_plan table, const void *keys, const void *values,
                                  size_t count, ups_stream stream);

/** Either of those, with everything else that an insertion can be given. */
UPS_API ups_status ups_hash_insert_with(ups_plan table, const ups_hash_insert_args *batch);

/**
 * Writes for each key whether it is present, as 1 or 0, and its value, id or ups_hash_range. An
 * absent key gives 0, the id -1 or an empty range at 0.
 *
 * Each output is optional, and overlaps nothing. Ranges are aligned to 8 bytes.
 */
UPS_API ups_status ups_hash_find(ups_plan table, uint8_t *found, void *values, const void *keys,
                                 size_t count, ups_stream stream);

/** The same, with everything else that a query can be given. */
UPS_API ups_status ups_hash_find_with(ups_plan table, const ups_hash_find_args *query);

/** Removes keys from a map, and frees their room. They may repeat, or be absent. */
UPS_API ups_status ups_hash_remove(ups_plan table, const void *keys, size_t count,
                                   ups_stream stream);

/** Waits, and gives the number of distinct keys and the capacity. Both are optional. */
UPS_API ups_status ups_hash_size(ups_plan table, size_t *keys, size_t *capacity, ups_stream stream);

/**
 * Writes all that the table holds, and waits. Pairs come in the order of their keys. A table of ids
 * writes each key at its id, and takes NULL for `values`.
 *
 * @return UPS_ERROR_ARGUMENT, with nothing written, if they are more than `room`.
 */
UPS_API ups_status ups_hash_items(ups_plan table, void *keys, void *values, size_t room,
                                  ups_stream stream);

/**
 * Gives a multi-value table's own array of values, and its length. They are in the order of their
 * keys, and then of their insertion. The array is valid until a call that changes the table begins.
 * It does not wait, so the length is that after the latest call, captured or not; ups_hash_size
 * brings it up to date with replays.
 */
UPS_API ups_status ups_hash_values(ups_plan table, const void **values, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
