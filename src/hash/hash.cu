/*
 * A hash table's kernels: generic/table_steps.h and claims.cuh by a thread for each item, and
 * zones.cuh. To find and to fill, threads work on buckets in shared memory, and four lanes together
 * move each in one access.
 *
 *   UPS_KEY_BYTES, UPS_VALUE_BYTES, UPS_SLOTS
 *   UPS_TILE, UPS_TILE_THREADS, UPS_ZONE, UPS_ZONE_THREADS, UPS_ZONE_BLOCKS   see zones.cuh
 */
#include "definitions"
#include "hash/hash_launch.h"

#define UPS_THREADS UPS_BUCKET_GROUP

#include "cuda/block.cuh"
#include "cuda/count.cuh"
#include "hash/zones.cuh"

#define UPS_HASH_KERNEL(name)                                                                      \
    extern "C" __global__ void __launch_bounds__(UPS_THREADS)                                      \
        name(ups_launch launch, ups_hash_step step)

#define UPS_FORMAT   ups_slots_of(UPS_KEY_BYTES, UPS_VALUE_BYTES)
#define UPS_QUARTERS 4

/* A fifth quarter spreads the lanes' buckets over the banks. */
typedef uint4 ups_staged[UPS_QUARTERS + 1];

UPS_INLINE ups_staged *ups_warps_stage(void)
{
    __shared__ ups_staged stages[UPS_THREADS];
    return stages + threadIdx.x / UPS_WARP * UPS_WARP;
}

UPS_INLINE bool ups_begin_step(ups_launch launch, ups_hash_step *step)
{
    ups_follow_previous_kernel();
    return ups_read_count(launch, &step->count) && !(step->is_guarded && ups_overfills(step));
}

UPS_INLINE size_t ups_first_item(void)
{
    return (size_t)blockIdx.x * UPS_THREADS + threadIdx.x;
}

UPS_INLINE void ups_add_to_tally(const ups_hash_step *step, int mine)
{
    __shared__ uint32_t by_warp[UPS_WARPS];
    if (!step->tally)
        return;
    ups_leave(UPS_FOLD_SUM, by_warp, (uint32_t)mine);
    __syncthreads();
    const int sum = (int)ups_collect(UPS_FOLD_SUM, by_warp, UPS_WARPS);
    if (sum != 0 && threadIdx.x == 0)
        atomicAdd((unsigned long long *)step->tally, (unsigned long long)sum);
}

UPS_HASH_KERNEL(ups_hash_step_kernel)
{
    if (!ups_begin_step(launch, &step))
        return;
    if (step.kind == UPS_HASH_SETTLE) {
        if (threadIdx.x == 0 && ups_settle(&step))
            ups_report(launch.fault, UPS_FAULT_FULL);
        return;
    }
    const size_t items = step.items ? step.items : step.count;
    int tally = 0;
    for (size_t i = ups_first_item(); i < items; i += gridDim.x * UPS_THREADS)
        tally += ups_take_hash_step(UPS_FORMAT, &step, step.kind, i);
    ups_add_to_tally(&step, tally);
}

UPS_HASH_KERNEL(ups_hash_claim_kernel)
{
    if (!ups_begin_step(launch, &step))
        return;
    const size_t end = min(step.first + step.items, step.count);
    int tally = 0;
    for (size_t i = step.first + ups_first_item(); i < end; i += gridDim.x * UPS_THREADS)
        tally += ups_take_claim_step(UPS_FORMAT, &step, i);
    ups_add_to_tally(&step, tally);
}

extern "C" __global__ void __launch_bounds__(UPS_TILE_THREADS, 1)
    ups_hash_tile_kernel(ups_launch launch, ups_hash_step step)
{
    if (!ups_begin_step(launch, &step))
        return;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *step.table.counts = {.pairs = step.count};
    ups_order_tile(UPS_FORMAT, &step);
}

