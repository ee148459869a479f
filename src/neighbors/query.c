/* Checks a query, brings its arrays to the device and back, and runs its searches. */
#include "neighbors/points.h"

#include "runtime/checks.h"
#include "runtime/numbers.h"
#include "vectors/vectors.h"

#include <upsweep/scan.h>

/* A shortlist overflows if there are more points for each query, or neighbours, than this. */
enum { MOST_POINTS_PER_QUERY = 8, MOST_SHORTLISTED = 128 };
enum { SMALLEST_PART = 8 }; /* Points in a part, for each place in its row. */

enum {
    DISTANCES,
    IDS,
    COUNTS,
    IN_RADIUS,
    OFFSETS,
    TOTAL,
    CLOUD_OFFSETS,
    QUERY_OFFSETS,
    QUERIES,
    ARRAYS
};

typedef struct array {
    ups_span given;
    bool is_read, is_written;
    bool is_away;
    size_t staged; /* Its place in the scratch, if it is away. */
    void *at;      /* On the device. */
} array;

typedef struct request {
    ups_aim aim; /* A list stands for any search within a radius. */
    const ups_result_block *block;
    const ups_query *query;
} request;

/* An argument that this call would ignore is a mistake. */
static ups_status check_uses(const ups_points *set, const request *asked)
{
    const ups_result_block *block = asked->block;
    const ups_query *query = asked->query;
    const bool is_nearest = asked->aim == UPS_AIM_NEAREST;
    const bool is_within = asked->aim == UPS_AIM_LIST;
    const bool searches = is_nearest || is_within;
    const bool lists = is_within && (block->distances || block->ids);
    const struct {
        const char *name;
        bool given, used, needed;
    } uses[] = {
        {"distances", block->distances, true, !searches || (lists && !query->unordered)},
        {"ids", block->ids, searches, false},
        {"counts", block->counts, searches && !query->counted, false},
        {"pitch", block->pitch, !is_within, false},
        {"in_radius", block->in_radius, is_nearest && query->radius, false},
        {"total", block->total, is_within && !query->counted, false},
        {"offsets", block->offsets, is_within, lists || block->total},
        {"room", block->room, is_within, false},
        {"queries", query->queries, !query->of_self, false},
        {"k", query->k, is_nearest, false},
        {"radius", query->radius, searches, is_within},
        {"excludes_self", query->excludes_self, searches && query->of_self, false},
        {"unordered", query->unordered, is_within, false},
        {"counted", query->counted, is_within, false},
        {"cloud_offsets", query->cloud_offsets, searches, query->clouds || query->query_offsets},
        {"query_offsets", query->query_offsets, !query->of_self,
         query->cloud_offsets && !query->of_self},
    };
    for (size_t i = 0; i < UPS_COUNT_OF(uses); i++)
        if (uses[i].given ? !uses[i].used : uses[i].needed)
            return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is %s this query", uses[i].name,
                            uses[i].given ? "not for" : "needed for");
    const bool is_signed = set->vectors && set->vectors->form.likeness == UPS_BY_PRODUCT;
    if (query->radius && !(*query->radius >= (is_signed ? -INFINITY : 0)))
        return ups_fail(UPS_ERROR_ARGUMENT, "`radius` is %g; it must be %s", *query->radius,
                        is_signed ? "a number" : "0 or more");
    if (ups_max(query->count, ups_max(query->k, query->clouds)) > UPS_MAX_POINTS)
        return ups_fail(UPS_ERROR_ARGUMENT, "`count`, `k` and `clouds` are at most %d",
                        UPS_MAX_POINTS);
    UPS_TRY(ups_check_reserved("block", block->reserved));
    return ups_check_reserved("query", query->reserved);
}

/*
 * A ball that is expected to hold k + 3 sqrt(k) points seldom has fewer than k. For a large k the
 * cloud's unevenness matters more than chance.
 */
