/* Messages of any length, through MPI's collectives, whose counts are ints. */
#ifndef UPS_MPI_EXCHANGE_H
#define UPS_MPI_EXCHANGE_H

#include "memory.h"

/* Gives each rank's first index, and last the total. */
ups_status ups_mpi_tally(ups_mpi_call *call, uint64_t count, uint64_t **firsts);

/* Completes a host list on all ranks. Each has its own part, from `firsts[rank]`, in place. */
ups_status ups_mpi_complete(ups_mpi_call *call, void *list, const uint64_t *firsts, size_t size);

/* Where the items for each rank start, and those from each, and last where they end. */
typedef struct ups_route {
    uint64_t *sent, *received;
} ups_route;

ups_status ups_mpi_new_route(ups_mpi_call *call, ups_route *route);

/* Fills in `received` from the ranks' `sent`. */
ups_status ups_mpi_announce(ups_mpi_call *call, ups_route route);

static inline ups_route ups_way_back(ups_route route)
{
    return (ups_route){route.received, route.sent};
}

typedef struct ups_stretch {
    uint64_t first, count;
} ups_stretch;

/*
 * What one of `rounds` takes of the things between `offsets[peer]` and the next, which both ends of
 * a message work out alike. Even single things are spread over the rounds.
 */
static inline ups_stretch ups_round_of(const ups_mpi_call *call, const uint64_t *offsets,
                                       size_t size, int peer, uint64_t round, uint64_t rounds)
{
    const uint64_t length = (offsets[peer + 1] - offsets[peer]) * size;
    const uint64_t nth = (round + (uint64_t)call->rank + (uint64_t)peer) % rounds;
    const uint64_t start = ups_even_start(length, rounds, nth);
    return (ups_stretch){offsets[peer] * size + start,
                         ups_even_start(length, rounds, nth + 1) - start};
}

/* One of the arrays that take a route together. An item may have no bytes. */
typedef struct ups_cargo {
    void *to;
    const void *from;
    size_t size;
} ups_cargo;

/* Writes nothing until all ranks have their buffers. The arrays are all on one side. */
ups_status ups_mpi_exchange(ups_mpi_call *call, ups_side side, ups_route route,
                            const ups_cargo *cargo, size_t arrays);

#endif
