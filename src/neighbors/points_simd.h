/* A point set's loops, for each type and SIMD level. */
#ifndef UPS_NEIGHBORS_POINTS_SIMD_H
#define UPS_NEIGHBORS_POINTS_SIMD_H

#include "cpu/level.h"
#include "generic/fault.h"
#include "neighbors/points_launch.h"

/* A list takes this much for each match, and is written up to a row past its end. */
#define UPS_LIST_BYTES(real_size) (2 * (real_size) + 4 * sizeof(uint32_t))

/* See user_metric.c. */
typedef void ups_user_loop(void *out, const void *query, const void *points, size_t count,
                           const void *weights);

/* The commonest spaces are measured by loops of their own. */
typedef enum ups_form { UPS_PLANE, UPS_SOLID, UPS_FLAT_POSE, UPS_POSE, UPS_ANY_FORM } ups_form;

static const ups_space ups_forms[UPS_ANY_FORM] = {
    [UPS_PLANE] = {2, 1, 0, false, true, true, {{UPS_TERM_EUCLIDEAN, 0, 2}}},
    [UPS_SOLID] = {3, 1, 0, false, true, true, {{UPS_TERM_EUCLIDEAN, 0, 3}}},
    [UPS_FLAT_POSE] =
        {3, 2, 1 << 2, true, false, true, {{UPS_TERM_EUCLIDEAN, 0, 2}, {UPS_TERM_MANHATTAN, 2, 3}}},
    [UPS_POSE] =
        {7, 2, 0, true, false, true, {{UPS_TERM_EUCLIDEAN, 0, 3}, {UPS_TERM_ROTATION, 3, 7}}},
};

typedef struct ups_cpu_metric {
    const ups_space *space;
    ups_form form;
    ups_user_loop *user_loop;
} ups_cpu_metric;

typedef struct ups_points_loops {
    ups_fault (*step)(const ups_cpu_metric *metric, const ups_step *step, uint32_t first,
                      uint32_t end);
    /*
     * For some of the queries, with a list of the quest's `list_room`. For distances it takes some
     * of the leaves instead.
     */
    ups_fault (*hunt)(const ups_cpu_metric *metric, const ups_quest *quest, void *room,
                      uint32_t first, uint32_t end);
} ups_points_loops;

UPS_DECLARE_LEVELS(ups_points_loops, ups_points_f32);
UPS_DECLARE_LEVELS(ups_points_loops, ups_points_f64);

#endif
