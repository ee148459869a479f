/*
 * Makes and changes a point set.
 *
 * New points take the next slots, and the count works as a binary counter: when it carries into a
 * bit, the slots that the bit and those below it stand for are arranged together. So the one tree
 * holds a few k-d trees of halving sizes, and a point is arranged about log(n) / 2 times in all.
 */
#include "neighbors/points.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"
#include "vectors/vectors.h"

#include <upsweep/scan.h>
#include <upsweep/sort.h>

enum { FEWEST_ARRANGED = 256, POINTS_PER_LOOSE_REMOVAL = 64 };

ups_status ups_points_step(ups_points_call *call, ups_step *step, ups_step_kind kind, size_t first,
                           size_t end)
{
    step->kind = kind;
    step->first = (uint32_t)first;
    step->end = (uint32_t)end;
    if (first >= end)
        return UPS_OK;
    return (call->set->vectors ? ups_vectors_step : ups_points_class_of(call->set)->step)(call,
                                                                                          step);
}

ups_status ups_points_adopt(ups_points_call *call, ups_step *step, ups_step_kind kind, size_t first,
                            size_t end, bool is_away)
{
    const ups_points *set = call->set;
    if (is_away) {
        char *place = (char *)step->tree.points + first * set->point_size;
        UPS_TRY(
            ups_points_class_of(set)->send(call, place, step->in, (end - first) * set->point_size));
        step->in = place;
    }
    return ups_points_step(call, step, kind, first, end);
}

static ups_step step_on(const ups_points *set)
{
    return (ups_step){.has_wide_ids = set->id_size == 8, .tree = set->tree, .scales = set->scales};
}

/* The top node always has room for one more point, so a level is only ever added by a carry. */
static uint32_t height_for(const ups_points *set, size_t count)
{
    uint32_t height = 1;
    while (count >> UPS_FAN_BITS * (height + 1))
        height++;
    return set->space.is_indexed ? height : 0;
}

static size_t nodes_for(size_t count, uint32_t level)
{
    return ups_divide_up(count, (size_t)UPS_FAN << UPS_FAN_BITS * level);
}

/* Fits the boxes from a slot on, except those of the leaves before slot `laid`. */
static ups_status fit_from(ups_points_call *call, size_t first, size_t laid)
{
    ups_step step = step_on(call->set);
    const size_t count = step.tree.count;
    for (step.level = 1; step.level <= step.tree.height; step.level++)
        UPS_TRY(ups_points_step(call, &step, UPS_STEP_FIT,
                                (step.level == 1 ? laid : first) >> UPS_FAN_BITS * step.level,
                                nodes_for(count, step.level) * UPS_FAN));
    return UPS_OK;
}

/* Fills the leaves, and then fits likewise. */
static ups_status lay_from(ups_points_call *call, size_t first, size_t laid)
{
    ups_step step = step_on(call->set);
    const size_t end = nodes_for(step.tree.count, 0) * UPS_FAN;
    UPS_TRY(ups_points_step(call, &step, UPS_STEP_LAY, laid, end));
    return fit_from(call, first, laid);
}

/* The leaves in question hold the sort's keys meanwhile. */
static ups_status arrange_from(ups_points_call *call, size_t first, char *scratch)
{
    const ups_points *set = call->set;
    const ups_step step = step_on(set);
    float *keys = (float *)((char *)set->tree.leaves + first * set->point_size);
    UPS_TRY(ups_arrange(call, &step, first, keys, scratch));
    return lay_from(call, first, set->refined_level ? set->tree.count / UPS_FAN * UPS_FAN : first);
}

/* Gives a tree its memory, which starts at `points`. */
static ups_status allocate_tree(const ups_points *set, ups_tree *tree, size_t capacity,
                                size_t *bytes)
{
    size_t nodes = 0;
    for (uint32_t level = 1; level <= height_for(set, capacity); level++) {
        tree->first_node[level] = (uint32_t)nodes;
        nodes += nodes_for(capacity, level);
    }
    *bytes = 0;
    ups_allot(bytes, capacity, set->point_size);
    const size_t leaves = ups_allot(bytes, capacity, set->point_size);
    const size_t ids = ups_allot(bytes, capacity, sizeof(uint32_t));
    const size_t boxes = ups_allot(bytes, nodes * UPS_FAN * 2, set->point_size);
    const size_t least = ups_allot(bytes, nodes * UPS_FAN, sizeof(uint32_t));
    UPS_TRY(ups_alloc(set->base.device, &tree->points, *bytes));
    char *memory = tree->points;
    tree->leaves = memory + leaves;
    tree->ids = (uint32_t *)(memory + ids);
    tree->boxes = memory + boxes;
    tree->least = (uint32_t *)(memory + least);
    return UPS_OK;
}

