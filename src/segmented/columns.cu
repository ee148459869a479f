/*
 * Scans and reductions of columns on a GPU. A block takes a strip of neighbouring columns, so that
 * its reads are whole lines, and the threads that are left over share the rows of each column.
 * If strips are too few to fill the GPU, the rows are cut into bands too, and a first launch totals
 * those.
 *
 *   UPS_RUN  rows that a thread reads at once
 */
#include "segmented/results.cuh"

/* A thread's column. Its rows are numbered in the order of the work. */
typedef struct ups_column {
    const ups_in *in, *other;
    ups_out *out;
    uint64_t number;    /* Among those of all layers. */
    uint64_t first_row; /* Of its layer. */
    int place;          /* In its row. */
    uint32_t sharer, sharers;
    bool exists;
} ups_column;

UPS_INLINE uint64_t ups_row_at(const ups_segmented_launch *own, uint64_t done)
{
    return UPS_REVERSE ? own->rows - 1 - done : done;
}

/* Gives a thread the total of the sharers before it, and `*all` that of every one. */
UPS_INLINE ups_partial ups_share(ups_column column, uint32_t width, ups_partial mine,
                                 ups_partial *all, const ups_params *params)
{
    __shared__ ups_partial through[UPS_THREADS];
    *all = mine;
    if (column.sharers == 1)
        return ups_none();
    __syncthreads();
    through[threadIdx.x] = mine;
#pragma unroll 1
    for (uint32_t distance = width; distance < UPS_THREADS; distance *= 2) {
        __syncthreads();
        if (threadIdx.x >= distance)
            mine = ups_then(through[threadIdx.x - distance], mine, params);
        __syncthreads();
        through[threadIdx.x] = mine;
    }
    __syncthreads();
    *all = through[threadIdx.x | (UPS_THREADS - width)];
    return column.sharer > 0 ? through[threadIdx.x - width] : ups_none();
}

/* The rows that a thread holds at once. */
typedef struct ups_rows {
    ups_in items[UPS_RUN], others[UPS_RUN];
    uint64_t first;
    uint32_t count;
} ups_rows;

UPS_INLINE void ups_read_rows(ups_rows *run, const ups_segmented_launch *own, ups_column column,
                              uint64_t first, uint64_t end)
{
    run->first = first;
    run->count = column.exists ? min(end - min(first, end), (uint64_t)UPS_RUN) : 0;
    if (run->count == 0)
        return;
    /* The last row is read again in place of those that are missing, so that no read waits. */
    uint64_t at = ups_row_at(own, first) * own->in_pitch;
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; k++) {
        run->items[k] = column.in[at];
        run->others[k] = UPS_INPUTS == 2 ? column.other[at] : run->items[k];
        if (k + 1 < run->count)
            at += UPS_REVERSE ? -own->in_pitch : own->in_pitch;
    }
}

/* Returns the carry out of the run. */
UPS_INLINE ups_partial ups_walk_down(const ups_rows *run, const ups_segmented_launch *own,
                                     ups_column column, ups_partial carry, bool writes,
                                     const ups_params *params)
{
    uint64_t at = ups_row_at(own, run->first) * own->out_pitch;
#pragma unroll
    for (uint32_t k = 0; k < UPS_RUN; k++, at += UPS_REVERSE ? -own->out_pitch : own->out_pitch) {
        if (k < run->count) {
            const ups_acc before = carry.total;
            const uint64_t row = column.first_row + ups_row_at(own, run->first + k);
            carry = ups_then(
                carry,
                ups_some(ups_lift_from(run->items[k], run->others[k], row, column.place, params)),
                params);
            if (writes)
                column.out[at] = ups_finish(UPS_EXCLUSIVE ? before.value : carry.total.value);
        }
    }
    return carry;
}

/* This sharer's part of the numbers from `*first` to below `*end`. */
UPS_INLINE void ups_take_part(ups_column column, uint64_t *first, uint64_t *end)
{
    const uint64_t each = (*end - *first + column.sharers - 1) >> (__ffs(column.sharers) - 1);
    *first = min(*first + column.sharer * each, *end);
    *end = min(*first + each, *end);
}

