/*
 * Fetching and sampling. A thread has several samples in flight, a block's width apart.
 *
 *   UPS_SAMPLES      how many
 *   UPS_BLEND_SCALE  what turns a blending texture's values into items
 */
#ifndef UPS_MATRIX_SAMPLE_CUH
#define UPS_MATRIX_SAMPLE_CUH

typedef double ups_reals;
typedef int64_t ups_wholes;

UPS_INLINE double ups_all(double x)
{
    return x;
}

UPS_INLINE double ups_if_below(double a, double b, double then, double otherwise)
{
    return a < b ? then : otherwise;
}

UPS_INLINE double ups_if_equal(double a, double b, double then, double otherwise)
{
    return a == b ? then : otherwise;
}

#include "generic/straddle.h"

UPS_INLINE uint64_t ups_first_sample(void)
{
    return (uint64_t)blockIdx.x * (UPS_THREADS * UPS_SAMPLES) + threadIdx.x;
}

/* Coordinates and results stream past the caches, which are left to the matrix. */
UPS_INLINE double ups_coordinate(const ups_sampling *job, const void *array, uint64_t i)
{
    return job->wide_coordinates ? __ldcs((const double *)array + i)
                                 : __ldcs((const float *)array + i);
}

UPS_INLINE void ups_give(const ups_sampling *job, uint64_t i, double value)
{
    if (job->wide_out)
        __stcs((double *)job->out + i, value);
    else
        __stcs((float *)job->out + i, (float)value);
}

/* Past the end, a thread repeats the last sample and keeps the result to itself. */
UPS_INLINE uint64_t ups_sample_number(int k, uint64_t count)
{
    return min(ups_first_sample() + k * UPS_THREADS, count - 1);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_matrix_fetch_kernel(ups_launch launch, ups_sampling job)
{
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count) || ups_first_sample() >= count)
        return;
    int64_t rows[UPS_SAMPLES], columns[UPS_SAMPLES];
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++) {
        rows[k] = ups_index_in(job.rows, ups_sample_number(k, count), job.wide_coordinates);
        columns[k] = ups_index_in(job.columns, ups_sample_number(k, count), job.wide_coordinates);
    }
    UPS_BITS_T items[UPS_SAMPLES];
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++) {
        const int64_t place = ups_place_of_fetch(&job, rows[k], columns[k]);
        items[k] = place < 0 ? job.border_bits : ((const UPS_BITS_T *)job.matrix.items)[place];
    }
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++)
        if (ups_first_sample() + k * UPS_THREADS < count)
            ((UPS_BITS_T *)job.out)[ups_first_sample() + k * UPS_THREADS] = items[k];
}

UPS_INLINE double ups_corner(const ups_sampling *job, double row, double column)
{
    if (row < 0 || column < 0)
        return job->border;
    return ((const UPS_ITEM_T *)job->matrix.items)[ups_whole(row * job->matrix.pitch + column)];
}

/* Takes any coordinates, at the price of many more instructions. */
UPS_INLINE double ups_sample_anywhere(const ups_sampling *job, double row, double column)
{
    const ups_straddle down = ups_straddle_at(row, job->down, job->nearest);
    const ups_straddle across = ups_straddle_at(column, job->across, job->nearest);
    const double top = ups_blend(ups_corner(job, down.first, across.first),
                                 ups_corner(job, down.first, across.second), across.weight);
    const double bottom = ups_blend(ups_corner(job, down.second, across.first),
                                    ups_corner(job, down.second, across.second), across.weight);
    return ups_blend(top, bottom, down.weight);
}

