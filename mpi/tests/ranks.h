/*
 * Every rank draws the same random numbers, so each knows the whole array, and can check its part
 * of a result against the plain plan's. A failed check aborts, since the other ranks would wait.
 */
#ifndef TESTS_RANKS_H
#define TESTS_RANKS_H

#include "support.h"

#include <upsweep_mpi.h>

#define WORLD MPI_COMM_WORLD

extern int rank, ranks;

/* Ranks that share a GPU wait for their turns, and each compiles. So a GPU gets fewer cases. */
#define FEWER(on_a_gpu, all) (on_gpu() ? (size_t)(on_a_gpu) : (size_t)(all))

typedef enum split { EVEN, UNEVEN, ALL_ON_LAST, WITH_GAPS, SPLITS } split;

typedef struct slice {
    size_t first, count;
} slice;

slice slice_of(split how, size_t total);

/* This rank's items of a whole host array, on the device. */
void *slice_on_device(slice mine, const void *whole, size_t size);

/* Both give the plan to hold_plan. */
#define PLAIN(kind, ...) (assert_ok(ups_plan_##kind(&made, device, __VA_ARGS__)), hold_plan(made))
#define ACROSS(kind, ...)                                                                          \
    (assert_ok(ups_mpi_plan_##kind(&made, device, __VA_ARGS__, WORLD)), hold_plan(made))
extern ups_plan made;

/* The array from on_device holds these bytes of the one that is wanted. */
void assert_part(const void *array, const void *wanted, size_t first, size_t bytes);

/* Small whole numbers of any type but f16 and bf16, from `low` to below `low + range`. */
void *small_numbers(ups_type type, size_t count, int low, size_t range);

/* Makes the n-th allocation from now on fail, counting from 1. Returns what was left of the last.
 */
size_t fail_allocation(size_t nth);
/* Allocations that are not freed, and the most bytes in such at any time since the last look. */
size_t live_allocations(void);
size_t peak_bytes(void);

/* What this rank has given to MPI_Alltoallv for others since the last look. */
size_t bytes_sent(void);

#endif
