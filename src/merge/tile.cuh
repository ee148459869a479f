/*
 * A block's tile, which is made of a piece of each run, and its way into and out of shared memory.
 *
 * What a block puts in order there are pawns. Narrow bare keys are their own. Other keys stay where
 * they land, and each is stood for by a tag: its place in shared memory, below its piece's number.
 * A sort lines the tags up first. A merge has a single level, which counts through them instead.
 */
#ifndef UPS_MERGE_TILE_CUH
#define UPS_MERGE_TILE_CUH

#include "merge/runs.cuh"

#define UPS_SHARED(type, at) (*(type *)(ups_shared_memory + (at)))
#define UPS_PLACE_BITS       24
#define UPS_PLACE_OF(tag)    ((tag) % (1U << UPS_PLACE_BITS))

#if UPS_TAGGED
typedef uint32_t ups_pawn;
#else
typedef ups_key ups_pawn;
#endif
#define UPS_PAWN_BYTES ((uint32_t)sizeof(ups_pawn))
#define UPS_KEY_BYTES  ((uint32_t)sizeof(ups_key))
#define UPS_LINES_UP   (UPS_TAGGED && UPS_SORTS)
#define UPS_STEP       (UPS_LINES_UP ? UPS_PAWN_BYTES : UPS_KEY_BYTES) /* Through a list. */

typedef struct ups_tile {
    const ups_key *keys[UPS_WAYS];
    const char *values[UPS_WAYS];
    uint64_t first[UPS_WAYS];     /* Among all the keys. */
    uint32_t start[UPS_WAYS + 1]; /* Among the tile's, whose count ends this list. */
    uint32_t home[UPS_WAYS];      /* In shared memory, and aligned as `keys` is to 16 bytes. */
    uint64_t arrival;
} ups_tile;

/* The first warp lists the pieces. Each of its lanes gives one, as a part of its run. */
UPS_INLINE void ups_list_pieces(const ups_job *job, ups_tile *tile, ups_sorted_run run,
                                uint64_t cut, uint32_t count)
{
    const uint32_t way = threadIdx.x;
    uint32_t end = count;
#pragma unroll
    for (uint32_t distance = 1; distance < UPS_WAYS; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(UPS_ALL_LANES, end, distance);
        end += way >= distance ? earlier : 0;
    }
    if (way < job->ways) {
        tile->keys[way] = run.keys + cut;
        tile->values[way] = run.values + cut * UPS_VALUE_BYTES;
        tile->first[way] = run.first + cut;
        tile->start[way + 1] = end;
        tile->home[way] = job->pass.keys_at + (end - count) * UPS_KEY_BYTES / 16 * 16 +
                          way * UPS_PIECE_MARGIN + (uintptr_t)(run.keys + cut) % 16;
    }
    if (way == 0) {
        tile->start[0] = 0;
#if UPS_SM >= 80
        ups_init_arrival(&tile->arrival, UPS_SM >= 90 ? job->ways : blockDim.x);
#endif
#if UPS_SM >= 90
        ups_fence_for_bulk();
#endif
    }
}

/* A piece's bytes: a head, a body of whole aligned 16s, and a tail. */
typedef struct ups_bytes {
    char *to;
    const char *from;
    uint32_t head, body, all;
} ups_bytes;

UPS_INLINE ups_bytes ups_bytes_of(const ups_tile *tile, uint32_t way)
{
    const uint32_t all = (tile->start[way + 1] - tile->start[way]) * UPS_KEY_BYTES;
    const uint32_t head = min(-tile->home[way] % 16, all);
    return {ups_shared_memory + tile->home[way], (const char *)tile->keys[way], head,
            (all - head) / 16 * 16, all};
}