/* Scattered loads cost the cache a turn for each lane, and half of all neighbours can share one. */
UPS_INLINE void ups_load_neighbors(const UPS_ITEM_T *first, UPS_ITEM_T *both)
{
    typedef struct __align__(2 * sizeof(UPS_ITEM_T))
    {
        UPS_ITEM_T even, odd;
    }
    pair;
    const bool is_odd = (uintptr_t)first % sizeof(pair) != 0;
    const pair loaded = *(const pair *)(first - is_odd);
    UPS_ITEM_T next = 0;
    if (is_odd)
        next = first[1];
    both[0] = is_odd ? loaded.odd : loaded.even;
    both[1] = is_odd ? next : loaded.odd;
}

/* For coordinates with items on all four sides, or else (0, 0) in a matrix of two rows or more. */
UPS_INLINE void ups_sample_inside(const ups_sampling *job, const double *rows,
                                  const double *columns, double *values)
{
    const UPS_ITEM_T *items = (const UPS_ITEM_T *)job->matrix.items;
    const uint64_t pitch = job->matrix.pitch;
    if (job->texture) {
#pragma unroll
        for (int k = 0; k < UPS_SAMPLES; k++) {
            float channels[4];
            ups_texture_values(job->texture, (float)columns[k] + 0.5F, (float)rows[k] + 0.5F,
                               channels);
            values[k] = UPS_BLEND_SCALE * channels[0];
        }
        return;
    }
    const UPS_ITEM_T *places[UPS_SAMPLES];
    double downs[UPS_SAMPLES], acrosses[UPS_SAMPLES];
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++) {
        const ups_straddle down = ups_straddle_inside(rows[k], job->nearest);
        const ups_straddle across = ups_straddle_inside(columns[k], job->nearest);
        places[k] = items + ups_whole(fma(down.first, (double)pitch, across.first));
        downs[k] = down.weight;
        acrosses[k] = across.weight;
    }
    if (job->nearest) {
#pragma unroll
        for (int k = 0; k < UPS_SAMPLES; k++)
            values[k] = *places[k];
        return;
    }
    UPS_ITEM_T corners[UPS_SAMPLES][4];
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++) {
        ups_load_neighbors(places[k], &corners[k][0]);
        ups_load_neighbors(places[k] + pitch, &corners[k][2]);
    }
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++)
        values[k] = ups_blend(ups_blend(corners[k][0], corners[k][1], acrosses[k]),
                              ups_blend(corners[k][2], corners[k][3], acrosses[k]), downs[k]);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_matrix_sample_kernel(ups_launch launch, ups_sampling job)
{
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count) || ups_first_sample() >= count)
        return;
    double rows[UPS_SAMPLES], columns[UPS_SAMPLES], values[UPS_SAMPLES];
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++) {
        rows[k] = ups_coordinate(&job, job.rows, ups_sample_number(k, count));
        columns[k] = ups_coordinate(&job, job.columns, ups_sample_number(k, count));
    }
    uint32_t insiders = 0, outsiders = 0;
#pragma unroll
    for (int k = 0; k < UPS_SAMPLES; k++) {
        const bool is_wanted = ups_first_sample() + k * UPS_THREADS < count;
        const bool is_inside = rows[k] >= 0 && rows[k] < job.down.length - 1 && columns[k] >= 0 &&
                               columns[k] < job.across.length - 1;
        insiders |= (is_wanted && is_inside) << k;
        outsiders |= (is_wanted && !is_inside) << k;
        rows[k] = is_inside ? rows[k] : 0;
        columns[k] = is_inside ? columns[k] : 0;
    }
    if (insiders) {
        ups_sample_inside(&job, rows, columns, values);
#pragma unroll
        for (int k = 0; k < UPS_SAMPLES; k++)
            if (insiders >> k & 1)
                ups_give(&job, ups_first_sample() + k * UPS_THREADS, values[k]);
    }
    for (; outsiders; outsiders &= outsiders - 1) {
        const uint64_t i = ups_first_sample() + (__ffs(outsiders) - 1) * UPS_THREADS;
        ups_give(&job, i,
                 ups_sample_anywhere(&job, ups_coordinate(&job, job.rows, i),
                                     ups_coordinate(&job, job.columns, i)));
    }
}

#endif
