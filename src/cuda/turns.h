/*
 * For a plan that holds data, such as a table: its calls take effect in the order in which they are
 * made, on whatever streams, and memory that it outgrows may still be in a graph's use.
 */
#ifndef UPS_CUDA_TURNS_H
#define UPS_CUDA_TURNS_H

#include "cuda/run.h"

typedef struct ups_turns {
    ups_mutex lock; /* The caller holds it for the whole of a turn. */
    CUevent done;   /* After the latest direct call. */
    unsigned long long last_stream;
    void **kept;
    size_t kept_count, kept_room;
} ups_turns;

ups_status ups_turns_init(ups_turns *turns, ups_device *device);
void ups_turns_destroy(ups_turns *turns, ups_device *device);

ups_status ups_begin_turn(ups_turns *turns, const ups_run *run);
ups_status ups_end_turn(ups_turns *turns, const ups_run *run);

/* Keeps memory until the plan is destroyed. A turn may do so four times, and it cannot fail. */
void ups_turns_keep(ups_turns *turns, void *memory);

#endif