UPS_INLINE void ups_fetch_pieces(const ups_job *job, ups_tile *tile)
{
#if UPS_SM >= 90
    if (threadIdx.x < job->ways) {
        const ups_bytes piece = ups_bytes_of(tile, threadIdx.x);
        if (piece.body > 0)
            ups_bulk_fetch(piece.to + piece.head, piece.from + piece.head, piece.body,
                           &tile->arrival);
        ups_seal_arrival(&tile->arrival);
    }
#else
    for (uint32_t way = 0; way < job->ways; way++) {
        const ups_bytes piece = ups_bytes_of(tile, way);
        for (uint32_t at = piece.head + 16 * threadIdx.x; at < piece.head + piece.body;
             at += 16 * blockDim.x)
#if UPS_SM >= 80
            ups_fetch_16(piece.to + at, piece.from + at);
#else
            *(uint4 *)(piece.to + at) = __ldg((const uint4 *)(piece.from + at));
#endif
    }
#if UPS_SM >= 80
    ups_seal_arrival(&tile->arrival);
#endif
#endif
    for (uint32_t i = threadIdx.x; i < 32 * job->ways; i += blockDim.x) {
        const ups_bytes piece = ups_bytes_of(tile, i / 32);
        const uint32_t at = i % 32 < piece.head ? i % 32 : i % 32 + piece.body;
        if (at < piece.all)
            piece.to[at] = piece.from[at];
    }
}

/*
 * Writes the pieces' pawns, one piece after the other, from the start of shared memory. The last
 * tag repeats to the end of their room, so that looking past the end of a list always finds a key.
 */
UPS_INLINE void ups_line_up(const ups_job *job, const ups_tile *tile)
{
    const uint32_t count = tile->start[job->ways];
    const uint32_t slots = UPS_LINES_UP ? job->pass.keys_at / UPS_PAWN_BYTES : count;
    uint32_t way = 0;
#pragma unroll 1
    for (uint32_t slot = threadIdx.x; slot < slots; slot += blockDim.x) {
        const uint32_t i = min(slot, count - 1);
        while (i >= tile->start[way + 1])
            way++;
        const uint32_t within = i - tile->start[way];
#if UPS_TAGGED
        const ups_pawn pawn = way << UPS_PLACE_BITS | (tile->home[way] + within * UPS_KEY_BYTES);
#else
        const ups_pawn pawn = tile->keys[way][within];
#endif
        UPS_SHARED(ups_pawn, slot * UPS_PAWN_BYTES) = pawn;
    }
}

/* Where a piece's pawns are, once the tile is loaded. */
UPS_INLINE uint32_t ups_pawns_of(const ups_tile *tile, uint32_t way)
{
    return UPS_LINES_UP ? tile->start[way] * UPS_PAWN_BYTES
                        : (UPS_TAGGED ? way << UPS_PLACE_BITS : 0) | tile->home[way];
}

UPS_INLINE void ups_load_tile(const ups_job *job, ups_tile *tile)
{
    __syncthreads();
    ups_fetch_pieces(job, tile);
    if (UPS_VALUE_BYTES > 0 && UPS_VALUE_BYTES <= 16 && job->pass.values[0])
        for (uint32_t way = 0; way < job->ways; way++)
            ups_prefetch_far(tile->values[way],
                             (tile->start[way + 1] - tile->start[way]) * UPS_VALUE_BYTES);
    if (UPS_LINES_UP)
        ups_line_up(job, tile);
#if UPS_SM >= 80
    while (threadIdx.x < UPS_WARP && !__all_sync(UPS_ALL_LANES, ups_has_arrived(&tile->arrival, 0)))
        continue;
#endif
    __syncthreads();
}

#if UPS_TAGGED && UPS_VALUE_BYTES
typedef UPS_VALUE_WORD_T ups_word;

/* A choice of two is made in registers. */
#define UPS_OF_WAY(list, way) (UPS_WAYS > 2 ? (list)[way] : (way) ? (list)[1] : (list)[0])

