/*
 * Segmented scans, and reductions by flags or keys, on a GPU. They need all that comes before a
 * slice to write it, so this is the scan's pipeline (tiles.cuh), with partial results that forget
 * the items before the last cut.
 *
 *   UPS_KEYS_DIFFER, UPS_KEY_INFINITY   the function in equality.h, and its last argument
 */
#include "segmented/walk.cuh"

#include "cuda/tiles.cuh"
#include "generic/equality.h"
#include "segmented/survey.cuh"

#define UPS_HAS_ITEM_MARKS (UPS_BY == UPS_BY_HEAD_FLAGS || UPS_BY == UPS_BY_KEYS)

struct ups_job {
    ups_work work;
    uint32_t tiles;
    uint32_t cuts[UPS_DELAY + 1]; /* This thread's, in the tiles that wait for their prefix. */
};

/* A warp that a short tile leaves idle has no places, like one past the end. */
UPS_INLINE ups_slice ups_slice_of(const ups_job *job, uint32_t tile, uint32_t nth)
{
    const uint32_t warps = job->work.own.warps;
    const uint64_t places = job->work.extent.items + 1;
    const uint64_t index =
        (uint64_t)ups_in_order(tile, job->tiles) * warps + ups_in_order(job->work.warp, warps);
    const uint64_t first = job->work.warp < warps ? min(index * UPS_SLICE, places) : places;
    return ups_slice_at(&job->work, nth, first, min(places - first, (uint64_t)UPS_SLICE + 1));
}

/* The survey's word for the slice's first item. */
UPS_INLINE const uint32_t *ups_first_word(const ups_segments_launch *own, ups_slice slice)
{
    return own->cut_bits + slice.first / 32;
}

/* Keys start one early, for the first comparison. */
UPS_INLINE uint32_t ups_looks_back(ups_slice slice)
{
    return UPS_BY == UPS_BY_KEYS && slice.first > 0 && slice.items > 0;
}

UPS_INLINE void ups_fetch_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_work *work = &job->work;
    const ups_slice slice = ups_slice_of(job, tile, nth);
    ups_fetch_items(work, slice);
    if (UPS_HAS_ITEM_MARKS) {
        const ups_mark *marks = (const ups_mark *)work->own.marks;
        ups_fetch_slice(slice.room + UPS_MARKS_AT, marks + slice.first - ups_looks_back(slice),
                        (slice.items + ups_looks_back(slice)) * sizeof *marks,
                        marks + work->extent.items, slice.arrival);
    }
    if (UPS_BY == UPS_BY_OFFSETS && work->own.cut_bits && slice.items > 0) {
        const uintptr_t words = (uintptr_t)ups_first_word(&work->own, slice);
        ups_fetch_aligned(slice.room + UPS_MARKS_AT, (const void *)(words & ~(uintptr_t)15),
                          UPS_SLICE_BIT_BYTES, slice.arrival);
    }
    ups_end_fetches(slice.arrival);
}

/* With no bits, the warp looks for its slice's offsets, and trusts them only not to stray. */
UPS_INLINE uint32_t ups_cuts_by_search(const ups_work *work, ups_slice slice)
{
    const ups_mark *offsets = (const ups_mark *)work->own.marks;
    const uint64_t cuts = work->extent.segments + 1;
    uint64_t cut = ups_search_cuts(offsets, 0, cuts, 0, slice.first, UPS_WARP);
    while (ups_flag_batch(work->flags, slice.first, slice.items,
                          (const ups_mark *)ups_opaque_global(offsets + cut),
                          min(cuts - cut, (uint64_t)UPS_OFFSET_BATCH)) == UPS_OFFSET_BATCH) {
        const ups_mark last = offsets[cut + UPS_OFFSET_BATCH - 1];
        const bool is_crowd = last == offsets[cut]; /* Of empty segments, and maybe endless. */
        cut += UPS_OFFSET_BATCH;
        if (is_crowd)
            cut = ups_search_cuts(offsets, cut, cuts, 0, (uint64_t)last + 1, UPS_WARP);
    }
    return ups_take_flags(work->flags, ups_first_place());
}

UPS_INLINE uint32_t ups_cuts_by_bits(const ups_segments_launch *own, ups_slice slice)
{
    const char *fetched = slice.room + UPS_MARKS_AT + (uintptr_t)ups_first_word(own, slice) % 16;
    const uint32_t *words = (const uint32_t *)fetched + ups_first_place() / 32;
    return __funnelshift_r(words[0], words[1], ups_first_place());
}

/* For counts under 32. The votes overlap, where the shuffles of a scan would wait for each other.
 */
UPS_INLINE uint32_t ups_count_before(uint32_t mine)
{
    uint32_t before = 0;
#pragma unroll
    for (uint32_t bit = 0; bit < 5; bit++)
        before += __popc(__ballot_sync(UPS_ALL_LANES, mine >> bit & 1) & ((1U << ups_lane()) - 1))
                  << bit;
    return before;
}

UPS_INLINE uint32_t ups_cuts_by_marks(const ups_segments_launch *own, ups_slice slice,
                                      ups_mark held[UPS_RUN])
{
    const ups_mark *fetched = (const ups_mark *)own->marks + slice.first - ups_looks_back(slice);
    const ups_mark *marks =
        (const ups_mark *)(slice.room + UPS_MARKS_AT + (uintptr_t)fetched % 16) +
        ups_looks_back(slice) + ups_first_place();
    ups_mark last = marks[-1];
    uint32_t cuts = 0;
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; last = held[k++]) {
        held[k] = marks[k];
        if (UPS_BY == UPS_BY_KEYS ? UPS_KEYS_DIFFER(held[k], last, UPS_KEY_INFINITY) : held[k] != 0)
            cuts |= 1U << k;
    }
    return cuts;
}

