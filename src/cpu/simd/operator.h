/*
 * The loops of one built-in operator on one type. From type.h or widening.h:
 *
 *   UPS_T, UPS_SIZE, UPS_IS_FLOAT   the accumulator
 *   UPS_IN_T, UPS_OUT_T             what is read, and what a scan writes
 *   UPS_WIDEN, UPS_WIDEN_FROM       where UPS_IN_T is narrower: the x86 intrinsic and its operand
 *   UPS_NARROW                      where UPS_OUT_T is narrower: the x86 intrinsic
 *   UPS_HALF                        where UPS_IN_T is a 16-bit float: f16 or bf16
 *
 * And for this instance alone:
 *
 *   UPS_OP, UPS_IDENTITY            the operator
 *   UPS_NAME(f)                     its name for f
 */

#if UPS_OP == UPS_OP_SUM
#define UPS_APPLY(a, b) ((a) + (b))
#elif UPS_OP == UPS_OP_PRODUCT
#define UPS_APPLY(a, b) ((a) * (b))
#elif UPS_OP == UPS_OP_AND
#define UPS_APPLY(a, b) ((a) & (b))
#elif UPS_OP == UPS_OP_OR
#define UPS_APPLY(a, b) ((a) | (b))
#elif UPS_OP == UPS_OP_XOR
#define UPS_APPLY(a, b) ((a) ^ (b))
#endif

#ifdef UPS_HALF
#define UPS_VALUE_OF(input) ((UPS_T)UPS_PASTE(ups_from_, UPS_HALF)(input))
#define UPS_INPUT_OF(value) UPS_PASTE(ups_to_, UPS_HALF)(value)
#else
#define UPS_VALUE_OF(input) ((UPS_T)(input))
#define UPS_INPUT_OF(value) (value)
#endif

#include "cpu/simd/fold.h"
#include "cpu/simd/scan.h"
#include "cpu/simd/segments.h"

/* After the serial loops, which segments.h includes. */
#include "cpu/simd/rows.h"

#if defined(__AVX512F__) && defined(UPS_NARROW)
#include "cpu/simd/float_rows.h"
#elif UPS_SIZE == 8 && UPS_OP == UPS_OP_SUM && !defined(UPS_HALF)
#include "cpu/simd/wide_rows.h"
#endif

static const ups_loops UPS_NAME(loops) = {
    .fold = UPS_NAME(fold),
    .scan = UPS_NAME(scan),
    .fold_segments = UPS_NAME(fold_segments),
    .join_rows = UPS_NAME(join_rows),
#ifdef UPS_LONGEST_ROW
    .scan_rows = UPS_NAME(scan_rows),
    .longest_row = UPS_LONGEST_ROW,
#endif
#if UPS_OP == UPS_OP_MIN || UPS_OP == UPS_OP_MAX
    .find = UPS_NAME(find),
    .find_rows = UPS_NAME(find_rows),
#endif
#if UPS_OP == UPS_OP_MIN
    .fold_extremes = UPS_NAME(fold_extremes),
#endif
};

#undef UPS_APPLY
#undef UPS_LONGEST_ROW
#undef UPS_VALUE_OF
#undef UPS_INPUT_OF
#undef UPS_SCAN_LANES
#undef UPS_OP
#undef UPS_IDENTITY
#undef UPS_NAME
