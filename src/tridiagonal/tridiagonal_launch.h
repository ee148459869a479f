/* A batch of systems as both back ends see it, and the kernels' own arguments. */
#ifndef UPS_TRIDIAGONAL_TRIDIAGONAL_LAUNCH_H
#define UPS_TRIDIAGONAL_TRIDIAGONAL_LAUNCH_H

#include "generic/prelude.h"

#define UPS_TILE_WORDS    11 /* In scratch, for each tile of a system that has several. */
#define UPS_STRETCH_WORDS 7
#define UPS_RUN_BYTES     32 /* Of each array, for one thread of a GPU. */

typedef struct ups_batch {
    void *x;
    const void *lower, *diagonal, *upper, *rhs;
    uint8_t *singular;
    uint64_t size, systems;
    bool interleaved, one_matrix;
} ups_batch;

typedef struct ups_tridiagonal_launch {
    ups_batch batch;
    uint64_t tiles;     /* Of each system. */
    uint32_t tile_size; /* Its equations. */
    uint32_t parts;     /* The threads that share a tile, or a system's tiles. */
    uint32_t teams;     /* Such groups in a block. */
} ups_tridiagonal_launch;

#endif
