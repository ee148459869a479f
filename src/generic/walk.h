/*
 * One query's search. It is set against a *row* at a time: the 32 points of a leaf or the 32 boxes
 * of a node, which a warp or a few vectors measure at once. Matches before the query's *bound* are
 * counted, or collected on a list. To *narrow* is to take near boxes first, and to cut a list that
 * grows long back to the k nearest, the last of which becomes the bound. Neighbouring queries can
 * share one walk of the tree, which leaves a *shortlist* of the leaves that any of them can need.
 *
 * The includer provides what point_steps.h needs, the types ups_row and ups_list, the functions
 * declared below, and
 *
 *   UPS_EACH(i, count), UPS_EACH_IN(lane, mask)   loops that the lanes share
 *   UPS_HELD_DIMENSIONS                           a query of just this many is kept in registers
 *   UPS_OUTLINED                                  for a function that need not be inline
 */
#ifndef UPS_GENERIC_WALK_H
#define UPS_GENERIC_WALK_H

#include "generic/match.h"
#include "generic/point_steps.h"

#define UPS_UNLISTED UINT32_MAX /* In place of a shortlist's length. */

/* Laid out as nodes are. Only as many boxes' rows need exist as the space has. */
typedef struct ups_shortlist {
    uint32_t leaves[UPS_SHORTLIST_LEAVES];
    uint32_t least[UPS_SHORTLIST_LEAVES];
    ups_real boxes[2 * UPS_SHORTLIST_DIMENSIONS * UPS_SHORTLIST_LEAVES];
} ups_shortlist;

typedef enum ups_way { UPS_COUNT, UPS_COLLECT, UPS_NARROW, UPS_SHORTLIST } ups_way;

typedef struct ups_hunt {
    const ups_space *space;
    const ups_quest *quest;
    ups_list list;
    ups_shortlist *shortlist; /* Optional. */

    const ups_real *query;
    uint32_t first_id, end_id, self; /* Which ids are eligible. */
    bool filters;                    /* Some are not. */
    uint32_t first_leaf, end_leaf;   /* Where they are, without an index. */
    ups_match bound;
    uint32_t found, longest; /* The list's length, and the most that it may hold. */
} ups_hunt;

/* Masks have a bit for each of a row's lanes. A box's id is the least in it. */
UPS_INLINE void ups_measure_leaf(ups_row *row, const ups_hunt *hunt, uint32_t leaf);
UPS_INLINE void ups_measure_boxes(ups_row *row, const ups_hunt *hunt, const ups_real *query_high,
                                  const ups_real *boxes, const uint32_t *least);
UPS_INLINE uint32_t ups_lanes_before(const ups_row *row, ups_match bound);
UPS_INLINE uint32_t ups_lanes_wanted(const ups_row *row, const ups_hunt *hunt, ups_way way,
                                     bool are_boxes);
UPS_INLINE uint32_t ups_near_lane(const ups_row *row, uint32_t mask); /* About the nearest. */
UPS_INLINE ups_match ups_match_in(const ups_row *row, uint32_t lane);

/* Readies the list for exactly this many matches, whose place in the results is known. */
UPS_INLINE void ups_open_list(ups_hunt *hunt, uint64_t start, uint32_t length);
/* What does not fit is lost, and may spoil the list's last place. */
UPS_INLINE void ups_extend_list(ups_hunt *hunt, const ups_row *row, uint32_t mask);
UPS_INLINE void ups_sort_list(ups_list *list, uint32_t length);
UPS_INLINE ups_match ups_listed(const ups_list *list, uint32_t at);
UPS_INLINE void ups_enlist(ups_list *list, uint32_t at, ups_match match);

/* After this, every lane sees what the others wrote. */
UPS_INLINE void ups_meet(void);
/* Tells the compiler that all lanes have the same mask. */
UPS_INLINE uint32_t ups_agreed(uint32_t mask);
UPS_INLINE ups_real ups_least_of_lanes(ups_real mine);
UPS_INLINE void ups_look_ahead(const ups_hunt *hunt, uint32_t at);

UPS_INLINE uint32_t ups_count_lanes(uint32_t mask);
UPS_INLINE uint32_t ups_first_lane(uint32_t mask);

