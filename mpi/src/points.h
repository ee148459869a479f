/*
 * A point set over several ranks. Each has a plain set of the points that it holds, in the order of
 * their ids, so that the plain set breaks ties as the whole one must. Points and queries are routed,
 * and answers merged, on the host.
 */
#ifndef UPS_MPI_POINTS_H
#define UPS_MPI_POINTS_H

#include "regions.h"

enum { UPS_OWN_SET, UPS_ID_SORT };

typedef struct ups_mpi_points {
    ups_mpi_plan base;
    size_t real_size, point_size;
    bool is_rooted; /* Ranks compare squares, which a root could make equal. */
    uint64_t ids;   /* Given out by all ranks. */
    ups_regions regions;
    ups_cloud held; /* A copy, from which points can move on. */
    size_t room;
    bool is_stale; /* The plain set does not have just those, after a failed insertion. */
} ups_mpi_points;

extern const ups_mpi_class ups_mpi_points_class;

/* For the usual points, a copy of a known size is much quicker than a call. */
static inline void ups_copy_item(void *to, const void *from, size_t size)
{
    if (size == 3 * sizeof(float))
        memcpy(to, from, 3 * sizeof(float));
    else if (size == 3 * sizeof(double))
        memcpy(to, from, 3 * sizeof(double));
    else
        memcpy(to, from, size);
}

/* Brings a stale plain set up to date. */
ups_status ups_mpi_points_refresh(ups_mpi_call *call);

typedef enum ups_aim { UPS_AIM_NEAREST, UPS_AIM_COUNT, UPS_AIM_LIST } ups_aim;

/* A rank's queries and their answers so far, all on the host. Distances are measures. */
typedef struct ups_inquiry {
    ups_aim aim;
    const char *queries;
    size_t count, k;
    double reach;   /* The largest measure of a neighbour. */
    uint64_t limit; /* Only ids below it are found. */
    char *distances;
    int64_t *ids;
    size_t pitch;           /* Of the nearest. */
    const int64_t *offsets; /* Of lists. */
    int64_t *found;         /* For each query, its neighbours. */
} ups_inquiry;

/* Takes every query to the ranks that can matter to it, and merges what they find. */
ups_status ups_mpi_points_ask(ups_mpi_call *call, const ups_inquiry *inquiry);

#endif
