/*
 * A warp's slice of the steps (generic/cuts.h) in its room of shared memory, and each thread's run
 * of that slice.
 *
 *   UPS_ROOM_BYTES  a room: its header, the items, a dot product's others, and the marks
 *   UPS_MARKS_AT    where flags and keys lie in it. Offsets follow the items, whose steps they
 * share.
 */
#ifndef UPS_SEGMENTED_STEPS_CUH
#define UPS_SEGMENTED_STEPS_CUH

#include "cuda/slice.cuh"
#include "segmented/survey.cuh"

#define UPS_HAS_ITEM_MARKS (UPS_BY == UPS_BY_HEAD_FLAGS || UPS_BY == UPS_BY_KEYS)

typedef struct ups_room {
    uint64_t first_cut, end_cut; /* With offsets. */
    char bytes[UPS_ROOM_BYTES - 16];
} ups_room;

typedef struct ups_slice {
    ups_room *room;
    uint64_t first_step, first; /* The index of its first item, or of the next one. */
    uint32_t steps, items;
    uint64_t first_mark; /* Keys start one early, for the first comparison. */
    uint32_t marks;
} ups_slice;

/* The steps that fill up the last tile are all cuts. */
typedef struct ups_run {
    uint32_t cuts;                      /* A bit for each step, from the lowest. */
    uint32_t items_before, cuts_before; /* In the slice. */
    uint32_t items;                     /* Without offsets. */
} ups_run;

