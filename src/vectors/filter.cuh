/*
 * Scores a block's queries against a span of tiles, and keeps no score in memory.
 *
 * A tile's sketches come through a ring of stages, a *slab* of their coordinates at a time. Scores
 * start from the points' biases, which come with the first slab. Teams keep their own pace, so one
 * looks through its scores while the others multiply, and the last to leave a stage refills it.
 *
 *   UPS_TEAMS, UPS_SLAB, UPS_STAGES, UPS_RING_BYTES
 *   UPS_HOLDS_QUERIES    their whole sketches stay in shared memory; otherwise each stage has a
 * slab
 */
#ifndef UPS_VECTORS_FILTER_CUH
#define UPS_VECTORS_FILTER_CUH

#include "vectors/tensor.cuh"

#define UPS_FILTER_THREADS (UPS_TEAMS * 4 * UPS_WARP)
#define UPS_SLABS          (ups_form.depth / UPS_SLAB)
#define UPS_SCORES         128 /* That a thread holds, for two queries. */

typedef uint16_t ups_query_slab[UPS_SLAB * UPS_TEAM_QUERIES];
typedef uint16_t ups_point_slab[UPS_SLAB * UPS_TILE_POINTS];

typedef struct ups_ring {
    ups_point_slab points[UPS_STAGES];
    ups_query_slab queries[UPS_HOLDS_QUERIES ? UPS_SLABS : UPS_STAGES][UPS_TEAMS];
    float biases[UPS_STAGES][UPS_TILE_POINTS];
    uint64_t filled[UPS_STAGES], emptied[UPS_STAGES];
    uint32_t leavers[UPS_STAGES];
} ups_ring;

static_assert(sizeof(ups_ring) <= UPS_RING_BYTES);

/* A block's share. A *turn* is one slab of one tile. */
typedef struct ups_pass {
    const ups_batch *batch;
    ups_ring *ring;
    bool samples;
    uint32_t first_team, teams, first_tile, turns;
} ups_pass;

/* One thread starts a bulk copy. On earlier chips the whole block copies. */
UPS_INLINE void ups_fetch_into(void *shared, const void *global, uint32_t bytes, uint64_t *arrival)
{
#if UPS_SM >= 90
    ups_bulk_fetch(shared, global, bytes, arrival);
#else
#pragma unroll 4
    for (uint32_t at = threadIdx.x; at < bytes / 16; at += UPS_FILTER_THREADS)
#if UPS_SM >= 80
        ups_fetch_16((uint4 *)shared + at, (const uint4 *)global + at);
#else
        ((uint4 *)shared)[at] = ((const uint4 *)global)[at];
#endif
#endif
}

UPS_INLINE void ups_fill_stage(const ups_pass *pass, uint32_t turn)
{
    const ups_batch *batch = pass->batch;
    ups_ring *ring = pass->ring;
    const uint32_t stage = turn % UPS_STAGES;
    const uint32_t slab = turn % UPS_SLABS;
    const uint32_t taken = pass->first_tile + turn / UPS_SLABS;
    const size_t tile = taken * (pass->samples ? batch->stride : 1);
    const size_t drawn = UPS_REDRAWS ? taken - batch->first_tile : tile;
    uint64_t *arrival = &ring->filled[stage];
    ups_fetch_into(ring->points[stage],
                   (const ups_point_slab *)batch->shelf.sketches + drawn * UPS_SLABS + slab,
                   sizeof(ups_point_slab), arrival);
    if (slab == 0)
        ups_fetch_into(ring->biases[stage],
                       (pass->samples ? batch->shelf.lows : batch->shelf.highs) +
                           tile * UPS_TILE_POINTS,
                       sizeof ring->biases[0], arrival);
#pragma unroll 1
    for (uint32_t team = 0; team < pass->teams && (!UPS_HOLDS_QUERIES || turn == slab); team++)
        ups_fetch_into(ring->queries[UPS_HOLDS_QUERIES ? slab : stage][team],
                       (const ups_query_slab *)batch->sketches +
                           (pass->first_team + team) * UPS_SLABS + slab,
                       sizeof(ups_query_slab), arrival);
#if UPS_SM >= 80
    ups_seal_arrival(arrival);
#endif
}

UPS_INLINE void ups_open_ring(const ups_pass *pass)
{
#if UPS_SM >= 80
    if (threadIdx.x < UPS_STAGES) {
        ups_init_arrival(&pass->ring->filled[threadIdx.x], UPS_SM >= 90 ? 1 : UPS_FILTER_THREADS);
        ups_init_arrival(&pass->ring->emptied[threadIdx.x], 4 * pass->teams);
        pass->ring->leavers[threadIdx.x] = 0;
    }
#if UPS_SM >= 90
    ups_fence_for_bulk();
#endif
    __syncthreads();
#endif
#pragma unroll 1
    for (uint32_t turn = 0; turn < min(pass->turns, UPS_STAGES); turn++)
        if (UPS_SM < 90 || threadIdx.x == 0)
            ups_fill_stage(pass, turn);
    __syncthreads();
}

