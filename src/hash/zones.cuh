/*
 * Builds a table in two launches, with nearly all atomics in shared memory. In the first, a block
 * takes a *tile* of the batch, drops its repeated keys, and orders the others by their *zones* of
 * buckets. In the second, a block collects one zone's keys from all tiles, lets them claim slots as
 * claims.cuh does, and writes those buckets. The last block places the few that ran out of a zone.
 */
#ifndef UPS_HASH_ZONES_CUH
#define UPS_HASH_ZONES_CUH

#include "hash/claims.cuh"

#define UPS_PAIR_BYTES (UPS_KEY_BYTES + UPS_VALUE_BYTES)
#define UPS_TILE_EACH  (UPS_TILE / UPS_TILE_THREADS)

typedef struct ups_pair {
    _Alignas(UPS_PAIR_BYTES & -UPS_PAIR_BYTES) uint32_t words[UPS_PAIR_BYTES / 4];
} ups_pair;

UPS_INLINE uint64_t ups_join_words(const uint32_t *words, uint32_t bytes)
{
    return bytes == 4 ? words[0] : words[0] | (uint64_t)words[bytes / 4 - 1] << 32;
}

UPS_INLINE void ups_split_word(uint32_t *words, uint64_t word, uint32_t bytes)
{
    words[bytes / 4 - 1] = (uint32_t)(word >> 32);
    words[0] = (uint32_t)word;
}

UPS_INLINE uint64_t ups_code_in(ups_pair pair)
{
    return ups_join_words(pair.words, UPS_KEY_BYTES);
}

/* An earlier place among the pairs has the higher precedence. */
UPS_INLINE uint64_t ups_value_of(const ups_hash_step *step, uint32_t precedence)
{
    const ups_pair *pair = (const ups_pair *)step->pairs + ~precedence;
    return ups_join_words(pair->words + UPS_KEY_BYTES / 4, UPS_VALUE_BYTES);
}

UPS_INLINE uint32_t ups_zones_of(const ups_table *table)
{
    return (table->bucket_count + UPS_ZONE - 1) / UPS_ZONE;
}

UPS_INLINE uint32_t ups_seat_of(uint64_t code, uint32_t round)
{
    const uint32_t mixed =
        ((uint32_t)code + (uint32_t)(code >> 32) * round) * (2 * round * 0x9e3779b9U + 1);
    return mixed / (uint32_t)(0x100000000 / (2 * UPS_TILE));
}

/*
 * Gives a bit for each of this thread's keys that is the first of its kind in the tile. In a round,
 * each seat goes to the earliest key that wants it, which settles all keys with the same code.
 */
UPS_INLINE uint32_t ups_find_firsts(uint32_t *seats, const void *all_codes, const uint64_t *codes)
{
    uint32_t open = 0, firsts = 0;
    /* This keeps a run of one key from queueing at its seat. */
#pragma unroll
    for (uint32_t n = 0, i = threadIdx.x; n < UPS_TILE_EACH; n++, i += UPS_TILE_THREADS)
        open |= (uint32_t)(i == 0 || ups_word_at(all_codes, i - 1, UPS_KEY_BYTES) != codes[n]) << n;
    uint32_t round = 0;
    do {
        const uint32_t tag = ~++round * UPS_TILE; /* Below those of earlier rounds. */
#pragma unroll
        for (uint32_t n = 0, i = threadIdx.x; n < UPS_TILE_EACH; n++, i += UPS_TILE_THREADS)
            if (open >> n & 1)
                atomicMin(&seats[ups_seat_of(codes[n], round)], tag | i);
        __syncthreads();
#pragma unroll
        for (uint32_t n = 0, i = threadIdx.x; n < UPS_TILE_EACH; n++, i += UPS_TILE_THREADS) {
            if (open >> n & 1) {
                const uint32_t holder = seats[ups_seat_of(codes[n], round)] % UPS_TILE;
                firsts |= (uint32_t)(holder == i) << n;
                open ^= (uint32_t)(ups_word_at(all_codes, holder, UPS_KEY_BYTES) == codes[n]) << n;
            }
        }
    } while (__syncthreads_or(open));
    return firsts;
}

UPS_INLINE uint32_t ups_sum_through_lane(uint32_t mine)
{
#pragma unroll
    for (uint32_t distance = 1; distance < UPS_WARP; distance *= 2)
        mine += __shfl_up_sync(UPS_ALL_LANES, mine, distance) * (ups_lane() >= distance);
    return mine;
}