static float margin_for(const ups_space *space, uint32_t k)
{
    const bool is_squared = !space->is_sum && space->terms[0].kind <= UPS_TERM_SQUARED;
    return powf(fmaxf(1 + 3 / sqrtf((float)k), 1.2F),
                (is_squared ? 2.0F : 1.0F) / (float)ups_min(space->dimensions, 6));
}

/* Enough to keep the device busy, while merging what they find takes no longer than one of them. */
static uint32_t parts_for(const ups_points *set, const ups_quest *quest)
{
    const size_t hunters =
        (size_t)set->base.device->processors * ups_points_class_of(set)->hunters_per_processor;
    const size_t most = quest->limit / ups_round_up(quest->k, UPS_FAN) / SMALLEST_PART;
    const size_t balanced = (size_t)sqrt((double)(most * set->point_size));
    return (uint32_t)ups_max(ups_min(hunters / quest->count, ups_min(most, balanced)), 1);
}

static ups_status draw_up(ups_quest *quest, const ups_points *set, const request *asked)
{
    const ups_query *query = asked->query;
    const ups_result_block *block = asked->block;
    const size_t limit = ups_min(query->limit ? *query->limit : SIZE_MAX, set->tree.count);
    const size_t columns = asked->aim == UPS_AIM_DISTANCES ? limit : query->k;
    *quest = (ups_quest){
        .aim = asked->aim,
        .count = (uint32_t)query->count,
        .queries = set->tree.points,
        .order = query->of_self && set->space.is_indexed ? set->tree.ids : NULL,
        .k = (uint32_t)ups_min(query->k, limit),
        .limit = (uint32_t)limit,
        .reach = ups_points_reach(set, query->radius ? *query->radius : INFINITY),
        .margin = INFINITY,
        .excludes_self = query->excludes_self,
        .skips_root = !set->space.is_rooted,
        .is_unordered = query->unordered,
        .has_wide_ids = set->id_size == sizeof(uint64_t),
        .clouds = (uint32_t)query->clouds,
        .parts = 1,
        .columns = columns,
        .pitch = block->pitch ? block->pitch : columns,
        .room = block->room,
        .tree = set->tree,
        .scales = set->scales,
    };
    /* Without an index there is no guessing: a second search costs more than a bound saves. */
    if (quest->count > 1 && quest->k > 0 && set->space.is_indexed)
        quest->margin = margin_for(&set->space, quest->k);
    if (quest->count > 0 && quest->k > 0 && !set->space.is_indexed && !set->vectors)
        quest->parts = parts_for(set, quest);
    if (query->of_self && query->count != set->tree.count)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "`count` is %zu, and the set has %u ids to match with themselves",
                        query->count, set->tree.count);
    if (quest->pitch < columns)
        return ups_fail(UPS_ERROR_ARGUMENT, "`pitch` is %zu items, and a row has %zu", block->pitch,
                        columns);
    UPS_TRY(ups_check_count("`pitch`", quest->pitch, sizeof(uint64_t)));
    UPS_TRY(ups_check_count("the result", quest->count, quest->pitch * set->real_size));
    UPS_TRY(ups_check_count("`room`", quest->room, set->real_size));
    return query->weights ? ups_points_weigh(set, &quest->scales, query->weights) : UPS_OK;
}

