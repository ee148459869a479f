/*
 * Queries visit ranks. For the k nearest, a query first goes to its home, and then only to ranks
 * whose boxes are no further than the k-th point found there. Answers return to the rank that
 * asked.
 *
 * No rank needs much more memory than its share of the answers. It sends its visits off in batches,
 * and a batch takes as many rounds as the busiest rank needs, so all queries may have the same
 * home. A round is cut again if its count shows that one rank would make most of the lists.
 */
#include "points.h"

enum { LEAST_BATCH_BYTES = 16 << 20 };

typedef struct tour {
    job work;
    size_t limit;         /* In the plain set's ids. */
    uint64_t batch;       /* Visits that a rank makes, or receives, at once. */
    uint64_t most_listed; /* Neighbours that a rank should list at once, or 0 for any number. */
} tour;

static ups_status take_neighbours(ups_mpi_call *call, answers *it, size_t count)
{
    UPS_TAKE_THERE(call, it->ids, count, sizeof *it->ids);
    UPS_TAKE_THERE(call, it->distances, count, ups_set_of(call)->real_size);
    return UPS_OK;
}

static ups_status take_counts(ups_mpi_call *call, answers *it, size_t visits)
{
    UPS_TAKE_THERE(call, it->counts, 2 * visits + 1, sizeof *it->counts);
    it->offsets = it->counts + visits;
    return UPS_OK;
}

/* Gives up once `turns` is over 1: the lists are then too long for some rank to make at once. */
static ups_status search(ups_mpi_call *call, const tour *it, const void *visitors, size_t count,
                         answers *found, uint64_t *turns)
{
    const ups_plan own = call->plan->children[UPS_OWN_SET];
    const inquiry *asked = &it->work.of.queries.asked;
    ups_points_query query = {.queries = visitors,
                              .count = count,
                              .k = asked->wants == NEAREST ? asked->k : 0,
                              .radius = &asked->reach,
                              .stream = call->stream,
                              .limit = &it->limit};
    uint64_t total = count * query.k;
    if (asked->wants != NEAREST) {
        UPS_TRY(take_counts(call, found, count));
        UPS_TRY(ups_points_within(own, &(ups_result_block){.counts = found->counts}, &query));
    }
    if (asked->wants == LISTS)
        UPS_TRY(ups_steps_add_up(call, found->offsets, found->counts, count, &total));
    if (it->most_listed) {
        *turns = ups_divide_up(total, it->most_listed);
        UPS_TRY(ups_mpi_agree(call, turns));
    }
    if (*turns > 1)
        return UPS_OK;
    UPS_TRY(take_neighbours(call, found, total));
    if (total == 0)
        return UPS_OK;

    query.counted = asked->wants == LISTS;
    const ups_result_block block = {.distances = found->distances,
                                    .ids = found->ids,
                                    .offsets = found->offsets,
                                    .room = query.counted ? total : 0};
    UPS_TRY((query.counted ? ups_points_within : ups_points_nearest_with)(own, &block, &query));
    const job naming = {.of.queries = {.order = ups_set_of(call)->held.ids, .got = *found}};
    return ups_steps_take(call, &naming, NAME_NEIGHBOR, total, found->ids);
}

/* From where each rank's visits start to where their lists do. */
static ups_status list_offsets(ups_mpi_call *call, uint64_t *lists, const uint64_t *visits,
                               answers of)
{
    const ups_array starts = {"", visits, (size_t)call->ranks + 1, sizeof *visits, 1};
    job picking = {.of.queries.got = of};
    void *picked;
    UPS_TRY(ups_mpi_bring(call, starts, UPS_DEVICE, &picking.of.queries.order));
    UPS_TAKE_THERE(call, picked, starts.count, starts.size);
    UPS_TRY(ups_steps_take(call, &picking, PICK_OFFSET, starts.count, picked));
    return ups_mpi_move(call, lists, UPS_HOST, picked, UPS_DEVICE, starts.count * starts.size);
}

static ups_status send_back(ups_mpi_call *call, const inquiry *asked, ups_route back, answers found,
                            answers *got)
{
    size_t width = asked->k;
    if (asked->wants != NEAREST) {
        const ups_route visits = back;
        const size_t count = visits.received[call->ranks];
        UPS_TRY(take_counts(call, got, count));
        UPS_TRY(ups_mpi_exchange(call, UPS_DEVICE, visits,
                                 &(ups_cargo){got->counts, found.counts, sizeof *found.counts}, 1));
        if (asked->wants == COUNTS)
            return UPS_OK;
        UPS_TRY(ups_steps_add_up(call, got->offsets, got->counts, count, NULL));
        UPS_TRY(ups_mpi_new_route(call, &back));
        UPS_TRY(list_offsets(call, back.sent, visits.sent, found));
        UPS_TRY(list_offsets(call, back.received, visits.received, *got));
        width = 1;
    }
    UPS_TRY(take_neighbours(call, got, back.received[call->ranks] * width));
    const ups_cargo cargo[] = {
        {got->distances, found.distances, width * ups_set_of(call)->real_size},
        {got->ids, found.ids, width * sizeof *found.ids}};
    return ups_mpi_exchange(call, UPS_DEVICE, back, cargo, 2);
}

