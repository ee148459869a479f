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

#include "cuda/launch.h"
#include "cuda/partial.cuh"

#define UPS_NODE_CELLS UPS_CELLS_FOR(sizeof(ups_partial))
static_assert(UPS_NODE_CELLS * UPS_CELL_BYTES == UPS_NODE_BYTES, "the host sizes the nodes");

typedef struct ups_ticket {
    uint32_t number;
    uint64_t tag;
} ups_ticket;

/* Thread 0 draws. Work between this and sharing the ticket hides the delay. */
UPS_INLINE uint64_t ups_draw_ticket(ups_exchange exchange)
{
    return threadIdx.x == 0 && gridDim.x > 1 ? ups_increment_by_first_thread(exchange.tickets) : 0;
}

/* Gives the whole block the ticket that thread 0 drew. The last ticket readies the next run. */
UPS_INLINE ups_ticket ups_share_ticket(ups_exchange exchange, uint64_t drawn)
{
    const uint64_t per_run = (uint64_t)1 << UPS_TICKET_BITS;
    __shared__ uint64_t shared;
    if (threadIdx.x == 0) {
        shared = drawn;
        if (gridDim.x > 1 && drawn % per_run == gridDim.x - 1)
            atomicAdd((unsigned long long *)exchange.tickets, per_run - gridDim.x);
    }
    __syncthreads();
    const ups_ticket ticket = {(uint32_t)(shared % per_run), exchange.nonce + shared / per_run};
    return ticket;
}

UPS_INLINE void ups_post(ups_exchange exchange, ups_ticket ticket, uint32_t node, ups_partial sum)
{
    char *cells = exchange.cells + (size_t)node * UPS_NODE_BYTES;
    uint64_t words[UPS_NODE_CELLS] = {};
    memcpy(words, &sum, sizeof sum);
#pragma unroll
    for (uint32_t i = 0; i < UPS_NODE_CELLS; i++)
        ups_store_cell(cells + i * UPS_CELL_BYTES, words[i], ticket.tag);
}

UPS_INLINE ups_partial ups_await(ups_exchange exchange, ups_ticket ticket, uint32_t node)
{
    const char *cells = exchange.cells + (size_t)node * UPS_NODE_BYTES;
    uint64_t words[UPS_NODE_CELLS];
    for (bool whole = false; !whole;) {
        whole = true;
#pragma unroll
        for (uint32_t i = 0; i < UPS_NODE_CELLS; i++) {
            uint64_t tag;
            ups_load_cell(cells + i * UPS_CELL_BYTES, &words[i], &tag);
            whole &= tag == ticket.tag;
        }
#if UPS_BACKOFF
        if (!whole)
            __nanosleep(UPS_BACKOFF);
#endif
    }
    ups_partial sum;
    memcpy(&sum, words, sizeof sum);
    return sum;
}

#endif
