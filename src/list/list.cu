/*
 * List ranking's kernel: generic/list_steps.h. A thread that ends one walk starts its next in the
 * same loop, so no lane waits for the longest walk of its warp.
 *
 *   UPS_WORD_BYTES, UPS_THREADS
 */
#include "definitions"

#include "cuda/count.cuh"
#include "generic/list_steps.h"

UPS_INLINE void ups_walk_from(const ups_list_step *step, size_t block, size_t stride)
{
    const uint64_t head = ups_head_of_level(step, UPS_WORD_BYTES);
    ups_walker walker = ups_start_walk(step, head, block);
    while (walker.block < step->items)
        if (!ups_walk_on(step, head, &walker, UPS_WORD_BYTES))
            walker = ups_start_walk(step, head, walker.block + stride);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_list_rank_kernel(ups_launch launch, ups_list_step step)
{
    ups_follow_previous_kernel();
    const size_t first = (size_t)blockIdx.x * UPS_THREADS + threadIdx.x;
    const size_t stride = (size_t)gridDim.x * UPS_THREADS;
    if (step.kind == UPS_LIST_WALK) {
        ups_walk_from(&step, first, stride);
    } else if (step.kind == UPS_LIST_PACK) {
        for (size_t i = first; i < step.items; i += stride)
            ups_pack_node(&step, i, UPS_WORD_BYTES);
    } else if (*step.ranked) {
        for (size_t i = first; i < step.items; i += stride)
            ups_rank_node(&step, step.kind, i, UPS_WORD_BYTES);
    } else if (step.kind == UPS_LIST_FINISH && first == 0) {
        ups_report(launch.fault, UPS_FAULT_LINKS);
    }
}
