/*
 * The loops that read keys. A stable sort of a leaf packs the leading bits of each ordinal and its
 * index into one word and sorts the words. That settles all but a few ties, whatever the width of
 * the keys, at the speed of 32-bit ones.
 */
#include "cpu/words.h"
#include "runtime/numbers.h"
#include "sort/sort_cpu.h"
#include "sort/words_simd.h"

enum { LINE = 64, BLOCK = 256, SAMPLED_ONE_IN = 16, MOST_INSERTED = 12, MOST_LANES = 16 };
enum { MOST_COUNTED_CELLS = 1024 };

static const ups_extent no_extent = {UINT64_MAX, 0, UINT64_MAX, UINT64_MAX, false};

/* Lists the words that differ from the one before only in `indices`. It may write a vector more. */
UPS_INLINE size_t list_ties(uint32_t *list, const uint32_t *words, size_t first, size_t end,
                            uint32_t indices)
{
    size_t count = 0;
#if defined(__AVX512F__)
    for (; first + 16 <= end; first += 16) {
        const __m512i places = (__m512i)((__v16su){UPS_LANES_16(0, 1)} + (uint32_t)first);
        const __mmask16 tied = _mm512_cmple_epu32_mask(_mm512_loadu_si512(words + first) ^
                                                           _mm512_loadu_si512(words + first - 1),
                                                       _mm512_set1_epi32((int)indices));
        _mm512_storeu_si512(list + count, _mm512_mask_compress_epi32(places, tied, places));
        count += (size_t)__builtin_popcount(tied);
    }
#endif
    for (size_t i = first; i < end; i++) {
        list[count] = (uint32_t)i;
        count += (words[i] ^ words[i - 1]) <= indices;
    }
    return count;
}

static void order_by_counting(uint32_t *order, const uint32_t *cells, size_t count, size_t range)
{
    uint32_t places[MOST_COUNTED_CELLS];
    memset(places, 0, range * sizeof *places);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        places[cells[i]]++;
    for (uint32_t cell = 0, sum = 0; cell < range; cell++) {
        sum += places[cell];
        places[cell] = sum - places[cell];
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        order[places[cells[i]]++] = (uint32_t)i;
}

#define UPS_BITS 32
#include "sort/ordinals.h"
#define UPS_BITS 64
#include "sort/ordinals.h"

UPS_INLINE void sort_codes(char *out, const ups_key_format *format, const char *keys, size_t count,
                           uint32_t *room, size_t size)
{
    const ups_ordering order = format->order;
    uint32_t *codes = size == 4 ? (uint32_t *)out : room + count;
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t code = ups_encode_32((uint32_t)ups_word_at(keys, i, size), order);
        codes[i] = code;
        low = least_32(low, code);
        high = most_32(high, code);
    }
    ups_sort_words(codes, room, count, low, high);
    if (size < 4 || order.sign || order.reversal)
        for (size_t i = 0; i < count; i++)
            ups_set_word(out, i, ups_decode_32(codes[i], order), size);
}

static void sort_bare(char *out, const ups_key_format *format, const char *keys, size_t count,
                      uint32_t *room)
{
    if (format->size == 1)
        sort_codes(out, format, keys, count, room, 1);
    else if (format->size == 2)
        sort_codes(out, format, keys, count, room, 2);
    else
        sort_codes(out, format, keys, count, room, 4);
}

const ups_sort_loops UPS_THIS_LEVEL(ups_sort_loops) = {
    {survey_32, rises_32, tally_32, find_cells_32, fill_32, order_leaf_32, order_batch_32},
    {survey_64, rises_64, tally_64, find_cells_64, fill_64, order_leaf_64, order_batch_64},
    sort_bare,
};
