/*
 * A plan's operator on whole items: lift an input to an accumulator, join two, finish to an output.
 * generic/operands.h lists the definitions that it needs.
 */
#ifndef UPS_CUDA_OPERATOR_CUH
#define UPS_CUDA_OPERATOR_CUH

#include "generic/operands.h"

#include "cuda/ptx.cuh"

#define UPS_GIVES_INDEX (UPS_OP == UPS_OP_ARGMIN || UPS_OP == UPS_OP_ARGMAX)

typedef struct ups_in {
    ups_in_value value[UPS_COMPONENTS];
} ups_in;

typedef struct ups_acc {
    ups_acc_value value[UPS_COMPONENTS];
#if UPS_OP == UPS_OP_MINMAX
    ups_acc_value high[UPS_COMPONENTS];
#elif UPS_GIVES_INDEX
    uint64_t index[UPS_COMPONENTS];
#endif
} ups_acc;

typedef struct ups_out {
    ups_out_value value[UPS_COMPONENTS];
} ups_out;

#if UPS_OP != UPS_OP_CUSTOM
/* Signed integers add and multiply as unsigned ones, whose overflow is defined. */
#if UPS_ACC_TYPE > UPS_TYPE_U64
typedef ups_acc_value ups_wrapping;
#elif UPS_ACC_SIZE == 8
typedef uint64_t ups_wrapping;
#else
typedef uint32_t ups_wrapping;
#endif

UPS_INLINE ups_acc_value ups_extreme(ups_acc_value a, ups_acc_value b, bool lowest)
{
#if UPS_ACC_TYPE == UPS_TYPE_F32 && UPS_SM >= 80
    return lowest ? ups_min_f32(a, b) : ups_max_f32(a, b);
#elif UPS_ACC_TYPE > UPS_TYPE_U64
    /* If neither wins their bits are ORed, which keeps a NaN, and picks -0; max flips the signs. */
    const uint64_t flip = lowest ? 0 : (uint64_t)1 << (8 * UPS_ACC_SIZE - 1);
    uint64_t a_bits = 0;
    uint64_t b_bits = 0;
    memcpy(&a_bits, &a, sizeof a);
    memcpy(&b_bits, &b, sizeof b);
    const uint64_t bits = (((lowest ? b < a : a < b) ? 0 : a_bits ^ flip) |
                           ((lowest ? a < b : b < a) ? 0 : b_bits ^ flip)) ^
                          flip;
    memcpy(&a, &bits, sizeof a);
    return a;
#else
    return (lowest ? b < a : a < b) ? b : a;
#endif
}

UPS_INLINE ups_acc_value ups_bound(bool highest)
{
#if UPS_ACC_TYPE > UPS_TYPE_U64
    /* By their bits, since NVRTC would work INFINITY out at run time. */
    return ups_float_of(highest ? 0x7f800000 : 0xff800000);
#else
    const uint64_t lowest = (ups_acc_value)-1 < 0 ? (uint64_t)1 << (8 * UPS_ACC_SIZE - 1) : 0;
    return lowest - highest;
#endif
}

UPS_INLINE ups_acc ups_identity(void)
{
    ups_acc identity;
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++) {
#if UPS_FOLD == UPS_OP_MIN || UPS_FOLD == UPS_OP_MAX
        identity.value[c] = ups_bound(UPS_FOLD == UPS_OP_MIN);
#elif UPS_FOLD == UPS_OP_AND
        identity.value[c] = -1;
#else
        identity.value[c] = UPS_FOLD == UPS_OP_PRODUCT ? 1 : -0.0; /* -0 + x is always x. */
#endif
#if UPS_OP == UPS_OP_MINMAX
        identity.high[c] = ups_bound(false);
#elif UPS_GIVES_INDEX
        identity.index[c] = UINT64_MAX;
#endif
    }
    return identity;
}
#endif

