/*
 * The order of a merge's keys, as both compilers see it. Beyond what operands.h does, it takes:
 *
 *   UPS_ORDERING    the fields of a ups_ordering, if the keys are numbers in that order
 *   UPS_DESCENDING  otherwise; "combine" is then the user's comparator
 */
#ifndef UPS_GENERIC_COMPARATOR_H
#define UPS_GENERIC_COMPARATOR_H

#include "generic/operands.h"
#include "generic/ordering.h"

typedef ups_in_value ups_key;

/* A GPU compares a wide key where it lies: a copy would leave the registers for slow memory. */
#if defined(__CUDACC_RTC__) && (UPS_IN_SIZE > 32 || UPS_IN_SIZE > 8 * UPS_IN_ALIGNMENT)
#define UPS_BY_REFERENCE 1
#define UPS_PASSED(type) type &
#else
#define UPS_BY_REFERENCE 0
#define UPS_PASSED(type) type
#endif

#ifdef UPS_ORDERING

UPS_INLINE bool ups_less(ups_key a, ups_key b, const ups_params *params)
{
    const ups_ordering order = {UPS_ORDERING};
    return sizeof a > 4 ? ups_ordinal_64(a, order) < ups_ordinal_64(b, order)
                        : ups_ordinal_32(a, order) < ups_ordinal_32(b, order);
}

#else

// clang-format off
UPS_INLINE bool ups_user_less(UPS_PASSED(ups_operand) a, UPS_PASSED(ups_operand) b,
                              const ups_params *UPS_PARAMS_NAME)
{
    return
#include "combine"
        ;
}
// clang-format on

UPS_INLINE bool ups_less(UPS_PASSED(ups_key) ups_a, UPS_PASSED(ups_key) ups_b,
                         const ups_params *ups_given)
{
    return UPS_DESCENDING ? ups_user_less(ups_operand_of(ups_b), ups_operand_of(ups_a), ups_given)
                          : ups_user_less(ups_operand_of(ups_a), ups_operand_of(ups_b), ups_given);
}

#endif
#endif
