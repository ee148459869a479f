/* A set of vectors beside a plain copy of them, and what the documented formulas answer. */
#ifndef TESTS_VECTORS_H
#define TESTS_VECTORS_H

#include "neighbors.h"

typedef enum vector_kind {
    VECTORS_EVEN,
    VECTORS_SHIFTED,   /* Far from the origin. */
    VECTORS_CLUSTERED, /* In three tight, distant clusters, one after the other. */
    VECTORS_REPEATED,  /* Copies of five. */
    VECTORS_WILD,      /* Of every size, and some zero or not finite. */
    VECTOR_KINDS
} vector_kind;

typedef struct library {
    ups_points_desc desc;
    ups_plan set;
    float *vectors; /* Exactly the set's. A removed one starts with NaN. */
    size_t count;
} library;

library new_library(ups_points_desc desc, size_t most_vectors);

/* Coordinates that the library's type holds exactly. */
float *new_vectors(const library *of, vector_kind kind, size_t count);
/* The same numbers in that type, on the host. */
void *encoded(const library *of, const float *vectors, size_t count);

void shelve(library *it, const float *vectors, size_t count);
void discard(library *it, size_t count);

float vector_distance(const library *of, const float *query, size_t id);

/*
 * Compares the nearest, and with a radius also all within it, with the formulas' answers.
 * The query's `queries` are floats, and its offsets are on the host.
 */
void assert_finds(const library *it, ups_points_query query);

#endif
