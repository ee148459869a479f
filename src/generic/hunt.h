/*
 * The search. One query at a time is set against a *row*: the 32 points of a leaf or the 32 boxes
 * of a node, which a warp or a few vectors measure at once. Matches before the query's *bound* are
 * counted, or collected on a list. To *narrow* is to take near boxes first, and to cut a list that
 * grows long back to the k nearest, the last of which becomes the bound.
 *
 * Two things make a batch in spatial order cheap, and neither can change an answer. The queries
 * before this one suggest a bound, within which it only collects and then sorts once; it narrows
 * if that gave too few or too many. And 32 queries share one walk of the tree, which leaves a
 * *shortlist* of the leaves that any of them can need.
 *
 * The includer provides what point_steps.h needs, the types ups_row and ups_list, the functions
 * declared below, and
 *
 *   UPS_EACH(i, count), UPS_EACH_IN(lane, mask)   loops that the lanes share
 *   UPS_HELD_DIMENSIONS                           a query of just this many is kept in registers
 *   UPS_OUTLINED                                  for a function that need not be inline
 */
#ifndef UPS_GENERIC_HUNT_H
#define UPS_GENERIC_HUNT_H

#include "generic/match.h"
#include "generic/point_steps.h"

#define UPS_LARGEST_REAL (sizeof(ups_real) == sizeof(float) ? FLT_MAX : DBL_MAX)

#define UPS_UNLISTED UINT32_MAX /* In place of a shortlist's length. */

/* A shortlist reaches this much further than the first guess, so that it serves later ones. */
#define UPS_SHORTLIST_MARGIN ((ups_real)1.35)
/* A guess that gave more than half of k is raised this often before the search narrows. */
#define UPS_MOST_RETRIES 2
/* A k-th measure this many times below the typical one replaces it at once. */
#define UPS_SUDDEN_FALL 16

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