/* What only removals need: their count, and after it each id's slot. A lay fills in the slots. */
static ups_status allocate_slots(ups_points_call *call, size_t capacity)
{
    ups_points *set = call->set;
    ups_device *device = set->base.device;
    const size_t bytes = (set->vectors ? 1 : capacity + 1) * sizeof(uint32_t);
    ups_status status = UPS_OK;
    if (bytes > set->slots_bytes) {
        void *memory;
        UPS_TRY(ups_alloc(device, &memory, bytes));
        status = ups_copy(device, memory, set->tree.removed, set->slots_bytes, call->stream);
        ups_points_class_of(set)->retire(set, set->tree.removed, set->slots_bytes);
        set->tree.removed = memory;
        set->slots_bytes = bytes;
        set->base.scratch_bytes += bytes;
    }
    set->tree.slots = set->tree.removed + 1;
    return status;
}

static ups_status reserve(ups_points_call *call, const void *given)
{
    ups_points *set = call->set;
    const size_t wanted = *(const size_t *)given;
    if (wanted <= set->base.capacity)
        return UPS_OK;
    if (wanted > UPS_MAX_POINTS)
        return ups_fail(UPS_ERROR_ARGUMENT, "%zu ids are over a set's limit of %d", wanted,
                        UPS_MAX_POINTS);
    UPS_TRY(ups_check_count("the set", wanted, set->point_size));
    if (call->is_captured)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "%zu points are over the set's capacity of %zu, and it cannot grow during "
                        "capture; call ups_points_reserve first",
                        wanted, (size_t)set->base.capacity);
    const size_t capacity = ups_round_up(wanted, UPS_FAN);
    if (set->vectors)
        return ups_vectors_reserve(call, capacity);
    if (set->tree.slots)
        UPS_TRY(allocate_slots(call, capacity));

    ups_device *device = set->base.device;
    const ups_tree old = set->tree;
    ups_tree tree = old;
    size_t bytes;
    UPS_TRY(allocate_tree(set, &tree, capacity, &bytes));
    ups_status status =
        ups_copy(device, tree.points, old.points, old.count * set->point_size, call->stream);
    if (status == UPS_OK)
        status = ups_copy(device, tree.ids, old.ids, old.count * sizeof *old.ids, call->stream);
    if (status != UPS_OK) {
        ups_free(device, tree.points);
        return status;
    }
    ups_points_class_of(set)->retire(set, old.points, set->tree_bytes);
    set->tree = tree;
    set->tree_bytes = bytes;
    set->base.scratch_bytes += bytes;
    set->base.capacity = capacity;
    return lay_from(call, 0, 0);
}

typedef struct items {
    const void *start;
    size_t count;
    size_t *first_id;
} items;

ups_status ups_points_check_items(ups_points_call *call, const char *name, const void *start,
                                  size_t count, size_t size, size_t alignment, bool *is_away)
{
    if (count > UPS_MAX_POINTS)
        return ups_fail(UPS_ERROR_ARGUMENT, "`count` is %zu, over the limit of %d", count,
                        UPS_MAX_POINTS);
    UPS_TRY(ups_check_present((ups_span){name, start, count * size}, alignment));
    *is_away = false;
    return count ? ups_points_class_of(call->set)->locate(call, name, start, is_away) : UPS_OK;
}

static ups_status insert(ups_points_call *call, const void *given)
{
    ups_points *set = call->set;
    const items *fresh = given;
    bool is_away;
    UPS_TRY(ups_points_check_items(call, "coordinates", fresh->start, fresh->count, set->point_size,
                                   set->coordinate_size, &is_away));
    const size_t first = set->tree.count;
    const size_t end = first + fresh->count;
    if (end > set->base.capacity) {
        const size_t roomy = ups_min(first + first / 2 + FEWEST_ARRANGED, UPS_MAX_POINTS);
        UPS_TRY(reserve(call, &(size_t){ups_max(end, roomy)}));
    }
    if (set->vectors) {
        UPS_TRY(ups_vectors_insert(call, fresh->start, fresh->count, is_away));
        if (fresh->first_id)
            *fresh->first_id = first;
        return UPS_OK;
    }

    const size_t carried = (size_t)1 << (63 - __builtin_clzll((first ^ end) | 1));
    const size_t arranged = end & ~(2 * carried - 1);
    const bool arranges = set->space.is_indexed && carried >= FEWEST_ARRANGED;
    char *scratch = NULL;
    if (arranges)
        UPS_TRY(ups_points_class_of(set)->claim(call, ups_arranging_bytes(set, end - arranged),
                                                &scratch));

    ups_step step = step_on(set);
    step.in = fresh->start;
    step.tree.count = (uint32_t)end;
    step.tree.height = height_for(set, end);
    const bool appends = fresh->count == 1 && first % UPS_FAN != 0 && !arranges;
    UPS_TRY(ups_points_adopt(call, &step, appends ? UPS_STEP_APPEND : UPS_STEP_ADOPT, first, end,
                             is_away));
    set->tree = step.tree;
    if (fresh->first_id)
        *fresh->first_id = first;
    if (arranges)
        return arrange_from(call, arranged, scratch);
    return appends || first == end ? UPS_OK : lay_from(call, first, first);
}

