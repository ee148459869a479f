/*
 * Searches within a radius for a *crowd*: 32 queries that lie close together, with a thread for
 * each. The warp sieves the shortlist's points by the crowd's box into a ring of shared memory, and
 * every thread then measures them all. That takes a fraction of the instructions of a warp for each
 * query. A thread notes its *hits* by their places in the shortlist, for the warp to list.
 */
#ifndef UPS_NEIGHBORS_CROWD_CUH
#define UPS_NEIGHBORS_CROWD_CUH

#include "generic/hunt.h"

#define UPS_RING (2 * UPS_WARP)

/* It takes the place of the warp's list. The hits lie beyond any list that they give. */
typedef struct ups_crowd_room {
    ups_real ring[UPS_SHORTLIST_DIMENSIONS][UPS_RING];
    uint16_t places[UPS_RING];
    uint16_t hits[UPS_WARP][UPS_MOST_HITS];
} ups_crowd_room;

static_assert(UPS_MOST_HITS * sizeof(ups_match) <= sizeof(ups_crowd_room::ring), "");
static_assert(sizeof(ups_crowd_room) <= ups_crowd_list(sizeof(ups_real)) * sizeof(ups_match), "");

UPS_INLINE ups_crowd_room *ups_room_of(const ups_hunt *hunt)
{
    return (ups_crowd_room *)__builtin_assume_aligned(hunt->list.matches, 16);
}

UPS_INLINE uint32_t ups_slot_at(const ups_hunt *hunt, uint32_t place)
{
    return hunt->shortlist->leaves[place / UPS_FAN] * UPS_FAN + place % UPS_FAN;
}

/* Adds those of a listed leaf's points that are within reach of the box, and returns how many. */
UPS_INLINE uint32_t ups_sieve_leaf(const ups_hunt *hunt, const ups_real *box, uint32_t entry,
                                   uint32_t kept)
{
    const ups_quest *quest = hunt->quest;
    const uint32_t place = entry * UPS_FAN + UPS_LANE;
    const uint32_t slot = ups_slot_at(hunt, place);
    ups_real point[UPS_SHORTLIST_DIMENSIONS];
#pragma unroll
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
        point[c] = ups_slot(hunt->space, &quest->tree, slot)[c * UPS_FAN];
    const ups_pair pair = {hunt->space, &quest->scales, point, point, box, 1, true};
    const bool stays = ups_measure(&pair) <= (ups_real)quest->reach &&
                       (quest->limit == quest->tree.count || quest->tree.ids[slot] < quest->limit);
    const uint32_t mask = __ballot_sync(UPS_ALL_LANES, stays);
    if (stays) {
        const uint32_t at = (kept - 1 + __popc(mask << hunt->list.lanes_after)) % UPS_RING;
        ups_room_of(hunt)->places[at] = place;
#pragma unroll
        for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
            ups_room_of(hunt)->ring[c][at] = point[c];
    }
    return __popc(mask);
}

/* A bit for each point in a half of the ring that is within reach of this thread's query. */
UPS_INLINE uint32_t ups_hits_in(const ups_hunt *hunt, uint32_t half)
{
    const ups_real *points = ups_room_of(hunt)->ring[0] + half * UPS_WARP;
    const ups_real reach = (ups_real)hunt->quest->reach;
    uint32_t hits = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_WARP; i++)
        if (ups_measure_point(hunt, points + i, UPS_RING) <= reach)
            hits |= 1U << i;
    return hits;
}

/* Returns this thread's number of hits, its own point included. Those past the room are lost. */
UPS_INLINE uint32_t ups_find_hits(const ups_hunt *hunt, const ups_real *box, uint32_t listed,
                                  bool notes)
{
    ups_crowd_room *room = ups_room_of(hunt);
    UPS_EACH (entry, listed)
        for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
            ups_prefetch(
                ups_slot(hunt->space, &hunt->quest->tree, ups_slot_at(hunt, entry * UPS_FAN)) +
                c * UPS_FAN);
    uint32_t found = 0;
    for (uint32_t entry = 0, kept = 0, done = 0; entry < listed || done < kept; done += UPS_WARP) {
        for (; entry < listed && kept - done < UPS_WARP; entry++)
            kept += ups_sieve_leaf(hunt, box, entry, kept);
        __syncwarp();
        uint32_t hits = ups_hits_in(hunt, done / UPS_WARP % 2);
        hits &= kept - done < UPS_WARP ? (1U << (kept - done)) - 1 : ~0U;
        for (; notes && hits; hits &= hits - 1)
            room->hits[UPS_LANE][min(found++, UPS_MOST_HITS - 1)] =
                room->places[done % UPS_RING + ups_first_lane(hits)];
        found += __popc(hits);
        __syncwarp();
    }
    return found;
}

