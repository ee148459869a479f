/*
 * A block's counting sort by one digit: clear, tally, scan and claim, with barriers between.
 *
 * Each digit has as many counters as there are warps. To keep keys in order, a warp takes a
 * stretch of them and has its own counters. Otherwise the counters are shared out by lane, so that
 * no spread of digits brings more than a few lanes to one bank.
 */
#ifndef UPS_SORT_DIGITS_CUH
#define UPS_SORT_DIGITS_CUH

#include "sort/bounds.cuh"

/* This many threads in a row look after a digit, and each after UPS_TENDED of its counters. */
#define UPS_TEAM   (UPS_THREADS / UPS_DIGITS)
#define UPS_TENDED (UPS_WARPS / UPS_TEAM)
static_assert(UPS_TEAM == 1 || UPS_TEAM == 2 || UPS_TEAM == 4, "256, 512 or 1,024 threads");

/* The padding puts a team's threads in different banks. */
#define UPS_WARP_COUNTERS (UPS_DIGITS + 4 / UPS_TEAM % 4)

typedef struct alignas(16) ups_counters {
    uint32_t at[UPS_COUNTERS_FOR(UPS_THREADS)];
} ups_counters;

UPS_INLINE uint32_t ups_team_digit(void)
{
    return ups_thread() / UPS_TEAM;
}

UPS_INLINE bool ups_leads_team(void)
{
    return ups_thread() % UPS_TEAM == 0;
}

UPS_INLINE uint32_t ups_team_sum(uint32_t mine)
{
#pragma unroll
    for (int distance = 1; distance < UPS_TEAM; distance *= 2)
        mine += __shfl_xor_sync(UPS_ALL_LANES, mine, distance);
    return mine;
}

/* The first of the counters that this thread tallies in and claims from. */
UPS_INLINE uint32_t *ups_own_counters(ups_counters *counters, bool in_order)
{
    return counters->at + (in_order ? ups_warp() * UPS_WARP_COUNTERS : ups_thread() % UPS_WARPS);
}

/* What a lane without a key gives, to need no branch. It comes after every key, or counts apart. */
UPS_INLINE uint32_t ups_no_digit(bool in_order)
{
    return in_order ? UPS_DIGITS - 1 : UPS_DIGITS;
}

/* The first of the counters that this thread looks after. */
UPS_INLINE uint32_t *ups_tended_counters(ups_counters *counters, bool in_order)
{
    const uint32_t thread = ups_thread(), warp = thread % UPS_TEAM * UPS_TENDED;
    return counters->at +
           (in_order ? warp * UPS_WARP_COUNTERS + thread / UPS_TEAM : thread * UPS_TENDED);
}

/* Zeroes 16-byte aligned words. */
UPS_INLINE void ups_clear(uint32_t *words, uint32_t count)
{
    const uint32_t thread = ups_thread();
    uint4 *mine = (uint4 *)words + thread;
#pragma unroll
    for (uint32_t first = 0; first < count / 4; first += UPS_THREADS)
        if (first + UPS_THREADS <= count / 4 || thread < count / 4 - first)
            mine[first] = make_uint4(0, 0, 0, 0);
}

UPS_INLINE void ups_clear_counters(ups_counters *counters)
{
    ups_clear(counters->at, UPS_COUNTERS_FOR(UPS_THREADS));
}

/* Returns what the counter held, which is a place to claim if keys need not keep their order. */
UPS_INLINE uint32_t ups_tally(uint32_t *own_counters, bool in_order, uint32_t digit)
{
    return atomicAdd(own_counters + digit * (in_order ? 1 : UPS_WARPS), 1);
}

/* Where a team's digit has its places, and how many keys were tallied for it. */
typedef struct ups_bucket {
    uint32_t begin, count;
} ups_bucket;

/*
 * Turns tallies into the first places to claim. A bucket starts at a multiple of `group`, with
 * `taken` places that are not to be claimed. It has a barrier.
 */
UPS_INLINE ups_bucket ups_scan_counters(ups_counters *counters, bool in_order, uint32_t taken,
                                        uint32_t group)
{
    const uint32_t stride = in_order ? UPS_WARP_COUNTERS : 1;
    uint32_t *tended = ups_tended_counters(counters, in_order);
    uint32_t before[UPS_TENDED], sum = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_TENDED; i++) {
        before[i] = sum;
        sum += tended[i * stride];
    }
    const uint32_t count = ups_team_sum(sum), padding = -(taken + count) % group;
    const bool ends_team = ups_thread() % UPS_TEAM == UPS_TEAM - 1;
    const uint32_t begin = ups_sum_before(sum + (ends_team ? taken + padding : 0));
#pragma unroll
    for (uint32_t i = 0; i < UPS_TENDED; i++)
        tended[i * stride] = begin + taken + before[i];
    return {__shfl_sync(UPS_ALL_LANES, begin, ups_lane() & -UPS_TEAM), count};
}

/* The whole warp calls it for each row of its stretch in turn. */
UPS_INLINE uint32_t ups_claim_in_order(uint32_t *own_counters, uint32_t lane, uint32_t digit)
{
    const uint32_t first = own_counters[digit];
    uint32_t peers = UPS_ALL_LANES;
#pragma unroll
    for (uint32_t bit = 0; bit < UPS_DIGIT_BITS; bit += 2)
        peers =
            ups_and_3(peers, ups_lanes_alike(digit, 1U << bit), ups_lanes_alike(digit, 2U << bit));
    const uint32_t place = first + __popc(peers & ((1U << lane) - 1));
    __syncwarp();
    if (!(peers & ~1U << lane))
        own_counters[digit] = place + 1;
    __syncwarp();
    return place;
}

#endif
