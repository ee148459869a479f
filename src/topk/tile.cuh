/*
 * Reading keys a tile at a time, and writing the chosen ones. A thread holds a run of each tile.
 * Blocks have any power of two of threads, from a warp to UPS_THREADS.
 *
 *   UPS_KEY_T, UPS_WORD_T  a key's bits, and the word that holds its ordinal
 *   UPS_ORDINAL            the function for that word
 *   UPS_ORDERING           the members of its ups_ordering
 *   UPS_INDEX_T            of the indices, if a run has any
 *   UPS_RUN_KEYS           at most 16
 */
#ifndef UPS_TOPK_TILE_CUH
#define UPS_TOPK_TILE_CUH

#include "cuda/block.cuh"
#include "cuda/count.cuh"
#include "generic/ordering.h"
#include "topk/topk_launch.h"

typedef UPS_KEY_T ups_key;
typedef UPS_WORD_T ups_word;

#define UPS_LAST_ORDINAL ((ups_word)(ups_key)~0ULL)
#define UPS_VECTOR_KEYS  (int)(sizeof(uint4) / sizeof(ups_key))
#define UPS_RUN_VECTORS  (UPS_RUN_KEYS / UPS_VECTOR_KEYS)

/* A key and its place. No two are equal, so the result never depends on the order of atomics. */
typedef struct __align__(2 * sizeof(ups_word)) ups_entry
{
    uint32_t place;
    ups_word ordinal;
}
ups_entry;

UPS_INLINE bool ups_precedes(ups_entry a, ups_entry b)
{
    if (sizeof(ups_word) == 4)
        return ((uint64_t)a.ordinal << 32 | a.place) < ((uint64_t)b.ordinal << 32 | b.place);
    return a.ordinal < b.ordinal || (a.ordinal == b.ordinal && a.place < b.place);
}

/* Shared memory starts with entries, shuffled so that threads can write whole runs at full speed.
 */
UPS_INLINE ups_entry *ups_pooled(uint32_t i)
{
    return (ups_entry *)ups_shared_memory + (i ^ i / 16 % 16);
}

/* Keys to be read. Tiles start at aligned addresses, so the first one may start before the keys. */
typedef struct ups_source {
    const ups_key *keys;
    int count;
    bool has_ordinals; /* In place of keys. */
    bool is_striped;   /* Threads take turns at vectors, which is quicker but mixes their runs. */
} ups_source;

UPS_INLINE int ups_tile_start(ups_source from, uint32_t tile)
{
    return tile * blockDim.x * UPS_RUN_KEYS -
           (uintptr_t)from.keys % sizeof(uint4) / sizeof(ups_key);
}

UPS_INLINE uint32_t ups_tiles_in(ups_source from)
{
    return (from.count - ups_tile_start(from, 0) - 1) / (blockDim.x * UPS_RUN_KEYS) + 1;
}

/* Of key `i` of this thread's run. */
UPS_INLINE int ups_place_of(ups_source from, uint32_t tile, uint32_t i)
{
    const int vector = from.is_striped ? threadIdx.x + i / UPS_VECTOR_KEYS * blockDim.x
                                       : threadIdx.x * UPS_RUN_VECTORS + i / UPS_VECTOR_KEYS;
    return ups_tile_start(from, tile) + vector * UPS_VECTOR_KEYS + i % UPS_VECTOR_KEYS;
}

UPS_INLINE bool ups_is_whole(ups_source from, uint32_t tile)
{
    return ups_tile_start(from, tile) >= 0 && ups_tile_start(from, tile + 1) <= from.count;
}

typedef struct ups_reading {
    uint4 vectors[UPS_RUN_VECTORS];
} ups_reading;

/* Starts the loads, whose delay the work on an earlier tile hides. Any tile may be asked for. */
UPS_INLINE ups_reading ups_read_run(ups_source from, uint32_t tile)
{
    ups_reading run = {};
    if (ups_is_whole(from, tile)) {
#pragma unroll
        for (int v = 0; v < UPS_RUN_VECTORS; v++)
            run.vectors[v] =
                *(const uint4 *)(from.keys + ups_place_of(from, tile, v * UPS_VECTOR_KEYS));
        return run;
    }
#pragma unroll
    for (int v = 0; v < UPS_RUN_VECTORS; v++) {
        const int first = ups_place_of(from, tile, v * UPS_VECTOR_KEYS);
        if (first >= from.count)
            break;
        ups_key keys[UPS_VECTOR_KEYS];
#pragma unroll
        for (int i = 0; i < UPS_VECTOR_KEYS; i++)
            keys[i] = (uint32_t)(first + i) < (uint32_t)from.count ? (from.keys + first)[i] : 0;
        memcpy(&run.vectors[v], keys, sizeof keys);
    }
    return run;
}

