/* The loops of points_simd.h, for UPS_REAL_BYTES. */
#ifndef UPS_NEIGHBORS_LOOPS_SIMD_H
#define UPS_NEIGHBORS_LOOPS_SIMD_H

#include "neighbors/rows_simd.h"

#include "generic/hunt.h"

/* A search of its own gains 3-D about a fifth, and takes as long to compile as all the rest. */
#if UPS_VECTOR_BYTES > 16 && !defined(__SANITIZE_ADDRESS__)
#define HAS_SOLID_HUNT true
#else
#define HAS_SOLID_HUNT false
#endif

UPS_INLINE ups_fault take_steps_of(const ups_space *space, const ups_step *step, ups_step_kind kind,
                                   uint32_t first, uint32_t end)
{
    ups_fault fault = UPS_FAULT_NONE;
    for (uint32_t item = first; item < end; item++) {
        const ups_fault its_fault = ups_take_step(space, step, kind, item);
        fault = its_fault ? its_fault : fault;
    }
    return fault;
}

static ups_fault take_steps(const ups_cpu_metric *metric, const ups_step *given, uint32_t first,
                            uint32_t end)
{
    const ups_step step = *given; /* No store can change a copy. */
    if (step.kind == UPS_STEP_KEY)
        return take_steps_of(metric->space, &step, UPS_STEP_KEY, first, end);
    if (metric->form == UPS_SOLID)
        return take_steps_of(&ups_forms[UPS_SOLID], &step, step.kind, first, end);
    return take_steps_of(metric->space, &step, step.kind, first, end);
}

/* The points of some ids are laid out as a leaf, which then serves every query. */
static void measure_all(ups_hunt *hunt, ups_real *leaf, uint32_t first)
{
    const ups_quest *quest = hunt->quest;
    const ups_space *space = hunt->space;
    const uint32_t count = quest->limit - first < UPS_FAN ? quest->limit - first : UPS_FAN;
    for (uint32_t lane = 0; lane < UPS_FAN && space->is_indexed; lane++)
        for (uint32_t c = 0; c < space->dimensions; c++)
            leaf[c * UPS_FAN + lane] =
                ups_point(space, &quest->tree, first + (lane < count ? lane : 0))[c];
    for (uint32_t index = 0; index < quest->count; index++) {
        ups_row row;
        hunt->query = ups_query_of(hunt, index);
        if (space->is_indexed)
            measure(&row, hunt, hunt->query, leaf, false);
        else
            ups_measure_leaf(&row, hunt, first / UPS_FAN);
        for (int v = 0; v < VECTORS && space->is_rooted; v++)
            row.vectors[v] = ups_root(row.vectors[v]);
        memcpy((ups_real *)quest->distances + index * quest->pitch + first, row.measures,
               count * sizeof(ups_real));
    }
}

UPS_INLINE ups_fault hunt_in(const ups_space *space, const ups_quest *quest, ups_list list,
                             uint32_t first, uint32_t end)
{
    _Alignas(UPS_VECTOR_BYTES) ups_shortlist shortlist;
    ups_hunt hunt = {.space = space, .quest = quest, .list = list, .shortlist = &shortlist};
    if (quest->aim == UPS_AIM_NEAREST)
        return ups_hunt_share(&hunt, UPS_AIM_NEAREST, first, end);
    if (quest->aim == UPS_AIM_COUNT)
        return ups_hunt_share(&hunt, UPS_AIM_COUNT, first, end);
    return ups_hunt_share(&hunt, UPS_AIM_LIST, first, end);
}

static ups_fault hunt_some(const ups_cpu_metric *metric, const ups_quest *quest, void *room,
                           uint32_t first, uint32_t end)
{
    const size_t length = quest->list_room;
    ups_real *reals = room;
    uint32_t *words = (uint32_t *)(reals + 2 * length);
    const ups_list list = {reals,          reals + length,     words,
                           words + length, words + 2 * length, words + 3 * length,
                           metric};
    if (quest->aim == UPS_AIM_DISTANCES) {
        _Alignas(UPS_VECTOR_BYTES) ups_real leaf[UPS_SHORT_VECTOR * UPS_FAN];
        ups_hunt hunt = {.space = metric->space, .quest = quest, .list = list};
        for (; first < end; first++)
            measure_all(&hunt, leaf, first * UPS_FAN);
        return UPS_FAULT_NONE;
    }
    if (HAS_SOLID_HUNT && metric->form == UPS_SOLID)
        return hunt_in(&ups_forms[UPS_SOLID], quest, list, first, end);
    return hunt_in(metric->space, quest, list, first, end);
}

#endif
