/*
 * Joins rows to their columns' carries with a built-in operator; operator.h lists the parameters.
 * A vector of carries stays in its register for a few rows, which join it in their order.
 */

#if UPS_SCAN_LANES * UPS_SIZE == UPS_VECTOR_BYTES
#define UPS_V(f)         UPS_NAME(narrow_##f)
#define UPS_FOLDED_ROWS  4
#define UPS_SCANNED_ROWS 2

/*
 * It prefetches the next rows. A core's own prefetcher would run on into the neighbouring strip
 * instead, and take its lines from the thread that writes them.
 */
UPS_INLINE void UPS_NAME(join_tall)(ups_rows rows, const UPS_IN_T *in, UPS_OUT_T *out,
                                    size_t columns, int tall, bool writes)
{
    UPS_T *carries = rows.carry;
    size_t i = 0;
    for (; i + UPS_SCAN_LANES <= columns; i += UPS_SCAN_LANES) {
        UPS_V(vector) sums[UPS_FOLDED_ROWS + 1];
        memcpy(sums, carries + i, sizeof *sums);
#pragma GCC unroll 4
        for (int row = 0; row < tall; row++) {
            if (i * sizeof *in % 64 == 0)
                __builtin_prefetch(in + (row + tall) * rows.in_stride + i);
            sums[row + 1] = UPS_V(combine)(sums[row], UPS_V(load)(in + row * rows.in_stride + i));
        }
        memcpy(carries + i, sums + tall, sizeof *sums);
        if (!writes)
            continue;
#pragma GCC unroll 4
        for (int row = 0; row < tall; row++) {
            const UPS_V(vector) result = rows.exclusive ? sums[row] : sums[row + 1];
            if (i * sizeof *out % 64 == 0)
                ups_prefetch_to_write(out + (row + tall) * rows.out_stride + i);
            UPS_NAME(store)(out + row * rows.out_stride + i, result);
        }
    }
#pragma GCC unroll 1
    for (; i < columns; i++) {
        UPS_T sum = carries[i];
        for (int row = 0; row < tall; row++) {
            const UPS_T before = sum;
            sum = UPS_NAME(join_values)(sum, UPS_VALUE_OF((in + row * rows.in_stride)[i]), NULL);
            if (writes)
                (out + row * rows.out_stride)[i] = (UPS_OUT_T)(rows.exclusive ? before : sum);
        }
        carries[i] = sum;
        __asm__ volatile(""); /* Too few are left to be worth vectorising. */
    }
}

static void UPS_NAME(join_rows)(const ups_rows *given, const ups_block *block)
{
    ups_rows rows = *given;
    ups_block rest = *block;
    /* Long rows that follow each other are quickest read in order, a row at a time. */
    const size_t bytes = rest.count * sizeof(UPS_IN_T);
    const bool is_strip = (size_t)labs(rows.in_stride) > rest.count;
    const size_t longest = rest.from_memory ? 128 : rows.out ? 1024 : SIZE_MAX;
    const bool is_half = UPS_IS_FLOAT && sizeof(UPS_IN_T) == 2; /* Only vectors convert it well. */
    const bool pays = !rest.other && (is_strip || is_half || bytes <= longest);
    const int tall = rows.out ? UPS_SCANNED_ROWS : UPS_FOLDED_ROWS;
    for (; pays && rows.count >= tall; rows.count -= tall) {
        ups_prefetch_ahead(rest.in, rest.from_memory && !is_strip ? (size_t)tall * bytes : 0);
        if (rows.out) {
            UPS_NAME(join_tall)(rows, rest.in, rows.out, rest.count, UPS_SCANNED_ROWS, true);
            rows.out = (UPS_OUT_T *)rows.out + tall * rows.out_stride;
        } else {
            UPS_NAME(join_tall)(rows, rest.in, NULL, rest.count, UPS_FOLDED_ROWS, false);
        }
        rest.in = (const UPS_IN_T *)rest.in + tall * rows.in_stride;
    }
    UPS_NAME(join_each_row)(&rows, &rest);
}

#undef UPS_FOLDED_ROWS
#undef UPS_SCANNED_ROWS
#undef UPS_V
#else
static void UPS_NAME(join_rows)(const ups_rows *rows, const ups_block *block)
{
    UPS_NAME(join_each_row)(rows, block);
}
#endif
