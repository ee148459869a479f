/* What a set of vectors' bookkeeping and the code that touches its vectors agree on. */
#ifndef UPS_VECTORS_VECTORS_LAUNCH_H
#define UPS_VECTORS_VECTORS_LAUNCH_H

#include "neighbors/points_launch.h"

#define UPS_SUMS          32U /* That a measure's terms are dealt to. */
#define UPS_FRAME_SAMPLES 32U

/* On a GPU. */
#define UPS_TILE_POINTS   256U
#define UPS_DEAL_POINTS   4096U /* See ups_place_of. */
#define UPS_TEAM_QUERIES  64U   /* A team is four warps. */
#define UPS_TILE_GROUPS   16U   /* Of points, whose best scores a sample notes. */
#define UPS_PLAIN_QUERIES 8U    /* That a warp measures at once. */
#define UPS_PLAIN_STRETCH 256U  /* The most points between two looks at the length of a list. */

typedef enum ups_element {
    UPS_ELEMENT_F32,
    UPS_ELEMENT_F16,
    UPS_ELEMENT_BF16,
    UPS_ELEMENT_U8
} ups_element;

typedef enum ups_likeness {
    UPS_BY_DISTANCE,
    UPS_BY_SQUARE,
    UPS_BY_ANGLE,
    UPS_BY_PRODUCT
} ups_likeness;

/* What kernels are compiled for. */
typedef struct ups_vector_form {
    uint32_t dimensions;
    uint32_t depth; /* Coordinates in a sketch, with its padding. 0 if the set has no sketches. */
    ups_element element;
    ups_likeness likeness;
    float grain; /* A sketch's usual relative error. Any value is right, and this one is tight. */
} ups_vector_form;

/* The shift and scale that bring most vectors near 0, with lengths of about 16. */
typedef struct ups_frame {
    float scale;
    float sampled[UPS_FRAME_SAMPLES]; /* Lengths about the centre. */
} ups_frame;

/* A set's arrays. Those from `sketches` on go by place, and fill whole tiles. */
typedef struct ups_shelf {
    void *vectors;  /* As they were given. */
    float *factors; /* 1, or what gives a cosine's vector the length 1. NaN if it is absent. */
    ups_frame *frame;
    float *centre;
    uint32_t *removed;
    void *sketches;
    float *highs;  /* Added to a product of sketches, these give a score that is not too low, */
    float *lows;   /* and these one that is not too high. Only on a GPU. */
    float *steps;  /* What 1 stands for in a sketch. Only on the CPU. */
    uint32_t kept; /* Places in `sketches`, in whole tiles. A search redraws those of the rest. */
} ups_shelf;

/* See generic/vector_steps.h. The last two take a whole vector, and are each back end's own. */
typedef enum ups_chore_kind {
    UPS_CHORE_CENTRE,
    UPS_CHORE_SAMPLE,
    UPS_CHORE_SCALE,
    UPS_CHORE_REMOVE,
    UPS_CHORE_RESET,
    UPS_CHORE_CHECK,
    UPS_CHORE_CHECK_COUNT,
    UPS_CHORE_READ,
    UPS_CHORE_WEIGH,
    UPS_CHORE_SKETCH
} ups_chore_kind;

typedef struct ups_chore {
    ups_chore_kind kind;
    uint32_t first, end; /* Its items. */
    uint32_t count;      /* Of the set's ids. */
    bool has_wide_ids;
    const void *in;
    void *out;
    bool *present;
    ups_shelf shelf;
} ups_chore;

/* One query in a search. Its score for a measure m is offset - slope * m. */
typedef struct ups_probe {
    float factor;
    float offset, slope, slack;
    float cut;   /* Points that score below it are passed over: all of them, if it is NaN. */
    float reach; /* No neighbour has a larger measure. */
    uint32_t first_id, end_id, self;
    uint32_t found;
    bool is_settled;
    uint32_t gatherers; /* In a GPU's plain search: the blocks that have gathered their share, */
    uint64_t bound;     /* and a key that k of all the parts' keys are at or below. */
} ups_probe;

/* A batch of a quest's queries. */
typedef struct ups_batch {
    uint32_t first, count;
    bool is_filtered;

    /* On a GPU. */
    ups_probe *probes;
    void *sketches;
    uint64_t *pool;
    uint64_t pool_keys;
    uint32_t room;        /* In the pool, for a query's candidates and again for its keys. */
    uint32_t tiles, span; /* That a pass takes, and of those a block. */
    uint32_t stride, run; /* A sample takes one tile in `stride`, and `run` of them form groups. */
    bool may_retry;
    uint32_t *stragglers; /* Their number, and then the queries that the filter failed. */

    /* Where sketches are redrawn, a pass takes a stretch of its tiles at a time, up to `tiles`. */
    uint32_t first_tile;   /* The one that the shelf's `sketches` then start with. */
    uint32_t retry;        /* 0 in the first pass of the filter. */
    uint32_t *last_wanted; /* The last retry that any query needs. */

    ups_shelf shelf;
    ups_quest quest;
} ups_batch;

/*
 * On a GPU, each whole 4,096 of a set's `count` points are dealt to their 16 tiles, so that one
 * tile is a fair sample even if similar points have neighbouring ids. On the CPU a place is an id.
 */
UPS_INLINE uint32_t ups_place_of(uint32_t id, uint32_t count)
{
    const uint32_t round = id % UPS_DEAL_POINTS / 16;
    const uint32_t tile = (id + (round * 0x9e3779b9U >> 28)) % 16; /* No data has this period. */
    return (id | (UPS_DEAL_POINTS - 1)) < count
               ? id - id % UPS_DEAL_POINTS + tile * UPS_TILE_POINTS + round
               : id;
}

UPS_INLINE uint32_t ups_id_at(uint32_t place, uint32_t count)
{
    const uint32_t round = place % UPS_TILE_POINTS;
    const uint32_t turn = (place / UPS_TILE_POINTS - (round * 0x9e3779b9U >> 28)) % 16;
    return (place | (UPS_DEAL_POINTS - 1)) < count
               ? place - place % UPS_DEAL_POINTS + round * 16 + turn
               : place;
}

/* The keys that a query needs for each part of the points in a GPU's plain search. */
UPS_INLINE uint64_t ups_plain_keys(uint32_t k, uint32_t stretch)
{
    return 3 * (uint64_t)k + 2 * stretch;
}

#endif
