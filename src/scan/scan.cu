/*
 * The scan on a GPU: one launch, one read and one write of each item.
 *
 * Each warp takes a slice of its block's tile, and each thread a run of that slice. The slice waits
 * in shared memory while its threads total their runs, learn what comes before them (tiles.cuh),
 * and scan their runs from there.
 *
 *   UPS_EXCLUSIVE, UPS_REVERSE
 *   UPS_IN_ROOMS, UPS_OUT_ROOMS  slices that a warp has room for. Without rooms of their own,
 *                                outputs take the place of their inputs.
 */
#define UPS_KEEPS_LANE

#include "cuda/arguments.cuh"
#include "cuda/stretch.cuh"
#include "cuda/tiles.cuh"
#include "scan/scan_launch.h"

struct ups_job {
    ups_launch launch;
    ups_scan_launch scan;
    ups_params params;
    ups_out initial;
    uint64_t count;
    uint32_t tiles, warp;
    uint64_t *arrivals;
};

UPS_INLINE ups_stretch ups_slice_of(const ups_job *job, uint32_t tile, uint32_t nth)
{
    const uint32_t groups = job->scan.shape.groups;
    const uint32_t index =
        ups_in_order(tile, job->tiles) * UPS_WARPS + ups_in_order(job->warp, UPS_WARPS);
    ups_stretch slice =
        ups_slice_at(job->count, groups, index, nth % UPS_IN_ROOMS * UPS_WARPS + job->warp);
#if UPS_OUT_ROOMS > 0
    const uint32_t in_rooms = (job->scan.shape.one_each ? 1 : UPS_IN_ROOMS) * UPS_WARPS;
    const uint32_t out_room = nth % UPS_OUT_ROOMS * UPS_WARPS + job->warp;
    slice.out = (ups_out *)(ups_shared_memory + in_rooms * ups_room_bytes(groups, sizeof(ups_in)) +
                            out_room * ups_room_bytes(groups, sizeof(ups_out)));
#endif
    return slice;
}

/* Moves the carry past one item, and gives that item's output. */
UPS_INLINE ups_out ups_step(ups_partial *carry, ups_in item, uint64_t index,
                            const ups_params *params)
{
    const ups_acc before = carry->total;
    *carry = ups_then(*carry, ups_some(ups_lift(item, item, index, params)), params);
    return ups_finish(UPS_EXCLUSIVE ? before.value : carry->total.value);
}

/* Scans the items that do not fill a group; only the array's last run has any. */
UPS_INLINE void ups_scan_rest(ups_stretch run, ups_partial *carry, const ups_params *params)
{
    const uint32_t rest = run.count % UPS_GROUP;
#pragma unroll 1
    for (uint32_t done = 0; done < rest; done++) {
        const uint32_t i = run.count - rest + ups_in_order(done, rest);
        run.out[i] = ups_step(carry, run.in[i], run.first + i, params);
    }
}

/* Returns the carry out of the run. */
UPS_INLINE ups_partial ups_scan_run(ups_stretch run, ups_partial carry, const ups_params *params)
{
    const uint32_t groups = run.count / UPS_GROUP;
    const ups_in_group *inputs = (const ups_in_group *)run.in;
    if (UPS_REVERSE)
        ups_scan_rest(run, &carry, params);
    ups_packed_group next = ups_load_group(inputs + ups_in_order(0, max(groups, 1U)));
#pragma unroll 1
    for (uint32_t done = 0; done < groups; done++) {
        const uint32_t g = ups_in_order(done, groups);
        const ups_in_group in = ups_unpack(next);
        next = ups_load_group(inputs + ups_in_order(min(done + 1, groups - 1), groups));
        ups_out_group out;
#pragma unroll
        for (uint32_t k = 0; k < UPS_GROUP; k++) {
            const uint32_t i = ups_in_order(k, UPS_GROUP);
            out.items[i] = ups_step(&carry, in.items[i], run.first + g * UPS_GROUP + i, params);
        }
        ups_store_group((ups_out_group *)run.out + g, out);
    }
    if (!UPS_REVERSE)
        ups_scan_rest(run, &carry, params);
    return carry;
}