UPS_INLINE void ups_enter_stage(const ups_pass *pass, uint32_t turn)
{
#if UPS_SM >= 80
    ups_await(&pass->ring->filled[turn % UPS_STAGES], turn / UPS_STAGES % 2);
#endif
}

UPS_INLINE void ups_leave_stage(const ups_pass *pass, uint32_t turn)
{
#if UPS_SM >= 90
    const uint32_t stage = turn % UPS_STAGES;
    const uint32_t lap = turn / UPS_STAGES;
    __syncwarp();
    if (threadIdx.x % UPS_WARP == 0 && turn + UPS_STAGES < pass->turns) {
        ups_seal_arrival(&pass->ring->emptied[stage]);
        if (atomicAdd(&pass->ring->leavers[stage], 1U) + 1 == (lap + 1) * 4 * pass->teams) {
            ups_await(&pass->ring->emptied[stage], lap % 2);
            ups_fill_stage(pass, turn + UPS_STAGES);
        }
    }
    __syncwarp();
#else
    __syncthreads();
    if (turn + UPS_STAGES < pass->turns)
        ups_fill_stage(pass, turn + UPS_STAGES);
#endif
}

UPS_INLINE void ups_multiply_slab(const ups_pass *pass, float *scores, uint32_t team, uint32_t turn)
{
    const ups_ring *ring = pass->ring;
    const uint32_t place = turn % (UPS_HOLDS_QUERIES ? UPS_SLABS : UPS_STAGES);
    if (UPS_SM >= 90 || team < pass->teams)
        ups_start_products(scores, (const char *)ring->queries[place][team],
                           (const char *)ring->points[turn % UPS_STAGES], UPS_SLAB / 16);
}

UPS_INLINE void ups_score_tile(const ups_pass *pass, float *scores, uint32_t team, uint32_t turn)
{
    ups_enter_stage(pass, turn);
    const uint2 *biases = (const uint2 *)pass->ring->biases[turn % UPS_STAGES] + threadIdx.x % 4;
#pragma unroll
    for (uint32_t i = 0; i < UPS_SCORES; i += 4) {
        const uint2 two = biases[i];
        scores[i] = scores[i + 2] = ups_float_of(two.x);
        scores[i + 1] = scores[i + 3] = ups_float_of(two.y);
    }
    ups_multiply_slab(pass, scores, team, turn);
#pragma unroll 1
    for (uint32_t slab = 1; slab < UPS_SLABS; slab++, turn++) {
        if (!UPS_HAS_WGMMA)
            ups_leave_stage(pass, turn);
        ups_enter_stage(pass, turn + 1);
        ups_multiply_slab(pass, scores, team, turn + 1);
        ups_await_earlier_products();
        if (UPS_HAS_WGMMA)
            ups_leave_stage(pass, turn);
    }
    ups_await_products(scores);
    ups_leave_stage(pass, turn);
}

/* Of the 64 that a thread has for one of its queries. */
UPS_INLINE float ups_score_at(const float *scores, uint32_t row, uint32_t i)
{
    return scores[i / 2 * 4 + row * 2 + i % 2];
}

/* A group has every 16th point of a tile. */
UPS_INLINE float ups_best_of_16(const float *scores, uint32_t row, uint32_t group)
{
    float best = ups_score_at(scores, row, group);
#pragma unroll
    for (uint32_t i = 1; i < 16; i++)
        best = fmaxf(best, ups_score_at(scores, row, 4 * i + group));
    return best;
}

UPS_INLINE uint32_t ups_hits_of_32(const float *scores, uint32_t row, uint32_t half, float cut)
{
    uint32_t misses = 0;
#pragma unroll
    for (uint32_t i = 32; i-- > 0;)
        misses =
            __funnelshift_l(ups_bits_of(ups_score_at(scores, row, 32 * half + i) - cut), misses, 1);
    return ~misses;
}

/* Candidates are keys of their scores' opposites and their places, so that the best come first. */
UPS_INLINE uint64_t *ups_candidates_of(const ups_batch *batch, uint32_t query)
{
    return batch->pool + (size_t)query * 2 * batch->room;
}

