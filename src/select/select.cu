/*
 * Select, partition, unique and run-length encoding on a GPU, in one pass.
 *
 * Each warp takes a slice of its block's tile, and each thread a run of that slice. A thread marks
 * its run (marks.cuh), learns how many items are marked before it (tiles.cuh), and lists its own
 * for the warp to write (list.cuh). Items that flags mark are fetched after those, if any is kept.
 *
 *   UPS_BY_FLAGS, UPS_BY_PREDICATE  if neither, the heads of runs are marked
 *   UPS_REVERSE, UPS_PARTITIONS
 *   UPS_INDEX_T, UPS_LENGTH_T       defined if indices, or lengths, are written
 *   UPS_IN_ROOMS, UPS_FLAG_ROOMS    slices that a warp has room for. Wide items have none, and are
 *                                   read where they lie.
 */
#define UPS_KEEPS_LANE

#include "cuda/arguments.cuh"
#include "cuda/block.cuh"
#include "cuda/tiles.cuh"
#include "select/list.cuh"
#include "select/select_launch.h"

#define UPS_ROOMS (UPS_IN_ROOMS + UPS_FLAG_ROOMS)

#ifdef UPS_LENGTH_T
#define UPS_COUNT_IN(partial) (partial).total.value[0].count
#else
#define UPS_COUNT_IN(partial) (partial).total.value[0]
#endif

struct ups_job {
    ups_launch launch;
    ups_select_launch select;
    ups_params params;
    uint64_t count;
    uint32_t tiles, warp;
    uint64_t *arrivals;
    ups_marks marks[UPS_DELAY + 1]; /* Of the tiles that wait for their prefix. */
    uint32_t flags_counted;
    uint64_t rest_start;
};

/* A warp's share of shared memory has its rooms for items, then those for flags, then its list. */
typedef struct ups_slice {
    ups_stretch items;
    UPS_FLAG_T *flags;
    ups_place *list;
    uint64_t *items_arrival, *flags_arrival;
    uint32_t items_use, flags_use;
} ups_slice;

UPS_INLINE ups_slice ups_slice_of(const ups_job *job, uint32_t tile, uint32_t nth)
{
    const uint32_t in_rooms = max(UPS_IN_ROOMS, 1);
    const uint32_t flag_rooms = max(UPS_FLAG_ROOMS, 1);
    const uint32_t groups = job->select.shape.groups;
    const uint32_t index =
        ups_in_order(tile, job->tiles) * UPS_WARPS + ups_in_order(job->warp, UPS_WARPS);
    const uint32_t flag_bytes = ups_room_bytes(groups, sizeof(UPS_FLAG_T));
    char *flags =
        ups_shared_memory + UPS_IN_ROOMS * UPS_WARPS * ups_room_bytes(groups, sizeof(ups_in));
    char *lists = flags + UPS_FLAG_ROOMS * UPS_WARPS * flag_bytes;
    const ups_slice slice = {
        ups_slice_at(job->count, groups, index, nth % in_rooms * UPS_WARPS + job->warp),
        (UPS_FLAG_T *)(flags + (nth % flag_rooms * UPS_WARPS + job->warp) * flag_bytes),
        (ups_place *)(lists + job->warp * ups_room_bytes(groups, sizeof(ups_place))),
        job->arrivals + nth % in_rooms,
        job->arrivals + UPS_IN_ROOMS + nth % flag_rooms,
        nth / in_rooms,
        nth / flag_rooms,
    };
    return slice;
}

/* Such a launch has tiles of any length, and no rooms. */
UPS_INLINE bool ups_only_counts_flags(const ups_job *job)
{
    return UPS_BY_FLAGS && !job->select.out;
}

UPS_INLINE void ups_fetch_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_slice slice = ups_slice_of(job, tile, nth);
    const UPS_FLAG_T *flags = (const UPS_FLAG_T *)job->select.flags;
    if (UPS_BY_FLAGS && job->select.out) {
        ups_fetch_slice((char *)slice.flags, flags + slice.items.first,
                        slice.items.count * sizeof *flags, flags + job->count, slice.flags_arrival);
        ups_end_fetches(slice.flags_arrival);
    } else if (!UPS_BY_FLAGS && UPS_IN_ROOMS > 0) {
        ups_fetch_items(slice.items.in, slice.items, job->launch.in, job->count,
                        slice.items_arrival);
        ups_end_fetches(slice.items_arrival);
    }
}

