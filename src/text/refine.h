/*
 * Sorts by rounds, for strings and for suffixes. A list holds the items that are still tied, in
 * groups. A round gives each a key, sorts every group by those, and splits the groups where the
 * keys differ. An item that is alone has found its place, and leaves the list.
 *
 * A GPU's host never learns the list's length. It queues every round that could be needed, and the
 * ones that are not find an empty list.
 */
#ifndef UPS_TEXT_REFINE_H
#define UPS_TEXT_REFINE_H

#include "text/job.h"

typedef struct ups_refiner {
    ups_plan first_sort, group_sort, sum_scan;
    ups_plan head_scan; /* Only with narrow keys, which are ranks. */
    size_t key_bytes;   /* After the first round, whose keys have 8. */
    bool pads_groups;   /* The sort is given as many groups as there could be. */
} ups_refiner;

ups_status ups_refiner_init(ups_refiner *refiner, ups_text_plan *plan, size_t key_bytes);

size_t ups_refiner_room(const ups_refiner *refiner, size_t count);

typedef struct ups_refinement {
    const ups_refiner *refiner;
    ups_job *job;
    ups_round *round; /* The start of the steps' arguments. */
    size_t array_bytes, room_bytes;
    ups_tally *tallies;
    size_t number;
} ups_refinement;

/*
 * Lays the first round out at the start of the scratch. The caller fills in its items. With narrow
 * keys, the second half of the first round's is the caller's from that round's regrouping on.
 */
ups_refinement ups_begin_refining(const ups_refiner *refiner, ups_job *job, ups_round *round,
                                  size_t count);

/* Takes one round, with the caller's two steps. */
ups_status ups_refine(ups_refinement *work, ups_text_step key, ups_text_step regroup);

/* Scratch that is idle between rounds. With wide keys it holds a key and an item for each item. */
ups_workspace ups_idle_room(const ups_refinement *work);

/* Whether the host can see that no ties are left. */
bool ups_is_refined(const ups_refinement *work);

#endif
