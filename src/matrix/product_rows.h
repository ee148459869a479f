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

UPS_INLINE UPS_V(vector) UPS_V(load)(const UPS_IN_T *from)
{
    UPS_IN_T __attribute__((vector_size(UPS_WIDTH * sizeof(UPS_IN_T)))) items;
    memcpy(&items, from, sizeof items);
#if defined(UPS_WIDENS) && defined(UPS_X86)
    return UPS_X86(cvtps_pd)(items);
#else
    return __builtin_convertvector(items, UPS_V(vector));
#endif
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
    for (int width = UPS_WIDTH; width > 1; width /= 2, count = (count + 1) / 2) {
#pragma GCC unroll 4
        for (size_t i = 0; 2 * i < count; i++) {
            const UPS_V(vector) a = vectors[2 * i], b = vectors[count > 1 ? 2 * i + 1 : 0];
            vectors[i] = UPS_SHUFFLE(a, b, UPS_WIDTH, 0, 2) + UPS_SHUFFLE(a, b, UPS_WIDTH, 1, 2);
        }
    }
}

UPS_INLINE void UPS_V(rows_along)(UPS_T *sums, const UPS_IN_T *items, size_t rows, size_t columns,
                                  size_t pitch, const UPS_V(vector) * factors, size_t ahead)
{
    UPS_V(vector) totals[UPS_ROWS_AT_ONCE] = {{0}};
    size_t at = 0;
    for (; at + UPS_WIDTH <= columns; at += UPS_WIDTH, factors++) {
#pragma GCC unroll 8
        for (size_t k = 0; k < rows; k++) {
            if (ahead)
                __builtin_prefetch(items + k * pitch + at + ahead);
            totals[k] =
                UPS_V(add_product)(totals[k], UPS_V(load)(items + k * pitch + at), *factors);
        }
    }
    if (at < columns) {
        /* What follows a row may be the next, and not finite. */
        const UPS_V(mask) wanted = (UPS_V(mask)){UPS_PASTE(UPS_LANES_, UPS_WIDTH)(0, 1)} <
                                   (UPS_PASTE(ups_mask_, UPS_SIZE))(columns - at);
#pragma GCC unroll 8
        for (size_t k = 0; k < rows; k++) {
            const UPS_V(mask) last = (UPS_V(mask))UPS_V(load)(items + k * pitch + at) & wanted;
            totals[k] = UPS_V(add_product)(totals[k], (UPS_V(vector))last, *factors);
        }
    }
    UPS_V(add_lanes)(totals, rows);
    for (size_t k = 0; k < rows; k++)
        sums[k] += totals[k / UPS_WIDTH][k % UPS_WIDTH];
}

static void UPS_V(along)(void *sums, const ups_panel *panel, const void *factors)
{
    const ups_panel own = *panel;
    const UPS_IN_T *items = own.items;
    size_t row = 0;
    for (; row + UPS_ROWS_AT_ONCE <= own.rows; row += UPS_ROWS_AT_ONCE)
        UPS_V(rows_along)
    ((UPS_T *)sums + row, items + row * own.pitch, UPS_ROWS_AT_ONCE, own.columns, own.pitch,
     factors, 0);
    for (; row < own.rows; row++)
        UPS_V(rows_along)
    ((UPS_T *)sums + row, items + row * own.pitch, 1, own.columns, own.pitch, factors, 0);
}

/* The rows' products are added up first, so that narrow rows do not all wait for one sum. */
UPS_INLINE void UPS_V(rows_down)(UPS_V(vector) * sums, const UPS_IN_T *items, size_t rows,
                                 size_t columns, size_t pitch, const UPS_T *given)
{
    UPS_V(vector) factors[UPS_ROWS_AT_ONCE];
#pragma GCC unroll 8
    for (size_t k = 0; k < rows; k++)
        factors[k] = given[k] - (UPS_V(vector)){0};
    for (size_t at = 0; at < columns; at += UPS_WIDTH, sums++) {
        UPS_V(vector) total = UPS_V(load)(items + at) * factors[0];
#pragma GCC unroll 8
        for (size_t k = 1; k < rows; k++)
            total = UPS_V(add_product)(total, UPS_V(load)(items + k * pitch + at), factors[k]);
        *sums += total;
    }
}

static void UPS_V(down)(void *sums, const ups_panel *panel, const void *factors)
{
    const ups_panel own = *panel;
    const UPS_IN_T *items = own.items;
    size_t row = 0;
    for (; row + UPS_ROWS_AT_ONCE <= own.rows; row += UPS_ROWS_AT_ONCE)
        UPS_V(rows_down)
    (sums, items + row * own.pitch, UPS_ROWS_AT_ONCE, own.columns, own.pitch,
     (const UPS_T *)factors + row);
    for (; row < own.rows; row++)
        UPS_V(rows_down)
    (sums, items + row * own.pitch, 1, own.columns, own.pitch, (const UPS_T *)factors + row);
}

#undef UPS_IN_T
#undef UPS_T
#undef UPS_SIZE
#undef UPS_WIDTH
#undef UPS_WIDENS
#undef UPS_V
