/*
 * The order of numbers, as signed integer ranks: -0 equals +0, and all NaNs are equal and largest.
 * A number's bits come shifted to the top of a word, so one form serves every width that fits.
 */
#ifndef UPS_GENERIC_RANKING_H
#define UPS_GENERIC_RANKING_H

#include "generic/prelude.h"

/* `mark` is a float's infinity, or the bits to flip in an integer: the top one if it is unsigned.
 */
#define UPS_DEFINE_RANK(name, rank_t, word_t, highest)                                             \
    UPS_INLINE rank_t name(word_t word, bool is_float, word_t mark)                                \
    {                                                                                              \
        const rank_t magnitude = (rank_t)(word & (highest));                                       \
        const rank_t number = (rank_t)word < 0 ? -magnitude : magnitude;                           \
        if (!is_float)                                                                             \
            return (rank_t)(word ^ mark);                                                          \
        return magnitude > (rank_t)mark ? (highest) : number;                                      \
    }

UPS_DEFINE_RANK(ups_rank_32, int32_t, uint32_t, INT32_MAX)
UPS_DEFINE_RANK(ups_rank_64, int64_t, uint64_t, INT64_MAX)

#endif
