/*
 * Joins rows to their columns' carries with a built-in operator; operator.h lists the parameters.
 * A vector of carries stays in its register for a few rows, which join it in their order.
 */

#if UPS_SCAN_LANES * UPS_SIZE == UPS_VECTOR_BYTES
#define UPS_V(f) UPS_NAME(narrow_##f)
#define UPS_TALL 4

UPS_INLINE void UPS_NAME(join_tall)(ups_rows rows, const UPS_IN_T *in, UPS_OUT_T *out,
                                    size_t columns, bool writes)
{
    UPS_T *carries = rows.carry;
    size_t i = 0;
    for (; i + UPS_SCAN_LANES <= columns; i += UPS_SCAN_LANES) {
        UPS_V(vector) sums[UPS_TALL + 1];
        memcpy(sums, carries + i, sizeof *sums);
#pragma GCC unroll 4
        for (int row = 0; row < UPS_TALL; row++)
            sums[row + 1] = UPS_V(combine)(sums[row], UPS_V(load)(in + row * rows.in_stride + i));
        memcpy(carries + i, sums + UPS_TALL, sizeof *sums);
#pragma GCC unroll 4
        for (int row = 0; writes && row < UPS_TALL; row++) {
            const UPS_V(vector) result = rows.exclusive ? sums[row] : sums[row + 1];
            UPS_NAME(store)(out + row * rows.out_stride + i, result);
        }
    }
#pragma GCC unroll 1
    for (; i < columns; i++) {
        UPS_T sum = carries[i];
        for (int row = 0; row < UPS_TALL; row++) {
            const UPS_T before = sum;
            sum = UPS_NAME(join_values)(sum, (UPS_T)(in + row * rows.in_stride)[i], NULL);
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
    /* Memory is quickest read in order, a row at a time, unless rows are about a line long. */
    const bool pays = !rest.other && (!rest.from_memory || rest.count * sizeof(UPS_IN_T) <= 128);
    for (; pays && rows.count >= UPS_TALL; rows.count -= UPS_TALL) {
        ups_prefetch_ahead(rest.in,
                           rest.from_memory ? UPS_TALL * rest.count * sizeof(UPS_IN_T) : 0);
        if (rows.out) {
            UPS_NAME(join_tall)(rows, rest.in, rows.out, rest.count, true);
            rows.out = (UPS_OUT_T *)rows.out + UPS_TALL * rows.out_stride;
        } else {
            UPS_NAME(join_tall)(rows, rest.in, NULL, rest.count, false);
        }
        rest.in = (const UPS_IN_T *)rest.in + UPS_TALL * rows.in_stride;
    }
    UPS_NAME(join_each_row)(&rows, &rest);
}

#undef UPS_TALL
#undef UPS_V
#else
static void UPS_NAME(join_rows)(const ups_rows *rows, const ups_block *block)
{
    UPS_NAME(join_each_row)(rows, block);
}
#endif
