/* Sorts of numbers: bare, with values, or for their indices; of one array, or of many segments. */
#ifndef UPSWEEP_SORT_H
#define UPSWEEP_SORT_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What is sorted apart. */
typedef enum ups_sorting {
    UPS_SORT_WHOLE = 0,
    UPS_SORT_SEGMENTS = 1, /**< Given by offsets, as for UPS_OFFSETS. */
    UPS_SORT_ROWS = 2      /**< Of one length. */
} ups_sorting;

/**
 * NaN is the largest number and the zeros are equal. Equal keys keep their order, also descending,
 * and every key keeps its bits. Only a sort of bare keys may order zeros, and NaNs, by their bits.
 */
typedef struct ups_sort_desc {
    ups_type type; /**< Of the keys: any number. Required. */
    bool descending;
    size_t value_bytes; /**< Of the value that moves with each key; 0 for none. */
    /** For an argsort, in place of values: each key's index in its segment, in 32 or 64 bits. */
    ups_type index_type;
    /** Integers may be ordered stably by the bits from `first_bit` to below `end_bit` alone. */
    int first_bit;
    int end_bit; /**< Default: all. A signed key's top bit is its sign. */
    ups_sorting of;
    ups_type offset_type; /**< For segments: a 32- or 64-bit integer. Default: i64. */
    /** Equal keys come out last first. With `descending`, that is the rising sort, reversed. */
    bool reverses_ties;
    /** Keys and segments that a GPU reserves scratch for. Default: 1 MiB of keys. */
    size_t capacity;
    uint64_t reserved[8];
} ups_sort_desc;

typedef struct ups_sort_args {
    void *out; /**< The sorted keys. An argsort may leave it NULL. */
    const void *in;
    size_t count;
    ups_stream stream;
    void *values_out; /**< Or the indices. */
    const void *values;
    const void *offsets; /**< `segments + 1` of them. Keys outside them are two more segments. */
    size_t segments;
    size_t columns; /**< The length of the rows, which divides `count`. */
    /** The true count, on either side; `count` then bounds it. Not for rows. */
    const uint64_t *count_at;
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_sort_args;

/** Makes a sort plan, compiling its kernels unless they are cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_sort(ups_plan *plan, ups_device *device, const ups_sort_desc *desc);

/**
 * Writes the keys of `in` to `out` in order.
 *
 * Each output is its own input, or overlaps nothing. Bad offsets are a fault, and then nothing is
 * written. On a GPU the work is queued on `stream` and not awaited.
 */
UPS_API ups_status ups_sort(ups_plan plan, void *out, const void *in, size_t count,
                            ups_stream stream);

/** The same, with values or indices, segments, and everything else that a run can be given. */
UPS_API ups_status ups_sort_with(ups_plan plan, const ups_sort_args *args);

#ifdef __cplusplus
}
#endif

#endif
