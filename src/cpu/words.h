/* Arrays of unsigned words of 1, 2, 4 or 8 bytes. With a constant size, loops over them vectorize.
 */
#ifndef UPS_CPU_WORDS_H
#define UPS_CPU_WORDS_H

#include "generic/prelude.h"

UPS_INLINE uint64_t ups_word_at(const void *words, size_t i, size_t size)
{
    return size == 1   ? ((const uint8_t *)words)[i]
           : size == 2 ? ((const uint16_t *)words)[i]
           : size == 4 ? ((const uint32_t *)words)[i]
                       : ((const uint64_t *)words)[i];
}

UPS_INLINE void ups_set_word(void *words, size_t i, uint64_t word, size_t size)
{
    if (size == 1)
        ((uint8_t *)words)[i] = (uint8_t)word;
    else if (size == 2)
        ((uint16_t *)words)[i] = (uint16_t)word;
    else if (size == 4)
        ((uint32_t *)words)[i] = (uint32_t)word;
    else
        ((uint64_t *)words)[i] = word;
}

#endif
