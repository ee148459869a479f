/*
 * mpirun -n P upsweep_mpi_bench DEVICE (strong | weak | plain) LOG2_ITEMS [PATTERN]
 *
 * Strong scaling splits that many items among the ranks, and weak scaling gives each that many.
 * Point sets get 1/32 as many points. "plain" times one rank against the plain call. Each row has
 * the best of its runs, for the slowest rank, and the most that a rank sent and held.
 */
#include "traffic.h"

#include <upsweep_mpi.h>

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

enum { BINS = 256, TOP = 100, NEAREST = 16, ITEMS_PER_POINT = 32 };

typedef enum work { REDUCE, SCAN, HISTOGRAM, TOPK, SORT, PAIRS, BUILD, KNN, WITHIN, WORKS } work;

static const char *const names[] = {"reduce", "scan",  "histogram", "topk",  "sort",
                                    "pairs",  "build", "nearest",   "within"};

static ups_device *device;
static size_t count, points;
static double radius;
static void *in, *out, *values_out, *offsets;

static void check(ups_status status)
{
    if (status != UPS_OK) {
        fprintf(stderr, "%s\n", ups_last_error());
        MPI_Abort(WORLD, 1);
    }
}

/* The plain function, or its twin across ranks. */
#define EITHER(is_plain, name, ...)                                                                \
    check((is_plain) ? ups_##name(__VA_ARGS__) : ups_mpi_##name(__VA_ARGS__, WORLD))

static void insert(ups_plan set, bool plain)
{
    EITHER(plain, points_clear, set);
    EITHER(plain, points_insert, set, in, points, NULL, NULL);
}

static ups_plan plan_for(work job, bool plain)
{
    ups_plan plan;
    const ups_sort_desc sort = {.type = UPS_F32, .value_bytes = job == PAIRS ? 4 : 0};
    const ups_histogram_desc histogram = {.type = UPS_F32, .bins = BINS, .high = 1};
    const ups_topk_desc topk = {.type = UPS_F32, .index_type = UPS_I64, .most_k = TOP};
    const ups_points_desc set = {.type = UPS_F32, .dimensions = 3, .id_type = UPS_I64};
    if (job == REDUCE)
        EITHER(plain, plan_reduce, &plan, device, &(ups_reduce_desc){.type = UPS_F32});
    else if (job == SCAN)
        EITHER(plain, plan_scan, &plan, device, &(ups_scan_desc){.type = UPS_F32});
    else if (job == HISTOGRAM)
        EITHER(plain, plan_histogram, &plan, device, &histogram);
    else if (job == TOPK)
        EITHER(plain, plan_topk, &plan, device, &topk);
    else if (job <= PAIRS)
        EITHER(plain, plan_sort, &plan, device, &sort);
    else
        EITHER(plain, plan_points, &plan, device, &set);
    if (job > BUILD)
        insert(plan, plain);
    return plan;
}

static void run(work job, ups_plan plan, bool plain)
{
    const ups_sort_args sort = {.out = out,
                                .in = in,
                                .count = count,
                                .values_out = job == PAIRS ? values_out : NULL,
                                .values = job == PAIRS ? in : NULL};
    const ups_result_block rows = {.distances = out, .ids = values_out};
    const ups_result_block lists = {
        .distances = out, .ids = values_out, .offsets = offsets, .room = count / 2};
    const ups_points_query near = {.queries = in, .count = points, .radius = &radius};
    if (job == REDUCE)
        EITHER(plain, reduce, plan, out, in, count, NULL);
    else if (job == SCAN)
        EITHER(plain, scan, plan, out, in, count, NULL);
    else if (job == HISTOGRAM)
        EITHER(plain, histogram, plan, out, in, count, NULL);
    else if (job == TOPK)
        EITHER(plain, topk, plan, out, values_out, in, count, TOP, NULL);
    else if (job <= PAIRS)
        check(plain ? ups_sort_with(plan, &sort) : ups_mpi_sort_with(plan, &sort, count, WORLD));
    else if (job == BUILD)
        insert(plan, plain);
    else if (job == KNN)
        EITHER(plain, points_nearest, plan, &rows, in, points, NEAREST, NULL);
    else
        EITHER(plain, points_within, plan, &lists, &near);
    check(ups_stream_wait(device, NULL));
}

static double most_of(double mine)
{
    double most;
    PMPI_Allreduce(&mine, &most, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return most;
}

static double seconds_for(work job, ups_plan plan, bool plain)
{
    MPI_Barrier(WORLD);
    counted = (traffic){0};
    const double start = MPI_Wtime();
    run(job, plan, plain);
    return most_of(MPI_Wtime() - start);
}

static void measure(work job, bool compares, int rank, int ranks)
{
    const ups_plan plans[] = {plan_for(job, false), compares ? plan_for(job, true) : 0};
    double best[] = {INFINITY, INFINITY};
    double spent = 0;
    for (int turn = 0; turn < 2 || (turn < 30 && spent < 0.1); turn++) {
        for (int plain = compares; plain >= 0; plain--) {
            const double seconds = seconds_for(job, plans[plain], plain);
            best[plain] = fmin(best[plain], seconds);
            spent += turn > 0 ? seconds : 0;
        }
    }
    ups_plan_info info;
    check(ups_plan_describe(plans[0], &info));
    const double sent = most_of((double)counted.bytes);
    const double held = most_of((double)info.scratch_bytes);
    if (rank == 0 && compares)
        printf("%-9s %10.3f ms, plain %10.3f ms: %.3f\n", names[job], 1e3 * best[0], 1e3 * best[1],
               best[0] / best[1]);
    else if (rank == 0)
        printf("%-9s %2d ranks %10.3f ms %11.0f bytes sent %3zu collectives %8.1f MB held\n",
               names[job], ranks, 1e3 * best[0], sent, counted.collectives, held / 1e6);
    ups_plan_destroy(plans[0]);
    ups_plan_destroy(plans[1]);
}

/* Uniform from 0 to 1. A radius holds 8 of all ranks' points on average. */
static void make_input(int rank, int ranks)
{
    enum { CHUNK = 1 << 16 };
    static float chunk[CHUNK];
    void **arrays[] = {&in, &out, &values_out, &offsets};
    for (size_t i = 0; i < 4; i++)
        check(ups_alloc(device, arrays[i], count * sizeof(float)));
    uint64_t state = 0x9e3779b97f4a7c15 * (uint64_t)(rank + 1);
    for (size_t done = 0; done < count; done += CHUNK) {
        for (size_t i = 0; i < CHUNK; i++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            chunk[i] = (float)(int32_t)(state >> 40) * 0x1p-24F;
        }
        const size_t items = count - done < CHUNK ? count - done : CHUNK;
        check(ups_upload(device, (float *)in + done, chunk, items * sizeof(float), NULL));
    }
    points = count / ITEMS_PER_POINT;
    radius = cbrt(8 / (4 * M_PI / 3) / (double)points / ranks);
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    const long power = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    if (power < 16 || power > 34)
        check(ups_set_error(UPS_ERROR_ARGUMENT, "usage: upsweep_mpi_bench DEVICE (strong | weak | "
                                                "plain) LOG2_ITEMS [PATTERN], from 2^16 items"));
    count = ((size_t)1 << power) / (strcmp(argv[2], "strong") == 0 ? (size_t)ranks : 1);
    check(ups_mpi_device_open(&device, argv[1], WORLD));
    make_input(rank, ranks);
    for (work job = 0; job < WORKS; job++)
        if (fnmatch(argc > 4 ? argv[4] : "*", names[job], FNM_EXTMATCH) == 0)
            measure(job, strcmp(argv[2], "plain") == 0, rank, ranks);
    return MPI_Finalize();
}
