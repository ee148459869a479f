/* Arithmetic on counts and sizes. */
#ifndef UPS_RUNTIME_NUMBERS_H
#define UPS_RUNTIME_NUMBERS_H

#include <stddef.h>

#define UPS_COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline size_t ups_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t ups_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t ups_divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

static inline size_t ups_round_up(size_t a, size_t multiple)
{
    return ups_divide_up(a, multiple) * multiple;
}

/* Lays an array out on cache lines of its own at `*end`, which moves on. Returns its start. */
static inline size_t ups_allot(size_t *end, size_t count, size_t item_bytes)
{
    const size_t start = *end;
    *end += ups_round_up(count * item_bytes, 128);
    return start;
}

#endif
