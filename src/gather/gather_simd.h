/* The loops of gather and scatter for each SIMD level. */
#ifndef UPS_GATHER_GATHER_SIMD_H
#define UPS_GATHER_GATHER_SIMD_H

#include "cpu/level.h"
#include "gather/gather.h"

typedef struct ups_move_job {
    const ups_move_plan *plan;
    const ups_move *move;
    bool prefetches; /* The indices jump about in more memory than a core's own caches hold. */
} ups_move_job;

/* Those that move items skip any whose index is out of range, and then return false. */
typedef struct ups_move_loops {
    bool (*move)(const ups_move_job *job, size_t first, size_t end);
    /* Scatters, in order, those of all `count` items whose places belong to this owner. */
    bool (*move_owned)(const ups_move_job *job, size_t count, size_t owner, size_t owners);
    /* Whether each of these indices is above the one before it, if there is one. */
    bool (*rises)(const ups_move_job *job, size_t first, size_t end);
} ups_move_loops;

UPS_DECLARE_LEVELS(ups_move_loops, ups_move_loops);

static inline size_t ups_index_at(const void *indices, size_t index_bytes, size_t i)
{
    return index_bytes == 4 ? ((const uint32_t *)indices)[i] : ((const uint64_t *)indices)[i];
}

#endif
