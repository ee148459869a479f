/*
 * Scans and reductions of segments on a GPU. It is the scan's pipeline (tiles.cuh) over steps, with
 * partial results that forget what came before a cut. A thread walks its run with a mask of its
 * cuts, and no branch depends on a segment's length.
 *
 * A scan walks twice: for its total, and again when it knows what comes before it. A reduction
 * walks once, and leaves a result at each cut; only a run's first one lacks what came before.
 * Outputs take the place of the inputs in the room, and leave it in whole lines.
 *
 *   UPS_IN_ROOMS  slices that a warp has room for
 */
#include "segmented/steps.cuh"

#include "cuda/tiles.cuh"

/* What a thread keeps from totalling a tile to finishing it. */
typedef struct ups_note {
    ups_run run;
    ups_partial leading; /* Its items before its first cut. */
} ups_note;

struct ups_job {
    ups_launch launch;
    ups_segments_launch own;
    ups_operands operands;
    ups_extent extent;
    uint32_t warp;
    uint64_t *arrivals;
    ups_note notes[UPS_DELAY + 1];
};

UPS_INLINE uint64_t ups_slice_index(const ups_job *job, uint32_t tile)
{
    return (uint64_t)ups_in_order(tile, job->extent.tiles) * UPS_WARPS +
           ups_in_order(job->warp, UPS_WARPS);
}

UPS_INLINE ups_room *ups_room_of(const ups_job *job, uint32_t nth)
{
    return (ups_room *)ups_shared_memory + nth % UPS_IN_ROOMS * UPS_WARPS + job->warp;
}

UPS_INLINE ups_slice ups_slice_of(const ups_job *job, uint32_t tile, uint32_t nth)
{
    return ups_slice_at(job->extent, ups_slice_index(job, tile), ups_room_of(job, nth));
}

/* The result of the segment that ends below the slice's item `at`. */
UPS_INLINE ups_outcome ups_end_segment(const ups_job *job, ups_slice slice, ups_partial sum,
                                       uint32_t at)
{
#if UPS_CUT_WORDS > 1
    return ups_outcome_of(&job->operands, sum, sum.start, slice.first + min(at, slice.items));
#else
    return ups_outcome_of(&job->operands, sum, 0, 0);
#endif
}

UPS_INLINE ups_partial ups_begin_segment(const ups_job *job, ups_slice slice, uint32_t at)
{
    ups_partial sum = job->operands.fresh;
#if UPS_CUT_WORDS > 1
    sum.start = slice.first + min(at, slice.items);
#endif
    return sum;
}

/* With offsets a cut is a step of its own. */
UPS_INLINE bool ups_has_place(ups_run run, uint32_t k)
{
    return UPS_BY != UPS_BY_OFFSETS || !(run.cuts >> k & 1);
}

/* A built-in operator may take in whatever lies past the last item, since only cuts follow. */
UPS_INLINE bool ups_has_item(ups_run run, uint32_t k)
{
    return UPS_BY == UPS_BY_OFFSETS || !(UPS_FLAGGED || UPS_HAS_TRANSFORM) || k < run.items;
}

/* Returns the carry out of the run. The whole warp takes part. */
UPS_INLINE ups_partial ups_walk(const ups_job *job, ups_slice slice, ups_note *note,
                                ups_partial carry, bool writes)
{
    const ups_params *params = &job->operands.params;
    const ups_run run = note->run;
    const ups_in *in = ups_items_of(&job->own, slice, 0, job->launch.in) + run.items_before;
    const ups_in *other =
        ups_items_of(&job->own, slice, 1, job->own.common.other) + run.items_before;
    ups_in items[UPS_RUN];
    ups_in others[UPS_RUN];
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; k++) {
        items[k] = *in;
        others[k] = UPS_INPUTS == 2 ? *other : *in;
        if (ups_has_place(run, k))
            in++, other++;
    }
    if (writes)
        __syncwarp();

    const uint32_t places = UPS_RUN - (UPS_BY == UPS_BY_OFFSETS ? __popc(run.cuts) : 0);
    const uint32_t first_cut = run.cuts & -run.cuts;
    uint32_t at = run.items_before + (UPS_REVERSE ? places - 1 : 0);
    ups_out *out = (ups_out *)slice.room->bytes + at;
    ups_outcome *outcome = (ups_outcome *)slice.room->bytes + run.cuts_before;
