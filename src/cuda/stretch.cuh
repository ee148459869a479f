/*
 * Neighbouring items that wait in shared memory: a warp's slice, or one thread's run of it.
 * A run is an odd number of groups, so that the lanes of a warp read different banks.
 */
#ifndef UPS_CUDA_STRETCH_CUH
#define UPS_CUDA_STRETCH_CUH

#include "cuda/group.cuh"
#include "cuda/slice.cuh"

typedef struct ups_stretch {
    uint64_t first; /* The index of its first item. */
    uint32_t count;
    ups_in *in;
    ups_in *other; /* For a dot product; otherwise the same as `in`. */
    ups_out *out;
} ups_stretch;

/* The shared memory that a slice of runs of `groups` groups takes. */
UPS_INLINE uint32_t ups_room_bytes(uint32_t groups, uint32_t item_size)
{
    return UPS_WARP * groups * UPS_GROUP * item_size + UPS_SLICE_MARGIN;
}

/* Slice `index` of `count` items, with its inputs in room number `room`. It is empty past the end.
 */
UPS_INLINE ups_stretch ups_slice_at(uint64_t count, uint32_t groups, uint32_t index, uint32_t room)
{
    const uint32_t items = UPS_WARP * groups * UPS_GROUP;
    const uint64_t first = min((uint64_t)index * items, count);
    char *memory = ups_shared_memory + room * ups_room_bytes(groups, sizeof(ups_in));
    const ups_stretch slice = {first, (uint32_t)min(count - first, (uint64_t)items),
                               (ups_in *)memory, (ups_in *)memory, (ups_out *)memory};
    return slice;
}

UPS_INLINE ups_stretch ups_run_of(ups_stretch slice, uint32_t groups)
{
    const uint32_t items = groups * UPS_GROUP;
    const uint32_t at = ups_in_order(ups_lane(), UPS_WARP) * items;
    const ups_stretch run = {slice.first + at, min(slice.count - min(at, slice.count), items),
                             slice.in + at, slice.other + at, slice.out + at};
    return run;
}

/* Gives a run the indices that a transform is to see. */
UPS_INLINE ups_stretch ups_renumber(ups_stretch run, uint64_t first_index)
{
    run.first += UPS_HAS_TRANSFORM ? first_index : 0;
    return run;
}

/* `array` holds `count` items. */
UPS_INLINE void ups_fetch_items(ups_in *room, ups_stretch slice, const void *array, uint64_t count,
                                uint64_t *arrival)
{
    ups_fetch_slice((char *)room, (const ups_in *)array + slice.first, slice.count * sizeof(ups_in),
                    (const ups_in *)array + count, arrival);
}

UPS_INLINE void ups_settle_items(ups_in *room, ups_stretch slice, const void *array)
{
    ups_settle_slice((char *)room, (const ups_in *)array + slice.first,
                     slice.count * sizeof(ups_in), UPS_IN_ALIGNMENT);
}

/* Reads a group ahead, since few warps share a processor to hide the delay for each other. */
UPS_INLINE ups_partial ups_fold_run(ups_stretch run, const ups_params *params)
{
    const uint32_t groups = run.count / UPS_GROUP;
    const ups_in_group *inputs = (const ups_in_group *)run.in;
    ups_packed_group next = ups_load_group(inputs);
    ups_partial sum = ups_none();
#pragma unroll 1
    for (uint32_t g = 0; g < groups; g++) {
        const ups_in_group in = ups_unpack(next);
        const ups_in_group other =
            UPS_OP == UPS_OP_DOT ? ups_unpack(ups_load_group((const ups_in_group *)run.other + g))
                                 : in;
        next = ups_load_group(inputs + min(g + 1, groups - 1));
        const uint64_t first = run.first + g * UPS_GROUP;
        ups_acc total = ups_lift(in.items[0], other.items[0], first, params);
#pragma unroll
        for (uint32_t i = 1; i < UPS_GROUP; i++)
            total =
                ups_append(total, ups_lift(in.items[i], other.items[i], first + i, params), params);
        sum = ups_merge(sum, ups_some(total), params);
    }
#pragma unroll 1
    for (uint32_t i = groups * UPS_GROUP; i < run.count; i++)
        sum = ups_merge(sum, ups_some(ups_lift(run.in[i], run.other[i], run.first + i, params)),
                        params);
    return sum;
}

#endif
