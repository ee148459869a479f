/*
 * A sparse product on the CPU. A slice's lanes are a few vectors, and every sum has the order that
 * it has on a GPU.
 *
 *   UPS_T, UPS_ACC_T  of values and of sums; integers are unsigned
 *   UPS_WIDENS        defined as 1 for float and double
 *   UPS_NAME(f)       this instance's name for f
 */

#define UPS_LANES   (UPS_VECTOR_BYTES / sizeof(UPS_ACC_T))
#define UPS_VECTORS (UPS_SLICE_LANES / UPS_LANES)

typedef UPS_ACC_T UPS_NAME(vector) __attribute__((vector_size(UPS_VECTOR_BYTES)));
typedef UPS_T UPS_NAME(items) __attribute__((vector_size(UPS_LANES * sizeof(UPS_T))));

typedef struct {
    UPS_ACC_T alpha, beta;
} UPS_NAME(scales);

UPS_INLINE UPS_NAME(scales) UPS_NAME(scales_of)(const ups_product *job)
{
    return (UPS_NAME(scales)){job->alpha ? *(const UPS_T *)job->alpha : 1,
                              job->beta ? *(const UPS_T *)job->beta : 0};
}

UPS_INLINE void UPS_NAME(finish_row)(UPS_T *y, UPS_NAME(scales) by, UPS_ACC_T sum)
{
    const UPS_ACC_T product = by.alpha != 0 ? by.alpha * sum : 0;
    *y = (UPS_T)(by.beta != 0 ? product + by.beta * *y : product);
}

UPS_INLINE UPS_ACC_T UPS_NAME(sum_lanes)(UPS_ACC_T *sums, size_t lanes)
{
    for (size_t distance = lanes / 2; distance > 0; distance /= 2)
        for (size_t lane = 0; lane < distance; lane++)
            sums[lane] += sums[opaque(lane + distance)];
    return sums[0];
}

UPS_INLINE UPS_NAME(vector) UPS_NAME(widen)(UPS_NAME(items) items)
{
#if defined(UPS_X86) && UPS_WIDENS
    return UPS_X86(cvtps_pd)(items);
#else
    return __builtin_convertvector(items, UPS_NAME(vector));
#endif
}

UPS_INLINE UPS_NAME(vector) UPS_NAME(load)(const UPS_T *from)
{
    UPS_NAME(items) items;
    memcpy(&items, from, sizeof items);
    return UPS_NAME(widen)(items);
}

/* The items of x for a vector of columns of `size` bytes. Gather instructions are no faster. */
UPS_INLINE UPS_NAME(vector)
    UPS_NAME(gather)(const UPS_T *x, const void *columns, size_t size, bool is_full)
{
    static const UPS_T zero = 0;
    UPS_NAME(items) items = {0};
#pragma GCC unroll 16
    for (size_t lane = 0; lane < UPS_LANES; lane++) {
        const size_t column = ups_word_at(columns, lane, size);
        const bool is_entry = is_full || column != (size == 2 ? UINT16_MAX : UINT32_MAX);
        const UPS_T *item = is_entry ? x + column : &zero;
        if (!is_full)
            __asm__("" : "+r"(item)); /* Keeps the choice from becoming a branch. */
        items[lane] = *item;
    }
    return UPS_NAME(widen)(items);
}

UPS_INLINE void UPS_NAME(add_steps)(UPS_NAME(vector) * sums, const UPS_T *values, const UPS_T *x,
                                    const char *columns, size_t size, size_t first, size_t end,
                                    bool is_full)
{
    for (size_t at = first * UPS_SLICE_LANES; at < end * UPS_SLICE_LANES;) {
        read_ahead(values + at, UPS_SLICE_LANES * sizeof *values);
        read_ahead(columns + at * size, UPS_SLICE_LANES * size);
#pragma GCC unroll 1
        for (size_t v = 0; v < UPS_VECTORS; v++, at += UPS_LANES)
            sums[v] += UPS_NAME(load)(values + at) *
                       UPS_NAME(gather)(x, columns + at * size, size, is_full);
    }
}

UPS_INLINE void UPS_NAME(sum_steps)(UPS_NAME(vector) * sums, const UPS_T *values, const UPS_T *x,
                                    const void *columns, size_t size, ups_sparse_slice slice)
{
    for (size_t v = 0; v < UPS_VECTORS; v++)
        sums[v] = (UPS_NAME(vector)){0};
    UPS_NAME(add_steps)(sums, values, x, columns, size, 0, slice.full_steps, true);
    UPS_NAME(add_steps)(sums, values, x, columns, size, slice.full_steps, slice.steps, false);
}

/* A vector's rows mostly follow each other, and then so do its items of x. */
UPS_INLINE void UPS_NAME(sum_diagonals)(UPS_NAME(vector) * sums, const UPS_T *values,
                                        const UPS_T *x, const int32_t *diagonals,
                                        const uint32_t *rows, size_t steps)
{
#pragma GCC unroll 1
    for (size_t v = 0; v < UPS_VECTORS; v++, rows += UPS_LANES) {
        const bool is_run = rows[UPS_LANES - 1] - rows[0] == UPS_LANES - 1;
        UPS_NAME(vector) sum = {0};
        for (size_t step = 0; step < steps; step++) {
            const UPS_T *from = x + diagonals[step];
            read_ahead(values + (v * steps + step) * UPS_LANES, 1);
            sum += UPS_NAME(load)(values + step * UPS_SLICE_LANES + v * UPS_LANES) *
                   (is_run ? UPS_NAME(load)(from + rows[0])
                           : UPS_NAME(gather)(from, rows, sizeof *rows, true));
        }
        sums[v] = sum;
    }
}

