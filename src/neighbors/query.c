/* Brings a query's arrays to the device and back, and runs its searches. */
#include "neighbors/request.h"

#include "runtime/numbers.h"
#include "vectors/vectors.h"

#include <upsweep/scan.h>

/* A shortlist overflows if there are more points for each query, or neighbours, than this. */
enum { MOST_POINTS_PER_QUERY = 8, MOST_SHORTLISTED = 128 };

static ups_status hunt(ups_points_call *call, ups_quest *quest, ups_aim aim, void *counts)
{
    quest->aim = aim;
    quest->counts = counts;
    const bool is_empty = quest->count == 0 || (aim == UPS_AIM_DISTANCES && quest->limit == 0);
    if (is_empty)
        return UPS_OK;
    return call->set->vectors ? ups_vectors_hunt(call, quest)
                              : ups_points_class_of(call->set)->hunt(call, quest);
}

/* Counts, sums and lists. The host only learns the total if it has lists to fetch. */
static ups_status hunt_within(ups_points_call *call, ups_quest *quest, array *arrays,
                              ups_workspace for_scan)
{
    int64_t *offsets = arrays[OFFSETS].at;
    int64_t *counts = arrays[COUNTS].at ? arrays[COUNTS].at : offsets;
    if (!arrays[OFFSETS].is_read && counts)
        UPS_TRY(hunt(call, quest, UPS_AIM_COUNT, counts));
    if (!arrays[OFFSETS].is_read && offsets)
        UPS_TRY(ups_scan_with(call->set->scan, &(ups_scan_args){.out = offsets,
                                                                .in = counts,
                                                                .count = quest->count,
                                                                .stream = call->stream,
                                                                .total = offsets + quest->count,
                                                                .workspace = for_scan}));
    if (arrays[TOTAL].at)
        UPS_TRY(ups_copy(call->set->base.device, arrays[TOTAL].at, offsets + quest->count,
                         sizeof *offsets, call->stream));
    if (!quest->distances && !quest->ids)
        return UPS_OK;
    quest->offsets = offsets;
    const ups_status status = hunt(call, quest, UPS_AIM_LIST, NULL);
    if (status != UPS_OK || !(arrays[DISTANCES].is_away || arrays[IDS].is_away))
        return status;
    uint64_t total;
    UPS_TRY(ups_download(call->set->base.device, &total, offsets + quest->count, sizeof total,
                         call->stream));
    total = total <= quest->room ? total : 0;
    arrays[DISTANCES].given.bytes = total * call->set->real_size;
    arrays[IDS].given.bytes = total * call->set->id_size;
    return UPS_OK;
}

/* The parts of a query's scratch, by their offsets. */
typedef struct layout {
    bool arranges;
    size_t queries, order, keys, finalists, finalist_ids;
    size_t rest, end; /* For the sort, then the lists or the scan. */
} layout;

static layout layout_for(const ups_points *set, const ups_quest *quest, array *arrays)
{
    const ups_points_class *class = ups_points_class_of(set);
    const bool copies = set->vectors ? arrays[QUERIES].is_away : arrays[QUERIES].given.bytes > 0;
    const size_t copied = copies ? quest->count : 0;
    layout at = {.arranges = quest->aim != UPS_AIM_DISTANCES && set->tree.height > 1 &&
                             copied >= class->fewest_arranged};
    for (array *it = arrays; it < arrays + QUERIES; it++)
        if (it->is_away)
            it->staged = ups_allot(&at.end, it->given.bytes, 1);
    at.queries = ups_allot(&at.end, copied, set->point_size);
    at.order = ups_allot(&at.end, copied, sizeof(uint32_t));
    at.keys = ups_allot(&at.end, at.arranges ? copied * sizeof(float) : 0, 1);
    const size_t finalists =
        quest->parts > 1 ? ups_round_up(quest->k, UPS_FAN) * quest->count * quest->parts : 0;
    at.finalists = ups_allot(&at.end, finalists, set->real_size);
    at.finalist_ids = ups_allot(&at.end, finalists, sizeof(uint32_t));
    size_t rest = 0;
    if (arrays[OFFSETS].at)
        ups_plan_workspace_size(set->scan, quest->count, &rest);
    if (set->vectors)
        rest = ups_max(rest, ups_vectors_scratch_bytes(set, quest, arrays[IN_RADIUS].at));
    else if (quest->aim == UPS_AIM_NEAREST && class->list_bytes)
        rest = class->list_bytes(set, quest);
    at.rest =
        ups_allot(&at.end, ups_max(rest, at.arranges ? ups_arranging_bytes(set, copied) : 0), 1);
    return at;
}