/* Gives one round's part of the `whole` route, and of the order of the visits on it. */
static ups_status cut_round(ups_mpi_call *call, ups_route *route, const uint64_t **order,
                            uint64_t round, uint64_t rounds)
{
    const ups_route whole = *route;
    uint64_t *part;
    if (rounds == 1)
        return UPS_OK;
    UPS_TRY(ups_mpi_new_route(call, route));
    UPS_TAKE_THERE(call, part, whole.sent[call->ranks] / rounds + call->ranks, sizeof *part);
    for (int rank = 0; rank < call->ranks; rank++) {
        const ups_stretch sent = ups_round_of(call, whole.sent, 1, rank, round, rounds);
        const ups_stretch received = ups_round_of(call, whole.received, 1, rank, round, rounds);
        route->sent[rank + 1] = route->sent[rank] + sent.count;
        route->received[rank + 1] = route->received[rank] + received.count;
        UPS_TRY(ups_mpi_move(call, part + route->sent[rank], UPS_DEVICE, *order + sent.first,
                             UPS_DEVICE, sent.count * sizeof *part));
    }
    *order = part;
    return UPS_OK;
}

static ups_status try_round(ups_mpi_call *call, tour it, ups_route route, uint64_t *turns)
{
    query_job *queries = &it.work.of.queries;
    const size_t size = ups_set_of(call)->point_size;
    const size_t sent = route.sent[call->ranks];
    const size_t received = route.received[call->ranks];
    int64_t *askers;
    void *visitors;
    answers found = {0};
    UPS_TAKE_THERE(call, askers, sent, sizeof *askers);
    UPS_TAKE_THERE(call, queries->packed, sent, size);
    UPS_TAKE_THERE(call, visitors, received, size);
    UPS_TRY(ups_steps_take(call, &it.work, PACK_QUERY, sent, askers));
    UPS_TRY(ups_mpi_exchange(call, UPS_DEVICE, route, &(ups_cargo){visitors, queries->packed, size},
                             1));
    UPS_TRY(search(call, &it, visitors, received, &found, turns));
    if (*turns > 1)
        return UPS_OK;
    UPS_TRY(send_back(call, &queries->asked, ups_way_back(route), found, &queries->got));

    /* Each rank answers a query once, so its answers can be merged side by side. */
    queries->askers = askers;
    const int stride = queries->visits == HOME ? call->ranks : 1;
    for (int rank = 0; rank < call->ranks; rank += stride) {
        queries->first = route.sent[rank];
        UPS_TRY(ups_steps_take(call, &it.work, MERGE_ANSWER,
                               route.sent[rank + stride] - queries->first, NULL));
    }
    return UPS_OK;
}

static ups_status make_round(ups_mpi_call *call, tour it, ups_route whole)
{
    const ups_taken before = call->taken;
    const uint64_t *order = it.work.of.queries.order;
    uint64_t turns = 1;
    UPS_TRY(try_round(call, it, whole, &turns));
    it.most_listed = 0;
    for (uint64_t turn = 0; turns > 1 && turn < turns; turn++) {
        ups_route route = whole;
        call->taken = before;
        it.work.of.queries.order = order;
        UPS_TRY(cut_round(call, &route, &it.work.of.queries.order, turn, turns));
        UPS_TRY(try_round(call, it, route, &(uint64_t){1}));
    }
    return UPS_OK;
}

/* Makes the visits of the queries whose first one is from `first` to below `end`. */
static ups_status make_batch(ups_mpi_call *call, tour it, size_t first, size_t end)
{
    query_job *queries = &it.work.of.queries;
    const size_t room = end - first + (size_t)call->ranks;
    ups_route whole;
    uint64_t *order;
    queries->first = first;
    queries->end = end;
    UPS_TAKE_THERE(call, queries->hosts, room, sizeof *queries->hosts);
    UPS_TAKE_THERE(call, queries->askers, room, sizeof *queries->askers);
    UPS_TRY(ups_steps_take(call, &it.work, CLEAR_VISIT, room, queries->hosts));
    UPS_TRY(
        ups_steps_take(call, &it.work, LIST_VISITS, end > first ? queries->asked.count : 0, NULL));
    UPS_TRY(ups_steps_deal(call, queries->hosts, room, &whole, &order));

    /* Regions are not quite even, which is not worth a round. */
    const uint64_t most = ups_max(whole.sent[call->ranks], whole.received[call->ranks]);
    uint64_t rounds = ups_divide_up(most, it.batch + it.batch / 4);
    UPS_TRY(ups_mpi_agree(call, &rounds));
    const ups_taken before = call->taken;
    for (uint64_t round = 0; round < rounds; round++, call->taken = before) {
        ups_route route = whole;
        queries->order = order;
        UPS_TRY(cut_round(call, &route, &queries->order, round, rounds));
        UPS_TRY(make_round(call, it, route));
    }
    return UPS_OK;
}

