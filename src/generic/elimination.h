/*
 * Elimination in tridiagonal systems without pivoting, on numbers or on vectors of them.
 *
 * A stretch of consecutive equations is summed up by two that leave out its inner unknowns.
 * Stretches merge associatively, and each merge leaves a link, which gives the unknown that it
 * removed once those on both sides are known. So a system is solved by one sweep up any tree and
 * one down.
 *
 *   UPS_T        the type
 *   UPS_NAME(f)  this instance's name for f. These must be defined already:
 *                less(a, b, c) = a - b c; inverse(a); magnitude(a); larger(a, b);
 *                and number(a), which turns a NaN into infinity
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
    stretch->last.diagonal = UPS_NAME(less)(next.diagonal, next.lower, link.last);
    stretch->last.rhs = UPS_NAME(less)(next.rhs, next.lower, link.value);
    stretch->last.lower = -next.lower * link.before;
    stretch->last.upper = next.upper;
    return link;
}

UPS_INLINE UPS_NAME(link) UPS_NAME(merge)(UPS_NAME(stretch) * stretch, UPS_NAME(stretch) next)
{
    const UPS_T upper = stretch->last.upper;
    stretch->last.diagonal = UPS_NAME(less)(stretch->last.diagonal, upper, next.first.before);
    stretch->last.rhs = UPS_NAME(less)(stretch->last.rhs, upper, next.first.value);
    stretch->last.upper = -upper * next.first.last;
    return UPS_NAME(append)(stretch, next.last);
}

UPS_INLINE UPS_T UPS_NAME(follow)(UPS_NAME(link) link, UPS_T before, UPS_T last)
{
    return UPS_NAME(less)(UPS_NAME(less)(link.value, link.before, before), link.last, last);
}

/* A step of Thomas's method, which leaves an unknown as `value` less `ratio` times the next. */
UPS_INLINE void UPS_NAME(sweep)(UPS_T *value, UPS_T *ratio, UPS_NAME(equation) next)
{
    const UPS_T inverse = UPS_NAME(inverse)(UPS_NAME(less)(next.diagonal, next.lower, *ratio));
    *value = UPS_NAME(less)(next.rhs, next.lower, *value) * inverse;
    *ratio = next.upper * inverse;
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

/* Anything that is not finite makes the residual infinite. */
UPS_INLINE void UPS_NAME(examine)(UPS_NAME(health) * health, UPS_NAME(equation) it, UPS_T before,
                                  UPS_T own, UPS_T after)
{
    const UPS_T weight = UPS_NAME(inverse)(UPS_NAME(scale_of)(it));
    const UPS_T residual =
        UPS_NAME(less)(UPS_NAME(less)(UPS_NAME(less)(it.rhs, it.diagonal, own), it.lower, before),
                       it.upper, after);
    const UPS_NAME(health) found = {UPS_NAME(number)(UPS_NAME(magnitude)(residual) * weight),
                                    UPS_NAME(magnitude)(own), UPS_NAME(magnitude)(it.rhs) * weight};
    UPS_NAME(pool)(health, found);
}

#undef UPS_T
#undef UPS_NAME
