/*
 * The loops of a product, which take several rows at once.
 *
 *   UPS_IN_T         an item
 *   UPS_T, UPS_SIZE  the accumulator, and its bytes
 *   UPS_WIDTH        accumulators in a vector
 *   UPS_V(f)         this instance's name for f
 */

typedef UPS_T UPS_V(vector) __attribute__((vector_size(UPS_VECTOR_BYTES), may_alias));
typedef UPS_PASTE(ups_mask_, UPS_SIZE) UPS_V(mask) __attribute__((vector_size(UPS_VECTOR_BYTES)));

/* From f64 if `wide`, and else from f32. */
UPS_INLINE UPS_V(vector) UPS_V(load)(const void *array, size_t i, bool wide)
{
#if UPS_SIZE == 8
    return ups_load_reals(array, i, wide);
#else
    UPS_V(vector) values;
    (void)wide;
    memcpy(&values, (const float *)array + i, sizeof values);
    return values;
#endif
}

UPS_INLINE UPS_V(vector) UPS_V(items)(const UPS_IN_T *from)
{
    return UPS_V(load)(from, 0, sizeof *from == 8);
}

UPS_INLINE UPS_V(vector) UPS_V(add_product)(UPS_V(vector) sum, UPS_V(vector) a, UPS_V(vector) b)
{
#if defined(__AVX512F__) && UPS_SIZE == 4
    return _mm512_fmadd_ps(a, b, sum);
#elif defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, sum);
#else
    return sum + a * b;
#endif
}

/* Leaves each vector's total in one lane, in order, of the first few. */
UPS_INLINE void UPS_V(add_lanes)(UPS_V(vector) * vectors, size_t count)
{
#pragma GCC unroll 4
    for (int level = 0; level < __builtin_ctz(UPS_WIDTH); level++) {
        const size_t left = count >> level;
        const size_t pairs = left > 1 ? left / 2 : 1;
#pragma GCC unroll 4
        for (size_t i = 0; i < pairs; i++) {
            const UPS_V(vector) a = vectors[2 * i], b = vectors[left > 1 ? 2 * i + 1 : 0];
            vectors[i] = UPS_SHUFFLE(a, b, UPS_WIDTH, 0, 2) + UPS_SHUFFLE(a, b, UPS_WIDTH, 1, 2);
        }
    }
}

enum { UPS_V(line) = LINE_BYTES / sizeof(UPS_IN_T) };

UPS_INLINE void UPS_V(step_along)(UPS_V(vector) * totals, const UPS_IN_T *items, size_t rows,
                                  size_t pitch, ups_product_piece piece, size_t at)
{
    const UPS_V(vector) factors = UPS_V(load)(piece.factors, at, piece.wide_factors);
#pragma GCC unroll 8
    for (size_t k = 0; k < rows; k++)
        totals[k] = UPS_V(add_product)(totals[k], UPS_V(items)(items + k * pitch + at), factors);
}

UPS_INLINE void UPS_V(rows_along)(UPS_T *sums, size_t row, size_t rows, size_t apart,
                                  ups_product_piece piece)
{
    const size_t columns = piece.panel.columns, pitch = apart * piece.panel.pitch;
    const UPS_IN_T *items = (const UPS_IN_T *)piece.panel.items + row * piece.panel.pitch;
    const bool wide = piece.wide_factors;
    UPS_V(vector) totals[UPS_ROWS_AT_ONCE] = {{0}};
    size_t at = 0;
    for (; at + UPS_V(line) <= columns; at += UPS_V(line)) {
        prefetch_rows(piece.ahead, items + at, rows, pitch * sizeof *items);
#pragma GCC unroll 2
        for (size_t lane = 0; lane < UPS_V(line); lane += UPS_WIDTH)
            UPS_V(step_along)(totals, items, rows, pitch, piece, at + lane);
    }
    if (at < columns)
        prefetch_rows(piece.ahead, items + at, rows, pitch * sizeof *items);
    for (; at + UPS_WIDTH <= columns; at += UPS_WIDTH)
        UPS_V(step_along)(totals, items, rows, pitch, piece, at);
    if (at < columns) {
        /* What follows a row may be the next, and not finite. */
        const UPS_V(mask) wanted = (UPS_V(mask)){UPS_PASTE(UPS_LANES_, UPS_WIDTH)(0, 1)} <
                                   (UPS_PASTE(ups_mask_, UPS_SIZE))(columns - at);
        const UPS_V(vector) factors = UPS_V(load)(piece.factors, at, wide);
#pragma GCC unroll 8
        for (size_t k = 0; k < rows; k++) {
            const UPS_V(mask) last = (UPS_V(mask))UPS_V(items)(items + k * pitch + at) & wanted;
            totals[k] = UPS_V(add_product)(totals[k], (UPS_V(vector))last, factors);
        }
    }
    UPS_V(add_lanes)(totals, rows);
    if (rows >= UPS_WIDTH && apart == 1) {
#pragma GCC unroll 4
        for (size_t i = 0; i < rows / UPS_WIDTH; i++)
            ((UPS_V(vector) *)(sums + row))[i] += totals[i];
    } else {
#pragma GCC unroll 8
        for (size_t k = 0; k < rows; k++)
            sums[row + k * apart] += totals[k / UPS_WIDTH][k % UPS_WIDTH];
    }
}

