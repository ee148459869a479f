/*
 * Scans short rows of 64-bit sums a value at a time; operator.h lists the parameters. A core
 * overlaps the rows by itself, which beats a masked scan within so few lanes.
 */

#define UPS_LONGEST_ROW 64

static void UPS_NAME(scan_rows)(const ups_rows *given, const ups_block *block)
{
    const ups_rows rows = *given;
    const size_t columns = block->count;
    const UPS_T start = rows.carry ? *(const UPS_T *)rows.carry : UPS_IDENTITY;
    for (ptrdiff_t row = 0; row < rows.count; row++) {
        const UPS_IN_T *in = (const UPS_IN_T *)block->in + row * rows.in_stride;
        UPS_OUT_T *out = (UPS_OUT_T *)rows.out + row * rows.out_stride;
        UPS_T sum = start;
        ups_prefetch_ahead(in, columns * sizeof *in);
        for (size_t done = 0; done < columns; done++) {
            const size_t i = rows.reverse ? columns - 1 - done : done;
            const UPS_T before = sum;
            sum += (UPS_T)in[i];
            out[i] = (UPS_OUT_T)(rows.exclusive ? before : sum);
        }
    }
}
