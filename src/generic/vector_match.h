/*
 * The exact side of a search among vectors: their coordinates, which pairs count, and the results.
 * A *key* holds a measure above an id, so that keys are in the order of the neighbours.
 */
#ifndef UPS_GENERIC_VECTOR_MATCH_H
#define UPS_GENERIC_VECTOR_MATCH_H

#include "generic/fault.h"
#include "generic/half.h"
#include "vectors/vectors_launch.h"

#define UPS_NO_KEY UINT64_MAX

UPS_INLINE size_t ups_element_bytes(ups_element element)
{
    return element == UPS_ELEMENT_F32 ? 4 : element == UPS_ELEMENT_U8 ? 1 : 2;
}

UPS_INLINE const void *ups_vector_at(const ups_vector_form *form, const void *vectors, size_t index)
{
    return (const char *)vectors + index * form->dimensions * ups_element_bytes(form->element);
}

UPS_INLINE float ups_element_at(ups_element element, const void *vector, size_t c)
{
    return element == UPS_ELEMENT_F32    ? ((const float *)vector)[c]
           : element == UPS_ELEMENT_F16  ? ups_from_f16(((const ups_f16 *)vector)[c])
           : element == UPS_ELEMENT_BF16 ? ups_from_bf16(((const ups_bf16 *)vector)[c])
                                         : (float)((const uint8_t *)vector)[c];
}

/* As it is measured. */
UPS_INLINE float ups_coordinate(const ups_vector_form *form, const void *vector, float factor,
                                size_t c)
{
    const float element = ups_element_at(form->element, vector, c);
    return form->likeness == UPS_BY_ANGLE ? element * factor : element;
}

/* From the total of a pair's terms. NaN if either vector is absent. */
UPS_INLINE float ups_measure_of(const ups_vector_form *form, float total, float factor, float other)
{
    if (isnan(factor) || isnan(other) || isnan(total))
        return NAN;
    return form->likeness == UPS_BY_PRODUCT ? 0 - total : total;
}

UPS_INLINE float ups_distance_of(const ups_vector_form *form, float measure)
{
    if (isnan(measure))
        return NAN;
    return form->likeness == UPS_BY_DISTANCE ? sqrtf(measure)
           : form->likeness == UPS_BY_ANGLE  ? measure / 2
                                             : measure;
}

UPS_INLINE uint64_t ups_key_of(float measure, uint32_t id)
{
    const uint32_t bits = ups_bits_of(measure);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | id;
}

UPS_INLINE float ups_measure_in(uint64_t key)
{
    const uint32_t rank = (uint32_t)(key >> 32);
    return ups_float_of(rank >> 31 ? rank ^ 1U << 31 : ~rank);
}

/* UPS_NO_KEY for a point that cannot be the query's neighbour. */
UPS_INLINE uint64_t ups_match_key(const ups_probe *probe, float reach, float measure, uint32_t id)
{
    const bool is_eligible = id >= probe->first_id && id < probe->end_id && id != probe->self;
    return is_eligible && measure <= reach && measure >= -FLT_MAX ? ups_key_of(measure, id)
                                                                  : UPS_NO_KEY;
}

/* Bad offsets of clouds, which are reported elsewhere, do no harm. */
UPS_INLINE ups_probe ups_probe_for(const ups_quest *quest, uint32_t index, float factor)
{
    ups_probe probe = {.factor = factor,
                       .cut = NAN,
                       .reach = (float)quest->reach,
                       .end_id = quest->limit,
                       .self = quest->excludes_self ? index : UPS_NO_ID};
    if (quest->cloud_offsets) {
        uint32_t cloud = 0;
        for (uint32_t step = 1U << 30; step > 0; step /= 2)
            if (cloud + step < quest->clouds && quest->query_offsets[cloud + step] <= index)
                cloud += step;
        const bool is_inside = quest->clouds > 0 && quest->query_offsets[cloud] <= index &&
                               index < quest->query_offsets[cloud + 1];
        const uint64_t end = is_inside ? (uint64_t)quest->cloud_offsets[cloud + 1] : 0;
        const uint64_t first = (uint64_t)quest->cloud_offsets[cloud];
        probe.end_id = end < quest->limit ? (uint32_t)end : quest->limit;
        probe.first_id = first < probe.end_id ? (uint32_t)first : probe.end_id;
    }
    return probe;
}

/* Where a query's row or list goes. A list with bad offsets has no length. */
typedef struct ups_place_of_list {
    uint64_t start;
    uint32_t length;
    ups_fault fault;
} ups_place_of_list;

UPS_INLINE ups_place_of_list ups_place_list(const ups_quest *quest, uint32_t index)
{
    ups_place_of_list place = {0, 0, UPS_FAULT_NONE};
    if (quest->aim == UPS_AIM_NEAREST) {
        place.start = index * quest->pitch;
        place.length = (uint32_t)quest->columns;
    } else if (quest->aim == UPS_AIM_LIST) {
        const uint64_t end = (uint64_t)quest->offsets[index + 1];
        place.start = (uint64_t)quest->offsets[index];
        if ((uint64_t)quest->offsets[quest->count] > quest->room)
            place.fault = UPS_FAULT_LISTS;
        else if (place.start > end || end > quest->room || end - place.start > quest->limit)
            place.fault = UPS_FAULT_OFFSETS;
        else
            place.length = (uint32_t)(end - place.start);
    }
    return place;
}

/* A list is written only if it is as long as its offsets say. */
UPS_INLINE ups_fault ups_list_fault(const ups_quest *quest, ups_place_of_list place, uint32_t found)
{
    const bool is_unlike = quest->aim == UPS_AIM_LIST && found != place.length;
    return place.fault ? place.fault : is_unlike ? UPS_FAULT_OFFSETS : UPS_FAULT_NONE;
}

UPS_INLINE void ups_write_key(const ups_vector_form *form, const ups_quest *quest, uint64_t at,
                              uint64_t key)
{
    if (quest->distances)
        ((float *)quest->distances)[at] =
            key == UPS_NO_KEY ? INFINITY : ups_distance_of(form, ups_measure_in(key));
    if (quest->ids && quest->has_wide_ids)
        ((int64_t *)quest->ids)[at] = (int32_t)key;
    if (quest->ids && !quest->has_wide_ids)
        ((int32_t *)quest->ids)[at] = (int32_t)key;
}

#endif
