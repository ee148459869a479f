/* The sort of 32-bit words that every other sort on the CPU ends in, for this SIMD level. */
#ifndef UPS_SORT_WORDS_SIMD_H
#define UPS_SORT_WORDS_SIMD_H

#include "cpu/simd/target.h"

#define ups_sort_words UPS_THIS_LEVEL(ups_sort_words)

/* `room` is as long as `words`. They are expected to spread evenly from `low` to `high`, and must
 * lie within those. */
void ups_sort_words(uint32_t *words, uint32_t *room, size_t count, uint32_t low, uint32_t high);

#endif
