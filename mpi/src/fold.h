/*
 * What reductions and scans share. Each rank reduces its slice to an accumulator item, all ranks
 * get all of those, and each combines the ones that it needs in rank order. An MPI reduction would
 * not do: MPI may group its operands differently from run to run and from rank to rank.
 */
#ifndef UPS_MPI_FOLD_H
#define UPS_MPI_FOLD_H

#include "exchange.h"

/* The children: the plain plan, a slice's reduction, and that of the ranks' totals. */
enum { UPS_WHOLE, UPS_PART, UPS_JOIN };

typedef struct ups_fold {
    ups_mpi_plan base;
    ups_op op;
    ups_type out_type, accumulator;
    size_t components;
    size_t in_size, out_size, out_alignment, acc_size; /* Sizes are of items. */
    size_t params_size;
    bool transforms, reverse;
    ups_side joins_on; /* Only a user's operator needs the device. */
} ups_fold;

/* Room for the two items of a minmax. */
typedef struct ups_items {
    _Alignas(16) char bytes[2 * UPS_MAX_STRUCT_BYTES];
} ups_items;

/* The totals of the slices that have items, in rank order. */
typedef struct ups_totals {
    char *items; /* There is room for one more before them, and one after. */
    size_t count;
    size_t earlier;        /* How many are of lower ranks. */
    uint64_t *indices;     /* For argmin and argmax: each winner's, in the whole array. */
    uint64_t first, total; /* This rank's first index, and the number of all items. */
} ups_totals;

static inline bool ups_gives_index(ups_op op)
{
    return op == UPS_ARGMIN || op == UPS_ARGMAX;
}

/* Makes the other children, once the plain one has accepted the descriptor. */
ups_status ups_fold_init(ups_mpi_call *call, const ups_reduce_desc *desc);

/* Of `slice`, only the inputs, their count and the parameters matter. */
ups_status ups_fold_totals(ups_mpi_call *call, ups_reduce_args slice, ups_totals *totals);

/* Combines `count` accumulator items. They and the results are on the host. */
ups_status ups_fold_join(ups_mpi_call *call, ups_reduce_args args);

/* Converts an item on the host. */
ups_status ups_fold_convert(const ups_mpi_call *call, void *to, ups_type to_type, const void *from,
                            ups_type from_type);

/* Turns a caller's initial value into an accumulator item on the host. */
ups_status ups_fold_resume(ups_mpi_call *call, void *to, const void *initial);

static inline ups_array ups_fold_output(const ups_fold *fold, const char *name, const void *start,
                                        size_t count)
{
    return (ups_array){name, start, count, fold->out_size, fold->out_alignment};
}

#endif
