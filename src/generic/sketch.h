/*
 * The bound that lets sketches rule points out. docs/vector-bound.md proves it, in the same words.
 *
 * A *sketch* is a vector in the set's frame, rounded to a few bits. A pair's *score* falls as its
 * measure rises, and the product of their sketches gives it to within the sum of their *slacks*.
 * A vector that is too long for the frame is *wild*, and is always measured.
 */
#ifndef UPS_GENERIC_SKETCH_H
#define UPS_GENERIC_SKETCH_H

#include "generic/half.h"
#include "vectors/vectors_launch.h"

#define UPS_LONGEST_TAME 0x1p15F

/* Sums over the coordinates of a vector in the frame. */
typedef struct ups_sketch_sums {
    float square, error; /* Its squared length, and that of its difference from the sketch. */
    float shift, reach;  /* For a product's query: its terms with the centre, and their sizes. */
} ups_sketch_sums;

/* From a vector's squared length. */
UPS_INLINE float ups_factor_for(const ups_vector_form *form, double square)
{
    const float factor = form->likeness == UPS_BY_ANGLE ? (float)(1 / sqrt(square)) : 1;
    return square <= DBL_MAX && factor <= FLT_MAX ? factor : NAN;
}

/* In a search of the set itself, a removed point is an absent query. So is one past the count. */
UPS_INLINE float ups_query_factor(const ups_vector_form *form, const ups_batch *batch,
                                  uint32_t index, double square)
{
    const bool is_own = batch->quest.queries == batch->shelf.vectors;
    const bool is_past = batch->quest.count_at && index >= *batch->quest.count_at;
    return is_past || (is_own && isnan(batch->shelf.factors[index])) ? NAN
                                                                     : ups_factor_for(form, square);
}

/* The power of two that makes this length from 16 to 32, within limits that rule out overflow. */
UPS_INLINE float ups_scale_for(float length)
{
    const float power = ups_float_of(ups_bits_of(length) & 0x7f800000);
    return power < 0x1p-36F ? 0x1p40F : power > 0x1p44F ? 0x1p-40F : 16 / power;
}

UPS_INLINE bool ups_is_tame(ups_sketch_sums sums)
{
    return sums.square <= UPS_LONGEST_TAME * UPS_LONGEST_TAME;
}

UPS_INLINE float ups_slack(const ups_vector_form *form, ups_sketch_sums sums)
{
    const float rounding = (float)(form->dimensions + 64) * 0x1p-21F;
    const float slack =
        (form->grain / 2 + rounding) * sums.square + (0.5F / form->grain + 2) * sums.error;
    return slack * (1 + 0x1p-5F) + 0x1p-80F;
}

/* What a point adds to its scores, with its slack on the `side` 1 or -1. */
UPS_INLINE float ups_bias(const ups_vector_form *form, ups_sketch_sums sums, float factor,
                          float side)
{
    if (isnan(factor))
        return -INFINITY;
    if (!ups_is_tame(sums))
        return side * INFINITY;
    return side * ups_slack(form, sums) - (form->likeness == UPS_BY_PRODUCT ? 0 : sums.square / 2);
}

/* A product's query is not centred, and has a scale of its own. */
UPS_INLINE void ups_gauge(ups_probe *probe, const ups_vector_form *form, ups_sketch_sums sums,
                          float own_scale, float frame_scale)
{
    const bool is_product = form->likeness == UPS_BY_PRODUCT;
    const float roundings = (float)(form->dimensions / UPS_SUMS + 40) * 0x1p-22F;
    probe->offset = is_product ? -frame_scale * sums.shift : sums.square / 2;
    probe->slope = own_scale * frame_scale / (is_product ? 1 : 2);
    probe->slack = ups_slack(form, sums) + roundings * frame_scale * sums.reach +
                   probe->slope * ((float)(form->dimensions + UPS_SUMS) * 0x1p-123F);
    if (!ups_is_tame(sums))
        probe->slack = INFINITY;
}

/* A float that is not above the number, or else the least one, which only absent points miss. */
UPS_INLINE float ups_cut_below(double number)
{
    const double lower = number - fabs(number) * 0x1p-22;
    return lower > FLT_MAX ? FLT_MAX : lower > -FLT_MAX ? (float)lower : -FLT_MAX;
}

/* No point within this measure has a high score below the cut. An absent query's is NaN. */
UPS_INLINE float ups_cut_for(const ups_probe *probe, float measure)
{
    if (isnan(probe->factor))
        return NAN;
    return ups_cut_below(probe->offset - (double)probe->slope * measure - probe->slack);
}

#endif
