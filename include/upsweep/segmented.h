/* Scans and reductions of many segments at once: ragged ones, or a matrix's rows or columns. */
#ifndef UPSWEEP_SEGMENTED_H
#define UPSWEEP_SEGMENTED_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What tells the segments apart. The first three are given in a run's `marks`. */
typedef enum ups_cut {
    /**
     * One more than there are segments, never falling: segment k is the items from offsets[k] to
     * below offsets[k + 1]. A reduction leaves out any items before the first offset or from the
     * last one on, and a scan takes them as two more segments.
     */
    UPS_OFFSETS = 0,
    /** One for each item, not zero at a segment's lowest index. Item 0 always starts a segment. */
    UPS_HEAD_FLAGS = 1,
    /** One for each item; equal neighbours share a segment. All NaNs are equal, as are zeros. */
    UPS_KEYS = 2,
    UPS_ROWS = 3,
    /** A transform sees the item's row as `i`, and its column as `c`. */
    UPS_COLUMNS = 4
} ups_cut;

/** The fields without a comment are those of ups_scan_desc and ups_reduce_desc. */
typedef struct ups_segmented_desc {
    ups_type type;
    ups_cut by;
    /**
     * Offsets are 32- or 64-bit integers, by default i64. Flags are any integers, by default u8.
     * Keys are any numbers, and need this.
     */
    ups_type mark_type;
    ups_type out_type;
    ups_type accumulator;
    ups_op op;
    int components; /**< Not with UPS_COLUMNS, where each component is simply a column. */
    bool exclusive;
    bool reverse;
    size_t capacity; /**< Items to reserve scratch for. Default: 64 MiB of input. */
    const ups_code *code;
    uint64_t reserved[8];
} ups_segmented_desc;

/** Row-major matrices of one shape, each right after the last row and padding of the one before. */
typedef struct ups_grid {
    size_t rows, columns;
    size_t layers;    /**< Default: 1. */
    size_t in_pitch;  /**< Items from the start of one row to the next. Default: `columns`. */
    size_t out_pitch; /**< Likewise, for a scan, which never writes the padding. */
} ups_grid;

/**
 * Arrays are on the plan's device. `initial`, `params`, `found` and the two counts in memory may
 * each be on the host or the device.
 */
typedef struct ups_segmented_args {
    /**
     * A scan's items, or a reduction's result for each segment. UPS_MINMAX writes `segments` minima
     * and then as many maxima. Argmin and argmax count from the start of their segment.
     */
    void *out;
    const void *in;
    size_t count; /**< Of items. A matrix has `grid` in place of this and the next two. */
    const void *marks;
    /**
     * With offsets, their number less one. For a reduction by flags or keys, the room in its
     * results: by default `count`. More segments are a fault, and only those that fit are written.
     */
    size_t segments;
    ups_stream stream;
    ups_grid grid;
    const void *other; /**< The second array of UPS_DOT, laid out as `in` is. */
    void *values;      /**< Optional, for argmin and argmax: the winners, as accumulators. */
    void *keys;        /**< Optional, for a reduction by keys: each segment's first key. */
    /** Optional, for a reduction by flags or keys: receives the number of segments. */
    uint64_t *found;
    const void *initial;         /**< Optional: an output item that starts every segment. */
    const uint64_t *count_at;    /**< The true count, which `count` bounds. Not for a matrix. */
    const uint64_t *segments_at; /**< With offsets, likewise for `segments`. */
    const void *params;
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_segmented_args;

/** These make a plan, compiling its kernels unless they are cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_segmented_scan(ups_plan *plan, ups_device *device,
                                           const ups_segmented_desc *desc);
UPS_API ups_status ups_plan_segmented_reduce(ups_plan *plan, ups_device *device,
                                             const ups_segmented_desc *desc);

/**
 * Scans or reduces each segment, as ups_scan and ups_reduce would, but a sum starts from +0. The
 * time depends on the numbers of items and segments, and not on their lengths.
 *
 * A scan may run in place; nothing else may overlap an output. Offsets that fall or exceed the
 * count are a fault, as is an empty segment that nothing gives a result for. The output is then
 * unset, but a scan in place keeps its input. On a GPU the work is queued on `stream`, and awaited
 * only for `found` on the host.
 */
UPS_API ups_status ups_segmented(ups_plan plan, void *out, const void *in, size_t count,
                                 const void *marks, size_t segments, ups_stream stream);

/** The same, for a plan by rows or columns and one matrix without padding. */
UPS_API ups_status ups_segmented_grid(ups_plan plan, void *out, const void *in, size_t rows,
                                      size_t columns, ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_segmented_with(ups_plan plan, const ups_segmented_args *args);

#ifdef __cplusplus
}
#endif

#endif
