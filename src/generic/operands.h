/*
 * A plan's types and its user's text, as both compilers see them. From "definitions" it takes:
 *
 *   UPS_<role>_T, _TYPE, _SIZE, _ALIGNMENT   for the roles IN, ACC, OUT and PARAMS
 *   UPS_OP, UPS_FOLD                         the operator, and how it combines two values
 *   UPS_COMPONENTS, UPS_HAS_PARAMS, UPS_HAS_TRANSFORM
 *
 * The user's names share our file scope, so in everything compiled with this, ours start with ups_.
 */
#ifndef UPS_GENERIC_OPERANDS_H
#define UPS_GENERIC_OPERANDS_H

#include "definitions"

#include "generic/output.h"

#include "source"

typedef UPS_IN_T ups_in_value;
typedef UPS_ACC_T ups_acc_value;
typedef UPS_OUT_T ups_out_value;
typedef UPS_PARAMS_T ups_params;

_Static_assert(sizeof(ups_in_value) == UPS_IN_SIZE && _Alignof(ups_in_value) == UPS_IN_ALIGNMENT,
               "the size or alignment in code.type is not that of the type in the text");
_Static_assert(sizeof(ups_out_value) == UPS_OUT_SIZE &&
                   _Alignof(ups_out_value) == UPS_OUT_ALIGNMENT,
               "the size or alignment in code.out_type is not that of the type in the text");
_Static_assert(sizeof(ups_params) == UPS_PARAMS_SIZE &&
                   _Alignof(ups_params) == UPS_PARAMS_ALIGNMENT,
               "the size or alignment in code.params is not that of the type in the text");

/* An input in a type that C can compute with. */
#if UPS_IN_TYPE == UPS_TYPE_F16
typedef float ups_operand;
#define ups_operand_of ups_from_f16
#elif UPS_IN_TYPE == UPS_TYPE_BF16
typedef float ups_operand;
#define ups_operand_of ups_from_bf16
#else
typedef ups_in_value ups_operand;
#define ups_operand_of
#endif

/* A name that the text may not use is hidden, so that using it is an error. */
#if UPS_HAS_PARAMS
#define UPS_PARAMS_NAME params
#else
#define UPS_PARAMS_NAME ups_no_params
#endif
#if UPS_OP == UPS_OP_DOT
#define UPS_OTHER_NAME y
#else
#define UPS_OTHER_NAME ups_no_other
#endif

// clang-format off
#if UPS_HAS_TRANSFORM
UPS_INLINE ups_acc_value ups_user_transform(ups_operand x, ups_operand UPS_OTHER_NAME, uint64_t i,
                                            int c, const ups_params *UPS_PARAMS_NAME)
{
    return
#include "transform"
        ;
}
#endif

#if UPS_OP == UPS_OP_CUSTOM
UPS_INLINE ups_acc_value ups_user_combine(ups_acc_value a, ups_acc_value b,
                                          const ups_params *UPS_PARAMS_NAME)
{
    return
#include "combine"
        ;
}
#endif
// clang-format on

#endif
