/*
 * The search without sketches, in float32. A block measures a group of queries against a part of
 * the points. Only the device knows how many queries the filter has left to it, so it cuts both
 * itself. Stretches of points are dealt to the parts in turn, so that each is a fair sample of
 * them.
 */
#ifndef UPS_VECTORS_PLAIN_CUH
#define UPS_VECTORS_PLAIN_CUH

#include "vectors/exact.cuh"

#define UPS_MOST_BANDS       4
#define UPS_BANDED_PART      16384 /* Bands in shorter ones cost more trims than they save. */
#define UPS_SHORTEST_PART    512
#define UPS_GATHERED_KEYS    4096 /* One block chooses among so few without a bound. */
#define UPS_PREFETCHED_BYTES 256U /* Of each vector. Longer ones keep enough loads in flight. */
#define UPS_PREFETCH_STEP    64

/*
 * A group has `bands` of 8 queries, whose warps find each other's points in the L1 cache. Each
 * query has a region of the pool: k keys for each part to gather, and then each part's list.
 */
typedef struct ups_division {
    uint32_t queries, bands, groups, parts, stretch;
    uint64_t region, longest;
} ups_division;

/* It takes the most bands that still keep the blocks busy, in waves that are nearly full. */
UPS_INLINE ups_division ups_divide_work(const ups_batch *batch)
{
    const ups_quest *quest = &batch->quest;
    ups_division it = {batch->is_filtered ? batch->stragglers[0] : batch->count};
    if (it.queries == 0)
        return it;
    const bool is_nearest = quest->aim == UPS_AIM_NEAREST;
    const uint64_t keys = is_nearest ? batch->pool_keys / it.queries : 0;
    uint64_t most;
    for (it.bands = quest->cloud_offsets ? 1 : UPS_MOST_BANDS;; it.bands /= 2) {
        const uint32_t members = it.bands * UPS_PLAIN_QUERIES;
        it.stretch = UPS_PLAIN_STRETCH / it.bands;
        it.groups = (it.queries + members - 1) / members;
        most = quest->limit / UPS_SHORTEST_PART + 1;
        if (is_nearest)
            most = min(most, keys / ups_plain_keys(quest->k, it.stretch));
        const uint64_t units = it.groups * min(most, (uint64_t)quest->limit / UPS_BANDED_PART + 1);
        if (it.bands == 1 || (8 * it.queries >= 7 * it.groups * members && units >= gridDim.x))
            break;
    }
    const uint64_t waves = min((uint64_t)min(it.groups / 16 + 1, 8U), it.groups * most / gridDim.x);
    it.parts = min(max(max(waves, (uint64_t)1) * gridDim.x / it.groups, (uint64_t)1), most);
    it.longest = min(keys / it.parts, ups_plain_keys(quest->k, UPS_PLAIN_STRETCH)) - quest->k;
    it.region = it.parts * (it.longest + quest->k);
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
    if (!(measure <= seeker->probe.reach))
        return;
    const uint64_t key = ups_match_key(&seeker->probe, seeker->probe.reach, measure, id);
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
UPS_INLINE void ups_trim_lists(ups_seeker *seekers, uint32_t members, uint32_t k, uint64_t longest)
{
    __syncthreads();
    if (!__syncthreads_or(threadIdx.x < members && seekers[threadIdx.x].probe.found > longest))
        return;
    for (ups_seeker *it = seekers; it < seekers + members; it++) {
        if (it->probe.found <= longest)
            continue;
        const uint64_t bound = ups_keep_first(it->list, it->probe.found, k);
        if (threadIdx.x == 0)
            it->bound = bound, it->probe.reach = ups_measure_in(bound), it->probe.found = k;
    }
    __syncthreads();
}

UPS_INLINE void ups_find_points(ups_vector *points, const ups_batch *batch, uint32_t id)
{
    const void *row = ups_vector_at(&ups_form, batch->shelf.vectors, id);
#pragma unroll
    for (uint32_t p = 0; p < UPS_ABREAST; p++)
        points[p] = {ups_vector_at(&ups_form, row, p), batch->shelf.factors[id + p]};
}

/* The set is filled up to a multiple of 32, and `first` is one: a warp may read all its points. */
UPS_INLINE void ups_search_stretch(const ups_batch *batch, const ups_division *work,
                                   ups_seeker *seekers, ups_bench *bench, uint32_t first,
                                   uint32_t next, uint32_t end)
{
    const uint32_t step = UPS_WARPS / work->bands * UPS_ABREAST;
    const uint32_t offset = ups_warp() * UPS_ABREAST & (step - 1);
    const uint32_t stop = min(first + work->stretch, end);
    seekers += ups_warp() * work->bands / UPS_WARPS * UPS_PLAIN_QUERIES;
    ups_vector queries[UPS_PLAIN_QUERIES];
#pragma unroll
    for (uint32_t q = 0; q < UPS_PLAIN_QUERIES; q++)
        queries[q] = ups_query_vector(batch, seekers[q].query);
#pragma unroll 1
    for (uint32_t id = first + offset; id < stop; id += step) {
        ups_vector points[UPS_ABREAST];
        ups_find_points(points, batch, id);
        const uint32_t mine = id + ups_lane() % UPS_ABREAST;
        const float factor = batch->shelf.factors[mine];
        const uint32_t ahead = id + step < stop ? id + step : next + offset;
        float sums[UPS_PLAIN_QUERIES * UPS_ABREAST];
        ups_sum_terms(sums, queries, UPS_PLAIN_QUERIES, points,
                      ups_vector_at(&ups_form, batch->shelf.vectors, ahead < end ? ahead : id));
        const float totals[2] = {ups_add_up(bench, sums, UPS_WARP),
                                 ups_add_up(bench, sums + UPS_WARP, UPS_WARP)};
#pragma unroll
        for (uint32_t half = 0; half < 2 && mine < end; half++)
            ups_take_pair(batch, &seekers[(half * UPS_WARP + ups_lane()) / UPS_ABREAST],
                          totals[half], factor, mine);
    }
}

/* The same for one query, of which a warp takes 32 points. */
UPS_INLINE void ups_search_stretch_alone(const ups_batch *batch, ups_seeker *seeker,
                                         ups_bench *bench, uint32_t first, uint32_t next,
                                         uint32_t end)
{
    static_assert(UPS_PLAIN_STRETCH == UPS_THREADS, "a thread takes one point");
    const uint32_t bytes = ups_form.dimensions * ups_element_bytes(ups_form.element);
    const uint32_t mine = first + threadIdx.x;
    if (mine - ups_lane() >= end)
        return;
    for (uint32_t at = 0; at < min(bytes, UPS_PREFETCHED_BYTES) && next + threadIdx.x < end;
         at += UPS_PREFETCH_STEP)
        ups_prefetch((const char *)batch->shelf.vectors + (size_t)(next + threadIdx.x) * bytes +
                     at);
    const ups_vector query = ups_query_vector(batch, seeker->query);
    const float factor = batch->shelf.factors[mine];
    float sums[UPS_WARP];
#pragma unroll
    for (uint32_t p = 0; p < UPS_WARP; p += UPS_ABREAST) {
        ups_vector points[UPS_ABREAST];
        ups_find_points(points, batch, mine - ups_lane() + p);
        ups_sum_terms(sums + p, &query, 1, points, NULL);
    }
    const float total = ups_add_up(bench, sums, UPS_WARP);
    if (mine < end)
        ups_take_pair(batch, seeker, total, factor, mine);
}

/*
 * Leaves k keys in the list, or NO_KEY for those that it lacks. If every part has its share of k
 * at or below some key, the query has k there.
 */
UPS_INLINE void ups_hand_in(const ups_batch *batch, const ups_seeker *seeker, uint32_t parts)
{
    const uint32_t found = seeker->probe.found;
    const uint32_t share = (batch->quest.k + parts - 1) / parts;
    const bool bounds = found > share && (uint64_t)parts * batch->quest.k > UPS_GATHERED_KEYS;
    const uint64_t bound = bounds ? ups_bound_of(seeker->list, found, share) : UPS_NO_KEY;
    for (uint32_t i = found + threadIdx.x; i < batch->quest.k; i += UPS_THREADS)
        seeker->list[i] = UPS_NO_KEY;
    if (threadIdx.x == 0)
        atomicMax((unsigned long long *)&batch->probes[seeker->query].bound, bound);
}

UPS_INLINE uint64_t *ups_list_of_part(const ups_batch *batch, const ups_division *work, uint32_t i,
                                      uint32_t part)
{
    return batch->pool + i * work->region + (uint64_t)work->parts * batch->quest.k +
           part * work->longest;
}

UPS_INLINE void ups_search_plainly(const ups_batch *batch)
{
    __shared__ ups_seeker seekers[UPS_MOST_BANDS * UPS_PLAIN_QUERIES];
    __shared__ ups_bench bench;
    const ups_quest *quest = &batch->quest;
    const ups_division work = ups_divide_work(batch);
    const uint32_t seats = work.bands * UPS_PLAIN_QUERIES;
    for (uint32_t unit = blockIdx.x; unit < work.groups * work.parts; unit += gridDim.x) {
        const uint32_t leader = unit % work.groups * seats;
        const uint32_t part = unit / work.groups;
        const uint32_t members = min(work.queries - leader, seats);
        __syncthreads();
        if (threadIdx.x < seats) {
            const uint32_t i = leader + min(threadIdx.x, members - 1);
            const uint32_t query = ups_straggler(batch, i);
            ups_seeker *it = &seekers[threadIdx.x];
            it->probe = ups_probe_for(quest, batch->first + query, batch->probes[query].factor);
            it->probe.end_id *= threadIdx.x < members;
            it->query = query;
            it->probe.reach = batch->probes[query].reach;
            it->bound = UPS_NO_KEY - 1;
            it->list = ups_list_of_part(batch, &work, i, part);
            it->place = ups_place_list(quest, batch->first + query);
        }
        __syncthreads();
        uint32_t first = UINT32_MAX, end = 0;
        for (uint32_t q = 0; q < members; q++) {
            first = min(first, seekers[q].probe.first_id);
            end = max(end, seekers[q].probe.end_id);
        }
        const bool is_nearest = quest->aim == UPS_AIM_NEAREST;
        const uint32_t leap = work.parts * work.stretch;
        for (first = (first & -UPS_WARP) + part * work.stretch; first < end; first += leap) {
            if (members == 1 && work.bands == 1)
                ups_search_stretch_alone(batch, seekers, &bench, first, first + leap, end);
            else
                ups_search_stretch(batch, &work, seekers, &bench, first, first + leap, end);
            if (is_nearest)
                ups_trim_lists(seekers, members, quest->k, work.longest - work.stretch);
        }
        ups_trim_lists(seekers, members, quest->k, is_nearest ? quest->k : UINT32_MAX);
        for (uint32_t q = 0; is_nearest && q < members; q++)
            ups_hand_in(batch, &seekers[q], work.parts);
        if (!is_nearest && threadIdx.x < members)
            atomicAdd(&batch->probes[seekers[threadIdx.x].query].found,
                      seekers[threadIdx.x].probe.found);
    }
}

/*
 * Gathers a share of the keys that are within the query's bound. Returns whether this block was the
 * last to, and then it sees them all.
 */
UPS_INLINE bool ups_gather_keys(const ups_batch *batch, const ups_division *work, uint32_t i,
                                uint32_t share, uint32_t shares)
{
    ups_probe *probe = &batch->probes[ups_straggler(batch, i)];
    const uint32_t k = batch->quest.k;
    const uint64_t bound = probe->bound;
#pragma unroll 2
    for (uint32_t at = share * UPS_THREADS + threadIdx.x; at < work->parts * k;
         at += shares * UPS_THREADS) {
        const uint64_t key = ups_list_of_part(batch, work, i, at / k)[at % k];
        if (key <= bound && key != UPS_NO_KEY)
            batch->pool[i * work->region + atomicAdd(&probe->found, 1U)] = key;
    }
    __threadfence();
    __syncthreads();
    const bool is_last =
        __syncthreads_or(threadIdx.x == 0 && atomicAdd(&probe->gatherers, 1U) == shares - 1);
    __threadfence();
    return is_last;
}

/* With the same grid as the search. */
UPS_INLINE void ups_deliver_plainly(uint64_t *fault, const ups_batch *batch)
{
    __shared__ uint64_t room[UPS_SORTED_ON_CHIP];
    const ups_quest *quest = &batch->quest;
    const ups_division work = ups_divide_work(batch);
    if (work.queries == 0)
        return;
    const bool is_nearest = quest->aim == UPS_AIM_NEAREST;
    const uint32_t wanted = is_nearest ? work.parts * quest->k / UPS_THREADS : 0;
    const uint32_t shares = max(min(gridDim.x / work.queries, wanted), 1U);
    for (uint32_t unit = blockIdx.x; unit < work.queries * shares; unit += gridDim.x) {
        const uint32_t i = unit / shares;
        if (is_nearest && !ups_gather_keys(batch, &work, i, unit % shares, shares))
            continue;
        const uint32_t query = ups_straggler(batch, i);
        const ups_key_list list = {batch->pool + i * work.region,
                                   quest->aim == UPS_AIM_LIST ? quest : NULL};
        ups_deliver(fault, quest, batch->first + query, list, batch->probes[query].found, room);
        __syncthreads();
    }
}

#endif