UPS_INLINE ups_acc_value ups_combine(ups_acc_value a, ups_acc_value b, const ups_params *params)
{
#if UPS_FOLD == UPS_OP_CUSTOM
    return ups_user_combine(a, b, params);
#elif UPS_FOLD == UPS_OP_SUM
    return (ups_wrapping)a + (ups_wrapping)b;
#elif UPS_FOLD == UPS_OP_PRODUCT
    return (ups_wrapping)a * (ups_wrapping)b;
#elif UPS_FOLD == UPS_OP_AND
    return a & b;
#elif UPS_FOLD == UPS_OP_OR
    return a | b;
#elif UPS_FOLD == UPS_OP_XOR
    return a ^ b;
#else
    return ups_extreme(a, b, UPS_FOLD == UPS_OP_MIN);
#endif
}

/* `other` matters only to a dot product. A transform sees components numbered from `first`. */
UPS_INLINE ups_acc ups_lift_from(ups_in item, ups_in other, uint64_t index, int first,
                                 const ups_params *params)
{
    ups_acc lifted;
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++) {
        const ups_operand x = ups_operand_of(item.value[c]);
        const ups_operand y = ups_operand_of(other.value[c]);
#if UPS_HAS_TRANSFORM
        lifted.value[c] = ups_user_transform(x, y, index, first + c, params);
#elif UPS_OP == UPS_OP_DOT
        lifted.value[c] = (ups_wrapping)(ups_acc_value)x * (ups_wrapping)(ups_acc_value)y;
#else
        lifted.value[c] = x;
#endif
#if UPS_OP == UPS_OP_MINMAX
        lifted.high[c] = lifted.value[c];
#elif UPS_GIVES_INDEX
        lifted.index[c] = index;
#endif
    }
    return lifted;
}

UPS_INLINE ups_acc ups_lift(ups_in item, ups_in other, uint64_t index, const ups_params *params)
{
    return ups_lift_from(item, other, index, 0, params);
}

#if UPS_GIVES_INDEX
/* A value beats another if it is better or NaN, unless the other is NaN. */
UPS_INLINE bool ups_beats(ups_acc_value a, ups_acc_value b)
{
    return !(UPS_OP == UPS_OP_ARGMIN ? b <= a : b >= a) && b == b;
}
#endif

/* `left` must be of items at lower indices than those of `right`. */
UPS_INLINE ups_acc ups_append(ups_acc left, ups_acc right, const ups_params *params)
{
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++) {
#if UPS_GIVES_INDEX
        const bool right_wins = ups_beats(right.value[c], left.value[c]);
        left.value[c] = right_wins ? right.value[c] : left.value[c];
        left.index[c] = right_wins ? right.index[c] : left.index[c];
#else
        left.value[c] = ups_combine(left.value[c], right.value[c], params);
#endif
#if UPS_OP == UPS_OP_MINMAX
        left.high[c] = ups_extreme(left.high[c], right.high[c], false);
#endif
    }
    return left;
}

/* The same, but a built-in operator also takes its identity, and its operands in any order. */
UPS_INLINE ups_acc ups_join(ups_acc left, ups_acc right, const ups_params *params)
{
#if UPS_GIVES_INDEX
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++) {
        const bool right_wins = right.index[c] < left.index[c]
                                    ? !ups_beats(left.value[c], right.value[c])
                                    : ups_beats(right.value[c], left.value[c]);
        left.value[c] = right_wins ? right.value[c] : left.value[c];
        left.index[c] = right_wins ? right.index[c] : left.index[c];
    }
    return left;
#else
    return ups_append(left, right, params);
#endif
}

UPS_INLINE ups_out ups_finish(const ups_acc_value values[UPS_COMPONENTS])
{
    ups_out item;
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++)
        item.value[c] = ups_out_of(values[c]);
    return item;
}

/* The reverse of finishing, for an initial value. */
UPS_INLINE ups_acc ups_resume(ups_out item)
{
    ups_acc resumed;
#pragma unroll
    for (int c = 0; c < UPS_COMPONENTS; c++)
        resumed.value[c] = ups_value_of_out(item.value[c]);
    return resumed;
}

#endif