/* Where the `i`th word of the tile's values comes from, or else that word, if it is a new index. */
UPS_INLINE uint64_t ups_source_of(const ups_tile *tile, uint64_t i, uint32_t word_bytes,
                                  bool makes_indices)
{
    const uint64_t words = UPS_VALUE_BYTES / word_bytes;
    const uint32_t tag = UPS_SHARED(uint32_t, (uint32_t)(i / words) * UPS_PAWN_BYTES);
    const uint32_t way = tag >> UPS_PLACE_BITS;
    const uint32_t within = (UPS_PLACE_OF(tag) - UPS_OF_WAY(tile->home, way)) / UPS_KEY_BYTES;
    return makes_indices ? UPS_OF_WAY(tile->first, way) + within
                         : (uintptr_t)UPS_OF_WAY(tile->values, way) +
                               (within * words + i % words) * word_bytes;
}

/* Values go from global to global memory: the tile reads each piece's in rising order. */
UPS_INLINE void ups_store_values(const ups_job *job, const ups_tile *tile, char *out,
                                 uint32_t count)
{
    enum { ROWS = UPS_ITEMS > 7 ? UPS_ITEMS / 2 + 1 : 4 };
    const bool makes_indices = UPS_INDEXES && !(UPS_SORTS && job->pass.values[0]);
    if (!UPS_INDEXES && job->pass.misaligned) {
        for (uint64_t i = threadIdx.x; i < (uint64_t)count * UPS_VALUE_BYTES; i += blockDim.x)
            out[i] = __ldg((const char *)ups_source_of(tile, i, 1, false));
        return;
    }
    const uint64_t words = count * (UPS_VALUE_BYTES / sizeof(ups_word));
#pragma unroll 1
    for (uint64_t first = threadIdx.x; first < words; first += ROWS * blockDim.x) {
        const uint32_t left = min(words - first, (uint64_t)ROWS * blockDim.x);
        ups_word moved[ROWS];
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const uint64_t i = first + min(row * blockDim.x, left - 1);
            const uint64_t source = ups_source_of(tile, i, sizeof(ups_word), makes_indices);
            moved[row] = makes_indices ? source : __ldg((const ups_word *)source);
        }
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++)
            if (row * blockDim.x < left)
                ((ups_word *)out + first)[row * blockDim.x] = moved[row];
    }
}
#endif

/* Writes the tile out in the order of the pawns at the start of shared memory. */
UPS_INLINE void ups_store_tile(const ups_job *job, const ups_tile *tile)
{
    const uint64_t first = (uint64_t)blockIdx.x * job->pass.tile;
    const uint32_t count = tile->start[job->ways];
    ups_key *out = (ups_key *)job->pass.out + first;
#if UPS_TAGGED
    typedef struct alignas(ups_key) {
        char bytes[alignof(ups_key)];
    } word;
    const uint32_t words = sizeof(ups_key) / sizeof(word);
#pragma unroll 4
    for (uint32_t i = threadIdx.x; job->pass.out && i < count * words; i += blockDim.x) {
        const uint32_t tag = UPS_SHARED(uint32_t, i / words * UPS_PAWN_BYTES);
        ((word *)out)[i] = UPS_SHARED(word, UPS_PLACE_OF(tag) + i % words * sizeof(word));
    }
#else
    const uint32_t wide =
        (uintptr_t)out % 16 || 16 % UPS_KEY_BYTES ? 0 : count * UPS_KEY_BYTES / 16;
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < wide; i += blockDim.x)
        ((uint4 *)out)[i] = UPS_SHARED(uint4, 16 * i);
    for (uint32_t i = wide * 16 / UPS_KEY_BYTES + threadIdx.x; i < count; i += blockDim.x)
        out[i] = UPS_SHARED(ups_key, i * UPS_KEY_BYTES);
#endif
#if UPS_TAGGED && UPS_VALUE_BYTES
    ups_store_values(job, tile, (char *)job->pass.values_out + first * UPS_VALUE_BYTES, count);
#endif
}

#endif
