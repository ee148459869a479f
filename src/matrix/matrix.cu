/*
 * A matrix's kernels. The copy between padded and unpadded rows is here.
 *
 *   UPS_ITEM_T, UPS_BITS_T  an item, and an unsigned integer as wide
 *   UPS_THREADS
 */
#include "definitions"

#include "cuda/count.cuh"
#include "matrix/matrix_launch.h"

#include "matrix/product.cuh"
#include "matrix/sample.cuh"

/* A thread moves on by the whole grid, which is so many rows and columns. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_matrix_copy_kernel(ups_launch launch, ups_copying job)
{
    ups_follow_previous_kernel();
    const uint64_t columns = job.to.columns;
    const uint64_t first = (uint64_t)blockIdx.x * UPS_THREADS + threadIdx.x;
    const uint64_t step = (uint64_t)gridDim.x * UPS_THREADS;
    const uint64_t rows_on = step / columns, columns_on = step % columns;
    UPS_BITS_T *restrict to = (UPS_BITS_T *)job.to.items;
    const UPS_BITS_T *restrict from = (const UPS_BITS_T *)job.from.items;
    for (uint64_t row = first / columns, column = first % columns; row < job.to.rows;) {
        to[row * job.to.pitch + column] = from[row * job.from.pitch + column];
        column += columns_on;
        row += rows_on + (column >= columns);
        column -= column >= columns ? columns : 0;
    }
}
