/*
 * A scatter on a GPU whose indices may clash, and name a fair share of the places. Their claims are
 * settled in shared memory, where a scattered access costs a small part of one in global memory.
 *
 * Places belong to buckets, a line at a time, so that any range of them spreads over all buckets.
 * One kernel orders each tile of indices by bucket. In the other, a block collects one bucket's
 * entries from all tiles, keeps each place's highest claim, and gathers the winners. A few indices
 * need no first kernel, since every block can read them all.
 *
 *   UPS_ITEM_BYTES, UPS_INDEX_T   an item's size, and an unsigned type for its index
 */
#include "definitions"

#include "gather/gather_launch.h"

#define UPS_THREADS UPS_DEAL_THREADS

#include "cuda/block.cuh"
#include "gather/words.cuh"

#define UPS_NOWHERE 0xffffffffU

/* A turn is a line for each bucket. Turns start at mixed buckets, so strides spread too. */
UPS_INLINE uint32_t ups_first_bucket(uint32_t turn)
{
    return turn * 0x9e3779b1U >> 16;
}

/* A place's bucket, above its seat there. */
UPS_INLINE uint32_t ups_address_of(const ups_deal_launch *own, uint32_t place)
{
    const uint32_t line = place / UPS_LINE_PLACES;
    const uint32_t turn = line >> own->bucket_bits;
    const uint32_t bucket = (line + ups_first_bucket(turn)) & ((1 << own->bucket_bits) - 1);
    return bucket << UPS_SEAT_BITS | turn * UPS_LINE_PLACES | place % UPS_LINE_PLACES;
}

UPS_INLINE uint32_t ups_place_at(const ups_deal_launch *own, uint32_t bucket, uint32_t seat)
{
    const uint32_t turn = seat / UPS_LINE_PLACES;
    const uint32_t within = (bucket - ups_first_bucket(turn)) & ((1 << own->bucket_bits) - 1);
    return (turn << own->bucket_bits | within) * UPS_LINE_PLACES + seat % UPS_LINE_PLACES;
}

/* Turns counts into starts, here and in `starts`. */
UPS_INLINE void ups_find_starts(uint32_t *counters, uint32_t buckets, uint16_t *starts)
{
    const uint32_t each = (buckets + UPS_THREADS - 1) / UPS_THREADS;
    const uint32_t first = threadIdx.x * each;
    const uint32_t end = min(first + each, buckets);
    uint32_t mine = 0;
#pragma unroll 1
    for (uint32_t bucket = first; bucket < end; bucket++)
        mine += counters[bucket];
    uint32_t start = ups_sum_before(mine);
#pragma unroll 1
    for (uint32_t bucket = first; bucket < end; bucket++) {
        const uint32_t count = counters[bucket];
        starts[bucket] = counters[bucket] = start;
        start += count;
    }
    if (threadIdx.x == UPS_THREADS - 1)
        starts[buckets] = start;
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_SM >= 90 ? 2 : 1)
    ups_deal_kernel(ups_launch launch, ups_deal_launch own)
{
    const uint32_t buckets = 1 << own.bucket_bits;
    uint32_t *entries = (uint32_t *)ups_shared_memory;
    uint32_t *counters = entries + own.tile_items;
#pragma unroll 1
    for (uint32_t bucket = threadIdx.x; bucket < buckets; bucket += UPS_THREADS)
        counters[bucket] = 0;
    __syncthreads();
    ups_follow_previous_kernel();
    uint64_t count;
    const uint32_t first = blockIdx.x * own.tile_items;
    if (!ups_read_count(launch, &count) || first >= count)
        return;
    const uint32_t length = min((uint32_t)count - first, own.tile_items);

    const UPS_INDEX_T *indices = (const UPS_INDEX_T *)own.indices + first + threadIdx.x;
    uint32_t addresses[UPS_DEAL_ROWS];
#pragma unroll
    for (int row = 0; row < UPS_DEAL_ROWS && row * UPS_THREADS < length; row++) {
        addresses[row] = UPS_NOWHERE;
        if (threadIdx.x + row * UPS_THREADS < length) {
            const UPS_INDEX_T index = __ldcs(indices + row * UPS_THREADS);
            addresses[row] = sizeof index == 8 && index > UPS_NOWHERE ? UPS_NOWHERE : index;
        }
    }
    bool skipped = false;
#pragma unroll
    for (int row = 0; row < UPS_DEAL_ROWS && row * UPS_THREADS < length; row++) {
        const uint32_t place = addresses[row];
        /* A run of equal indices makes one claim for each warp. */
        const bool is_beaten = __shfl_down_sync(UPS_ALL_LANES, place, 1) == place &&
                               threadIdx.x % UPS_WARP < UPS_WARP - 1;
        skipped |= place >= own.places && threadIdx.x + row * UPS_THREADS < length;
        addresses[row] =
            is_beaten || place >= own.places ? UPS_NOWHERE : ups_address_of(&own, place);
        if (addresses[row] != UPS_NOWHERE)
            atomicAdd(counters + (addresses[row] >> UPS_SEAT_BITS), 1);
    }
    ups_report_skipping(launch, skipped);

    ups_find_starts(counters, buckets, own.starts + blockIdx.x * (buckets + 1));
#pragma unroll
    for (int row = 0; row < UPS_DEAL_ROWS && row * UPS_THREADS < length; row++)
        if (addresses[row] != UPS_NOWHERE)
            entries[atomicAdd(counters + (addresses[row] >> UPS_SEAT_BITS), 1)] =
                (threadIdx.x + row * UPS_THREADS) << UPS_SEAT_BITS |
                addresses[row] % (1 << UPS_SEAT_BITS);
    __syncthreads();
    const uint32_t total = counters[buckets - 1];
#pragma unroll 1
    for (uint32_t at = threadIdx.x; at < total; at += UPS_THREADS)
        own.entries[first + at] = entries[at];
}

