/*
 * How the blocks of one launch pass values to each other, with nothing cleared between launches.
 *
 * Blocks draw tickets as they start, and wait only for lower tickets, so no block waits for one
 * that may never get to run. A value is posted in cells, each stored whole with the run's 64-bit
 * tag, so it needs no fence and whatever a cell held before reads as "not yet". The tag is the
 * host's nonce plus the run number in the ticket counter, which tells a graph's replays apart.
 *
 *   UPS_NODE_BYTES  the cells of one partial result
 */
#ifndef UPS_CUDA_EXCHANGE_CUH
#define UPS_CUDA_EXCHANGE_CUH

#include "cuda/warp.cuh"

#define UPS_NODE_CELLS UPS_CELLS_FOR(sizeof(ups_partial))
static_assert(UPS_NODE_CELLS * UPS_CELL_BYTES == UPS_NODE_BYTES, "the host sizes the nodes");

#define UPS_TICKETS_PER_RUN ((uint64_t)1 << UPS_TICKET_BITS)

typedef struct ups_ticket {
    uint32_t number;
    uint64_t tag;
} ups_ticket;

/* Thread 0 draws. Work between this and sharing the ticket hides the delay. */
UPS_INLINE uint64_t ups_draw_ticket(ups_exchange exchange)
{
    return threadIdx.x == 0 ? ups_increment_by_first_thread(exchange.tickets) : 0;
}

/*
 * Gives the whole block the ticket that thread 0 drew, through a word of shared memory. The last of
 * the launch's `draws` readies the counter for the next run.
 */
UPS_INLINE ups_ticket ups_share_ticket(ups_exchange exchange, uint64_t drawn, uint32_t draws,
                                       uint64_t *shared)
{
    if (threadIdx.x == 0) {
        *shared = drawn;
        if (drawn % UPS_TICKETS_PER_RUN == draws - 1)
            atomicAdd((unsigned long long *)exchange.tickets, UPS_TICKETS_PER_RUN - draws);
    }
    __syncthreads();
    const uint32_t number =
        __shfl_sync(UPS_ALL_LANES, (uint32_t)*shared, 0); /* See ups_uniform_warp. */
    const ups_ticket ticket = {(uint32_t)(number % UPS_TICKETS_PER_RUN),
                               exchange.nonce + *shared / UPS_TICKETS_PER_RUN};
    return ticket;
}

/* Where a value is posted, and the tag that it has there. */
typedef struct ups_spot {
    char *cells;
    uint64_t tag;
} ups_spot;

/* A place is used again within a run, so the tag also tells whose turn it is. */
UPS_INLINE ups_spot ups_spot_at(ups_exchange exchange, uint64_t tag, uint32_t place, uint32_t owner)
{
    const ups_spot spot = {exchange.cells + place * UPS_NODE_BYTES,
                           tag + ((uint64_t)owner << (64 - UPS_TICKET_BITS))};
    return spot;
}

UPS_INLINE void ups_post(ups_spot spot, ups_partial sum)
{
    uint64_t words[UPS_NODE_CELLS] = {};
    memcpy(words, &sum, sizeof sum);
#pragma unroll
    for (uint32_t i = 0; i < UPS_NODE_CELLS; i++)
        ups_store_cell(spot.cells + i * UPS_CELL_BYTES, words[i], spot.tag);
}

/* A look at a spot. Taking it early hides its delay, and what it sees is usually complete. */
typedef struct ups_reading {
    ups_spot spot;
    uint64_t words[UPS_NODE_CELLS], tags[UPS_NODE_CELLS];
} ups_reading;

UPS_INLINE void ups_look(ups_reading *reading)
{
#pragma unroll
    for (uint32_t i = 0; i < UPS_NODE_CELLS; i++)
        ups_load_cell(reading->spot.cells + i * UPS_CELL_BYTES, &reading->words[i],
                      &reading->tags[i]);
}

/* A thread that `wants` nothing reads none. */
UPS_INLINE ups_reading ups_begin_reading(ups_spot spot, bool wants)
{
    const ups_partial none = ups_none();
    ups_reading reading = {spot};
    memcpy(reading.words, &none, sizeof none);
#pragma unroll
    for (uint32_t i = 0; i < UPS_NODE_CELLS; i++)
        reading.tags[i] = spot.tag;
    if (wants)
        ups_look(&reading);
    return reading;
}

/* The lanes poll in step: left to diverge, they would stay apart and make later shuffles slow. */
UPS_INLINE ups_partial ups_await(ups_reading *reading)
{
    for (;;) {
        bool waits = false;
#pragma unroll
        for (uint32_t i = 0; i < UPS_NODE_CELLS; i++)
            waits |= reading->tags[i] != reading->spot.tag;
        if (!__any_sync(UPS_ALL_LANES, waits))
            break;
        if (waits)
            ups_look(reading);
    }
    ups_partial sum;
    memcpy(&sum, reading->words, sizeof sum);
    return sum;
}

#endif