static ups_status visit(ups_mpi_call *call, tour it, whom hosts)
{
    const ups_taken before = call->taken;
    query_job *queries = &it.work.of.queries;
    uint64_t visits = queries->asked.count;
    int64_t *starts;
    queries->visits = hosts;
    UPS_TAKE_THERE(call, starts, visits + 1, sizeof *starts);
    if (hosts != HOME) {
        UPS_TRY(ups_steps_take(call, &it.work, COUNT_VISITS, visits, starts));
        UPS_TRY(ups_steps_add_up(call, starts, starts, visits, &visits));
        queries->starts = starts;
    }
    uint64_t most = visits;
    UPS_TRY(ups_mpi_agree(call, &most));
    const ups_taken between = call->taken;
    for (uint64_t first = 0; first < most; first += it.batch, call->taken = between)
        UPS_TRY(make_batch(call, it, ups_min(first, visits), ups_min(first + it.batch, visits)));
    call->taken = before;
    return UPS_OK;
}

static ups_status find_share(ups_mpi_call *call, uint64_t own, uint64_t *share)
{
    uint64_t *firsts;
    UPS_TRY(ups_mpi_tally(call, own, &firsts));
    *share = firsts[call->ranks] / (uint64_t)call->ranks + 1;
    return UPS_OK;
}

/* A rank takes on one and a half times an even share of the queries and lists, unless that is
 * small. */
static ups_status size_batches(ups_mpi_call *call, tour *it)
{
    const ups_mpi_points *set = ups_set_of(call);
    const inquiry *asked = &it->work.of.queries.asked;
    const size_t least = set->base.buffer_bytes ? set->base.buffer_bytes : LEAST_BATCH_BYTES;
    const size_t neighbour_size = set->real_size + sizeof(int64_t);
    uint64_t neighbours = asked->wants == NEAREST ? asked->k : 0;
    uint64_t share;
    UPS_TRY(find_share(call, asked->count, &share));
    if (asked->wants == LISTS) {
        uint64_t listed;
        UPS_TRY(find_share(call, asked->k, &listed));
        it->most_listed = ups_max(listed + listed / 2, least / neighbour_size);
        neighbours = listed / share;
    }
    const size_t bytes = set->point_size + (neighbours + 1) * neighbour_size;
    it->batch = ups_min(ups_max(share + share / 2, least / bytes), UPS_MAX_POINTS / 2);
    return ups_mpi_agree(call, &it->batch);
}

static ups_status find_limit(ups_mpi_call *call, size_t *held_below, uint64_t id)
{
    const ups_mpi_points *set = ups_set_of(call);
    uint64_t *pair;
    *held_below = set->held.count;
    if (id >= set->ids)
        return UPS_OK;
    UPS_TAKE_THERE(call, pair, 2, sizeof *pair);
    UPS_TRY(ups_mpi_move(call, pair, UPS_DEVICE, &id, UPS_HOST, sizeof id));
    UPS_TRY(ups_search(set->base.children[UPS_ID_SEARCH], pair + 1, set->held.ids, set->held.count,
                       pair, 1, call->stream));
    return ups_mpi_move(call, held_below, UPS_HOST, pair + 1, UPS_DEVICE, sizeof *held_below);
}

ups_status ups_mpi_points_ask(ups_mpi_call *call, const job *work, uint64_t limit)
{
    const ups_taken before = call->taken;
    const inquiry *asked = &work->of.queries.asked;
    tour it = {.work = *work};
    UPS_TRY(ups_mpi_points_refresh(call));
    UPS_TRY(find_limit(call, &it.limit, limit));
    UPS_TRY(size_batches(call, &it));
    call->taken = before;
    UPS_TRY(ups_steps_take(call, work, ZERO, asked->count, asked->found));
    if (asked->wants == NEAREST && asked->k == 0)
        return UPS_OK;
    if (asked->wants != NEAREST || work->space.axes == 0)
        return visit(call, it, ALL);
    UPS_TRY(visit(call, it, HOME));
    return visit(call, it, OTHERS);
}
