/* Builds a point set's loops for double. */
#define UPS_REAL_BYTES 8
#include "neighbors/loops_simd.h"

const ups_points_loops UPS_THIS_LEVEL(ups_points_f64) = {take_steps, hunt_some};
