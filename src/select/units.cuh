/*
 * Items of any size move as units of 1 to 16 bytes. Every `width` here is a constant.
 *
 *   UPS_ITEM_BYTES
 *   UPS_WIDE_UNIT    the widest that divides an item, which serves arrays aligned for it
 *   UPS_NARROW_UNIT  the one that every array is aligned for
 */
#ifndef UPS_SELECT_UNITS_CUH
#define UPS_SELECT_UNITS_CUH

#include "generic/prelude.h"

UPS_INLINE bool ups_have_wide_units(const void *to, const void *from)
{
    return UPS_WIDE_UNIT == UPS_NARROW_UNIT ||
           ((uintptr_t)to | (uintptr_t)from) % UPS_WIDE_UNIT == 0;
}

UPS_INLINE uint4 ups_load_unit(const char *from, uint32_t width)
{
    if (width == 16)
        return *(const uint4 *)from;
    if (width == 8) {
        const uint2 both = *(const uint2 *)from;
        return make_uint4(both.x, both.y, 0, 0);
    }
    const uint32_t word = width == 4   ? *(const uint32_t *)from
                          : width == 2 ? *(const uint16_t *)from
                                       : *(const uint8_t *)from;
    return make_uint4(word, 0, 0, 0);
}

UPS_INLINE void ups_store_unit(char *to, uint4 unit, uint32_t width)
{
    if (width == 16)
        *(uint4 *)to = unit;
    else if (width == 8)
        *(uint2 *)to = make_uint2(unit.x, unit.y);
    else if (width == 4)
        *(uint32_t *)to = unit.x;
    else if (width == 2)
        *(uint16_t *)to = unit.x;
    else
        *(uint8_t *)to = unit.x;
}

#endif
