/*
 * A block turns one query's candidates into its answer. It measures the k that score best, which
 * gives a bound, and then the few others that this bound does not rule out.
 */
#ifndef UPS_VECTORS_SETTLE_CUH
#define UPS_VECTORS_SETTLE_CUH

#include "vectors/exact.cuh"
#include "vectors/filter.cuh"

typedef struct ups_settling {
    ups_bench bench;
    ups_probe probe;
    uint32_t chosen, found;
} ups_settling;

/* The last candidate's key that can have this score. */
UPS_INLINE uint64_t ups_last_scoring(float score)
{
    return ups_key_of(score == 0 ? 0 : -score, UPS_NO_ID);
}

/* Leaves the ids of the candidates from `first` to `last` after the keys, and counts them. */
UPS_INLINE uint32_t ups_choose_candidates(const ups_batch *batch, ups_settling *shared,
                                          uint32_t count, uint64_t first, uint64_t last)
{
    uint64_t *candidates = ups_candidates_of(batch, blockIdx.x);
    __syncthreads();
    if (threadIdx.x == 0)
        shared->chosen = 0;
    uint64_t *ids = candidates + batch->room + shared->found;
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < count; i += UPS_THREADS)
        if (first <= candidates[i] && candidates[i] <= last)
            ids[atomicAdd(&shared->chosen, 1U)] =
                ups_id_at((uint32_t)candidates[i], batch->quest.tree.count);
    __syncthreads();
    return shared->chosen;
}

/* Replaces those ids by the keys of the neighbours among them. Returns the number of all keys. */
static __noinline__ uint32_t ups_measure_chosen(const ups_batch *batch, ups_settling *shared,
                                                uint32_t chosen)
{
    uint64_t *keys = ups_candidates_of(batch, blockIdx.x) + batch->room;
    const uint64_t *ids = keys + shared->found;
    const ups_vector query = ups_query_vector(batch, blockIdx.x);
    const uint32_t lane = threadIdx.x % UPS_WARP;
    for (uint32_t round = 0; round < chosen; round += UPS_WARPS * UPS_ABREAST) {
        const uint32_t first = round + threadIdx.x / UPS_WARP * UPS_ABREAST;
        const uint32_t id = first < chosen ? ids[min(first + lane % UPS_ABREAST, chosen - 1)] : 0;
        __syncthreads();
        if (first >= chosen)
            continue;
        ups_vector points[UPS_ABREAST];
#pragma unroll
        for (uint32_t p = 0; p < UPS_ABREAST; p++)
            points[p] = ups_point_vector(batch, __shfl_sync(UPS_ALL_LANES, id, p));
        const float factor = ups_point_vector(batch, id).factor;
        float sums[UPS_ABREAST];
        ups_sum_terms(sums, &query, 1, points, NULL);
        const float total = ups_add_up(&shared->bench, sums, UPS_ABREAST);
        const uint64_t key =
            ups_match_key(&shared->probe, (float)batch->quest.reach,
                          ups_measure_of(&ups_form, total, query.factor, factor), id);
        if (lane < min(UPS_ABREAST, chosen - first) && key != UPS_NO_KEY)
            keys[atomicAdd(&shared->found, 1U)] = key;
    }
    __syncthreads();
    return shared->found;
}

/* From the k-th of the keys that are found so far. */
UPS_INLINE float ups_reach_from(const ups_batch *batch, const ups_probe *probe, uint32_t found)
{
    const uint64_t *keys = ups_candidates_of(batch, blockIdx.x) + batch->room;
    const uint32_t k = batch->quest.k;
    return found > k ? ups_measure_in(ups_bound_of(keys, found, k)) : probe->reach;
}

/* About how many of the keys' points would reach the cut, if their slacks are like the query's. */
UPS_INLINE uint32_t ups_count_near(const uint64_t *keys, uint32_t count, const ups_probe *probe,
                                   float cut)
{
    uint32_t near = 0;
    for (uint32_t i = threadIdx.x; i - threadIdx.x < count; i += UPS_THREADS)
        near += __syncthreads_count(
            i < count && ups_cut_for(probe, ups_measure_in(keys[i])) + 2 * probe->slack >= cut);
    return near;
}