#pragma unroll
    for (uint32_t done = 0; done < UPS_RUN; done++) {
        const uint32_t k = ups_in_order(done, UPS_RUN);
        const bool cuts = run.cuts >> k & 1;
        const ups_partial fresh = ups_begin_segment(job, slice, at);
        if (UPS_REDUCES && first_cut >> k & 1)
            note->leading = carry;
        if (UPS_REDUCES && cuts)
            *outcome++ = ups_end_segment(job, slice, carry, at);
        if (UPS_BY != UPS_BY_OFFSETS && !UPS_REVERSE && cuts)
            carry = fresh;
        if (ups_has_place(run, k)) {
            const ups_acc before = carry.total;
            if (ups_has_item(run, k))
                carry = ups_then(carry,
                                 ups_some(ups_lift(items[k], others[k], slice.first + at, params)),
                                 params);
            if (!UPS_REDUCES && writes)
                *out = ups_finish(UPS_EXCLUSIVE ? before.value : carry.total.value);
            at += UPS_REVERSE ? -1 : 1;
            out += UPS_REVERSE ? -1 : 1;
        } else {
            carry = fresh;
        }
        if (UPS_BY != UPS_BY_OFFSETS && UPS_REVERSE && cuts)
            carry = fresh;
    }
    carry.cuts = __popc(run.cuts);
    return carry;
}

/* A scan also starts afresh where no offset says so. */
UPS_INLINE ups_partial ups_or_start(const ups_job *job, uint32_t tile, ups_partial before)
{
    return !UPS_REDUCES && tile == 0 && threadIdx.x == 0 ? job->operands.fresh : before;
}

UPS_INLINE void ups_fetch_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_segments_launch *own = &job->own;
    if (UPS_BY == UPS_BY_OFFSETS) {
        ups_room *room = ups_room_of(job, nth);
        if (ups_lane() < 2)
            *(ups_lane() == 0 ? &room->first_cut : &room->end_cut) =
                own->cuts_before[ups_slice_index(job, tile) + ups_lane()];
        __syncwarp();
    }
    const ups_slice slice = ups_slice_of(job, tile, nth);
    uint64_t *arrival = &job->arrivals[nth % UPS_IN_ROOMS];
    ups_fetch_part(own, slice, 0, job->launch.in, job->extent.items, arrival);
    if (UPS_INPUTS == 2)
        ups_fetch_part(own, slice, 1, own->common.other, job->extent.items, arrival);
    if (UPS_BY != UPS_BY_ROWS) {
        const ups_mark *marks = (const ups_mark *)own->marks;
        const uint64_t count =
            UPS_BY == UPS_BY_OFFSETS ? job->extent.segments + 1 : job->extent.items;
        ups_fetch_slice(ups_part_of(slice, UPS_INPUTS), marks + slice.first_mark,
                        slice.marks * sizeof *marks, marks + count, arrival);
    }
    ups_end_fetches(arrival);
}

UPS_INLINE ups_partial ups_total_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_slice slice = ups_slice_of(job, tile, nth);
    ups_await_fetches(&job->arrivals[nth % UPS_IN_ROOMS], nth / UPS_IN_ROOMS);
    ups_note note = {ups_find_run(&job->own, slice)};
    const ups_partial sum =
        ups_walk(job, slice, &note, ups_or_start(job, tile, ups_none()), UPS_REDUCES);
    /* An index that is not a constant would move the notes out of registers. */
#pragma unroll
    for (uint32_t i = 0; i <= UPS_DELAY; i++)
        if (ups_opaque(i) == nth % (UPS_DELAY + 1))
            job->notes[i] = note;
    return sum;
}

UPS_INLINE void ups_finish_scan(const ups_job *job, ups_slice slice, ups_note note,
                                ups_partial before)
{
    const ups_segments_launch *own = &job->own;
    ups_walk(job, slice, &note, before, true);
    ups_end_room_writes();
    const ups_out *scanned = (const ups_out *)slice.room->bytes + ups_lane();
    ups_out *out = (ups_out *)own->common.out;
    const uint64_t first = slice.first + ups_lane();
    if (ups_is_pitched(own, own->common.out_pitch)) {
#pragma unroll 2
        for (uint32_t i = 0; i + ups_lane() < slice.items; i += UPS_WARP)
            out[ups_pitched(own, first + i, own->common.out_pitch)] = scanned[i];
        return;
    }
    const int left = (int)slice.items - (int)ups_lane();
#pragma unroll
    for (int i = 0; i < UPS_SLICE; i += UPS_WARP)
        if (i < left)
            (out + first)[i] = scanned[i];
}

