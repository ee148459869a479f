/*
 * A GPU plan's own memory. Runs that share a ticket counter and cells must not overlap, so there
 * are three lanes, each with its own:
 *
 *   home    small runs on the first stream that the plan met. The stream orders them, for free.
 *   guest   all other direct runs. Each leaves an event, which a run on another stream waits for.
 *   graph   captured runs, which the host does not see when they are replayed.
 *
 * Bulk scratch is too large to hold twice for nothing. Its graph lane gets cells when a capture
 * first needs them, which costs the host an allocation and the graph nothing.
 */
#ifndef UPS_CUDA_SCRATCH_H
#define UPS_CUDA_SCRATCH_H

#include "cuda/gpu.h"
#include "cuda/launch.h"
#include "runtime/plan.h"

/* Room for a run's results on the host: two of the widest. */
#define UPS_MAILBOX_WORDS (2 * UPS_MAX_STRUCT_BYTES / 4)

typedef struct ups_lane {
    uint64_t *tickets;
    char *cells;
    size_t bytes;
    CUevent done; /* Recorded after each run; NULL for the home lane. */
    bool used;
    uint64_t owner; /* The stream, or for the graph lane the capture, of the latest run. */
} ups_lane;

/* Pinned host memory that kernels write. */
typedef struct ups_mailbox {
    _Atomic uint64_t words[UPS_MAILBOX_WORDS];
    _Atomic uint64_t fault;
} ups_mailbox;

typedef struct ups_scratch {
    ups_mutex mailbox_lock; /* Held by a run with results for the host, until it has them. */
    ups_mutex
        lanes_lock; /* Held from a run's choice of lane to its launch; taken after the other. */
    ups_lane home, guest, graph;
    void *memory;
    size_t bytes;
    bool is_bulk;
    ups_text retired; /* Addresses of other memory that graphs refer to. */
    ups_mailbox *mailbox;
    uint64_t nonce;
} ups_scratch;

/*
 * Reserves what the plan's capacity needs. A plan with no workspace has one too: for its fault
 * record, and because destroying it waits for the plan's queued work.
 */
ups_status ups_scratch_init(ups_scratch *scratch, ups_plan_base *plan);

/* The same for kernels that need about as much as their input, uncleared, and draw no tickets. */
ups_status ups_scratch_init_bulk(ups_scratch *scratch, ups_plan_base *plan);

void ups_scratch_destroy(ups_scratch *scratch, ups_plan_base *plan);

/* The rest need the GPU entered and the lanes locked. */

ups_status ups_scratch_grow(ups_scratch *scratch, ups_plan_base *plan, size_t count);

/* Makes sure that the graph lane has `bytes` of cells, which are within the plan's capacity. */
ups_status ups_scratch_ready_graph(ups_scratch *scratch, ups_plan_base *plan, size_t bytes);

/* Chooses the lane for a run that needs `bytes` of its cells, and orders the run after the last. */
ups_status ups_scratch_claim(ups_scratch *scratch, size_t bytes, CUstream stream, uint64_t capture,
                             ups_lane **claimed);

#endif
