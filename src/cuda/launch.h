/* What the host and the kernels agree on. */
#ifndef UPS_CUDA_LAUNCH_H
#define UPS_CUDA_LAUNCH_H

#include "generic/prelude.h"

#define UPS_WARP      32
#define UPS_ALL_LANES 0xffffffffU

/* The ticket counter holds a block's ticket in these low bits, and the run's number above them. */
#define UPS_TICKET_BITS 31

/* A value that one block posts for others takes a 16-byte cell for every 8 of its bytes. */
#define UPS_CELL_BYTES      16
#define UPS_CELLS_FOR(size) (((size) + 7) / 8)

/*
 * Nodes are posted in a ring, after a checkpoint for each lap of 1,024 in it; see prefix.cuh. A
 * launch may have as many blocks as keep every block well within one turn of the ring.
 */
#define UPS_RING_NODES       8192
#define UPS_LAP_NODES        1024
#define UPS_CHECKPOINTS      (UPS_RING_NODES / UPS_LAP_NODES)
#define UPS_MOST_TILE_BLOCKS 300

/* A slice's room in shared memory is this much longer, for its skew; copies like this alignment. */
#define UPS_SLICE_MARGIN 128

/* A word of the mailbox holds four bytes of a result, and this once they have arrived. */
#define UPS_DELIVERED ((uint64_t)1 << 32)

/* How the blocks of one run reach each other; see exchange.cuh. */
typedef struct ups_exchange {
    uint64_t *tickets;
    char *cells;
    uint64_t nonce;
} ups_exchange;

/* How one launch cuts its items into tiles; see tiling.h. */
typedef struct ups_tile_shape {
    uint64_t per_item; /* Tiles, in units of 2^-64 and rounded up, so that no kernel divides. */
    uint32_t groups;   /* In each thread's run. */
    bool one_each;     /* There is a block for every tile. */
} ups_tile_shape;

/* Where a result goes: to device memory, to the host through the mailbox, or nowhere. */
typedef struct ups_sink {
    void *memory;
    uint64_t *mailbox;
} ups_sink;

/* What stands for no items, and whether it also comes before the first one. */
typedef enum ups_start { UPS_START_NONE, UPS_START_IDENTITY, UPS_START_INITIAL } ups_start;

/* A scalar whose `_at` pointer is NULL comes by value, as a later argument of the kernel. */
typedef struct ups_launch {
    ups_exchange exchange;
    uint64_t *fault;
    const void *in;
    uint64_t count;
    const uint64_t *count_at;
    const void *initial_at;
    const void *params_at;
    ups_start start;
} ups_launch;

#endif
