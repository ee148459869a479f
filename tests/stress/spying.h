/* What the spies on the host and on CUDA share. */
#ifndef TESTS_SPYING_H
#define TESTS_SPYING_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct tallies {
    atomic_long blocks, handles, contexts, acquisitions, waits, launches, records;
} tallies;

extern tallies tally;

/* Relaxed, so that ThreadSanitizer takes the books for no order between threads. */
static inline void count(atomic_long *counter, long change)
{
    atomic_fetch_add_explicit(counter, change, memory_order_relaxed);
}

bool must_fail(const char *name, unsigned kind);

#endif
