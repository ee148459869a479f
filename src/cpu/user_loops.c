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

/* It goes value by value, since copies of whole items would keep floats from vectorising. */
UPS_INLINE void ups_join_pairs(ups_acc *restrict to, const ups_acc *restrict from, size_t pairs,
                               const ups_params *restrict params)
{
#pragma GCC unroll 1
    for (size_t i = 0; i < pairs; i++)
        for (int c = 0; c < UPS_COMPONENTS; c++)
            to[i].value[c] = // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): all are set.
                ups_user_combine(from[2 * i].value[c], from[2 * i + 1].value[c], params);
}

static size_t ups_halve(ups_acc *restrict to, const ups_acc *restrict from, size_t count,
                        bool prefetches, const ups_params *restrict params)
{
    enum { UPS_PAIRS = sizeof(ups_acc_value) < 16 ? 128 / sizeof(ups_acc_value) : 8 };
    size_t i = 0;
    for (; prefetches && i + UPS_PAIRS <= count / 2; i += UPS_PAIRS) {
        ups_prefetch_ahead(from + 2 * i, sizeof(ups_acc) * 2 * UPS_PAIRS);
        ups_join_pairs(to + i, from + 2 * i, UPS_PAIRS, params);
    }
    ups_join_pairs(to + i, from + 2 * i, count / 2 - i, params);
    if (count % 2)
        to[count / 2] = from[count - 1];
    return (count + 1) / 2;
}

/* Joining neighbours keeps the order, and leaves the compiler independent work to vectorise. */
static void ups_fold_in_order(ups_acc *sum, const ups_acc *in, size_t items,
                              const ups_params *params)
{
    enum { UPS_BATCH = 16384 / sizeof(ups_acc) / 2 * 2 };
    _Alignas(64) ups_acc halves[2][UPS_BATCH / 2];
    for (size_t first = 0; first < items; first += UPS_BATCH) {
        const ups_acc *from = in + first;
        size_t count = items - first < UPS_BATCH ? items - first : UPS_BATCH;
        for (int turn = 0; count > 1; turn++) {
            count = ups_halve(halves[turn % 2], from, count, turn == 0, params);
            from = halves[turn % 2];
        }
        *sum = first > 0 ? ups_join(*sum, *from, params) : *from;
    }
}

#if UPS_ACC_TYPE <= UPS_TYPE_U64
/*
 * Whether the compiler can prove that the operator commutes, as it can for a sum or a maximum. It
 * never evaluates the swapped form, and gives up if that could have side effects.
 */
UPS_INLINE bool ups_commutes(const ups_acc *ups_two, const ups_params *UPS_PARAMS_NAME)
{
    ups_acc_value b = ups_two[0].value[0];
    ups_acc_value a = ups_two[1].value[0];
    const ups_acc_value ups_in_order = ups_user_combine(b, a, UPS_PARAMS_NAME);
    const uintptr_t ups_unknown = (uintptr_t)ups_two;
    // clang-format off
    return __builtin_constant_p(ups_in_order == (ups_acc_value)(
#include "combine"
        ) ? 0 : ups_unknown);
    // clang-format on
}
#else
#define ups_commutes(two, params) false
#endif

/* Where no order can show, lanes take the items in turn, with no shuffles. */
static void ups_fold(void *total, const ups_block *block)
{
    enum { UPS_ROW = (256 + sizeof(ups_acc) - 1) / sizeof(ups_acc) };
    const ups_acc *in = block->in;
    const ups_params *params = block->params;
    const size_t count = block->count;
    if (count < 4 * UPS_ROW || !ups_commutes(in, params)) {
        ups_fold_in_order(total, in, count, params);
        return;
    }
    ups_acc lanes[UPS_ROW];
    for (size_t k = 0; k < UPS_ROW; k++)
        lanes[k] = in[k];
    size_t first = UPS_ROW;
    for (; first + UPS_ROW <= count; first += UPS_ROW) {
        ups_prefetch_ahead(in + first, sizeof lanes);
        for (size_t k = 0; k < UPS_ROW; k++)
            lanes[k] = ups_join(lanes[k], in[first + k], params);
    }
    ups_acc last[2 * UPS_ROW];
    __builtin_memcpy(last, lanes, sizeof lanes);
    __builtin_memcpy(last + UPS_ROW, in + first, (count - first) * sizeof *in);
    ups_fold_in_order(total, last, UPS_ROW + count - first, params);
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