/* Turns the counts of the zones, and the 0 after them, into their starts. */
UPS_INLINE void ups_sum_counts(uint32_t *counts, uint32_t zones)
{
    __shared__ uint32_t by_warp[UPS_TILE_THREADS / UPS_WARP];
    const uint32_t each = zones / UPS_TILE_THREADS + 1;
    const uint32_t first = threadIdx.x * each, end = min(first + each, zones + 1);
    uint32_t mine = 0;
    for (uint32_t zone = first; zone < end; zone++)
        mine += counts[zone];
    uint32_t before = ups_sum_through_lane(mine);
    ups_leave(UPS_FOLD_SUM, by_warp, mine);
    __syncthreads();
    before += ups_collect(UPS_FOLD_SUM, by_warp, ups_warp()) - mine;
    for (uint32_t zone = first; zone < end; zone++) {
        const uint32_t count = counts[zone];
        counts[zone] = before;
        before += count;
    }
}

/* The pairs take the place of the seats and the codes in shared memory. */
UPS_INLINE void ups_order_tile(ups_slot_format is, const ups_hash_step *step)
{
    uint32_t *seats = (uint32_t *)ups_shared_memory;
    void *shared_codes = seats + 2 * UPS_TILE;
    uint32_t *counts = (uint32_t *)((char *)shared_codes + UPS_TILE * UPS_KEY_BYTES);
    const uint32_t zones = ups_zones_of(&step->table);
    const uint32_t first = blockIdx.x * UPS_TILE;
    if (first >= step->count)
        return;
    const uint32_t length = min((uint32_t)step->count - first, (uint32_t)UPS_TILE);
    uint64_t codes[UPS_TILE_EACH], values[UPS_TILE_EACH];
#pragma unroll
    for (uint32_t n = 0, i = threadIdx.x; n < UPS_TILE_EACH; n++, i += UPS_TILE_THREADS) {
        const uint32_t at = first + min(i, length - 1);
        codes[n] = ups_given_code(is, step, at);
        values[n] = step->in_values ? ups_word_at(step->in_values, at, is.value) : 0;
        ups_set_word(shared_codes, i, codes[n], is.key);
        ((uint64_t *)seats)[i] = UINT64_MAX;
    }
#pragma unroll 1
    for (uint32_t zone = threadIdx.x; zone <= zones; zone += UPS_TILE_THREADS)
        counts[zone] = 0;
    __syncthreads();

    const uint32_t firsts = ups_find_firsts(seats, shared_codes, codes);
    uint32_t ranks[UPS_TILE_EACH]; /* In their zones. */
#pragma unroll
    for (uint32_t n = 0; n < UPS_TILE_EACH; n++)
        if (firsts >> n & 1)
            ranks[n] = atomicAdd(&counts[ups_home_of(is, &step->table, codes[n]) / UPS_ZONE], 1U);
#pragma unroll
    for (uint32_t n = 0, i = threadIdx.x; n < UPS_TILE_EACH; n++, i += UPS_TILE_THREADS)
        if (is.value == 8 && !step->in_values && firsts >> n & 1)
            values[n] = ups_range_from(is, step, first + i);
    __syncthreads();
    ups_sum_counts(counts, zones);
    __syncthreads();

    ups_pair *pairs = (ups_pair *)ups_shared_memory;
#pragma unroll
    for (uint32_t n = 0; n < UPS_TILE_EACH; n++) {
        ups_pair pair;
        ups_split_word(pair.words, codes[n], is.key);
        ups_split_word(pair.words + is.key / 4, values[n], is.value);
        if (firsts >> n & 1)
            pairs[counts[ups_home_of(is, &step->table, codes[n]) / UPS_ZONE] + ranks[n]] = pair;
    }
    __syncthreads();
    for (uint32_t zone = threadIdx.x; zone <= zones; zone += UPS_TILE_THREADS)
        step->starts[blockIdx.x * (zones + 1) + zone] = (uint16_t)counts[zone];
    for (uint32_t i = threadIdx.x; i * 16 < counts[zones] * sizeof *pairs; i += UPS_TILE_THREADS)
        ((uint4 *)((ups_pair *)step->pairs + first))[i] = ((const uint4 *)pairs)[i];
}

/* A zone's buckets, with a row for each slot. */
typedef struct ups_zone {
    uint32_t passers[UPS_ZONE];
    uint32_t precedences[UPS_SLOTS][UPS_ZONE];
    _Alignas(8) char codes[UPS_SLOTS][UPS_ZONE * UPS_KEY_BYTES];
} ups_zone;