/* A claim is one more than its item's number, so an empty seat holds 0. */
UPS_INLINE void ups_collect_claims(const ups_deal_launch *own, uint32_t *claims, uint32_t tiles)
{
    const uint32_t team = 1 << own->team_bits;
    const uint32_t teams = UPS_THREADS >> own->team_bits;
    for (uint32_t first = threadIdx.x >> own->team_bits; first < tiles;
         first += UPS_DEAL_PIECES * teams) {
        uint32_t at[UPS_DEAL_PIECES], ends[UPS_DEAL_PIECES];
#pragma unroll
        for (int piece = 0; piece < UPS_DEAL_PIECES; piece++) {
            const uint32_t tile = first + piece * teams;
            const uint16_t *start = own->starts + (tile << own->bucket_bits) + tile + blockIdx.x;
            at[piece] = (tile < tiles ? start[0] : 0) + (threadIdx.x & (team - 1));
            ends[piece] = tile < tiles ? start[1] : 0;
        }
        for (bool more = true; more;) {
            uint32_t entries[UPS_DEAL_PIECES];
#pragma unroll
            for (int piece = 0; piece < UPS_DEAL_PIECES; piece++)
                if (at[piece] < ends[piece])
                    entries[piece] =
                        own->entries[(first + piece * teams) * own->tile_items + at[piece]];
            more = false;
#pragma unroll
            for (int piece = 0; piece < UPS_DEAL_PIECES; piece++) {
                if (at[piece] < ends[piece])
                    atomicMax(claims + entries[piece] % (1 << UPS_SEAT_BITS),
                              (first + piece * teams) * own->tile_items +
                                  (entries[piece] >> UPS_SEAT_BITS) + 1);
                at[piece] += team;
                more |= at[piece] < ends[piece];
            }
        }
    }
}

/* Without entries. Returns whether this thread met an index out of range. */
UPS_INLINE bool ups_sift_claims(const ups_deal_launch *own, uint32_t *claims, uint32_t count)
{
    bool skipped = false;
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < count; i += UPS_THREADS) {
        const UPS_INDEX_T index = ((const UPS_INDEX_T *)own->indices)[i];
        const uint32_t address = ups_address_of(own, index);
        skipped |= index >= own->places;
        if (index < own->places && address >> UPS_SEAT_BITS == blockIdx.x)
            atomicMax(claims + address % (1 << UPS_SEAT_BITS), i + 1);
    }
    return skipped;
}

UPS_INLINE void ups_gather_winners(ups_launch launch, const ups_deal_launch *own,
                                   const uint32_t *claims, uint32_t bytes)
{
    const int rows = bytes == 16 ? 2 : 4;
    const uint32_t item_words = UPS_ITEM_BYTES < bytes ? 1 : UPS_ITEM_BYTES / bytes;
    const uint32_t words = own->seats * item_words;
#pragma unroll 1
    for (uint32_t first = threadIdx.x; first < words; first += rows * UPS_THREADS) {
        uint4 held[4] = {};
        bool moves[4];
#pragma unroll
        for (int row = 0; row < rows; row++) {
            const uint32_t word = first + row * UPS_THREADS;
            const uint64_t claim = word < words ? claims[word / item_words] : 0;
            moves[row] = claim > 0;
            if (moves[row])
                held[row] = ups_load_word((const char *)launch.in + (claim - 1) * UPS_ITEM_BYTES +
                                              word % item_words * bytes,
                                          bytes, false);
        }
#pragma unroll
        for (int row = 0; row < rows; row++) {
            const uint32_t word = first + row * UPS_THREADS;
            const uint64_t place = ups_place_at(own, blockIdx.x, word / item_words);
            if (moves[row])
                ups_store_word(own->out + place * UPS_ITEM_BYTES + word % item_words * bytes,
                               held[row], bytes, true);
        }
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_SM >= 90 ? 2 : 1)
    ups_settle_kernel(ups_launch launch, ups_deal_launch own)
{
    uint32_t *claims = (uint32_t *)ups_shared_memory;
#pragma unroll 1
    for (uint32_t seat = threadIdx.x; seat < own.seats; seat += UPS_THREADS)
        claims[seat] = 0;
    __syncthreads();
    ups_follow_previous_kernel();
    uint64_t count;
    if (own.entries) {
        count = launch.count_at ? *launch.count_at : launch.count;
        if (count > launch.count) /* The first kernel has reported that. */
            return;
        ups_collect_claims(&own, claims, ((uint32_t)count + own.tile_items - 1) / own.tile_items);
        __syncthreads();
    } else {
        if (!ups_read_count(launch, &count))
            return;
        const bool skipped = ups_sift_claims(&own, claims, count);
        ups_report_skipping(launch, skipped && blockIdx.x == 0);
    }
    UPS_FOR_WORD(own.word_bytes, ups_gather_winners, launch, &own, claims);
}