UPS_INLINE ups_slice ups_slice_at(ups_extent extent, uint64_t index, ups_room *room)
{
    ups_slice slice = {room, min(index * UPS_SLICE, extent.steps)};
    slice.steps = min(extent.steps - slice.first_step, (uint64_t)UPS_SLICE);
    if (UPS_BY == UPS_BY_OFFSETS) {
        slice.first_mark = room->first_cut;
        slice.marks = room->end_cut - slice.first_mark;
        slice.first = slice.first_step - slice.first_mark;
        slice.items = slice.steps - slice.marks;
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
    if (UPS_HAS_ITEM_MARKS && part == UPS_INPUTS)
        return slice.room->bytes + UPS_MARKS_AT;
    return slice.room->bytes + part * (((slice.items * sizeof(ups_in) + 15) & ~15U) + 16);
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

UPS_INLINE const ups_mark *ups_marks_of(const ups_segments_launch *own, ups_slice slice)
{
    const uintptr_t address = (uintptr_t)((const ups_mark *)own->marks + slice.first_mark);
    return (const ups_mark *)(ups_part_of(slice, UPS_INPUTS) + address % 16);
}

UPS_INLINE uint64_t ups_row_of(const ups_segments_launch *own, uint64_t index)
{
    const uint64_t row = __umul64hi(index, own->per_item);
    return row + (index - row * own->common.columns >= own->common.columns);
}

UPS_INLINE uint64_t ups_pitched(const ups_segments_launch *own, uint64_t index, uint64_t pitch)
{
    return index + ups_row_of(own, index) * (pitch - own->common.columns);
}

UPS_INLINE void ups_fetch_part(const ups_segments_launch *own, ups_slice slice, uint32_t part,
                               const void *array, uint64_t count, uint64_t *arrival)
{
    const ups_in *items = (const ups_in *)array;
    char *to = ups_part_of(slice, part);
    if (!ups_is_pitched(own, own->common.in_pitch)) {
        ups_fetch_slice(to, items + slice.first, slice.items * sizeof *items, items + count,
                        arrival);
    } else if (slice.items > 0) {
        ups_in held[UPS_RUN];
#pragma unroll
        for (uint32_t k = 0; k < UPS_RUN; k++) {
            const uint32_t i = min(k * UPS_WARP + ups_lane(), slice.items - 1);
            held[k] = items[ups_pitched(own, slice.first + i, own->common.in_pitch)];
        }
#pragma unroll
        for (uint32_t k = 0; k < UPS_RUN; k++)
            if (k * UPS_WARP + ups_lane() < slice.items)
                ((ups_in *)to)[k * UPS_WARP + ups_lane()] = held[k];
    }
}

/* How many of a run's steps, from `first` on, are below `end`. */
UPS_INLINE uint32_t ups_steps_below(uint32_t first, uint32_t end)
{
    return min(end - min(first, end), (uint32_t)UPS_RUN);
}

UPS_INLINE uint32_t ups_cuts_from(uint32_t step)
{
    return (1U << UPS_RUN) - (1U << step);
}

/* Only the low bits of positions matter, since those in a slice are near each other. */
UPS_INLINE ups_run ups_run_by_offsets(ups_slice slice, const ups_mark *offsets, uint32_t first)
{
    const uint32_t origin = (uint32_t)slice.first;
    uint32_t low = 0;
    for (uint32_t stride = 0x80000000U >> __clz(slice.marks | 1); stride > 0; stride /= 2) {
        const uint32_t k = low + stride - 1;
        if (k < slice.marks && (uint32_t)offsets[k] - origin + k < first)
            low += stride;
    }
    const uint32_t next = __shfl_sync(UPS_ALL_LANES, low, ups_lane() + (UPS_REVERSE ? -1 : 1));
    const uint32_t high = first + UPS_RUN < UPS_SLICE ? next : slice.marks;
    uint32_t cuts = 0;
#pragma unroll 4
    for (uint32_t k = low; k < high; k++)
        cuts |= 1U << ((uint32_t)offsets[k] - origin + k - first);
    const uint32_t items_before = min(first, slice.steps) - low;
    const ups_run run = {cuts | ups_cuts_from(ups_steps_below(first, slice.steps)), items_before,
                         first - items_before};
    return run;
}

UPS_INLINE uint32_t ups_cuts_by_rows(const ups_segments_launch *own, uint64_t step)
{
    const uint64_t columns = own->common.columns;
    const uint64_t column = step - ups_row_of(own, step) * columns;
    const uint64_t to_next = column > 0 ? columns - column : 0;
    return to_next < UPS_RUN ? own->row_cuts << to_next : 0;
}

UPS_INLINE uint32_t ups_count_before(uint32_t mine)
{
    uint32_t through = mine;
#pragma unroll
    for (uint32_t distance = 1; distance < UPS_WARP; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(UPS_ALL_LANES, through, distance);
        through += ups_lane() >= distance ? earlier : 0;
    }
    return through - mine;
}

/* Finds this thread's run. If keys are wanted, those at the cuts take the place of the marks. */
UPS_INLINE ups_run ups_find_run(const ups_segments_launch *own, ups_slice slice)
{
    const uint32_t first = ups_in_order(ups_lane(), UPS_WARP) * UPS_RUN;
    if (UPS_BY == UPS_BY_OFFSETS)
        return ups_run_by_offsets(slice, ups_marks_of(own, slice), first);

    const uint32_t items = ups_steps_below(first, slice.items);
    ups_run run = {ups_cuts_from(items), first, 0, items};
    ups_mark held[UPS_RUN];
    if (UPS_BY == UPS_BY_ROWS) {
        run.cuts |= ups_cuts_by_rows(own, slice.first_step + first) & ups_cuts_from(0);
    } else {
        const ups_mark *marks = ups_marks_of(own, slice) + (slice.marks - slice.items) + first;
        ups_mark last = marks[-1];
#pragma unroll
        for (uint32_t k = 0; k < UPS_RUN; last = held[k++]) {
            held[k] = marks[k];
            if (UPS_BY == UPS_BY_KEYS
                    ? UPS_KEYS_DIFFER(ups_mark, held[k], last, ups_infinity_bits(UPS_MARK_TYPE))
                    : held[k] != 0)
                run.cuts |= 1U << k;
        }
        run.cuts |= slice.first_step + first == 0;
    }
    if (UPS_REDUCES)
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
