/* List ranking: the place of each node in a linked list, and the nodes' values in that order. */
#ifndef UPSWEEP_LIST_H
#define UPSWEEP_LIST_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ups_list_rank_desc {
    /** Of links and ranks: a 32- or 64-bit integer. 32 bits serve 2^31 - 2 nodes. Default: i32. */
    ups_type index_type;
    size_t value_bytes; /**< Of each node's value; 0 for none. */
    bool finds_head;    /**< The head is the node that no link leads to. Runs leave `head` 0. */
    size_t capacity;    /**< Nodes that a GPU reserves scratch for. Default: 65,536. */
    uint64_t reserved[8];
} ups_list_rank_desc;

/** Each output is optional. */
typedef struct ups_list_rank_args {
    void *ranks;      /**< For each node, the number of nodes before it. */
    const void *next; /**< For each node, the one after it. The last has -1, or all bits set. */
    size_t head;
    size_t count;
    ups_stream stream;
    void *values_out; /**< The values in the order of the list. */
    const void *values;
    void *order; /**< The nodes in the order of the list. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_list_rank_args;

/** Makes a plan, compiling its kernels unless they are cached. On failure `*plan` is 0. */
UPS_API ups_status ups_plan_list_rank(ups_plan *plan, ups_device *device,
                                      const ups_list_rank_desc *desc);

/**
 * Sets ranks[head] = 0, ranks[next[head]] = 1, and so on.
 *
 * The list must go through all `count` nodes, and end. Anything else is a fault (see
 * ups_plan_check), and then nothing is written: a link out of range, a cycle, or a node left out.
 *
 * The arrays are on the plan's device, and no output overlaps another array. On a GPU the work is
 * queued on `stream` and not awaited.
 *
 * @return UPS_ERROR_ARGUMENT if `head` is not a node, unless there are none.
 */
UPS_API ups_status ups_list_rank(ups_plan plan, void *ranks, const void *next, size_t head,
                                 size_t count, ups_stream stream);

/** The same, with values, and everything else that a run can be given. */
UPS_API ups_status ups_list_rank_with(ups_plan plan, const ups_list_rank_args *args);

#ifdef __cplusplus
}
#endif

#endif
