/*
 * Which rank holds which part of space: a k-d tree whose leaves are the ranks, and which every rank
 * has. The node of some ranks splits them at their middle, whose number is also its own. Splits
 * only balance the load. Whom a query must visit is decided by the boxes around the ranks' points.
 *
 * Both compilers read this file, as they do steps.h.
 */
#ifndef UPS_MPI_REGIONS_H
#define UPS_MPI_REGIONS_H

#ifndef __CUDACC_RTC__
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

#define MOST_AXES 8 /* With more, nearly every query would visit nearly every rank. */

/* Equal coordinates are split by id, so that even equal points spread evenly. */
typedef struct split {
    double at;
    uint64_t id;
    int axis;
} split;

typedef struct box {
    double low[MOST_AXES], high[MOST_AXES];
    uint64_t points;
} box;

typedef enum norm_kind { SQUARES, SUM, LARGEST } norm_kind;

typedef struct regions {
    int ranks;
    int dimensions;
    int axes; /* 0 if space is not divided: then every rank with points is as near as any. */
    norm_kind norm;
    bool is_single; /* Coordinates and measures are f32. */
    const double *periods;
    split *splits;
    box *boxes; /* Each rank's, and then each node's. */
} regions;

typedef struct span {
    int first, end;
} span;

/* The nodes that a walk from the root has yet to see. */
typedef struct walk {
    span waiting[33];
    int count;
} walk;

static inline int middle_of(span ranks)
{
    return ranks.first + (ranks.end - ranks.first) / 2;
}

static inline box *box_of(const regions *space, span ranks)
{
    const bool is_leaf = ranks.end - ranks.first == 1;
    return &space->boxes[is_leaf ? ranks.first : space->ranks + middle_of(ranks)];
}

static inline void descend(walk *nodes, span ranks)
{
    const span low = {ranks.first, middle_of(ranks)};
    const span high = {low.end, ranks.end};
    nodes->waiting[nodes->count++] = high;
    nodes->waiting[nodes->count++] = low;
}

static inline double real_at(const regions *space, const void *reals, size_t index)
{
    return space->is_single ? ((const float *)reals)[index] : ((const double *)reals)[index];
}

static inline void set_real(const regions *space, void *reals, size_t index, double real)
{
    if (space->is_single)
        ((float *)reals)[index] = (float)real;
    else
        ((double *)reals)[index] = real;
}

/* Within half a period of 0, just as a plain set has it. The remainder is exact. */
static inline double wrapped(const regions *space, const void *points, size_t point, int c)
{
    const double x = real_at(space, points, point * space->dimensions + c);
    const double period = c < space->axes ? space->periods[c] : 0;
    return period > 0 && 2 * fabs(x) > period ? remainder(x, period) : x;
}

/* Returns false for a point that is not finite, which neither is nor has a neighbour. */
static inline bool find_place(const regions *space, const void *points, size_t point, double *place)
{
    bool is_finite = true;
    for (int c = 0; c < space->axes; c++) {
        place[c] = wrapped(space, points, point, c);
        is_finite &= fabs(place[c]) <= DBL_MAX;
    }
    return is_finite;
}

static inline bool is_before(double x, uint64_t id, double other_x, uint64_t other_id)
{
    return (x < other_x) | ((x == other_x) & (id < other_id));
}

static inline int home_of(const regions *space, const double *place, uint64_t id)
{
    span ranks = {0, space->ranks};
    while (ranks.end - ranks.first > 1) {
        const int middle = middle_of(ranks);
        const split *cut = &space->splits[middle];
        /* A mask, since a branch would go each way half of the time. */
        const int is_low = -(int)is_before(place[cut->axis], id, cut->at, cut->id);
        ranks.end += (middle - ranks.end) & is_low;
        ranks.first += (middle - ranks.first) & ~is_low;
    }
    return ranks.first;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* Never above what a plain set computes for a point in the box, however it rounds or underflows. */
static inline double least_measure(const regions *space, const box *around, const double *place)
{
    const double error = 4 * MOST_AXES * (space->is_single ? FLT_EPSILON : DBL_EPSILON);
    const double tiny = MOST_AXES * (space->is_single ? FLT_MIN : DBL_MIN);
    double measure = 0;
    for (int c = 0; c < space->axes; c++) {
        const double below = around->low[c] - place[c];
        const double above = place[c] - around->high[c];
        double gap = greater(below, above);
        if (space->periods[c] > 0)
            gap = lesser(gap, space->periods[c] * (1 - error) + lesser(below, above));
        gap = greater(gap, 0);
        if (space->norm == LARGEST)
            measure = greater(measure, gap);
        else
            measure += space->norm == SQUARES ? gap * gap : gap;
    }
    return lesser(measure, DBL_MAX) * (1 - error) - tiny;
}

/* Counts the ranks, other than `except`, that may have a point within reach, and perhaps lists
 * them. */
static inline int ranks_near(const regions *space, const double *place, double reach, int except,
                             int64_t *ranks)
{
    const span all = {0, space->ranks};
    int count = 0;
    walk nodes;
    nodes.count = 0;
    for (descend(&nodes, all); nodes.count > 0;) {
        const span node = nodes.waiting[--nodes.count];
        const bool is_leaf = node.end - node.first == 1;
        const box *around = box_of(space, node);
        if ((is_leaf && node.first == except) || around->points == 0 ||
            least_measure(space, around, place) > reach)
            continue;
        if (!is_leaf)
            descend(&nodes, node);
        else if (ranks)
            ranks[count] = node.first;
        count += is_leaf;
    }
    return count;
}

#endif
