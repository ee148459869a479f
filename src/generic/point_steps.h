/*
 * The steps that keep a point set, each for one item. Besides what metric.h needs, the includer
 * provides UPS_MATH, which names a function of <math.h> for ups_real, and atomic ups_swap_word and
 * ups_increment_word.
 */
#ifndef UPS_GENERIC_POINT_STEPS_H
#define UPS_GENERIC_POINT_STEPS_H

#include "generic/fault.h"
#include "generic/metric.h"

#define UPS_SAMPLES 16

UPS_INLINE ups_real *ups_point(const ups_space *space, const ups_tree *tree, uint32_t id)
{
    return (ups_real *)tree->points + (size_t)id * space->dimensions;
}

/* The first coordinate in a slot. The others follow UPS_FAN apart, as in a box. */
UPS_INLINE ups_real *ups_slot(const ups_space *space, const ups_tree *tree, uint32_t slot)
{
    return (ups_real *)tree->leaves + (size_t)(slot - slot % UPS_FAN) * space->dimensions +
           slot % UPS_FAN;
}

/* Boxes are numbered through all levels. */
UPS_INLINE uint32_t ups_first_box(const ups_tree *tree, uint32_t level)
{
    return tree->first_node[level] * UPS_FAN;
}

UPS_INLINE ups_real *ups_box(const ups_space *space, const ups_tree *tree, uint32_t box)
{
    return (ups_real *)tree->boxes + (size_t)(box - box % UPS_FAN) * 2 * space->dimensions +
           box % UPS_FAN;
}

/* Gives a quaternion the length 1 and, since its opposite is the same rotation, a set sign. */
UPS_INLINE void ups_normalize(ups_real *q)
{
    double largest = 0;
    for (int c = 0; c < 4; c++)
        largest = fabs((double)q[c]) > largest ? fabs((double)q[c]) : largest;
    double sum = 0;
    for (int c = 0; c < 4; c++)
        sum += (q[c] / largest) * (q[c] / largest);
    const double length = q[0] < 0 ? -sqrt(sum) : sqrt(sum);
    for (int c = 0; c < 4; c++)
        q[c] = (ups_real)(q[c] / largest / length);
}

/* Takes in a point or a query, in the form that the metric expects. `in` may be the point. */
UPS_INLINE void ups_adopt(const ups_space *space, const ups_step *step, uint32_t id)
{
    const ups_real *in =
        (const ups_real *)step->in + (size_t)(id - step->first) * space->dimensions;
    ups_real *point = ups_point(space, &step->tree, id);
    for (uint32_t c = 0; c < space->dimensions; c++) {
        ups_real x = in[c];
        if (ups_is_periodic(space, c) && 2 * UPS_MATH(fabs)(x) > ups_period(&step->scales, c))
            x = UPS_MATH(remainder)(x, ups_period(&step->scales, c)); /* This is exact. */
        point[c] = x + 0; /* Without -0, no measure has its sign bit set. */
    }
    for (uint32_t t = 0; t < space->term_count; t++)
        if (space->terms[t].kind == UPS_TERM_ROTATION)
            ups_normalize(point + space->terms[t].first);
    bool is_finite = !step->count_at || id < *step->count_at;
    for (uint32_t c = 0; c < space->dimensions; c++)
        is_finite &= isfinite(point[c]) != 0;
    for (uint32_t c = 0; !is_finite && c < space->dimensions; c++)
        point[c] = NAN;
    step->tree.ids[id] = id;
}

/* Copies the point that has this slot into its leaf. */
UPS_INLINE void ups_lay(const ups_space *space, const ups_tree *tree, uint32_t slot)
{
    const bool is_used = slot < tree->count;
    const uint32_t id = is_used ? tree->ids[slot] : UPS_NO_ID;
    for (uint32_t c = 0; c < space->dimensions; c++)
        ups_slot(space, tree, slot)[c * UPS_FAN] = is_used ? ups_point(space, tree, id)[c] : NAN;
    if (!is_used)
        tree->ids[slot] = id;
    else if (tree->slots)
        tree->slots[id] = slot;
}

/* Inserts one point into a leaf that has others, so that its boxes only need to widen. */
UPS_INLINE void ups_append(const ups_space *space, const ups_step *step, uint32_t id)
{
    const ups_tree *tree = &step->tree;
    ups_adopt(space, step, id);
    ups_lay(space, tree, id);
    for (uint32_t level = 1; level <= tree->height; level++) {
        ups_real *low =
            ups_box(space, tree, ups_first_box(tree, level) + (id >> UPS_FAN_BITS * level));
        ups_real *high = low + space->dimensions * UPS_FAN;
        for (uint32_t c = 0; c < space->dimensions; c++) {
            const ups_real x = ups_point(space, tree, id)[c];
            low[c * UPS_FAN] = x < low[c * UPS_FAN] ? x : low[c * UPS_FAN];
            high[c * UPS_FAN] = x > high[c * UPS_FAN] ? x : high[c * UPS_FAN];
        }
    }
}

