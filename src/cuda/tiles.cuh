/*
 * Runs a prefix computation over tiles, at the speed of a copy.
 *
 * A block stays on its multiprocessor and draws tile after tile. In each turn it starts fetching
 * one tile, totals an earlier one and posts that, and finishes a still earlier one, whose elders
 * have had time to post theirs. So memory never stands idle while a block waits for its prefix.
 *
 *   UPS_AHEAD  turns from fetching a tile to totalling it
 *   UPS_DELAY  turns from totalling it to finishing it
 *
 * The kernel defines `struct ups_job` and the three steps below. `nth` counts a block's own tiles.
 */
#ifndef UPS_CUDA_TILES_CUH
#define UPS_CUDA_TILES_CUH

#include "cuda/prefix.cuh"

/*
 * No tile is finished until all before it are posted, and a block holds a few tickets at most. So
 * while a block holds an unposted tile, as it always does if it fetches ahead, the others get only
 * so far past it, and the nodes that it still has to read are not overwritten.
 */
static_assert(UPS_AHEAD >= 1 && 2 * UPS_LAP_NODES + UPS_MOST_TILE_BLOCKS *
                                                        (UPS_AHEAD + UPS_DELAY + 1) *
                                                        (UPS_AHEAD + UPS_DELAY + 2) <=
                                    UPS_RING_NODES,
              "the ring must outlast the slowest block");

typedef struct ups_job ups_job;

UPS_INLINE void ups_fetch_tile(ups_job *job, uint32_t tile, uint32_t nth);
/* Gives the total of this thread's items. */
UPS_INLINE ups_partial ups_total_tile(ups_job *job, uint32_t tile, uint32_t nth);
/* `before` is the total of all items before this thread's. */
UPS_INLINE void ups_finish_tile(ups_job *job, uint32_t tile, uint32_t nth, ups_partial before);

/* No items make one tile. */
UPS_INLINE uint32_t ups_count_tiles(ups_tile_shape shape, uint64_t count)
{
    return __umul64hi(count - (count > 0), shape.per_item) + 1;
}

/* With `one_each`, the grid has a block for every tile, and each draws only once. */
UPS_INLINE void ups_run_tiles(ups_job *job, ups_exchange exchange, uint32_t tiles, bool one_each,
                              const ups_params *params)
{
    enum { UPS_FETCHED = 0, UPS_TOTALLED = UPS_AHEAD, UPS_FINISHED = UPS_AHEAD + UPS_DELAY };
    __shared__ uint64_t shared_tickets[2];
    uint32_t
        held[UPS_FINISHED + 1]; /* The block's tiles, the newest first; `tiles` stands for none. */
    ups_partial within[UPS_DELAY + 1] = {};
    ups_tally tally = ups_new_tally(exchange);
#pragma unroll
    for (uint32_t i = 0; i <= UPS_FINISHED; i++)
        held[i] = tiles;

    const uint32_t draws = gridDim.x + (one_each ? 0 : tiles);
    const bool is_alone = one_each && gridDim.x == 1;
    bool is_drawing = !is_alone;
    uint64_t drawn = is_drawing ? ups_draw_ticket(exchange) : 0;
#pragma unroll 1
    for (uint32_t turn = 0;; turn++) {
#pragma unroll
        for (uint32_t i = UPS_FINISHED; i > 0; i--)
            held[i] = held[i - 1];
#pragma unroll
        for (uint32_t i = UPS_DELAY; i > 0; i--)
            within[i] = within[i - 1];
        held[UPS_FETCHED] = is_alone && turn == 0 ? 0 : tiles;
        if (is_drawing) {
            const ups_ticket ticket =
                ups_share_ticket(exchange, drawn, draws, &shared_tickets[turn % 2]);
            held[UPS_FETCHED] = ticket.number;
            tally.tag = ticket.tag;
            is_drawing = !one_each && ticket.number < tiles;
        } else {
            __syncthreads();
        }
        if (is_drawing)
            drawn = ups_draw_ticket(exchange);
        if (turn >= UPS_FINISHED && held[UPS_FINISHED] >= tiles)
            return;

        /* Loads return in order, so behind a fetch the nodes would wait for it. */
        if (held[UPS_FINISHED] < tiles) {
            ups_catch_up(&tally, held[UPS_FINISHED]);
            ups_read_nodes(&tally, held[UPS_FINISHED]);
        }
        if (held[UPS_FETCHED] < tiles)
            ups_fetch_tile(job, held[UPS_FETCHED], turn);
        if (held[UPS_TOTALLED] < tiles) {
            ups_partial total;
            within[0] = ups_block_prefix(
                ups_total_tile(job, held[UPS_TOTALLED], turn - UPS_TOTALLED), &total, params);
            if (threadIdx.x == UPS_THREADS - 1 && held[UPS_TOTALLED] + 1 < tiles)
                ups_post(ups_node(&tally, held[UPS_TOTALLED]), total);
        }
        if (held[UPS_FINISHED] < tiles) {
            const ups_partial elders = ups_finish_tally(&tally, held[UPS_FINISHED], params);
            if (threadIdx.x == 0 && held[UPS_FINISHED] % UPS_LAP_NODES == 0 &&
                held[UPS_FINISHED] > 0)
                ups_post(ups_checkpoint(&tally, held[UPS_FINISHED]), elders);
            ups_finish_tile(job, held[UPS_FINISHED], turn - UPS_FINISHED,
                            ups_then(elders, within[UPS_DELAY], params));
        }
    }
}

#endif
