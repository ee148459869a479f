/*
 * A warp's slice of the steps (generic/cuts.h), whose items wait in a room of shared memory, and
 * each thread's run of those items.
 *
 *   UPS_ROOM_BYTES  a room: its header, the items, a dot product's others, and any flags or keys
 *   UPS_MARKS_AT    where those lie in it
 *   UPS_KEYS_DIFFER, UPS_KEY_INFINITY   the function in equality.h, and its last argument
 */
#ifndef UPS_SEGMENTED_STEPS_CUH
#define UPS_SEGMENTED_STEPS_CUH

#include "cuda/slice.cuh"
#include "generic/equality.h"
#include "segmented/offsets.cuh"

#define UPS_HAS_ITEM_MARKS (UPS_BY == UPS_BY_HEAD_FLAGS || UPS_BY == UPS_BY_KEYS)

typedef struct ups_room {
    uint64_t first_cut, end_cut; /* With offsets. */
    char bytes[UPS_ROOM_BYTES - 16];
} ups_room;

/* What a warp works from. */
typedef struct ups_work {
    ups_launch launch;
    ups_segments_launch own;
    ups_operands operands;
    ups_extent extent;
    uint32_t warp;
    uint64_t *arrivals;
} ups_work;

typedef struct ups_slice {
    ups_room *room;
    uint64_t first_step, first; /* The index of its first item, or of the next one. */
    uint32_t steps, items;
    uint64_t first_mark; /* Keys start one early, for the first comparison. */
    uint32_t marks;
} ups_slice;

/* A place is that of an item in the slice, or the one after the last. A cut lies below a place. */
typedef struct ups_run {
    uint32_t cuts; /* A bit for each of its places, from the lowest. */
    uint32_t items;
    uint32_t cuts_before; /* In the slice. */
    uint32_t repeats;     /* A bit for each of this lane's offsets that equals the one before it. */
} ups_run;

/* With offsets, a byte for each place of each warp comes first. It is zero between slices. */
UPS_INLINE ups_room *ups_room_of(const ups_work *work, uint32_t nth)
{
    char *rooms = ups_shared_memory + (UPS_BY == UPS_BY_OFFSETS ? UPS_WARPS * UPS_SLICE : 0);
    return (ups_room *)rooms + nth % UPS_IN_ROOMS * UPS_WARPS + work->warp;
}

UPS_INLINE uint4 *ups_places_of(const ups_work *work)
{
    return (uint4 *)(ups_shared_memory + work->warp * UPS_SLICE);
}

UPS_INLINE void ups_clear_places(const ups_work *work)
{
    if (UPS_BY == UPS_BY_OFFSETS && ups_lane() < UPS_RUN)
        ups_places_of(work)[2 * ups_lane()] = ups_places_of(work)[2 * ups_lane() + 1] = uint4{};
}

/* False, with the fault recorded, if a count in memory is above its bound. */
UPS_INLINE bool ups_begin_work(ups_work *work, ups_launch launch, ups_segments_launch own,
                               ups_out initial, ups_params params)
{
    __shared__ uint64_t arrivals[UPS_WARPS][UPS_IN_ROOMS];
    work->launch = launch;
    work->own = own;
    work->warp = ups_uniform_warp();
    work->arrivals = arrivals[work->warp];
    ups_clear_places(work);
    ups_init_arrivals(work->arrivals, UPS_IN_ROOMS);

    ups_follow_previous_kernel();
    work->extent = ups_read_extent(launch, &own);
    work->operands = ups_read_operands(launch, own.common.starts, initial, params);
    if (!work->extent.fits && blockIdx.x == 0 && threadIdx.x == 0)
        ups_report(launch.fault, UPS_FAULT_COUNT);
    return work->extent.fits;
}

/* Notes the cuts before a slice and before the next. Where they cannot be right, it is left empty.
 */
UPS_INLINE void ups_bound_slice(const ups_work *work, uint64_t index, uint32_t nth,
                                uint64_t first_cut, uint64_t end_cut)
{
    const uint64_t steps = work->extent.steps - min(index * UPS_SLICE, work->extent.steps);
    const bool fits = end_cut - first_cut <= min(steps, (uint64_t)UPS_SLICE);
    ups_room *room = ups_room_of(work, nth);
    if (ups_lane() == 0) {
        room->first_cut = first_cut;
        room->end_cut = fits ? end_cut : UINT64_MAX;
        if (!fits)
            ups_report(work->launch.fault, UPS_FAULT_OFFSETS);
    }
    __syncwarp();
}

