/*
 * Which rank holds which part of space: a k-d tree whose leaves are the ranks, and which every rank
 * has. The node of the ranks from `first` to below `end` splits them at their middle, whose number
 * is also its own. Splits only balance the load. Whom a query must visit is decided by the boxes
 * around the points that the ranks really hold.
 */
#ifndef UPS_MPI_REGIONS_H
#define UPS_MPI_REGIONS_H

#include "exchange.h"

#define UPS_MOST_AXES 8 /* With more, nearly every query would visit nearly every rank. */

/* Equal coordinates are split by id, so that even equal points spread evenly. */
typedef struct ups_split {
    double at;
    uint64_t id;
    int axis;
} ups_split;

typedef struct ups_box {
    double low[UPS_MOST_AXES], high[UPS_MOST_AXES];
    uint64_t points;
} ups_box;

typedef struct ups_regions {
    int ranks;
    int axes; /* 0 if space is not divided: then every rank with points is as near as any. */
    size_t real_size;
    ups_metric metric; /* Never UPS_EUCLIDEAN, whose order is that of UPS_SQUARED. */
    double periods[UPS_MOST_AXES];
    ups_split *splits;
    ups_box *boxes; /* Each rank's, and then each node's. */
} ups_regions;

/* Points on the host. */
typedef struct ups_cloud {
    char *coordinates;
    uint64_t *ids;
    size_t count;
} ups_cloud;

static inline double ups_real_at(const void *reals, size_t size, size_t index)
{
    return size == sizeof(float) ? ((const float *)reals)[index] : ((const double *)reals)[index];
}

/* Gives a point's place within the periods. Returns false if it has none: it is not finite. */
bool ups_regions_place(const ups_regions *regions, const void *point, double *place);

/* The rank whose region has this place. */
int ups_regions_home(const ups_regions *regions, const double *place, uint64_t id);

/* Lists the ranks that may have a point at a measure of up to `reach`, and returns their number. */
size_t ups_regions_near(const ups_regions *regions, const double *place, double reach, int *ranks);

/* Chooses `splits` that divide the ranks' clouds evenly, from a sample. */
ups_status ups_regions_divide(ups_mpi_call *call, ups_regions *regions, ups_cloud cloud);

/* Sets `boxes` for ranks that have the points of their `kept` boxes, and those of their clouds. */
ups_status ups_regions_enclose(ups_mpi_call *call, ups_regions *regions, const ups_box *kept,
                               ups_cloud cloud);

#endif
