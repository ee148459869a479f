/* Conversions to and from a plan's UPS_OUT_TYPE, where C has none of its own. */
#ifndef UPS_GENERIC_OUTPUT_H
#define UPS_GENERIC_OUTPUT_H

#include "generic/codes.h"
#include "generic/half.h"

#if UPS_OUT_TYPE == UPS_TYPE_F16
#define ups_out_of       ups_to_f16
#define ups_value_of_out ups_from_f16
#elif UPS_OUT_TYPE == UPS_TYPE_BF16
#define ups_out_of       ups_to_bf16
#define ups_value_of_out ups_from_bf16
#else
#define ups_out_of
#define ups_value_of_out
#endif

#endif
