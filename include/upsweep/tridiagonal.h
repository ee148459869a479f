/*
 * Batches of tridiagonal systems. Equation i of each is
 *
 *     lower[i] x[i - 1] + diagonal[i] x[i] + upper[i] x[i + 1] = rhs[i]
 *
 * A system's first `lower` and last `upper` are ignored, whatever they hold.
 */
#ifndef UPSWEEP_TRIDIAGONAL_H
#define UPSWEEP_TRIDIAGONAL_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ups_tridiagonal_desc {
    ups_type type; /**< f32 or f64. Required. */
    /** Item i of system s is at i * systems + s in each array, and not at s * size + i. */
    bool interleaved;
    size_t capacity; /**< Unknowns that a GPU reserves scratch for. Default: 2^22. */
    uint64_t reserved[8];
} ups_tridiagonal_desc;

typedef struct ups_tridiagonal_args {
    void *x;
    const void *lower, *diagonal, *upper, *rhs;
    size_t size; /**< Unknowns in each system. */
    size_t systems;
    ups_stream stream;
    bool one_matrix; /**< The three diagonals hold `size` items, which serve every system. */
    /** On the device. Gets 1 for each singular system, which is then no fault, and 0 for others. */
    uint8_t *singular;
    ups_workspace workspace; /**< Its size follows from `size * systems`. */
    uint64_t reserved[8];
} ups_tridiagonal_args;

/** Makes a plan for systems of any size. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_tridiagonal(ups_plan *plan, ups_device *device,
                                        const ups_tridiagonal_desc *desc);

/**
 * Solves `systems` systems of `size` unknowns each.
 *
 * Each is solved without pivoting, and its pivots and its answer's residual are checked. A system
 * that fails is solved again with partial pivoting, by one thread.
 *
 * A system counts as singular if its answer is not finite, or is so large that it proves a
 * condition number above 1 / (4 epsilon). That is a fault, whose message names such a system.
 * Its answer is still written, and no other system's is affected.
 *
 * The arrays are on the plan's device, and `x` overlaps none of the others.
 *
 * @return UPS_ERROR_DATA for a singular system on the CPU; see ups_plan_check.
 */
UPS_API ups_status ups_tridiagonal(ups_plan plan, void *x, const void *lower, const void *diagonal,
                                   const void *upper, const void *rhs, size_t size, size_t systems,
                                   ups_stream stream);

/** The same, with everything else that a run can be given. */
UPS_API ups_status ups_tridiagonal_with(ups_plan plan, const ups_tridiagonal_args *args);

#ifdef __cplusplus
}
#endif

#endif
