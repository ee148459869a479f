/*
 * Queries visit ranks. For the k nearest, a query first goes to its home, and then only to ranks
 * whose boxes are no further than the k-th point found there. Answers return to the rank that asked.
 *
 * Memory stays near a rank's share twice over. A rank sends its visits off in batches, and a batch
 * takes as many rounds as the busiest rank needs, so all queries may well have the same home.
 */
#include "points.h"

enum { LEAST_BATCH_BYTES = 16 << 20 };

typedef enum whom { HOME, OTHERS, ALL } whom;

typedef struct tour {
    const ups_inquiry *inquiry;
    size_t limit; /* In the plain set's ids. */
    size_t most;  /* Visits that a rank makes, or receives, at once. */
} tour;

/* Answers to some visits. Rows of the nearest are padded with -1, and lists follow each other. */
typedef struct answers {
    char *distances;
    int64_t *ids, *counts;
} answers;

static const ups_mpi_points *set_of(const ups_mpi_call *call)
{
    return (const ups_mpi_points *)call->plan;
}

static size_t list_visits(const ups_mpi_points *set, const ups_inquiry *inquiry, whom aim,
                          size_t query, int *ranks)
{
    double place[UPS_MOST_AXES];
    double reach = inquiry->reach;
    if (!ups_regions_place(&set->regions, inquiry->queries + query * set->point_size, place))
        return 0;
    if (aim == ALL)
        return ups_regions_near(&set->regions, place, reach, ranks);
    const int home = ranks[0] = ups_regions_home(&set->regions, place, 0);
    if (aim == HOME)
        return 1;

    if ((size_t)inquiry->found[query] == inquiry->k)
        reach =
            ups_real_at(inquiry->distances, set->real_size, query * inquiry->pitch + inquiry->k - 1);
    size_t count = 0;
    for (size_t i = 0, near = ups_regions_near(&set->regions, place, reach, ranks); i < near; i++)
        if (ranks[i] != home)
            ranks[count++] = ranks[i];
    return count;
}

/* Merges `count` neighbours into a query's, in place from the end, and keeps the first `room`. */
static inline __attribute__((always_inline)) size_t
merge(answers to, size_t had, size_t room, answers from, size_t count, size_t size)
{
    const size_t kept = ups_min(had + count, room);
    if (had == 0) {
        memcpy(to.distances, from.distances, kept * size);
        memcpy(to.ids, from.ids, kept * sizeof *to.ids);
        return kept;
    }
    while (count > 0) {
        const double own = had > 0 ? ups_real_at(to.distances, size, had - 1) : -1;
        const double other = ups_real_at(from.distances, size, count - 1);
        const bool stays = own > other || (own == other && to.ids[had - 1] > from.ids[count - 1]);
        const size_t place = had + count - 1;
        const answers last = stays ? to : from;
        const size_t index = stays ? --had : --count;
        if (place < room) {
            memcpy(to.distances + place * size, last.distances + index * size, size);
            to.ids[place] = last.ids[index];
        }
    }
    return kept;
}

static answers answers_from(answers all, size_t first, size_t real_size)
{
    return (answers){all.distances + first * real_size, all.ids + first, NULL};
}

static ups_status take_in(const ups_mpi_points *set, const ups_inquiry *inquiry,
                          const uint32_t *askers, size_t visits, answers got)
{
    const size_t size = set->real_size;
    const answers results = {inquiry->distances, inquiry->ids, NULL};
    const bool has_rows = inquiry->aim == UPS_AIM_NEAREST;
    for (size_t i = 0, at = 0; i < visits; i++) {
        const size_t query = askers[i];
        const size_t had = (size_t)inquiry->found[query];
        size_t count = has_rows ? inquiry->k : (size_t)got.counts[i];
        if (inquiry->aim == UPS_AIM_COUNT) {
            inquiry->found[query] += (int64_t)count;
            continue;
        }
        const size_t start = has_rows ? query * inquiry->pitch : (size_t)inquiry->offsets[query];
        const size_t room = has_rows ? count : (size_t)inquiry->offsets[query + 1] - start;
        const answers to = answers_from(results, start, size);
        const answers from = answers_from(got, at, size);
        at += count;
        while (count > 0 && from.ids[count - 1] < 0)
            count--;
        if (!has_rows && had + count > room)
            return ups_fail(UPS_ERROR_DATA, "`offsets` are not those of these queries");
        inquiry->found[query] =
            (int64_t)(size == sizeof(float) ? merge(to, had, room, from, count, sizeof(float))
                                            : merge(to, had, room, from, count, sizeof(double)));
    }
    return UPS_OK;
}