/*
 * A lane without a key has the precedence 0. The vote keeps the warp together, which a loop of
 * atomics would otherwise not be.
 */
UPS_INLINE void ups_admit_key(ups_slot_format is, const ups_hash_step *step, ups_zone *zone,
                              uint32_t buckets, uint64_t code, uint32_t precedence)
{
    const uint32_t liked = (uint32_t)code % 256 * is.slots / 256 * UPS_ZONE;
    uint32_t home = ups_home_of(is, &step->table, code) % UPS_ZONE;
    uint32_t bucket = code == 0 ? buckets : home, row = liked;
    uint64_t held = 0;
    for (bool seeks = precedence && bucket < buckets; __any_sync(UPS_ALL_LANES, seeks);) {
        held = seeks ? ups_swap_for_zero(is, zone->codes[0], row + bucket, code) : held;
        seeks &= (held != 0) & (held != code);
        row = !seeks ? row : row + UPS_ZONE < is.slots * UPS_ZONE ? row + UPS_ZONE : 0;
        bucket += seeks & (row == liked);
        seeks &= bucket < buckets;
    }
    if (precedence && bucket < buckets) {
        atomicMax(&zone->precedences[row / UPS_ZONE][bucket], precedence);
#pragma unroll 1
        for (; held == 0 && home < bucket; home++)
            atomicAdd(&zone->passers[home], UPS_PASSER);
    } else if (precedence) {
        step->spills[atomicAdd(&step->table.counts->spills, 1U)] = precedence;
    }
    __syncwarp();
}

/*
 * That of the `nth` of the warp's pairs, or 0 if it has fewer. The lanes up to this one have
 * `through` of them, and this one's end at place `end`.
 */
UPS_INLINE uint32_t ups_precedence_of(uint32_t nth, uint32_t through, uint32_t end)
{
    uint32_t owner = 0;
#pragma unroll
    for (uint32_t leap = UPS_WARP / 2; leap > 0; leap /= 2)
        owner += __shfl_sync(UPS_ALL_LANES, through, owner + leap - 1) <= nth ? leap : 0;
    const uint32_t place = __shfl_sync(UPS_ALL_LANES, end - through, owner) + nth;
    return nth < __shfl_sync(UPS_ALL_LANES, through, UPS_WARP - 1) ? ~place : 0;
}

/* Each lane brings the zone's pairs of one tile, and the warp takes them all in rows. */
UPS_INLINE void ups_admit_pairs(ups_slot_format is, const ups_hash_step *step, ups_zone *zone,
                                uint32_t buckets, uint32_t start, uint32_t end)
{
    const ups_pair *pairs = (const ups_pair *)step->pairs;
    const uint32_t through = ups_sum_through_lane(end - start);
    uint32_t next = ups_precedence_of(ups_lane(), through, end);
    ups_pair next_pair = pairs[next ? ~next : 0];
    for (uint32_t nth = ups_lane() + UPS_WARP; __any_sync(UPS_ALL_LANES, next); nth += UPS_WARP) {
        const uint32_t precedence = next;
        const uint64_t code = ups_code_in(next_pair);
        next = ups_precedence_of(nth, through, end);
        next_pair = pairs[next ? ~next : 0];
        ups_admit_key(is, step, zone, buckets, code, precedence);
    }
}

/* Two lanes swap halves of their buckets, so that each store fills a sector. Returns the keys. */
UPS_INLINE uint32_t ups_write_bucket(ups_slot_format is, const ups_hash_step *step,
                                     const ups_zone *zone, uint32_t index)
{
    uint32_t words[UPS_BUCKET_BYTES / 4] = {}, used = 0;
#pragma unroll
    for (uint32_t slot = 0; slot < is.slots; slot++) {
        const uint32_t precedence = zone->precedences[slot][index];
        used |= (uint32_t)(precedence != 0) << slot;
        ups_split_word(words + slot * is.key / 4, ups_word_at(zone->codes[slot], index, is.key),
                       is.key);
        ups_split_word(words + (UPS_BUCKET_BYTES - (is.slots - slot) * is.value) / 4,
                       precedence ? ups_value_of(step, precedence) : 0, is.value);
    }
    words[is.slots * is.key / 4] = zone->passers[index] | used;

    const uint32_t is_odd = index % 2;
    uint4 *out = (uint4 *)ups_bucket(&step->table, blockIdx.x * UPS_ZONE + index - is_odd) + is_odd;
#pragma unroll
    for (uint32_t half = 0; half < 2; half++) {
        uint32_t even[4], odd[4];
#pragma unroll
        for (uint32_t i = 0; i < 4; i++) {
            const uint32_t low = words[8 * half + i], high = words[8 * half + 4 + i];
            const uint32_t other = __shfl_xor_sync(UPS_ALL_LANES, is_odd ? low : high, 1);
            even[i] = is_odd ? other : low;
            odd[i] = is_odd ? high : other;
        }
        out[2 * half] = {even[0], even[1], even[2], even[3]};
        out[2 * half + 4] = {odd[0], odd[1], odd[2], odd[3]};
    }
    return __popc(used);
}

