/* Multisplit: a stable partition into any number of buckets, with the offsets of those. */
#ifndef UPSWEEP_MULTISPLIT_H
#define UPSWEEP_MULTISPLIT_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UPS_MAX_BUCKETS 1073741824 /**< 2^30 */

/**
 * An item's bucket comes from `code`, from an array of `number_type`, or, if the descriptor has
 * neither, from the item's own bits.
 */
typedef struct ups_multisplit_desc {
    /** Of the items. Bits need an integer, and only `code` takes UPS_STRUCT. */
    ups_type type;
    size_t buckets; /**< Required. */
    /** The lowest of the bits that name the bucket. They are as few as can name every one. */
    int first_bit;
    ups_type number_type; /**< Of the run's `numbers`: any integer type. */
    /**
     * Its `transform` gives the bucket of the item `x` at index `i`. A float is rounded down. Its
     * `params` may have up to 240 bytes.
     */
    const ups_code *code;
    /** With numbers, in place of `type`: items of any size. Indices alone need neither. */
    size_t item_bytes;
    size_t value_bytes; /**< Of the value that moves with each item; 0 for none. */
    /** In place of values: the index that each item came from, as a 32- or 64-bit integer. */
    ups_type index_type;
    ups_type offset_type; /**< A 32- or 64-bit integer. Default: i64. */
    size_t capacity;      /**< Items that a GPU reserves scratch for. Default: 1 MiB of them. */
    uint64_t reserved[8];
} ups_multisplit_desc;

typedef struct ups_multisplit_args {
    void *out;     /**< With indices it may be NULL. */
    void *offsets; /**< Receives `buckets + 1` of them, from 0 to the count. Optional. */
    const void *in;
    const void *numbers; /**< Each item's bucket, if the plan has a `number_type`. */
    size_t count;
    ups_stream stream;
    void *values_out; /**< Or the indices. */
    const void *values;
    /** The true count, on either side; `count` then bounds it. Above that nothing is written. */
    const uint64_t *count_at;
    const void *params; /**< On either side. Required if ups_code.params names a type. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_multisplit_args;

/** Makes a multisplit plan, compiling its code unless it is cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_multisplit(ups_plan *plan, ups_device *device,
                                       const ups_multisplit_desc *desc);

/**
 * Writes the items of bucket 0, then those of bucket 1 and so on, each in their order. Bucket k is
 * then at out[offsets[k]] up to out[offsets[k + 1]].
 *
 * A bucket number out of range, or NaN, is a fault (see ups_plan_check). Its item is put in the
 * last bucket, so every output is still complete.
 *
 * The arrays are on the plan's device. Each output is its own input, or overlaps nothing. On a GPU
 * the work is queued on `stream` and not awaited.
 *
 * @return UPS_ERROR_ARGUMENT for a count that the offsets or the indices cannot hold.
 */
UPS_API ups_status ups_multisplit(ups_plan plan, void *out, void *offsets, const void *in,
                                  const void *numbers, size_t count, ups_stream stream);

/** The same, with values or indices, and everything else that a run can be given. */
UPS_API ups_status ups_multisplit_with(ups_plan plan, const ups_multisplit_args *args);

#ifdef __cplusplus
}
#endif

#endif
