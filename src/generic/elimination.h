/*
 * Elimination in tridiagonal systems, on numbers or on vectors of them.
 *
 * Without pivoting, a stretch of consecutive equations is summed up by two that leave out its inner
 * unknowns. Stretches merge associatively, and each merge leaves a link, which gives the unknown
 * that it removed once those on both sides are known. So a system is solved by one sweep up any
 * tree and one down. Pivoting takes the equations in order.
 *
 *   UPS_MOST_GROWTH, UPS_LEAST_LEFT  the range of factors by which a step may change a diagonal
 *   UPS_T        the type
 *   UPS_NAME(f)  this instance's name for f. These must be defined already:
 *                less(a, b, c) = a - b c; inverse(a); magnitude(a); larger(a, b);
 *                number(a), which turns a NaN into infinity; unless_above(a, b, c), which is NaN if
 *                b > c and otherwise a; mask, the type of a comparison; either(mask, a, b); and
 *                counterweight(a), the power of two that brings a to between 2 and 4, or else 0
 */

typedef struct {
    UPS_T lower, diagonal, upper, rhs;
} UPS_NAME(equation);

/* An unknown is `value`, less these multiples of the one before a stretch and of the stretch's
 * last. */
typedef struct {
    UPS_T value, before, last;
} UPS_NAME(link);

typedef struct {
    UPS_NAME(link) first;
    UPS_NAME(equation) last; /* Its `lower` multiplies the unknown before the stretch. */
} UPS_NAME(stretch);

/* The largest magnitudes met, with each equation scaled so that its largest coefficient is 1. */
typedef struct {
    UPS_T residual, answer, rhs;
} UPS_NAME(health);

/*
 * Spoils `value` if a step has lost a diagonal's digits: by growth after a tiny pivot, which the
 * residual hides beside much larger unknowns, or by cancelling, where rounding may hide a zero
 * pivot. No scaling changes this test.
 */
UPS_INLINE UPS_T UPS_NAME(unless_lost)(UPS_T value, UPS_T diagonal, UPS_T was)
{
    diagonal = UPS_NAME(magnitude)(diagonal);
    was = UPS_NAME(magnitude)(was);
    value = UPS_NAME(unless_above)(value, diagonal, UPS_MOST_GROWTH * was);
    return UPS_NAME(unless_above)(value, UPS_LEAST_LEFT * was, diagonal);
}

/* Subtracts `factor` times an equation that has `ratio` beside this one's diagonal. */
UPS_INLINE UPS_NAME(equation)
    UPS_NAME(reduced)(UPS_NAME(equation) it, UPS_T factor, UPS_T ratio, UPS_T value)
{
    const UPS_T diagonal = UPS_NAME(less)(it.diagonal, factor, ratio);
    it.rhs = UPS_NAME(unless_lost)(UPS_NAME(less)(it.rhs, factor, value), diagonal, it.diagonal);
    it.diagonal = diagonal;
    return it;
}

UPS_INLINE UPS_NAME(stretch) UPS_NAME(stretch_of)(UPS_NAME(equation) only)
{
    const UPS_T zero = {0};
    const UPS_NAME(stretch) stretch = {{zero, zero, zero - 1}, only};
    return stretch;
}

UPS_INLINE UPS_NAME(link) UPS_NAME(append)(UPS_NAME(stretch) * stretch, UPS_NAME(equation) next)
{
    const UPS_T inverse = UPS_NAME(inverse)(stretch->last.diagonal);
    const UPS_NAME(link) link = {stretch->last.rhs * inverse, stretch->last.lower * inverse,
                                 stretch->last.upper * inverse};
    const UPS_T share = stretch->first.last;
    stretch->first.value = UPS_NAME(less)(stretch->first.value, share, link.value);
    stretch->first.before = UPS_NAME(less)(stretch->first.before, share, link.before);
    stretch->first.last = -share * link.last;
    stretch->last = UPS_NAME(reduced)(next, next.lower, link.last, link.value);
    stretch->last.lower = -next.lower * link.before;
    return link;
}

UPS_INLINE UPS_NAME(link) UPS_NAME(merge)(UPS_NAME(stretch) * stretch, UPS_NAME(stretch) next)
{
    const UPS_T upper = stretch->last.upper;
    stretch->last = UPS_NAME(reduced)(stretch->last, upper, next.first.before, next.first.value);
    stretch->last.upper = -upper * next.first.last;
    return UPS_NAME(append)(stretch, next.last);
}

UPS_INLINE UPS_T UPS_NAME(follow)(UPS_NAME(link) link, UPS_T before, UPS_T last)
{
    return UPS_NAME(less)(UPS_NAME(less)(link.value, link.before, before), link.last, last);
}

/*
 * A step of Thomas's method, which leaves an unknown as `value` less `ratio` times the next.
 * Returns the pivot, which is unchecked.
 */
UPS_INLINE UPS_T UPS_NAME(sweep)(UPS_T *value, UPS_T *ratio, UPS_NAME(equation) next)
{
    const UPS_T pivot = UPS_NAME(less)(next.diagonal, next.lower, *ratio);
    const UPS_T inverse = UPS_NAME(inverse)(pivot);
    *value = UPS_NAME(less)(next.rhs, next.lower, *value) * inverse;
    *ratio = next.upper * inverse;
    return pivot;
}