UPS_INLINE ups_slice ups_slice_at(const ups_work *work, uint64_t index, uint32_t nth)
{
    const ups_extent extent = work->extent;
    ups_slice slice = {ups_room_of(work, nth), min(index * UPS_SLICE, extent.steps)};
    slice.steps = min(extent.steps - slice.first_step, (uint64_t)UPS_SLICE);
    if (UPS_BY == UPS_BY_OFFSETS) {
        const bool fits = slice.room->end_cut != UINT64_MAX;
        slice.first_mark = slice.room->first_cut;
        slice.marks = fits ? slice.room->end_cut - slice.first_mark : 0;
        slice.first = slice.first_step - slice.first_mark;
        slice.items = fits ? slice.steps - slice.marks : 0;
    } else {
        slice.first = min(slice.first_step, extent.items);
        slice.items = min(extent.items - slice.first, (uint64_t)UPS_SLICE);
        const bool looks_back = UPS_BY == UPS_BY_KEYS && slice.first > 0;
        slice.first_mark = slice.first - looks_back;
        slice.marks = slice.items + looks_back;
    }
    return slice;
}

/* Where the room holds the `part`th array of items; the one after the last is the marks. */
UPS_INLINE char *ups_part_of(ups_slice slice, uint32_t part)
{
    return slice.room->bytes +
           (part == UPS_INPUTS ? UPS_MARKS_AT : part * (UPS_SLICE * sizeof(ups_in) + 16));
}

/* A slice's offsets start one early too. They follow its items in the room, if they fit there. */
typedef struct ups_offsets {
    const ups_mark *source;
    uint32_t count;
    char *room; /* NULL if they do not fit. */
} ups_offsets;

UPS_INLINE ups_offsets ups_offsets_of(const ups_work *work, ups_slice slice)
{
    const bool looks_back = slice.first_mark > 0;
    const uint32_t count = slice.marks + looks_back;
    const uint32_t at = (UPS_INPUTS - 1) * (UPS_SLICE * sizeof(ups_in) + 16) +
                        (slice.items * sizeof(ups_in) + 31 & ~15U);
    const bool fits = at + count * sizeof(ups_mark) + 32 <= sizeof slice.room->bytes;
    return ups_offsets{(const ups_mark *)work->own.marks + slice.first_mark - looks_back, count,
                       fits ? slice.room->bytes + at : NULL};
}

UPS_INLINE bool ups_is_pitched(const ups_segments_launch *own, uint64_t pitch)
{
    return UPS_BY == UPS_BY_ROWS && pitch != own->common.columns;
}

/* A fetched array keeps its distance from a multiple of 16. */
UPS_INLINE const ups_in *ups_items_of(const ups_segments_launch *own, ups_slice slice,
                                      uint32_t part, const void *array)
{
    const uintptr_t address = (uintptr_t)((const ups_in *)array + slice.first);
    const uint32_t skew = ups_is_pitched(own, own->common.in_pitch) ? 0 : address % 16;
    return (const ups_in *)(ups_part_of(slice, part) + skew);
}

UPS_INLINE uint64_t ups_row_of(const ups_segments_launch *own, uint64_t index)
{
    const uint64_t row = __umul64hi(index, own->per_item);
    return row + (index - row * own->row_steps >= own->row_steps);
}

UPS_INLINE uint64_t ups_pitched(const ups_segments_launch *own, uint64_t index, uint64_t pitch)
{
    return index + ups_row_of(own, index) * (pitch - own->common.columns);
}

UPS_INLINE void ups_fetch_part(const ups_work *work, ups_slice slice, uint32_t part,
                               const void *array, uint64_t *arrival)
{
    const ups_segments_launch *own = &work->own;
    const ups_in *items = (const ups_in *)array;
    char *to = ups_part_of(slice, part);
    if (!ups_is_pitched(own, own->common.in_pitch)) {
        ups_fetch_slice(to, items + slice.first, slice.items * sizeof *items,
                        items + work->extent.items, arrival);
        return;
    }
#pragma unroll 8
    for (uint32_t i = ups_lane(); i < slice.items; i += UPS_WARP)
        ((ups_in *)to)[i] = items[ups_pitched(own, slice.first + i, own->common.in_pitch)];
}

