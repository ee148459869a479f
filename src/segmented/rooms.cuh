/*
 * A warp's slice of the items, which waits in a room of shared memory.
 *
 *   UPS_IN_ROOMS    for each warp
 *   UPS_ROOM_BYTES  a room: the items, a dot product's others, and any marks
 *   UPS_MARKS_AT    where those lie in it
 */
#ifndef UPS_SEGMENTED_ROOMS_CUH
#define UPS_SEGMENTED_ROOMS_CUH

#include "cuda/slice.cuh"
#include "segmented/offsets.cuh"

/* What a warp works from. */
typedef struct ups_work {
    ups_launch launch;
    ups_segments_launch own;
    ups_operands operands;
    ups_extent extent;
    uint32_t warp;
    uint8_t *flags; /* With offsets; they lie before the rooms. */
    char *rooms;
    uint64_t *arrivals;
} ups_work;

/* False, with the fault recorded, if a count in memory is above its bound. */
UPS_INLINE bool ups_begin_work(ups_work *work, ups_launch launch, ups_segments_launch own,
                               ups_out initial, ups_params params)
{
    __shared__ uint64_t arrivals[UPS_WARPS][UPS_IN_ROOMS];
    work->launch = launch;
    work->own = own;
    work->warp = ups_uniform_warp();
    work->flags = (uint8_t *)ups_opaque_shared(ups_shared_memory + work->warp * UPS_SLICE);
    work->rooms = (char *)ups_opaque_shared(ups_shared_memory + work->warp * UPS_ROOM_BYTES +
                                            (UPS_BY == UPS_BY_OFFSETS ? UPS_WARPS * UPS_SLICE : 0));
    work->arrivals = (uint64_t *)ups_opaque_shared(arrivals[work->warp]);
    if (UPS_BY == UPS_BY_OFFSETS)
        ups_clear_flags(work->flags);
    ups_init_arrivals(work->arrivals, UPS_IN_ROOMS);

    ups_follow_previous_kernel();
    work->extent = ups_read_extent(launch, &own);
    work->operands = ups_read_operands(launch, own.common.starts, initial, params);
    if (!work->extent.fits && blockIdx.x == 0 && threadIdx.x == 0)
        ups_report(launch.fault, UPS_FAULT_COUNT);
    return work->extent.fits;
}

/* A place is that of an item in the slice, or the one after the last. A cut lies below a place. */
typedef struct ups_slice {
    char *room;
    uint64_t *arrival;
    uint32_t use; /* Of the arrival. */
    uint64_t first;
    uint32_t items, places;
} ups_slice;

/* The warp's `nth` slice, which starts at item `first` and has up to `places`. */
UPS_INLINE ups_slice ups_slice_at(const ups_work *work, uint32_t nth, uint64_t first,
                                  uint32_t places)
{
    return ups_slice{
        work->rooms + nth % UPS_IN_ROOMS * (UPS_WARPS * UPS_ROOM_BYTES),
        work->arrivals + nth % UPS_IN_ROOMS,
        nth / UPS_IN_ROOMS,
        first,
        min(max(places, 1U) - 1, (uint32_t)UPS_SLICE),
        min(places, (uint32_t)UPS_SLICE),
    };
}

/* Where the room holds the `part`th array of items. */
UPS_INLINE char *ups_part_of(ups_slice slice, uint32_t part)
{
    return slice.room + part * (UPS_SLICE * sizeof(ups_in) + 16);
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
                               const void *array)
{
    const ups_segments_launch *own = &work->own;
    const ups_in *items = (const ups_in *)array;
    char *to = ups_part_of(slice, part);
    if (!ups_is_pitched(own, own->common.in_pitch)) {
        ups_fetch_slice(to, items + slice.first, slice.items * sizeof *items,
                        items + work->extent.items, slice.arrival);
        return;
    }
#pragma unroll 8
    for (uint32_t i = ups_lane(); i < slice.items; i += UPS_WARP)
        ((ups_in *)to)[i] = items[ups_pitched(own, slice.first + i, own->common.in_pitch)];
}

UPS_INLINE void ups_fetch_items(const ups_work *work, ups_slice slice)
{
    ups_fetch_part(work, slice, 0, work->launch.in);
    if (UPS_INPUTS == 2)
        ups_fetch_part(work, slice, 1, work->own.common.other);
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

/* A bit for each place of this thread's run that starts a row, or ends the last. */
UPS_INLINE uint32_t ups_cuts_by_rows(const ups_segments_launch *own, ups_slice slice)
{
    const uint64_t index = slice.first + ups_first_place();
    const uint64_t column = index - ups_row_of(own, index) * own->row_steps;
    const uint64_t to_next = column > 0 ? own->row_steps - column : 0;
    const uint32_t cuts = to_next < UPS_RUN ? own->row_cuts << to_next : 0;
    return cuts & ((1U << ups_places_below(slice.places)) - 1);
}

#endif
