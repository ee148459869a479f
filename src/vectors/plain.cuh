/*
 * The search without sketches, in float32. A block measures 8 queries against a part of the points.
 * Only the device knows how many queries the filter has left to it, so it cuts the parts itself.
 */
#ifndef UPS_VECTORS_PLAIN_CUH
#define UPS_VECTORS_PLAIN_CUH

#include "vectors/exact.cuh"

#define UPS_SHORTEST_PART 512

/* Each query has a region of the pool: k keys for each part's result, and then each part's list. */
typedef struct ups_division {
    uint32_t queries, groups, parts;
    uint64_t region, longest;
} ups_division;

UPS_INLINE ups_division ups_divide_work(const ups_batch *batch)
{
    const ups_quest *quest = &batch->quest;
    ups_division it = {batch->is_filtered ? batch->stragglers[0] : batch->count};
    if (it.queries == 0)
        return it;
    const uint64_t keys = ups_plain_keys(quest->k);
    it.groups = (it.queries + UPS_PLAIN_QUERIES - 1) / UPS_PLAIN_QUERIES;
    const uint32_t waves = min(it.groups / 8 + 1, 8U);
    it.parts = min(max(waves * gridDim.x / it.groups, 1U), quest->limit / UPS_SHORTEST_PART + 1);
    if (quest->aim == UPS_AIM_NEAREST)
        it.parts = min((uint64_t)it.parts, batch->pool_keys / keys / it.queries);
    it.region = it.parts * keys;
    it.longest = keys - quest->k;
    return it;
}

UPS_INLINE uint32_t ups_straggler(const ups_batch *batch, uint32_t i)
{
    return batch->is_filtered ? batch->stragglers[1 + i] : i;
}

/* What a block knows of one of its queries. */
typedef struct ups_seeker {
    ups_probe probe;
    uint32_t query;
    float reach;
    uint64_t bound;
    uint64_t *list;
    ups_place_of_list place;
} ups_seeker;

UPS_INLINE void ups_take_pair(const ups_batch *batch, ups_seeker *seeker, float total, float factor,
                              uint32_t id)
{
    const ups_quest *quest = &batch->quest;
    const float measure = ups_measure_of(&ups_form, total, seeker->probe.factor, factor);
    if (quest->aim == UPS_AIM_DISTANCES) {
        if (id < seeker->probe.end_id)
            ((float *)quest->distances)[(batch->first + seeker->query) * quest->pitch + id] =
                ups_distance_of(&ups_form, measure);
        return;
    }
    if (!(measure <= seeker->reach))
        return;
    const uint64_t key = ups_match_key(&seeker->probe, seeker->reach, measure, id);
    if (key > seeker->bound)
        return;
    if (quest->aim == UPS_AIM_LIST) {
        const uint32_t at = atomicAdd(&batch->probes[seeker->query].found, 1U);
        if (at < seeker->place.length)
            ups_put_key(ups_key_list{NULL, quest, seeker->place.start}, at, key);
    } else {
        const uint32_t at = atomicAdd(&seeker->probe.found, 1U);
        if (quest->aim == UPS_AIM_NEAREST)
            seeker->list[at] = key;
    }
}

/* Cuts the lists that are longer than this back to k. */
UPS_INLINE void ups_trim_lists(ups_seeker *seekers, uint32_t k, uint64_t longest)
{
    __syncthreads();
    if (!__syncthreads_or(seekers[threadIdx.x % UPS_PLAIN_QUERIES].probe.found > longest))
        return;
    for (ups_seeker *it = seekers; it < seekers + UPS_PLAIN_QUERIES; it++) {
        if (it->probe.found <= longest)
            continue;
        const uint64_t bound = ups_keep_first(it->list, it->probe.found, k);
        if (threadIdx.x == 0)
            it->bound = bound, it->reach = ups_measure_in(bound), it->probe.found = k;
    }
    __syncthreads();
}

