/* What a point set's bookkeeping and the code that touches its points agree on. */
#ifndef UPS_NEIGHBORS_POINTS_LAUNCH_H
#define UPS_NEIGHBORS_POINTS_LAUNCH_H

#include "generic/prelude.h"

#define UPS_FAN_BITS     5
#define UPS_FAN          32U /* Points in a leaf, and boxes in a node. */
#define UPS_MOST_LEVELS  6
#define UPS_MOST_TERMS   16
#define UPS_SHORT_VECTOR 32 /* Only points of up to this many coordinates get an index. */
#define UPS_NO_ID        UINT32_MAX

/* Only in a few dimensions do neighbouring queries share most of their leaves. */
#define UPS_SHORTLIST_DIMENSIONS 4
#define UPS_SHORTLIST_LEAVES     64U

/* What a thread of crowd.cuh can note, in an odd number of words, and its warp's room in matches.
 */
#define UPS_MOST_HITS             74U
#define ups_crowd_list(real_size) ((real_size) == 4 ? 736U : 432U)

/* A block of refine.cuh takes from 2^8 to 2^13 slots, and each of its threads 8. */
#define UPS_LEAST_REFINED 8
#define UPS_MOST_REFINED  13
#define UPS_REFINED_EACH  8U

/* In the order of ups_metric. */
typedef enum ups_term_kind {
    UPS_TERM_EUCLIDEAN,
    UPS_TERM_SQUARED,
    UPS_TERM_MANHATTAN,
    UPS_TERM_CHEBYSHEV,
    UPS_TERM_ROTATION
} ups_term_kind;

typedef struct ups_term {
    ups_term_kind kind;
    uint32_t first, end; /* Its coordinates. */
} ups_term;

/* The form of a metric, which kernels are compiled for. C text has no terms. */
typedef struct ups_space {
    uint32_t dimensions, term_count;
    uint32_t periodic; /* A bit for each coordinate. */
    bool is_sum;       /* Of weighted terms. */
    bool is_rooted;    /* Searches compare squares, and take the root of their results. */
    bool is_indexed;
    ups_term terms[UPS_MOST_TERMS];
} ups_space;

/* The numbers in a metric, in the set's type: the weights, and then the periods. */
typedef union ups_scales {
    float f32[UPS_MOST_TERMS + UPS_SHORT_VECTOR];
    double f64[UPS_MOST_TERMS + UPS_SHORT_VECTOR];
} ups_scales;

/*
 * Each point has a slot, and each 32 slots are a leaf. Node n of level 1 has the boxes of the
 * leaves from 32n on, node n of level 2 those of the nodes from 32n on, and so on up to one node
 * at `height`. Boxes are tight whatever the order of the slots, so that order decides only speed.
 */
typedef struct ups_tree {
    void *points;    /* By id. One that is removed, or not finite, is all NaN. */
    void *leaves;    /* A row of 32 for each coordinate. NaN fills the last leaf. */
    uint32_t *ids;   /* By slot. */
    void *boxes;     /* For each node, the rows of the low corners and then those of the high. */
    uint32_t *least; /* The least id in each box. */
    uint32_t *slots; /* By id. NULL until a point is removed. */
    uint32_t *removed;
    uint32_t count, height; /* Without a height there are no boxes. */
    uint32_t first_node[UPS_MOST_LEVELS + 1];
} ups_tree;

/* See generic/point_steps.h. */
typedef enum ups_step_kind {
    UPS_STEP_ADOPT,
    UPS_STEP_APPEND,
    UPS_STEP_CHOOSE,
    UPS_STEP_KEY,
    UPS_STEP_LAY,
    UPS_STEP_FIT,
    UPS_STEP_REMOVE,
    UPS_STEP_RESET,
    UPS_STEP_CHECK,
    UPS_STEP_CHECK_COUNT,
    UPS_STEP_READ
} ups_step_kind;

typedef struct ups_split {
    double origin;
    uint32_t axis;
} ups_split;

typedef struct ups_step {
    ups_step_kind kind;
    uint32_t first, end; /* Its items. */
    uint32_t level;      /* Of the boxes to fit; or a piece to split has 2^level slots. */
    bool has_wide_ids;
    const void *in;
    const uint64_t *count_at; /* Of the points to adopt. Optional. */
    void *out;
    bool *present;
    ups_split *splits;
    uint32_t *offsets;
    float *keys;
    ups_tree tree;
    ups_scales scales;
} ups_step;

typedef enum ups_aim { UPS_AIM_NEAREST, UPS_AIM_COUNT, UPS_AIM_LIST, UPS_AIM_DISTANCES } ups_aim;

/* A batch of queries. See generic/hunt.h. */
typedef struct ups_quest {
    ups_aim aim;
    uint32_t count;
    const void *queries;
    const uint64_t *count_at; /* Later queries find nothing. Optional. */
    const uint32_t *order;    /* In which to take them. Optional. */
    uint32_t k, limit;        /* At most the tree's count. */
    double reach;             /* The largest measure that is a neighbour's. */
    float margin;             /* From a typical k-th measure to a guess that is seldom too small. */
    bool excludes_self, is_unordered, has_wide_ids;
    bool skips_root; /* The loops are a Euclidean set's, and this set is not. */
    bool shortlists; /* Each 32 queries lie close together. */
    bool has_crowds; /* A GPU tries a thread for each of them. */
    uint32_t clouds;
    const int64_t *cloud_offsets, *query_offsets;

    /*
     * Brute force for a few queries takes two passes. In the first a query has a row for each part
     * of the points, and gets measures. In the second those rows are its leaves.
     */
    uint32_t parts, finalist_leaves;
    const void *finalists;
    const uint32_t *finalist_ids;

    void *distances, *ids;
    int64_t *counts;
    const int64_t *offsets;
    uint64_t columns, pitch, room;

    uint32_t share;     /* Queries that a warp takes in a row. */
    uint32_t list_room; /* Matches that a list can hold. */
    void *lists;        /* The back end's scratch. */
    ups_tree tree;
    ups_scales scales;
} ups_quest;

/* The room in a list for the k nearest. */
UPS_INLINE uint32_t ups_longest_list(uint32_t k)
{
    return k + k / 2 + 2 * UPS_FAN;
}

#endif