UPS_INLINE ups_partial ups_fold_rows(const ups_columns_launch *own, ups_column column,
                                     uint64_t first, uint64_t end, const ups_params *params)
{
    ups_partial sum = ups_none();
    ups_take_part(column, &first, &end);
#pragma unroll 1
    for (; first < end; first += UPS_RUN) {
        ups_rows run;
        ups_read_rows(&run, &own->common, column, first, end);
        sum = ups_walk_down(&run, &own->common, column, sum, false, params);
    }
    ups_share(column, own->width, sum, &sum, params);
    return sum;
}

UPS_INLINE ups_partial *ups_band_total(const ups_columns_launch *own, ups_column column,
                                       uint64_t band)
{
    return (ups_partial *)own->band_totals + band * own->common.segments + column.number;
}

UPS_INLINE ups_partial ups_fold_bands(const ups_columns_launch *own, ups_column column,
                                      uint64_t end, const ups_params *params)
{
    ups_partial sum = ups_none();
    uint64_t first = 0;
    ups_take_part(column, &first, &end);
    for (; first < end && column.exists; first++)
        sum = ups_then(sum, *ups_band_total(own, column, first), params);
    ups_share(column, own->width, sum, &sum, params);
    return sum;
}

UPS_INLINE void ups_scan_rows(const ups_columns_launch *own, ups_column column, uint64_t first,
                              uint64_t end, ups_partial carry, const ups_params *params)
{
#pragma unroll 1
    for (; first < end; first += column.sharers * UPS_RUN) {
        ups_rows run;
        ups_partial all;
        ups_read_rows(&run, &own->common, column, first + column.sharer * UPS_RUN, end);
        const ups_partial mine =
            ups_walk_down(&run, &own->common, column, ups_none(), false, params);
        const ups_partial before = ups_share(column, own->width, mine, &all, params);
        ups_walk_down(&run, &own->common, column, ups_then(carry, before, params), true, params);
        carry = ups_then(carry, all, params);
    }
}

UPS_INLINE ups_column ups_find_column(ups_launch launch, const ups_columns_launch *own)
{
    const ups_segmented_launch *common = &own->common;
    ups_column column;
    column.number = (uint64_t)(blockIdx.x % own->strips) * own->width + threadIdx.x % own->width;
    column.exists = column.number < common->segments;
    column.sharer = threadIdx.x / own->width;
    column.sharers = UPS_THREADS / own->width;
    const uint64_t layer = column.number / common->columns;
    const uint64_t place = column.number - layer * common->columns;
    column.place = (int)place;
    column.first_row = layer * common->rows;
    column.in = (const ups_in *)launch.in + column.first_row * common->in_pitch + place;
    column.other = (const ups_in *)common->other + column.first_row * common->in_pitch + place;
    column.out = (ups_out *)common->out + column.first_row * common->out_pitch + place;
    return column;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_columns_kernel(ups_launch launch, ups_columns_launch own, ups_out initial, ups_params given)
{
    const ups_column column = ups_find_column(launch, &own);
    const uint32_t band = blockIdx.x / own.strips;
    const uint64_t first = band * own.band_rows;
    const uint64_t end = min(first + own.band_rows, own.common.rows);
    const bool speaks = column.exists && column.sharer == 0;
    ups_follow_previous_kernel();
    const ups_operands operands = ups_read_operands(launch, own.common.starts, initial, given);
    const ups_params *params = &operands.params;

    ups_partial sum = ups_none();
    if (own.totals_bands || (UPS_REDUCES && own.bands == 1))
        sum = ups_fold_rows(&own, column, first, end, params);
    else if (own.bands > 1)
        sum = ups_fold_bands(&own, column, UPS_REDUCES ? own.bands : band, params);
    if (own.totals_bands) {
        if (speaks)
            *ups_band_total(&own, column, band) = sum;
        return;
    }
    sum = ups_then(operands.fresh, sum, params);
    if (!UPS_REDUCES)
        ups_scan_rows(&own, column, first, end, sum, params);
    else if (speaks)
        ups_write_outcome(
            &own.common, column.number,
            ups_outcome_of(&operands, sum, column.first_row, column.first_row + own.common.rows));
}
