/* Builds a point set's loops for float. */
#define UPS_REAL_BYTES 4
#include "neighbors/loops_simd.h"

const ups_points_loops UPS_THIS_LEVEL(ups_points_f32) = {take_steps, hunt_some};