/* The query gets another pass if it has a much better cut now, and the plain search otherwise. */
UPS_INLINE void ups_put_off(const ups_batch *batch, bool retries, float cut)
{
    ups_probe *probe = &batch->probes[blockIdx.x];
    if (threadIdx.x != 0)
        return;
    probe->found = 0;
    probe->cut = retries ? cut : NAN;
    probe->is_settled = !retries;
    if (UPS_REDRAWS && retries)
        atomicExch(batch->last_wanted, batch->retry + 1);
    if (!retries)
        batch->stragglers[1 + atomicAdd(batch->stragglers, 1U)] = blockIdx.x;
}

UPS_INLINE void ups_settle(uint64_t *fault, const ups_batch *batch)
{
    __shared__ ups_settling shared;
    const ups_quest *quest = &batch->quest;
    if (batch->probes[blockIdx.x].is_settled)
        return;
    if (threadIdx.x == 0) {
        shared.probe = batch->probes[blockIdx.x];
        shared.found = 0;
    }
    __syncthreads();
    const ups_probe *probe = &shared.probe;
    const bool is_nearest = quest->aim == UPS_AIM_NEAREST;
    const bool has_overflowed = probe->found > batch->room;
    if (probe->slack == INFINITY || (has_overflowed && !(is_nearest && batch->may_retry)))
        return ups_put_off(batch, false, 0);

    /* One more than k makes a bound, and one may be the query itself. */
    uint64_t *candidates = ups_candidates_of(batch, blockIdx.x);
    uint64_t *keys = candidates + batch->room;
    const uint32_t count = min(probe->found, batch->room);
    const uint32_t leading = (quest->k + 2 + quest->k / 8 + UPS_ABREAST - 1) & -UPS_ABREAST;
    const bool narrows = is_nearest && count > leading;
    const uint64_t lead = narrows ? ups_bound_of(candidates, count, leading) : UPS_NO_KEY;
    uint32_t found =
        ups_measure_chosen(batch, &shared, ups_choose_candidates(batch, &shared, count, 0, lead));
    if (narrows) {
        const float reach = ups_reach_from(batch, probe, found);
        const uint64_t last =
            ups_last_scoring(found > quest->k ? ups_cut_for(probe, reach) : probe->cut);
        found = ups_measure_chosen(batch, &shared,
                                   ups_choose_candidates(batch, &shared, count, lead + 1, last));
    }
    if (has_overflowed) {
        const float reach = ups_reach_from(batch, probe, found);
        const float cut = ups_cut_for(probe, reach);
        if (threadIdx.x == 0)
            batch->probes[blockIdx.x].reach = fminf(reach, probe->reach);
        return ups_put_off(
            batch, found > quest->k && ups_count_near(keys, found, probe, cut) < count / 2, cut);
    }
    if (threadIdx.x == 0) {
        batch->probes[blockIdx.x].cut = NAN;
        batch->probes[blockIdx.x].is_settled = true;
    }
    ups_deliver(fault, quest, batch->first + blockIdx.x, ups_key_list{keys}, found,
                shared.bench.keys);
}

/* From the sample: k points score at least this low score, so the k-th nearest does too. */
UPS_INLINE void ups_set_cut(const ups_batch *batch)
{
    ups_probe *probe = &batch->probes[blockIdx.x];
    if (isnan(probe->cut))
        return;
    const uint32_t groups = (batch->tiles + batch->run - 1) / batch->run * UPS_TILE_GROUPS;
    const float score = -ups_measure_in(ups_bound_of(ups_candidates_of(batch, blockIdx.x), groups,
                                                     batch->quest.k + batch->quest.excludes_self));
    if (threadIdx.x == 0)
        probe->cut = fmaxf(probe->cut, ups_cut_below(score - 2.0 * probe->slack));
}

#endif