UPS_INLINE void ups_finish_reduce(const ups_job *job, ups_slice slice, ups_note note,
                                  ups_partial before)
{
    const ups_segments_launch *own = &job->own;
    const ups_run run = note.run;
    ups_outcome *outcomes = (ups_outcome *)slice.room->bytes;
    if (UPS_BY == UPS_BY_ROWS && job->extent.items == 0) /* What the walk took in was no item. */
        for (uint32_t k = 0; k < UPS_RUN; k++)
            outcomes[run.cuts_before + k] = ups_end_segment(job, slice, job->operands.fresh, 0);
    else if (run.cuts)
        outcomes[run.cuts_before] =
            ups_end_segment(job, slice, ups_then(before, note.leading, &job->operands.params),
                            run.items_before + __ffs(run.cuts) - 1);
    ups_end_room_writes();

    const uint64_t first = before.cuts - run.cuts_before;
    const uint32_t cuts =
        __shfl_sync(UPS_ALL_LANES, run.cuts_before + __popc(run.cuts), UPS_WARP - 1) -
        (UPS_SLICE - slice.steps);
    const uint64_t room = job->extent.segments;
#pragma unroll 4
    for (uint32_t i = ups_lane(); i < cuts; i += UPS_WARP)
        if (first + i - 1 < room)
            ups_write_outcome(&own->common, first + i - 1, outcomes[i]);
    if (!UPS_HAS_ITEM_MARKS)
        return;

    const bool has_last_cut = slice.steps > slice.items;
    if (UPS_BY == UPS_BY_KEYS && own->keys) {
#pragma unroll 4
        for (uint32_t i = ups_lane(); i < cuts - has_last_cut; i += UPS_WARP)
            if (first + i < room)
                ((ups_mark *)own->keys)[first + i] =
                    ((const ups_mark *)ups_part_of(slice, UPS_INPUTS))[i];
    }
    const uint64_t found = first + cuts - 1;
    if (has_last_cut && ups_lane() == 0) {
        if (found <= room)
            UPS_DELIVER(own->found, uint64_t, found);
        else
            ups_report(job->launch.fault, UPS_FAULT_ROOM);
    }
}

UPS_INLINE void ups_finish_tile(ups_job *job, uint32_t tile, uint32_t nth, ups_partial before)
{
    const ups_slice slice = ups_slice_of(job, tile, nth);
    ups_note note = job->notes[0];
#pragma unroll
    for (uint32_t i = 1; i <= UPS_DELAY; i++)
        if (ups_opaque(i) == nth % (UPS_DELAY + 1))
            note = job->notes[i];
    if (UPS_REDUCES)
        ups_finish_reduce(job, slice, note, before);
    else
        ups_finish_scan(job, slice, note, ups_or_start(job, tile, before));
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_segments_kernel(ups_launch launch, ups_segments_launch own, ups_out initial,
                        ups_params params)
{
    __shared__ uint64_t arrivals[UPS_WARPS][UPS_IN_ROOMS];
    ups_job job;
    job.launch = launch;
    job.own = own;
    job.warp = ups_warp();
    job.arrivals = arrivals[job.warp];
    ups_init_arrivals(job.arrivals, UPS_IN_ROOMS);

    ups_follow_previous_kernel();
    job.extent = ups_read_extent(launch, &own);
    job.operands = ups_read_operands(launch, own.common.starts, initial, params);
    ups_fault fault = job.extent.fits ? UPS_FAULT_NONE : UPS_FAULT_COUNT;
    if (UPS_BY == UPS_BY_OFFSETS && job.extent.fits)
        fault = own.surveyors > 0 ? ups_read_verdicts(&own) : ups_survey(launch, &own, job.extent);
    if (fault == UPS_FAULT_NONE)
        ups_run_tiles(&job, launch.exchange, job.extent.tiles, own.one_each, &job.operands.params);
    else if (blockIdx.x == 0 && threadIdx.x == 0)
        ups_report(launch.fault, fault);
}