static ups_status take_neighbours(ups_mpi_call *call, answers *it, size_t count)
{
    UPS_TAKE(call, it->ids, count);
    return ups_mpi_take(call, UPS_HOST, &it->distances, count, set_of(call)->real_size);
}

static ups_status search(ups_mpi_call *call, const tour *it, const char *queries, size_t count,
                         answers *found)
{
    const ups_mpi_points *set = set_of(call);
    const ups_plan own = set->base.children[UPS_OWN_SET];
    const ups_aim aim = it->inquiry->aim;
    ups_query query = {.queries = queries,
                       .count = count,
                       .k = aim == UPS_AIM_NEAREST ? it->inquiry->k : 0,
                       .radius = &it->inquiry->reach,
                       .stream = call->stream,
                       .limit = &it->limit};
    ups_result_block block = {0};
    size_t total = count * query.k;
    if (aim != UPS_AIM_NEAREST) {
        UPS_TAKE(call, found->counts, count);
        UPS_TAKE(call, block.offsets, count + 1);
        UPS_TRY(ups_points_within(
            own, &(ups_result_block){.counts = found->counts, .offsets = block.offsets}, &query));
        block.room = total = aim == UPS_AIM_LIST ? (size_t)block.offsets[count] : 0;
        query.counted = true;
    }
    UPS_TRY(take_neighbours(call, found, total));
    if (total == 0)
        return UPS_OK;
    block.distances = found->distances;
    block.ids = found->ids;
    UPS_TRY((query.counted ? ups_points_within : ups_points_nearest_with)(own, &block, &query));
    for (int64_t *id = found->ids; id < found->ids + total; id++)
        *id = *id < 0 ? -1 : (int64_t)set->held.ids[*id];
    return UPS_OK;
}

/* Turns the offsets of visits into those of their lists. */
static void list_offsets(uint64_t *to, const uint64_t *visits, const int64_t *counts, int ranks)
{
    for (int rank = 0; rank < ranks; rank++) {
        to[rank + 1] = to[rank];
        for (uint64_t i = visits[rank]; i < visits[rank + 1]; i++)
            to[rank + 1] += (uint64_t)counts[i];
    }
}

static ups_status send_back(ups_mpi_call *call, const ups_inquiry *inquiry, ups_route back,
                            answers found, answers *got)
{
    size_t width = inquiry->k;
    if (inquiry->aim != UPS_AIM_NEAREST) {
        const ups_route visits = back;
        UPS_TAKE(call, got->counts, visits.received[call->ranks]);
        UPS_TRY(ups_mpi_exchange(call, UPS_HOST, visits,
                                 &(ups_cargo){got->counts, found.counts, sizeof *found.counts}, 1));
        if (inquiry->aim == UPS_AIM_COUNT)
            return UPS_OK;
        UPS_TRY(ups_mpi_new_route(call, &back));
        list_offsets(back.sent, visits.sent, found.counts, call->ranks);
        list_offsets(back.received, visits.received, got->counts, call->ranks);
        width = 1;
    }
    UPS_TRY(take_neighbours(call, got, back.received[call->ranks] * width));
    const ups_cargo cargo[] = {{got->distances, found.distances, width * set_of(call)->real_size},
                               {got->ids, found.ids, width * sizeof *found.ids}};
    return ups_mpi_exchange(call, UPS_HOST, back, cargo, 2);
}

/* `askers` has the query of each visit on the `whole` route. */
static ups_status make_round(ups_mpi_call *call, const tour *it, ups_route whole,
                             const uint32_t *askers, uint64_t round, uint64_t rounds)
{
    const size_t size = set_of(call)->point_size;
    ups_route route;
    UPS_TRY(ups_mpi_new_route(call, &route));
    for (int rank = 0; rank < call->ranks; rank++) {
        route.sent[rank + 1] =
            route.sent[rank] + ups_round_of(call, whole.sent, 1, rank, round, rounds).count;
        route.received[rank + 1] =
            route.received[rank] + ups_round_of(call, whole.received, 1, rank, round, rounds).count;
    }
    const size_t sent = route.sent[call->ranks];
    const size_t received = route.received[call->ranks];
    uint32_t *leaving;
    char *queries;
    char *visitors;
    UPS_TAKE(call, leaving, sent);
    UPS_TAKE(call, queries, sent * size);
    UPS_TAKE(call, visitors, received * size);
    for (int rank = 0; rank < call->ranks; rank++) {
        const ups_stretch part = ups_round_of(call, whole.sent, 1, rank, round, rounds);
        memcpy(leaving + route.sent[rank], askers + part.first, part.count * sizeof *askers);
    }
    for (size_t i = 0; i < sent; i++)
        ups_copy_item(queries + i * size, it->inquiry->queries + leaving[i] * size, size);

    answers found = {0};
    answers got = {0};
    UPS_TRY(ups_mpi_exchange(call, UPS_HOST, route, &(ups_cargo){visitors, queries, size}, 1));
    UPS_TRY(search(call, it, visitors, received, &found));
    UPS_TRY(send_back(call, it->inquiry, ups_way_back(route), found, &got));
    return take_in(set_of(call), it->inquiry, leaving, sent, got);
}

