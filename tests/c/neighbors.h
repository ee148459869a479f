/* A point set beside a plain copy of its points, and what brute force on that copy answers. */
#ifndef TESTS_NEIGHBORS_H
#define TESTS_NEIGHBORS_H

#include "support.h"

DEFINE_PLAN_MAKER(points_plan, ups_points_desc, ups_plan_points)

typedef enum cloud_kind {
    CLOUD_EVEN,
    CLOUD_GRID,    /* A few whole numbers, so that ties and duplicates abound. */
    CLOUD_HOSTILE, /* Clusters far from the origin, outliers, NaN and infinity. */
    CLOUD_KINDS
} cloud_kind;

typedef struct model {
    ups_points_desc desc; /* With `dimensions`. */
    ups_plan set;
    double *points; /* Exactly the set's. A removed one starts with NaN. */
    size_t count;
} model;

model new_model(ups_points_desc desc, size_t most_points);

/* Coordinates that the model's type holds exactly. */
double *new_cloud(const model *of, cloud_kind kind, size_t count);
/* The same numbers in the model's type: on the host, or at random there or on the device. */
void *typed_on_host(const model *of, const double *points, size_t count);
void *typed(const model *of, const double *points, size_t count);

void insert_into(model *it, const double *points, size_t count);
void remove_from(model *it, size_t count);

/*
 * Asks for the nearest, and with a radius also for all within it, and compares every result with
 * brute force. The query's `queries` are doubles, and its offsets are on the host.
 */
void assert_answers(const model *it, ups_points_query query);

#endif
