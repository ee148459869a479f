#include "keys.h"

#include "reference.h"

#include <math.h>

uint64_t scrambled(uint64_t bits)
{
    bits = (bits + 1) * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
}

static uint64_t bits_of_real(ups_type type, double value)
{
    uint64_t bits = 0;
    write_number(type, &bits, 0, real_number(value));
    return bits;
}

static uint64_t random_key(ups_type type, spread shape, size_t count, size_t i)
{
    const size_t width = 8 * ups_type_size(type);
    const uint64_t sign = (uint64_t)1 << (width - 1);
    const uint64_t bits = random_bits();
    switch (shape) {
    case NORMAL: {
        int64_t sum = 0;
        for (int k = 0; k < 3; k++)
            sum += (int64_t)(random_bits() >> 16) - ((int64_t)1 << 47);
        return is_float(type) ? bits_of_real(type, (double)sum * 0x1p-47) : (uint64_t)(sum >> 24);
    }
    case ZIPF:
        return scrambled(count / (1 + random_below(count)));
    case FEW:
        return scrambled(bits % 5);
    case EQUAL:
        return scrambled(count);
    case RISING:
    case FALLING:
        return (shape == RISING ? i : count - i) / (1 + count / (sign / 2));
    case NEARLY_FEW:
        return i == count - count / 9 ? bits : scrambled(bits % 20);
    case NEARLY_RISING:
        return i == count - count / 9 ? 0 : i / (1 + count / (sign / 2));
    case SMALL:
        return bits % 1000 - (count % 2 ? 500 : 0);
    case NESTED:
        return bits >> (64 - width) >> random_below(width);
    case CROWDED:
        return scrambled(count) +
               (bits % 2 ? -1 : 1) * (bits % 5 < 2 ? 0 : bits >> random_below(64));
    case STRAYS:
        return i % 50021 == 7 ? bits : bits % (count % 2 ? 200 : 1 << 20);
    case TWINS:
        return scrambled(random_below(1 + count / 9)) ^ bits % 4;
    case SPECIAL: {
        const uint64_t top = is_float(type) ? bits_of_real(type, INFINITY) : sign - 3;
        const uint64_t magnitudes[] = {0, 0, 1, top - 1, top, top + 1, top + 2, sign - 1};
        return magnitudes[random_below(COUNT_OF(magnitudes))] | (bits & sign);
    }
    default:
        return bits;
    }
}

char *random_keys(ups_type type, spread shape, size_t count, size_t spare)
{
    const size_t size = ups_type_size(type);
    char *keys = on_host((count + spare) * size + sizeof(uint64_t));
    for (size_t i = 0; i < count + spare; i++)
        memcpy(keys + i * size, &(uint64_t){random_key(type, shape, count, i % (count + 1))},
               sizeof(uint64_t));
    return keys;
}

/* A key as the reference compares it: an integer by `bits`, and a float by `real`. */
typedef struct entry {
    union {
        uint64_t bits;
        double real;
    };
    size_t index;
} entry;

static entry entry_of(ups_sort_desc desc, const void *keys, size_t i)
{
    const number key = read_number(desc.type, keys, i);
    if (is_float(desc.type))
        return (entry){.real = (double)key.real, i};
    const int width = 8 * (int)ups_type_size(desc.type);
    const bool is_signed = read_number(desc.type, &(int64_t){-1}, 0).real < 0;
    const uint64_t biased = key.bits + ((uint64_t)is_signed << (width - 1));
    const int above = 64 - (desc.end_bit ? desc.end_bit : width);
    return (entry){.bits = biased << above >> above >> desc.first_bit, i};
}

static bool is_less(entry a, entry b, bool floats)
{
    return floats ? a.real < b.real || (isnan(b.real) && !isnan(a.real)) : a.bits < b.bits;
}

static bool precedes(bool descending, bool floats, entry a, entry b)
{
    return descending ? is_less(b, a, floats) : is_less(a, b, floats);
}

static void merge(entry *entries, entry *room, size_t half, size_t count, ups_sort_desc desc)
{
    const bool floats = is_float(desc.type);
    memcpy(room, entries, half * sizeof *room);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        const bool overtakes =
            right < count &&
            (desc.reverses_ties ? !precedes(desc.descending, floats, room[left], entries[right])
                                : precedes(desc.descending, floats, entries[right], room[left]));
        entries[to] = overtakes ? entries[right] : room[left];
        right += overtakes;
        left += !overtakes;
    }
}

static void merge_sort(entry *entries, entry *room, size_t count, ups_sort_desc desc)
{
    for (size_t half = 1; half < count; half *= 2)
        for (size_t at = 0; at + half < count; at += 2 * half)
            merge(entries + at, room, half, count - at < 2 * half ? count - at : 2 * half, desc);
}

size_t *sorted_order(ups_sort_desc desc, const void *keys, const size_t *bounds, size_t stretches)
{
    const size_t count = bounds[stretches];
    entry *entries = on_host((2 * count + 1) * sizeof *entries);
    size_t *order = on_host((count + 1) * sizeof *order);
    for (size_t i = 0; i < count; i++)
        entries[i] = entry_of(desc, keys, i);
    for (size_t k = 0; k < stretches; k++)
        merge_sort(entries + bounds[k], entries + count, bounds[k + 1] - bounds[k], desc);
    for (size_t i = 0; i < count; i++)
        order[i] = entries[i].index;
    return order;
}

bool keys_tie(ups_sort_desc desc, const void *a, const void *b)
{
    const entry x = entry_of(desc, a, 0);
    const entry y = entry_of(desc, b, 0);
    return !is_less(x, y, is_float(desc.type)) && !is_less(y, x, is_float(desc.type));
}