/* Runs the first of two passes, and makes the quest the second. */
static ups_status hunt_in_parts(ups_points_call *call, ups_quest *quest, const layout *at,
                                char *scratch)
{
    ups_quest heat = *quest;
    heat.count *= heat.parts;
    heat.columns = heat.pitch = ups_round_up(heat.k, UPS_FAN);
    heat.has_wide_ids = false;
    quest->finalists = heat.distances = scratch + at->finalists;
    quest->finalist_ids = heat.ids = scratch + at->finalist_ids;
    quest->finalist_leaves = heat.parts * (uint32_t)heat.pitch / UPS_FAN;
    quest->parts = 1;
    return hunt(call, &heat, UPS_AIM_NEAREST, NULL);
}

/* Queries are copied, in the form that points have, and taken in an order like theirs. */
static ups_status prepare(ups_points_call *call, ups_quest *quest, const array *arrays,
                          const layout *at, char *scratch)
{
    ups_step step = {.scales = quest->scales};
    for (size_t i = CLOUD_OFFSETS; i <= QUERY_OFFSETS; i++) {
        step.in = arrays[i].at;
        step.tree.count = i == CLOUD_OFFSETS ? quest->tree.count : quest->count;
        UPS_TRY(ups_points_step(call, &step, UPS_STEP_CHECK, 0, step.in ? quest->clouds : 0));
    }
    step.in = quest->count_at = step.count_at = arrays[COUNT_AT].at;
    UPS_TRY(ups_points_step(call, &step, UPS_STEP_CHECK_COUNT, 0, step.in ? 1 : 0));
    const ups_span queries = arrays[QUERIES].given;
    if (queries.bytes > 0 && call->set->vectors) { /* Vectors are read as they are. */
        quest->queries = arrays[QUERIES].is_away ? scratch + at->queries : queries.start;
        if (arrays[QUERIES].is_away)
            UPS_TRY(ups_points_class_of(call->set)->send(call, scratch + at->queries, queries.start,
                                                         queries.bytes));
    } else if (queries.bytes > 0) {
        step.in = arrays[QUERIES].at;
        quest->queries = step.tree.points = scratch + at->queries;
        step.tree.ids = (uint32_t *)(scratch + at->order);
        UPS_TRY(ups_points_adopt(call, &step, UPS_STEP_ADOPT, 0, quest->count,
                                 arrays[QUERIES].is_away));
    }
    if (at->arranges) {
        quest->order = step.tree.ids;
        UPS_TRY(ups_arrange(call, &step, 0, (float *)(scratch + at->keys), scratch + at->rest));
    }
    quest->shortlists = quest->order && quest->k <= MOST_SHORTLISTED &&
                        quest->count >= quest->tree.count / MOST_POINTS_PER_QUERY;
    quest->cloud_offsets = arrays[CLOUD_OFFSETS].at;
    quest->query_offsets = arrays[arrays[QUERY_OFFSETS].at ? QUERY_OFFSETS : CLOUD_OFFSETS].at;
    quest->distances = arrays[DISTANCES].at;
    quest->ids = arrays[IDS].at;
    quest->lists = scratch + at->rest;
    return UPS_OK;
}