/*
 * Removed points stay in their leaves as NaN, until they are so many that searches would slow.
 * Boxes shrink much sooner, or a query in an emptied region would visit every leaf there.
 */
static ups_status remove_points(ups_points_call *call, const void *given)
{
    ups_points *set = call->set;
    const ups_id_call *ids = given;
    if (ids->count == 0)
        return UPS_OK;
    const size_t count = set->tree.count;
    const size_t left = count - ups_min(set->removals + ids->count, count);
    const bool arranges = set->space.is_indexed && count >= FEWEST_ARRANGED &&
                          set->fresh_removals + ids->count > ups_max(left, count / 16);
    ups_step step = step_on(set);
    char *scratch;
    UPS_TRY(ups_points_look_up(call, ids, &step, arranges ? ups_arranging_bytes(set, count) : 0,
                               &scratch));

    const bool is_first = !set->tree.slots;
    UPS_TRY(allocate_slots(call, set->base.capacity));
    step.tree = set->tree;
    if (is_first) {
        UPS_TRY(ups_points_step(call, &step, UPS_STEP_RESET, 0, 1));
        UPS_TRY(ups_points_step(call, &step, UPS_STEP_LAY, 0, set->vectors ? 0 : count));
    }
    set->removals += ids->count;
    set->fresh_removals += ids->count;
    set->loose_removals += ids->count;
    UPS_TRY(ups_points_step(call, &step, UPS_STEP_REMOVE, 0, ids->count));
    if (!arranges && set->loose_removals < count / POINTS_PER_LOOSE_REMOVAL + FEWEST_ARRANGED)
        return UPS_OK;
    set->loose_removals = 0;
    if (!arranges)
        return fit_from(call, 0, 0);
    set->fresh_removals = 0;
    return arrange_from(call, 0, scratch);
}

static ups_status clear(ups_points_call *call, const void *given)
{
    (void)given;
    ups_points *set = call->set;
    set->tree.count = set->tree.height = 0;
    set->tree.slots = NULL;
    set->removals = set->fresh_removals = set->loose_removals = 0;
    return UPS_OK;
}

static ups_status count_points(ups_points_call *call, const void *given)
{
    const ups_tree *tree = &call->set->tree;
    size_t *ids = ((size_t *const *)given)[0];
    size_t *present = ((size_t *const *)given)[1];
    uint32_t removed = 0;
    if (present && tree->slots)
        UPS_TRY(ups_download(call->set->base.device, &removed, tree->removed, sizeof removed,
                             call->stream));
    if (ids)
        *ids = tree->count;
    if (present)
        *present = tree->count - removed;
    return UPS_OK;
}

