/* Marks items, and moves the marked ones. */
#include "select/select_simd.h"

#include "cpu/simd/marks.h"
#include "generic/equality.h"
#include "runtime/numbers.h"
#include "select/sized.h"

enum { WORD = UPS_MARKS_IN_WORD };

/* Baseline x86 has no instruction for it, and this is quicker than the library's call. */
UPS_INLINE size_t ones_in(uint64_t word)
{
#if defined(__x86_64__) && !defined(__POPCNT__)
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
#else
    return (size_t)__builtin_popcountll(word);
#endif
}

typedef struct test {
    bool heads; /* Else of flags. */
    size_t values;
    uint64_t infinity;
} test;

UPS_INLINE bool passes(const char *items, size_t i, test asked, size_t size)
{
    bool passed = false;
    for (size_t v = i * asked.values; v < (i + 1) * asked.values; v++) {
        const uint64_t a = value_at(items, v, size);
        const uint64_t b = asked.heads ? value_at(items - asked.values * size, v, size) : 0;
        passed |= size == 1   ? a != b
                  : size == 2 ? ups_differ_16((uint16_t)a, (uint16_t)b, (uint16_t)asked.infinity)
                  : size == 4 ? ups_differ_32((uint32_t)a, (uint32_t)b, (uint32_t)asked.infinity)
                              : ups_differ_64(a, b, asked.infinity);
    }
    return passed;
}

UPS_INLINE size_t mark(uint64_t *marks, const char *items, size_t count, test asked, size_t size)
{
    const size_t word_bytes = WORD * asked.values * size;
    size_t marked = 0;
    for (size_t w = 0; w < count / WORD; w++, items += word_bytes) {
        uint8_t passed[WORD];
        if (asked.values == 1)
            ups_prefetch_ahead(items, word_bytes);
        for (size_t i = 0; i < WORD; i++)
            passed[i] = passes(items, i, asked, size);
        marks[w] = ups_marks_of(size == 1 && !asked.heads ? (const void *)items : passed);
        marked += ones_in(marks[w]);
    }
    if (count % WORD == 0)
        return marked;
    uint64_t last = 0;
    for (size_t i = 0; i < count % WORD; i++)
        last |= (uint64_t)passes(items, i, asked, size) << i;
    marks[count / WORD] = last;
    return marked + ones_in(last);
}

static size_t mark_flagged(uint64_t *marks, const char *flags, size_t count, size_t size)
{
    return FOR_NARROW_SIZE(size, mark, marks, flags, count, (test){false, 1, 0});
}

static size_t mark_heads(uint64_t *marks, const char *items, size_t count, size_t size,
                         size_t values, uint64_t infinity)
{
    if (values == 1 && infinity == 0)
        return FOR_NARROW_SIZE(size, mark, marks, items, count, (test){true, 1, 0});
    if (values == 1)
        return FOR_NARROW_SIZE(size, mark, marks, items, count, (test){true, 1, infinity});
    if (infinity == 0)
        return FOR_NARROW_SIZE(size, mark, marks, items, count, (test){true, values, 0});
    return FOR_NARROW_SIZE(size, mark, marks, items, count, (test){true, values, infinity});
}

static size_t count_marks(const uint64_t *marks, size_t count)
{
    size_t marked = 0;
    for (size_t w = 0; w < ups_divide_up(count, WORD); w++)
        marked += ones_in(marks[w]);
    return marked;
}

#if defined(__AVX2__)
/* For every 8 marks, the places of those set, a byte each. */
#define PLACE(m, k)                                                                                \
    ((uint64_t)((m) >> (k)&1) * (k) << 8 * __builtin_popcount((m) & ((1 << (k)) - 1)))
#define PLACES_1(m)                                                                                \
    (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) |           \
     PLACE(m, 7))
#define PLACES_4(m)  PLACES_1(m), PLACES_1((m) + 1), PLACES_1((m) + 2), PLACES_1((m) + 3)
#define PLACES_16(m) PLACES_4(m), PLACES_4((m) + 4), PLACES_4((m) + 8), PLACES_4((m) + 12)
#define PLACES_64(m) PLACES_16(m), PLACES_16((m) + 16), PLACES_16((m) + 32), PLACES_16((m) + 48)
static const uint64_t places_of[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128),
                                        PLACES_64(192)};

/* The items that one instruction compresses. */
UPS_INLINE size_t lanes_for(size_t size)
{
    return size < 4 ? 8 : UPS_VECTOR_BYTES / size;
}

/* Vectors are compressed in registers, since some processors are slow to do so into memory. */
UPS_INLINE void compress_lanes(void *to, const void *from, uint32_t marks, size_t size)
{
    const __m128i places = _mm_loadl_epi64((const __m128i *)&places_of[marks % 256]);
    if (size == 1) {
        _mm_storel_epi64(to, _mm_shuffle_epi8(_mm_loadl_epi64(from), places));
    } else if (size == 2) {
        const __m128i twice = _mm_add_epi8(places, places);
        const __m128i bytes = _mm_unpacklo_epi8(twice, _mm_add_epi8(twice, _mm_set1_epi8(1)));
        _mm_storeu_si128(to, _mm_shuffle_epi8(_mm_loadu_si128(from), bytes));
    } else {
#if defined(__AVX512F__)
        const __m512i all = _mm512_loadu_si512(from);
        _mm512_storeu_si512(to, size == 4 ? _mm512_mask_compress_epi32(all, (__mmask16)marks, all)
                                          : _mm512_mask_compress_epi64(all, (__mmask8)marks, all));
#else
        const __m128i twice = _mm_add_epi8(places, places);
        const __m128i halves = _mm_unpacklo_epi8(twice, _mm_add_epi8(twice, _mm_set1_epi8(1)));
        const __m256i words = _mm256_cvtepu8_epi32(size == 4 ? places : halves);
        _mm256_storeu_si256(to, _mm256_permutevar8x32_epi32(_mm256_loadu_si256(from), words));
#endif
    }
}
#else
UPS_INLINE size_t lanes_for(size_t size)
{
    (void)size;
    return 1;
}

