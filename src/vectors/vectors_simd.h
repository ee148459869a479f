/* The loops of a set of vectors, for each SIMD level. */
#ifndef UPS_VECTORS_VECTORS_SIMD_H
#define UPS_VECTORS_VECTORS_SIMD_H

#include "cpu/level.h"
#include "generic/fault.h"
#include "vectors/vectors_launch.h"

/*
 * A sketch is a byte for each coordinate, which counts steps of its own size. A tile has four
 * coordinates of each of its points in turn, raised by 128. A query's are signed, in a plain row.
 */
#define UPS_CPU_TILE 64U
#define UPS_CPU_BAND 6U  /* Queries that pass over a tile together. */
#define UPS_CPU_ROWS 16U /* Points that are widened at a time. */

/* A query in one part of the points. Its nearest are cut back to k when they fill the room. */
typedef struct ups_seeker {
    ups_probe probe;
    float step;
    int32_t start;  /* Of its products, which takes the points' 128s back out. */
    uint32_t room;  /* For keys. */
    uint64_t bound; /* No later key can be a neighbour's. */
    uint64_t *keys; /* All parts share a list within a radius, and its `length`. */
    uint32_t *length;
} ups_seeker;

/* Sets a bit for each of a tile's points that a query's cut lets through. */
typedef void ups_sieve(uint64_t *masks, const ups_shelf *shelf, size_t tile, size_t depth,
                       const ups_seeker *seekers, const int8_t *sketches, size_t count);

typedef struct ups_cpu_form {
    ups_vector_form form;
    size_t width;     /* Of a *row*: a vector as it is measured, in floats and padded with zeros. */
    float most_steps; /* In a query's sketch. */
    ups_sieve *sieve;
} ups_cpu_form;

/* Some queries of a batch, and a part of the points. */
typedef struct ups_cpu_unit {
    const ups_batch *batch;
    uint32_t first_query, count, first_id, end_id;
    ups_seeker *seekers;
    const float *rows;
    const int8_t *sketches;
    float *spare_rows;   /* UPS_CPU_ROWS of them. */
    uint8_t *spare_tile; /* For sketches that the set does not keep. */
} ups_cpu_unit;

#define UPS_CPU_UNIT_QUERIES 384U

typedef struct ups_vector_loops {
    /* These two need a spare row. */
    ups_fault (*chore)(const ups_cpu_form *cpu, const ups_chore *chore, float *spare,
                       uint32_t first, uint32_t end);
    void (*probe)(const ups_cpu_form *cpu, const ups_batch *batch, uint32_t query,
                  ups_seeker *seeker, float *row, int8_t *sketch, float *spare);
    void (*search)(const ups_cpu_form *cpu, const ups_cpu_unit *unit);
    /* At the widest level it needs VNNI, and at the others queries of 7 bits. */
    ups_sieve *sieve;
} ups_vector_loops;

UPS_DECLARE_LEVELS(ups_vector_loops, ups_vector_loops);

/* keys_cpu.c */
/* Moves the k first keys to the front, and returns the last of them. k is from 1 to the count. */
uint64_t ups_keep_first(uint64_t *keys, size_t count, size_t k);
/* Returns the one of the two arrays that has them in order. */
const uint64_t *ups_sort_keys(uint64_t *keys, uint64_t *spare, size_t count);

#endif
