/* The CPU's loop over a metric in a user's text. It is compiled when a set is made. */
#include "definitions"

typedef UPS_REAL_T ups_real;

#include "generic/user_metric.h"

void ups_user_measures(void *out, const void *query, const void *points, size_t count,
                       const void *weights);

void ups_user_measures(void *out, const void *query, const void *points, size_t count,
                       const void *weights)
{
    for (size_t i = 0; i < count; i++)
        ((ups_real *)out)[i] =
            ups_user_measure(query, (const ups_real *)points + i * UPS_DIMENSIONS, weights);
}