/* Told the length of such short rows, the compiler gives each row a lane. */
UPS_INLINE void UPS_V(packed_along)(UPS_T *restrict sums, ups_product_piece piece, size_t columns)
{
    const UPS_IN_T *items = piece.panel.items;
    const UPS_T *factors = piece.factors;
    for (size_t row = 0; row < piece.panel.rows; row++) {
        UPS_T sum = 0;
#pragma GCC unroll 4
        for (size_t k = 0; k < columns; k++)
            sum += items[row * columns + k] * factors[k];
        sums[row] += sum;
    }
}

static void UPS_V(along)(void *sums, const ups_product_piece *given)
{
    const ups_product_piece piece = *given;
    const size_t pitch = piece.panel.pitch;
    if (pitch == 1) {
        UPS_V(packed_along)(sums, piece, 1);
    } else if (pitch == 2) {
        UPS_V(packed_along)(sums, piece, 2);
    } else if (pitch == 3) {
        UPS_V(packed_along)(sums, piece, 3);
    } else if (pitch == 4) {
        UPS_V(packed_along)(sums, piece, 4);
    } else {
        const size_t apart = piece.streams ? piece.panel.rows / piece.streams : 0;
        for (size_t row = 0; row < apart; row++) {
            if (piece.streams == UPS_FEW_STREAMS)
                UPS_V(rows_along)(sums, row, UPS_FEW_STREAMS, apart, piece);
            else
                UPS_V(rows_along)(sums, row, UPS_ROWS_AT_ONCE, apart, piece);
        }
        size_t row = apart * piece.streams;
        for (; row + UPS_ROWS_AT_ONCE <= piece.panel.rows; row += UPS_ROWS_AT_ONCE)
            UPS_V(rows_along)(sums, row, UPS_ROWS_AT_ONCE, 1, piece);
        for (; row < piece.panel.rows; row++)
            UPS_V(rows_along)(sums, row, 1, 1, piece);
    }
}

/* The rows' products are added up first, so that narrow rows do not all wait for one sum. */
UPS_INLINE void UPS_V(rows_down)(UPS_V(vector) * sums, size_t row, size_t rows, size_t apart,
                                 ups_product_piece piece)
{
    const size_t pitch = apart * piece.panel.pitch;
    const UPS_IN_T *items = (const UPS_IN_T *)piece.panel.items + row * piece.panel.pitch;
    UPS_V(vector) factors[UPS_ROWS_AT_ONCE];
#pragma GCC unroll 8
    for (size_t k = 0; k < rows; k++)
        factors[k] = ((const UPS_T *)piece.factors)[row + k * apart] - (UPS_V(vector)){0};
    for (size_t at = 0; at < piece.panel.columns; at += UPS_WIDTH, sums++) {
        if (at % UPS_V(line) == 0)
            prefetch_rows(piece.ahead, items + at, rows, pitch * sizeof *items);
        UPS_V(vector) total = UPS_V(items)(items + at) * factors[0];
#pragma GCC unroll 8
        for (size_t k = 1; k < rows; k++)
            total = UPS_V(add_product)(total, UPS_V(items)(items + k * pitch + at), factors[k]);
        *sums += total;
    }
}

