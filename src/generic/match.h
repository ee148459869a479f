/* A candidate for a neighbour, and the order of those. The includer provides ups_real. */
#ifndef UPS_GENERIC_MATCH_H
#define UPS_GENERIC_MATCH_H

#include "neighbors/points_launch.h"

#define UPS_LARGEST_REAL ((ups_real)(sizeof(ups_real) == sizeof(float) ? FLT_MAX : DBL_MAX))

typedef struct ups_match {
    _Alignas(2 * sizeof(ups_real)) uint32_t id;
    ups_real measure;
} ups_match;

UPS_INLINE ups_match ups_match_of(ups_real measure, uint32_t id)
{
    const ups_match match = {id, measure};
    return match;
}

/* Measures are never negative, so their top bits are in their order, with NaN last. */
UPS_INLINE uint32_t ups_rough_rank(ups_real measure)
{
    const union {
        ups_real number;
        uint32_t narrow;
        uint64_t wide;
    } bits = {measure};
    return sizeof measure == sizeof(float) ? bits.narrow : (uint32_t)(bits.wide >> 31);
}

UPS_INLINE bool ups_is_before(ups_match a, ups_match b)
{
    if (sizeof(ups_real) == sizeof(float))
        return ((uint64_t)ups_rough_rank(a.measure) << 32 | a.id) <
               ((uint64_t)ups_rough_rank(b.measure) << 32 | b.id);
    return a.measure < b.measure || (a.measure == b.measure && a.id < b.id);
}

/* The least of these in a row names a lane that is about the nearest. */
UPS_INLINE uint32_t ups_priority(ups_real measure, uint32_t lane, uint32_t mask)
{
    return (ups_rough_rank(measure) & ~(UPS_FAN - 1)) | lane | ((mask >> lane & 1) - 1);
}

#endif
