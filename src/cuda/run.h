/*
 * One call of a GPU plan, in steps: begin, bind the arguments, claim scratch, launch, finish.
 * Everything that can refuse the call comes before the launch. A kernel whose blocks exchange
 * nothing, and send nothing to the host, needs neither the claim nor the finish.
 */
#ifndef UPS_CUDA_RUN_H
#define UPS_CUDA_RUN_H

#include "cuda/kernel.h"
#include "cuda/scratch.h"
#include "runtime/operator.h"

typedef struct ups_run {
    ups_entry entry;
    const ups_gpu *gpu;
    ups_plan_base *plan;
    ups_scratch *scratch;
    bool holds_lanes;
    CUstream stream;
    uint64_t capture;
    ups_lane *lane;

    size_t extra_items; /* What counts toward the capacity besides the items, such as segments. */
    const ups_allocator *lender;
    void *borrowed;

    /* Results that the host waits for. They lie in the mailbox one after the other. */
    struct {
        void *to;
        size_t bytes;
    } awaited[2];
    size_t awaited_count, awaited_words;

    /* The kernel's arguments, from ups_run_operands and ups_run_claim. */
    ups_launch launch;
    const void *initial, *params;
} ups_run;

/* Declares a run that is released on every way out of the function. */
#define UPS_RUN(name) UPS_UNTIL_RETURN(ups_run_release) ups_run name = {0}
void ups_run_release(ups_run *run);

ups_status ups_run_begin(ups_run *run, ups_plan_base *plan, ups_scratch *scratch, CUstream stream);

/* Sets `*at` if the optional scalar is on the device, and `*value` if it is on the host. */
ups_status ups_run_scalar(const ups_run *run, const char *name, const void *scalar, const void **at,
                          const void **value);

ups_status ups_run_count(ups_run *run, size_t count, const uint64_t *count_at);

/* Binds the input, its count, the initial value and the parameters. */
ups_status ups_run_operands(ups_run *run, const ups_operator *op, const ups_call *call);

/* Checks an array that the kernel will touch, unless it is absent or the count is 0. */
ups_status ups_run_array(const ups_run *run, const char *name, const void *array);

/* Binds an optional result on the host or the device. */
ups_status ups_run_result(ups_run *run, const char *name, void *to, size_t bytes, ups_sink *sink);

ups_status ups_run_claim(ups_run *run, const ups_workspace *workspace);

/* Launches `kernel(ups_launch, own, initial, params)`, which may lack the last two. */
ups_status ups_run_launch(ups_run *run, const ups_kernel *kernel, size_t blocks,
                          size_t shared_bytes, const void *own);

/* Waits for the results that go to the host, if any do. */
ups_status ups_run_finish(ups_run *run);

#endif
