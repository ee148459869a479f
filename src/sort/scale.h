/* Scales, which map a piece's ordinals onto a few cells, in order. For the CPU. */
#ifndef UPS_SORT_SCALE_H
#define UPS_SORT_SCALE_H

#include "generic/prelude.h"

#include <string.h>

/* What a survey of some ordinals finds. */
typedef struct ups_extent {
    uint64_t low, high;
    uint64_t clear_below, clear_above; /* The unused ordinals on each side of the centre. */
    bool falls;                        /* They are not yet in order. */
} ups_extent;

/*
 * Maps ordinals from `low` to `high` onto cells from 0, in order. Most of a float's ordinals are
 * tiny numbers that no data has, so the unused gap around the centre is closed first.
 */
typedef struct ups_scale {
    uint64_t low, high, gap_low, gap_high;
    uint64_t base, range; /* With the gap closed: `low`, and the distance to `high`. */
    int shift;            /* If 0, a cell has one ordinal. */
    size_t cells;
    /* Or else cells widen with the distance from a focus, which has cell `base` to itself. */
    bool is_focused;
    uint64_t focus;
    bool is_digit; /* Or else an integer key's ordinal is its cell. */
} ups_scale;

enum { UPS_FOCUSED_BITS = 9 };

static inline int ups_bits_in(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

static inline uint64_t ups_close_gap(const ups_scale *scale, uint64_t ordinal)
{
    return ordinal > scale->gap_high  ? ordinal - (scale->gap_high - scale->gap_low)
           : ordinal > scale->gap_low ? scale->gap_low
                                      : ordinal;
}

/* Gives at most 2^`bits` cells. */
static inline ups_scale ups_scale_of(ups_extent extent, uint64_t centre, int bits)
{
    ups_scale scale = {.low = extent.low,
                       .high = extent.high,
                       .gap_low = centre - (extent.low < centre ? extent.clear_below : 0),
                       .gap_high = centre + (extent.high > centre ? extent.clear_above : 0)};
    scale.base = ups_close_gap(&scale, extent.low);
    scale.range = ups_close_gap(&scale, extent.high) - scale.base;
    scale.shift = ups_bits_in(scale.range) > bits ? ups_bits_in(scale.range) - bits : 0;
    scale.cells = (scale.range >> scale.shift) + 1;
    return scale;
}

/*
 * The logarithm of a distance, as a float's bits have it: 0 for 0, and 2^23 more for each doubling
 * from 1 on. Only its first 8 bits of fraction are sure to rise. No conversion here rounds, so
 * threads agree whatever their rounding modes.
 */
#define UPS_DEFINE_LOGARITHM(bits, word_t)                                                         \
    UPS_INLINE uint32_t ups_logarithm_##bits(word_t distance)                                      \
    {                                                                                              \
        word_t dropped = 0;                                                                        \
        for (int width = bits; width > 24; width -= 16) {                                          \
            dropped += distance >> 24 ? 16 : 0;                                                    \
            distance = distance >> 24 ? distance >> 16 : distance;                                 \
        }                                                                                          \
        const float real = (float)(int32_t)distance;                                               \
        uint32_t pattern;                                                                          \
        memcpy(&pattern, &real, sizeof pattern);                                                   \
        return pattern ? pattern + (((uint32_t)dropped - 126) << 23) : 0;                          \
    }

UPS_DEFINE_LOGARITHM(32, uint32_t)
UPS_DEFINE_LOGARITHM(64, uint64_t)

/* Remakes a scale around an ordinal within it. `bits` is at least UPS_FOCUSED_BITS. */
static inline void ups_focus_scale(ups_scale *scale, uint64_t focus, int bits)
{
    const uint32_t below = ups_logarithm_64(focus - scale->low);
    const uint32_t above = ups_logarithm_64(scale->high - focus);
    const int shift = ups_bits_in((below + above) >> bits);
    scale->is_focused = true;
    scale->focus = focus;
    scale->shift = shift > 15 ? shift : 15;
    scale->base = below >> scale->shift;
    scale->cells = scale->base + (above >> scale->shift) + 1;
}

#endif
