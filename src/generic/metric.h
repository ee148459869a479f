/*
 * Every built-in metric, from a query to points or to the nearest places in boxes.
 *
 * A *measure* orders neighbours: it is the distance, or for a Euclidean set its square. Each
 * operation is rounded on its own, and none can make a larger operand give a smaller result. So a
 * box's measure is never above that of a point in it, and pruning needs no tolerance.
 *
 * The includer provides:
 *
 *   ups_real, UPS_REALS      float or double, and its member of ups_scales
 *   ups_lanes                one ups_real, or a vector of them
 *   ups_load, ups_spread     lanes from memory, and from one number
 *   ups_lesser, ups_greater  which are only ever given two NaNs or none
 *   ups_magnitude, ups_root
 *   UPS_UNROLLED             for loops that a constant space makes constant
 */
#ifndef UPS_GENERIC_METRIC_H
#define UPS_GENERIC_METRIC_H

#include "neighbors/points_launch.h"

/* The query is a box too, whose corners are the same unless it stands for several queries. */
typedef struct ups_pair {
    const ups_space *space;
    const ups_scales *scales;
    const ups_real *query_low, *query_high;
    const ups_real *low; /* Points, or boxes' low corners and then their high ones. */
    size_t stride;       /* From one coordinate of those to the next. */
    bool has_boxes;
} ups_pair;

UPS_INLINE bool ups_is_periodic(const ups_space *space, uint32_t c)
{
    return c < UPS_SHORT_VECTOR && space->periodic >> c & 1;
}

UPS_INLINE ups_real ups_period(const ups_scales *scales, uint32_t c)
{
    return scales->UPS_REALS[UPS_MOST_TERMS + c];
}

/* The gap along one coordinate, of either sign. Periodic ones lie within half a period of 0. */
UPS_INLINE ups_lanes ups_gap(const ups_pair *pair, uint32_t c, bool opposite)
{
    const ups_real from = opposite ? -pair->query_high[c] : pair->query_low[c];
    const ups_real to = opposite ? -pair->query_low[c] : pair->query_high[c];
    const ups_lanes low = ups_load(pair->low + c * pair->stride);
    ups_lanes near = low - to;
    ups_lanes far;
    if (pair->has_boxes) {
        const ups_lanes high = ups_load(pair->low + (pair->space->dimensions + c) * pair->stride);
        near = ups_greater(ups_greater(near, from - high), ups_spread(0));
        far = ups_greater(high - from, to - low);
    } else {
        far = ups_magnitude(near);
    }
    if (!ups_is_periodic(pair->space, c))
        return near;
    return ups_lesser(pair->has_boxes ? near : far, ups_period(pair->scales, c) - far);
}

UPS_INLINE ups_lanes ups_weigh(ups_term_kind kind, ups_lanes gap)
{
    return kind == UPS_TERM_SQUARED ? gap * gap : ups_magnitude(gap);
}

UPS_INLINE ups_lanes ups_join(ups_term_kind kind, ups_lanes a, ups_lanes b)
{
    return kind == UPS_TERM_CHEBYSHEV ? ups_greater(a, b) : a + b;
}

/*
 * Coordinates are dealt in turn to 32 sums, which are then added from the first to the last. Up to
 * 32 coordinates that is the plain sum, and beyond it 32 lanes can share one long vector.
 */
UPS_INLINE ups_lanes ups_fold_gaps(const ups_pair *pair, ups_term term, ups_term_kind kind,
                                   bool opposite)
{
    const uint32_t end =
        term.end - term.first < UPS_SHORT_VECTOR ? term.end : term.first + UPS_SHORT_VECTOR;
    ups_lanes total = ups_spread(0);
    UPS_UNROLLED
    for (uint32_t start = term.first; start < end; start++) {
        ups_lanes sum = ups_weigh(kind, ups_gap(pair, start, opposite));
        for (uint32_t c = start + UPS_SHORT_VECTOR; c < term.end; c += UPS_SHORT_VECTOR)
            sum = ups_join(kind, sum, ups_weigh(kind, ups_gap(pair, c, opposite)));
        total = start == term.first ? sum : ups_join(kind, total, sum);
    }
    return total;
}

/*
 * The angle of a rotation, from the squared chord between unit quaternions, which resolves small
 * angles as their dot product cannot. The angle is halved once, so that the arcsine's series is
 * short. All of its terms are positive, so it rises with its argument even as rounded.
 */
UPS_INLINE ups_lanes ups_angle(ups_lanes squared_chord)
{
    const ups_lanes quarter = squared_chord * (ups_real)0.25; /* sin(angle / 4) squared */
    const ups_lanes eighth = quarter / (2 + 2 * ups_root(1 - quarter));
    ups_lanes series = ups_spread(1);
    UPS_UNROLLED
    for (int n = sizeof(ups_real) == sizeof(float) ? 6 : 16; n > 0; n--)
        series =
            1 + eighth * (ups_real)((2.0 * n - 1) * (2 * n - 1) / (2 * n * (2 * n + 1))) * series;
    return 8 * ups_root(eighth) * series;
}

UPS_INLINE ups_lanes ups_measure_term(const ups_pair *pair, ups_term term)
{
    if (term.kind == UPS_TERM_MANHATTAN)
        return ups_fold_gaps(pair, term, UPS_TERM_MANHATTAN, false);
    if (term.kind == UPS_TERM_CHEBYSHEV)
        return ups_fold_gaps(pair, term, UPS_TERM_CHEBYSHEV, false);
    const ups_lanes squared = ups_fold_gaps(pair, term, UPS_TERM_SQUARED, false);
    if (term.kind == UPS_TERM_ROTATION)
        return ups_angle(ups_lesser(squared, ups_fold_gaps(pair, term, UPS_TERM_SQUARED, true)));
    return term.kind == UPS_TERM_EUCLIDEAN && pair->space->is_sum ? ups_root(squared) : squared;
}

/* NaN for a NaN point. An empty box, from infinity to minus infinity, gives that or infinity. */
UPS_INLINE ups_lanes ups_measure(const ups_pair *pair)
{
    const ups_space *space = pair->space;
    ups_lanes total = ups_spread(0);
    UPS_UNROLLED
    for (uint32_t t = 0; t < space->term_count; t++) {
        const ups_lanes term = ups_measure_term(pair, space->terms[t]);
        total = space->is_sum ? total + pair->scales->UPS_REALS[t] * term : term;
    }
    return total;
}

#endif
