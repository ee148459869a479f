/* Item types, operators and C text. */
#ifndef UPSWEEP_TYPES_H
#define UPSWEEP_TYPES_H

#include "status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define UPS_MAX_COMPONENTS   16                  /**< In an interleaved vector. */
#define UPS_MAX_STRUCT_BYTES 256                 /**< In a struct, parameters included. */
#define UPS_MAX_BYTES        ((uint64_t)1 << 40) /**< In one array. */

typedef enum ups_type {
    UPS_DEFAULT = 0, /**< Chosen by the rule of the field that holds it. */
    UPS_I8 = 1,
    UPS_U8 = 2,
    UPS_I16 = 3,
    UPS_U16 = 4,
    UPS_I32 = 5,
    UPS_U32 = 6,
    UPS_I64 = 7,
    UPS_U64 = 8,
    UPS_F16 = 9,
    UPS_BF16 = 10,
    UPS_F32 = 11,
    UPS_F64 = 12,
    UPS_STRUCT = 13 /**< Declared in C text; see ups_code. */
} ups_type;

/**
 * Integers wrap, signed ones too. Min and max propagate NaN and put -0 below +0.
 * The operators after UPS_CUSTOM serve reductions only.
 */
typedef enum ups_op {
    UPS_SUM = 0,
    UPS_PRODUCT = 1,
    UPS_MIN = 2,
    UPS_MAX = 3,
    UPS_AND = 4, /**< Bitwise, on integers, as are UPS_OR and UPS_XOR. */
    UPS_OR = 5,
    UPS_XOR = 6,
    UPS_CUSTOM = 7,  /**< ups_code.combine, which also selects it when `op` is left zero. */
    UPS_MINMAX = 8,  /**< Two items: the minimum, then the maximum. */
    UPS_MEAN = 9,    /**< A float. NaN for no items. */
    UPS_ARGMIN = 10, /**< The index of the first NaN, else of the first minimum; -1 for no items. */
    UPS_ARGMAX = 11, /**< Likewise. For both, -0 equals +0. */
    UPS_DOT = 12     /**< The sum of the products of two arrays' items. */
} ups_op;

/** A type that C text names, with the host's layout of it. The compiler checks that they agree. */
typedef struct ups_struct {
    const char *name; /**< "interval", "struct affine", "float" */
    size_t size;
    size_t alignment; /**< At most 16. */
} ups_struct;

/** Shorthand for the ups_struct of a type that the host declares under the same name. */
// clang-format off
#define UPS_STRUCT_OF(type) {#type, sizeof(type), __alignof__(type)}
// clang-format on

/**
 * A user's operator and input transform, as C text that serves both back ends.
 *
 * The text sees <stdint.h>, <stdbool.h>, <stddef.h>, <limits.h>, <float.h> and <math.h>.
 * A GPU compiles it as CUDA C++, so that language's names (`class`, `float3`) are taken, as are
 * those that start with ups_ or UPS_. Write macros' names in capitals, and designated initialisers
 * in the order of the fields. A plan copies what it needs of this struct.
 */
typedef struct ups_code {
    /** Types and functions for the expressions below. Optional. */
    const char *source;
    /**
     * An associative expression in `a` and `b`, both of the accumulator type. It need not commute:
     * `a` always stands for the items at lower indices. On vectors it applies to each component.
     */
    const char *combine;
    /**
     * An expression applied to each input first, and converted to the accumulator type. It sees
     * the value `x` (a float, for f16 and bf16), its item's index `i` and its component `c`.
     * With UPS_DOT it also sees the other array's value `y`, and replaces the product.
     */
    const char *transform;
    /**
     * One host value of the output type, used in every component. It starts an exclusive scan
     * and is the result for no items, unless the run gives an initial value; it is never padding.
     * Only for `combine`, and optional.
     */
    const void *identity;
    ups_struct type;     /**< The input's, where the descriptor says UPS_STRUCT. */
    ups_struct out_type; /**< The output's, where the descriptor says UPS_STRUCT in that field. */
    ups_struct params;   /**< If named, both expressions see `params`, a pointer to the run's. */
    uint64_t reserved[8];
} ups_code;

/** Bytes in one value, or 0 for UPS_DEFAULT, UPS_STRUCT and unknown types. */
UPS_API size_t ups_type_size(ups_type type);

/** "u32", "bf16", "struct"; NULL for an unknown type. */
UPS_API const char *ups_type_name(ups_type type);

/** "sum", "argmin"; NULL for an unknown operator. */
UPS_API const char *ups_op_name(ups_op op);

#ifdef __cplusplus
}
#endif

#endif
