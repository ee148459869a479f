/* Select and partition: keeping the items that flags or a predicate mark, in their order. */
#ifndef UPSWEEP_SELECT_H
#define UPSWEEP_SELECT_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ups_select_desc {
    /** Of the input. Required, except for indices by flags. Only a predicate takes UPS_STRUCT. */
    ups_type type;
    /** Values in an item, which so may have any size. Default: 1, as a predicate needs. */
    int components;
    ups_type flag_type; /**< Any integer type. A flag that is not 0 keeps its item. Default: u8. */
    /** A 32- or 64-bit integer, to write the items' indices. Default: the items themselves. */
    ups_type index_type;
    bool reverse;    /**< From the end: the last item kept comes first, as does that of the rest. */
    size_t capacity; /**< Items to reserve scratch for. Default: 64 MiB of input. */
    /** In place of flags: its `transform` is a predicate, which keeps an item if it is not 0. */
    const ups_code *code;
    uint64_t reserved[8];
} ups_select_desc;

/** `kept`, `count_at` and `params` are optional, and may each point to the host or the device. */
typedef struct ups_select_args {
    void *out; /**< NULL only counts, into `kept`. */
    const void *in;
    const void *flags; /**< One for each item; NULL with a predicate. */
    size_t count;
    ups_stream stream;
    /**
     * Receives the number of items kept. On the host it is there when the call returns, so such a
     * call waits and cannot be captured.
     */
    uint64_t *kept;
    /** For a partition: a second array for the other items, which saves counting first. */
    void *rest;
    /** For a select: the items that `out` holds. Any more are only counted. Default: `count`. */
    size_t room;
    /** The true count, read when the work runs; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
    const void *params; /**< Required if ups_code.params names a type. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_select_args;

/** Makes a select plan, compiling its code unless it is cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_select(ups_plan *plan, ups_device *device, const ups_select_desc *desc);

/**
 * Writes the items that are kept to the start of `out`, and nothing after them.
 *
 * All three arrays hold `count` items on the plan's device. On a GPU the work is one launch.
 *
 * @return UPS_ERROR_ARGUMENT, with nothing written, if an output overlaps any other argument, or
 *         if the index type cannot hold `count`.
 */
UPS_API ups_status ups_select(ups_plan plan, void *out, uint64_t *kept, const void *in,
                              const void *flags, size_t count, ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_select_with(ups_plan plan, const ups_select_args *args);

/** Makes a partition plan, as ups_plan_select does. */
UPS_API ups_status ups_plan_partition(ups_plan *plan, ups_device *device,
                                      const ups_select_desc *desc);

/**
 * As ups_select, and writes the other items after those kept, also in their order.
 *
 * It counts first, so it reads the flags, or applies the predicate, twice.
 */
UPS_API ups_status ups_partition(ups_plan plan, void *out, uint64_t *kept, const void *in,
                                 const void *flags, size_t count, ups_stream stream);

/** The same, with everything else that a run can be given. `rest` also holds `count` items. */
UPS_API ups_status ups_partition_with(ups_plan plan, const ups_select_args *args);

#ifdef __cplusplus
}
#endif

#endif
