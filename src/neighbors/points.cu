/*
 * A point set's kernels: generic/point_steps.h by a thread for each item, and generic/hunt.h by a
 * warp for each share of the queries.
 *
 *   UPS_REAL_T, UPS_REAL_BYTES, UPS_DIMENSIONS
 *   UPS_SPACE, UPS_IS_TEXT     the ups_space's initialiser, and whether the user's text measures
 *   UPS_THREADS, UPS_BLOCKS    threads in a block, and blocks that a multiprocessor should hold
 *   UPS_SHORTLIST_BYTES        in shared memory, before each warp's list
 */
#include "definitions"

#include "cuda/count.cuh"
#include "neighbors/refine.cuh"

#include "generic/hunt.h"
#if UPS_SHORTLIST_BYTES > 0
#include "neighbors/crowd.cuh"
#endif

#define UPS_QUEST_KERNEL(name)                                                                     \
    extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)                          \
        name(ups_launch launch, const __grid_constant__ ups_quest own)

static constexpr ups_space ups_the_space = UPS_SPACE;

extern "C" __global__ void __launch_bounds__(UPS_THREADS, 1024 / UPS_THREADS)
    ups_step_kernel(ups_launch launch, const __grid_constant__ ups_step own)
{
    ups_follow_previous_kernel();
    const uint32_t item = own.first + blockIdx.x * UPS_THREADS + threadIdx.x;
    if (item >= own.end)
        return;
    const ups_fault fault = ups_take_step(&ups_the_space, &own, own.kind, item);
    if (fault)
        ups_report(launch.fault, fault);
}

extern "C" __global__ void __launch_bounds__((1 << UPS_MOST_REFINED) / UPS_REFINED_EACH)
    ups_refine_kernel(ups_launch, const __grid_constant__ ups_step own)
{
    ups_follow_previous_kernel();
    if (ups_the_space.is_indexed)
        ups_refine(&ups_the_space, &own);
}

/* Lists that are too long for shared memory lie in the quest's scratch. */
UPS_INLINE void ups_hunt_all(uint64_t *fault, const ups_quest *quest, ups_aim aim, bool is_far)
{
    ups_follow_previous_kernel();
    const uint32_t warp = ups_uniform_warp();
    const uint32_t hunter = blockIdx.x * UPS_WARPS + warp;
    const uint32_t list_bytes = is_far ? 0 : quest->list_room * sizeof(ups_match);
    char *mine = ups_shared_memory + warp * (UPS_SHORTLIST_BYTES + list_bytes);
    ups_hunt hunt = {&ups_the_space, quest};
    /* Through a shuffle too, or the compiler would work it out again for every leaf. */
    hunt.list.lanes_after = __shfl_xor_sync(UPS_ALL_LANES, UPS_LANE, UPS_WARP - 1);
    hunt.shortlist = is_far ? NULL : (ups_shortlist *)mine;
    hunt.list.matches = is_far ? (ups_match *)quest->lists + (size_t)hunter * quest->list_room
                               : (ups_match *)(mine + UPS_SHORTLIST_BYTES);

    const uint64_t stride = (uint64_t)gridDim.x * UPS_WARPS * quest->share;
    for (uint64_t first = (uint64_t)hunter * quest->share; first < quest->count; first += stride) {
        const uint32_t end = min((uint32_t)first + quest->share, quest->count);
        ups_fault found = UPS_FAULT_NONE;
#if UPS_SHORTLIST_BYTES > 0
        if (aim == UPS_AIM_NEAREST || !quest->has_crowds ||
            !ups_answer_crowd(&hunt, aim, first, end - first))
#endif
            found = ups_hunt_share(&hunt, aim, (uint32_t)first, end);
        if (found && UPS_LANE == 0)
            ups_report(fault, found);
    }
}

UPS_QUEST_KERNEL(ups_nearest_kernel)
{
    ups_hunt_all(launch.fault, &own, UPS_AIM_NEAREST, false);
}

UPS_QUEST_KERNEL(ups_far_nearest_kernel)
{
    ups_hunt_all(launch.fault, &own, UPS_AIM_NEAREST, true);
}

UPS_QUEST_KERNEL(ups_count_kernel)
{
    ups_hunt_all(launch.fault, &own, UPS_AIM_COUNT, false);
}

UPS_QUEST_KERNEL(ups_list_kernel)
{
    ups_hunt_all(launch.fault, &own, UPS_AIM_LIST, false);
}

/* A block takes a stretch of the points for a share of the queries. */
UPS_QUEST_KERNEL(ups_distances_kernel)
{
    ups_follow_previous_kernel();
    const uint32_t stretches = (own.limit + UPS_THREADS - 1) / UPS_THREADS;
    const uint32_t id = blockIdx.x % stretches * UPS_THREADS + threadIdx.x;
    const uint32_t first = blockIdx.x / stretches * own.share;
    if (id >= own.limit)
        return;
    ups_hunt hunt = {&ups_the_space, &own};
    for (uint32_t index = first; index < min(first + own.share, own.count); index++) {
        hunt.query = ups_query_of(&hunt, index);
        const ups_real measure = ups_measure_point(&hunt, ups_point(hunt.space, &own.tree, id), 1);
        ups_write_match(&own, index * own.pitch + id, ups_match_of(measure, id),
                        hunt.space->is_rooted);
    }
}