/* A spill is a key's precedence, and then its claim. Returns the fresh keys. */
UPS_INLINE uint32_t ups_place_spills(ups_slot_format is, const ups_hash_step *step)
{
    const ups_table *table = &step->table;
    const uint32_t count = ups_peek(&table->counts->spills);
    uint32_t fresh = 0;
    for (uint32_t i = threadIdx.x; i < count; i += UPS_ZONE_THREADS) {
        const uint32_t precedence = step->spills[i];
        const uint64_t code = ups_code_in(((const ups_pair *)step->pairs)[~precedence]);
        const uint64_t claim = ups_claim(is, table, code, precedence);
        if (claim != UPS_NO_CLAIM && claim != UPS_ZERO_CLAIM)
            ups_lose(is, ups_bucket(table, claim / UPS_PASSER), ups_first(claim), precedence);
        step->spills[i] = (uint32_t)claim;
    }
    __threadfence();
    __syncthreads();
    __threadfence();
    for (uint32_t i = threadIdx.x; i < count; i += UPS_ZONE_THREADS) {
        if (step->spills[i] == UPS_NO_CLAIM)
            continue;
        const ups_prize prize = ups_take_up(is, table, step->spills[i]);
        ups_set_word(prize.value, 0, ups_value_of(step, prize.precedence), is.value);
        fresh++;
    }
    return fresh;
}

UPS_INLINE void ups_add_to_size(const ups_table *table, uint32_t mine)
{
    __shared__ uint32_t by_warp[UPS_ZONE_THREADS / UPS_WARP];
    ups_leave(UPS_FOLD_SUM, by_warp, mine);
    __syncthreads();
    const uint32_t sum = ups_collect(UPS_FOLD_SUM, by_warp, UPS_ZONE_THREADS / UPS_WARP);
    if (threadIdx.x == 0)
        atomicAdd((unsigned long long *)&table->counts->size, (unsigned long long)sum);
}

UPS_INLINE void ups_build_zone(ups_slot_format is, const ups_hash_step *step)
{
    ups_zone *zone = (ups_zone *)ups_shared_memory;
    const ups_table *table = &step->table;
    const uint32_t zones = ups_zones_of(table);
    const uint32_t buckets = min(table->bucket_count - blockIdx.x * UPS_ZONE, (uint32_t)UPS_ZONE);
    for (uint32_t i = threadIdx.x; i < sizeof *zone / sizeof(uint4); i += UPS_ZONE_THREADS)
        ((uint4 *)zone)[i] = uint4{};
    __syncthreads();

    const uint32_t tiles = (uint32_t)((step->count + UPS_TILE - 1) / UPS_TILE);
    const uint32_t last = tiles * (ups_warp() + 1) / (UPS_ZONE_THREADS / UPS_WARP);
    for (uint32_t tile = tiles * ups_warp() / (UPS_ZONE_THREADS / UPS_WARP) + ups_lane();
         __any_sync(UPS_ALL_LANES, tile < last); tile += UPS_WARP) {
        const uint16_t *starts = step->starts + tile * (zones + 1) + blockIdx.x;
        const uint32_t start = tile < last ? tile * UPS_TILE + starts[0] : 0;
        const uint32_t end = tile < last ? tile * UPS_TILE + starts[1] : 0;
        ups_admit_pairs(is, step, zone, buckets, start, end);
    }
    __syncthreads();

    uint32_t keys = 0;
    for (uint32_t index = threadIdx.x; index < buckets; index += UPS_ZONE_THREADS)
        keys += ups_write_bucket(is, step, zone, index);
    __threadfence();
    ups_add_to_size(table, keys);
    if (!__syncthreads_or(threadIdx.x == 0 && atomicAdd(&table->counts->zones, 1U) == zones - 1))
        return;
    __threadfence();
    ups_add_to_size(table, ups_place_spills(is, step));
}

#endif
