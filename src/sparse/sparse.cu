/*
 * Sparse products on a GPU. A warp takes a slice (sliced.h), and reads a batch of its steps before
 * it waits for any. If there are long rows, a first launch sums their cuts.
 *
 *   UPS_T, UPS_ACC_T       of values and of sums; integers are unsigned
 *   UPS_FUSES              products are exact in the sum's type, so fusing them changes nothing
 *   UPS_THREADS, UPS_BLOCKS, UPS_BATCH   for whole rows
 *   UPS_CUT_THREADS, UPS_CUT_BATCH       for cuts; no batch is longer
 */
#include "definitions"

#include "cuda/block.cuh"
#include "sparse/sparse_launch.h"

UPS_INLINE UPS_ACC_T ups_add_product(UPS_ACC_T sum, UPS_T a, UPS_T b)
{
#if UPS_FUSES
    return fma((double)a, (double)b, sum);
#else
    return sum + a * b;
#endif
}

UPS_INLINE UPS_ACC_T ups_sum_lanes(UPS_ACC_T sum, uint32_t lanes)
{
    for (uint32_t distance = lanes / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(UPS_ALL_LANES, sum, distance);
    return sum;
}

/* `coding` is the slice's; it and `batch` are constants. Only diagonals need the lane's `row`. */
UPS_INLINE UPS_ACC_T ups_sum_steps(ups_sliced matrix, ups_sparse_slice slice, ups_coding coding,
                                   const UPS_T *x, uint32_t row, uint32_t batch)
{
    const uint32_t lane = ups_lane();
    const uint32_t none = coding == UPS_NARROW ? UINT16_MAX : UINT32_MAX;
    const UPS_T *values = (const UPS_T *)matrix.values + (size_t)slice.first_step * UPS_WARP + lane;
    const uint16_t *narrow = (const uint16_t *)ups_columns_of(matrix, slice) + lane;
    const uint32_t *wide = (const uint32_t *)ups_columns_of(matrix, slice) + lane;
    const uint32_t diagonal = coding == UPS_DIAGONALS && lane < slice.steps ? __ldcs(wide) : 0;
    x += slice.first_column;

    UPS_ACC_T sum = 0;
#pragma unroll 1
    for (uint32_t first = 0; first < slice.steps; first += batch) {
        uint32_t columns[UPS_CUT_BATCH];
        UPS_T factors[UPS_CUT_BATCH], items[UPS_CUT_BATCH];
#pragma unroll
        for (uint32_t i = 0; i < batch; i++) {
            const bool is_step = first + i < slice.steps;
            factors[i] = is_step ? __ldcs(values + i * UPS_WARP) : 0;
            if (coding != UPS_DIAGONALS)
                columns[i] = !is_step               ? none
                             : coding == UPS_NARROW ? __ldcs(narrow + i * UPS_WARP)
                                                    : __ldcs(wide + i * UPS_WARP);
        }
#pragma unroll
        for (uint32_t i = 0; i < batch; i++) {
            if (coding == UPS_DIAGONALS)
                columns[i] = row + __shfl_sync(UPS_ALL_LANES, diagonal, first + i);
            const bool is_entry =
                coding == UPS_DIAGONALS ? first + i < slice.steps : columns[i] != none;
            items[i] = is_entry ? x[columns[i]] : 0;
        }
#pragma unroll
        for (uint32_t i = 0; i < batch; i++)
            sum = ups_add_product(sum, factors[i], items[i]);
        values += batch * UPS_WARP;
        narrow += batch * UPS_WARP;
        wide += batch * UPS_WARP;
    }
    return sum;
}

UPS_INLINE UPS_ACC_T ups_sum_pieces(ups_sliced matrix, ups_sparse_slice slice, const UPS_T *x,
                                    uint32_t batch)
{
    return ups_sum_lanes(slice.coding == UPS_NARROW
                             ? ups_sum_steps(matrix, slice, UPS_NARROW, x, 0, batch)
                             : ups_sum_steps(matrix, slice, UPS_WIDE, x, 0, batch),
                         1U << slice.spread);
}

/* Each warp takes every so many slices, and asks for its next one while it sums this one. */
UPS_INLINE void ups_sum_cuts(ups_launch launch, ups_sliced matrix, uint32_t index, uint32_t end,
                             uint32_t stride)
{
    for (; index < end; index += stride) {
        const ups_sparse_slice slice = matrix.slices[index];
        if (index + stride < end)
            ups_prefetch(&matrix.slices[index + stride]);
        const uint32_t slot = __ldcs(matrix.tags + (size_t)index * UPS_WARP + ups_lane());
        const UPS_ACC_T sum =
            ups_sum_pieces(matrix, slice, (const UPS_T *)launch.in, UPS_CUT_BATCH);
        if (ups_leads(slice, ups_lane(), slot))
            ((UPS_ACC_T *)launch.exchange.cells)[slot] = sum;
    }
}

/*
 * A block has a multiprocessor to itself, whose cache then holds the panel of x that its share of
 * the cuts reads. Loose cuts cost more, by no known amount, so all blocks take turns at them.
 */
extern "C" __global__ void __launch_bounds__(UPS_CUT_THREADS)
    ups_sparse_cuts_kernel(ups_launch launch, ups_sparse_launch own)
{
    ups_follow_previous_kernel();
    const uint32_t warps = UPS_CUT_THREADS / UPS_WARP;
    ups_sum_cuts(launch, own.matrix, ups_warp() * gridDim.x + blockIdx.x,
                 own.matrix.loose_slice_count, warps * gridDim.x);
    ups_sum_cuts(launch, own.matrix, own.shares[blockIdx.x] + ups_warp(),
                 own.shares[blockIdx.x + 1], warps);
}

UPS_INLINE UPS_ACC_T ups_scale(const void *at, uint64_t bits)
{
    UPS_T scale;
    memcpy(&scale, &bits, sizeof scale);
    return at ? *(const UPS_T *)at : scale;
}

UPS_INLINE void ups_finish_row(ups_sparse_launch own, uint32_t row, UPS_ACC_T sum)
{
    UPS_T *y = (UPS_T *)own.y + row;
    const UPS_ACC_T alpha = ups_scale(own.alpha_at, own.alpha);
    const UPS_ACC_T beta = ups_scale(own.beta_at, own.beta);
    const UPS_ACC_T product = alpha != 0 ? alpha * sum : 0;
    *y = (UPS_T)(beta != 0 ? product + beta * *y : product);
}

UPS_INLINE void ups_join_cuts(ups_sparse_launch own, const ups_long_row *row,
                              const UPS_ACC_T *slots)
{
    const uint32_t count = row[1].first_slot - row->first_slot;
    slots += row->first_slot;
    UPS_ACC_T sum = 0;
#pragma unroll 8
    for (uint32_t i = ups_lane(); i < count; i += UPS_WARP)
        sum += slots[i];
    sum = ups_sum_lanes(sum, UPS_WARP);
    if (ups_lane() == 0)
        ups_finish_row(own, row->row, sum);
}

UPS_INLINE void ups_sum_rows(ups_sparse_launch own, uint32_t index, const UPS_T *x)
{
    const ups_sparse_slice slice = own.matrix.slices[index];
    const uint32_t tag = __ldcs(own.matrix.tags + (size_t)index * UPS_WARP + ups_lane());
    const uint32_t row = ups_row_of(slice, tag);
    const UPS_ACC_T sum = slice.coding == UPS_DIAGONALS
                              ? ups_sum_steps(own.matrix, slice, UPS_DIAGONALS, x, row, UPS_BATCH)
                              : ups_sum_pieces(own.matrix, slice, x, UPS_BATCH);
    if (ups_leads(slice, ups_lane(), tag))
        ups_finish_row(own, row, sum);
}

UPS_INLINE void ups_finish_empty_rows(ups_sparse_launch own, uint32_t first_word)
{
    const uint32_t word = first_word + ups_lane();
    const uint32_t bits = word < own.matrix.empty_word_count ? own.matrix.empty_rows[word] : 0;
#pragma unroll 1
    for (uint32_t left = __ballot_sync(UPS_ALL_LANES, bits != 0); left; left &= left - 1) {
        const uint32_t holder = __ffs(left) - 1;
        if (__shfl_sync(UPS_ALL_LANES, bits, holder) >> ups_lane() & 1)
            ups_finish_row(own, (first_word + holder) * UPS_WARP + ups_lane(), 0);
    }
}

/* Each warp has one task: a long row, a slice of whole rows, or the empty rows among 1,024. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_sparse_rows_kernel(ups_launch launch, ups_sparse_launch own)
{
    ups_follow_previous_kernel();
    const ups_sliced matrix = own.matrix;
    const uint32_t task = blockIdx.x * UPS_WARPS + ups_uniform_warp();
    const uint32_t slice = task - matrix.long_row_count + matrix.cut_slice_count;
    if (task < matrix.long_row_count)
        ups_join_cuts(own, matrix.long_rows + task, (const UPS_ACC_T *)launch.exchange.cells);
    else if (slice < matrix.slice_count)
        ups_sum_rows(own, slice, (const UPS_T *)launch.in);
    else
        ups_finish_empty_rows(own, (slice - matrix.slice_count) * UPS_WARP);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_sparse_fill_kernel(ups_launch launch, ups_sparse_launch own)
{
    ups_follow_previous_kernel();
    const uint32_t slice = blockIdx.x * UPS_WARPS + ups_warp();
    if (slice < own.matrix.slice_count)
        ups_fill_lane(own.matrix, slice, ups_lane(), launch.in, sizeof(UPS_T));
}