UPS_INLINE uint32_t ups_query_at(const ups_quest *quest, uint32_t at)
{
    return quest->order ? quest->order[at] : at;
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

/* Returns the number of leaves within `reach` of some queries, if they fit the shortlist. */
UPS_OUTLINED uint32_t ups_draw_up_shortlist(ups_hunt copy, uint32_t first, uint32_t count,
                                            ups_real reach)
{
    ups_hunt *hunt = &copy;
    ups_real low[UPS_SHORTLIST_DIMENSIONS];
    ups_real high[UPS_SHORTLIST_DIMENSIONS];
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

/* Bad offsets, which are reported elsewhere, do no harm. */
UPS_INLINE void ups_keep_to_cloud(ups_hunt *hunt, uint32_t index)
{
    const ups_quest *quest = hunt->quest;
    uint32_t after = 0; /* How many offsets are at most the index. */
    for (uint32_t end = quest->clouds + 1; after < end;) {
        const uint32_t middle = after + (end - after) / 2;
        if (quest->query_offsets[middle] <= index)
            after = middle + 1;
        else
            end = middle;
    }
    const bool has_cloud = after > 0 && after <= quest->clouds;
    const uint64_t first = has_cloud ? (uint64_t)quest->cloud_offsets[after - 1] : 0;
    const uint64_t end = has_cloud ? (uint64_t)quest->cloud_offsets[after] : 0;
    hunt->end_id = end < quest->limit ? (uint32_t)end : quest->limit;
    hunt->first_id = first < hunt->end_id ? (uint32_t)first : hunt->end_id;
    hunt->filters = true;
}

/* Brute force goes through all eligible leaves, or a part of them, or what the parts found. */
UPS_INLINE void ups_choose_leaves(ups_hunt *hunt, uint32_t row)
{
    const ups_quest *quest = hunt->quest;
    const uint32_t first = hunt->first_id / UPS_FAN;
    const uint64_t count = (hunt->end_id + UPS_FAN - 1) / UPS_FAN - first;
    const uint32_t part = row % quest->parts;
    hunt->first_leaf = first + (uint32_t)(count * part / quest->parts);
    hunt->end_leaf = first + (uint32_t)(count * (part + 1) / quest->parts);
    if (quest->finalists) {
        hunt->first_leaf = row * quest->finalist_leaves;
        hunt->end_leaf = hunt->first_leaf + quest->finalist_leaves;
    }
}

/* Starts on a row of the results, and returns whether its query can have neighbours. */
UPS_INLINE bool ups_aim_at(ups_hunt *hunt, uint32_t row, ups_real *held)
{
    const ups_quest *quest = hunt->quest;
    const uint32_t index = hunt->space->is_indexed ? row : row / quest->parts;
    hunt->query = ups_query_of(hunt, index);
    if (hunt->space->dimensions == UPS_HELD_DIMENSIONS) {
        UPS_UNROLLED
        for (uint32_t c = 0; c < UPS_HELD_DIMENSIONS; c++)
            held[c] = hunt->query[c];
        hunt->query = held;
    }
    hunt->self = quest->excludes_self ? index : UPS_NO_ID;
    hunt->first_id = 0;
    hunt->end_id = quest->limit;
    hunt->filters = quest->excludes_self || quest->limit < quest->tree.count;
    hunt->found = 0;
    if (quest->cloud_offsets)
        ups_keep_to_cloud(hunt, index);
    if (!hunt->space->is_indexed)
        ups_choose_leaves(hunt, row);
    return hunt->first_id < hunt->end_id && !isnan(hunt->query[0]);
}

UPS_INLINE void ups_write_match(const ups_quest *quest, uint64_t at, ups_match match,
                                bool takes_root)
{
    if (quest->distances)
        ((ups_real *)quest->distances)[at] =
            takes_root ? UPS_MATH(sqrt)(match.measure) : match.measure;
    if (quest->ids && quest->has_wide_ids)
        ((int64_t *)quest->ids)[at] = (int32_t)match.id;
    else if (quest->ids)
        ((uint32_t *)quest->ids)[at] = match.id;
}

/* Writes a list to the results from `start` on, and fills it up to `columns`. */
UPS_OUTLINED void ups_write_list(const ups_space *space, const ups_quest *quest, ups_list list,
                                 uint32_t length, uint64_t start, uint32_t columns)
{
    const bool takes_root = space->is_rooted && (space->is_indexed || quest->parts == 1);
    UPS_EACH (i, length)
        ups_write_match(quest, start + i, ups_listed(&list, i), takes_root);
    UPS_EACH (i, columns - length)
        ups_write_match(quest, start + length + i, ups_match_of(INFINITY, UPS_NO_ID), false);
}

UPS_INLINE ups_real ups_guess(const ups_quest *quest, ups_real measure, ups_real reach)
{
    return measure * quest->margin < reach ? measure * quest->margin : reach;
}

/* Leaves the k nearest in order, and the last of them as the bound. */
UPS_INLINE void ups_find_nearest(ups_hunt *hunt, ups_real guess, ups_real reach, uint32_t listed)
{
    const uint32_t k = hunt->quest->k;
    bool is_done = false;
    hunt->longest = ups_longest_list(k);
    for (uint32_t tries = 0; k > 1 && guess < UPS_LARGEST_REAL;) {
        ups_search(hunt, UPS_COLLECT, guess, listed);
        ups_meet();
        listed = UPS_UNLISTED;
        is_done = hunt->found <= hunt->longest;
        if (hunt->found >= k || guess == reach)
            break;
        is_done = false;
        guess = hunt->found > k / 2 && tries++ < UPS_MOST_RETRIES
                    ? ups_guess(hunt->quest, guess, reach)
                    : reach;
    }
    for (; !is_done; guess = reach, listed = UPS_UNLISTED) {
        hunt->longest = k + UPS_FAN - 1; /* The first cut comes as soon as there are k. */
        ups_search(hunt, UPS_NARROW, guess, listed);
        is_done = hunt->found >= k || guess == reach;
    }
    if (k > 1)
        ups_cut_back(hunt);
    else
        UPS_EACH (i, 1)
            ups_enlist(&hunt->list, i, hunt->bound);
}

/* The list is written only if it is as long as its offsets say. */
UPS_INLINE ups_fault ups_find_within(ups_hunt *hunt, uint32_t index, bool can_find, uint32_t listed)
{
    const ups_quest *quest = hunt->quest;
    const uint64_t start = (uint64_t)quest->offsets[index];
    const uint64_t end = (uint64_t)quest->offsets[index + 1];
    if (start > end || end > quest->room || end - start > quest->limit)
        return UPS_FAULT_OFFSETS;
    hunt->longest = (uint32_t)(end - start);
    ups_open_list(hunt, start, hunt->longest);
    if (can_find)
        ups_search(hunt, UPS_COLLECT, (ups_real)quest->reach, listed);
    if (hunt->found != hunt->longest)
        return UPS_FAULT_OFFSETS;
    ups_meet();
    if (!quest->is_unordered)
        ups_sort_list(&hunt->list, hunt->found);
    ups_write_list(hunt->space, quest, hunt->list, hunt->found, start, hunt->found);
    return UPS_FAULT_NONE;
}

/* Answers the queries from `first` to below `end` in the quest's order. */
UPS_INLINE ups_fault ups_hunt_share(ups_hunt *hunt, ups_aim aim, uint32_t first, uint32_t end)
{
    const ups_quest *quest = hunt->quest;
    const ups_real reach = (ups_real)quest->reach;
    const bool shortlists = hunt->space->is_indexed &&
                            hunt->space->dimensions <= UPS_SHORTLIST_DIMENSIONS &&
                            hunt->shortlist && quest->shortlists;
    if (aim == UPS_AIM_LIST && (uint64_t)quest->offsets[quest->count] > quest->room)
        return UPS_FAULT_LISTS;

    ups_fault fault = UPS_FAULT_NONE;
    ups_real typical = INFINITY; /* Of the k-th measure. */
    ups_real listed_reach = 0;
    uint32_t listed = UPS_UNLISTED;
    uint32_t listed_end = first;
    for (uint32_t at = first; at < end; at++) {
        ups_look_ahead(hunt, at);
        const ups_real guess = ups_guess(quest, typical, reach);
        if (shortlists && at >= listed_end && guess < UPS_LARGEST_REAL) {
            const ups_real roomy = guess * UPS_SHORTLIST_MARGIN;
            listed_end = (at | (UPS_FAN - 1)) < end ? (at | (UPS_FAN - 1)) + 1 : end;
            listed_reach = roomy < reach ? roomy : reach;
            listed = ups_draw_up_shortlist(*hunt, at, listed_end - at, listed_reach);
        }
        const uint32_t usable =
            shortlists && at < listed_end && guess <= listed_reach ? listed : UPS_UNLISTED;

        ups_real held[UPS_HELD_DIMENSIONS];
        const uint32_t index = ups_query_at(quest, at);
        const bool can_find = ups_aim_at(hunt, index, held);
        if (aim == UPS_AIM_LIST) {
            const ups_fault its_fault = ups_find_within(hunt, index, can_find, usable);
            fault = its_fault ? its_fault : fault;
        } else if (aim == UPS_AIM_COUNT && can_find) {
            ups_search(hunt, UPS_COUNT, reach, usable);
        } else if (aim == UPS_AIM_NEAREST) {
            if (can_find && quest->k > 0) {
                ups_find_nearest(hunt, guess, reach, usable);
                const ups_real last = hunt->found == quest->k ? hunt->bound.measure : INFINITY;
                typical = last > guess || last * UPS_SUDDEN_FALL < typical
                              ? last
                              : typical + (last - typical) / 4;
            }
            ups_write_list(hunt->space, quest, hunt->list, hunt->found, index * quest->pitch,
                           (uint32_t)quest->columns);
        }
        if (quest->counts)
            UPS_EACH (i, 1)
                quest->counts[index] = hunt->found;
        ups_meet();
    }
    return fault;
}

#endif
