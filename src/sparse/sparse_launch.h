/* The sparse kernels' own arguments. */
#ifndef UPS_SPARSE_SPARSE_LAUNCH_H
#define UPS_SPARSE_SPARSE_LAUNCH_H

#include "generic/sliced.h"

typedef struct ups_sparse_launch {
    ups_sliced matrix;
    void *y;
    const uint32_t *shares; /* Each block's first slice in the panels, and last their end. */
    const void *alpha_at, *beta_at;
    uint64_t alpha, beta; /* Their bits, unless they are on the device. */
} ups_sparse_launch;

#endif
