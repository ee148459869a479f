/* The tridiagonal solver's loops for each SIMD level. */
#ifndef UPS_TRIDIAGONAL_TRIDIAGONAL_SIMD_H
#define UPS_TRIDIAGONAL_TRIDIAGONAL_SIMD_H

#include "cpu/level.h"
#include "tridiagonal/tridiagonal_launch.h"

#include <stdatomic.h>

#define UPS_LONGEST_TILE 512
#define UPS_MOST_LANES   16

typedef struct ups_solver_job {
    ups_batch batch;
    size_t tiles, tile_size; /* Of each system. */
    void *scratch;           /* For the tiles, if there are several. */
    atomic_size_t first_fault;
} ups_solver_job;

typedef void ups_solver_loop(ups_solver_job *job, size_t first, size_t end);

typedef struct ups_solver_loops {
    /* A bundle is as many tiles as a vector has lanes. */
    size_t (*count_bundles)(const ups_solver_job *job);
    ups_solver_loop *sum_bundles, *join_systems, *solve_bundles, *judge_systems;
} ups_solver_loops;

UPS_DECLARE_LEVELS(ups_solver_loops, ups_solver_f32);
UPS_DECLARE_LEVELS(ups_solver_loops, ups_solver_f64);

#endif
