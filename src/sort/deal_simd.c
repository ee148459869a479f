/*
 * Deals items into buckets. Where those lie beyond the caches, each has a line of its own to fill,
 * which is then written whole: memory is not read first, and few pages are in use at a time.
 */
#include "cpu/simd/target.h"
#include "sort/sort_cpu.h"

enum { LINE = UPS_LINE_BYTES, FEW_TO_COUNT = UPS_VECTOR_BYTES / 4 };

/* Gives a loop its last argument as a constant, if it is a common one. */
#define FOR_ITEM_SIZE(size, loop, ...)                                                             \
    ((size) == 1    ? loop(__VA_ARGS__, 1)                                                         \
     : (size) == 2  ? loop(__VA_ARGS__, 2)                                                         \
     : (size) == 4  ? loop(__VA_ARGS__, 4)                                                         \
     : (size) == 8  ? loop(__VA_ARGS__, 8)                                                         \
     : (size) == 12 ? loop(__VA_ARGS__, 12)                                                        \
     : (size) == 16 ? loop(__VA_ARGS__, 16)                                                        \
                    : loop(__VA_ARGS__, size))

/* A loop over a few buckets fetches a part of the next block in each turn. */
UPS_INLINE void prefetch_part(const char *items, size_t size, size_t turn, size_t turns)
{
    for (size_t at = 64 * turn; at < UPS_BLOCK_KEYS * size; at += 64 * turns)
        ups_prefetch_next_block(items + at, size);
}

/* Among a whole block. */
UPS_INLINE size_t count_equal(const uint16_t *cells, uint16_t cell)
{
    typedef uint16_t vector __attribute__((vector_size(UPS_VECTOR_BYTES)));
    enum { LANES = sizeof(vector) / sizeof *cells };
    vector equal = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < UPS_BLOCK_KEYS; i += LANES) {
        vector some;
        memcpy(&some, cells + i, sizeof some);
        equal -= (vector)(some == cell);
    }
    uint16_t sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += equal[lane];
    return sum;
}

static void count_cells(size_t *counts, size_t buckets, const uint16_t *cells, size_t count,
                        const char *keys, size_t size)
{
    if (buckets <= FEW_TO_COUNT && count == UPS_BLOCK_KEYS) {
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            prefetch_part(keys, size, bucket, buckets);
            counts[bucket] += count_equal(cells, (uint16_t)bucket);
        }
        return;
    }
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        ups_prefetch_next_block(keys + i * size, size);
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++)
            counts[cells[i + k]]++;
    }
    for (; i < count; i++)
        counts[cells[i]]++;
}

/* Writes the bytes of a bucket's line up to `end`, but none from before the bucket's start. */
static void write_part(ups_dealer dealer, size_t bucket, char *end)
{
    const size_t filled = ((uintptr_t)end - 1) % LINE + 1;
    const size_t held = (size_t)(end - dealer.array) - dealer.starts[bucket] * dealer.size;
    const size_t bytes = held < filled ? held : filled;
    memcpy(end - bytes, dealer.lines + bucket * LINE + filled - bytes, bytes);
}

UPS_INLINE void write_line(char *to, const char *line)
{
#ifdef UPS_STREAM_STORE
    for (size_t i = 0; i < LINE / UPS_VECTOR_BYTES; i++)
        UPS_STREAM_STORE((ups_stream_vector *)to + i, ((const ups_stream_vector *)line)[i]);
#else
    memcpy(to, line, LINE);
#endif
}

UPS_INLINE void deal_item(const ups_dealer *dealer, size_t bucket, const char *item, size_t size,
                          bool has_lines)
{
    char *const at = dealer->ends[bucket];
    char *const end = at + size;
    dealer->ends[bucket] = end;
    if (!has_lines) {
        memcpy(at, item, size);
        __builtin_prefetch((const void *)((uintptr_t)at + 64), 1);
        return;
    }
    char *const line = dealer->lines + bucket * LINE;
    memcpy(line + (uintptr_t)at % LINE, item, size);
    if (__builtin_expect((uintptr_t)end % LINE != 0, true))
        return;
    if ((size_t)(end - dealer->array) >= dealer->starts[bucket] * size + LINE)
        write_line(end - LINE, line);
    else
        write_part(*dealer, bucket, end);
}

UPS_INLINE void deal_items(const ups_dealer *given, const uint16_t *cells, const char *items,
                           size_t count, size_t size, bool has_lines)
{
    const ups_dealer dealer = *given; /* A copy, which no item's bytes can alias. */
    size_t i = 0;
    for (; __builtin_constant_p(size) && size <= 8 && i + 8 <= count; i += 8) {
        ups_prefetch_next_block(items + i * size, size);
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++)
            deal_item(&dealer, cells[i + k], items + (i + k) * size, size, has_lines);
    }
    for (; i < count; i++)
        deal_item(&dealer, cells[i], items + i * size, size, has_lines);
}

UPS_INLINE void deal_sized(const ups_dealer *dealer, const uint16_t *cells, const char *items,
                           size_t count, size_t size)
{
    if (LINE % size == 0 && dealer->lines)
        deal_items(dealer, cells, items, count, size, true);
    else
        deal_items(dealer, cells, items, count, size, false);
}

#if defined(__AVX512F__)
/* Few buckets each sift a whole block, a vector at a time. */
static bool sifts(const ups_dealer *dealer)
{
    return (dealer->size == 4 || dealer->size == 8) && dealer->buckets * dealer->size <= 32 &&
           !dealer->lines;
}

