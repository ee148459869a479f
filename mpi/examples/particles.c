/*
 * mpirun -n 4 particles [PARTICLES]
 *
 * One step of a particle code in a periodic box. The ranks start with uneven slices. They find
 * every particle's neighbours, whichever ranks have them, estimate its density, and sort the
 * particles by that, which also evens out their load.
 */
#include <upsweep_mpi.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

enum { NEIGHBORS = 16 }; /* The nearest is the particle itself. */

typedef struct particle {
    float x, y, z;
} particle;

static int rank, ranks;
static ups_device *device;

/* All ranks get the same status and message, so they can all end in good order. */
static void check(ups_status status)
{
    if (status == UPS_OK)
        return;
    if (rank == 0)
        fprintf(stderr, "%s\n", ups_last_error());
    MPI_Finalize();
    exit(1);
}

/* Lets the failure of a step on one rank alone be that of all. */
static void check_own(ups_status status)
{
    check(ups_mpi_check(status, WORLD));
}

static void *on_host(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    check_own(memory ? UPS_OK : ups_set_error(UPS_ERROR_MEMORY, "out of host memory"));
    return memory;
}

static void *on_device(const void *contents, size_t bytes, size_t room)
{
    void *memory;
    check_own(ups_alloc(device, &memory, bytes > room ? bytes : room));
    check_own(ups_upload(device, memory, contents, bytes, NULL));
    return memory;
}

static float uniform(uint64_t nth)
{
    nth = (nth + 1) * 0x9e3779b97f4a7c15;
    nth = (nth ^ nth >> 30) * 0xbf58476d1ce4e5b9;
    return (float)((nth ^ nth >> 27) >> 40) * 0x1p-24F;
}

/* Every fourth is in a clump around the origin. None depends on the number of ranks. */
static particle particle_for(uint64_t id)
{
    const float side = id % 4 ? 1 : 0.2F;
    return (particle){side * (uniform(3 * id) - 0.5F), side * (uniform(3 * id + 1) - 0.5F),
                      side * (uniform(3 * id + 2) - 0.5F)};
}

static float *densities_of(const particle *particles, size_t count)
{
    const ups_points_desc desc = {
        .type = UPS_F32, .dimensions = 3, .periods = (const double[]){1, 1, 1}};
    float *distances = on_host(count * NEIGHBORS * sizeof *distances);
    float *densities = on_host(count * sizeof *densities);
    ups_plan set;
    check(ups_mpi_plan_points(&set, device, &desc, WORLD));
    check(ups_mpi_points_insert(set, particles, count, NULL, NULL, WORLD));
    check(ups_mpi_points_nearest(set, &(ups_result_block){.distances = distances}, particles, count,
                                 NEIGHBORS, NULL, WORLD));
    for (size_t i = 0; i < count; i++)
        densities[i] = NEIGHBORS / (4.18879F * powf(distances[(i + 1) * NEIGHBORS - 1], 3));
    ups_plan_destroy(set);
    free(distances);
    return densities;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    char *end = "";
    const long long total = argc > 1 ? strtoll(argv[1], &end, 10) : 200000;
    if (*end || total < NEIGHBORS || total > INT32_MAX)
        check(ups_set_error(UPS_ERROR_ARGUMENT, "usage: particles [16 to 2147483647 particles]"));
    check(ups_mpi_device_open(&device, "auto", WORLD));

    /* Higher ranks start with more. */
    const size_t count = (size_t)((double)total * pow((rank + 1.0) / ranks, 2)) -
                         (size_t)((double)total * pow((double)rank / ranks, 2));
    ups_mpi_slice slice;
    check(ups_mpi_slice_of(&slice, count, WORLD));
    particle *particles = on_host(count * sizeof *particles);
    for (size_t i = 0; i < count; i++)
        particles[i] = particle_for(slice.first + i);
    float *densities = densities_of(particles, count);

    const size_t share = slice.even_count;
    void *keys = on_device(densities, count * sizeof *densities, share * sizeof *densities);
    void *values = on_device(particles, count * sizeof *particles, share * sizeof *particles);
    const ups_sort_desc by_density = {
        .type = UPS_F32, .descending = true, .value_bytes = sizeof(particle)};
    const ups_sort_args in_place = {
        .out = keys, .in = keys, .count = count, .values_out = values, .values = values};
    ups_plan sort;
    ups_plan extremes;
    float range[2];
    check(ups_mpi_plan_sort(&sort, device, &by_density, WORLD));
    check(ups_mpi_sort_with(sort, &in_place, share, WORLD));
    check(ups_mpi_plan_reduce(&extremes, device,
                              &(ups_reduce_desc){.type = UPS_F32, .op = UPS_MINMAX}, WORLD));
    check(ups_mpi_reduce(extremes, range, keys, share, NULL, WORLD));

    particle densest;
    check_own(ups_download(device, &densest, values, share ? sizeof densest : 0, NULL));
    if (rank == 0) {
        printf("%" PRIu64 " particles have densities from %.3g to %.3g\n", slice.total, range[0],
               range[1]);
        printf("The densest is at (%.4f, %.4f, %.4f)\n", densest.x, densest.y, densest.z);
        printf("Rank 0 of %d had %zu particles, and now has %zu\n", ranks, count, share);
    }
    ups_plan_destroy(sort);
    ups_plan_destroy(extremes);
    ups_free(device, keys);
    ups_free(device, values);
    ups_device_close(device);
    free(particles);
    free(densities);
    return MPI_Finalize();
}
