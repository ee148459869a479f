/*
 * The sum of a narrow type in a 64-bit one, `loops_widening_<UPS_IN_T>`.
 *
 *   UPS_T, UPS_IS_FLOAT, UPS_IN_T, UPS_OUT_T, UPS_WIDEN, UPS_WIDEN_FROM   as in operator.h
 */

#define UPS_SIZE     8
#define UPS_OP       UPS_OP_SUM
#define UPS_IDENTITY ((UPS_T)-0.0)
#define UPS_NAME(f)  UPS_PASTE(f##_widening_, UPS_IN_T)
#include "cpu/simd/operator.h"

#undef UPS_SIZE
#undef UPS_IN_T
#undef UPS_WIDEN
#undef UPS_WIDEN_FROM
#undef UPS_HALF