/* Every item is written, and the next overwrites it unless it is marked. */
UPS_INLINE void compress_lanes(void *to, const void *from, uint32_t marks, size_t size)
{
    (void)marks;
    memcpy(to, from, size);
}
#endif

UPS_INLINE void compress_items(char *to, const char *items, const uint64_t *marks, size_t count,
                               size_t size)
{
    const size_t lanes = lanes_for(size);
    for (size_t w = 0; w < count / WORD; w++, items += WORD * size) {
        uint64_t word = marks[w];
        ups_prefetch_ahead(items, WORD * size);
#pragma GCC unroll 16
        for (size_t i = 0; i < WORD; i += lanes, word >>= lanes) {
            const uint32_t some = word & ((1U << lanes) - 1);
            compress_lanes(to, items + i * size, some, size);
            to += (lanes == 1 ? some : ones_in(some)) * size;
        }
    }
    for (size_t i = 0; i < count % WORD; i++) {
        memcpy(to, items + i * size, size);
        to += (marks[count / WORD] >> i & 1) * size;
    }
}

static void compress(char *to, const char *items, const uint64_t *marks, size_t count, size_t size)
{
    FOR_NARROW_SIZE(size, compress_items, to, items, marks, count);
}

/* A few places are written for every word, so that the loop over its bits is seldom entered. */
static void list_few(uint16_t *places, const uint64_t *marks, size_t count, size_t always)
{
    for (size_t w = 0; w < ups_divide_up(count, WORD); w++) {
        uint64_t word = marks[w];
        uint16_t *to = places;
        places += ones_in(word);
        for (size_t k = 0; k < always; k++, word &= word - 1)
            *to++ = (uint16_t)(w * WORD + (size_t)__builtin_ctzll(word | (uint64_t)1 << 63));
        for (; word; word &= word - 1)
            *to++ = (uint16_t)(w * WORD + (size_t)__builtin_ctzll(word));
    }
}

static void list(uint16_t *places, const uint64_t *marks, size_t count, size_t marked)
{
    const size_t usual = marked * WORD / count;
#if defined(__AVX2__)
    if (usual >= 2) {
        __m128i first = _mm_setzero_si128();
        for (size_t w = 0; w < ups_divide_up(count, WORD); w++) {
            uint64_t word = marks[w];
#pragma GCC unroll 8
            for (size_t i = 0; i < WORD; i += 8, word >>= 8) {
                const __m128i some = _mm_loadl_epi64((const __m128i *)&places_of[word % 256]);
                _mm_storeu_si128((__m128i *)places, _mm_add_epi16(_mm_cvtepu8_epi16(some), first));
                first = _mm_add_epi16(first, _mm_set1_epi16(8));
                places += ones_in(word % 256);
            }
        }
        return;
    }
#endif
    list_few(places, marks, count, ups_min(usual + usual / 4 + 2, WORD));
}

/* The processor finds the middle of a wide item by itself. */
UPS_INLINE void prefetch_item(const char *item, size_t size)
{
    __builtin_prefetch(item);
    __builtin_prefetch(item + size - 1);
}

UPS_INLINE void gather_items(char *to, const char *items, const uint16_t *places, size_t count,
                             bool from_memory, size_t size, size_t piece)
{
    for (size_t i = 0; i < count; i++) {
        if (from_memory)
            prefetch_item(items + places[i + UPS_GATHER_AHEAD] * size, size);
        copy_item(to + i * size, items + places[i] * size, size, piece);
    }
}

static void gather(char *to, const char *items, const uint16_t *places, size_t count, size_t size,
                   bool from_memory)
{
    if (from_memory)
        FOR_ANY_SIZE(size, gather_items, to, items, places, count, true);
    else
        FOR_ANY_SIZE(size, gather_items, to, items, places, count, false);
}

UPS_INLINE void swap_ends(char *restrict low, char *restrict high, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t a = value_at(low, i, size);
        const uint64_t b = value_at(high, count - 1 - i, size);
        memcpy(low + i * size, &b, size);
        memcpy(high + (count - 1 - i) * size, &a, size);
    }
}

static void reverse(void *items, size_t count, size_t size)
{
    FOR_NARROW_SIZE(size, swap_ends, items, (char *)items + (count - count / 2) * size, count / 2);
}

static void add(void *restrict to, const uint16_t *places, size_t count, size_t size,
                uint64_t first)
{
    for (size_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)to)[i] = (uint32_t)first + places[i];
    for (size_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)to)[i] = first + places[i];
}

static void subtract(void *restrict to, const uint16_t *places, size_t count, size_t size)
{
    for (size_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)to)[i] = (uint16_t)(places[i + 1] - places[i]);
    for (size_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)to)[i] = (uint16_t)(places[i + 1] - places[i]);
}

const ups_select_loops UPS_THIS_LEVEL(ups_select_loops) = {
    mark_flagged, mark_heads, count_marks, compress, list, gather, reverse, add, subtract};