/* Each group's best low score belongs to a point of its own. */
UPS_INLINE void ups_sample_tiles(const ups_pass *pass, uint32_t team, uint32_t query)
{
    const ups_batch *batch = pass->batch;
    for (uint32_t turn = 0, run = pass->first_tile / batch->run; turn < pass->turns; run++) {
        float bests[8];
#pragma unroll
        for (uint32_t i = 0; i < 8; i++)
            bests[i] = -INFINITY;
        for (uint32_t i = 0; i < batch->run && turn < pass->turns; i++, turn += UPS_SLABS) {
            float scores[UPS_SCORES];
            ups_score_tile(pass, scores, team, turn);
#pragma unroll
            for (uint32_t j = 0; j < 8; j++)
                bests[j] = fmaxf(bests[j], ups_best_of_16(scores, j / 4, j % 4));
        }
#pragma unroll
        for (uint32_t j = 0; j < 8; j++) {
            const uint32_t group = run * UPS_TILE_GROUPS + j % 4 * 4 + threadIdx.x % 4;
            if (query + j / 4 * 8 < batch->count)
                ups_candidates_of(batch, query + j / 4 * 8)[group] = ups_key_of(-bests[j], group);
        }
    }
}

/* A thread's hits for one query in one tile. The best score stands for all, and seldom for two. */
typedef struct ups_hits {
    uint64_t mask;
    float best;
    uint32_t next; /* In the list of candidates. */
} ups_hits;

/* A query that has run out of room looks no further. */
UPS_INLINE void ups_note_hits(const ups_batch *batch, ups_hits *hits, float *cut, uint32_t query,
                              uint32_t tile)
{
    for (; hits->mask; hits->mask &= hits->mask - 1) {
        const uint32_t i = __ffsll(hits->mask) - 1;
        const uint32_t place = tile * UPS_TILE_POINTS + i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2;
        if (hits->next < batch->room)
            ups_candidates_of(batch, query)[hits->next++] = ups_key_of(-hits->best, place);
        else
            *cut = NAN;
    }
}

/* Hits are written a tile late, by when the atomic addition has made room for them. */
UPS_INLINE void ups_filter_tiles(const ups_pass *pass, uint32_t team, uint32_t query, float *cuts)
{
    const ups_batch *batch = pass->batch;
    ups_hits hits[2] = {};
    uint32_t tile = pass->first_tile;
    for (uint32_t turn = 0; turn < pass->turns; turn += UPS_SLABS, tile++) {
        float scores[UPS_SCORES];
        ups_score_tile(pass, scores, team, turn);
#pragma unroll
        for (uint32_t row = 0; row < 2; row++)
            ups_note_hits(batch, &hits[row], &cuts[row], query + 8 * row, tile - 1);
#pragma unroll
        for (uint32_t row = 0; row < 2; row++) {
            ups_hits *its = &hits[row];
            its->best =
                fmaxf(fmaxf(ups_best_of_16(scores, row, 0), ups_best_of_16(scores, row, 1)),
                      fmaxf(ups_best_of_16(scores, row, 2), ups_best_of_16(scores, row, 3)));
            if (its->best >= cuts[row]) {
                its->mask = (uint64_t)ups_hits_of_32(scores, row, 1, cuts[row]) << 32 |
                            ups_hits_of_32(scores, row, 0, cuts[row]);
                its->next = atomicAdd(&batch->probes[query + 8 * row].found, __popcll(its->mask));
            }
        }
    }
#pragma unroll
    for (uint32_t row = 0; row < 2; row++)
        ups_note_hits(batch, &hits[row], &cuts[row], query + 8 * row, tile - 1);
}

/* Blocks that run together have the same points, which the L2 cache then serves. */
UPS_INLINE void ups_run_pass(const ups_batch *batch, bool samples)
{
    const uint32_t all_teams = (batch->count + UPS_TEAM_QUERIES - 1) / UPS_TEAM_QUERIES;
    const uint32_t across = (all_teams + UPS_TEAMS - 1) / UPS_TEAMS;
    const uint32_t first_team = blockIdx.x % across * UPS_TEAMS;
    const uint32_t first_tile =
        (UPS_REDRAWS ? batch->first_tile : 0) + blockIdx.x / across * batch->span;
    const ups_pass pass = {batch,
                           (ups_ring *)ups_shared_memory,
                           samples,
                           first_team,
                           min(all_teams - first_team, UPS_TEAMS),
                           first_tile,
                           min(batch->tiles - first_tile, batch->span) * UPS_SLABS};
    const uint32_t warp = __shfl_sync(UPS_ALL_LANES, threadIdx.x / UPS_WARP, 0);
    const uint32_t query = first_team * UPS_TEAM_QUERIES + warp * 16 + threadIdx.x % UPS_WARP / 4;
    float cuts[2];
#pragma unroll
    for (uint32_t row = 0; row < 2; row++)
        cuts[row] = query + 8 * row < batch->count ? batch->probes[query + 8 * row].cut : NAN;
    if (!__syncthreads_or(!isnan(cuts[0]) || !isnan(cuts[1])))
        return;
    ups_open_ring(&pass);
    if (UPS_SM >= 90 && warp / 4 >= pass.teams)
        return;
    if (samples)
        ups_sample_tiles(&pass, warp / 4, query);
    else
        ups_filter_tiles(&pass, warp / 4, query, cuts);
}

#endif