/* A graph that is replayed after its set has changed finds other ids in the order. */
UPS_INLINE uint32_t ups_query_at(const ups_quest *quest, uint32_t at)
{
    const uint32_t index = quest->order ? quest->order[at] : at;
    return index < quest->count ? index : at;
}

UPS_INLINE const ups_real *ups_query_of(const ups_hunt *hunt, uint32_t index)
{
    return (const ups_real *)hunt->quest->queries + (size_t)index * hunt->space->dimensions;
}

UPS_INLINE void ups_cut_back(ups_hunt *hunt)
{
    const uint32_t k = hunt->quest->k;
    ups_sort_list(&hunt->list, hunt->found);
    hunt->longest = ups_longest_list(k);
    if (hunt->found >= k) {
        hunt->found = k;
        hunt->bound = ups_listed(&hunt->list, k - 1);
    }
}

UPS_INLINE void ups_visit(ups_hunt *hunt, ups_way way, uint32_t leaf)
{
    ups_row row;
    ups_measure_leaf(&row, hunt, leaf);
    uint32_t mask = ups_lanes_wanted(&row, hunt, way, false);
    if (way == UPS_NARROW && hunt->quest->k == 1) { /* The bound is the whole list. */
        hunt->found |= mask != 0;
        for (; mask; mask &= ups_lanes_before(&row, hunt->bound))
            hunt->bound = ups_match_in(&row, ups_near_lane(&row, mask));
        return;
    }
    if (way != UPS_COUNT)
        ups_extend_list(hunt, &row, mask);
    hunt->found += ups_count_lanes(mask);
    if (way == UPS_NARROW && hunt->found + UPS_FAN > hunt->longest)
        ups_cut_back(hunt);
}

UPS_INLINE bool ups_has_overflowed(const ups_hunt *hunt, ups_way way)
{
    return (way == UPS_COLLECT || way == UPS_SHORTLIST) && hunt->found > hunt->longest;
}

UPS_INLINE uint32_t ups_next_lane(ups_way way, const ups_row *row, uint32_t mask)
{
    return way == UPS_NARROW && mask & (mask - 1) ? ups_near_lane(row, mask) : ups_first_lane(mask);
}

/* The row has the boxes of the leaves from `first` on, or of the shortlist from there. */
UPS_INLINE void ups_visit_all(ups_hunt *hunt, ups_way way, const ups_row *row, uint32_t mask,
                              uint32_t first, bool is_listed)
{
    while (mask) {
        const uint32_t lane = ups_next_lane(way, row, mask);
        ups_visit(hunt, way, is_listed ? hunt->shortlist->leaves[first + lane] : first + lane);
        mask = way == UPS_NARROW ? (mask ^ 1U << lane) & ups_lanes_before(row, hunt->bound)
                                 : mask & (mask - 1);
    }
}

/* Adds some of a node's leaves to the shortlist, whose length is `found`, unless it overflows. */
UPS_INLINE void ups_note_all(ups_hunt *hunt, uint32_t mask, uint32_t node)
{
    const ups_tree *tree = &hunt->quest->tree;
    const uint32_t rows = 2 * hunt->space->dimensions;
    const uint32_t before = hunt->found;
    hunt->found += ups_count_lanes(mask);
    if (ups_has_overflowed(hunt, UPS_SHORTLIST))
        return;
    UPS_EACH_IN (lane, mask) {
        const uint32_t leaf = node * UPS_FAN + lane;
        const uint32_t at = before + ups_count_lanes(mask & ((1U << lane) - 1));
        ups_real *box = hunt->shortlist->boxes + (at - at % UPS_FAN) * rows + at % UPS_FAN;
        for (uint32_t c = 0; c < rows; c++)
            box[c * UPS_FAN] = ups_box(hunt->space, tree, leaf)[c * UPS_FAN];
        hunt->shortlist->least[at] = tree->least[leaf];
        hunt->shortlist->leaves[at] = leaf;
    }
}

