/*
 * A radix sort from the top digit down, over work lists of ranges on the device.
 *
 * A range that fits shared memory is a piece, which one block finishes. A longer one is counted and
 * then split 256 ways (see ruler.cuh), and its buckets are listed for the next level. One launch
 * counts the input, and a second works through all the levels. A short input is one piece, and a
 * long one with few bits takes counting.cuh's passes instead.
 */
#include "definitions"

#include "sort/agenda.cuh"
#include "sort/finish.cuh"
#include "sort/split.cuh"

static_assert(sizeof(ups_split_room) <= UPS_MOST_SHARED_BYTES, "the host sizes the rooms");
static_assert(sizeof(ups_piece_room) <= UPS_MOST_SHARED_BYTES, "the host sizes the rooms");

#if UPS_PASSES
#include "sort/counting.cuh"
#elif !UPS_SEGMENTED
#include "sort/whole.cuh"
#else
/* Checks the offsets. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_start_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    ups_begin_sort(launch, &own);
#if UPS_BY_OFFSETS
    uint64_t count;
    const bool fits = ups_read_count(launch, &count);
    const UPS_OFFSET_T *offsets = (const UPS_OFFSET_T *)own.offsets;
    bool failed = offsets[own.segments] > min(count, (uint64_t)UPS_OFFSET_HIGHEST);
#pragma unroll 8
    for (uint64_t k = blockIdx.x * UPS_THREADS + threadIdx.x; k < own.segments;
         k += gridDim.x * UPS_THREADS)
        failed |= offsets[k] > offsets[k + 1];
    failed = __syncthreads_or(failed);
    if (threadIdx.x == 0 && failed && fits)
        ups_report(launch.fault, UPS_FAULT_OFFSETS);
    if (threadIdx.x == 0)
        own.state->verdicts[blockIdx.x] = failed || !fits;
#endif
}

/* A thread lists the segments that start in its window. Only the last can overfill a piece. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_survey_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    ups_follow_previous_kernel();
    uint64_t count = launch.count_at ? *launch.count_at : launch.count;
    if (UPS_BY_OFFSETS &&
        __syncthreads_or(threadIdx.x < own.checkers && own.state->verdicts[threadIdx.x]))
        count = 0;
    const uint64_t window = ((uint64_t)blockIdx.x * UPS_THREADS + threadIdx.x) * own.window_keys;
    if (window == 0)
        own.state->count = count;
    if (window >= count)
        return;

    const uint64_t window_end = min(window + own.window_keys, count);
    const uint64_t first = ups_first_from(&own, window, 0, ups_all_segments(&own));
    const uint64_t begin = ups_cut(&own, first, count);
    if (begin >= window_end)
        return;
    uint64_t after = ups_first_from(&own, window_end, first, ups_all_segments(&own));
    uint64_t end = ups_cut(&own, after, count);
    if (end - begin > UPS_PIECE) {
        const uint64_t last = ups_cut(&own, --after, count);
        ups_list_range(&own, 0, last, end - last, UPS_IN, UPS_ORDER_BITS, false);
        end = last;
    }
    if (end > begin)
        ups_list_piece(&own, 0, {begin, (uint32_t)(end - begin), UPS_IN, first, after - first});
}
#endif

#if UPS_PASSES != 1
UPS_INLINE void ups_work_on_chunk(ups_agenda *agenda, const ups_sort_launch *own)
{
    const ups_chunk *chunk = &agenda->chunk;
    ups_split_room *room = ups_room_to_split();
    ups_make_ruler(&room->ruler, &room->bins, own, chunk, !UPS_SEGMENTED && agenda->level == 0);
    if (agenda->task == UPS_SPLIT)
        ups_await_censuses(agenda, own);
    const ups_findings found = agenda->task == UPS_SPLIT
                                   ? ups_read_censuses(own->censuses + agenda->index, chunk,
                                                       own->sums_censuses && agenda->level == 0)
                                   : ups_count_chunk(own, chunk);
    if (agenda->task == UPS_COUNT)
        ups_post_census(own->censuses + agenda->index, found);
    else
        ups_split_chunk(own, agenda->level + 1, chunk, found);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_sort_kernel(ups_launch launch, const __grid_constant__ ups_sort_launch own)
{
    __shared__ ups_agenda agenda;
    ups_follow_previous_kernel();
    const bool has_lists = !UPS_PASSES && own.state;
    if (!has_lists) {
        uint64_t count;
        if (!ups_read_count(launch, &count) || count == 0)
            return;
        if (threadIdx.x == 0)
            agenda = {.task = UPS_FINISH,
                      .piece_count = 1,
                      .batched = {{0, (uint32_t)count, UPS_IN, 0, 1}}};
    } else if (threadIdx.x == 0) {
        agenda.level = 0;
        agenda.is_open = false;
    }
    do {
        if (has_lists && ups_warp() == 0)
            ups_take_task(&agenda, &own);
        __syncthreads();
        if (agenda.task == UPS_NO_TASK)
            return;
        const uint32_t pieces = agenda.piece_count;
        if (has_lists && pieces == 0) {
            ups_work_on_chunk(&agenda, &own);
            __syncthreads();
            if (threadIdx.x == 0)
                ups_announce(&agenda, &own);
        }
#pragma unroll 1
        for (uint32_t i = 0; i < pieces; i++) {
            ups_finish_piece(&own, &agenda.batched[i], &agenda.batched[i + 1]);
            __syncthreads();
        }
    } while (has_lists);
}
#endif

#if UPS_WIDE_BYTES
#include "sort/follow.cuh"
#endif
