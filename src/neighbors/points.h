/* What the files of the point set share. Each back end's plan starts with a ups_points. */
#ifndef UPS_NEIGHBORS_POINTS_H
#define UPS_NEIGHBORS_POINTS_H

#include "neighbors/points_launch.h"
#include "runtime/plan.h"

#include <upsweep/points.h>

typedef struct ups_vectors ups_vectors;

typedef struct ups_points {
    ups_plan_base base;
    ups_space space;
    ups_scales scales;
    size_t weight_count;
    size_t real_size, coordinate_size, point_size, id_size;
    ups_plan sort, scan;
    uint32_t refined_level; /* Of the largest pieces that the back end can `refine`, or 0. */
    /* See vectors/vectors.h. With these, the tree has only its points, count and removals. */
    ups_vectors *vectors;

    /* The rest is guarded by the back end's `enter`. */
    ups_tree tree;
    size_t tree_bytes, slots_bytes;
    size_t removals;       /* Ids given to remove, which bounds the points removed. */
    size_t fresh_removals; /* Those since the whole tree was last arranged. */
    size_t loose_removals; /* Those since all boxes were last fitted. */
} ups_points;

/* One public call in progress. */
typedef struct ups_points_call {
    ups_points *set;
    ups_stream stream;
    bool changes_set;
    bool stays_on_host; /* It needs no stream. */
    bool is_captured;
    const ups_points_query *query; /* Of a search. */
    void *own;                     /* The back end's. */
} ups_points_call;

typedef ups_status ups_points_body(ups_points_call *call, const void *given);

typedef struct ups_points_class {
    ups_plan_class plan;
    /* `program` has the user's text and the definitions that both compilers need. */
    ups_status (*init)(ups_points *set, ups_program *program);
    /* Runs `body`, after the calls before it. Everything below is for bodies. */
    ups_status (*enter)(ups_points_call *call, ups_points_body *body, const void *given);

    /* Whether an array needs copying to or from the device, which is refused during capture. */
    ups_status (*locate)(ups_points_call *call, const char *name, const void *array, bool *is_away);
    /* Copies such an array to the device, and does not wait unless it must. */
    ups_status (*send)(ups_points_call *call, void *to, const void *from, size_t bytes);
    /* Gives the call's scratch, once. */
    ups_status (*claim)(ups_points_call *call, size_t bytes, char **scratch);
    /* Frees memory of the set's, as soon as no work or graph can use it. */
    void (*retire)(ups_points *set, void *memory, size_t bytes);

    ups_status (*step)(ups_points_call *call, const ups_step *step);
    /* Arranges each 2^level of the step's slots. If the tree has leaves, it lays the whole ones. */
    ups_status (*refine)(ups_points_call *call, const ups_step *step);
    /* The scratch that a quest for the nearest needs for its `lists`. Optional. */
    size_t (*list_bytes)(const ups_points *set, const ups_quest *quest);
    ups_status (*hunt)(ups_points_call *call, ups_quest *quest);
    size_t fewest_arranged;       /* Fewer queries than this are not worth putting in order. */
    size_t hunters_per_processor; /* The searches that keep one busy. */
} ups_points_class;

extern const ups_points_class ups_points_cpu, ups_points_cuda;

static inline const ups_points_class *ups_points_class_of(const ups_points *set)
{
    return (const ups_points_class *)set->base.class;
}

/* points.c */
ups_status ups_points_enter(ups_plan points, const char *range, ups_points_call call,
                            ups_points_body *body, const void *given);
/* Calls the query's `progress`. */
ups_status ups_points_report(const ups_points_call *call, size_t done);
ups_status ups_points_step(ups_points_call *call, ups_step *step, ups_step_kind kind, size_t first,
                           size_t end);
/* Takes the step's `in`, from either side, as the points from `first` to below `end`. */
ups_status ups_points_adopt(ups_points_call *call, ups_step *step, ups_step_kind kind, size_t first,
                            size_t end, bool is_away);
ups_status ups_points_check_items(ups_points_call *call, const char *name, const void *start,
                                  size_t count, size_t size, size_t alignment, bool *is_away);
void ups_points_release(ups_points *set);

/* read.c. A call that takes ids. Those of its arrays that are away pass through the scratch. */
typedef struct ups_id_call {
    const void *ids;
    size_t count;
    void *coordinates;
    bool *present;
} ups_id_call;

/* Writes the call's results, and gives the step its ids. It claims at least `bytes` of scratch. */
ups_status ups_points_look_up(ups_points_call *call, const ups_id_call *given, ups_step *step,
                              size_t bytes, char **scratch);

/* space.c */
ups_status ups_points_resolve_metric(ups_points *set, const ups_points_desc *desc);
ups_status ups_points_weigh(const ups_points *set, ups_scales *scales, const double *weights);
/* The largest measure whose distance is within the radius, which may be infinite. */
double ups_points_reach(const ups_points *set, double radius);

/* arrange.c. Reorders the ids of the step's tree from `first` on, with room for as many `keys`. */
size_t ups_arranging_bytes(const ups_points *set, size_t count);
ups_status ups_arrange(ups_points_call *call, const ups_step *whole, size_t first, float *keys,
                       char *scratch);

#endif
