/* How the sparse and tridiagonal rows lay their matrices out in a job's `other` array. */
#ifndef BENCH_SPARSE_H
#define BENCH_SPARSE_H

#include "peer.h"

#include <stdint.h>

/* Square, with `count` rows and `other_count` entries. */
typedef struct bench_csr {
    int32_t *offsets, *indices;
    void *values;
} bench_csr;

static inline size_t bench_padded(size_t count)
{
    return (count / 64 + 1) * 64;
}

static inline bench_csr bench_csr_in(const void *other, size_t rows, size_t entries)
{
    int32_t *offsets = (int32_t *)other;
    int32_t *indices = offsets + bench_padded(rows);
    const bench_csr matrix = {offsets, indices, indices + bench_padded(entries)};
    return matrix;
}

/* The lower, main or upper diagonal of `count` unknowns, in systems of `other_count`. */
static inline void *bench_diagonal(const bench_job *job, size_t which, size_t item_size)
{
    return (char *)job->other + which * bench_padded(job->count) * item_size;
}

#endif
