/*
 * Exact measures. A lane has one of the 32 sums of each of a warp's pairs, so all its reads are
 * whole rows. The sums then turn round in shared memory, and a lane adds up those of one pair.
 */
#ifndef UPS_VECTORS_EXACT_CUH
#define UPS_VECTORS_EXACT_CUH

#include "vectors/keys.cuh"

#define UPS_STRETCH 128U /* Coordinates that are prefetched at once. */
#define UPS_ABREAST 8U   /* Points that a warp measures at once. */

typedef union ups_bench {
    _Alignas(16) float sums[UPS_WARPS][UPS_WARP][UPS_SUMS + 4];
    uint64_t keys[UPS_SORTED_ON_CHIP];
} ups_bench;

typedef struct ups_vector {
    const void *elements;
    float factor;
} ups_vector;

UPS_INLINE ups_vector ups_query_vector(const ups_batch *batch, uint32_t query)
{
    return {ups_vector_at(&ups_form, batch->quest.queries, batch->first + query),
            batch->probes[query].factor};
}

/* An id past the limit is no neighbour, whatever is measured for it. */
UPS_INLINE ups_vector ups_point_vector(const ups_batch *batch, uint32_t id)
{
    id = min(id, batch->quest.limit - 1);
    return {ups_vector_at(&ups_form, batch->shelf.vectors, id), batch->shelf.factors[id]};
}

UPS_INLINE void ups_add_terms(float *sums, const ups_vector *queries, uint32_t count,
                              const ups_vector *points, uint32_t c)
{
    float xs[UPS_ABREAST];
#pragma unroll
    for (uint32_t p = 0; p < UPS_ABREAST; p++)
        xs[p] = ups_coordinate(&ups_form, points[p].elements, points[p].factor, c);
#pragma unroll
    for (uint32_t q = 0; q < count; q++) {
        const float y = ups_coordinate(&ups_form, queries[q].elements, queries[q].factor, c);
#pragma unroll
        for (uint32_t p = 0; p < UPS_ABREAST; p++)
            sums[q * UPS_ABREAST + p] +=
                ups_form.likeness == UPS_BY_PRODUCT ? xs[p] * y : (xs[p] - y) * (xs[p] - y);
    }
}

/* Asks for the stretch after the one from `first` on, of 8 adjacent points or else the `next` 8. */
UPS_INLINE void ups_prefetch_stretch(const void *points, const void *next, uint32_t first)
{
    const uint32_t lane = threadIdx.x % UPS_WARP;
    const bool goes_on = first + UPS_STRETCH < ups_form.dimensions;
    const uint32_t c = (goes_on ? first + UPS_STRETCH : 0) + lane % 4 * UPS_SUMS;
    if (c < ups_form.dimensions)
        ups_prefetch((const char *)ups_vector_at(&ups_form, goes_on ? points : next, lane / 4) +
                     c * ups_element_bytes(ups_form.element));
}

/* Sets sums[8q + p] to this lane's sum for query q and point p. One query needs no `next`. */
UPS_INLINE void ups_sum_terms(float *sums, const ups_vector *queries, uint32_t count,
                              const ups_vector *points, const void *next)
{
#pragma unroll
    for (uint32_t i = 0; i < count * UPS_ABREAST; i++)
        sums[i] = -0.0F; /* Which the compiler need not add. */
#pragma unroll 4
    for (uint32_t first = 0; first < ups_form.dimensions; first += UPS_SUMS) {
        const uint32_t c = first + threadIdx.x % UPS_WARP;
        if (count > 1 && first % UPS_STRETCH == 0)
            ups_prefetch_stretch(points[0].elements, next, first);
        if (ups_form.dimensions % UPS_SUMS == 0 || c < ups_form.dimensions)
            ups_add_terms(sums, queries, count, points, c);
    }
}

/* Gives lane i, below `count`, the total of all lanes' sums[i]. */
UPS_INLINE float ups_add_up(ups_bench *bench, const float *sums, uint32_t count)
{
    float(*rows)[UPS_SUMS + 4] = bench->sums[threadIdx.x / UPS_WARP];
    const uint32_t lane = threadIdx.x % UPS_WARP;
    __syncwarp();
#pragma unroll
    for (uint32_t i = 0; i < count; i++)
        rows[i][lane] = sums[i];
    __syncwarp();
    float total = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_SUMS / 4; i++) {
        const uint4 four = ((const uint4 *)rows[lane % count])[i];
        total = total + ups_float_of(four.x) + ups_float_of(four.y) + ups_float_of(four.z) +
                ups_float_of(four.w);
    }
    return total;
}

#endif
