/*
 * Puts points in the order of a balanced k-d tree, by rounds of one segmented sort. A round sorts
 * each piece along its widest axis, and the next takes 2 to 64 equal parts of it as pieces.
 * Only ranks matter, so outliers and uneven density leave the tree as balanced as ever. The sort is
 * stable, so duplicates stay in the order of their ids; and it puts NaN last, in leaves of its own.
 */
#include "neighbors/points.h"

#include "runtime/numbers.h"

#include <upsweep/sort.h>

typedef struct layout {
    size_t splits, offsets, sort, end;
} layout;

static layout layout_for(const ups_points *set, size_t count)
{
    const size_t pieces = count / (2 * UPS_FAN) + 1;
    size_t sort_bytes = 0;
    ups_plan_workspace_size(set->sort, count + pieces, &sort_bytes);
    layout at = {0};
    at.splits = ups_allot(&at.end, pieces, sizeof(ups_split));
    at.offsets = ups_allot(&at.end, pieces + 1, sizeof(uint32_t));
    at.sort = ups_allot(&at.end, sort_bytes, 1);
    return at;
}

size_t ups_arranging_bytes(const ups_points *set, size_t count)
{
    return layout_for(set, count).end;
}

/*
 * Pieces have 2^level slots. The last rounds shape the leaves, and so split the least. The others
 * split the more the fewer axes there are to get through, and the first takes on one bit left over.
 */
static uint32_t next_level(const ups_points *set, uint32_t level)
{
    const uint32_t dimensions = set->space.dimensions;
    const uint32_t most = dimensions <= 3 ? 5 : dimensions <= 4 ? 3 : 2;
    uint32_t next = UPS_FAN_BITS;
    for (uint32_t bits = 1; next + bits + (bits > 2) < level; bits = bits == 1 ? 2 : most)
        next += bits;
    return next;
}

ups_status ups_arrange(ups_points_call *call, ups_step *step, float *keys, char *scratch)
{
    const size_t count = step->tree.count;
    const layout at = layout_for(call->set, count);
    step->splits = (ups_split *)(scratch + at.splits);
    step->offsets = (uint32_t *)(scratch + at.offsets);
    step->keys = keys;
    for (step->level = 0; (size_t)1 << step->level < count;)
        step->level++;
    const ups_points_class *class = ups_points_class_of(call->set);
    const uint32_t last = class->refine ? UPS_REFINED_LEVEL : UPS_FAN_BITS;
    for (; step->level > last; step->level = next_level(call->set, step->level)) {
        const size_t pieces = ups_divide_up(count, (size_t)1 << step->level);
        UPS_TRY(ups_points_step(call, step, UPS_STEP_CHOOSE, 0, pieces));
        UPS_TRY(ups_points_step(call, step, UPS_STEP_KEY, 0, count));
        const ups_sort_args round = {
            .out = keys,
            .in = keys,
            .count = count,
            .stream = call->stream,
            .values_out = step->tree.ids,
            .values = step->tree.ids,
            .offsets = step->offsets,
            .segments = pieces,
            .workspace = {scratch + at.sort, at.end - at.sort, NULL},
        };
        UPS_TRY(ups_sort_with(call->set->sort, &round));
    }
    step->end = (uint32_t)count;
    return class->refine && count > UPS_FAN ? class->refine(call, step) : UPS_OK;
}
