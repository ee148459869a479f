/*
 * A point set over several ranks. Each has a plain set of the points that it holds, in the order of
 * their ids, so that the plain set breaks ties as the whole one must. Points, queries and answers
 * stay on the device; the host only has the regions and the routes.
 */
#ifndef UPS_MPI_POINTS_H
#define UPS_MPI_POINTS_H

#include "exchange.h"
#include "steps.h"

enum {
    UPS_OWN_SET,
    UPS_STEPS,
    UPS_DEALER,
    UPS_OFFSETS_SCAN,
    UPS_BOUNDS,
    UPS_ID_SORT,
    UPS_ID_SEARCH
};

typedef struct ups_mpi_points {
    ups_mpi_plan base;
    size_t real_size, point_size;
    bool is_rooted; /* Ranks compare squares, which a root could make equal. */
    uint64_t ids;   /* Given out by all ranks. */
    regions space;  /* On the host. */
    double periods[MOST_AXES];
    cloud held; /* A copy, from which points can move on. */
    size_t room;
    bool is_stale; /* The plain set does not have just those, after a failed insertion. */
} ups_mpi_points;

static inline ups_mpi_points *ups_set_of(const ups_mpi_call *call)
{
    return (ups_mpi_points *)call->plan;
}

extern const ups_mpi_class ups_mpi_points_class;

/* Brings a stale plain set up to date. */
ups_status ups_mpi_points_refresh(ups_mpi_call *call);

/* Takes every query to the ranks that can matter to it, and merges what they find below `limit`. */
ups_status ups_mpi_points_ask(ups_mpi_call *call, const job *work, uint64_t limit);

/* steps.c: what runs on the device. */

ups_status ups_steps_init(ups_mpi_call *call);

/* Gives a job these regions, with their tables on the device. */
ups_status ups_steps_locate(ups_mpi_call *call, job *work, const regions *space);

/* Takes a step for each of `count` items. `out` is optional. */
ups_status ups_steps_take(ups_mpi_call *call, const job *work, step kind, size_t count, void *out);

/* Writes `count` + 1 offsets, perhaps over the counts. `total` is optional, and on the host. */
ups_status ups_steps_add_up(ups_mpi_call *call, int64_t *offsets, const int64_t *counts,
                            size_t count, uint64_t *total);

/* Makes the route for items that go to these `hosts`, and gives the order in which to send them. */
ups_status ups_steps_deal(ups_mpi_call *call, const int64_t *hosts, size_t count, ups_route *route,
                          uint64_t **order);

/* regions.c: what the host decides. */

/* Chooses `splits` that divide `count` points of each rank evenly, from a sample. */
ups_status ups_regions_divide(ups_mpi_call *call, const regions *space, job work, size_t count);

/* Sets `boxes` for ranks that have the points of their `kept` boxes, and those `arrived`. */
ups_status ups_regions_enclose(ups_mpi_call *call, const regions *space, box kept, cloud arrived);

#endif