static ups_status make_children(ups_points *set)
{
    ups_device *device = set->base.device;
    const ups_scan_desc scan = {.type = UPS_I64, .exclusive = true, .capacity = 1};
    const ups_sort_desc sort = {.type = UPS_F32,
                                .value_bytes = sizeof(uint32_t),
                                .of = UPS_SORT_SEGMENTS,
                                .offset_type = UPS_U32,
                                .capacity = 1};
    UPS_TRY(ups_plan_scan(&set->scan, device, &scan));
    UPS_TRY(ups_plan_adopt(&set->base, set->scan));
    if (!set->space.is_indexed)
        return UPS_OK;
    UPS_TRY(ups_plan_sort(&set->sort, device, &sort));
    return ups_plan_adopt(&set->base, set->sort);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_points *set = (ups_points *)base;
    const ups_points_desc *desc = given;
    const ups_type id_type = desc->id_type ? desc->id_type : UPS_I32;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    if (desc->type != UPS_U8 && (desc->type < UPS_F16 || desc->type > UPS_F64))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "a point set's `type` must be f32 or f64, or for vectors f16, bf16 or u8");
    if (id_type < UPS_I32 || id_type > UPS_U64)
        return ups_fail(UPS_ERROR_ARGUMENT, "`id_type` must be a 32- or 64-bit integer");
    base->out_type = base->accumulator = desc->type == UPS_F64 ? UPS_F64 : UPS_F32;
    set->real_size = ups_type_size(base->out_type);
    set->coordinate_size = ups_type_size(desc->type);
    set->id_size = ups_type_size(id_type);
    UPS_TRY(ups_points_resolve_metric(set, desc));
    UPS_TRY(ups_vectors_init(set, desc));
    base->item_size = set->point_size = set->space.dimensions * set->coordinate_size;
    const char *method = set->space.is_indexed ? "indexed" : "by brute force";
    ups_plan_summarize(base, " in %u x %s, %s; %s", set->space.dimensions,
                       ups_type_name(desc->type),
                       set->vectors && set->vectors->method ? set->vectors->method : method,
                       base->device->code_path);

    const ups_code code = {.source = desc->source, .transform = desc->distance};
    ups_program program = {.code = &code};
    ups_text_print(&program.definitions, "#define UPS_REAL_T %s\n",
                   desc->type == UPS_F64 ? "double" : "float");
    ups_program_define(&program, "UPS_DIMENSIONS", set->space.dimensions);
    const ups_status status = ups_points_class_of(set)->init(set, &program);
    ups_text_free(&program.definitions);
    UPS_TRY(status);
    UPS_TRY(make_children(set));
    return reserve(&(ups_points_call){.set = set}, &desc->capacity);
}

void ups_points_release(ups_points *set)
{
    ups_free(set->base.device, set->tree.points);
    ups_free(set->base.device, set->tree.removed);
    ups_vectors_release(set);
}

ups_status ups_plan_points(ups_plan *points, ups_device *device, const ups_points_desc *desc)
{
    return ups_enter_planning(points, device, UPS_CLASS_FOR(device, ups_points), __func__, init,
                              desc);
}

/* The innermost search whose `progress` this thread is in. A call on its set would never enter. */
static _Thread_local const ups_points *reporting;

ups_status ups_points_report(const ups_points_call *call, size_t done)
{
    const ups_points *outer = reporting;
    reporting = call->set;
    const ups_status status = call->query->progress(call->query->context, done);
    reporting = outer;
    return status;
}

ups_status ups_points_enter(ups_plan points, const char *range, ups_points_call call,
                            ups_points_body *body, const void *given)
{
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, points, "points"));
    call.set = (ups_points *)found;
    ups_trace_begin(range);
    const ups_status status =
        call.set == reporting
            ? ups_fail(UPS_ERROR_ARGUMENT, "`progress` must not use the set that is being searched")
            : ups_points_class_of(call.set)->enter(&call, body, given);
    ups_trace_end();
    ups_plan_release(found);
    return status;
}

static ups_points_call change_on(ups_stream stream)
{
    return (ups_points_call){.stream = stream, .changes_set = true};
}

ups_status ups_points_reserve(ups_plan points, size_t capacity, ups_stream stream)
{
    return ups_points_enter(points, __func__, change_on(stream), reserve, &capacity);
}

ups_status ups_points_insert(ups_plan points, const void *coordinates, size_t count,
                             size_t *first_id, ups_stream stream)
{
    return ups_points_enter(points, __func__, change_on(stream), insert,
                            &(items){coordinates, count, first_id});
}

ups_status ups_points_remove(ups_plan points, const void *ids, size_t count, ups_stream stream)
{
    return ups_points_enter(points, __func__, change_on(stream), remove_points,
                            &(ups_id_call){.ids = ids, .count = count});
}

ups_status ups_points_remove_with(ups_plan points, bool *was_present, const void *ids, size_t count,
                                  ups_stream stream)
{
    return ups_points_enter(points, __func__, change_on(stream), remove_points,
                            &(ups_id_call){.ids = ids, .count = count, .present = was_present});
}

ups_status ups_points_clear(ups_plan points)
{
    const ups_points_call call = {.changes_set = true, .stays_on_host = true};
    return ups_points_enter(points, __func__, call, clear, NULL);
}

ups_status ups_points_size(ups_plan points, size_t *ids, size_t *present, ups_stream stream)
{
    const ups_points_call call = {.stream = stream, .stays_on_host = !present};
    return ups_points_enter(points, __func__, call, count_points, (size_t *[]){ids, present});
}
