/* Checks a query, finds its arrays, and draws up its quest. */
#include "neighbors/request.h"

#include "runtime/numbers.h"
#include "vectors/vectors.h"

enum { SMALLEST_PART = 8 }; /* Points in a part, for each place in its row. */

/* An argument that this call would ignore is a mistake. */
static ups_status check_uses(const ups_points *set, const request *asked)
{
    const ups_result_block *block = asked->block;
    const ups_points_query *query = asked->query;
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
        {"count_at", query->count_at, !query->of_self, false},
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
    UPS_TRY(ups_check_workspace(&query->workspace, NULL, 0));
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
    const ups_points_query *query = asked->query;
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
    const ups_points_query *query = asked->query;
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
        [COUNT_AT] = {"count_at", query->count_at, 1, wide, true, false},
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
        UPS_TRY(ups_check_workspace(&query->workspace, &it->given, 1));
        for (size_t j = 0; j < i; j++)
            if (arrays[j].is_written || it->is_written)
                UPS_TRY(ups_check_apart(arrays[j].given, it->given));
        UPS_TRY(ups_points_class_of(set)->locate(call, all[i].name, all[i].start, &it->is_away));
    }
    return UPS_OK;
}

ups_status ups_read_request(ups_points_call *call, const request *asked, ups_quest *quest,
                            array *arrays)
{
    UPS_TRY(check_uses(call->set, asked));
    UPS_TRY(draw_up(quest, call->set, asked));
    return find_arrays(call, arrays, quest, asked);
}
