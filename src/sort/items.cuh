/*
 * The keys and values of a sort.
 *
 *   UPS_KEY_BITS, UPS_WORD_BITS  of a key, and of the word that holds it
 *   UPS_ORDERING                 the members of its ups_ordering
 *   UPS_ORDER_BITS               how many bits decide the order
 *   UPS_STABLE                   whether equal keys can be told apart
 *   UPS_REVERSES                 whether they come out last first
 *   UPS_VALUE_BYTES              of what moves with a key: 0, 1, 2, 4 or 8
 *   UPS_INDEXES                  whether that is the key's first position
 *   UPS_WIDE_BYTES               of a value that follows its index at the end, or 0
 */
#ifndef UPS_SORT_ITEMS_CUH
#define UPS_SORT_ITEMS_CUH

#include "cuda/count.cuh"
#include "generic/ordering.h"
#include "sort/sort_launch.h"

#define UPS_PASTE(a, b, c)  a##b##c
#define UPS_EXPAND(a, b, c) UPS_PASTE(a, b, c)
#define UPS_FOR_WORDS(name) UPS_EXPAND(name, _, UPS_WORD_BITS)

typedef UPS_EXPAND(uint, UPS_KEY_BITS, _t) ups_key;
typedef UPS_EXPAND(uint, UPS_WORD_BITS, _t) ups_word;
typedef UPS_VALUE_T ups_value;

/* On chip a key is held as its code, unless it must keep its bits and equal others all the same. */
UPS_INLINE ups_word ups_hold(ups_word key)
{
    return UPS_STABLE ? key : UPS_FOR_WORDS(ups_encode)(key, {UPS_ORDERING});
}

UPS_INLINE ups_key ups_release(ups_word held)
{
    return UPS_STABLE ? held : UPS_FOR_WORDS(ups_decode)(held, {UPS_ORDERING});
}

UPS_INLINE ups_word ups_order(ups_word held)
{
    return UPS_STABLE ? UPS_FOR_WORDS(ups_ordinal)(held, {UPS_ORDERING}) : held;
}

UPS_INLINE uint32_t ups_digit(ups_word order, uint32_t shift)
{
    return (uint32_t)(order >> shift) % UPS_DIGITS;
}

UPS_INLINE uint32_t ups_byte_of(uint32_t word, uint32_t byte)
{
    return __byte_perm(word, 0, 0x4440 + byte);
}

UPS_INLINE uint32_t ups_with_byte(uint32_t word, uint32_t byte, uint32_t value)
{
    return __byte_perm(word, value, 0x3210 + ((4 - byte) << 4 * byte));
}

UPS_INLINE uint32_t ups_bits_in(ups_word word)
{
    return UPS_WORD_BITS - (UPS_WORD_BITS == 64 ? __clzll(word) : __clz(word));
}

/* The leading 32 bits of a word, once it is shifted up. */
UPS_INLINE uint32_t ups_top_of(ups_word word, uint32_t shift)
{
    return word << shift >> (UPS_WORD_BITS - 32);
}

/* Keys, and the values beside them, from some position on. */
typedef struct ups_items {
    ups_key *keys;
    ups_value *values;
    bool misaligned; /* The values are. */
    bool counts;     /* There are no values yet, and each is `first_index` plus its position. */
    ups_value first_index;
    int step; /* From one position to the next in memory: 1, or -1 to read them backward. */
} ups_items;

/* The first move of a key is the one that reverses ties, and all later ones keep them. */
UPS_INLINE bool ups_reverses_from(uint32_t array)
{
    return UPS_REVERSES && array == UPS_IN;
}

/* A range that is still in the input is a whole segment, which starts at `begin`. */
UPS_INLINE ups_items ups_items_in(const ups_sort_launch *own, uint32_t array, uint64_t begin,
                                  uint64_t skipped)
{
    return {(ups_key *)own->keys[array] + begin + skipped,
            (ups_value *)own->values[array] + begin + skipped,
            !UPS_INDEXES && UPS_VALUE_BYTES > 1 && own->misaligned && array != UPS_SPARE,
            UPS_INDEXES && array == UPS_IN,
            (ups_value)(UPS_WIDE_BYTES ? begin + skipped : skipped),
            1};
}

