/* A block's work on one query's list of distinct keys: select, cut back, sort and deliver. */
#ifndef UPS_VECTORS_KEYS_CUH
#define UPS_VECTORS_KEYS_CUH

#include "cuda/block.cuh"

#define UPS_SORTED_ON_CHIP 4096

static_assert(UPS_THREADS == 256, "a thread has the count of one digit");

/* A bound that just k of the keys are at or below. There must be more than k, and k is not 0. */
static __noinline__ uint64_t ups_bound_of(const uint64_t *keys, uint32_t count, uint32_t k)
{
    __shared__ uint32_t counts[256], chosen, left, alike;
    uint64_t prefix = 0;
    for (uint32_t shift = 56;; shift -= 8) {
        counts[threadIdx.x] = 0;
        __syncthreads();
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < count; i += UPS_THREADS) {
            const uint64_t digit = (keys[i] ^ prefix) >> shift;
            if (digit < 256)
                atomicAdd(&counts[digit], 1U);
        }
        __syncthreads();
        const uint32_t mine = counts[threadIdx.x];
        const uint32_t before = ups_sum_before(mine);
        if (before < k && k <= before + mine)
            chosen = threadIdx.x, left = k - before, alike = mine;
        __syncthreads();
        prefix |= (uint64_t)chosen << shift;
        k = left;
        if (k == alike || shift == 0)
            return prefix | ((uint64_t)1 << shift) - 1;
    }
}

/* Moves the k first keys to the front, in any order, and returns their bound. */
static __noinline__ uint64_t ups_keep_first(uint64_t *keys, uint32_t count, uint32_t k)
{
    __shared__ uint32_t kept;
    if (threadIdx.x == 0)
        kept = 0;
    const uint64_t bound = ups_bound_of(keys, count, k);
    for (uint32_t first = 0; first < count; first += UPS_THREADS) {
        const uint64_t key = first + threadIdx.x < count ? keys[first + threadIdx.x] : UPS_NO_KEY;
        __syncthreads();
        if (key <= bound)
            keys[atomicAdd(&kept, 1U)] = key;
    }
    __syncthreads();
    return bound;
}

/* Without `keys`, their halves lie where a quest's distances and ids go, if it has those. */
typedef struct ups_key_list {
    uint64_t *keys;
    const ups_quest *quest;
    uint64_t start;
} ups_key_list;

UPS_INLINE uint64_t ups_key_at(ups_key_list list, uint32_t i)
{
    if (!list.quest)
        return list.keys[i];
    const uint32_t *ranks = (const uint32_t *)list.quest->distances;
    const uint32_t *ids = (const uint32_t *)list.quest->ids;
    return (uint64_t)(ranks ? ranks[list.start + i] : 0) << 32 |
           (ids ? ids[list.start + i << list.quest->has_wide_ids] : 0);
}

UPS_INLINE void ups_put_key(ups_key_list list, uint32_t i, uint64_t key)
{
    if (!list.quest)
        list.keys[i] = key;
    if (list.quest && list.quest->distances)
        ((uint32_t *)list.quest->distances)[list.start + i] = key >> 32;
    if (list.quest && list.quest->ids)
        ((uint32_t *)list.quest->ids)[list.start + i << list.quest->has_wide_ids] = key;
}

/* A bitonic network whose comparisons all point one way, so that any count will do. */
UPS_INLINE void ups_sort_keys(ups_key_list list, uint32_t count)
{
    __syncthreads();
    for (uint32_t half = 1; half < count; half *= 2) {
        for (uint32_t step = half; step > 0; step /= 2) {
#pragma unroll 1
            for (uint32_t pair = threadIdx.x;; pair += UPS_THREADS) {
                const uint32_t low = pair + (pair & -step);
                const uint32_t high = low ^ (step == half ? 2 * half - 1 : step);
                if (low >= count)
                    break;
                const uint64_t a = high < count ? ups_key_at(list, low) : 0;
                const uint64_t b = high < count ? ups_key_at(list, high) : 0;
                if (b < a)
                    ups_put_key(list, low, b), ups_put_key(list, high, a);
            }
            __syncthreads();
        }
    }
}

/* Writes all of a query's results. `room` is in shared memory. */
UPS_INLINE void ups_deliver(uint64_t *fault, const ups_quest *quest, uint32_t index,
                            ups_key_list list, uint32_t found, uint64_t *room)
{
    if (quest->aim == UPS_AIM_NEAREST && found > quest->k) {
        ups_keep_first(list.keys, found, quest->k);
        found = quest->k;
    }
    if (threadIdx.x == 0 && quest->counts)
        quest->counts[index] = found;
    const ups_place_of_list place = ups_place_list(quest, index);
    const ups_fault wrong = ups_list_fault(quest, place, found);
    if (wrong && threadIdx.x == 0)
        ups_report(fault, wrong);
    if (wrong || place.length == 0)
        return;

    list.start = place.start;
    if (found <= UPS_SORTED_ON_CHIP) {
        for (uint32_t i = threadIdx.x; i < found; i += UPS_THREADS)
            room[i] = ups_key_at(list, i);
        list = ups_key_list{room};
        ups_sort_keys(list, found);
    } else {
        ups_sort_keys(list, found);
    }
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < place.length; i += UPS_THREADS)
        ups_write_key(&ups_form, quest, place.start + i,
                      i < found ? ups_key_at(list, i) : UPS_NO_KEY);
}

#endif
