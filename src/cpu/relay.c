#include "cpu/relay.h"

#include "runtime/numbers.h"
#include "runtime/system.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

enum { BOARD_BYTES = 32 << 10, LINE_BYTES = 64 };

/* By its third post after one, a thread has seen every other post twice, and so read that one. */
enum { POSTS_PER_THREAD = 3 };

/* Each has cache lines of its own. */
typedef struct post {
    atomic_size_t chunks; /* One more than the chunk that it is of; 0 at first. */
    _Alignas(16) char total[];
} post;

static post *post_for(const ups_relay *relay, size_t chunk)
{
    return (post *)(relay->board + chunk % (POSTS_PER_THREAD * relay->threads) * relay->post_bytes);
}

void ups_relay_run(const ups_cpu *cpu, size_t threads, size_t total_bytes, ups_relay_work *work,
                   void *job)
{
    const size_t post_bytes = ups_round_up(sizeof(post) + total_bytes, LINE_BYTES);
    threads = ups_min(threads, BOARD_BYTES / (POSTS_PER_THREAD * post_bytes));
    _Alignas(LINE_BYTES) char board[POSTS_PER_THREAD * threads * post_bytes];
    memset(board, 0, sizeof board);
    if (threads > 1) {
#pragma omp parallel num_threads(ups_cpu_team(cpu))
        {
            const size_t thread = (size_t)omp_get_thread_num();
            const size_t workers = ups_min(threads, (size_t)omp_get_num_threads());
            if (thread < workers)
                work(job, &(ups_relay){thread, workers, total_bytes, post_bytes, board});
        }
    } else {
        work(job, &(ups_relay){0, 1, total_bytes, post_bytes, board});
    }
}

void ups_relay_post(const ups_relay *relay, size_t chunk, const void *total)
{
    post *mine = post_for(relay, chunk);
    memcpy(mine->total, total, relay->total_bytes);
    atomic_store_explicit(&mine->chunks, chunk + 1, memory_order_release);
}

size_t ups_relay_catch_up(const ups_relay *relay, size_t chunk)
{
    const size_t first = chunk < relay->threads ? 0 : chunk - relay->threads;
    for (size_t earlier = first; earlier < chunk; earlier++)
        __builtin_prefetch(post_for(relay, earlier));
    return first;
}

const void *ups_relay_await(const ups_relay *relay, size_t chunk)
{
    const post *posted = post_for(relay, chunk);
    for (unsigned tries = 0;
         atomic_load_explicit(&posted->chunks, memory_order_acquire) != chunk + 1;)
        ups_relax(tries++);
    return posted->total;
}
