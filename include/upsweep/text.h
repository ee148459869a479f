/*
 * Sorts of strings, suffix arrays, and the Burrows-Wheeler and move-to-front transforms.
 *
 * Bytes compare as unsigned numbers, 0 is a byte like any other, and a proper prefix comes first.
 * Arrays are on the plan's device, and outputs overlap nothing unless a call says so. On a GPU the
 * work is queued on `stream` and not awaited.
 */
#ifndef UPSWEEP_TEXT_H
#define UPSWEEP_TEXT_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most strings in a sort, and the most bytes in any other run: 2^31. */
#define UPS_MAX_TEXT 2147483648

/** Where string k ends. It starts at `offsets[k]`. */
typedef enum ups_string_end {
    UPS_END_AT_NEXT = 0,      /**< Before `offsets[k + 1]`, as in Arrow. */
    UPS_END_GIVEN = 1,        /**< Before `ends[k]`. Strings may overlap, and lie in any order. */
    UPS_END_AT_TERMINATOR = 2 /**< After its first `terminator`, or else with the data. Likewise. */
} ups_string_end;

/** Equal strings keep their order, also descending. */
typedef struct ups_string_sort_desc {
    ups_type offset_type; /**< A 32- or 64-bit integer. Default: i64. */
    ups_type index_type;  /**< Likewise. */
    bool descending;
    ups_string_end end;
    int terminator;     /**< A character, which compares by its own value. */
    size_t capacity;    /**< Strings that a GPU reserves scratch for. Default: 32,768. */
    size_t value_bytes; /**< Of the value that moves with each string: 4 or 8; 0 for none. */
    /** 1, 2 or 4. Characters compare as unsigned numbers, and offsets count them. Default: 1. */
    size_t character_bytes;
    uint32_t terminator_mask; /**< The bits that must match `terminator`. Default: all. */
    uint64_t reserved[8];
} ups_string_sort_desc;

typedef struct ups_string_sort_args {
    /** Receives the strings' numbers, in sorted order. Optional beside sorted values or starts. */
    void *indices;
    const void *data;
    size_t bytes;        /**< Of `data`. */
    const void *offsets; /**< One for each string, and for UPS_END_AT_NEXT one more. */
    size_t count;
    ups_stream stream;
    const void *ends; /**< For UPS_END_GIVEN. */
    /** Optional, for UPS_END_AT_NEXT: room for `bytes`, which receives the sorted strings. */
    void *out;
    /**
     * With `out`: receives their `count + 1` offsets, from 0, and needs `indices`. For the other
     * ends it is optional, receives the `count` starts in sorted order, and may be `offsets`.
     */
    void *out_offsets;
    void *values_out; /**< May be `values`. */
    const void *values;
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_string_sort_args;

UPS_API ups_status ups_plan_string_sort(ups_plan *plan, ups_device *device,
                                        const ups_string_sort_desc *desc);

/**
 * Writes the numbers of the strings to `indices`, in the strings' order.
 *
 * A string that ends before it starts, or lies outside the data, is a fault (see ups_plan_check).
 * It is sorted as an empty one, so `indices` is still complete.
 */
UPS_API ups_status ups_string_sort(ups_plan plan, void *indices, const void *data, size_t bytes,
                                   const void *offsets, size_t count, ups_stream stream);

/** The same, with sorted strings or values, and everything else that a run can be given. */
UPS_API ups_status ups_string_sort_with(ups_plan plan, const ups_string_sort_args *args);

typedef struct ups_suffix_array_desc {
    ups_type index_type; /**< A 32- or 64-bit integer. Default: i32, which always suffices. */
    size_t capacity;     /**< Bytes that a GPU reserves scratch for. Default: 32,768. */
    uint64_t reserved[8];
} ups_suffix_array_desc;

typedef struct ups_suffix_array_args {
    void *out;
    const void *in;
    size_t count;
    ups_stream stream;
    void *ranks; /**< Optional: receives the inverse, so that ranks[out[i]] is i. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_suffix_array_args;

UPS_API ups_status ups_plan_suffix_array(ups_plan *plan, ups_device *device,
                                         const ups_suffix_array_desc *desc);

/** Writes where each of the `count` suffixes of `in` starts, in the suffixes' order. */
UPS_API ups_status ups_suffix_array(ups_plan plan, void *out, const void *in, size_t count,
                                    ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_suffix_array_with(ups_plan plan, const ups_suffix_array_args *args);

/** For both transforms, which turn `count` bytes into as many. */
typedef struct ups_transform_desc {
    bool inverse;
    size_t capacity; /**< Bytes that a GPU reserves scratch for. Default: 32,768. */
    uint64_t reserved[8];
} ups_transform_desc;

typedef struct ups_transform_args {
    void *out;
    const void *in;
    size_t count;
    ups_stream stream;
    uint32_t *index; /**< Only for ups_bwt_with, which requires it. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_transform_args;

UPS_API ups_status ups_plan_bwt(ups_plan *plan, ups_device *device, const ups_transform_desc *desc);

/**
 * The Burrows-Wheeler transform: out[i] is the byte before the i-th smallest suffix, or the last
 * byte for the whole input, whose rank goes to `*index` (0 for no input). "banana" gives "nnbaaa"
 * and 3. `index` may be on the host or the device. On the host, the call waits for the result and
 * cannot be captured.
 *
 * An inverse plan only reads `*index`, never waits, and may write over `in`. Bytes and an index
 * that are the transform of nothing are a fault, and `out` then holds junk.
 */
UPS_API ups_status ups_bwt(ups_plan plan, void *out, uint32_t *index, const void *in, size_t count,
                           ups_stream stream);

UPS_API ups_status ups_bwt_with(ups_plan plan, const ups_transform_args *args);

UPS_API ups_status ups_plan_move_to_front(ups_plan *plan, ups_device *device,
                                          const ups_transform_desc *desc);

/**
 * Replaces each byte by its place in a list, and then moves it to the list's front. The list starts
 * as 0, 1, ..., 255. An inverse plan turns the places back into bytes. `out` may be `in`.
 */
UPS_API ups_status ups_move_to_front(ups_plan plan, void *out, const void *in, size_t count,
                                     ups_stream stream);

UPS_API ups_status ups_move_to_front_with(ups_plan plan, const ups_transform_args *args);

#ifdef __cplusplus
}
#endif

#endif
