/*
 * The chores that keep a set of vectors, each for one item. The includer provides atomic
 * ups_swap_word and ups_increment_word.
 */
#ifndef UPS_GENERIC_VECTOR_STEPS_H
#define UPS_GENERIC_VECTOR_STEPS_H

#include "generic/sketch.h"
#include "generic/vector_match.h"

#define UPS_REMOVED_FACTOR UINT32_MAX /* A NaN that no vector gets otherwise. */

/* Of the samples that are not NaN, or 0. The frame goes by medians, so outliers have no say. */
UPS_INLINE float ups_median(const float *samples)
{
    uint32_t numbers = 0;
    for (uint32_t i = 0; i < UPS_FRAME_SAMPLES; i++)
        numbers += !isnan(samples[i]);
    float median = -INFINITY;
    for (uint32_t i = 0; i < UPS_FRAME_SAMPLES; i++) {
        uint32_t below = 0;
        for (uint32_t j = 0; j < UPS_FRAME_SAMPLES; j++)
            below += samples[j] < samples[i];
        median = 2 * below <= numbers && samples[i] > median ? samples[i] : median;
    }
    return numbers > 0 ? median : 0;
}

UPS_INLINE float ups_sampled(const ups_vector_form *form, const ups_chore *chore, uint32_t sample,
                             uint32_t c)
{
    const uint32_t golden = sample * 0x9e3779b9U; /* No data has this period. */
    const size_t id = (uint64_t)golden * chore->count >> 32;
    const float factor = chore->shelf.factors[id];
    return ups_element_at(form->element, ups_vector_at(form, chore->shelf.vectors, id), c) * factor;
}

UPS_INLINE void ups_find_centre(const ups_vector_form *form, const ups_chore *chore, uint32_t c)
{
    float samples[UPS_FRAME_SAMPLES];
    for (uint32_t i = 0; i < UPS_FRAME_SAMPLES; i++)
        samples[i] = ups_sampled(form, chore, i, c);
    const float median = ups_median(samples);
    chore->shelf.centre[c] = fabsf(median) <= 0x1p50F ? median : 0;
}

/* Copies of the centre say nothing of the scale. */
UPS_INLINE void ups_sample_length(const ups_vector_form *form, const ups_chore *chore,
                                  uint32_t sample)
{
    float square = 0;
    for (uint32_t c = 0; c < form->dimensions; c++) {
        const float gap = ups_sampled(form, chore, sample, c) - chore->shelf.centre[c];
        square += gap * gap;
    }
    chore->shelf.frame->sampled[sample] = square > 0 ? sqrtf(square) : NAN;
}

UPS_INLINE uint64_t ups_given_id(const ups_chore *chore, uint32_t i)
{
    return chore->has_wide_ids ? ((const uint64_t *)chore->in)[i]
                               : ((const uint32_t *)chore->in)[i];
}

UPS_INLINE ups_fault ups_remove_vector(const ups_chore *chore, uint32_t i)
{
    const ups_shelf *shelf = &chore->shelf;
    const uint64_t id = ups_given_id(chore, i);
    if (id >= chore->count)
        return UPS_FAULT_INDEX;
    if (ups_swap_word((uint32_t *)shelf->factors + id, UPS_REMOVED_FACTOR) == UPS_REMOVED_FACTOR)
        return UPS_FAULT_NONE;
    ups_increment_word(shelf->removed);
    const size_t place = shelf->lows ? ups_place_of((uint32_t)id, chore->count) : id;
    if (shelf->highs)
        shelf->highs[place] = -INFINITY;
    if (shelf->lows)
        shelf->lows[place] = -INFINITY;
    return UPS_FAULT_NONE;
}

/* A float of all ones is a NaN. */
UPS_INLINE ups_fault ups_read_vector(const ups_vector_form *form, const ups_chore *chore,
                                     uint32_t i)
{
    const uint64_t id = ups_given_id(chore, i);
    const float factor =
        id < chore->count ? chore->shelf.factors[id] : ups_float_of(UPS_REMOVED_FACTOR);
    const size_t bytes = form->dimensions * ups_element_bytes(form->element);
    if (chore->present)
        chore->present[i] = ups_bits_of(factor) != UPS_REMOVED_FACTOR;
    if (chore->out && isnan(factor))
        memset((char *)chore->out + i * bytes, form->element == UPS_ELEMENT_U8 ? 0 : 0xff, bytes);
    else if (chore->out)
        memcpy((char *)chore->out + i * bytes, ups_vector_at(form, chore->shelf.vectors, id),
               bytes);
    return id < chore->count ? UPS_FAULT_NONE : UPS_FAULT_INDEX;
}

UPS_INLINE ups_fault ups_do_chore(const ups_vector_form *form, const ups_chore *chore,
                                  uint32_t item)
{
    const uint64_t *offsets = (const uint64_t *)chore->in;
    switch (chore->kind) {
    case UPS_CHORE_CENTRE:
        ups_find_centre(form, chore, item);
        break;
    case UPS_CHORE_SAMPLE:
        ups_sample_length(form, chore, item);
        break;
    case UPS_CHORE_SCALE: {
        const float length = ups_median(chore->shelf.frame->sampled);
        chore->shelf.frame->scale = length > 0 ? ups_scale_for(length) : 1;
        break;
    }
    case UPS_CHORE_REMOVE:
        return ups_remove_vector(chore, item);
    case UPS_CHORE_RESET:
        *chore->shelf.removed = 0;
        break;
    case UPS_CHORE_CHECK:
        if (offsets[item] > offsets[item + 1] || offsets[item + 1] > chore->count)
            return UPS_FAULT_OFFSETS;
        break;
    case UPS_CHORE_CHECK_COUNT:
        return *offsets > chore->count ? UPS_FAULT_COUNT : UPS_FAULT_NONE;
    case UPS_CHORE_READ:
        return ups_read_vector(form, chore, item);
    default:
        break;
    }
    return UPS_FAULT_NONE;
}

#endif
