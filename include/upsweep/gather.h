/*
 * Gather and scatter: moving items from, or to, the places that indices name.
 *
 * Items are plain bytes, of any size and at any address. An index that is negative, or past the end
 * of the array that it points into, is a fault (see ups_plan_check): its item is skipped, and every
 * other item is still moved. A count at `count_at` above its bound is a fault that moves nothing.
 */
#ifndef UPSWEEP_GATHER_H
#define UPSWEEP_GATHER_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ups_gather_desc {
    size_t item_bytes;   /**< Required. */
    ups_type index_type; /**< A 32- or 64-bit integer. Required. */
    uint64_t reserved[8];
} ups_gather_desc;

typedef struct ups_gather_args {
    void *out;
    const void *in;
    size_t in_count;
    const void *indices;
    size_t count; /**< Of `indices` and `out`. */
    ups_stream stream;
    /** The true count, on either side; `count` then bounds it. */
    const uint64_t *count_at;
    uint64_t reserved[8];
} ups_gather_args;

/** Makes a gather plan. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_gather(ups_plan *plan, ups_device *device, const ups_gather_desc *desc);

/**
 * Sets out[i] = in[indices[i]] for each i below `count`. Where the index is out of range, out[i]
 * keeps its value.
 *
 * The arrays are on the plan's device, and `out` overlaps neither of the others. On a GPU the work
 * is one launch on `stream`. It needs no workspace, so a run of any size can be captured.
 *
 * @return UPS_ERROR_DATA on the CPU, if an index was out of range.
 */
UPS_API ups_status ups_gather(ups_plan plan, void *out, const void *in, size_t in_count,
                              const void *indices, size_t count, ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_gather_with(ups_plan plan, const ups_gather_args *args);

typedef struct ups_scatter_desc {
    size_t item_bytes;   /**< Required. */
    ups_type index_type; /**< A 32- or 64-bit integer. Required. */
    /**
     * A promise that no index repeats, with which a GPU needs one launch and no scratch. It is not
     * checked: a place that is named twice gets any mix of those items' bytes.
     */
    bool distinct;
    /** Indices to reserve scratch for, which only a GPU needs. Default: 65,536. */
    size_t capacity;
    uint64_t reserved[8];
} ups_scatter_desc;

typedef struct ups_scatter_args {
    void *out;
    size_t out_count;
    const void *in;
    const void *indices;
    size_t count; /**< Of `in` and `indices`. */
    ups_stream stream;
    /** The true count, on either side; `count` then bounds it. */
    const uint64_t *count_at;
    ups_workspace workspace; /**< At most 8 bytes for each index. */
    uint64_t reserved[8];
} ups_scatter_args;

/** Makes a scatter plan. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_scatter(ups_plan *plan, ups_device *device,
                                    const ups_scatter_desc *desc);

/**
 * Sets out[indices[i]] = in[i] for each i below `count`, as a plain loop would: where indices
 * repeat the highest i wins, and places that no index names keep their values.
 *
 * The arrays are on the plan's device, and `out` overlaps neither of the others. On a GPU the work
 * is queued on `stream` and not awaited.
 *
 * @return UPS_ERROR_DATA on the CPU, if an index was out of range; UPS_ERROR_CAPTURE if `count` is
 *         over the plan's capacity during capture.
 */
UPS_API ups_status ups_scatter(ups_plan plan, void *out, size_t out_count, const void *in,
                               const void *indices, size_t count, ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_scatter_with(ups_plan plan, const ups_scatter_args *args);

#ifdef __cplusplus
}
#endif

#endif