UPS_INLINE UPS_T UPS_NAME(scale_of)(UPS_NAME(equation) it)
{
    return UPS_NAME(larger)(
        UPS_NAME(larger)(UPS_NAME(magnitude)(it.lower), UPS_NAME(magnitude)(it.upper)),
        UPS_NAME(magnitude)(it.diagonal));
}

UPS_INLINE void UPS_NAME(pool)(UPS_NAME(health) * health, UPS_NAME(health) more)
{
    health->residual = UPS_NAME(larger)(health->residual, more.residual);
    health->answer = UPS_NAME(larger)(health->answer, more.answer);
    health->rhs = UPS_NAME(larger)(health->rhs, more.rhs);
}

/* Anything not finite makes the residual infinite. Scaling comes first, or it could underflow. */
UPS_INLINE void UPS_NAME(examine)(UPS_NAME(health) * health, UPS_NAME(equation) it, UPS_T before,
                                  UPS_T own, UPS_T after)
{
    const UPS_T weight = UPS_NAME(inverse)(UPS_NAME(scale_of)(it));
    const UPS_T rhs = it.rhs * weight;
    UPS_T residual = UPS_NAME(less)(rhs, it.diagonal * weight, own);
    residual = UPS_NAME(less)(residual, it.lower * weight, before);
    residual = UPS_NAME(less)(residual, it.upper * weight, after);
    const UPS_NAME(health) found = {UPS_NAME(number)(UPS_NAME(magnitude)(residual)),
                                    UPS_NAME(magnitude)(own), UPS_NAME(magnitude)(rhs)};
    UPS_NAME(pool)(health, found);
}

/* An infinite coefficient, which might have given a finite answer, becomes NaN. */
UPS_INLINE UPS_NAME(equation) UPS_NAME(balanced)(UPS_NAME(equation) it)
{
    const UPS_T factor = UPS_NAME(counterweight)(UPS_NAME(scale_of)(it));
    const UPS_NAME(equation)
        balanced = {it.lower * factor, it.diagonal * factor, it.upper * factor, it.rhs * factor};
    return balanced;
}

UPS_INLINE void UPS_NAME(weigh)(UPS_NAME(health) * health, UPS_NAME(equation) it)
{
    health->rhs =
        UPS_NAME(larger)(health->rhs, UPS_NAME(magnitude)(it.rhs) / UPS_NAME(scale_of)(it));
}

UPS_INLINE UPS_NAME(equation)
    UPS_NAME(pick)(UPS_NAME(mask) first, UPS_NAME(equation) a, UPS_NAME(equation) b)
{
    const UPS_NAME(equation) picked = {
        UPS_NAME(either)(first, a.lower, b.lower), UPS_NAME(either)(first, a.diagonal, b.diagonal),
        UPS_NAME(either)(first, a.upper, b.upper), UPS_NAME(either)(first, a.rhs, b.rhs)};
    return picked;
}

/* The equation that pivoting carries forward. It has no `lower`. */
typedef struct {
    UPS_T diagonal, upper, rhs;
} UPS_NAME(carried);

/* Returns the pivot's equation, which is in the carried one's first unknown and the next two. */
UPS_INLINE UPS_NAME(equation) UPS_NAME(pivot)(UPS_NAME(carried) * carried, UPS_NAME(equation) next)
{
    const UPS_T zero = {0};
    const UPS_NAME(equation) old = {carried->diagonal, carried->upper, zero, carried->rhs};
    /* A small pivot that causes no growth stays, since it may only be its unknown's scale. */
    const UPS_NAME(mask) is_small =
        UPS_NAME(magnitude)(next.lower) > UPS_NAME(magnitude)(old.lower);
    const UPS_NAME(mask) grows = UPS_NAME(magnitude)(next.lower * old.diagonal) >=
                                 UPS_NAME(magnitude)(old.lower * next.diagonal);
    const UPS_NAME(mask) swaps = is_small & grows;
    const UPS_NAME(equation) pivot = UPS_NAME(pick)(swaps, next, old);
    const UPS_NAME(equation) other = UPS_NAME(pick)(swaps, old, next);
    const UPS_T factor = other.lower / pivot.lower;
    carried->diagonal = UPS_NAME(less)(other.diagonal, factor, pivot.diagonal);
    carried->upper = UPS_NAME(less)(other.upper, factor, pivot.upper);
    carried->rhs = UPS_NAME(less)(other.rhs, factor, pivot.rhs);
    return pivot;
}

/* The first unknown of a pivot's equation, given the other two. */
UPS_INLINE UPS_T UPS_NAME(substitute)(UPS_NAME(health) * health, UPS_NAME(equation) pivot,
                                      UPS_T next, UPS_T beyond)
{
    const UPS_T rest = UPS_NAME(less)(pivot.rhs, pivot.upper, beyond);
    const UPS_T own = UPS_NAME(less)(rest, pivot.diagonal, next) / pivot.lower;
    health->answer = UPS_NAME(larger)(health->answer, UPS_NAME(number)(UPS_NAME(magnitude)(own)));
    return own;
}

#undef UPS_T
#undef UPS_NAME
