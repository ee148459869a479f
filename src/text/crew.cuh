/* A warp as the crew of generic/text_steps.h. */
#ifndef UPS_TEXT_CREW_CUH
#define UPS_TEXT_CREW_CUH

#include "cuda/block.cuh"
#include "cuda/count.cuh"

#define UPS_LANE (threadIdx.x % UPS_WARP)
#define UPS_EACH(i, count)                                                                         \
    _Pragma("unroll 1") for (uint32_t i = UPS_LANE, i##_end = (count); i < i##_end; i += UPS_WARP)
#define UPS_EACH_IN(lane, mask)  if (const uint32_t lane = UPS_LANE; (mask) >> lane & 1)
#define UPS_EACH_AT_LEAST        UPS_EACH_IN
#define UPS_LEADS                (UPS_LANE == 0)
#define UPS_CREW_LOCAL           __shared__
#define UPS_OWN_LANES            1
#define UPS_OWN(array, lane)     (array)[0]
#define UPS_OF_LANE(array, lane) __shfl_sync(UPS_ALL_LANES, (array)[0], lane)
#define UPS_LOOKS_AHEAD          0
#define UPS_UNROLLED_32          _Pragma("unroll")

#define ups_crew_or(mine)            ups_fold_lanes(UPS_FOLD_ANY, mine)
#define ups_crew_sum(mine)           ups_fold_lanes(UPS_FOLD_SUM, mine)
#define ups_crew_meet                __syncwarp
#define ups_expect(words, i, writes) ((void)0)
#define ups_ones(word)               ((uint32_t)__popc(word))
#define ups_leading_zeros(word)      ((uint32_t)__clzll((uint64_t)(word)))

UPS_INLINE uint32_t ups_crew_xor(uint32_t mine)
{
    for (int distance = 1; distance < UPS_WARP; distance *= 2)
        mine ^= __shfl_xor_sync(UPS_ALL_LANES, mine, distance);
    return mine;
}

UPS_INLINE void ups_crew_copy(uint8_t *restrict to, const uint8_t *restrict from, uint64_t bytes)
{
#pragma unroll 4
    for (uint64_t i = UPS_LANE; i < bytes; i += UPS_WARP)
        to[i] = from[i];
}

UPS_INLINE void ups_pack_lanes(uint32_t *to, const uint32_t *own, uint32_t mask)
{
    if (mask >> UPS_LANE & 1)
        to[__popc(mask << (UPS_WARP - 1 - UPS_LANE)) - 1] = *own;
}

UPS_INLINE void ups_send_word(ups_sink sink, uint32_t word, uint32_t bits)
{
    if (sink.mailbox)
        ups_store_to_host(sink.mailbox + word, UPS_DELIVERED | bits);
    else
        ((uint32_t *)sink.memory)[word] = bits;
}

UPS_INLINE uint64_t ups_swap_bytes(uint64_t word)
{
    return (uint64_t)__byte_perm((uint32_t)word, 0, 0x0123) << 32 |
           __byte_perm((uint32_t)(word >> 32), 0, 0x0123);
}

/* From two aligned words, where both lie inside the data. */
UPS_INLINE uint64_t ups_load_8(const uint8_t *data, uint64_t size, uint64_t at)
{
    const uint32_t skew = (uintptr_t)(data + at) % 8;
    if (at >= skew && at - skew + 16 <= size) {
        const uint64_t *words = (const uint64_t *)(data + at - skew);
        return words[0] >> 8 * skew | words[1] << 1 << (63 - 8 * skew);
    }
    uint64_t word = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < 8 && at + i < size; i++)
        word |= (uint64_t)data[at + i] << 8 * i;
    return word;
}

UPS_INLINE uint32_t ups_load_4(const uint8_t *at)
{
    return (uintptr_t)at % 4 == 0 ? *(const uint32_t *)at
                                  : at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

UPS_INLINE void ups_store_4(uint8_t *at, uint32_t word)
{
    if ((uintptr_t)at % 4 == 0)
        *(uint32_t *)at = word;
    else
        for (uint32_t i = 0; i < 4; i++)
            at[i] = (uint8_t)(word >> 8 * i);
}

UPS_INLINE void ups_note_last_seen(uint32_t *table, const uint8_t *in, uint32_t count,
                                   uint32_t first_time)
{
    __shared__ uint32_t all_times[UPS_WARPS][256];
    uint32_t *times = all_times[ups_warp()];
    UPS_EACH (k, 256)
        times[k] = table[k];
    __syncwarp();
#pragma unroll 4
    for (uint32_t i = UPS_LANE; i < count; i += UPS_WARP)
        if (i + 1 == count || in[i] != in[i + 1])
            atomicMax(&times[in[i]], first_time + i);
    __syncwarp();
    UPS_EACH (k, 256)
        table[k] = times[k];
}

/* Each lane holds 8 of the list's entries. A byte that is already in front costs no turn. */
UPS_INLINE void ups_move_all_to_front(uint8_t *list, uint8_t *out, const uint8_t *in,
                                      uint32_t count, bool inverse)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t mine = ((const uint64_t *)list)[UPS_LANE];
    uint32_t front = list[0];
    for (uint32_t first = 0; first < count; first += UPS_WARP) {
        const uint32_t at = first + UPS_LANE;
        const uint32_t given = at < count ? in[at] : 0;
        const uint32_t neighbor = __shfl_up_sync(UPS_ALL_LANES, given, 1);
        const uint32_t idle = inverse ? 0 : UPS_LEADS ? front : neighbor;
        uint32_t result = inverse ? front : 0;
        for (uint32_t turns = __ballot_sync(UPS_ALL_LANES, at < count && given != idle); turns;
             turns &= turns - 1) {
            const uint32_t turn = __ffs(turns) - 1;
            uint32_t place = front = __shfl_sync(UPS_ALL_LANES, given, turn);
            if (inverse) {
                front =
                    __shfl_sync(UPS_ALL_LANES, (uint32_t)(mine >> place % 8 * 8) & 255, place / 8);
                result = UPS_LANE >= turn ? front : result;
            } else {
                const uint64_t others = mine ^ front * ones;
                const uint64_t found = (others - ones) & ~others & ones << 7;
                place = ups_crew_or(found ? 8 * UPS_LANE + (__ffsll(found) - 1) / 8 : 0);
                result = UPS_LANE == turn ? place : result;
            }
            const uint32_t carried = __shfl_up_sync(UPS_ALL_LANES, (uint32_t)(mine >> 56), 1);
            const uint64_t moved = mine << 8 | (UPS_LEADS ? front : carried);
            const int stays = (int)(8 * UPS_LANE + 7 - place);
            const uint64_t moves = stays >= 8 ? 0 : UINT64_MAX >> 8 * max(stays, 0);
            mine = (moved & moves) | (mine & ~moves);
        }
        if (at < count)
            out[at] = (uint8_t)result;
    }
    __syncwarp();
    ((uint64_t *)list)[UPS_LANE] = mine;
}

#endif
