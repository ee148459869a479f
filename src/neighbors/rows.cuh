/* The search's rows and lists on a GPU: a warp has one query, and each thread one lane of a row. */
#ifndef UPS_NEIGHBORS_ROWS_CUH
#define UPS_NEIGHBORS_ROWS_CUH

#include "cuda/block.cuh"

typedef UPS_REAL_T ups_real;
typedef ups_real ups_lanes;

#if UPS_REAL_BYTES == 4
#define UPS_REALS      f32
#define UPS_MATH(name) name##f
#else
#define UPS_REALS      f64
#define UPS_MATH(name) name
#endif

#define ups_load(at)             (*(at))
#define ups_spread(number)       ((ups_real)(number))
#define ups_lesser               UPS_MATH(fmin)
#define ups_greater              UPS_MATH(fmax)
#define ups_magnitude            UPS_MATH(fabs)
#define ups_root                 UPS_MATH(sqrt)
#define ups_swap_word            atomicExch
#define ups_increment_word(word) atomicAdd(word, 1U)

#define UPS_LANE     (threadIdx.x % UPS_WARP)
#define UPS_UNROLLED _Pragma("unroll")
#define UPS_EACH(i, count)                                                                         \
    _Pragma("unroll 1") for (uint32_t i = UPS_LANE; i < (count); i += UPS_WARP)
#define UPS_EACH_IN(lane, mask) if (const uint32_t lane = UPS_LANE; (mask) >> lane & 1)
#define UPS_OUTLINED            UPS_INLINE
#define UPS_HELD_DIMENSIONS     (UPS_DIMENSIONS <= 16 ? UPS_DIMENSIONS : 1)

#include "neighbors/lists.cuh"
#if UPS_IS_TEXT
#include "generic/user_metric.h"
#endif

typedef ups_match ups_row;

#include "generic/walk.h"

UPS_INLINE ups_real ups_measure_point(const ups_hunt *hunt, const ups_real *point, size_t stride)
{
#if UPS_IS_TEXT
    return ups_user_measure(hunt->query, point, hunt->quest->scales.UPS_REALS);
#else
    const ups_pair pair = {
        hunt->space, &hunt->quest->scales, hunt->query, hunt->query, point, stride, false};
    return ups_measure(&pair);
#endif
}

/* The thread's own column of an array of rows, hidden from the compiler so that it is added once.
 */
UPS_INLINE const void *ups_my_column(const void *rows, size_t size)
{
    return ups_opaque_global((char *)rows + UPS_LANE * size);
}

UPS_INLINE void ups_measure_leaf(ups_row *row, const ups_hunt *hunt, uint32_t leaf)
{
    const ups_quest *quest = hunt->quest;
    const ups_tree *tree = &quest->tree;
    const uint32_t slot = leaf * UPS_FAN + UPS_LANE;
    const ups_real *points = (const ups_real *)ups_my_column(tree->leaves, sizeof(ups_real));
    const uint32_t *ids = (const uint32_t *)ups_my_column(tree->ids, sizeof(uint32_t));
    row->id = hunt->space->is_indexed ? ids[(size_t)leaf * UPS_FAN] : slot;
    if (!hunt->space->is_indexed && quest->finalists)
        *row = ups_match_of(((const ups_real *)quest->finalists)[slot], quest->finalist_ids[slot]);
    else if (!UPS_IS_TEXT)
        row->measure =
            ups_measure_point(hunt, points + (size_t)leaf * (UPS_DIMENSIONS * UPS_FAN), UPS_FAN);
    else if (slot < tree->count)
        row->measure = ups_measure_point(hunt, ups_point(hunt->space, tree, slot), 1);
    else
        row->measure = NAN;
}

UPS_INLINE void ups_measure_boxes(ups_row *row, const ups_hunt *hunt, const ups_real *query_high,
                                  const ups_real *boxes, const uint32_t *least)
{
    const ups_pair pair = {hunt->space, &hunt->quest->scales, hunt->query,
                           query_high,  boxes + UPS_LANE,     UPS_FAN,
                           true};
    *row = ups_match_of(ups_measure(&pair), least[UPS_LANE]);
}

