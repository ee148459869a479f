/* A plan's compiled kernel. */
#ifndef UPS_CUDA_KERNEL_H
#define UPS_CUDA_KERNEL_H

#include "cuda/gpu.h"
#include "runtime/plan.h"

typedef struct ups_kernel {
    ups_module *module;
    CUfunction function;
    size_t threads;
} ups_kernel;

/*
 * Builds the program and fetches the kernel now, so that no run loads
 * code. `shared_bytes` is the most dynamic shared memory that a launch will ask for.
 */
ups_status ups_kernel_load(ups_kernel *kernel, ups_plan_base *plan, ups_program *program,
                           const char *name, size_t threads, size_t shared_bytes);

/* Fetches another kernel of the same program and block size. It needs no destroying. */
ups_status ups_kernel_beside(ups_kernel *kernel, const ups_kernel *loaded, ups_plan_base *plan,
                             const char *name);

/* Lets such a kernel have dynamic shared memory too. */
ups_status ups_kernel_allow_shared(const ups_kernel *kernel, ups_plan_base *plan,
                                   size_t shared_bytes);

void ups_kernel_destroy(ups_kernel *kernel, ups_device *device);

#endif