/*
 * Awaits the slice, and gives the cuts of this thread's run. If keys are wanted, those at the cuts
 * take the place of the marks.
 */
UPS_INLINE uint32_t ups_find_cuts(const ups_work *work, ups_slice slice)
{
    const ups_segments_launch *own = &work->own;
    ups_mark held[UPS_RUN];
    uint32_t cuts = 0;
    if (UPS_BY == UPS_BY_ROWS)
        cuts = ups_cuts_by_rows(own, slice);
    if (UPS_BY == UPS_BY_OFFSETS && !own->cut_bits && slice.items > 0)
        cuts = ups_cuts_by_search(work, slice);
    ups_await_fetches(slice.arrival, slice.use);
    if (UPS_BY == UPS_BY_ROWS)
        return cuts;
    if (UPS_HAS_ITEM_MARKS)
        cuts = ups_cuts_by_marks(own, slice, held);
    else if (own->cut_bits)
        cuts = ups_cuts_by_bits(own, slice);
    /* Both ends of the array are cuts. */
    cuts |= slice.first + ups_first_place() == 0 | 1U << ups_places_below(slice.items);
    cuts &= (1U << ups_places_below(slice.places)) - 1;

    if (UPS_REDUCES && UPS_BY == UPS_BY_KEYS && own->keys) {
        ups_mark *kept = (ups_mark *)(slice.room + UPS_MARKS_AT) + ups_count_before(__popc(cuts));
        __syncwarp();
#pragma unroll
        for (uint32_t k = 0; k < UPS_RUN; k++)
            if (cuts >> k & 1)
                *kept++ = held[k];
    }
    return cuts;
}

UPS_INLINE ups_partial ups_total_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_slice slice = ups_slice_of(job, tile, nth);
    if (slice.places == 0) {
        ups_await_fetches(slice.arrival, slice.use);
        return ups_none();
    }
    const uint32_t cuts = ups_find_cuts(&job->work, slice);
    /* An index that is not a constant would move the cuts out of registers. */
#pragma unroll
    for (uint32_t i = 0; i <= UPS_DELAY; i++)
        if (ups_opaque(i) == nth % (UPS_DELAY + 1))
            job->cuts[i] = cuts;
    ups_run run;
    ups_read_run(&run, &job->work, slice, cuts);
    return ups_total_run(&job->work, &run);
}

UPS_INLINE void ups_write_scanned(const ups_work *work, ups_slice slice)
{
    const ups_segments_launch *own = &work->own;
    const ups_out *scanned = (const ups_out *)slice.room + ups_lane();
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

/* The slice has `cuts`, from number `first` on. Each ends one segment and has the next one's key.
 */
UPS_INLINE void ups_write_reduced(const ups_work *work, ups_slice slice, uint64_t first,
                                  uint32_t cuts)
{
    const ups_segments_launch *own = &work->own;
    const uint64_t room = work->extent.segments;
    const bool has_last_cut = slice.places > slice.items;
    const ups_mark *keys = (const ups_mark *)(slice.room + UPS_MARKS_AT);
    const uint32_t ending = min(room + 1 - min(first, room + 1), (uint64_t)cuts);
    const uint32_t with_keys = UPS_BY == UPS_BY_KEYS && own->keys
                                   ? min(room - min(first, room), (uint64_t)cuts - has_last_cut)
                                   : 0;
#pragma unroll 1
    for (uint32_t i = ups_lane(); i < ending; i += 2 * UPS_WARP) {
#pragma unroll
        for (uint32_t row = 0; row < 2; row++) {
            const uint32_t at = i + row * UPS_WARP;
            if (at >= (first == 0) && at < ending)
                ups_write_outcome(&own->common, first - 1 + at,
                                  ((const ups_outcome *)slice.room)[at]);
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
    const ups_slice slice = ups_slice_of(job, tile, nth);
    if (slice.places == 0)
        return;
    uint32_t cuts = job->cuts[0];
#pragma unroll
    for (uint32_t i = 1; i <= UPS_DELAY; i++)
        if (ups_opaque(i) == nth % (UPS_DELAY + 1))
            cuts = job->cuts[i];
    ups_run run;
    ups_read_run(&run, work, slice, cuts);
    if (UPS_REDUCES) {
        const uint64_t first = __shfl_sync(UPS_ALL_LANES, before.cuts, 0);
        const uint32_t earlier = before.cuts - first;
        ups_reduce_run(work, &run, before, (ups_outcome *)slice.room + earlier, true);
        ups_write_reduced(work, slice, first,
                          __shfl_sync(UPS_ALL_LANES, earlier + __popc(cuts), UPS_WARP - 1));
    } else {
        ups_scan_run(work, slice, &run, before);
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
    const ups_extent extent = job.work.extent;
    job.tiles = 1 + (own.one_each ? (uint32_t)extent.items / UPS_SLICE / own.warps
                                  : extent.items / (UPS_WARPS * UPS_SLICE));
    bool is_bad = UPS_BY == UPS_BY_OFFSETS && own.surveyors > 0 && ups_survey_failed(&own);
    if (!is_bad)
        ups_run_tiles(&job, launch.exchange, job.tiles, own.one_each, &job.work.operands.params);
    if (UPS_BY == UPS_BY_OFFSETS && own.surveyors == 0)
        is_bad = ups_survey((const ups_mark *)own.marks, extent, NULL);
    if (UPS_BY == UPS_BY_OFFSETS && __any_sync(UPS_ALL_LANES, is_bad) && ups_lane() == 0)
        ups_report(launch.fault, UPS_FAULT_OFFSETS);
}
