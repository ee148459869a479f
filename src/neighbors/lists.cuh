/*
 * A warp's list of matches, and its sorts. Both are bitonic networks whose comparisons all point
 * one way, so what lies past the end can be left out. Only the shortest is inline. The includer
 * provides ups_real and UPS_LANE.
 */
#ifndef UPS_NEIGHBORS_LISTS_CUH
#define UPS_NEIGHBORS_LISTS_CUH

#include "generic/match.h"

#define UPS_MOST_WORDS        8 /* For each thread. */
#define UPS_MOST_IN_REGISTERS (UPS_MOST_WORDS * UPS_WARP)

/* A list within a radius that is too long for `matches` is kept where it belongs in the results. */
typedef struct ups_list {
    ups_match *matches;
    uint32_t lanes_after; /* This thread's. */
    bool is_in_place;
    ups_real *distances;
    void *ids;
    bool has_wide_ids;
} ups_list;

UPS_INLINE ups_match ups_listed(const ups_list *list, uint32_t at)
{
    if (!list->is_in_place)
        return list->matches[at];
    return ups_match_of(list->distances ? list->distances[at] : 0,
                        list->ids ? ((uint32_t *)list->ids)[(size_t)at << list->has_wide_ids] : 0);
}

UPS_INLINE void ups_enlist(ups_list *list, uint32_t at, ups_match match)
{
    if (!list->is_in_place)
        list->matches[at] = match;
    if (list->is_in_place && list->distances)
        list->distances[at] = match.measure;
    if (list->is_in_place && list->ids)
        ((uint32_t *)list->ids)[(size_t)at << list->has_wide_ids] = match.id;
}

/* Returns whether the two changed places. */
UPS_INLINE bool ups_order_pair(ups_list *list, uint32_t low, uint32_t high, ups_match a,
                               ups_match b)
{
    if (!ups_is_before(b, a))
        return false;
    ups_enlist(list, low, b);
    ups_enlist(list, high, a);
    return true;
}

/* A thread loads several pairs before it stores any, so that their waits overlap. */
UPS_INLINE void ups_merge_runs(ups_list *list, uint32_t length, uint32_t run)
{
    enum { PAIRS = 4 };
    for (uint32_t half = run; half < length; half *= 2) {
        for (uint32_t step = half, partner = 2 * half - 1; step > 0; partner = step /= 2) {
#pragma unroll 1
            for (uint32_t first = 0; first + (first & -step) < length; first += PAIRS * UPS_WARP) {
                uint32_t lows[PAIRS];
                ups_match a[PAIRS], b[PAIRS];
#pragma unroll
                for (uint32_t i = 0; i < PAIRS; i++) {
                    const uint32_t pair = first + i * UPS_WARP + UPS_LANE;
                    lows[i] = pair + (pair & -step);
                    a[i] = ups_listed(list, min(lows[i], length - 1));
                    b[i] = ups_listed(list, min(lows[i] ^ partner, length - 1));
                }
#pragma unroll
                for (uint32_t i = 0; i < PAIRS; i++)
                    if ((lows[i] ^ partner) < length)
                        ups_order_pair(list, lows[i], lows[i] ^ partner, a[i], b[i]);
            }
            __syncwarp();
        }
    }
}

/* Sorts words that hold a rough measure above a place. Returns whether this thread saw a tie. */
UPS_INLINE bool ups_sort_roughly(ups_match *matches, uint32_t length, uint32_t each)
{
    const uint32_t places = each * UPS_WARP - 1;
    uint32_t words[UPS_MOST_WORDS];
#pragma unroll
    for (uint32_t i = 0; i < each; i++) {
        const uint32_t at = i * UPS_WARP + UPS_LANE;
        words[i] = at < length ? (ups_rough_rank(matches[at].measure) & ~places) | at : UINT32_MAX;
    }
#pragma unroll
    for (uint32_t half = 1; half < places; half *= 2) {
#pragma unroll
        for (uint32_t step = half; step > 0; step /= 2) {
            const uint32_t partner = step == half ? 2 * half - 1 : step;
            uint32_t others[UPS_MOST_WORDS];
#pragma unroll
            for (uint32_t i = 0; i < each; i++)
                others[i] =
                    partner < each
                        ? words[i ^ partner]
                        : __shfl_xor_sync(UPS_ALL_LANES, words[i ^ partner % each], partner / each);
#pragma unroll
            for (uint32_t i = 0; i < each; i++)
                words[i] = (step < each ? i & step : UPS_LANE & step / each)
                               ? max(words[i], others[i])
                               : min(words[i], others[i]);
        }
    }

    ups_match sorted[UPS_MOST_WORDS];
    uint32_t before = __shfl_up_sync(UPS_ALL_LANES, words[each - 1], 1);
    bool ties = false;
#pragma unroll
    for (uint32_t i = 0; i < each; before = words[i++]) {
        if (UPS_LANE * each + i < length) {
            sorted[i] = matches[words[i] & places];
            ties |= (before ^ words[i]) <= places && UPS_LANE + i > 0;
        }
    }
    __syncwarp();
#pragma unroll
    for (uint32_t i = 0; i < each; i++)
        if (UPS_LANE * each + i < length)
            matches[UPS_LANE * each + i] = sorted[i];
    __syncwarp();
    return ties;
}

/* Neighbours change places until none need to, which is soon where only ties are out of order. */
static __noinline__ void ups_settle_ties(ups_match *matches, uint32_t length)
{
    ups_list list = {matches};
    for (uint32_t parity = 0, quiet = 0; quiet < 2; parity ^= 1) {
        bool moved = false;
#pragma unroll 1
        for (uint32_t low = 2 * UPS_LANE + parity; low + 1 < length; low += 2 * UPS_WARP)
            moved |= ups_order_pair(&list, low, low + 1, matches[low], matches[low + 1]);
        __syncwarp();
        quiet = __any_sync(UPS_ALL_LANES, moved) ? 1 : quiet + 1;
    }
}

static __noinline__ bool ups_sort_many_roughly(ups_match *matches, uint32_t length)
{
    if (length <= 2 * UPS_WARP)
        return ups_sort_roughly(matches, length, 2);
    if (length <= 4 * UPS_WARP)
        return ups_sort_roughly(matches, length, 4);
    return ups_sort_roughly(matches, length, UPS_MOST_WORDS);
}

static __noinline__ void ups_sort_in_place(ups_list list, uint32_t length)
{
    ups_merge_runs(&list, length, 1);
}

/* Runs that are sorted in registers spare the network in memory half of its steps. */
static __noinline__ void ups_sort_long_list(ups_match *matches, uint32_t length)
{
#pragma unroll 1
    for (uint32_t first = 0; first < length; first += UPS_MOST_IN_REGISTERS) {
        const uint32_t run = min(length - first, UPS_MOST_IN_REGISTERS);
        if (__any_sync(UPS_ALL_LANES, ups_sort_many_roughly(matches + first, run)))
            ups_settle_ties(matches + first, run);
    }
    ups_list list = {matches};
    ups_merge_runs(&list, length, UPS_MOST_IN_REGISTERS);
}

UPS_INLINE void ups_sort_in_registers(ups_match *matches, uint32_t length)
{
    const bool ties = length <= UPS_WARP ? ups_sort_roughly(matches, length, 1)
                                         : ups_sort_many_roughly(matches, length);
    if (__any_sync(UPS_ALL_LANES, ties))
        ups_settle_ties(matches, length);
}

#endif