/* Marks past the end of the run mean nothing. */
UPS_INLINE ups_marks ups_mark_run(const ups_job *job, ups_slice slice, ups_stretch run)
{
    const uint32_t groups = job->select.shape.groups;
#if UPS_FLAG_ROOMS > 0
#if UPS_BY_FLAGS
    ups_await_fetches(slice.flags_arrival, slice.flags_use);
    ups_settle_slice((char *)slice.flags, (const UPS_FLAG_T *)job->select.flags + slice.items.first,
                     slice.items.count * sizeof(UPS_FLAG_T), sizeof(UPS_FLAG_T));
#else
    ups_flag_heads(slice.flags, slice.items, job->launch.in);
#endif
    return ups_mark_flagged(slice.flags + (uint32_t)(run.first - slice.items.first), groups);
#elif UPS_BY_PREDICATE
    ups_await_fetches(slice.items_arrival, slice.items_use);
    ups_settle_items(slice.items.in, slice.items, job->launch.in);
    return ups_mark_matching(run, groups, &job->params);
#else
    ups_in neighbour = {};
    if (ups_lane() == 0 && run.first > 0)
        neighbour = ((const ups_in *)job->launch.in)[run.first - 1];
    ups_await_fetches(slice.items_arrival, slice.items_use);
    ups_settle_items(slice.items.in, slice.items, job->launch.in);
    ups_marks marks = ups_mark_later_heads(run, groups);
    const ups_in beside = run.in[ups_lane() > 0 ? -1 : 0];
    ups_add_marks(&marks, 0,
                  run.first == 0 ||
                      ups_items_differ(ups_lane() > 0 ? beside : neighbour, run.in[0]));
    return marks;
#endif
}

UPS_INLINE ups_partial ups_partial_of(ups_marks marks, ups_stretch run)
{
    ups_partial sum = ups_some(ups_acc{});
    UPS_COUNT_IN(sum) = ups_count_marks(marks);
#ifdef UPS_LENGTH_T
    sum.total.value[0].last = run.first + ups_last_mark(marks);
#endif
    return sum;
}

UPS_INLINE uint32_t ups_count_slice(const ups_job *job, ups_slice slice)
{
    return ups_count_flags((const UPS_FLAG_T *)job->select.flags + slice.items.first,
                           slice.items.count);
}

UPS_INLINE uint64_t ups_sum_lanes(uint64_t sum)
{
#pragma unroll
    for (uint32_t distance = 1; distance < UPS_WARP; distance *= 2)
        sum += __shfl_xor_sync(UPS_ALL_LANES, sum, distance);
    return sum;
}

/* Before a partition into one array, each block counts a part of the flags, and waits for none. */
UPS_INLINE void ups_count_part(const ups_job *job)
{
    __shared__ uint32_t counts[UPS_WARPS];
    const bool has_tile = blockIdx.x < job->tiles;
    ups_leave(UPS_FOLD_SUM, counts,
              has_tile ? ups_count_slice(job, ups_slice_of(job, blockIdx.x, 0)) : 0);
    __syncthreads();
    const uint64_t sum = ups_sum_lanes(ups_lane() < UPS_WARPS ? counts[ups_lane()] : 0);
    if (threadIdx.x == 0)
        job->select.kept_parts[blockIdx.x] = sum;
}

UPS_INLINE uint64_t ups_sum_parts(const ups_select_launch *select)
{
    uint64_t sum = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_MOST_TILE_BLOCKS; i += UPS_WARP)
        sum += i + ups_lane() < select->parts ? select->kept_parts[i + ups_lane()] : 0;
    return ups_sum_lanes(sum);
}

UPS_INLINE ups_partial ups_total_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_slice slice = ups_slice_of(job, tile, nth);
    if (ups_only_counts_flags(job)) {
        ups_partial sum = ups_none();
        UPS_COUNT_IN(sum) = job->flags_counted = ups_count_slice(job, slice);
        return sum;
    }
    if (UPS_PARTITIONS && nth == 0 && job->select.parts > 0)
        job->rest_start = ups_sum_parts(&job->select);
    const ups_stretch run = ups_run_of(slice.items, job->select.shape.groups);
    const ups_marks marks = ups_first_marks(ups_mark_run(job, slice, run), run.count);
#pragma unroll
    for (uint32_t i = 0; i <= UPS_DELAY; i++)
        job->marks[i] = ups_either_marks(nth % (UPS_DELAY + 1) == i, marks, job->marks[i]);

    if (UPS_BY_FLAGS && UPS_IN_ROOMS > 0) {
        if (UPS_PARTITIONS || __any_sync(UPS_ALL_LANES, ups_count_marks(marks) > 0))
            ups_fetch_items(slice.items.in, slice.items, job->launch.in, job->count,
                            slice.items_arrival);
        ups_end_fetches(slice.items_arrival);
    }
    return ups_partial_of(marks, run);
}

/* Where the slice's first item is now. One that was not marked in place keeps its skew. */
UPS_INLINE const char *ups_items_of(const ups_job *job, ups_slice slice)
{
    const char *global = (const char *)job->launch.in + slice.items.first * UPS_ITEM_BYTES;
    if (UPS_IN_ROOMS == 0)
        return global;
    return (const char *)slice.items.in + (UPS_BY_FLAGS ? (uintptr_t)global % 16 : 0);
}

