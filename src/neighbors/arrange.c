/*
 * Puts points in the order of a balanced k-d tree, by rounds of one segmented sort. A round sorts
 * each piece along its widest axis, and the next takes equal parts of it as pieces.
 * Only ranks matter, so outliers and uneven density leave the tree as balanced as ever. The sort is
 * stable, so duplicates stay in the order of their ids; and it puts NaN last, in leaves of its own.
 */
#include "neighbors/points.h"

#include "runtime/numbers.h"

#include <upsweep/sort.h>

enum { QUICKLY_REFINED = 11 }; /* A level that takes less time than a round does. */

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

/* The rounds from a level down to another, if each cuts an axis about as finely as leaves do. */
static uint32_t rounds_for(const ups_points *set, uint32_t top, uint32_t from, uint32_t to)
{
    const size_t most = ups_max((top - UPS_FAN_BITS) / set->space.dimensions + 1, 2);
    return from > to ? (uint32_t)ups_divide_up(from - to, most) : 0;
}

/* The level at which rounds end. Where processors would idle, the back end refines smaller pieces.
 */
static uint32_t last_level(const ups_points *set, size_t count, uint32_t top)
{
    uint32_t level = set->refined_level;
    if (level == 0 || top <= QUICKLY_REFINED + 1)
        return (uint32_t)ups_max(level, UPS_FAN_BITS);
    const size_t rounds = ups_max(rounds_for(set, top, top, level), 1);
    while (level > QUICKLY_REFINED && count >> (level - 1) < (size_t)set->base.device->processors &&
           rounds_for(set, top, top, level - 1) <= rounds)
        level--;
    return level;
}

ups_status ups_arrange(ups_points_call *call, const ups_step *whole, size_t first, float *keys,
                       char *scratch)
{
    const ups_points *set = call->set;
    const size_t count = whole->tree.count - first;
    const layout at = layout_for(set, count);
    ups_step step = *whole;
    step.tree.ids += first;
    step.tree.count = (uint32_t)count;
    step.splits = (ups_split *)(scratch + at.splits);
    step.offsets = (uint32_t *)(scratch + at.offsets);
    step.keys = keys;
    uint32_t top = 0;
    while ((size_t)1 << top < count)
        top++;
    const uint32_t last = last_level(set, count, top);
    for (step.level = top; step.level > last;) {
        const size_t pieces = ups_divide_up(count, (size_t)1 << step.level);
        UPS_TRY(ups_points_step(call, &step, UPS_STEP_CHOOSE, 0, pieces));
        UPS_TRY(ups_points_step(call, &step, UPS_STEP_KEY, 0, count));
        const ups_sort_args round = {
            .out = keys,
            .in = keys,
            .count = count,
            .stream = call->stream,
            .values_out = step.tree.ids,
            .values = step.tree.ids,
            .offsets = step.offsets,
            .segments = pieces,
            .workspace = {scratch + at.sort, at.end - at.sort, NULL},
        };
        UPS_TRY(ups_sort_with(set->sort, &round));
        if (set->refined_level)
            step.level -=
                (uint32_t)ups_divide_up(step.level - last, rounds_for(set, top, step.level, last));
        else
            step.level = next_level(set, step.level);
    }
    step.tree = whole->tree;
    step.first = (uint32_t)first;
    step.end = step.tree.count;
    return set->refined_level && count > 0 ? ups_points_class_of(set)->refine(call, &step) : UPS_OK;
}
