/*
 * The loops that combine one value at a time, for built-in operators and users' alike. Those over
 * rows leave the compiler independent columns to vectorise.
 *
 *   UPS_T, UPS_IN_T, UPS_OUT_T   the accumulator, what is read, and what a scan writes
 *   UPS_OP, UPS_NAME(f)          the operator, and this instance's name for f
 *   UPS_NAME(join_values)(a, b, params)
 *   UPS_NAME(value_at)(in, other, at)   an input, or the product of two
 *   UPS_NAME(fold)               as in ups_loops
 *   UPS_EMPTY(cuts, c)           the result for no items
 */

UPS_INLINE void UPS_NAME(fold_serially)(UPS_T *restrict totals, const ups_block *block,
                                        const ups_cuts *cuts, size_t components)
{
    const ups_block items = *block;
    const ups_cuts given = *cuts;
    const UPS_IN_T *other = UPS_OP == UPS_OP_SUM ? items.other : NULL;
    for (size_t k = 0; k < given.segments; k++, totals += components) {
        const size_t first = (size_t)(given.at[k] - given.at[0]) * components;
        const size_t count = given.at[k + 1] - given.at[k];
        if (count >= UPS_LONG_SEGMENT) {
            const ups_block segment = {(const UPS_IN_T *)items.in + first,
                                       other ? other + first : NULL,
                                       count,
                                       components,
                                       items.params,
                                       false};
            UPS_NAME(fold)(totals, &segment);
        }
        for (size_t c = 0; c < components; c++) {
            if (count == 0) {
                totals[c] = given.starts ? ((const UPS_T *)given.start)[c] : UPS_EMPTY(given, c);
                continue;
            }
            UPS_T sum = count < UPS_LONG_SEGMENT ? UPS_NAME(value_at)(items.in, other, first + c)
                                                 : totals[c];
            for (size_t i = 1; i < count && count < UPS_LONG_SEGMENT; i++) {
                sum = UPS_NAME(join_values)(
                    sum, UPS_NAME(value_at)(items.in, other, first + i * components + c),
                    items.params);
                __asm__ volatile(""); /* Too few to be worth vectorising. */
            }
            totals[c] = given.starts ? UPS_NAME(join_values)(((const UPS_T *)given.start)[c], sum,
                                                             items.params)
                                     : sum;
        }
    }
}

UPS_INLINE void UPS_NAME(join_columns)(UPS_T *restrict carry, UPS_OUT_T *out, const UPS_IN_T *in,
                                       const UPS_IN_T *other, size_t count, ups_rows rows,
                                       const void *params)
{
    const bool reverse = UPS_OP == UPS_OP_CUSTOM && rows.reverse; /* The others commute. */
    if (!out) {
        for (size_t i = 0; i < count; i++) {
            const UPS_T x = UPS_NAME(value_at)(in, other, i);
            carry[i] =
                UPS_NAME(join_values)(reverse ? x : carry[i], reverse ? carry[i] : x, params);
        }
        return;
    }
    UPS_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        const UPS_T x = UPS_NAME(value_at)(in, NULL, i);
        const UPS_T before = carry[i];
        carry[i] = UPS_NAME(join_values)(reverse ? x : before, reverse ? before : x, params);
        out[i] = rows.exclusive ? before : carry[i];
    }
}

static void UPS_NAME(join_each_row)(const ups_rows *given, const ups_block *block)
{
    const ups_rows rows = *given;
    const size_t columns = block->count;
    const size_t piece = block->from_memory ? UPS_PREFETCHED_BYTES / sizeof(UPS_IN_T) : columns;
    for (ptrdiff_t row = 0; row < rows.count; row++) {
        for (size_t first = 0; first < columns; first += piece) {
            const size_t count = columns - first < piece ? columns - first : piece;
            const ptrdiff_t at = row * rows.in_stride + (ptrdiff_t)first;
            const UPS_IN_T *in = (const UPS_IN_T *)block->in + at;
            const UPS_IN_T *other =
                UPS_OP == UPS_OP_SUM && block->other ? (const UPS_IN_T *)block->other + at : NULL;
            UPS_OUT_T *out =
                rows.out ? (UPS_OUT_T *)rows.out + row * rows.out_stride + first : NULL;
            if (block->from_memory)
                ups_prefetch_row(in, rows.in_stride, columns, count, sizeof *in);
            if (block->from_memory && out)
                ups_prefetch_row(out, rows.out_stride, columns, count, sizeof *out);
            UPS_NAME(join_columns)
            ((UPS_T *)rows.carry + first, out, in, other, count, rows, block->params);
        }
    }
}

#if UPS_OP == UPS_OP_MIN || UPS_OP == UPS_OP_MAX
static void UPS_NAME(find_rows)(const ups_rows *given, const ups_block *block,
                                int64_t *restrict winners, int64_t first)
{
    const ups_rows rows = *given;
    const size_t columns = block->count;
    UPS_T *restrict best = rows.carry;
    for (ptrdiff_t row = 0; row < rows.count; row++) {
        const UPS_T *in = (const UPS_T *)block->in + row * rows.in_stride;
        if (block->from_memory)
            ups_prefetch_row(in, rows.in_stride, columns, columns, sizeof *in);
        for (size_t i = 0; i < columns; i++) {
            const bool holds = UPS_OP == UPS_OP_MIN ? best[i] <= in[i] : best[i] >= in[i];
            const bool is_nan = UPS_IS_FLOAT && isnan((double)best[i]);
            const bool wins = !(holds | is_nan);
            best[i] = wins ? in[i] : best[i];
            winners[i] = wins ? first + row : winners[i];
        }
    }
}
#endif
