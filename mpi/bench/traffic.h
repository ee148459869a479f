/* Counts what this rank hands to MPI for other ranks, through MPI's profiling interface. */
#ifndef BENCH_TRAFFIC_H
#define BENCH_TRAFFIC_H

#include <stddef.h>

typedef struct traffic {
    size_t bytes, collectives;
} traffic;

extern traffic counted;

#endif
