/* The calls that need no plan: a rank's device, its slice, and failing together. */
#include "memory.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct opening {
    ups_device **device;
    const char *name;
} opening;

static ups_status open_gpu(ups_device **device, int local_rank)
{
    int gpus;
    char name[32];
    UPS_TRY(ups_gpu_count(&gpus));
    snprintf(name, sizeof name, "cuda:%d", gpus > 0 ? local_rank % gpus : 0);
    return ups_device_open(device, name);
}

/* Counts the cores that any of a machine's ranks may use: a job may have only some of them. */
static ups_status count_cores(ups_mpi_call *call, MPI_Comm machine, long *cores)
{
    cpu_set_t allowed;
    /* With places, OpenMP has bound this thread to just one of them. */
    if (omp_get_num_places() > 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0xff, sizeof allowed);
    UPS_TRY(ups_mpi_outcome(
        call, MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, machine)));
    *cores = (long)ups_min(CPU_COUNT(&allowed), sysconf(_SC_NPROCESSORS_ONLN));
    return UPS_OK;
}

static ups_status share_cores(ups_device *device, long share)
{
    ups_device_info info;
    UPS_TRY(ups_device_describe(device, &info));
    if (getenv("OMP_NUM_THREADS") || share >= info.processors)
        return UPS_OK;
    return ups_device_set_threads(device, share > 1 ? (int)share : 1);
}

static ups_status open_device(ups_mpi_call *call, const void *given)
{
    const opening *asked = given;
    UPS_REQUIRE(asked->device, "device");
    MPI_Comm machine;
    int local_rank;
    int local_ranks;
    long cores;
    UPS_TOGETHER(call,
                 MPI_Comm_split_type(call->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_ranks);
    const ups_status counted = count_cores(call, machine, &cores);
    MPI_Comm_free(&machine);
    UPS_TRY(counted);

    const char *name = asked->name;
    if (!name || strcmp(name, "auto") == 0)
        name = getenv("UPSWEEP_DEVICE");
    if (name && strcmp(name, "cuda") == 0)
        return open_gpu(asked->device, local_rank);
    if ((!name || !*name || strcmp(name, "auto") == 0) &&
        open_gpu(asked->device, local_rank) == UPS_OK)
        return UPS_OK;
    UPS_TRY(ups_device_open(asked->device, asked->name));
    return share_cores(*asked->device, cores / local_ranks);
}

ups_status ups_mpi_device_open(ups_device **device, const char *name, MPI_Comm comm)
{
    if (device)
        *device = NULL;
    const ups_status status = ups_mpi_enter(__func__, comm, open_device, &(opening){device, name});
    if (status != UPS_OK && device) {
        ups_device_close(*device);
        *device = NULL;
    }
    return status;
}

typedef struct slicing {
    ups_mpi_slice *slice;
    uint64_t count;
} slicing;

static ups_status find_slice(ups_mpi_call *call, const void *given)
{
    const slicing *asked = given;
    ups_mpi_slice *slice = asked->slice;
    UPS_REQUIRE(slice, "slice");
    if (asked->count > UPS_MAX_BYTES)
        return ups_fail(UPS_ERROR_ARGUMENT, "`count` is over the limit of 2^40");
    uint64_t through;
    UPS_TOGETHER(call, MPI_Scan(&asked->count, &through, 1, MPI_UINT64_T, MPI_SUM, call->comm));
    slice->first = through - asked->count;
    slice->total = through;
    UPS_TRY(ups_mpi_agree(call, &slice->total));
    slice->even_first = ups_even_start(slice->total, call->ranks, call->rank);
    slice->even_count =
        ups_even_start(slice->total, call->ranks, call->rank + 1) - slice->even_first;
    return UPS_OK;
}

ups_status ups_mpi_slice_of(ups_mpi_slice *slice, size_t count, MPI_Comm comm)
{
    return ups_mpi_enter(__func__, comm, find_slice, &(slicing){slice, count});
}

static ups_status pass_on(ups_mpi_call *call, const void *status)
{
    (void)call;
    return *(const ups_status *)status;
}

ups_status ups_mpi_check(ups_status status, MPI_Comm comm)
{
    return ups_mpi_enter(__func__, comm, pass_on, &status);
}
