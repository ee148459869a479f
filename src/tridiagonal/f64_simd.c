/* Builds the tridiagonal solver's loops for double. */
#define UPS_REAL_BYTES 8
#include "tridiagonal/solver_simd.h"

const ups_solver_loops UPS_THIS_LEVEL(ups_solver_f64) = {count_bundles, sum_bundles, join_systems,
                                                         solve_bundles, judge_systems};
