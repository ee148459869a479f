/* What the host and the steps of list ranking agree on. */
#ifndef UPS_LIST_LIST_LAUNCH_H
#define UPS_LIST_LIST_LAUNCH_H

#include "generic/prelude.h"

#define UPS_TOP_SHIFT 63 /* Makes a whole level one block, whose splitter is the head. */

/* A GPU ranks the top level in two launches, each of which takes a node this many jumps on. */
#define UPS_MOST_JUMPS 512

typedef enum ups_list_step_kind {
    UPS_LIST_PACK,
    UPS_LIST_WALK, /* For each block; the others are for each node. */
    UPS_LIST_SPREAD,
    UPS_LIST_FINISH,
    UPS_LIST_JUMP, /* These two take the place of the top's walk on a GPU. */
    UPS_LIST_LAND,
} ups_list_step_kind;

/* A step on one level. The level above has a node for each block of 2^shift of its own. */
typedef struct ups_list_step {
    ups_list_step_kind kind;
    uint32_t shift, shifted; /* The second is the sum of those below. */
    uint32_t seed;
    void *nodes, *above;
    uint64_t count, items;

    uint64_t length, head; /* Of the caller's list. */
    const void *link_sum;  /* If it is given, it tells the head. */
    uint64_t *ranked; /* The top's walk sets it to the length if the list is whole, else to 0. */
    const void *next;
    void *ranks, *order;
} ups_list_step;

#endif
