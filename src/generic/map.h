/*
 * A map's types and its user's text, as both compilers see them. From "definitions" it takes:
 *
 *   UPS_OUT_T, _TYPE, _SIZE, _ALIGNMENT
 *   UPS_OPERANDS(array, scalar)   applies one of two macros to each operand's number, offset among
 *                                 the scalars, name, stored type, type in the expression, the
 *                                 function between those two, size and alignment
 */
#ifndef UPS_GENERIC_MAP_H
#define UPS_GENERIC_MAP_H

#include "definitions"

#include "generic/output.h"

#include "source"

typedef UPS_OUT_T ups_out_value;
_Static_assert(sizeof(ups_out_value) == UPS_OUT_SIZE &&
                   _Alignof(ups_out_value) == UPS_OUT_ALIGNMENT,
               "the size or alignment in out_layout is not that of the type in the text");

/* Declares ups_stored_0 and ups_operand_0, which reads it, and so on. */
#define UPS_DECLARE(k, offset, name, stored, seen, convert, size, alignment)                       \
    typedef stored ups_stored_##k;                                                                 \
    _Static_assert(sizeof(stored) == (size) && _Alignof(stored) == (alignment),                    \
                   "the layout of " #name " is not that of its type in the text");                 \
    typedef seen ups_seen_##k;                                                                     \
    UPS_INLINE ups_seen_##k ups_operand_##k(ups_stored_##k ups_value)                              \
    {                                                                                              \
        return convert(ups_value);                                                                 \
    }
UPS_OPERANDS(UPS_DECLARE, UPS_DECLARE)

#if UPS_OUT_TYPE == UPS_TYPE_F16 || UPS_OUT_TYPE == UPS_TYPE_BF16
typedef double ups_result;
#else
typedef ups_out_value ups_result;
#endif

#define UPS_SKIP(...)
#define UPS_PARAMETER(k, offset, name, ...) const ups_seen_##k name,

// clang-format off
UPS_INLINE ups_result ups_user_map(UPS_OPERANDS(UPS_PARAMETER, UPS_PARAMETER) const uint64_t i)
{
    return
#include "transform"
        ;
}
// clang-format on

/* The output at `index`, where ups_scalar_0 and so on are in scope, and `item` reads the arrays. */
#define UPS_SCALAR_ARGUMENT(k, ...) ups_operand_##k(ups_scalar_##k),
#define UPS_MAPPED(item, index)                                                                    \
    ups_out_of(ups_user_map(UPS_OPERANDS(item, UPS_SCALAR_ARGUMENT)(index)))

#endif
