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

/* How many points have gone into the ring, and which of them is this thread's own. */
typedef struct ups_sieve {
    uint32_t kept, own, own_slot;
} ups_sieve;

/* Adds those of a listed leaf's points that are within reach of the box. */
UPS_INLINE void ups_sieve_leaf(ups_sieve *sieve, const ups_hunt *hunt, const ups_real *box,
                               uint32_t entry)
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
        const uint32_t nth = sieve->kept - 1 + __popc(mask << hunt->list.lanes_after);
        sieve->own = slot == sieve->own_slot ? nth : sieve->own;
        ups_room_of(hunt)->places[nth % UPS_RING] = place;
#pragma unroll
        for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
            ups_room_of(hunt)->ring[c][nth % UPS_RING] = point[c];
    }
    sieve->kept += __popc(mask);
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

/* Returns this thread's number of hits. Those past the room are lost. */
UPS_INLINE uint32_t ups_find_hits(const ups_hunt *hunt, const ups_real *box, uint32_t listed,
                                  uint32_t own_slot, bool notes)
{
    ups_crowd_room *room = ups_room_of(hunt);
    UPS_EACH (entry, listed)
        for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
            ups_prefetch(
                ups_slot(hunt->space, &hunt->quest->tree, ups_slot_at(hunt, entry * UPS_FAN)) +
                c * UPS_FAN);
    ups_sieve sieve = {0, UPS_NO_ID, own_slot};
    uint32_t found = 0;
    for (uint32_t entry = 0, done = 0; entry < listed || done < sieve.kept; done += UPS_WARP) {
        for (; entry < listed && sieve.kept - done < UPS_WARP; entry++)
            ups_sieve_leaf(&sieve, hunt, box, entry);
        __syncwarp();
        uint32_t hits = ups_hits_in(hunt, done / UPS_WARP % 2);
        hits &= sieve.kept - done < UPS_WARP ? (1U << (sieve.kept - done)) - 1 : ~0U;
        hits &= sieve.own - done < UPS_WARP ? ~(1U << (sieve.own - done)) : ~0U;
        for (; notes && hits; hits &= hits - 1)
            room->hits[UPS_LANE][min(found++, UPS_MOST_HITS - 1)] =
                room->places[done % UPS_RING + ups_first_lane(hits)];
        found += __popc(hits);
        __syncwarp();
    }
    return found;
}

/* What a thread knows of its query. */
typedef struct ups_member {
    ups_real query[UPS_SHORTLIST_DIMENSIONS];
    uint64_t start;
    uint32_t length;
} ups_member;

UPS_INLINE ups_member ups_member_at(const ups_member *mine, uint32_t owner)
{
    ups_member other;
#pragma unroll
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
        other.query[c] = __shfl_sync(UPS_ALL_LANES, mine->query[c], owner);
    other.start = __shfl_sync(UPS_ALL_LANES, mine->start, owner);
    other.length = __shfl_sync(UPS_ALL_LANES, mine->length, owner);
    return other;
}

UPS_INLINE ups_match ups_hit_of(const ups_hunt *hunt, uint32_t owner, uint32_t nth)
{
    const ups_tree *tree = &hunt->quest->tree;
    const uint32_t slot = ups_slot_at(hunt, ups_room_of(hunt)->hits[owner][nth]);
    return ups_match_of(hunt->quest->distances
                            ? ups_measure_point(hunt, ups_slot(hunt->space, tree, slot), UPS_FAN)
                            : 0,
                        tree->ids[slot]);
}

/* Each half of the warp writes a list, and loads several rows of it before it stores any. */
UPS_INLINE void ups_write_hits(ups_hunt *hunt, const ups_member *mine)
{
    enum { HALF = UPS_WARP / 2, ROWS = 3 };
#pragma unroll 1
    for (uint32_t pair = 0; pair < UPS_WARP; pair += 2) {
        const uint32_t owner = pair + UPS_LANE / HALF;
        const ups_member it = ups_member_at(mine, owner);
        hunt->query = it.query;
#pragma unroll 1
        for (uint32_t i = UPS_LANE % HALF; i < it.length; i += ROWS * HALF) {
            ups_match hits[ROWS];
#pragma unroll
            for (uint32_t row = 0; row < ROWS; row++)
                hits[row] = ups_hit_of(hunt, owner, min(i + row * HALF, it.length - 1));
#pragma unroll
            for (uint32_t row = 0; row < ROWS; row++)
                if (i + row * HALF < it.length)
                    ups_write_match(hunt->quest, it.start + i + row * HALF, hits[row],
                                    hunt->space->is_rooted);
        }
    }
}

UPS_INLINE void ups_sort_hits(ups_hunt *hunt, const ups_member *mine)
{
    hunt->list.is_in_place = false;
#pragma unroll 1
    for (uint32_t owner = 0; owner < UPS_WARP; owner++) {
        const ups_member it = ups_member_at(mine, owner);
        hunt->query = it.query;
        UPS_EACH (i, it.length)
            ups_enlist(&hunt->list, i, ups_hit_of(hunt, owner, i));
        ups_sort_list(&hunt->list, it.length);
        ups_write_list(hunt->space, hunt->quest, hunt->list, it.length, it.start, it.length);
        __syncwarp();
    }
}

/*
 * Answers the `count` queries from `first` on. It declines if they have too many leaves or
 * neighbours, or wrong offsets.
 */
UPS_INLINE bool ups_answer_crowd(ups_hunt *hunt, ups_aim aim, uint32_t first, uint32_t count)
{
    const ups_quest *quest = hunt->quest;
    const bool is_member = UPS_LANE < count;
    const uint32_t index = ups_query_at(quest, first + (is_member ? UPS_LANE : 0));
    ups_member mine = {};
    if (aim == UPS_AIM_LIST) {
        mine.start = quest->offsets[index];
        const uint64_t length = quest->offsets[index + 1] - mine.start;
        mine.length = is_member ? length : 0;
        if (!__all_sync(UPS_ALL_LANES, length <= UPS_MOST_HITS && mine.start <= quest->room &&
                                           mine.start + length <= quest->room &&
                                           ups_lists_fit(quest)))
            return false;
    }
    ups_real box[2 * UPS_SHORTLIST_DIMENSIONS];
    const uint32_t listed = ups_draw_up_shortlist(*hunt, first, count, quest->reach, box);
    if (listed > UPS_SHORTLIST_LEAVES)
        return false;
#pragma unroll
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
        mine.query[c] = ups_query_of(hunt, index)[c];
    hunt->query = mine.query;
    /* A set's own points are taken in the order of their slots. */
    const uint32_t own_slot = quest->excludes_self ? first + UPS_LANE : UPS_NO_ID;
    const uint32_t hits = ups_find_hits(hunt, box, listed, own_slot, aim == UPS_AIM_LIST);
    if (aim == UPS_AIM_COUNT) {
        if (is_member)
            quest->counts[index] = hits;
        return true;
    }
    if (__any_sync(UPS_ALL_LANES, is_member && hits != mine.length))
        return false;
    if (quest->is_unordered)
        ups_write_hits(hunt, &mine);
    else
        ups_sort_hits(hunt, &mine);
    return true;
}

#endif
