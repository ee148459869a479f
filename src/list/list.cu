/*
 * List ranking's kernel: generic/list_steps.h. A thread that ends one walk starts its next in the
 * same loop, so no lane waits for the longest walk of its warp. The top level is ranked by pointer
 * jumping, which takes fewer steps than more levels would.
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

/* Threads jump from each other's nodes as they change, so those are read and written whole. */
UPS_INLINE ups_list_node ups_peek_node(const void *nodes, size_t i)
{
    ups_list_node node;
    if (UPS_WORD_BYTES == 8) {
        ups_load_cell((const ups_list_node *)nodes + i, &node.link, &node.weight);
        return node;
    }
    const uint64_t both = ((const volatile uint64_t *)nodes)[i];
    return ups_node_at(&both, 0, UPS_WORD_BYTES);
}

UPS_INLINE void ups_post_node(void *nodes, size_t i, ups_list_node node)
{
    if (UPS_WORD_BYTES == 8)
        ups_store_cell((ups_list_node *)nodes + i, node.link, node.weight);
    else
        ((volatile uint64_t *)nodes)[i] = node.link | node.weight << 32;
}

/* A node's weight is always that of the way to its link, so no thread waits for another. */
UPS_INLINE void ups_jump(const ups_list_step *step, size_t i)
{
    ups_list_node way = ups_peek_node(step->nodes, i);
    for (int jumps = 0; jumps < UPS_MOST_JUMPS && way.link < step->count; jumps++) {
        const ups_list_node ahead = ups_peek_node(step->nodes, way.link);
        way.weight += ahead.weight;
        way.link = way.weight <= step->length ? ahead.link : UPS_BROKEN(UPS_WORD_BYTES);
        ups_post_node(step->nodes, i, way);
    }
}

/* Leaves what one walker from the head would. */
UPS_INLINE void ups_land(const ups_list_step *step, size_t i)
{
    const ups_list_node way = ups_node_at(step->nodes, i, UPS_WORD_BYTES);
    ups_set_node(step->nodes, i, UPS_VISITED(UPS_WORD_BYTES), step->length - way.weight,
                 UPS_WORD_BYTES);
    if (i == ups_head_of_level(step, UPS_WORD_BYTES))
        ups_end_walk(step, {0, 0, way.weight}, way.link, UPS_WORD_BYTES);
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
    } else if (step.kind == UPS_LIST_JUMP) {
        for (size_t i = first; i < step.items; i += stride)
            ups_jump(&step, i);
    } else if (step.kind == UPS_LIST_LAND) {
        for (size_t i = first; i < step.items; i += stride)
            ups_land(&step, i);
    } else if (*step.ranked) {
        for (size_t i = first; i < step.items; i += stride)
            ups_rank_node(&step, step.kind, i, UPS_WORD_BYTES);
    } else if (step.kind == UPS_LIST_FINISH && first == 0) {
        ups_report(launch.fault, UPS_FAULT_LINKS);
    }
}