UPS_INLINE bool ups_wants_keys(const ups_sort_launch *own, uint32_t array)
{
    return array != UPS_OUT || own->gives_keys;
}

UPS_INLINE ups_items ups_items_after(ups_items items, uint32_t count)
{
    const int64_t distance = (int64_t)count * items.step;
    items.keys += distance;
    items.values += distance;
    items.first_index += distance;
    return items;
}

/* The whole block asks for the keys from `first` to below `end`, which will be read soon. */
UPS_INLINE void ups_expect_keys(ups_items from, uint32_t first, uint32_t end)
{
    if (first < end)
        ups_prefetch_far(ups_items_after(from, from.step > 0 ? first : end - 1).keys,
                         (end - first) * sizeof(ups_key));
}

UPS_INLINE void ups_expect_values(ups_items from, uint32_t first, uint32_t end)
{
    if (UPS_VALUE_BYTES && !from.counts && first < end)
        ups_prefetch_far(ups_items_after(from, from.step > 0 ? first : end - 1).values,
                         (end - first) * sizeof(ups_value));
}

UPS_INLINE ups_value ups_read_bytes(const void *from)
{
    ups_value value = 0;
#pragma unroll 1
    for (uint32_t i = sizeof value; i-- > 0;)
        value = value << 8 | ((const uint8_t *)from)[i];
    return value;
}

/*
 * Reads the values at `first`, `first + stride` and so on, up to `most` of them below `end`. Each
 * direction has a loop of its own, in which all loads are at fixed distances from one address.
 */
UPS_INLINE void ups_read_values(ups_value *values, uint32_t most, ups_items from, uint32_t first,
                                uint32_t stride, uint32_t end)
{
    const ups_items mine = ups_items_after(from, first);
    const int room = end - first, step = stride * from.step;
    if (from.counts) {
#pragma unroll
        for (uint32_t i = 0; i < most; i++)
            values[i] = mine.first_index + (int)i * step;
    } else if (from.misaligned) {
#pragma unroll
        for (uint32_t i = 0; i < most; i++)
            values[i] = (int)(i * stride) < room ? ups_read_bytes(mine.values + (int)i * step) : 0;
    } else if (from.step > 0) {
#pragma unroll
        for (uint32_t i = 0; i < most; i++)
            values[i] = (int)(i * stride) < room ? mine.values[(int)(i * stride)] : 0;
    } else {
#pragma unroll
        for (uint32_t i = 0; i < most; i++)
            values[i] = (int)(i * stride) < room ? mine.values[-(int)(i * stride)] : 0;
    }
}

/* In place of a count, so that checks against it fold away. */
#define UPS_WHOLE INT32_MAX

/* The same for keys, from among the `left` that start at `first`. They are not yet held. */
UPS_INLINE void ups_read_keys(ups_word *keys, uint32_t most, ups_items from, uint32_t first,
                              uint32_t stride, int left)
{
    const ups_key *mine = ups_items_after(from, first).keys;
    if (from.step > 0) {
#pragma unroll
        for (uint32_t i = 0; i < most; i++)
            keys[i] = (int)(i * stride) < left ? mine[(int)(i * stride)] : 0;
    } else {
#pragma unroll
        for (uint32_t i = 0; i < most; i++)
            keys[i] = (int)(i * stride) < left ? mine[-(int)(i * stride)] : 0;
    }
}

/* This thread's place in each row of an output, such that warps write whole sectors. */
UPS_INLINE uint32_t ups_place_in_row(const void *to, uint32_t item_bytes)
{
    return (ups_thread() - (uint32_t)(size_t)to / item_bytes % UPS_WARP) % UPS_THREADS;
}

UPS_INLINE void ups_write_value(ups_items to, uint64_t position, ups_value value)
{
    if (!to.misaligned) {
        to.values[position] = value;
        return;
    }
#pragma unroll 1
    for (uint32_t i = 0; i < sizeof value; i++)
        ((uint8_t *)(to.values + position))[i] = value >> 8 * i;
}

#endif
