/*
 * Where a real coordinate falls in a matrix, and how items blend. It is written once for a GPU's
 * thread and a CPU's vector, so the two give the same bits. The includer defines:
 *
 *   ups_reals, ups_wholes                 doubles, and as many 64-bit integers
 *   ups_all(x)                            x in every lane
 *   ups_if_below(a, b, then, otherwise)   a choice in each lane, by a < b
 *   ups_if_equal(a, b, then, otherwise)
 *   UPS_FLOOR, UPS_LEAST, UPS_GREATEST    optional instructions; the last two give `b` for NaN
 */
#ifndef UPS_GENERIC_STRADDLE_H
#define UPS_GENERIC_STRADDLE_H

#include "generic/edges.h"

/* Added to a number below 2^51 in size, this rounds it, and leaves it in the sum's low bits. */
#define UPS_ROUNDER 0x1.8p52

UPS_INLINE ups_reals ups_floor(ups_reals x)
{
#ifdef UPS_FLOOR
    return UPS_FLOOR(x);
#else
    const ups_reals nearest = x + UPS_ROUNDER - UPS_ROUNDER;
    return ups_if_below(x, nearest, nearest - 1, nearest);
#endif
}

UPS_INLINE ups_wholes ups_whole(ups_reals x)
{
    const ups_reals sum = x + UPS_ROUNDER;
    ups_wholes bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits - 0x4338000000000000;
}

/* NaN gives the lowest. */
UPS_INLINE ups_reals ups_clamp(ups_reals x, double lowest, double highest)
{
#ifdef UPS_LEAST
    return UPS_LEAST(UPS_GREATEST(x, ups_all(lowest)), ups_all(highest));
#else
    x = ups_if_below(ups_all(lowest), x, x, ups_all(lowest));
    return ups_if_below(x, ups_all(highest), x, ups_all(highest));
#endif
}

/* From -period / 2 to period / 2, or a little over. It is exact, so no digit of `at` is lost. */
UPS_INLINE ups_reals ups_remainder(ups_reals at, double period, double reciprocal)
{
    const ups_reals turns = at * reciprocal + UPS_ROUNDER - UPS_ROUNDER;
    return ups_if_below(at * at, ups_all(0x1p100), at - turns * period, ups_all(NAN));
}

/* The items on both sides of a coordinate, and the weight of the second. */
typedef struct ups_straddle {
    ups_reals first, second, weight;
} ups_straddle;

/* For a coordinate from 0 to below the last item's. The nearest item comes first, with all weight.
 */
UPS_INLINE ups_straddle ups_straddle_inside(ups_reals at, bool nearest)
{
    const ups_reals first = ups_floor(nearest ? at + 0.5 : at);
    const ups_straddle straddle = {first, first + 1, nearest ? ups_all(0) : at - first};
    return straddle;
}

/* Just below zero, rounding can give the second item all the weight. Then it comes first. */
UPS_INLINE ups_straddle ups_straddle_signed(ups_reals at, bool nearest)
{
    const ups_straddle inside = ups_straddle_inside(at, nearest);
    const ups_reals first = ups_if_equal(inside.weight, ups_all(1), inside.second, inside.first);
    const ups_straddle straddle = {
        first, first + 1, ups_if_equal(inside.weight, ups_all(1), ups_all(0), inside.weight)};
    return nearest ? inside : straddle;
}

/* For any coordinate. Its items are in the matrix or UPS_OUTSIDE, and NaN gives a weight of NaN. */
UPS_INLINE ups_straddle ups_straddle_at(ups_reals at, ups_axis axis, bool nearest)
{
    const ups_reals length = ups_all(axis.length);
    ups_straddle found;
    ups_reals beyond = ups_all(0);
    if (axis.edge == UPS_EDGE_BORDER) {
        beyond = ups_all(UPS_OUTSIDE);
        found = ups_straddle_signed(ups_clamp(at, -1, axis.length), nearest);
        found.first = ups_if_below(found.first, length, found.first, beyond);
    } else if (axis.edge == UPS_EDGE_WRAP) {
        at = ups_remainder(at, axis.length, axis.reciprocal);
        found = ups_straddle_signed(ups_clamp(at, -axis.length, axis.length), nearest);
        found.first = ups_if_below(found.first, beyond, found.first + length, found.first);
        found.first = ups_if_below(found.first, length, found.first, beyond);
        found.second = found.first + 1;
    } else {
        if (axis.edge == UPS_EDGE_MIRROR) {
            at = ups_remainder(at, 2 * axis.length, axis.reciprocal / 2);
            at = ups_if_below(at, ups_all(-0.5), -1 - at, at);
        }
        beyond = length - 1;
        found = ups_straddle_inside(ups_clamp(at, 0, axis.length - 1), nearest);
    }
    found.second = ups_if_below(found.second, length, found.second, beyond);
    found.weight = ups_if_equal(at, at, found.weight, at);
    return found;
}

/* An item of no weight has no effect, even if it is not finite. */
UPS_INLINE ups_reals ups_blend(ups_reals first, ups_reals second, ups_reals weight)
{
    return ups_if_equal(weight, ups_all(0), first, first * (1 - weight) + second * weight);
}

#endif
