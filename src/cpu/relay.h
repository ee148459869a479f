/*
 * A prefix across threads, in one trip through memory. Threads take turns at chunks that fit the L2
 * cache. For each of its chunks in order, a thread posts the chunk's total, adds up the totals
 * posted since its last chunk, and then finishes the chunk. Every thread adds all the totals in the
 * same order, so floats repeat.
 */
#ifndef UPS_CPU_RELAY_H
#define UPS_CPU_RELAY_H

#include "cpu/cpu.h"

#define UPS_CHUNK_BYTES (128 << 10)

/* One thread's view. Its chunks are `thread`, `thread + threads` and so on. */
typedef struct ups_relay {
    size_t thread, threads;
    size_t total_bytes, post_bytes;
    char *board;
} ups_relay;

typedef void ups_relay_work(void *job, const ups_relay *relay);

/* Runs `work` on up to that many threads, for totals of that size. */
void ups_relay_run(const ups_cpu *cpu, size_t threads, size_t total_bytes, ups_relay_work *work,
                   void *job);

/* The last chunk need not be posted. */
void ups_relay_post(const ups_relay *relay, size_t chunk, const void *total);

/* The first total that the thread has yet to add. It must await all from there to below `chunk`. */
size_t ups_relay_catch_up(const ups_relay *relay, size_t chunk);

/* The total is aligned to 16 bytes, and lasts until the thread's next post. */
const void *ups_relay_await(const ups_relay *relay, size_t chunk);

#endif
