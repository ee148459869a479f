/* How blocks share out the levels' tasks: by ticket, waiting only for tickets already drawn. */
#ifndef UPS_SORT_AGENDA_CUH
#define UPS_SORT_AGENDA_CUH

#include "cuda/block.cuh"
#include "sort/sort_launch.h"

#define UPS_MOST_BATCHED 4 /* Pieces to a ticket. */

/* In the order that a level draws them. The short ones come last, to fill the wait for the long. */
typedef enum ups_task {
    UPS_COUNT,
    UPS_COUNT_AND_SPLIT,
    UPS_SPLIT,
    UPS_FINISH,
    UPS_NO_TASK
} ups_task;

/* A block's view of a level, and its task there. */
typedef struct ups_agenda {
    uint32_t level;
    uint32_t firsts[UPS_NO_TASK + 1]; /* The first ticket for each kind of task. */
    uint32_t long_loners, pieces, batch;
    bool is_open, has_censuses;

    ups_task task;
    uint32_t index, piece_count; /* Among tasks of its kind; and 0 for a chunk. */
    ups_chunk chunk;
    ups_piece batched[UPS_MOST_BATCHED + 1]; /* And the one that starts a round of tickets later. */
} ups_agenda;

UPS_INLINE void ups_await(const uint32_t *counter, uint32_t value)
{
    while (ups_load_acquire(counter) != value) {
    }
}

/* Tells that the task no longer holds up any other. For one thread, after a barrier. */
UPS_INLINE void ups_announce(const ups_agenda *agenda, const ups_sort_launch *own)
{
    ups_level *level = &own->state->levels[agenda->level];
    __threadfence();
    atomicAdd(agenda->task == UPS_COUNT ? &level->counted : &level->done, 1);
}

UPS_INLINE void ups_open_level(ups_agenda *agenda, const ups_sort_launch *own)
{
    const ups_level lengths = own->state->levels[agenda->level];
    uint32_t *firsts = agenda->firsts;
    const uint32_t loners = lengths.long_loners + lengths.short_loners;
    agenda->long_loners = lengths.long_loners;
    agenda->pieces = lengths.pieces;
    agenda->batch = min(lengths.pieces / (8 * gridDim.x) + 1, (uint32_t)UPS_MOST_BATCHED);
    firsts[UPS_COUNT] = 0;
    firsts[UPS_COUNT_AND_SPLIT] = lengths.chunks;
    firsts[UPS_SPLIT] = lengths.chunks + loners;
    firsts[UPS_FINISH] = firsts[UPS_SPLIT] + lengths.chunks;
    firsts[UPS_NO_TASK] = firsts[UPS_FINISH] + (lengths.pieces + agenda->batch - 1) / agenda->batch;
    agenda->is_open = true;
    agenda->has_censuses = lengths.is_counted;
}

/* Pieces list nothing more. */
UPS_INLINE bool ups_is_last_level(const ups_agenda *agenda)
{
    return agenda->firsts[UPS_FINISH] == 0;
}

/* One thread draws a ticket, from this level or a later one, before it waits for that level. */
UPS_INLINE void ups_draw(ups_agenda *agenda, const ups_sort_launch *own)
{
    const uint32_t *firsts = agenda->firsts;
    ups_level *level = &own->state->levels[agenda->level];
    uint32_t ticket = atomicAdd(&level->drawn, 1);
    if (!agenda->is_open)
        ups_open_level(agenda, own);
    for (; ticket >= firsts[UPS_NO_TASK] && !ups_is_last_level(agenda); level++) {
        ticket = atomicAdd(&level[1].drawn, 1);
        ups_await(&level->done, firsts[UPS_NO_TASK] - firsts[UPS_COUNT_AND_SPLIT]);
        agenda->level++;
        ups_open_level(agenda, own);
    }
    uint32_t task = UPS_COUNT;
#pragma unroll
    for (uint32_t later = UPS_COUNT + 1; later <= UPS_NO_TASK; later++)
        task += ticket >= firsts[later];
    agenda->task = (ups_task)task;
    agenda->index = ticket - firsts[task];
}

/* For the whole block, at a barrier. */
UPS_INLINE void ups_await_censuses(ups_agenda *agenda, const ups_sort_launch *own)
{
    if (ups_thread() == 0 && !agenda->has_censuses)
        ups_await(&own->state->levels[agenda->level].counted, agenda->firsts[UPS_COUNT_AND_SPLIT]);
    __syncthreads();
    if (ups_thread() == 0)
        agenda->has_censuses = true;
}

UPS_INLINE ups_chunk ups_chunk_for(const ups_agenda *agenda, const ups_sort_lists *lists,
                                   uint32_t most_loners)
{
    const uint32_t index = agenda->index;
    if (agenda->task != UPS_COUNT_AND_SPLIT)
        return lists->chunks[index];
    const int past_long = index - agenda->long_loners;
    return lists->loners[past_long < 0 ? index : most_loners - 1 - past_long];
}

/* The first warp draws a ticket, and fetches what it is for. */
UPS_INLINE void ups_take_task(ups_agenda *agenda, const ups_sort_launch *own)
{
    const uint32_t lane = ups_lane();
    if (lane == 0)
        ups_draw(agenda, own);
    __syncwarp();
    const ups_sort_lists *lists = &own->lists[agenda->level % 2];
    if (agenda->task < UPS_FINISH && lane == 0) {
        agenda->piece_count = 0;
        agenda->chunk = ups_chunk_for(agenda, lists, own->most_loners);
    }
    if (agenda->task != UPS_FINISH)
        return;
    const uint32_t first = agenda->index * agenda->batch;
    const uint32_t count = min(agenda->batch, agenda->pieces - first);
    const uint32_t mine = first + (lane < count ? lane : gridDim.x * agenda->batch);
    if (lane <= count)
        agenda->batched[lane] = mine < agenda->pieces ? lists->pieces[mine] : ups_piece{};
    __syncwarp();
    if (lane == 0)
        agenda->piece_count = count;
    if (lane == 0 && !ups_is_last_level(agenda))
        ups_announce(agenda, own); /* Later levels need only this list, not the pieces. */
}

#endif