#ifdef UPS_LENGTH_T
/* Each head ends the run before it. `head` is the last one before the slice. */
UPS_INLINE void ups_write_lengths(const ups_job *job, ups_slice slice, uint64_t rank,
                                  uint32_t heads, uint64_t head)
{
    UPS_LENGTH_T *lengths = (UPS_LENGTH_T *)job->select.lengths + rank;
    const uint32_t ending =
        rank > job->select.room ? 0 : min((uint64_t)heads, job->select.room + 1 - rank);
    if (ups_lane() == 0 && ending > 0 && rank > 0)
        lengths[-1] = slice.items.first + slice.list[0] - head;
#pragma unroll 4
    for (uint32_t entry = ups_lane(); entry + 1 < ending; entry += UPS_WARP)
        lengths[entry] = slice.list[entry + 1] - slice.list[entry];
}
#endif

UPS_INLINE void ups_write_slice(const ups_job *job, ups_slice slice, ups_stretch run,
                                ups_marks marks, ups_partial before)
{
    const ups_select_launch *select = &job->select;
    const ups_stretch items = slice.items;
    const uint64_t rank = __shfl_sync(UPS_ALL_LANES, UPS_COUNT_IN(before), 0);
    const uint32_t kept_before = UPS_COUNT_IN(before) - rank;
    const uint32_t kept =
        __shfl_sync(UPS_ALL_LANES, kept_before + ups_count_marks(marks), UPS_WARP - 1);
    if (UPS_PARTITIONS || kept > 0) {
        const uint32_t place = min((uint32_t)(run.first - items.first), items.count);
        const uint32_t all_before = UPS_REVERSE ? items.count - place - run.count : place;
        ups_list_run(slice.list, kept_before, kept + all_before - kept_before, marks, place,
                     run.count, select->shape.groups * UPS_GROUP);
    }
    if (UPS_BY_FLAGS && UPS_IN_ROOMS > 0)
        ups_await_fetches(slice.items_arrival, slice.items_use);
    else
        __syncwarp();

    const char *from = ups_items_of(job, slice);
    const uint32_t fitting = min((uint64_t)kept, select->room - min(rank, select->room));
    ups_write_listed(select->out, rank, from, items.first, slice.list, fitting);
    if (UPS_PARTITIONS) {
        const uint64_t passed = UPS_REVERSE ? job->count - items.first - items.count : items.first;
        const uint64_t start = job->rest_start + passed - rank;
        /* The count was taken by another launch, so only this keeps changed data from straying. */
        const uint32_t others =
            min((uint64_t)(items.count - kept), job->count - min(start, job->count));
        ups_write_listed(select->rest ? select->rest : select->out, start, from, items.first,
                         slice.list + kept, others);
    }
#ifdef UPS_LENGTH_T
    ups_write_lengths(job, slice, rank, kept, before.total.value[0].last);
#endif
}

UPS_INLINE void ups_finish_tile(ups_job *job, uint32_t tile, uint32_t nth, ups_partial before)
{
    const ups_slice slice = ups_slice_of(job, tile, nth);
    const ups_stretch run = ups_run_of(slice.items, job->select.shape.groups);
    ups_marks marks = job->marks[0];
#pragma unroll
    for (uint32_t i = 1; i <= UPS_DELAY; i++)
        marks = ups_either_marks(nth % (UPS_DELAY + 1) == i, job->marks[i], marks);

    if (tile == job->tiles - 1 && threadIdx.x == UPS_THREADS - 1) {
        const ups_partial all = ups_then(before, ups_partial_of(marks, run), &job->params);
        const uint64_t found = UPS_COUNT_IN(all) + job->flags_counted;
        UPS_DELIVER(job->select.found, uint64_t, found);
#ifdef UPS_LENGTH_T
        if (job->select.out && found - 1 < job->select.room)
            ((UPS_LENGTH_T *)job->select.lengths)[found - 1] = job->count - all.total.value[0].last;
#endif
    }
    if (job->select.out)
        ups_write_slice(job, slice, run, marks, before);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_select_kernel(ups_launch launch, ups_select_launch select, ups_out unused, ups_params given)
{
    __shared__ uint64_t arrivals[UPS_WARPS][UPS_ROOMS];
    ups_job job = {launch, select};
    job.warp = ups_uniform_warp();
    job.arrivals = arrivals[job.warp];
    ups_init_arrivals(job.arrivals, UPS_ROOMS);

    ups_follow_previous_kernel();
    if (!ups_read_count(launch, &job.count))
        return;
    job.params = ups_read_params(launch, given);
    job.tiles = ups_count_tiles(select.shape, job.count);
    if (UPS_PARTITIONS && ups_only_counts_flags(&job) && select.kept_parts)
        ups_count_part(&job);
    else
        ups_run_tiles(&job, launch.exchange, job.tiles, select.shape.one_each, &job.params);
}
