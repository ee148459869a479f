/* Sums the lengths of runs, and writes the runs out. */
#include "select/select_simd.h"

#include "cpu/simd/target.h"
#include "select/sized.h"

UPS_INLINE uint64_t sum_lengths(const void *lengths, size_t count, uint64_t longest, size_t size)
{
    uint64_t total = 0;
    uint64_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t length = value_at(lengths, i, size);
        total += length;
        signs |= length | (longest - length);
    }
    return signs >> 63 ? UINT64_MAX : total;
}

static uint64_t sum(const void *lengths, size_t count, size_t size, uint64_t longest)
{
    return size == 4 ? sum_lengths(lengths, count, longest, 4)
                     : sum_lengths(lengths, count, longest, 8);
}

#define VECTOR_OF(type) type __attribute__((vector_size(UPS_VECTOR_BYTES < 32 ? 16 : 32)))
typedef VECTOR_OF(uint64_t) vector;

UPS_INLINE vector splat(uint64_t bits, size_t size)
{
    return size == 1   ? (vector)((VECTOR_OF(uint8_t)){0} + (uint8_t)bits)
           : size == 2 ? (vector)((VECTOR_OF(uint16_t)){0} + (uint16_t)bits)
           : size == 4 ? (vector)((VECTOR_OF(uint32_t)){0} + (uint32_t)bits)
                       : (vector){0} + bits;
}

/* Narrow items go `stride` bytes at a time, which for most runs is once. Others have no stride. */
UPS_INLINE void fill(char *to, const char *value, size_t count, size_t stride, size_t size,
                     size_t piece)
{
    if (stride == 0) {
        for (size_t i = 0; i < count; i++)
            copy_item(to + i * size, value, size, piece);
        return;
    }
    const vector values = splat(value_at(value, 0, size), size);
    const char *end = to + count * size;
    do {
        for (size_t at = 0; at < stride; at += sizeof values)
            memcpy(to + at, &values, sizeof values);
        to += stride;
    } while (__builtin_expect(to < end, false));
}

UPS_INLINE void repeat_items(char *to, ups_repeats *runs, size_t count, size_t length_size,
                             size_t stride, size_t size, size_t piece)
{
    const char *value = runs->values;
    const char *lengths = runs->lengths;
    uint64_t left = value_at(lengths, 0, length_size) - runs->done;
    while (left < count) {
        fill(to, value, left, stride, size, piece);
        to += left * size;
        count -= left;
        value += size;
        lengths += length_size;
        left = value_at(lengths, 0, length_size);
    }
    fill(to, value, count, stride, size, piece);
    runs->values = value;
    runs->lengths = lengths;
    runs->done = value_at(lengths, 0, length_size) - (left - count);
}

UPS_INLINE void repeat_narrow(char *to, ups_repeats *runs, size_t count, size_t length_size,
                              size_t size)
{
    if (runs->usual_bytes <= 16)
        repeat_items(to, runs, count, length_size, 32, size, size);
    else if (runs->usual_bytes <= 32 || size == 1)
        repeat_items(to, runs, count, length_size, 64, size, size);
    else
        repeat_items(to, runs, count, length_size, UPS_SPILL_BYTES, size, size);
}

static void repeat(char *to, ups_repeats *runs, size_t count)
{
    const size_t size = runs->size;
    if (!ups_is_narrow(size))
        FOR_ANY_SIZE(size, repeat_items, to, runs, count, runs->length_size == 4 ? 4 : 8, 0);
    else if (runs->length_size == 4)
        FOR_NARROW_SIZE(size, repeat_narrow, to, runs, count, 4);
    else
        FOR_NARROW_SIZE(size, repeat_narrow, to, runs, count, 8);
}

const ups_decode_loops UPS_THIS_LEVEL(ups_decode_loops) = {sum, repeat};
