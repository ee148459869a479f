#include "ranks.h"

#include <dlfcn.h>
#include <stdio.h>

int rank, ranks;
ups_plan made;

static void finalize(void)
{
    MPI_Finalize();
}

__attribute__((constructor)) static void start_mpi(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (atexit(finalize) != 0 || (rank > 0 && !freopen("/dev/null", "w", stdout)))
        MPI_Abort(WORLD, 1);
}

slice slice_of(split how, size_t total)
{
    size_t before = 0;
    size_t through = 0;
    size_t all = 0;
    for (int other = 0; other < ranks; other++) {
        const bool is_last = other == ranks - 1;
        const size_t weights[] = {[EVEN] = 1,
                                  [UNEVEN] = 1 + random_below(9),
                                  [ALL_ON_LAST] = is_last,
                                  [WITH_GAPS] = other % 2 == 1 || ranks == 1};
        all += weights[how];
        before = other < rank ? all : before;
        through = other == rank ? all : through;
    }
    all += all == 0; /* The analyser cannot know that there are ranks. */
    return (slice){total * before / all, total * through / all - total * before / all};
}

void *slice_on_device(slice mine, const void *whole, size_t size)
{
    return on_device((const char *)whole + mine.first * size, mine.count * size);
}

void assert_part(const void *array, const void *wanted, size_t first, size_t bytes)
{
    assert_only_starts_with(array, bytes, (const char *)fetch(wanted) + first, bytes);
}

void *small_numbers(ups_type type, size_t count, int low, size_t range)
{
    const size_t size = ups_type_size(type);
    char *numbers = on_host(count * size);
    for (size_t i = 0; i < count; i++) {
        const int64_t whole = low + (int64_t)random_below(range);
        const float single = (float)whole;
        const double real = (double)whole;
        const void *floats = type == UPS_F32 ? (const void *)&single : &real;
        memcpy(numbers + i * size, type >= UPS_F32 ? floats : &whole, size);
    }
    return numbers;
}

/* The library under test finds these two before the real ones. */
static struct allocation {
    void *memory;
    size_t bytes;
} allocations[8192];
static size_t live, live_bytes, most_bytes, fails_in;

ups_status ups_alloc(ups_device *owner, void **memory, size_t bytes)
{
    __typeof__(ups_alloc) *real = dlsym(RTLD_NEXT, "ups_alloc");
    if (fails_in > 0 && --fails_in == 0) {
        *memory = NULL;
        return ups_set_error(UPS_ERROR_MEMORY, "out of memory, as arranged");
    }
    const ups_status status = real(owner, memory, bytes);
    if (*memory) {
        assert_true(live < COUNT_OF(allocations));
        allocations[live++] = (struct allocation){*memory, bytes};
        live_bytes += bytes;
        most_bytes = live_bytes > most_bytes ? live_bytes : most_bytes;
    }
    return status;
}

ups_status ups_free(ups_device *owner, void *memory)
{
    __typeof__(ups_free) *real = dlsym(RTLD_NEXT, "ups_free");
    for (size_t i = memory ? live : 0; i-- > 0;) {
        if (allocations[i].memory == memory) {
            live_bytes -= allocations[i].bytes;
            allocations[i] = allocations[--live];
            break;
        }
    }
    return real(owner, memory);
}

size_t fail_allocation(size_t nth)
{
    const size_t left = fails_in;
    fails_in = nth;
    return left;
}

size_t live_allocations(void)
{
    return live;
}

size_t peak_bytes(void)
{
    const size_t peak = most_bytes;
    most_bytes = live_bytes;
    return peak;
}

static size_t sent;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they differ between MPIs.
int MPI_Alltoallv(const void *from, const int *counts, const int *places, MPI_Datatype type,
                  void *to, const int *to_counts, const int *to_places, MPI_Datatype to_type,
                  MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    for (int i = 0; i < size; i++)
        sent += (size_t)counts[i];
    return PMPI_Alltoallv(from, counts, places, type, to, to_counts, to_places, to_type, comm);
}

size_t bytes_sent(void)
{
    const size_t bytes = sent;
    sent = 0;
    return bytes;
}
