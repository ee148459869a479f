/*
 * A matrix times a vector. A block's threads form lines of 2^lane_bits lanes. The lanes of a line
 * read neighbouring groups of one row, and the lines read neighbouring rows. For A x a thread sums
 * along several rows, and the lanes then add up. For the transpose it sums down its group's
 * columns, and the lines add up. Where that makes too few blocks, each takes a stretch of the sums,
 * and a second launch adds the stretches in a fixed order.
 *
 *   UPS_SUM_T            the accumulator
 *   UPS_GROUP            items in one load; the pitch is a multiple of it
 *   UPS_ROWS, UPS_LOADS  the rows that a thread sums along, and the loads that it has in flight
 *   UPS_BY_TEXTURE       for measuring: groups of f32 come through a texture
 */
#ifndef UPS_MATRIX_PRODUCT_CUH
#define UPS_MATRIX_PRODUCT_CUH

typedef UPS_SUM_T ups_sum;

typedef struct __align__(UPS_GROUP * sizeof(UPS_ITEM_T)) ups_group
{
    UPS_ITEM_T items[UPS_GROUP];
}
ups_group;

UPS_INLINE ups_group ups_load_group(const ups_product *job, uint64_t row, uint64_t group)
{
#if UPS_BY_TEXTURE
    ups_group texel;
    ups_texture_values(job->texture, group + 0.5F, row + 0.5F, texel.items);
    return texel;
#else
    return ((const ups_group *)job->matrix.items)[row * (job->matrix.pitch / UPS_GROUP) + group];
#endif
}

UPS_INLINE void ups_finish(const ups_product *job, uint64_t output, ups_sum sum)
{
    ups_update(job->y, output, job->wide, ups_factor(job->alpha_at, job->wide, job->alpha), sum,
               ups_factor(job->beta_at, job->wide, job->beta));
}

UPS_INLINE void ups_deliver(const ups_product *job, uint32_t split, uint64_t output, ups_sum sum)
{
    if (output >= job->outputs)
        return;
    if (job->splits > 1)
        ((ups_sum *)job->partials)[split * job->outputs + output] = sum;
    else
        ups_finish(job, output, sum);
}

/* Adds up the lanes of a warp whose numbers differ only in the bits from `least` to below `end`. */
UPS_INLINE void ups_add_lanes(ups_sum *sums, int count, uint32_t least, uint32_t end)
{
    for (uint32_t bit = least; bit < min(end, UPS_WARP); bit *= 2)
#pragma unroll
        for (int k = 0; k < count; k++)
            sums[k] += __shfl_xor_sync(UPS_ALL_LANES, sums[k], bit);
}

/* A thread's place in its block, and the block's in the product. */
typedef struct ups_seat {
    uint32_t lanes, lane, lines, line;
    uint32_t tile, split;
} ups_seat;

/* Blocks that start together share a stretch, and so their part of x. */
UPS_INLINE ups_seat ups_take_seat(const ups_product *job)
{
    const uint32_t lanes = 1U << job->lane_bits;
    const uint32_t tiles = job->splits > 1 ? gridDim.x / (uint32_t)job->splits : gridDim.x;
    const uint32_t split = job->splits > 1 ? blockIdx.x / tiles : 0;
    const ups_seat seat = {lanes,
                           threadIdx.x & (lanes - 1),
                           (uint32_t)UPS_THREADS >> job->lane_bits,
                           threadIdx.x >> job->lane_bits,
                           blockIdx.x - split * tiles,
                           split};
    return seat;
}

/* The factors of a group. Those past the end of x are zero, as is the matrix's padding. */
UPS_INLINE void ups_load_factors(const ups_product *job, uint64_t group, bool wide, bool is_whole,
                                 ups_sum *factors)
{
    struct __align__(4 * UPS_GROUP) floats
    {
        float values[UPS_GROUP];
    };
    struct __align__(16) doubles
    {
        double values[UPS_GROUP];
    };
    if (is_whole && wide) {
        const doubles loaded = ((const doubles *)job->x)[group];
#pragma unroll
        for (int i = 0; i < UPS_GROUP; i++)
            factors[i] = loaded.values[i];
    } else if (is_whole) {
        const floats loaded = ((const floats *)job->x)[group];
#pragma unroll
        for (int i = 0; i < UPS_GROUP; i++)
            factors[i] = loaded.values[i];
    } else {
#pragma unroll
        for (int i = 0; i < UPS_GROUP; i++) {
            const uint64_t at = group * UPS_GROUP + i;
            factors[i] = at < job->depth ? ups_real_at(job->x, at, wide) : 0;
        }
    }
}