/* For a slice that has a whole row on every lane, and a `y` that is not read. */
UPS_INLINE void UPS_NAME(write_rows)(UPS_T *y, const uint32_t *rows, bool is_run, UPS_ACC_T alpha,
                                     const UPS_ACC_T *sums)
{
    UPS_T results[UPS_SLICE_LANES];
#pragma GCC unroll 4
    for (size_t lane = 0; lane < UPS_SLICE_LANES; lane++)
        results[lane] = (UPS_T)(alpha * sums[lane]);
    if (is_run) {
        memcpy(y + rows[0], results, sizeof results);
        return;
    }
#pragma GCC unroll 4
    for (size_t lane = 0; lane < UPS_SLICE_LANES; lane++)
        y[rows[lane]] = results[lane];
}

static void UPS_NAME(sum_slices)(const ups_product *job, size_t first, size_t end)
{
    const ups_sliced matrix = job->matrix;
    const UPS_NAME(scales) scales = UPS_NAME(scales_of)(job);
    UPS_T *y = job->y;
    for (size_t index = first; index < end; index++) {
        const ups_sparse_slice slice = matrix.slices[index];
        const uint32_t *tags = matrix.tags + index * UPS_SLICE_LANES;
        const UPS_T *values = (UPS_T *)matrix.values + (size_t)slice.first_step * UPS_SLICE_LANES;
        const void *columns = ups_columns_of(matrix, slice);
        const UPS_T *x = (const UPS_T *)job->x + slice.first_column;
        uint32_t rows[UPS_SLICE_LANES];
        find_rows(rows, slice, tags);

        union {
            UPS_NAME(vector) vectors[UPS_VECTORS];
            UPS_ACC_T lanes[UPS_SLICE_LANES];
        } sums;
        if (slice.coding == UPS_DIAGONALS)
            UPS_NAME(sum_diagonals)(sums.vectors, values, x, columns, rows, slice.steps);
        else if (slice.coding == UPS_NARROW)
            UPS_NAME(sum_steps)(sums.vectors, values, x, columns, sizeof(uint16_t), slice);
        else
            UPS_NAME(sum_steps)(sums.vectors, values, x, columns, sizeof(uint32_t), slice);

        const bool is_cut = index < matrix.cut_slice_count;
        if (!is_cut && slice.spread == 0 && slice.full_steps > 0 && scales.alpha != 0 &&
            scales.beta == 0) {
            const bool is_run = slice.coding == UPS_DIAGONALS &&
                                rows[UPS_SLICE_LANES - 1] - rows[0] == UPS_SLICE_LANES - 1;
            UPS_NAME(write_rows)(y, rows, is_run, scales.alpha, sums.lanes);
            continue;
        }
        const size_t lanes = (size_t)1 << slice.spread;
        for (size_t lane = 0; lane < UPS_SLICE_LANES && tags[lane] != UPS_NO_TAG; lane += lanes) {
            const UPS_ACC_T sum = UPS_NAME(sum_lanes)(sums.lanes + lane, lanes);
            if (is_cut)
                ((UPS_ACC_T *)job->slots)[tags[lane]] = sum;
            else
                UPS_NAME(finish_row)(y + rows[lane], scales, sum);
        }
    }
}

static void UPS_NAME(join_long_rows)(const ups_product *job, size_t first, size_t end)
{
    for (const ups_long_row *row = job->matrix.long_rows + first; first < end; first++, row++) {
        const UPS_ACC_T *slots = (const UPS_ACC_T *)job->slots + row->first_slot;
        UPS_ACC_T sums[UPS_SLICE_LANES] = {0};
        for (size_t i = 0; i < row[1].first_slot - row->first_slot; i++)
            sums[i % UPS_SLICE_LANES] += slots[i];
        UPS_NAME(finish_row)
        ((UPS_T *)job->y + row->row, UPS_NAME(scales_of)(job),
         UPS_NAME(sum_lanes)(sums, UPS_SLICE_LANES));
    }
}

static void UPS_NAME(finish_empty_words)(const ups_product *job, size_t first, size_t end)
{
    const UPS_NAME(scales) scales = UPS_NAME(scales_of)(job);
    for (size_t word = first; word < end; word++)
        for (uint32_t bits = job->matrix.empty_rows[word]; bits; bits &= bits - 1)
            UPS_NAME(finish_row)((UPS_T *)job->y + 32 * word + __builtin_ctz(bits), scales, 0);
}

static const ups_product_loops UPS_NAME(loops) = {UPS_NAME(sum_slices), UPS_NAME(join_long_rows),
                                                  UPS_NAME(finish_empty_words)};

#undef UPS_LANES
#undef UPS_VECTORS
#undef UPS_WIDENS
#undef UPS_T
#undef UPS_ACC_T
#undef UPS_NAME
