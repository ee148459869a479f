/* A plan's compiled kernel, and the shapes that it moves memory in. */
#ifndef UPS_CUDA_KERNEL_H
#define UPS_CUDA_KERNEL_H

#include "cuda/gpu.h"
#include "runtime/operator.h"

typedef struct ups_kernel {
    ups_module *module;
    CUfunction function;
    size_t threads;
} ups_kernel;

/*
 * Builds the program with UPS_THREADS defined, and fetches the kernel now, so that no run loads
 * code. `shared_bytes` is the most dynamic shared memory that a launch will ask for.
 */
ups_status ups_kernel_load(ups_kernel *kernel, ups_plan_base *plan, ups_program *program,
                           const char *name, size_t threads, size_t shared_bytes);
void ups_kernel_destroy(ups_kernel *kernel, ups_device *device);

/* How many items of this size a thread moves at once: enough to fill 16-byte words, if few do. */
size_t ups_group_items(size_t item_size);

/* The scratch that one partial result takes; see exchange.cuh. */
size_t ups_node_bytes(const ups_operator *op);

/* A number from a chip table. In a build for tuning, UPSWEEP_<name> overrides it. */
size_t ups_dial(const char *name, size_t value);

#endif
