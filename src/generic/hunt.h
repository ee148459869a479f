/*
 * Answers a batch of queries with the searches of walk.h.
 *
 * Two things make a batch in spatial order cheap, and neither can change an answer. Each 32 queries
 * share a shortlist. And the queries before one suggest a bound for its k nearest, within which it
 * only collects and then sorts once. It narrows only if that gave too few or too many.
 */
#ifndef UPS_GENERIC_HUNT_H
#define UPS_GENERIC_HUNT_H

#include "generic/walk.h"

/* A shortlist reaches this much further than the first guess, so that it serves later ones. */
#define UPS_SHORTLIST_MARGIN ((ups_real)1.35)
/* A guess that gave more than half of k is raised this often before the search narrows. */
#define UPS_MOST_RETRIES 2
/* A k-th measure this many times below the typical one replaces it at once. */
#define UPS_SUDDEN_FALL 16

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
    const bool takes_root =
        space->is_rooted && !quest->skips_root && (space->is_indexed || quest->parts == 1);
    UPS_EACH (i, length)
        ups_write_match(quest, start + i, ups_listed(&list, i), takes_root);
    UPS_EACH (i, columns - length)
        ups_write_match(quest, start + length + i, ups_match_of(INFINITY, UPS_NO_ID), false);
}

UPS_INLINE ups_real ups_guess(const ups_quest *quest, ups_real measure, ups_real reach)
{
    return measure * quest->margin < reach ? measure * quest->margin : reach;
}

/* The typical k-th measure follows the latest one slowly, and at once where the density changes. */
UPS_INLINE ups_real ups_typical(const ups_hunt *hunt, ups_real typical, ups_real guess)
{
    const ups_real latest = hunt->found == hunt->quest->k ? hunt->bound.measure : INFINITY;
    const bool has_changed = latest > guess || latest * UPS_SUDDEN_FALL < typical;
    return has_changed ? latest : typical + (latest - typical) / 4;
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

UPS_INLINE bool ups_lists_fit(const ups_quest *quest)
{
    return (uint64_t)quest->offsets[quest->count] <= quest->room;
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

/* The latest shortlist: its length, how far it reaches, and the query at which it runs out. */
typedef struct ups_cover {
    uint32_t listed, end;
    ups_real reach;
} ups_cover;

/* Gives the length of a shortlist that serves this query and guess, drawing one up if it is due. */
UPS_INLINE uint32_t ups_shortlist_for(const ups_hunt *hunt, ups_cover *cover, uint32_t at,
                                      uint32_t end, ups_real guess)
{
    const ups_space *space = hunt->space;
    if (!space->is_indexed || space->dimensions > UPS_SHORTLIST_DIMENSIONS || !hunt->shortlist ||
        !hunt->quest->shortlists)
        return UPS_UNLISTED;
    if (at >= cover->end && guess < UPS_LARGEST_REAL) {
        const ups_real roomy = guess * UPS_SHORTLIST_MARGIN;
        const ups_real reach = (ups_real)hunt->quest->reach;
        const uint32_t next_leaf = at - at % UPS_FAN + UPS_FAN;
        cover->end = next_leaf < end ? next_leaf : end;
        cover->reach = roomy < reach ? roomy : reach;
        ups_real box[2 * UPS_SHORTLIST_DIMENSIONS];
        cover->listed = ups_draw_up_shortlist(*hunt, at, cover->end - at, cover->reach, box);
    }
    return at < cover->end && guess <= cover->reach ? cover->listed : UPS_UNLISTED;
}

/* Answers the queries from `first` to below `end` in the quest's order. */
UPS_INLINE ups_fault ups_hunt_share(ups_hunt *hunt, ups_aim aim, uint32_t first, uint32_t end)
{
    const ups_quest *quest = hunt->quest;
    const ups_real reach = (ups_real)quest->reach;
    if (aim == UPS_AIM_LIST && !ups_lists_fit(quest))
        return UPS_FAULT_LISTS;

    ups_fault fault = UPS_FAULT_NONE;
    ups_real typical = INFINITY;
    ups_cover cover = {UPS_UNLISTED, first, 0};
    for (uint32_t at = first; at < end; at++) {
        ups_look_ahead(hunt, at);
        const ups_real guess = ups_guess(quest, typical, reach);
        const uint32_t listed = ups_shortlist_for(hunt, &cover, at, end, guess);
        ups_real held[UPS_HELD_DIMENSIONS];
        const uint32_t index = ups_query_at(quest, at);
        const bool can_find = ups_aim_at(hunt, index, held);
        if (aim == UPS_AIM_LIST) {
            const ups_fault its_fault = ups_find_within(hunt, index, can_find, listed);
            fault = its_fault ? its_fault : fault;
        } else if (aim == UPS_AIM_COUNT && can_find) {
            ups_search(hunt, UPS_COUNT, reach, listed);
        } else if (aim == UPS_AIM_NEAREST) {
            if (can_find && quest->k > 0) {
                ups_find_nearest(hunt, guess, reach, listed);
                typical = ups_typical(hunt, typical, guess);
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
