/* Maps: each item of the output from the items at the same index. Fill and iota are maps too. */
#ifndef UPSWEEP_MAP_H
#define UPSWEEP_MAP_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UPS_MAX_OPERANDS 16 /**< In one map. */

/** The built-in maps need no compiler on the CPU, and take no `operands` in their descriptor. */
typedef enum ups_map_kind {
    UPS_EXPRESSION = 0, /**< ups_map_desc.expression. */
    UPS_FILL = 1,       /**< Repeats one scalar of the output type. */
    /**
     * start + step * i, from those two scalars. They are int64_t for an integer output, which
     * wraps, and double for a float one, which is rounded from the double result.
     */
    UPS_IOTA = 2
} ups_map_kind;

/** An array or a scalar that an expression reads. */
typedef struct ups_operand_desc {
    const char *name;  /**< Its name in the expression, which sees f16 and bf16 as float. */
    ups_type type;     /**< Required. */
    bool scalar;       /**< One value for all items. Together, scalars have up to 256 bytes. */
    ups_struct layout; /**< For UPS_STRUCT. */
} ups_operand_desc;

/** Expressions and source are C text, as in ups_code. A plan copies what it needs of this. */
typedef struct ups_map_desc {
    ups_type out_type; /**< Required. */
    ups_map_kind kind;
    /** In the operands and the index `i`. It is converted to the output type as C converts. */
    const char *expression;
    const char *source; /**< Types and functions for the expression. Optional. */
    ups_operand_desc operands[UPS_MAX_OPERANDS]; /**< Up to the first one without a name. */
    ups_struct out_layout;                       /**< For UPS_STRUCT. */
    uint64_t reserved[8];
} ups_map_desc;

typedef struct ups_map_args {
    void *out;
    /**
     * A host list of one pointer for each operand. A scalar may be on the host, where it is read
     * before the call returns, or on the device.
     */
    const void *const *operands;
    size_t count;
    ups_stream stream;
    /** The true count, on either side; `count` then bounds it. Above that is a fault. */
    const uint64_t *count_at;
    uint64_t reserved[8];
} ups_map_args;

/** Makes a map plan, compiling its code unless it is cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_map(ups_plan *plan, ups_device *device, const ups_map_desc *desc);

/**
 * Writes out[i] for each i below `count`.
 *
 * `out` may be an array operand with items of the same size, but may not otherwise overlap any
 * operand. On a GPU the work is one launch on `stream`. It needs no scratch, so a run of any size
 * can be captured, and runs of one plan on several streams overlap.
 */
UPS_API ups_status ups_map(ups_plan plan, void *out, const void *const *operands, size_t count,
                           ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_map_with(ups_plan plan, const ups_map_args *args);

#ifdef __cplusplus
}
#endif

#endif