UPS_INLINE void sift(const ups_dealer *dealer, const uint16_t *cells, const char *items,
                     size_t size)
{
    enum { STEP = 32 };
    const size_t lanes = UPS_VECTOR_BYTES / size;
    _Alignas(64) char sifted[UPS_BLOCK_KEYS * sizeof(uint64_t) + UPS_VECTOR_BYTES];
    for (size_t bucket = 0; bucket < dealer->buckets; bucket++) {
        char *to = sifted;
        prefetch_part(items, size, bucket, dealer->buckets);
        for (size_t first = 0; first < UPS_BLOCK_KEYS; first += STEP) {
            const __mmask32 marks = _mm512_cmpeq_epi16_mask(_mm512_loadu_si512(cells + first),
                                                            _mm512_set1_epi16((short)bucket));
#pragma GCC unroll 4
            for (size_t i = 0; i < STEP; i += lanes) {
                const uint32_t some = marks >> i & ((1U << lanes) - 1);
                const __m512i all = _mm512_loadu_si512(items + (first + i) * size);
                _mm512_storeu_si512(to, size == 4
                                            ? _mm512_mask_compress_epi32(all, (__mmask16)some, all)
                                            : _mm512_mask_compress_epi64(all, (__mmask8)some, all));
                to += (size_t)__builtin_popcount(some) * size;
            }
        }
        const size_t bytes = (size_t)(to - sifted);
        memcpy(dealer->ends[bucket], sifted, bytes);
        dealer->ends[bucket] += bytes;
        for (size_t at = 64; at < bytes + 128; at += 64)
            __builtin_prefetch((const void *)((uintptr_t)dealer->ends[bucket] + at), 1);
    }
}
#endif

static void deal(const ups_dealer *dealer, const uint16_t *cells, const char *items, size_t count)
{
#if defined(__AVX512F__)
    if (sifts(dealer) && count == UPS_BLOCK_KEYS) {
        dealer->size == 4 ? sift(dealer, cells, items, 4) : sift(dealer, cells, items, 8);
        return;
    }
#endif
    FOR_ITEM_SIZE(dealer->size, deal_sized, dealer, cells, items, count);
}

UPS_INLINE void deal_both(const ups_dealer *dealers, const uint16_t *cells,
                          const char *const *items, size_t count, size_t key_size,
                          size_t value_size)
{
    char **const ends = dealers[UPS_KEY_ARRAY].ends;
    const char *const keys = items[UPS_KEY_ARRAY];
    const char *const values = items[UPS_VALUE_ARRAY];
    /* A value's address follows from its key's, with one instruction. */
    const uintptr_t origin = (uintptr_t)dealers[UPS_VALUE_ARRAY].array -
                             (uintptr_t)dealers[UPS_KEY_ARRAY].array * value_size / key_size;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        char *const key = ends[cells[i]];
        char *const value =
            (char *)(origin + (value_size < key_size ? (uintptr_t)key / (key_size / value_size)
                                                     : (uintptr_t)key * (value_size / key_size)));
        ends[cells[i]] = key + key_size;
        memcpy(key, keys + i * key_size, key_size);
        memcpy(value, values + i * value_size, value_size);
        __builtin_prefetch((const void *)((uintptr_t)key + 64), 1);
        __builtin_prefetch((const void *)((uintptr_t)value + 64), 1);
    }
}

UPS_INLINE void deal_values_of(const ups_dealer *dealers, const uint16_t *cells,
                               const char *const *items, size_t count, size_t size)
{
    const size_t key_size = dealers[UPS_KEY_ARRAY].size;
    if (key_size == 1)
        deal_both(dealers, cells, items, count, 1, size);
    else if (key_size == 2)
        deal_both(dealers, cells, items, count, 2, size);
    else if (key_size == 4)
        deal_both(dealers, cells, items, count, 4, size);
    else
        deal_both(dealers, cells, items, count, 8, size);
}

static bool deal_pairs(const ups_dealer *dealers, const uint16_t *cells, const char *const *items,
                       size_t count)
{
    const size_t size = dealers[UPS_VALUE_ARRAY].size;
    if (dealers[UPS_KEY_ARRAY].lines || dealers[UPS_VALUE_ARRAY].lines || (size != 4 && size != 8))
        return false;
    if (size == 4)
        deal_values_of(dealers, cells, items, count, 4);
    else
        deal_values_of(dealers, cells, items, count, 8);
    return true;
}

static void finish(const ups_dealer *dealer)
{
    if (!dealer->lines)
        return;
    for (size_t bucket = 0; bucket < dealer->buckets; bucket++)
        if ((uintptr_t)dealer->ends[bucket] % LINE != 0)
            write_part(*dealer, bucket, dealer->ends[bucket]);
    UPS_THIS_LEVEL(ups_level).finish_streaming();
}

static void write_indices(char *to, size_t size, size_t first, const uint32_t *order, size_t count)
{
    uint32_t index = (uint32_t)first;
    for (size_t i = 0; size == 4 && i < count; i++, index++)
        ((uint32_t *)to)[i] = order ? (uint32_t)first + order[i] : index;
    for (size_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)to)[i] = first + (order ? order[i] : i);
}

UPS_INLINE void reverse_sized(char *restrict to, const char *restrict from, size_t count,
                              size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + (count - 1 - i) * size, size);
}

static void reverse(void *to, const void *from, size_t size, size_t count)
{
    FOR_ITEM_SIZE(size, reverse_sized, to, from, count);
}

const ups_deal_loops UPS_THIS_LEVEL(ups_deal_loops) = {count_cells, deal,          deal_pairs,
                                                       finish,      write_indices, reverse};
