/* For loops that are written once, with a `size` that is a constant where they are inlined. */
#ifndef UPS_SELECT_SIZED_H
#define UPS_SELECT_SIZED_H

#include "generic/prelude.h"

#include <string.h>

#define FOR_NARROW_SIZE(size, loop, ...)                                                           \
    ((size) == 1   ? loop(__VA_ARGS__, 1)                                                          \
     : (size) == 2 ? loop(__VA_ARGS__, 2)                                                          \
     : (size) == 4 ? loop(__VA_ARGS__, 4)                                                          \
                   : loop(__VA_ARGS__, 8))

UPS_INLINE uint64_t value_at(const void *values, size_t i, size_t size)
{
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    memcpy(size == 1   ? (void *)&byte
           : size == 2 ? (void *)&half
           : size == 4 ? (void *)&word
                       : &wide,
           (const char *)values + i * size, size < sizeof wide ? size : sizeof wide);
    return size == 1 ? byte : size == 2 ? half : size == 4 ? word : wide;
}

/* With no call, in pieces of which the last may overlap; unless `piece` is 0. */
UPS_INLINE void copy_item(char *to, const char *from, size_t size, size_t piece)
{
    memcpy(to, from, piece ? piece : size);
    if (piece == 16 && size > 32)
        memcpy(to + 16, from + 16, 16);
    if (piece == 16 && size > 48)
        memcpy(to + 32, from + 32, 16);
    if (piece && size > piece)
        memcpy(to + size - piece, from + size - piece, piece);
}

#define FOR_ANY_SIZE(size, loop, ...)                                                              \
    ((size) > 64    ? loop(__VA_ARGS__, size, 0)                                                   \
     : (size) >= 16 ? loop(__VA_ARGS__, size, 16)                                                  \
     : (size) >= 8  ? loop(__VA_ARGS__, size, 8)                                                   \
     : (size) >= 4  ? loop(__VA_ARGS__, size, 4)                                                   \
     : (size) >= 2  ? loop(__VA_ARGS__, size, 2)                                                   \
                    : loop(__VA_ARGS__, 1, 1))

#endif
