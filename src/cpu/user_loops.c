/* The loops of a user's operator and transform, compiled at plan time by the system's C compiler.
 */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-split-paths") /* It turns `a > b ? a : b` into an unpredictable branch.   \
                                        */
#endif

#include "cpu/loops.h"
#include "generic/operands.h"

#if UPS_HAS_TRANSFORM
ups_transform_loop ups_user_transform_loop;

void ups_user_transform_loop(void *restrict out, const ups_block *block, size_t first)
{
    const ups_in_value *in = block->in;
    const ups_in_value *other = UPS_OP == UPS_OP_DOT ? block->other : block->in;
    const ups_params *params = block->params;
    const size_t count = block->count;
    for (size_t i = 0; i < count; i++) {
        for (int c = 0; c < UPS_COMPONENTS; c++) {
            const size_t at = i * UPS_COMPONENTS + c;
            ((ups_acc_value *)out)[at] = ups_user_transform(
                ups_operand_of(in[at]), ups_operand_of(other[at]), first + i, c, params);
        }
    }
}

ups_transform_row ups_user_transform_row;

void ups_user_transform_row(void *restrict out, const ups_block *block, size_t row,
                            size_t first_column)
{
    const ups_in_value *in = block->in;
    const ups_in_value *other = UPS_OP == UPS_OP_DOT ? block->other : block->in;
    const ups_params *params = block->params;
    const size_t count = block->count;
    for (size_t i = 0; i < count; i++)
        ((ups_acc_value *)out)[i] = ups_user_transform(
            ups_operand_of(in[i]), ups_operand_of(other[i]), row, (int)(first_column + i), params);
}
#endif

#if UPS_OP == UPS_OP_CUSTOM
typedef struct ups_acc {
    ups_acc_value value[UPS_COMPONENTS];
} ups_acc;

UPS_INLINE ups_acc ups_join(ups_acc left, ups_acc right, const ups_params *params)
{
    for (int c = 0; c < UPS_COMPONENTS; c++)
        left.value[c] = ups_user_combine(left.value[c], right.value[c], params);
    return left;
}

static size_t ups_join_pairs(ups_acc *restrict to, const ups_acc *restrict from, size_t count,
                             bool from_memory, const ups_params *restrict params)
{
    enum { UPS_PAIRS = (128 + sizeof(ups_acc) - 1) / sizeof(ups_acc) };
    size_t i = 0;
    for (; from_memory && i + UPS_PAIRS <= count / 2; i += UPS_PAIRS) {
        ups_prefetch_ahead(from + 2 * i, sizeof(ups_acc) * 2 * UPS_PAIRS);
        for (size_t k = 0; k < UPS_PAIRS; k++)
            to[i + k] = ups_join(from[2 * (i + k)], from[2 * (i + k) + 1], params);
    }
    for (; i < count / 2; i++)
        to[i] = ups_join(from[2 * i], from[2 * i + 1], params);
    if (count % 2)
        to[count / 2] = from[count - 1];
    return (count + 1) / 2;
}

/* Joining neighbours keeps the order, and leaves the compiler independent work to vectorise. */
static void ups_fold(void *total, const ups_block *block)
{
    enum { UPS_BATCH = 4096 / sizeof(ups_acc) };
    ups_acc halves[2][(UPS_BATCH + 1) / 2];
    ups_acc *sum = total;
    for (size_t first = 0; first < block->count; first += UPS_BATCH) {
        const ups_acc *from = (const ups_acc *)block->in + first;
        size_t count = block->count - first < UPS_BATCH ? block->count - first : UPS_BATCH;
        for (int turn = 0; count > 1; turn++) {
            count = ups_join_pairs(halves[turn % 2], from, count, turn == 0 && block->from_memory,
                                   block->params);
            from = halves[turn % 2];
        }
        *sum = first > 0 ? ups_join(*sum, *from, block->params) : *from;
    }
}

UPS_INLINE void ups_scan_serially(const ups_scan_step *step, const ups_block *block, bool exclusive,
                                  bool reverse)
{
    const ups_params *restrict params = block->params;
    const ups_acc *in = block->in;
    ups_acc *out = step->out;
    const size_t count = block->count;
    const size_t start = reverse ? count - 1 : 0;
    const uint8_t *heads = step->heads;
    const ups_acc *fresh = step->fresh;
    ups_acc carry = step->carries ? *(const ups_acc *)step->carry : in[start];
    if (!step->carries)
        out[start] = carry;
    for (size_t done = !step->carries; done < count; done++) {
        const size_t i = reverse ? start - done : done;
        if (ups_is_head(heads, done)) {
            carry = fresh ? *fresh : in[i];
            if (!fresh) {
                out[i] = carry;
                continue;
            }
        }
        const ups_acc next =
            reverse ? ups_join(in[i], carry, params) : ups_join(carry, in[i], params);
        out[i] = exclusive ? carry : next;
        carry = next;
    }
    *(ups_acc *)step->carry = carry;
}

static void ups_scan(const ups_scan_step *step, const ups_block *block)
{
    if (step->reverse)
        ups_scan_serially(step, block, step->exclusive, true);
    else
        ups_scan_serially(step, block, step->exclusive, false);
}

UPS_INLINE ups_acc_value ups_value_at(const ups_acc_value *in, const void *other, size_t at)
{
    (void)other;
    return in[at];
}

#define UPS_T ups_acc_value
#undef UPS_IN_T
#undef UPS_OUT_T
#define UPS_IN_T           UPS_T
#define UPS_OUT_T          UPS_T
#define UPS_NAME(f)        ups_##f
#define UPS_EMPTY(cuts, c) ((const UPS_T *)(cuts).start)[c]
#define ups_join_values    ups_user_combine
#include "cpu/serial_loops.h"

static void ups_fold_segments(void *totals, const ups_block *block, const ups_cuts *cuts)
{
    ups_fold_serially(totals, block, cuts, UPS_COMPONENTS);
}

const ups_loops ups_user_loops = {.fold = ups_fold,
                                  .scan = ups_scan,
                                  .fold_segments = ups_fold_segments,
                                  .join_rows = ups_join_each_row};
#endif
