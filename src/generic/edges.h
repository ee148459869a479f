/* Where a coordinate falls in a matrix. The steps have no branches but on the edge, so that the
 * CPU's compiler makes vector loops of them. */
#ifndef UPS_GENERIC_EDGES_H
#define UPS_GENERIC_EDGES_H

#include "generic/prelude.h"

#ifndef __CUDACC_RTC__
#include <string.h>
#endif

/* As ups_edge, whose header kernels cannot read. */
enum { UPS_EDGE_CLAMP, UPS_EDGE_BORDER, UPS_EDGE_WRAP, UPS_EDGE_MIRROR };

#define UPS_OUTSIDE (-1) /* In place of an index: the border. */

typedef struct ups_axis {
    double length, reciprocal;
    int edge;
} ups_axis;

/* The item that stands at a whole-number coordinate. */
UPS_INLINE int64_t ups_index_at(int64_t at, int64_t length, int edge)
{
    if ((uint64_t)at < (uint64_t)length)
        return at;
    if (edge == UPS_EDGE_BORDER)
        return UPS_OUTSIDE;
    if (edge == UPS_EDGE_CLAMP)
        return at < 0 ? 0 : length - 1;
    const int64_t period = edge == UPS_EDGE_WRAP ? length : 2 * length;
    const int64_t rest = at % period;
    at = rest < 0 ? rest + period : rest;
    return at < length ? at : period - 1 - at;
}

/* Added to a number below 2^51 in size, this rounds it, and leaves it in the sum's low bits. */
#define UPS_ROUNDER 0x1.8p52

UPS_INLINE double ups_floor(double x)
{
    const double nearest = x + UPS_ROUNDER - UPS_ROUNDER;
    return nearest > x ? nearest - 1 : nearest;
}

UPS_INLINE int64_t ups_whole(double x)
{
    const double sum = x + UPS_ROUNDER;
    int64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits - 0x4338000000000000;
}

/* From -period / 2 to period / 2, or a little over. It is exact, so no digit of `at` is lost. */
UPS_INLINE double ups_remainder(double at, double period, double reciprocal)
{
    const double turns = at * reciprocal + UPS_ROUNDER - UPS_ROUNDER;
    return fabs(at) < 0x1p50 ? at - turns * period : NAN;
}

/* The items on both sides of a coordinate, and the weight of the second. */
typedef struct ups_straddle {
    double first, second, weight;
} ups_straddle;

/* `edge` is the axis's, apart so that it can be a constant. NaN gives a weight of NaN. */
UPS_INLINE ups_straddle ups_straddle_at(double at, ups_axis axis, int edge, bool nearest)
{
    const double length = axis.length;
    if (edge == UPS_EDGE_WRAP)
        at = ups_remainder(at, length, axis.reciprocal);
    if (edge == UPS_EDGE_MIRROR) {
        at = ups_remainder(at, 2 * length, axis.reciprocal / 2);
        at = at < -0.5 ? -1 - at : at;
    }
    const bool repeats_ends = edge == UPS_EDGE_CLAMP || edge == UPS_EDGE_MIRROR;
    const double lowest = repeats_ends ? 0 : edge == UPS_EDGE_BORDER ? -1 : -length;
    const double highest = edge == UPS_EDGE_BORDER ? length : length - repeats_ends;
    double within = at > lowest ? at : lowest;
    within = within < highest ? within : highest;

    double first = ups_floor(within);
    double weight = within - first;
    /* Just below zero, rounding can give the second item all the weight. */
    const bool moves_on = nearest ? weight >= 0.5 : !repeats_ends && weight == 1;
    first = moves_on ? first + 1 : first;
    weight = nearest | moves_on ? 0 : weight;
    if (edge == UPS_EDGE_WRAP) {
        first = first < 0 ? first + length : first;
        first = first < length ? first : 0;
    }
    const double beyond = edge == UPS_EDGE_BORDER ? UPS_OUTSIDE : repeats_ends ? highest : 0;
    const ups_straddle straddle = {edge != UPS_EDGE_BORDER || first < length ? first : UPS_OUTSIDE,
                                   first + 1 < length ? first + 1 : beyond, at == at ? weight : at};
    return straddle;
}

/* An item of no weight has no effect, even if it is not finite. */
UPS_INLINE double ups_blend(double first, double second, double weight)
{
    const double blended = first * (1 - weight) + second * weight;
    return weight == 0 ? first : blended;
}

#endif
