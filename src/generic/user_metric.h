/* A metric in a user's text, as both compilers see it. The includer provides ups_real. */
#ifndef UPS_GENERIC_USER_METRIC_H
#define UPS_GENERIC_USER_METRIC_H

#include "generic/prelude.h"

#include "source"

// clang-format off
UPS_INLINE ups_real ups_user_distance(const ups_real *a, const ups_real *b, const ups_real *w)
{
    return
#include "transform"
        ;
}
// clang-format on

/* The text never sees a point that is removed or not finite. */
UPS_INLINE ups_real ups_user_measure(const ups_real *query, const ups_real *point,
                                     const ups_real *weights)
{
    if (isnan(*query) || isnan(*point))
        return NAN;
    const ups_real distance = ups_user_distance(query, point, weights);
    return distance <= 0 ? 0 : distance;
}

#endif
