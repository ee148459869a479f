/* Exact cuts through an array whose slices are each sorted: a selection for every rank at once. */
#ifndef UPS_MPI_CUTS_H
#define UPS_MPI_CUTS_H

#include "exchange.h"

/* A plan that cuts leaves these children to it. */
enum { UPS_SAMPLER = UPS_MOST_CHILDREN - 2, UPS_RANKER };

/* Of `order`, only the keys' type, direction and bits matter. */
ups_status ups_cuts_init(ups_mpi_call *call, const ups_sort_desc *order);

typedef struct ups_cutting {
    const void *keys; /* This rank's, on the device. */
    size_t key_size;
    const uint64_t *firsts; /* From ups_mpi_tally. */
    uint64_t target;        /* This rank's cut has that many keys of all ranks before it. */
} ups_cutting;

/*
 * Sets cuts[r] to how many of this rank's keys are before the cut of rank r. Equal keys count in
 * the order of their ranks and places, so any cut can go through them.
 */
ups_status ups_cuts_find(ups_mpi_call *call, const ups_cutting *asked, uint64_t *cuts);

#endif
