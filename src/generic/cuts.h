/*
 * Segments as a sequence of steps, which both back ends share out evenly.
 *
 * A cut ends one segment and starts the next. Cut k starts segment k, so the first cut ends nothing
 * that has a result, and the last starts nothing. With offsets a step is either a cut or an item,
 * so that empty segments are shared out too. Otherwise a step is an item, with or without a cut
 * below it, and one more step holds the last cut.
 */
#ifndef UPS_GENERIC_CUTS_H
#define UPS_GENERIC_CUTS_H

#include "generic/prelude.h"

UPS_INLINE uint64_t ups_offset_at(const void *offsets, size_t size, uint64_t k)
{
    return size == sizeof(uint32_t) ? ((const uint32_t *)offsets)[k]
                                    : ((const uint64_t *)offsets)[k];
}

/* With offsets. */
UPS_INLINE uint64_t ups_steps_of(uint64_t items, uint64_t segments)
{
    return items + segments + 1;
}

/* The cuts among the first `steps` steps. Cut k is step offsets[k] + k. */
UPS_INLINE uint64_t ups_cuts_before(const void *offsets, size_t size, uint64_t cuts, uint64_t items,
                                    uint64_t steps)
{
    uint64_t low = steps > items ? steps - items : 0;
    uint64_t high = steps < cuts ? steps : cuts;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (ups_offset_at(offsets, size, middle) + middle < steps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