/* Adds `steps` groups of each row, a line's width apart. */
UPS_INLINE void ups_step_along(const ups_product *job, const uint64_t *rows, uint64_t group,
                               uint32_t lanes, int steps, bool wide, bool is_whole, ups_sum *sums)
{
    ups_group groups[UPS_LOADS / UPS_ROWS][UPS_ROWS];
    ups_sum factors[UPS_LOADS / UPS_ROWS][UPS_GROUP];
#pragma unroll
    for (int step = 0; step < steps; step++)
#pragma unroll
        for (int k = 0; k < UPS_ROWS; k++)
            groups[step][k] = ups_load_group(job, rows[k], group + step * lanes);
#pragma unroll
    for (int step = 0; step < steps; step++)
        ups_load_factors(job, group + step * lanes, wide, is_whole, factors[step]);
#pragma unroll
    for (int step = 0; step < steps; step++)
#pragma unroll
        for (int i = 0; i < UPS_GROUP; i++)
#pragma unroll
            for (int k = 0; k < UPS_ROWS; k++)
                sums[k] = fma((ups_sum)groups[step][k].items[i], factors[step][i], sums[k]);
}

UPS_INLINE void ups_sum_along(const ups_product *job, ups_seat seat, const uint64_t *rows,
                              bool wide, ups_sum *sums)
{
    enum { STEPS = UPS_LOADS / UPS_ROWS };
    const uint64_t first = seat.split * job->stretch;
    const uint64_t end = min(first + job->stretch, job->depth);
    const bool is_aligned = (uintptr_t)job->x % 16 == 0;
    uint64_t group = first / UPS_GROUP + seat.lane;
    const uint64_t last_whole = (STEPS - 1) * seat.lanes + 1;
#pragma unroll 1
    for (; is_aligned && (group + last_whole) * UPS_GROUP <= end; group += STEPS * seat.lanes)
        ups_step_along(job, rows, group, seat.lanes, STEPS, wide, true, sums);
#pragma unroll 1
    for (; group * UPS_GROUP < end; group += seat.lanes)
        ups_step_along(job, rows, group, seat.lanes, 1, wide, false, sums);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_matrix_rows_kernel(ups_launch launch, ups_product job)
{
    __shared__ ups_sum of_warps[UPS_ROWS][UPS_THREADS / UPS_WARP];
    const ups_seat seat = ups_take_seat(&job);
    const uint64_t first_row = (uint64_t)seat.tile * seat.lines * UPS_ROWS;
    uint64_t rows[UPS_ROWS];
    ups_sum sums[UPS_ROWS] = {};
#pragma unroll
    for (int k = 0; k < UPS_ROWS; k++)
        rows[k] = min(first_row + k * seat.lines + seat.line, job.outputs - 1);
    ups_follow_previous_kernel();
    if (job.wide)
        ups_sum_along(&job, seat, rows, true, sums);
    else
        ups_sum_along(&job, seat, rows, false, sums);

    ups_add_lanes(sums, UPS_ROWS, 1, seat.lanes);
    if (seat.lanes <= UPS_WARP) {
        /* Every lane has the line's sums, so they share the writing. */
#pragma unroll 1
        for (uint32_t k = seat.lane; k < UPS_ROWS; k += seat.lanes) {
            ups_sum sum = sums[0];
#pragma unroll
            for (int other = 1; other < UPS_ROWS; other++)
                sum = k == other ? sums[other] : sum;
            ups_deliver(&job, seat.split, first_row + k * seat.lines + seat.line, sum);
        }
        return;
    }
    if (threadIdx.x % UPS_WARP == 0)
#pragma unroll
        for (int k = 0; k < UPS_ROWS; k++)
            of_warps[k][threadIdx.x / UPS_WARP] = sums[k];
    __syncthreads();
    if (threadIdx.x < UPS_ROWS * seat.lines) {
        const uint32_t warps = seat.lanes / UPS_WARP;
        ups_sum sum = 0;
#pragma unroll 1
        for (uint32_t warp = 0; warp < warps; warp++)
            sum += ((const ups_sum *)of_warps)[threadIdx.x * warps + warp];
        ups_deliver(&job, seat.split, first_row + threadIdx.x, sum);
    }
}

/* Adds a group from each of `steps` rows, a block's height apart. */
UPS_INLINE void ups_step_down(const ups_product *job, uint64_t row, uint64_t group, uint32_t lines,
                              int steps, bool wide, ups_sum *sums)
{
    ups_group groups[UPS_LOADS];
    ups_sum factors[UPS_LOADS];
#pragma unroll
    for (int step = 0; step < steps; step++)
        groups[step] = ups_load_group(job, row + step * lines, group);
#pragma unroll
    for (int step = 0; step < steps; step++)
        factors[step] = ups_real_at(job->x, row + step * lines, wide);
#pragma unroll
    for (int step = 0; step < steps; step++)
#pragma unroll
        for (int i = 0; i < UPS_GROUP; i++)
            sums[i] = fma((ups_sum)groups[step].items[i], factors[step], sums[i]);
}

UPS_INLINE void ups_sum_down(const ups_product *job, ups_seat seat, uint64_t group, bool wide,
                             ups_sum *sums)
{
    const uint64_t end = min((seat.split + 1) * job->stretch, job->depth);
    uint64_t row = seat.split * job->stretch + seat.line;
#pragma unroll 1
    for (; row + (UPS_LOADS - 1) * seat.lines < end; row += UPS_LOADS * seat.lines)
        ups_step_down(job, row, group, seat.lines, UPS_LOADS, wide, sums);
#pragma unroll 1
    for (; row + 2 * seat.lines < end; row += 3 * seat.lines)
        ups_step_down(job, row, group, seat.lines, 3, wide, sums);
#pragma unroll 1
    for (; row < end; row += seat.lines)
        ups_step_down(job, row, group, seat.lines, 1, wide, sums);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_matrix_columns_kernel(ups_launch launch, ups_product job)
{
    __shared__ __align__(16) ups_sum of_lines[UPS_THREADS * UPS_GROUP];
    const ups_seat seat = ups_take_seat(&job);
    const uint64_t first_group = (uint64_t)seat.tile * seat.lanes;
    ups_sum sums[UPS_GROUP] = {};
    ups_follow_previous_kernel();
    if ((first_group + seat.lane) * UPS_GROUP < job.outputs) {
        if (job.wide)
            ups_sum_down(&job, seat, first_group + seat.lane, true, sums);
        else
            ups_sum_down(&job, seat, first_group + seat.lane, false, sums);
    }

    /* After the shuffles, one line is left of each warp, or each line of several warps. */
    ups_add_lanes(sums, UPS_GROUP, seat.lanes, UPS_WARP);
    const uint32_t spacing = max(seat.lanes, UPS_WARP);
    if (threadIdx.x % UPS_WARP < seat.lanes)
#pragma unroll
        for (int i = 0; i < UPS_GROUP; i++)
            of_lines[threadIdx.x * UPS_GROUP + i] = sums[i];
    __syncthreads();
#pragma unroll 1
    for (uint32_t column = threadIdx.x; column < seat.lanes * UPS_GROUP; column += UPS_THREADS) {
        ups_sum sum = 0;
#pragma unroll 1
        for (uint32_t thread = 0; thread < UPS_THREADS; thread += spacing)
            sum += of_lines[thread * UPS_GROUP + column];
        ups_deliver(&job, seat.split, first_group * UPS_GROUP + column, sum);
    }
}

/* Each line of at most a warp adds up the stretches of one output. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_matrix_gather_kernel(ups_launch launch, ups_product job)
{
    ups_follow_previous_kernel();
    const uint32_t lanes = 1U << job.lane_bits;
    const uint32_t lane = threadIdx.x & (lanes - 1);
    const uint32_t output = (blockIdx.x * UPS_THREADS + threadIdx.x) >> job.lane_bits;
    ups_sum sum = 0;
    for (uint32_t first = lane; output < job.outputs && first < job.splits; first += 16 * lanes) {
        ups_sum partials[16];
#pragma unroll
        for (int k = 0; k < 16; k++) {
            const uint32_t split = first + k * lanes;
            partials[k] = split < job.splits
                              ? ((const ups_sum *)job.partials)[split * job.outputs + output]
                              : 0;
        }
#pragma unroll
        for (int k = 0; k < 16; k++)
            sum += partials[k];
    }
    ups_add_lanes(&sum, 1, 1, lanes);
    if (lane == 0 && output < job.outputs)
        ups_finish(&job, output, sum);
}

#endif
