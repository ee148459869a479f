/*
 * Segmented scans, and reductions by flags or keys, on a GPU. They need all that comes before a
 * slice to write it, so this is the scan's pipeline (tiles.cuh), with partial results that count
 * the cuts and forget the items before the last.
 */
#include "segmented/walk.cuh"

#include "cuda/tiles.cuh"

/* What a thread keeps from totalling a tile to finishing it. */
typedef struct ups_note {
    ups_run run;
    ups_partial leading;
} ups_note;

struct ups_job {
    ups_work work;
    ups_note notes[UPS_DELAY + 1];
};

UPS_INLINE uint64_t ups_slice_index(const ups_work *work, uint32_t tile)
{
    return (uint64_t)ups_in_order(tile, work->extent.tiles) * UPS_WARPS +
           ups_in_order(work->warp, UPS_WARPS);
}

/* A scan also starts afresh where no offset says so. */
UPS_INLINE ups_partial ups_or_start(const ups_work *work, uint32_t tile, ups_partial before)
{
    return !UPS_REDUCES && tile == 0 && threadIdx.x == 0 ? work->operands.fresh : before;
}

UPS_INLINE void ups_fetch_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_work *work = &job->work;
    const uint64_t index = ups_slice_index(work, tile);
    if (UPS_BY == UPS_BY_OFFSETS) {
        const uint64_t edge = index + ups_lane() / 16;
        const uint64_t cuts = work->own.surveyors > 0
                                  ? work->own.cuts_before[edge]
                                  : ups_search_cuts(&work->own, work->extent, edge, 4);
        ups_bound_slice(work, index, nth, cuts, __shfl_sync(UPS_ALL_LANES, cuts, 16));
    }
    ups_fetch_steps(work, ups_slice_at(work, index, nth), nth);
}

UPS_INLINE ups_partial ups_total_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_work *work = &job->work;
    const ups_slice slice = ups_slice_at(work, ups_slice_index(work, tile), nth);
    ups_note note = {ups_find_run(work, slice, nth)};
    const ups_partial sum = ups_walk(work, slice, note.run, ups_or_start(work, tile, ups_none()),
                                     &note.leading, UPS_REDUCES);
    /* An index that is not a constant would move the notes out of registers. */
#pragma unroll
    for (uint32_t i = 0; i <= UPS_DELAY; i++)
        if (ups_opaque(i) == nth % (UPS_DELAY + 1))
            job->notes[i] = note;
    return sum;
}

UPS_INLINE void ups_finish_reduce(const ups_work *work, ups_slice slice, ups_note note,
                                  ups_partial before)
{
    const ups_segments_launch *own = &work->own;
    const uint64_t room = work->extent.segments;
    const uint64_t first = before.cuts - note.run.cuts_before;
    const uint32_t cuts = ups_complete_outcomes(
        work, slice, note.run, ups_then(before, note.leading, &work->operands.params));
    const bool has_last_cut = slice.steps > slice.items;
    const ups_mark *keys = (const ups_mark *)ups_part_of(slice, UPS_INPUTS);
    const ups_ending ending = ups_cuts_with_results(work, first, cuts);
    const uint32_t with_keys =
        UPS_BY == UPS_BY_KEYS && own->keys
            ? ups_cuts_with_results(work, first + 1, cuts - has_last_cut).high
            : 0;
#pragma unroll 1
    for (uint32_t i = ups_lane(); i < ending.high; i += 2 * UPS_WARP) {
#pragma unroll
        for (uint32_t row = 0; row < 2; row++) {
            const uint32_t at = i + row * UPS_WARP;
            if (at >= ending.low && at < ending.high)
                ups_write_outcome(&own->common, first - 1 + at,
                                  ((const ups_outcome *)slice.room->bytes)[at]);
            if (at < with_keys)
                ((ups_mark *)own->keys + first)[at] = keys[at];
        }
    }
    const uint64_t found = first + cuts - 1;
    if (has_last_cut && ups_lane() == 0) {
        if (found <= room)
            UPS_DELIVER(own->found, uint64_t, found);
        else
            ups_report(work->launch.fault, UPS_FAULT_ROOM);
    }
}

UPS_INLINE void ups_finish_tile(ups_job *job, uint32_t tile, uint32_t nth, ups_partial before)
{
    const ups_work *work = &job->work;
    const ups_slice slice = ups_slice_at(work, ups_slice_index(work, tile), nth);
    ups_note note = job->notes[0];
#pragma unroll
    for (uint32_t i = 1; i <= UPS_DELAY; i++)
        if (ups_opaque(i) == nth % (UPS_DELAY + 1))
            note = job->notes[i];
    if (UPS_REDUCES) {
        ups_finish_reduce(work, slice, note, before);
    } else {
        ups_walk(work, slice, note.run, ups_or_start(work, tile, before), &note.leading, true);
        ups_write_scanned(work, slice);
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_segments_kernel(ups_launch launch, ups_segments_launch own, ups_out initial,
                        ups_params params)
{
    ups_job job;
    if (!ups_begin_work(&job.work, launch, own, initial, params))
        return;
    if (UPS_BY != UPS_BY_OFFSETS || own.surveyors == 0 || !ups_survey_failed(&own))
        ups_run_tiles(&job, launch.exchange, job.work.extent.tiles, own.one_each,
                      &job.work.operands.params);
    else if (blockIdx.x == 0 && threadIdx.x == 0)
        ups_report(launch.fault, UPS_FAULT_OFFSETS);
}