/* The whole warp puts one thread's hits on the list. */
UPS_INLINE void ups_list_hits(ups_hunt *hunt, uint32_t owner, uint32_t hits, uint32_t self)
{
    const ups_tree *tree = &hunt->quest->tree;
    hunt->found = 0;
#pragma unroll 1
    for (uint32_t first = 0; first < hits; first += UPS_WARP) {
        const uint32_t slot =
            ups_slot_at(hunt, ups_room_of(hunt)->hits[owner][min(first + UPS_LANE, hits - 1)]);
        ups_row row = ups_match_of(0, tree->ids[slot]);
        if (hunt->quest->distances)
            row.measure = ups_measure_point(hunt, ups_slot(hunt->space, tree, slot), UPS_FAN);
        const uint32_t mask =
            __ballot_sync(UPS_ALL_LANES, first + UPS_LANE < hits && row.id != self);
        ups_extend_list(hunt, &row, mask);
        hunt->found += __popc(mask);
    }
}

/* Answers the `count` queries from `first` on, unless they have too many leaves or neighbours. */
UPS_INLINE bool ups_answer_crowd(ups_hunt *hunt, ups_aim aim, uint32_t first, uint32_t count,
                                 ups_fault *fault)
{
    const ups_quest *quest = hunt->quest;
    const uint32_t index = ups_query_at(quest, first + min(UPS_LANE, count - 1));
    uint64_t start = 0, length = 0;
    if (aim == UPS_AIM_LIST) {
        start = quest->offsets[index];
        length = quest->offsets[index + 1] - start;
        const bool fits = length < UPS_MOST_HITS && start <= quest->room &&
                          start + length <= quest->room && ups_lists_fit(quest);
        if (!__all_sync(UPS_ALL_LANES, fits))
            return false;
    }
    ups_real box[2 * UPS_SHORTLIST_DIMENSIONS], mine[UPS_SHORTLIST_DIMENSIONS];
    const uint32_t listed = ups_draw_up_shortlist(*hunt, first, count, quest->reach, box);
    if (listed > UPS_SHORTLIST_LEAVES)
        return false;
#pragma unroll
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
        mine[c] = ups_query_of(hunt, index)[c];
    hunt->query = mine;
    const uint32_t hits = ups_find_hits(hunt, box, listed, aim == UPS_AIM_LIST);
    if (aim == UPS_AIM_COUNT) {
        if (UPS_LANE < count)
            quest->counts[index] = hits - (quest->excludes_self && index < quest->limit && hits);
        return true;
    }

    hunt->list.is_in_place = false;
    for (uint32_t owner = 0; owner < count; owner++) {
        ups_real query[UPS_SHORTLIST_DIMENSIONS];
#pragma unroll
        for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
            query[c] = __shfl_sync(UPS_ALL_LANES, mine[c], owner);
        hunt->query = query;
        hunt->longest = __shfl_sync(UPS_ALL_LANES, (uint32_t)length, owner);
        const uint32_t its_hits = __shfl_sync(UPS_ALL_LANES, hits, owner);
        if (its_hits > UPS_MOST_HITS) {
            *fault = UPS_FAULT_OFFSETS;
            continue;
        }
        ups_list_hits(hunt, owner, its_hits,
                      quest->excludes_self ? __shfl_sync(UPS_ALL_LANES, index, owner) : UPS_NO_ID);
        if (!ups_deliver_list(hunt, __shfl_sync(UPS_ALL_LANES, start, owner)))
            *fault = UPS_FAULT_OFFSETS;
        __syncwarp();
    }
    return true;
}

#endif