enum { UPS_V(packed_pitch) = UPS_WIDTH / 2 };

/*
 * Rows much narrower than a vector would leave most lanes idle. But a vector's width of them is
 * `columns` whole vectors, and a shuffle gives each lane its row's factor. Returns the rows taken.
 */
static size_t UPS_V(packed_down)(UPS_T *sums, ups_product_piece piece)
{
    const size_t columns = piece.panel.columns, step = UPS_ROWS_AT_ONCE * UPS_WIDTH;
    UPS_V(vector) totals[UPS_V(packed_pitch)] = {{0}};
    UPS_V(mask) row_of_lane[UPS_V(packed_pitch)];
    for (size_t i = 0; i < columns * UPS_WIDTH; i++)
        row_of_lane[i / UPS_WIDTH][i % UPS_WIDTH] = (uint8_t)i / (uint8_t)columns;
    size_t row = 0;
    for (; row + step <= piece.panel.rows; row += step) {
        const UPS_IN_T *items = (const UPS_IN_T *)piece.panel.items + row * columns;
        for (size_t at = 0; piece.ahead && at < step * columns * sizeof *items; at += 64)
            __builtin_prefetch((const void *)((uintptr_t)items + piece.ahead + at));
        UPS_V(vector) factors[UPS_ROWS_AT_ONCE];
#pragma GCC unroll 8
        for (size_t k = 0; k < UPS_ROWS_AT_ONCE; k++)
            factors[k] = UPS_V(load)(piece.factors, row + k * UPS_WIDTH, piece.wide_factors);
        for (size_t i = 0; i < columns; i++, items += UPS_WIDTH) {
            UPS_V(vector) total = {0};
#pragma GCC unroll 8
            for (size_t k = 0; k < UPS_ROWS_AT_ONCE; k++)
                total = UPS_V(add_product)(total, UPS_V(items)(items + k * UPS_WIDTH * columns),
                                           UPS_PICK_LANES(factors[k], row_of_lane[i]));
            totals[i] += total;
        }
    }
    for (size_t column = 0; column < columns; column++)
        for (size_t i = column; i < columns * UPS_WIDTH; i += columns)
            sums[column] += totals[i / UPS_WIDTH][i % UPS_WIDTH];
    return row;
}

static void UPS_V(down)(void *sums, const ups_product_piece *given)
{
    const ups_product_piece piece = *given;
    const bool packs =
        piece.panel.pitch <= UPS_V(packed_pitch) && piece.panel.rows >= UPS_PACKED_ROWS;
    const size_t apart = piece.streams ? piece.panel.rows / piece.streams : 0;
    for (size_t row = 0; row < apart; row++) {
        if (piece.streams == UPS_FEW_STREAMS)
            UPS_V(rows_down)(sums, row, UPS_FEW_STREAMS, apart, piece);
        else
            UPS_V(rows_down)(sums, row, UPS_ROWS_AT_ONCE, apart, piece);
    }
    size_t row = packs ? UPS_V(packed_down)(sums, piece) : apart * piece.streams;
    for (; row + UPS_ROWS_AT_ONCE <= piece.panel.rows; row += UPS_ROWS_AT_ONCE)
        UPS_V(rows_down)(sums, row, UPS_ROWS_AT_ONCE, 1, piece);
    /* Each pass loads and stores every sum, so the rest go together too. */
    for (; row + 4 <= piece.panel.rows; row += 4)
        UPS_V(rows_down)(sums, row, 4, 1, piece);
    if (row + 3 == piece.panel.rows)
        UPS_V(rows_down)(sums, row, 3, 1, piece);
    else if (row + 2 == piece.panel.rows)
        UPS_V(rows_down)(sums, row, 2, 1, piece);
    else if (row < piece.panel.rows)
        UPS_V(rows_down)(sums, row, 1, 1, piece);
}

#undef UPS_IN_T
#undef UPS_T
#undef UPS_SIZE
#undef UPS_WIDTH
#undef UPS_V
