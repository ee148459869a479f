/*
 * Merges of two sorted arrays, and sorts by a comparator. Both are stable.
 *
 * If a comparator is no strict weak order, or a merge's input is not sorted, which is not checked,
 * the output is some permutation of the input, in which each key still has its value or index.
 */
#ifndef UPSWEEP_MERGE_H
#define UPSWEEP_MERGE_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Describes a merge or a merge sort. A plan copies what it needs of this. */
typedef struct ups_merge_desc {
    ups_type type; /**< Of the keys: any number, or with `less` a struct. Required. */
    /**
     * C text, as in ups_code, that is true if the key `a` goes before the key `b`. It sees f16 and
     * bf16 as float, and only ever keys of the input. A sort requires it. Without it a merge takes
     * numbers in the order of ups_sort, and needs no compiler on the CPU.
     */
    const char *less;
    const ups_code *code; /**< The `source`, `type` and `params` for `less`. Optional. */
    size_t value_bytes;   /**< Of the value that moves with each key; 0 for none. */
    /** In place of values: each key's index in the input, as a 32- or 64-bit integer. */
    ups_type index_type;
    bool descending; /**< Equal keys still keep their order. */
    /** Keys that a GPU reserves scratch for. Default: 64 MiB of them to merge, 1 MiB to sort. */
    size_t capacity;
    uint64_t reserved[8];
} ups_merge_desc;

typedef struct ups_merge_args {
    void *out;
    const void *a;
    size_t a_count;
    const void *b;
    size_t b_count;
    ups_stream stream;
    void *values_out; /**< Or the indices, among which those of `b` follow those of `a`. */
    const void *a_values, *b_values;
    /** The true counts, each on either side; `a_count` and `b_count` then bound them. */
    const uint64_t *a_count_at, *b_count_at;
    const void *params;      /**< On either side, if the code names their type. */
    ups_workspace workspace; /**< For both counts together. The CPU needs none. */
    uint64_t reserved[8];
} ups_merge_args;

/** Makes a merge plan, compiling its code unless it is cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_merge(ups_plan *plan, ups_device *device, const ups_merge_desc *desc);

/**
 * Writes the keys of `a` and `b`, each of which is in order, to `out` in order. Among equal keys
 * those of `a` come first.
 *
 * The outputs overlap nothing. On a GPU the work is queued on `stream` and not awaited.
 */
UPS_API ups_status ups_merge(ups_plan plan, void *out, const void *a, size_t a_count, const void *b,
                             size_t b_count, ups_stream stream);

/** The same, with values or indices, and everything else that a run can be given. */
UPS_API ups_status ups_merge_with(ups_plan plan, const ups_merge_args *args);

typedef struct ups_merge_sort_args {
    void *out; /**< The sorted keys. A sort for indices may leave it NULL. */
    const void *in;
    size_t count;
    ups_stream stream;
    void *values_out; /**< Or the indices. */
    const void *values;
    const uint64_t *count_at; /**< The true count, on either side; `count` then bounds it. */
    const void *params;       /**< On either side, if the code names their type. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_merge_sort_args;

/** Makes a plan that sorts by `desc->less`. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_merge_sort(ups_plan *plan, ups_device *device,
                                       const ups_merge_desc *desc);

/**
 * Writes the keys of `in` to `out` in the comparator's order.
 *
 * Each output is its own input, or overlaps nothing. On a GPU the work is queued on `stream` and
 * not awaited.
 */
UPS_API ups_status ups_merge_sort(ups_plan plan, void *out, const void *in, size_t count,
                                  ups_stream stream);

/** The same, with values or indices, and everything else that a run can be given. */
UPS_API ups_status ups_merge_sort_with(ups_plan plan, const ups_merge_sort_args *args);

#ifdef __cplusplus
}
#endif

#endif
