/* Samples of many keys, and guesses from them. A wrong guess may cost only time. */
#ifndef UPS_GENERIC_SAMPLING_H
#define UPS_GENERIC_SAMPLING_H

#include "generic/prelude.h"

/* A sample has one key of each stretch, from a scrambled place, so that periods do not fool it. */
UPS_INLINE uint64_t ups_sample_place(uint32_t i, uint32_t stretch, uint32_t seed)
{
    uint32_t bits = (i + 1) * 0x9e3779b1U + seed;
    bits = (bits ^ bits >> 15) * 0x85ebca6bU;
    return (uint64_t)i * stretch + ((uint64_t)(bits ^ bits >> 13) * stretch >> 32);
}

/* Two ranks in the sample, counted from 1. Either may lie outside it. */
typedef struct ups_bracket {
    int low, high;
} ups_bracket;

/* The keys of those ranks have the k-th between them, short of that many standard `deviations`. */
UPS_INLINE ups_bracket ups_bracket_of(uint64_t k, uint64_t count, uint32_t samples,
                                      float deviations)
{
    const float part = (float)k / (float)count;
    const float rank = part * (float)samples;
    const float margin = deviations * (sqrtf(rank * (1 - part)) + 1);
    const ups_bracket bracket = {(int)(rank - margin), (int)(rank + margin) + 1};
    return bracket;
}

#endif