extern "C" __global__ void __launch_bounds__(UPS_ZONE_THREADS, UPS_ZONE_BLOCKS)
    ups_hash_zone_kernel(ups_launch launch, ups_hash_step step)
{
    if (ups_begin_step(launch, &step))
        ups_build_zone(UPS_FORMAT, &step);
}

UPS_INLINE void ups_answer(const ups_hash_step *step, size_t i, ups_slot at)
{
    if (step->values)
        ups_set_word(step->values, i, at.bit ? ups_value_in(UPS_FORMAT, at) : step->missing,
                     UPS_VALUE_BYTES);
    if (step->flags)
        step->flags[i] = at.bit != 0;
    if (step->hides)
        ups_hide(UPS_FORMAT, step, i);
}

UPS_HASH_KERNEL(ups_hash_find_kernel)
{
    if (!ups_begin_step(launch, &step))
        return;
    const uint32_t lane = ups_lane();
    ups_staged *stage = ups_warps_stage();
    for (size_t i = ups_first_item(); i - lane < step.count; i += gridDim.x * UPS_THREADS) {
        const uint64_t code = i < step.count ? ups_given_code(UPS_FORMAT, &step, i) : 0;
        const uint32_t home = ups_home_of(UPS_FORMAT, &step.table, code);
        uint4 quarters[UPS_QUARTERS];
#pragma unroll
        for (int turn = 0; turn < UPS_QUARTERS; turn++) {
            const uint32_t owner = (turn * UPS_WARP + lane) / UPS_QUARTERS;
            const char *bucket = ups_bucket(&step.table, __shfl_sync(UPS_ALL_LANES, home, owner));
            quarters[turn] = ((const uint4 *)bucket)[lane % UPS_QUARTERS];
        }
#pragma unroll
        for (int turn = 0; turn < UPS_QUARTERS; turn++)
            stage[(turn * UPS_WARP + lane) / UPS_QUARTERS][lane % UPS_QUARTERS] = quarters[turn];
        __syncwarp();
        if (i < step.count)
            ups_answer(&step, i, ups_seek_from(UPS_FORMAT, &step.table, code, (char *)stage[lane]));
        __syncwarp();
    }
}

/* Asks for the start of a group's items at once, which the lanes would reach one after another. */
UPS_INLINE void ups_prefetch_group(const void *items, size_t size, size_t first, size_t end)
{
    const size_t at = first + threadIdx.x * (32 / size);
    if (at < end)
        ups_prefetch((const char *)items + at * size);
}

UPS_HASH_KERNEL(ups_hash_fill_kernel)
{
    if (!ups_begin_step(launch, &step))
        return;
    const uint32_t lane = ups_lane();
    ups_staged *stage = ups_warps_stage();
    int tally = 0;
    for (size_t index = ups_first_item(); index < step.items; index += gridDim.x * UPS_THREADS) {
        const uint64_t *bounds = step.table.bounds + index / UPS_BUCKET_GROUP;
        ups_prefetch_group(step.codes, UPS_KEY_BYTES, bounds[0], bounds[1]);
        ups_prefetch_group(step.values, UPS_VALUE_BYTES, bounds[0], bounds[1]);
        size_t at = ups_first_for(UPS_FORMAT, &step, index, bounds[0], bounds[1]);
#pragma unroll
        for (int quarter = 0; quarter < UPS_QUARTERS; quarter++)
            stage[lane][quarter] = uint4{};
        tally += ups_fill_bucket(UPS_FORMAT, &step, (char *)stage[lane], (uint32_t)index, &at);
        __syncwarp();
        uint4 *group = (uint4 *)ups_bucket(&step.table, (uint32_t)index - lane);
#pragma unroll
        for (int turn = 0; turn < UPS_QUARTERS; turn++) {
            const uint32_t quarter = turn * UPS_WARP + lane;
            group[quarter] = stage[quarter / UPS_QUARTERS][lane % UPS_QUARTERS];
        }
        __syncwarp();
    }
    ups_add_to_tally(&step, tally);
}