/* Depth first. For a shortlist the query is a box, and otherwise its own high corner. */
UPS_INLINE void ups_walk(ups_hunt *hunt, ups_way way, const ups_real *query_high)
{
    const ups_tree *tree = &hunt->quest->tree;
    ups_row rows[UPS_MOST_LEVELS + 1];
    uint32_t masks[UPS_MOST_LEVELS + 1];
    for (uint32_t level = tree->height, node = 0;; level--) {
        const uint32_t first = ups_first_box(tree, level) + node * UPS_FAN;
        ups_row row;
        ups_measure_boxes(&row, hunt, query_high, ups_box(hunt->space, tree, first),
                          tree->least + first);
        uint32_t mask = ups_lanes_wanted(&row, hunt, way, true);
        if (level == 1) {
            if (way == UPS_SHORTLIST)
                ups_note_all(hunt, mask, node);
            else
                ups_visit_all(hunt, way, &row, mask, node * UPS_FAN, false);
            if (ups_has_overflowed(hunt, way))
                return;
            mask = 0;
        }
        while (!mask) {
            if (level++ == tree->height)
                return;
            node /= UPS_FAN;
            mask = ups_agreed(masks[level]);
            if (way == UPS_NARROW && mask) {
                row = rows[level];
                mask &= ups_lanes_before(&row, hunt->bound);
            }
        }
        const uint32_t lane = ups_next_lane(way, &row, mask);
        masks[level] = mask ^ 1U << lane;
        if (way == UPS_NARROW)
            rows[level] = row;
        node = node * UPS_FAN + lane;
    }
}

/* Returns the number of leaves within `reach` of some queries' box, if they fit the shortlist. */
UPS_OUTLINED uint32_t ups_draw_up_shortlist(ups_hunt copy, uint32_t first, uint32_t count,
                                            ups_real reach, ups_real *box)
{
    ups_hunt *hunt = &copy;
    ups_real *low = box;
    ups_real *high = box + hunt->space->dimensions;
    UPS_UNROLLED
    for (uint32_t c = 0; c < hunt->space->dimensions && c < UPS_SHORTLIST_DIMENSIONS; c++) {
        ups_real lowest = INFINITY;
        ups_real highest = -INFINITY;
        UPS_EACH (i, count) {
            const ups_real x = ups_query_of(hunt, ups_query_at(hunt->quest, first + i))[c];
            lowest = x < lowest ? x : lowest;
            highest = x > highest ? x : highest;
        }
        low[c] = ups_least_of_lanes(lowest);
        high[c] = -ups_least_of_lanes(-highest);
    }
    hunt->query = low;
    hunt->end_id = hunt->quest->limit;
    hunt->filters = hunt->end_id < hunt->quest->tree.count;
    hunt->bound = ups_match_of(reach, UPS_NO_ID);
    hunt->found = 0;
    hunt->longest = UPS_SHORTLIST_LEAVES;
    ups_meet();
    ups_walk(hunt, UPS_SHORTLIST, high);
    ups_meet();
    return hunt->found;
}

/* Finds what is within `reach`, among the shortlist's `listed` leaves if it holds them. */
UPS_INLINE void ups_search(ups_hunt *hunt, ups_way way, ups_real reach, uint32_t listed)
{
    hunt->bound = ups_match_of(reach, UPS_NO_ID);
    hunt->found = 0;
    if (!hunt->space->is_indexed) {
        for (uint32_t leaf = hunt->first_leaf;
             leaf < hunt->end_leaf && !ups_has_overflowed(hunt, way); leaf++)
            ups_visit(hunt, way, leaf);
    } else if (listed <= UPS_SHORTLIST_LEAVES) {
        for (uint32_t first = 0; first < listed; first += UPS_FAN) {
            const ups_real *boxes = hunt->shortlist->boxes + first * 2 * hunt->space->dimensions;
            ups_row row;
            ups_measure_boxes(&row, hunt, hunt->query, boxes, hunt->shortlist->least + first);
            const uint32_t used = listed - first < UPS_FAN ? (1U << (listed - first)) - 1 : ~0U;
            ups_visit_all(hunt, way, &row, ups_lanes_before(&row, hunt->bound) & used, first, true);
        }
    } else {
        ups_walk(hunt, way, hunt->query);
    }
}

#endif