/* `first` is a multiple of 8, as is the set's capacity, so a warp's points are all in bounds. */
UPS_INLINE void ups_search_part(const ups_batch *batch, ups_seeker *seekers, uint32_t first,
                                uint32_t end, uint64_t longest)
{
    __shared__ ups_bench bench;
    const uint32_t lane = threadIdx.x % UPS_WARP;
    ups_vector queries[UPS_PLAIN_QUERIES];
#pragma unroll
    for (uint32_t q = 0; q < UPS_PLAIN_QUERIES; q++)
        queries[q] = ups_query_vector(batch, seekers[q].query);
    for (; first < end; first += UPS_PLAIN_STRETCH) {
#pragma unroll 1
        for (uint32_t id = first + threadIdx.x / UPS_WARP * UPS_ABREAST;
             id < min(first + UPS_PLAIN_STRETCH, end); id += UPS_WARPS * UPS_ABREAST) {
            const void *row = ups_vector_at(&ups_form, batch->shelf.vectors, id);
            ups_vector points[UPS_ABREAST];
#pragma unroll
            for (uint32_t p = 0; p < UPS_ABREAST; p++)
                points[p] = {ups_vector_at(&ups_form, row, p), batch->shelf.factors[id + p]};
            const uint32_t mine = id + lane % UPS_ABREAST;
            const float factor = batch->shelf.factors[mine];
            float sums[UPS_PLAIN_QUERIES * UPS_ABREAST];
            const uint32_t ahead = id + UPS_WARPS * UPS_ABREAST < end ? UPS_WARPS * UPS_ABREAST : 0;
            ups_sum_terms(sums, queries, UPS_PLAIN_QUERIES, points,
                          ups_vector_at(&ups_form, row, ahead));
            const float totals[2] = {ups_add_up(&bench, sums, UPS_WARP),
                                     ups_add_up(&bench, sums + UPS_WARP, UPS_WARP)};
#pragma unroll
            for (uint32_t half = 0; half < 2 && mine < end; half++)
                ups_take_pair(batch, &seekers[(half * UPS_WARP + lane) / UPS_ABREAST], totals[half],
                              factor, mine);
        }
        if (batch->quest.aim == UPS_AIM_NEAREST)
            ups_trim_lists(seekers, batch->quest.k, longest - UPS_PLAIN_STRETCH);
    }
}

UPS_INLINE void ups_search_plainly(const ups_batch *batch)
{
    __shared__ ups_seeker seekers[UPS_PLAIN_QUERIES];
    const ups_quest *quest = &batch->quest;
    const ups_division work = ups_divide_work(batch);
    for (uint32_t unit = blockIdx.x; unit < work.groups * work.parts; unit += gridDim.x) {
        const uint32_t leader = unit % work.groups * UPS_PLAIN_QUERIES;
        const uint32_t part = unit / work.groups;
        const uint32_t members = min(work.queries - leader, UPS_PLAIN_QUERIES);
        __syncthreads();
        if (threadIdx.x < UPS_PLAIN_QUERIES) {
            const uint32_t i = leader + min(threadIdx.x, members - 1);
            const uint32_t query = ups_straggler(batch, i);
            ups_seeker *it = &seekers[threadIdx.x];
            it->probe = ups_probe_for(quest, batch->first + query, batch->probes[query].factor);
            it->probe.end_id *= threadIdx.x < members;
            it->query = query;
            it->reach = (float)quest->reach;
            it->bound = UPS_NO_KEY - 1;
            it->list = batch->pool + i * work.region + (uint64_t)work.parts * quest->k +
                       part * work.longest;
            it->place = ups_place_list(quest, batch->first + query);
        }
        __syncthreads();
        uint32_t first = UINT32_MAX, end = 0;
        for (uint32_t q = 0; q < members; q++) {
            first = min(first, seekers[q].probe.first_id);
            end = max(end, seekers[q].probe.end_id);
        }
        const uint64_t length = end - first;
        const uint32_t next = (first + length * (part + 1) / work.parts) & -UPS_ABREAST;
        ups_search_part(batch, seekers, (first + length * part / work.parts) & -UPS_ABREAST,
                        part + 1 < work.parts ? next : end, work.longest);

        /* A warp hands in each query's finds. */
        const bool is_nearest = quest->aim == UPS_AIM_NEAREST;
        ups_trim_lists(seekers, quest->k, is_nearest ? quest->k : UINT32_MAX);
        const uint32_t q = threadIdx.x / UPS_WARP;
        const uint32_t found = seekers[q].probe.found;
        uint32_t at = 0;
        if (found > 0 && threadIdx.x % UPS_WARP == 0)
            at = atomicAdd(&batch->probes[seekers[q].query].found, found);
        at = __shfl_sync(UPS_ALL_LANES, at, 0);
        for (uint32_t i = threadIdx.x % UPS_WARP; is_nearest && i < found; i += UPS_WARP)
            batch->pool[(leader + q) * work.region + at + i] = seekers[q].list[i];
    }
}

/* With the same grid as the search. */
UPS_INLINE void ups_deliver_plainly(uint64_t *fault, const ups_batch *batch)
{
    __shared__ uint64_t room[UPS_SORTED_ON_CHIP];
    const ups_quest *quest = &batch->quest;
    const ups_division work = ups_divide_work(batch);
    for (uint32_t i = blockIdx.x; i < work.queries; i += gridDim.x) {
        const uint32_t query = ups_straggler(batch, i);
        const ups_key_list list = {batch->pool + i * work.region,
                                   quest->aim == UPS_AIM_LIST ? quest : NULL};
        ups_deliver(fault, quest, batch->first + query, list, batch->probes[query].found, room);
        __syncthreads();
    }
}

#endif
