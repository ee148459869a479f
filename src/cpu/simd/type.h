/*
 * One type's conversions, its built-in operators, and the table of them, `operators_<UPS_T>`.
 * Signed integers wrap as unsigned ones do, and so only need min and max.
 *
 *   UPS_T, UPS_SIZE, UPS_IS_FLOAT, UPS_IS_UNSIGNED
 *   UPS_LOWEST, UPS_HIGHEST
 */

#include "cpu/simd/convert.h"

#define UPS_IN_T  UPS_T
#define UPS_OUT_T UPS_T

#define UPS_OP       UPS_OP_MAX
#define UPS_IDENTITY UPS_LOWEST
#define UPS_NAME(f)  UPS_PASTE(f##_max_, UPS_T)
#include "cpu/simd/operator.h"

/* After max, which its loop for both extremes uses. */
#define UPS_OP       UPS_OP_MIN
#define UPS_IDENTITY UPS_HIGHEST
#define UPS_NAME(f)  UPS_PASTE(f##_min_, UPS_T)
#include "cpu/simd/operator.h"

#if UPS_IS_FLOAT || UPS_IS_UNSIGNED
#define UPS_OP       UPS_OP_SUM
#define UPS_IDENTITY ((UPS_T)-0.0)
#define UPS_NAME(f)  UPS_PASTE(f##_sum_, UPS_T)
#include "cpu/simd/operator.h"

#define UPS_OP       UPS_OP_PRODUCT
#define UPS_IDENTITY 1
#define UPS_NAME(f)  UPS_PASTE(f##_product_, UPS_T)
#include "cpu/simd/operator.h"
#endif

#if UPS_IS_UNSIGNED
#define UPS_OP       UPS_OP_AND
#define UPS_IDENTITY UPS_HIGHEST
#define UPS_NAME(f)  UPS_PASTE(f##_and_, UPS_T)
#include "cpu/simd/operator.h"

#define UPS_OP       UPS_OP_OR
#define UPS_IDENTITY 0
#define UPS_NAME(f)  UPS_PASTE(f##_or_, UPS_T)
#include "cpu/simd/operator.h"

#define UPS_OP       UPS_OP_XOR
#define UPS_IDENTITY 0
#define UPS_NAME(f)  UPS_PASTE(f##_xor_, UPS_T)
#include "cpu/simd/operator.h"
#endif

static const ups_loops *const UPS_PASTE(operators_, UPS_T)[UPS_CUSTOM] = {
    [UPS_MIN] = &UPS_PASTE(loops_min_, UPS_T), [UPS_MAX] = &UPS_PASTE(loops_max_, UPS_T),
#if UPS_IS_FLOAT || UPS_IS_UNSIGNED
    [UPS_SUM] = &UPS_PASTE(loops_sum_, UPS_T), [UPS_PRODUCT] = &UPS_PASTE(loops_product_, UPS_T),
#endif
#if UPS_IS_UNSIGNED
    [UPS_AND] = &UPS_PASTE(loops_and_, UPS_T), [UPS_OR] = &UPS_PASTE(loops_or_, UPS_T),
    [UPS_XOR] = &UPS_PASTE(loops_xor_, UPS_T),
#endif
};

#undef UPS_T
#undef UPS_IN_T
#undef UPS_OUT_T
#undef UPS_SIZE
#undef UPS_LOWEST
#undef UPS_HIGHEST