static ups_status find_arrays(ups_points_call *call, array *arrays, const ups_quest *quest,
                              const request *asked)
{
    const ups_points *set = call->set;
    const ups_query *query = asked->query;
    const ups_result_block *block = asked->block;
    const size_t count = quest->count;
    const size_t in_rows = count ? (count - 1) * quest->pitch + quest->columns : 0;
    const size_t items = asked->aim == UPS_AIM_LIST ? quest->room : in_rows;
    const bool has_gaps = quest->pitch > quest->columns; /* Which must come back as they were. */
    const size_t wide = sizeof(int64_t);
    const struct {
        const char *name;
        const void *start;
        size_t count, size;
        bool is_read, is_written;
    } all[] = {
        [DISTANCES] = {"distances", block->distances, items, set->real_size, has_gaps, true},
        [IDS] = {"ids", block->ids, items, set->id_size, has_gaps, true},
        [COUNTS] = {"counts", block->counts, count, wide, false, true},
        [IN_RADIUS] = {"in_radius", block->in_radius, count, wide, false, true},
        [OFFSETS] = {"offsets", block->offsets, count + 1, wide, query->counted, !query->counted},
        [TOTAL] = {"total", block->total, 1, wide, false, true},
        [CLOUD_OFFSETS] = {"cloud_offsets", query->cloud_offsets, query->clouds + 1, wide, true,
                           false},
        [QUERY_OFFSETS] = {"query_offsets", query->query_offsets, query->clouds + 1, wide, true,
                           false},
        [QUERIES] = {"queries", query->queries, query->of_self ? 0 : count * set->space.dimensions,
                     set->coordinate_size, true, false},
    };
    for (size_t i = 0; i < ARRAYS; i++) {
        array *it = &arrays[i];
        const size_t bytes = all[i].start || i == QUERIES ? all[i].count * all[i].size : 0;
        *it = (array){{all[i].name, all[i].start, bytes},
                      all[i].is_read,
                      all[i].is_written,
                      .at = (void *)all[i].start};
        if (bytes == 0)
            continue;
        UPS_TRY(ups_check_present(it->given, all[i].size));
        for (size_t j = 0; j < i; j++)
            if (arrays[j].is_written || it->is_written)
                UPS_TRY(ups_check_apart(arrays[j].given, it->given));
        UPS_TRY(ups_points_class_of(set)->locate(call, all[i].name, all[i].start, &it->is_away));
    }
    return UPS_OK;
}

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
        UPS_TRY(ups_arrange(call, &step, (float *)(scratch + at->keys), scratch + at->rest));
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

static ups_status answer(ups_points_call *call, const void *given)
{
    ups_points *set = call->set;
    const ups_points_class *class = ups_points_class_of(set);
    const request *asked = given;
    ups_quest quest;
    array arrays[ARRAYS];
    UPS_TRY(check_uses(set, asked));
    UPS_TRY(draw_up(&quest, set, asked));
    UPS_TRY(find_arrays(call, arrays, &quest, asked));
    const layout at = layout_for(set, &quest, arrays);
    char *scratch;
    UPS_TRY(class->claim(call, at.end, &scratch));
    for (array *it = arrays; it < arrays + QUERIES; it++) {
        it->at = it->is_away ? scratch + it->staged : it->at;
        if (it->is_away && it->is_read)
            UPS_TRY(class->send(call, it->at, it->given.start, it->given.bytes));
    }
    UPS_TRY(prepare(call, &quest, arrays, &at, scratch));

    if (quest.parts > 1)
        UPS_TRY(hunt_in_parts(call, &quest, &at, scratch));
    if (asked->aim == UPS_AIM_LIST)
        UPS_TRY(hunt_within(
            call, &quest, arrays,
            (ups_workspace){at.end > at.rest ? quest.lists : NULL, at.end - at.rest, NULL}));
    else
        UPS_TRY(hunt(call, &quest, asked->aim, arrays[COUNTS].at));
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

static ups_status ask(ups_plan points, const char *range, ups_aim aim,
                      const ups_result_block *block, const ups_query *query)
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
               &(ups_query){.queries = queries, .count = count, .k = k, .stream = stream});
}

ups_status ups_points_nearest_with(ups_plan points, const ups_result_block *block,
                                   const ups_query *query)
{
    return ask(points, __func__, UPS_AIM_NEAREST, block, query);
}

ups_status ups_points_within(ups_plan points, const ups_result_block *block, const ups_query *query)
{
    return ask(points, __func__, UPS_AIM_LIST, block, query);
}

ups_status ups_points_distances(ups_plan points, const ups_result_block *block,
                                const ups_query *query)
{
    return ask(points, __func__, UPS_AIM_DISTANCES, block, query);
}