/* Bit `i` of a set of marks stands for key `i` of the run. */
#define UPS_ALL_MARKS ((1U << UPS_RUN_KEYS) - 1)

UPS_INLINE uint32_t ups_mark_present(ups_source from, uint32_t tile)
{
    if (ups_is_whole(from, tile))
        return UPS_ALL_MARKS;
    uint32_t marks = 0;
#pragma unroll
    for (int i = 0; i < UPS_RUN_KEYS; i += UPS_VECTOR_KEYS)
        marks |=
            ((1U << min(max(from.count - ups_place_of(from, tile, i), 0), UPS_VECTOR_KEYS)) - 1)
            << i;
    return marks & ~0U << max(-ups_place_of(from, tile, 0), 0);
}

typedef struct ups_run {
    ups_word ordinals[UPS_RUN_KEYS];
    uint32_t present;
} ups_run;

UPS_INLINE ups_word ups_ordinal(ups_key key)
{
    const ups_ordering order = {UPS_ORDERING};
    if (sizeof key != sizeof(float) || !order.infinity)
        return UPS_ORDINAL(key, order);
    /* The same order in fewer steps: a GPU's sum is never -0, and has only one, positive, NaN. */
    const int bits = __float_as_int(__fadd_rn(__uint_as_float(key), 0));
    return (uint32_t)(bits ^ (bits >> 31 | INT32_MIN) ^ order.reversal);
}

UPS_INLINE ups_run ups_order_run(ups_source from, uint32_t tile, ups_reading reading)
{
    ups_key keys[UPS_RUN_KEYS];
    memcpy(keys, reading.vectors, sizeof keys);
    ups_run run;
    run.present = ups_mark_present(from, tile);
#pragma unroll
    for (int i = 0; i < UPS_RUN_KEYS; i++)
        run.ordinals[i] = from.has_ordinals ? keys[i] : ups_ordinal(keys[i]);
    return run;
}

/* Marks the keys below `limit`, and those equal to it if `or_equal`. */
UPS_INLINE uint32_t ups_mark_below(const ups_run *run, ups_word limit, bool or_equal)
{
    uint32_t marks = 0;
#pragma unroll
    for (int i = 0; i < UPS_RUN_KEYS; i++)
        if (run->ordinals[i] <= limit - !or_equal)
            marks |= 1U << i;
    return or_equal || limit > 0 ? marks & run->present : 0;
}

/* Puts the marked keys in the pool, from entry `at` on. */
UPS_INLINE void ups_pool_marked(ups_source from, uint32_t tile, const ups_run *run, uint32_t marks,
                                uint32_t at)
{
    if (marks == UPS_ALL_MARKS) {
#pragma unroll
        for (int i = 0; i < UPS_RUN_KEYS; i++)
            *ups_pooled(at + i) = {(uint32_t)ups_place_of(from, tile, i), run->ordinals[i]};
        return;
    }
#pragma unroll 1
    for (; marks; marks &= marks - 1) {
        /* Registers cannot be indexed, so each bit of the index picks half of those left. */
        const uint32_t i = __ffs(marks) - 1;
        ups_run left = *run;
#pragma unroll
        for (int half = UPS_RUN_KEYS / 2; half > 0; half /= 2)
#pragma unroll
            for (int j = 0; j < UPS_RUN_KEYS / 2; j++)
                if (j < half)
                    left.ordinals[j] = i & half ? left.ordinals[j + half] : left.ordinals[j];
        *ups_pooled(at++) = {(uint32_t)ups_place_of(from, tile, i), left.ordinals[0]};
    }
}

/* False, with the fault recorded, if a count on the device is out of bounds. */
UPS_INLINE bool ups_read_columns(ups_launch launch, uint64_t k, uint64_t *columns)
{
    if (!ups_read_count(launch, columns))
        return false;
    if (*columns < k && blockIdx.x == 0 && threadIdx.x == 0)
        ups_report(launch.fault, UPS_FAULT_FEW);
    return *columns >= k;
}

UPS_INLINE ups_source ups_share_of(ups_launch launch, const ups_topk_launch *own, uint64_t columns,
                                   uint64_t row, uint32_t share)
{
    const uint64_t first = min((uint64_t)share * own->share_keys, columns);
    return {(const ups_key *)launch.in + row * own->pitch + first,
            (int)min(columns - first, (uint64_t)own->share_keys)};
}

/* The key is read again, since an ordinal forgets the sign of a zero and the bits of a NaN. */
UPS_INLINE void ups_give(const ups_topk_launch *own, uint64_t at, const ups_key *key,
                         uint64_t index)
{
    if (own->out)
        ((ups_key *)own->out)[at] = *key;
    if (own->indices)
        ((UPS_INDEX_T *)own->indices)[at] = index;
}

#endif
