/* The histogram's plan on a GPU, which either counts or weighs. */
#ifndef UPS_HISTOGRAM_HISTOGRAM_CUDA_H
#define UPS_HISTOGRAM_HISTOGRAM_CUDA_H

#include "cuda/run.h"
#include "histogram/histogram.h"
#include "histogram/histogram_launch.h"
#include "runtime/numbers.h"

#define UPS_HISTOGRAM_THREADS 1024

typedef struct ups_cuda_histogram {
    ups_histogram_plan histogram;
    ups_kernel clear, scale, add, round; /* Counting needs only `clear` and `add`. */
    ups_scratch scratch;
    ups_histogram_launch counting;
    ups_weights_launch weighing;
    size_t words, limbs; /* Of a sum of weights, in the scratch and in shared memory. */
    const void *swept;   /* A lane's cells that its latest run leaves zeroed. */
    bool caches, scales;
    void *thresholds;
    size_t shared_bytes; /* For counting. */
} ups_cuda_histogram;

/* The copies of a table that fit in `room` bytes: a power of two, up to one for each lane. */
static inline size_t ups_copies_in(size_t room, size_t table_bytes)
{
    size_t copies = UPS_WARP;
    while (copies > 1 && copies * table_bytes > room)
        copies /= 2;
    return copies;
}

/* Defines `name` as the function that reads a 16-bit float, or as nothing for other types. */
void ups_histogram_define_reader(ups_program *program, const char *name, ups_type type);

/* Adds the parameters of bins.cuh to the program, and loads one of its kernels. */
ups_status ups_histogram_load(ups_kernel *kernel, ups_cuda_histogram *plan, ups_program *program,
                              const char *name);

ups_status ups_weights_init(ups_cuda_histogram *plan, size_t capacity);
size_t ups_weights_workspace_size(const ups_plan_base *base, size_t count);
/* The rest of a run that has its count, its samples and its output checked. */
ups_status ups_weights_launch_all(ups_cuda_histogram *plan, ups_run *run,
                                  const ups_histogram_args *args);

#endif