static ups_status answer_in(ups_points_call *call, ups_quest quest, array *arrays, layout at,
                            char *scratch)
{
    ups_points *set = call->set;
    const ups_points_class *class = ups_points_class_of(set);
    const ups_aim aim = quest.aim;
    for (array *it = arrays; it < arrays + QUERIES; it++) {
        it->at = it->is_away ? scratch + it->staged : it->at;
        if (it->is_away && it->is_read)
            UPS_TRY(class->send(call, it->at, it->given.start, it->given.bytes));
    }
    UPS_TRY(prepare(call, &quest, arrays, &at, scratch));

    if (quest.parts > 1)
        UPS_TRY(hunt_in_parts(call, &quest, &at, scratch));
    if (aim == UPS_AIM_LIST)
        UPS_TRY(hunt_within(
            call, &quest, arrays,
            (ups_workspace){at.end > at.rest ? quest.lists : NULL, at.end - at.rest, NULL}));
    else
        UPS_TRY(hunt(call, &quest, aim, arrays[COUNTS].at));
    quest.finalists = NULL;
    if (arrays[IN_RADIUS].at)
        UPS_TRY(hunt(call, &quest, UPS_AIM_COUNT, arrays[IN_RADIUS].at));

    bool has_waited = false;
    for (const array *it = arrays; it < arrays + QUERIES; it++) {
        if (it->is_away && it->is_written)
            UPS_TRY(ups_download(set->base.device, (void *)it->given.start, it->at, it->given.bytes,
                                 call->stream));
        has_waited |= it->is_away && it->is_written;
    }
    return has_waited ? ups_plan_take_fault(&set->base) : UPS_OK;
}

static ups_status check_scratch(ups_points_call *call, const char *name, ups_workspace given,
                                size_t bytes)
{
    bool is_away;
    if (given.bytes < bytes)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the workspace has %zu bytes, and this query needs %zu; see its "
                        "`workspace_size`",
                        given.bytes, bytes);
    UPS_TRY(ups_check_aligned((ups_span){name, given.memory, bytes}, 16));
    UPS_TRY(ups_points_class_of(call->set)->locate(call, name, given.memory, &is_away));
    return is_away ? ups_fail(UPS_ERROR_ARGUMENT, "`%s` must be on the set's device", name)
                   : UPS_OK;
}

static ups_status answer(ups_points_call *call, const void *given)
{
    const ups_points *set = call->set;
    const request *asked = given;
    ups_quest quest;
    array arrays[ARRAYS];
    UPS_TRY(ups_read_request(call, asked, &quest, arrays));
    const layout at = layout_for(set, &quest, arrays);
    if (asked->query->workspace_size) {
        *asked->query->workspace_size = at.end;
        return UPS_OK;
    }
    ups_workspace room = asked->query->workspace;
    const ups_allocator *lender = room.memory || at.end == 0 ? NULL : room.allocator;
    if (lender) {
        room = (ups_workspace){lender->allocate(lender->context, at.end, call->stream),
                               .bytes = at.end};
        if (!room.memory)
            return ups_fail(UPS_ERROR_MEMORY, "the allocator had no %zu bytes of scratch", at.end);
    }
    char *scratch = room.memory;
    ups_status status =
        scratch ? check_scratch(call, lender ? "allocate()" : "workspace.memory", room, at.end)
                : ups_points_class_of(set)->claim(call, at.end, &scratch);
    if (status == UPS_OK)
        status = answer_in(call, quest, arrays, at, scratch);
    if (lender)
        lender->release(lender->context, scratch, call->stream);
    return status;
}

static ups_status ask(ups_plan points, const char *range, ups_aim aim,
                      const ups_result_block *block, const ups_points_query *query)
{
    if (!block || !query)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s: `%s` is NULL", range, block ? "query" : "block");
    return ups_points_enter(points, range,
                            (ups_points_call){.stream = query->stream, .query = query}, answer,
                            &(request){aim, block, query});
}

ups_status ups_points_nearest(ups_plan points, const ups_result_block *block, const void *queries,
                              size_t count, size_t k, ups_stream stream)
{
    return ask(points, __func__, UPS_AIM_NEAREST, block,
               &(ups_points_query){.queries = queries, .count = count, .k = k, .stream = stream});
}

ups_status ups_points_nearest_with(ups_plan points, const ups_result_block *block,
                                   const ups_points_query *query)
{
    return ask(points, __func__, UPS_AIM_NEAREST, block, query);
}

ups_status ups_points_within(ups_plan points, const ups_result_block *block,
                             const ups_points_query *query)
{
    return ask(points, __func__, UPS_AIM_LIST, block, query);
}

ups_status ups_points_distances(ups_plan points, const ups_result_block *block,
                                const ups_points_query *query)
{
    return ask(points, __func__, UPS_AIM_DISTANCES, block, query);
}