UPS_INLINE void ups_fetch_steps(const ups_work *work, ups_slice slice, uint32_t nth)
{
    uint64_t *arrival = &work->arrivals[nth % UPS_IN_ROOMS];
    const ups_mark *marks = (const ups_mark *)work->own.marks;
    ups_fetch_part(work, slice, 0, work->launch.in, arrival);
    if (UPS_INPUTS == 2)
        ups_fetch_part(work, slice, 1, work->own.common.other, arrival);
    if (UPS_HAS_ITEM_MARKS)
        ups_fetch_slice(ups_part_of(slice, UPS_INPUTS), marks + slice.first_mark,
                        slice.marks * sizeof *marks, marks + work->extent.items, arrival);
    if (UPS_BY == UPS_BY_OFFSETS && slice.marks > 0) {
        const ups_offsets offsets = ups_offsets_of(work, slice);
        if (offsets.room)
            ups_fetch_slice(offsets.room, offsets.source, offsets.count * sizeof *marks,
                            marks + work->extent.segments + 1, arrival);
    }
    ups_end_fetches(arrival);
}

/* Eight bytes of 0 or 1 as the bits of the top byte. */
UPS_INLINE uint32_t ups_gather_bits(uint32_t low, uint32_t high)
{
    return (low + (high << 4)) * 0x01020408;
}

/* Offsets flag their places, checked unless surveyed. Returns the repeats, as in ups_run. */
UPS_INLINE uint32_t ups_flag_places(const ups_work *work, ups_slice slice)
{
    enum { UPS_BATCH = 4 };
    const ups_offsets given = ups_offsets_of(work, slice);
    const ups_mark *offsets =
        given.room ? (const ups_mark *)(given.room + (uintptr_t)given.source % 16) : given.source;
    const uint32_t earlier = given.count - slice.marks;
    const ups_mark lowest = slice.first;
    if (!UPS_REDUCES && work->own.surveyors > 0) {
#pragma unroll 4
        for (uint32_t k = ups_lane(); k < slice.marks; k += UPS_WARP)
            ((uint8_t *)ups_places_of(work))[(uint32_t)((offsets + earlier)[k] - lowest)] = 1;
        __syncwarp();
        return 0;
    }
    const ups_mark span = min(UPS_MARK_HIGHEST - slice.first, (uint64_t)slice.items);
    bool misplaced = slice.first > UPS_MARK_HIGHEST;
    uint32_t repeats = 0;
#pragma unroll 1
    for (uint32_t row = 0; row * UPS_WARP < slice.marks; row += UPS_BATCH) {
        ups_mark own[UPS_BATCH], last[UPS_BATCH];
#pragma unroll
        for (uint32_t i = 0; i < UPS_BATCH; i++) {
            const uint32_t k = earlier + min((row + i) * UPS_WARP + ups_lane(), slice.marks - 1);
            own[i] = offsets[k];
            last[i] = offsets[max(k, 1U) - 1];
        }
#pragma unroll
        for (uint32_t i = 0; i < UPS_BATCH; i++) {
            misplaced |= own[i] - lowest > span || own[i] < last[i];
            repeats |= (uint32_t)(own[i] == last[i]) << (row + i);
            ((uint8_t *)ups_places_of(work))[min(own[i] - lowest, span)] = 1;
        }
    }
    if (earlier == 0 && (ups_lane() == 0 || slice.marks == 1))
        repeats &= slice.marks == 1 ? 0 : ~1U; /* The first of all was compared with itself. */
    const bool lacks_result = UPS_REDUCES && repeats && work->launch.start == UPS_START_NONE;
    if (misplaced || lacks_result)
        ups_report(work->launch.fault, misplaced ? UPS_FAULT_OFFSETS : UPS_FAULT_EMPTY);
    __syncwarp();
    return repeats;
}