/* Whether this thread's run comes right after the initial value. */
UPS_INLINE bool ups_starts(const ups_job *job, uint32_t tile)
{
    return tile == 0 && threadIdx.x == 0 &&
           (UPS_EXCLUSIVE || job->launch.start == UPS_START_INITIAL);
}

UPS_INLINE ups_acc ups_start_of(const ups_job *job)
{
    return job->scan.carry ? *(const ups_acc *)job->scan.carry : ups_resume(job->initial);
}

UPS_INLINE ups_stretch ups_own_run(const ups_job *job, ups_stretch slice)
{
    return ups_renumber(ups_run_of(slice, job->scan.shape.groups), job->scan.first_index);
}

UPS_INLINE void ups_fetch_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_stretch slice = ups_slice_of(job, tile, nth);
    uint64_t *arrival = &job->arrivals[nth % UPS_IN_ROOMS];
    ups_fetch_items(slice.in, slice, job->launch.in, job->count, arrival);
    ups_end_fetches(arrival);
    /* Only the first tile reads the initial value, so the total may take its place. */
    if (tile == 0 && job->launch.initial_at)
        job->initial = *(const ups_out *)job->launch.initial_at;
}

UPS_INLINE ups_partial ups_total_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_stretch slice = ups_slice_of(job, tile, nth);
    ups_await_fetches(&job->arrivals[nth % UPS_IN_ROOMS], nth / UPS_IN_ROOMS);
    ups_settle_items(slice.in, slice, job->launch.in);
    const ups_partial sum = ups_fold_run(ups_own_run(job, slice), &job->params);
    return ups_starts(job, tile) ? ups_then(ups_some(ups_start_of(job)), sum, &job->params) : sum;
}

UPS_INLINE void ups_deliver_total(const ups_job *job, ups_partial all)
{
    const ups_sink sink = job->scan.total;
    const ups_out total = job->count > 0 ? ups_finish(all.total.value) : job->initial;
    if (job->count > 0 || job->launch.start != UPS_START_NONE)
        UPS_DELIVER(sink, ups_out, total);
    else if (sink.memory || sink.mailbox)
        ups_report(job->launch.fault, UPS_FAULT_EMPTY);
}

UPS_INLINE void ups_finish_tile(ups_job *job, uint32_t tile, uint32_t nth, ups_partial before)
{
    const ups_stretch slice = ups_slice_of(job, tile, nth);
    if (ups_starts(job, tile))
        before = ups_some(ups_start_of(job));
    const ups_partial through = ups_scan_run(ups_own_run(job, slice), before, &job->params);
    ups_store_slice((ups_out *)job->scan.out + slice.first, (const char *)slice.out,
                    slice.count * sizeof(ups_out), UPS_OUT_ALIGNMENT);
    if (tile == job->tiles - 1 && threadIdx.x == UPS_THREADS - 1)
        ups_deliver_total(job, through);
    ups_end_stores();
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_scan_kernel(ups_launch launch, ups_scan_launch scan, ups_out initial, ups_params given)
{
    __shared__ uint64_t arrivals[UPS_WARPS][UPS_IN_ROOMS];
    ups_job job;
    job.launch = launch;
    job.scan = scan;
    job.initial = initial;
    job.warp = ups_uniform_warp();
    job.arrivals = arrivals[job.warp];
    ups_init_arrivals(job.arrivals, UPS_IN_ROOMS);

    ups_follow_previous_kernel();
    if (!ups_read_count(launch, &job.count))
        return;
    job.params = ups_read_params(launch, given);
    job.tiles = ups_count_tiles(scan.shape, job.count);
    ups_run_tiles(&job, launch.exchange, job.tiles, scan.shape.one_each, &job.params);
    ups_await_stores();
}
