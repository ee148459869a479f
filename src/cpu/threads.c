/* How many OpenMP threads to use, and how to survive a fork with them. */
#include "cpu/cpu.h"
#include "runtime/numbers.h"

#include <omp.h>

/* Less work than this does not repay waking a thread. */
enum { BYTES_PER_THREAD = 128 << 10 };

static bool loaded_after_fork;

/* A child inherits OpenMP's record of its workers but not the workers, and would wait for them. */
static void stop_workers(void)
{
    if (!omp_in_parallel())
        omp_pause_resource_all(omp_pause_soft);
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    ups_before_fork(stop_workers);
    loaded_after_fork = ups_is_forked();
}

int ups_cpu_default_threads(void)
{
    /* Nobody stopped the workers for that fork, and another library may have started some. */
    return loaded_after_fork ? 1 : omp_get_max_threads();
}

int ups_cpu_threads_for(const ups_cpu *cpu, size_t bytes)
{
    return (int)ups_max(1, ups_min((size_t)cpu->device.processors, bytes / BYTES_PER_THREAD));
}