/* Makes the visits of as many queries from `*next` on as fill a batch. */
static ups_status make_batch(ups_mpi_call *call, const tour *it, whom aim, size_t *next)
{
    const size_t left = it->inquiry->count - *next;
    const size_t ranks = (size_t)call->ranks;
    const size_t room = ups_min(it->most, left * (aim == HOME ? 1 : ranks)) + ranks;
    int *hosts;
    uint32_t *queries;
    uint32_t *askers;
    UPS_TAKE(call, hosts, room);
    UPS_TAKE(call, queries, room);
    UPS_TAKE(call, askers, room);
    size_t count = 0;
    for (; *next < it->inquiry->count && count < it->most; ++*next)
        for (size_t n = list_visits(set_of(call), it->inquiry, aim, *next, hosts + count); n > 0; n--)
            queries[count++] = (uint32_t)*next;

    ups_route route;
    uint64_t *places;
    UPS_TRY(ups_mpi_deal(call, &route, hosts, count, &places));
    for (size_t i = 0; i < count; i++)
        askers[places[i]] = queries[i];
    /* A batch may end a little past its size, which is not worth a round. */
    uint64_t rounds = ups_divide_up(ups_max(count, route.received[ranks]), it->most + it->most / 4);
    UPS_TRY(ups_mpi_agree(call, &rounds));
    const ups_taken before = call->taken;
    for (uint64_t round = 0; round < rounds; round++) {
        UPS_TRY(make_round(call, it, route, askers, round, rounds));
        call->taken = before;
    }
    return UPS_OK;
}

static ups_status visit(ups_mpi_call *call, const tour *it, whom aim)
{
    const ups_taken before = call->taken;
    for (size_t next = 0;; call->taken = before) {
        uint64_t has_more = next < it->inquiry->count;
        UPS_TRY(ups_mpi_agree(call, &has_more));
        if (!has_more)
            return UPS_OK;
        UPS_TRY(make_batch(call, it, aim, &next));
    }
}

/* A batch is a little over an even share of all queries, unless that is small. */
static ups_status size_batches(ups_mpi_call *call, tour *it)
{
    const ups_mpi_points *set = set_of(call);
    const ups_inquiry *inquiry = it->inquiry;
    uint64_t *firsts;
    uint64_t neighbours = inquiry->aim == UPS_AIM_NEAREST ? inquiry->k : 1;
    if (inquiry->aim == UPS_AIM_LIST && inquiry->count > 0)
        neighbours += (uint64_t)inquiry->offsets[inquiry->count] / inquiry->count;
    UPS_TRY(ups_mpi_agree(call, &neighbours));
    UPS_TRY(ups_mpi_tally(call, inquiry->count, &firsts));
    const size_t visit_bytes = set->point_size + neighbours * (set->real_size + sizeof(int64_t));
    const uint64_t share = firsts[call->ranks] / (uint64_t)call->ranks + 1;
    const size_t least = set->base.buffer_bytes ? set->base.buffer_bytes : LEAST_BATCH_BYTES;
    it->most = ups_min(ups_max(share + share / 8, least / visit_bytes), UPS_MAX_POINTS / 2);
    return ups_mpi_agree(call, &it->most);
}

static size_t held_below(const ups_cloud *held, uint64_t id)
{
    size_t low = 0;
    for (size_t end = held->count; low < end;) {
        const size_t middle = low + (end - low) / 2;
        if (held->ids[middle] < id)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

ups_status ups_mpi_points_ask(ups_mpi_call *call, const ups_inquiry *inquiry)
{
    const ups_mpi_points *set = set_of(call);
    const ups_taken before = call->taken;
    tour it = {.inquiry = inquiry, .limit = held_below(&set->held, inquiry->limit)};
    UPS_TRY(ups_mpi_points_refresh(call));
    UPS_TRY(size_batches(call, &it));
    call->taken = before;
    memset(inquiry->found, 0, inquiry->count * sizeof *inquiry->found);
    if (inquiry->aim == UPS_AIM_NEAREST && inquiry->k == 0)
        return UPS_OK;
    if (inquiry->aim != UPS_AIM_NEAREST || !set->regions.axes)
        return visit(call, &it, ALL);
    UPS_TRY(visit(call, &it, HOME));
    return visit(call, &it, OTHERS);
}
