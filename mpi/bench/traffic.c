/* A gather counts as sent to every other rank, and a reduction as sent once. */
#include "traffic.h"

#include <mpi.h>

traffic counted;

static void count(size_t items, MPI_Datatype type, MPI_Comm to_each_of)
{
    int size;
    int ranks = 2;
    MPI_Type_size(type, &size);
    if (to_each_of != MPI_COMM_NULL)
        MPI_Comm_size(to_each_of, &ranks);
    counted.bytes += items * (size_t)size * (size_t)(ranks - 1);
    counted.collectives++;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between MPIs.
int MPI_Allreduce(const void *from, void *to, int items, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    count((size_t)items, type, MPI_COMM_NULL);
    return PMPI_Allreduce(from, to, items, type, op, comm);
}

int MPI_Allgather(const void *from, int items, MPI_Datatype type, void *to, int to_items,
                  MPI_Datatype to_type, MPI_Comm comm)
{
    count((size_t)items, type, comm);
    return PMPI_Allgather(from, items, type, to, to_items, to_type, comm);
}

int MPI_Allgatherv(const void *from, int items, MPI_Datatype type, void *to, const int *counts,
                   const int *places, MPI_Datatype to_type, MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    count((size_t)counts[rank], to_type, comm);
    return PMPI_Allgatherv(from, items, type, to, counts, places, to_type, comm);
}

int MPI_Alltoall(const void *from, int items, MPI_Datatype type, void *to, int to_items,
                 MPI_Datatype to_type, MPI_Comm comm)
{
    count((size_t)items, type, comm);
    return PMPI_Alltoall(from, items, type, to, to_items, to_type, comm);
}

int MPI_Alltoallv(const void *from, const int *counts, const int *places, MPI_Datatype type,
                  void *to, const int *to_counts, const int *to_places, MPI_Datatype to_type,
                  MPI_Comm comm)
{
    int ranks;
    size_t items = 0;
    MPI_Comm_size(comm, &ranks);
    for (int rank = 0; rank < ranks; rank++)
        items += (size_t)counts[rank];
    count(items, type, MPI_COMM_NULL);
    return PMPI_Alltoallv(from, counts, places, type, to, to_counts, to_places, to_type, comm);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
