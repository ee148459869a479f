/* Builds the tridiagonal solver's loops for float. */
#define UPS_REAL_BYTES 4
#include "tridiagonal/solver_simd.h"

const ups_solver_loops UPS_THIS_LEVEL(ups_solver_f32) = {count_bundles, sum_bundles, join_systems,
                                                         solve_bundles, judge_systems};