/* Fits a box to what it holds. One past the last slot is empty. */
UPS_INLINE void ups_fit(const ups_space *space, const ups_tree *tree, uint32_t level,
                        uint32_t index)
{
    const bool of_leaf = level == 1;
    const bool is_used = (uint64_t)index << UPS_FAN_BITS * level < tree->count;
    const uint32_t first = (is_used ? index * UPS_FAN : 0) + ups_first_box(tree, level - 1);
    const ups_real *lows = (const ups_real *)__builtin_assume_aligned(
        of_leaf ? ups_slot(space, tree, first) : ups_box(space, tree, first), 16);
    const ups_real *highs = (const ups_real *)__builtin_assume_aligned(
        lows + (of_leaf ? 0 : space->dimensions * UPS_FAN), 16);
    const uint32_t *ids =
        (const uint32_t *)__builtin_assume_aligned((of_leaf ? tree->ids : tree->least) + first, 16);

    const uint32_t box = ups_first_box(tree, level) + index;
    for (uint32_t c = 0; c < space->dimensions; c++) {
        ups_real low = INFINITY;
        ups_real high = -INFINITY;
        if (is_used) {
            UPS_UNROLLED
            for (size_t i = 0, row = (size_t)c * UPS_FAN; i < UPS_FAN; i++) {
                low = lows[row + i] < low ? lows[row + i] : low;
                high = highs[row + i] > high ? highs[row + i] : high;
            }
        }
        ups_box(space, tree, box)[c * UPS_FAN] = low;
        ups_box(space, tree, box)[(space->dimensions + c) * UPS_FAN] = high;
    }
    uint32_t least = UPS_NO_ID;
    UPS_UNROLLED
    for (uint32_t i = 0; is_used && i < UPS_FAN; i++)
        least = ids[i] < least ? ids[i] : least;
    tree->least[box] = least;
}

/* What a step along a coordinate adds to the distance. */
UPS_INLINE ups_real ups_steepness(const ups_space *space, const ups_scales *scales, uint32_t c)
{
    uint32_t t = 0;
    while (t + 1 < space->term_count && c >= space->terms[t].end)
        t++;
    return scales->UPS_REALS[t] * (space->terms[t].kind == UPS_TERM_ROTATION ? 2 : 1);
}

/*
 * Chooses the axis along which a piece is widest, going by a sample less its extremes, so that an
 * outlier has no say. A piece that has no width but for those is split by them. The origin is the
 * sample nearest to 0, since from a no-data value such as -3.4e38 all other points look alike.
 */
UPS_INLINE void ups_choose(const ups_space *space, const ups_step *step, uint32_t piece)
{
    const ups_tree *tree = &step->tree;
    const uint64_t whole = (uint64_t)1 << step->level;
    const uint32_t first = (uint32_t)(piece * whole);
    const uint32_t length = tree->count - first < whole ? tree->count - first : (uint32_t)whole;
    const ups_real *samples[UPS_SAMPLES];
    UPS_UNROLLED
    for (uint32_t i = 0; i < UPS_SAMPLES; i++) {
        const uint64_t golden = (uint32_t)(i * 0x9e3779b9U); /* No grid has this stride. */
        samples[i] = ups_point(space, tree, tree->ids[first + (golden * length >> 32)]);
    }

    ups_split split = {0, 0};
    ups_real widest = -1;
    for (uint32_t c = 0; c < space->dimensions; c++) {
        ups_real lowest = INFINITY, low = INFINITY;
        ups_real highest = -INFINITY, high = -INFINITY;
        ups_real origin = INFINITY;
        UPS_UNROLLED
        for (uint32_t i = 0; i < UPS_SAMPLES; i++) {
            const ups_real x = samples[i][c];
            origin = UPS_MATH(fabs)(x) < UPS_MATH(fabs)(origin) ? x : origin;
            const ups_real above = lowest > x ? lowest : x;
            const ups_real below = highest < x ? highest : x;
            low = above < low ? above : low;
            high = below > high ? below : high;
            lowest = x < lowest ? x : lowest;
            highest = x > highest ? x : highest;
        }
        const bool has_core = high > low;
        const ups_real width = (has_core ? high - low : (highest - lowest) * (ups_real)0x1p-20) *
                               ups_steepness(space, &step->scales, c);
        if (width > widest) {
            widest = width;
            split.origin = origin;
            split.axis = c;
        }
    }
    step->splits[piece] = split;
    step->offsets[piece + 1] = first + length;
    if (piece == 0)
        step->offsets[0] = 0;
}