UPS_INLINE uint32_t ups_lanes_before(const ups_row *row, ups_match bound)
{
    return __ballot_sync(UPS_ALL_LANES, ups_is_before(*row, bound));
}

/* Testing the ids costs less than asking whether to. */
UPS_INLINE uint32_t ups_lanes_wanted(const ups_row *row, const ups_hunt *hunt, ups_way way,
                                     bool are_boxes)
{
    bool is_wanted =
        way == UPS_NARROW ? ups_is_before(*row, hunt->bound) : row->measure <= hunt->bound.measure;
    is_wanted &= row->id < hunt->end_id;
    if (!are_boxes)
        is_wanted &= (row->id >= hunt->first_id) & (row->id != hunt->self);
    return __ballot_sync(UPS_ALL_LANES, is_wanted);
}

UPS_INLINE uint32_t ups_near_lane(const ups_row *row, uint32_t mask)
{
    return ~ups_fold_lanes(UPS_FOLD_MOST, ~ups_priority(row->measure, UPS_LANE, mask)) % UPS_FAN;
}

UPS_INLINE ups_match ups_match_in(const ups_row *row, uint32_t lane)
{
    return ups_match_of(__shfl_sync(UPS_ALL_LANES, row->measure, lane),
                        __shfl_sync(UPS_ALL_LANES, row->id, lane));
}

UPS_INLINE void ups_open_list(ups_hunt *hunt, uint64_t start, uint32_t length)
{
    const ups_quest *quest = hunt->quest;
    ups_list *list = &hunt->list;
    list->is_in_place = length > quest->list_room;
    list->has_wide_ids = quest->has_wide_ids;
    list->distances = quest->distances ? (ups_real *)quest->distances + start : NULL;
    list->ids = quest->ids ? (uint32_t *)quest->ids + (start << quest->has_wide_ids) : NULL;
}

UPS_INLINE void ups_extend_list(ups_hunt *hunt, const ups_row *row, uint32_t mask)
{
    const uint32_t last = max(hunt->longest, 1U) - 1;
    const uint32_t through_mine = mask << hunt->list.lanes_after;
    if ((int32_t)through_mine < 0)
        ups_enlist(&hunt->list, min(hunt->found - 1 + __popc(through_mine), last), *row);
}

UPS_INLINE void ups_sort_list(ups_list *list, uint32_t length)
{
    __syncwarp();
    if (list->is_in_place)
        ups_sort_in_place(*list, length);
    else if (length > UPS_MOST_IN_REGISTERS)
        ups_sort_long_list(list->matches, length);
    else
        ups_sort_in_registers(list->matches, length);
}

UPS_INLINE void ups_meet(void)
{
    __syncwarp();
}

UPS_INLINE uint32_t ups_agreed(uint32_t mask)
{
    return __ballot_sync(UPS_ALL_LANES, mask >> UPS_LANE & 1);
}

UPS_INLINE ups_real ups_least_of_lanes(ups_real mine)
{
#pragma unroll
    for (int distance = 1; distance < UPS_WARP; distance *= 2)
        mine = ups_lesser(mine, __shfl_xor_sync(UPS_ALL_LANES, mine, distance));
    return mine;
}

UPS_INLINE void ups_look_ahead(const ups_hunt *hunt, uint32_t at)
{
    if (at % UPS_WARP == 0 && at + UPS_LANE < hunt->quest->count)
        ups_prefetch(ups_query_of(hunt, ups_query_at(hunt->quest, at + UPS_LANE)));
}

UPS_INLINE uint32_t ups_count_lanes(uint32_t mask)
{
    return __popc(mask);
}

UPS_INLINE uint32_t ups_first_lane(uint32_t mask)
{
    return __ffs(mask) - 1;
}

#endif
