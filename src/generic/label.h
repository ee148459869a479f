/* From a bucket number, which may be anything, to a multisplit's label, which is in range. */
#ifndef UPS_GENERIC_LABEL_H
#define UPS_GENERIC_LABEL_H

#include "generic/fault.h"
#include "generic/prelude.h"

typedef struct ups_labelling {
    uint64_t *fault;
    uint64_t buckets;
} ups_labelling;

UPS_INLINE ups_labelling ups_labelling_with(ups_labelling to, uint64_t known_buckets)
{
    to.buckets = known_buckets ? known_buckets : to.buckets;
    return to;
}

UPS_INLINE uint32_t ups_label_of_integer(uint64_t number, ups_labelling to)
{
    if (number < to.buckets)
        return (uint32_t)number;
#ifdef __CUDACC_RTC__
    *(volatile uint64_t *)to.fault = UPS_FAULT_BUCKET;
#else
    __atomic_store_n(to.fault, UPS_FAULT_BUCKET, __ATOMIC_RELAXED);
#endif
    return (uint32_t)to.buckets - 1;
}

/* A float is compared before it is converted, which is undefined out of range. */
#define UPS_LABEL(to, ...)                                                                         \
    ((1 ? 1 : (__VA_ARGS__)) / 2 == 0      ? ups_label_of_integer((uint64_t)(__VA_ARGS__), to)     \
     : sizeof(__VA_ARGS__) > sizeof(float) ? ups_label_of_double((double)(__VA_ARGS__), to)        \
                                           : ups_label_of_float((float)(__VA_ARGS__), to))

UPS_INLINE uint32_t ups_label_of_float(float number, ups_labelling to)
{
    return ups_label_of_integer(number >= 0 && number < 0x1p31F ? (int32_t)number : -1, to);
}

UPS_INLINE uint32_t ups_label_of_double(double number, ups_labelling to)
{
    return ups_label_of_integer(number >= 0 && number < 0x1p31 ? (int32_t)number : -1, to);
}

#endif