/* A double's top word sorts as a float does, and keeps its whole range. */
UPS_INLINE float ups_top_word(ups_real number)
{
    const union {
        ups_real number;
        float words[sizeof(ups_real) / sizeof(float)];
    } it = {number};
    return it.words[sizeof it / sizeof(float) - 1];
}

/* From an origin within the piece, 32 bits tell even UTM coordinates apart. */
UPS_INLINE void ups_key(const ups_space *space, const ups_step *step, uint32_t slot)
{
    const ups_split *split = &step->splits[slot >> step->level];
    const ups_real *point = ups_point(space, &step->tree, step->tree.ids[slot]);
    step->keys[slot] = ups_top_word(point[split->axis] - (ups_real)split->origin);
}

/* A removed point starts with a NaN whose top word is all ones, so it is counted only once. */
UPS_INLINE ups_fault ups_remove(const ups_space *space, const ups_step *step, uint32_t i)
{
    const ups_tree *tree = &step->tree;
    const uint64_t id =
        step->has_wide_ids ? ((const uint64_t *)step->in)[i] : ((const uint32_t *)step->in)[i];
    if (id >= tree->count)
        return UPS_FAULT_INDEX;
    ups_real *point = ups_point(space, tree, (uint32_t)id);
    if (ups_swap_word((uint32_t *)(point + 1) - 1, UINT32_MAX) == UINT32_MAX)
        return UPS_FAULT_NONE;
    ups_increment_word(tree->removed);
    for (uint32_t c = 1; c < space->dimensions; c++)
        point[c] = NAN;
    for (uint32_t c = 0; c < space->dimensions; c++)
        ups_slot(space, tree, tree->slots[id])[c * UPS_FAN] = NAN;
    return UPS_FAULT_NONE;
}

UPS_INLINE ups_fault ups_read(const ups_space *space, const ups_step *step, uint32_t i)
{
    const uint64_t id =
        step->has_wide_ids ? ((const uint64_t *)step->in)[i] : ((const uint32_t *)step->in)[i];
    const ups_real *point =
        id < step->tree.count ? ups_point(space, &step->tree, (uint32_t)id) : NULL;
    if (step->present)
        step->present[i] = point && ((const uint32_t *)(point + 1))[-1] != UINT32_MAX;
    for (uint32_t c = 0; step->out && c < space->dimensions; c++)
        ((ups_real *)step->out)[(size_t)i * space->dimensions + c] = point ? point[c] : NAN;
    return point ? UPS_FAULT_NONE : UPS_FAULT_INDEX;
}

/* Offsets must rise from 0 or more to at most the tree's count. */
UPS_INLINE ups_fault ups_check_offset(const ups_step *step, uint32_t i)
{
    const uint64_t *offsets = (const uint64_t *)step->in;
    const bool is_good = offsets[i] <= offsets[i + 1] && offsets[i + 1] <= step->tree.count;
    return is_good ? UPS_FAULT_NONE : UPS_FAULT_OFFSETS;
}

UPS_INLINE ups_fault ups_take_step(const ups_space *space, const ups_step *step, ups_step_kind kind,
                                   uint32_t item)
{
    switch (kind) {
    case UPS_STEP_ADOPT:
        ups_adopt(space, step, item);
        break;
    case UPS_STEP_APPEND:
        ups_append(space, step, item);
        break;
    case UPS_STEP_CHOOSE:
        if (space->is_indexed)
            ups_choose(space, step, item);
        break;
    case UPS_STEP_KEY:
        ups_key(space, step, item);
        break;
    case UPS_STEP_LAY:
        ups_lay(space, &step->tree, item);
        break;
    case UPS_STEP_FIT:
        ups_fit(space, &step->tree, step->level, item);
        break;
    case UPS_STEP_REMOVE:
        return ups_remove(space, step, item);
    case UPS_STEP_RESET:
        *step->tree.removed = 0;
        break;
    case UPS_STEP_CHECK:
        return ups_check_offset(step, item);
    case UPS_STEP_CHECK_COUNT:
        return *(const uint64_t *)step->in > step->tree.count ? UPS_FAULT_COUNT : UPS_FAULT_NONE;
    case UPS_STEP_READ:
        return ups_read(space, step, item);
    }
    return UPS_FAULT_NONE;
}

#endif
