/* What lies beyond the edges of a matrix. */
#ifndef UPS_GENERIC_EDGES_H
#define UPS_GENERIC_EDGES_H

#include "generic/prelude.h"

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

#endif
