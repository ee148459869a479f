/* The CPU as a device. */
#ifndef UPS_CPU_CPU_H
#define UPS_CPU_CPU_H

#include "cpu/level.h"
#include "runtime/plan.h"

typedef struct ups_cpu {
    ups_device device;
    size_t rank; /* Of its SIMD level, from 0 for the baseline. */
    const ups_level *level;
    const char *const *level_flags; /* What the C compiler needs for that level; ends with NULL. */
    size_t cache_bytes;             /* Outputs larger than this are written past the caches. */
    bool gathers;                   /* Its gather instructions beat plain loads. */
} ups_cpu;

/* Gives the count that a run really has, as ups_run_count does on a GPU. */
static inline ups_status ups_cpu_count(size_t *count, size_t bound, const uint64_t *count_at)
{
    *count = count_at ? *count_at : bound;
    return *count <= bound ? UPS_OK : ups_fail_fault(UPS_FAULT_COUNT);
}

/* The threads worth starting to move this many bytes. */
int ups_cpu_threads_for(const ups_cpu *cpu, size_t bytes);

/*
 * The team of every parallel region, however few of its threads get work. OpenMP ends the threads
 * that a smaller team leaves out, and starting them again costs the next region far more.
 */
static inline int ups_cpu_team(const ups_cpu *cpu)
{
    return cpu->device.processors;
}

/* The back end's compiler, and what it means for cache keys. A loaded module is a library. */
void ups_cpu_describe_toolchain(ups_cpu *cpu);
ups_status ups_cpu_compile(ups_device *device, const ups_file *files, size_t file_count,
                           const char *main_file, ups_text *binary);
ups_status ups_cpu_load(ups_device *device, const ups_text *binary, void **loaded);
void ups_cpu_unload(ups_device *device, void *loaded);

#endif
