/* Equality as runs have it, on the values' bits: all NaNs are equal, and so are both zeros. */
#ifndef UPS_GENERIC_EQUALITY_H
#define UPS_GENERIC_EQUALITY_H

#include "generic/prelude.h"

/* `infinity` has the bits of that float, or is 0 for integers. No branch, so that loops vectorise.
 */
#define UPS_DEFINE_DIFFER(bits)                                                                    \
    UPS_INLINE bool ups_differ_##bits(uint##bits##_t a, uint##bits##_t b, uint##bits##_t infinity) \
    {                                                                                              \
        const int##bits##_t a_size = (int##bits##_t)(a & INT##bits##_MAX);                         \
        const int##bits##_t b_size = (int##bits##_t)(b & INT##bits##_MAX);                         \
        const int##bits##_t top = (int##bits##_t)infinity;                                         \
        const bool alike = ((a_size | b_size) == 0) | ((a_size > top) & (b_size > top));           \
        return (a != b) & !(alike & (infinity != 0));                                              \
    }

UPS_DEFINE_DIFFER(8)
UPS_DEFINE_DIFFER(16)
UPS_DEFINE_DIFFER(32)
UPS_DEFINE_DIFFER(64)

#endif