/* Gives the flags from place `first` on as bits, and clears them all. */
UPS_INLINE uint32_t ups_take_places(const ups_work *work, uint32_t first)
{
    const uint4 *places = ups_places_of(work);
    uint32_t word = 0;
    if (ups_lane() < UPS_RUN) {
        const uint4 low = places[2 * ups_lane()];
        const uint4 high = places[2 * ups_lane() + 1];
        word = __byte_perm(
            __byte_perm(ups_gather_bits(low.x, low.y), ups_gather_bits(low.z, low.w), 0x73),
            __byte_perm(ups_gather_bits(high.x, high.y), ups_gather_bits(high.z, high.w), 0x73),
            0x5410);
    }
    ups_clear_places(work);
    return __funnelshift_r(__shfl_sync(UPS_ALL_LANES, word, first / 32),
                           __shfl_sync(UPS_ALL_LANES, word, first / 32 + 1), first);
}

UPS_INLINE uint32_t ups_cuts_by_rows(const ups_segments_launch *own, uint64_t step)
{
    const uint64_t column = step - ups_row_of(own, step) * own->row_steps;
    const uint64_t to_next = column > 0 ? own->row_steps - column : 0;
    return to_next < UPS_RUN ? own->row_cuts << to_next : 0;
}

UPS_INLINE uint32_t ups_cuts_by_marks(const ups_segments_launch *own, ups_slice slice,
                                      uint32_t first, ups_mark held[UPS_RUN])
{
    const uintptr_t address = (uintptr_t)((const ups_mark *)own->marks + slice.first_mark);
    const ups_mark *marks = (const ups_mark *)(ups_part_of(slice, UPS_INPUTS) + address % 16) +
                            (slice.marks - slice.items) + first;
    ups_mark last = marks[-1];
    uint32_t cuts = slice.first_step + first == 0;
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; last = held[k++]) {
        held[k] = marks[k];
        if (UPS_BY == UPS_BY_KEYS ? UPS_KEYS_DIFFER(held[k], last, UPS_KEY_INFINITY) : held[k] != 0)
            cuts |= 1U << k;
    }
    return cuts;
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

/* The place of this thread's first item. */
UPS_INLINE uint32_t ups_first_place(void)
{
    return ups_in_order(ups_lane(), UPS_WARP) * UPS_RUN;
}

UPS_INLINE uint32_t ups_places_below(uint32_t end)
{
    return min(end - min(ups_first_place(), end), (uint32_t)UPS_RUN);
}

/*
 * Awaits the slice, and finds this thread's run. If keys are wanted, those at the cuts take the
 * place of the marks.
 */
UPS_INLINE ups_run ups_find_run(const ups_work *work, ups_slice slice, uint32_t nth)
{
    const ups_segments_launch *own = &work->own;
    const uint32_t first = ups_first_place();
    ups_run run = {0, ups_places_below(slice.items)};
    ups_mark held[UPS_RUN];
    if (UPS_BY == UPS_BY_ROWS)
        run.cuts = ups_cuts_by_rows(own, slice.first_step + first);
    ups_await_fetches(&work->arrivals[nth % UPS_IN_ROOMS], nth / UPS_IN_ROOMS);
    if (UPS_BY == UPS_BY_OFFSETS && slice.marks > 0) {
        run.repeats = ups_flag_places(work, slice);
        run.cuts = ups_take_places(work, first);
    }
    if (UPS_HAS_ITEM_MARKS)
        run.cuts = ups_cuts_by_marks(own, slice, first, held) | 1U << run.items;
    run.cuts &= (1U << ups_places_below(slice.steps)) - 1;
    if (UPS_REDUCES && (UPS_HAS_ITEM_MARKS || __any_sync(UPS_ALL_LANES, run.cuts)))
        run.cuts_before = ups_count_before(__popc(run.cuts));

    if (UPS_REDUCES && UPS_BY == UPS_BY_KEYS && own->keys) {
        ups_mark *kept = (ups_mark *)ups_part_of(slice, UPS_INPUTS) + run.cuts_before;
        __syncwarp();
#pragma unroll
        for (uint32_t k = 0; k < UPS_RUN; k++)
            if (run.cuts >> k & 1)
                *kept++ = held[k];
    }
    return run;
}

#endif
