#include "segmented/cuts_simd.h"

#include "cpu/simd/marks.h"
#include "generic/cuts.h"
#include "generic/equality.h"

enum { WORD_BITS = 64, FEWEST_APART = 24 };

UPS_INLINE ups_fault survey_sized(const void *offsets, size_t size, size_t first, size_t end,
                                  bool needs_items)
{
    const uint32_t *narrow = offsets;
    const uint64_t *wide = offsets;
    uint32_t falls = 0;
    uint32_t repeats = 0;
    /* A maximum and a difference take fewer instructions than a comparison's mask does. */
    for (size_t k = first; k < end; k++)
        falls |= size == 4 ? (narrow[k] > narrow[k + 1] ? narrow[k] : narrow[k + 1]) ^ narrow[k + 1]
                           : wide[k] > wide[k + 1];
    for (size_t k = first; needs_items && k < end; k++)
        repeats |= size == 4 ? narrow[k] == narrow[k + 1] : wide[k] == wide[k + 1];
    return falls ? UPS_FAULT_OFFSETS : repeats ? UPS_FAULT_EMPTY : UPS_FAULT_NONE;
}

static ups_fault survey(const void *offsets, size_t size, size_t first, size_t end,
                        bool needs_items)
{
    return size == 4 ? survey_sized(offsets, 4, first, end, needs_items)
                     : survey_sized(offsets, 8, first, end, needs_items);
}

static void list_offsets(uint16_t *restrict cuts, const void *offsets, size_t size, size_t count,
                         size_t origin)
{
    size_t k = 0;
    for (; k + WORD_BITS <= count; k += WORD_BITS) {
        ups_prefetch_ahead((const char *)offsets + k * size, WORD_BITS * size);
        for (size_t i = 0; i < WORD_BITS; i++)
            cuts[k + i] = (uint16_t)(ups_offset_at(offsets, size, k + i) - origin);
    }
    for (; k < count; k++)
        cuts[k] = (uint16_t)(ups_offset_at(offsets, size, k) - origin);
}

/* Many cuts are marked as bytes first, since changes to one word would wait for each other. */
UPS_INLINE void mark_one_way(uint64_t *heads, size_t items, const uint16_t *cuts, size_t count,
                             size_t origin, bool reverse)
{
    if (count < items / FEWEST_APART) {
        for (size_t k = 0; k < count; k++) {
            const size_t done = reverse ? origin - cuts[k] : cuts[k] - origin;
            heads[done / WORD_BITS] |= (uint64_t)1 << done % WORD_BITS;
        }
        return;
    }
    _Alignas(WORD_BITS) uint8_t set[UPS_MOST_STEPS];
    const size_t words = (items + WORD_BITS - 1) / WORD_BITS;
    memset(set, 0, words * WORD_BITS);
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++)
        set[reverse ? origin - cuts[k] : cuts[k] - origin] = 1;
    for (size_t word = 0; word < words; word++)
        heads[word] = ups_marks_of(set + word * WORD_BITS);
}

static void mark_heads(uint64_t *heads, size_t items, const uint16_t *cuts, size_t count,
                       size_t origin, bool reverse)
{
    if (reverse)
        mark_one_way(heads, items, cuts, count, origin, true);
    else
        mark_one_way(heads, items, cuts, count, origin, false);
}

/* Lists the places, from `first` on, of the 64 bytes that are not zero. */
UPS_INLINE uint16_t *list_set(uint16_t *cuts, const uint8_t *set, size_t first)
{
    uint64_t bits = ups_marks_of(set);
#if defined(__AVX512F__)
    typedef int32_t lanes __attribute__((vector_size(64)));
    __m512i places =
        _mm512_add_epi32(_mm512_set1_epi32((int)first), (__m512i)(lanes){UPS_LANES_16(0, 1)});
    for (int part = 0; part < 4; part++, bits >>= 16) {
        const __m512i kept = _mm512_mask_compress_epi32(places, (__mmask16)bits, places);
        _mm256_storeu_si256((__m256i *)cuts, _mm512_cvtepi32_epi16(kept));
        cuts += __builtin_popcount((uint16_t)bits);
        places = _mm512_add_epi32(places, _mm512_set1_epi32(16));
    }
#else
    for (; bits; bits &= bits - 1)
        *cuts++ = (uint16_t)(first + (size_t)__builtin_ctzll(bits));
#endif
    return cuts;
}

#define UPS_T       uint8_t
#define UPS_NAME(f) f##_8
#include "segmented/marks.h"

#define UPS_T       uint16_t
#define UPS_NAME(f) f##_16
#include "segmented/marks.h"

#define UPS_T       uint32_t
#define UPS_NAME(f) f##_32
#include "segmented/marks.h"

#define UPS_T       uint64_t
#define UPS_NAME(f) f##_64
#include "segmented/marks.h"

#define FOR_SIZE(size, f)                                                                          \
    ((size) == 1 ? f##_8 : (size) == 2 ? f##_16 : (size) == 4 ? f##_32 : f##_64)

static size_t list_marks(uint16_t *cuts, const void *marks, ups_value_type type, bool are_keys,
                         size_t first, size_t end)
{
    return FOR_SIZE(type.size, list_marks)(cuts, marks, are_keys, ups_infinity_of(type.type), first,
                                           end);
}

static void copy_keys(void *to, const void *keys, size_t size, const uint16_t *cuts, size_t count)
{
    FOR_SIZE(size, copy_keys)(to, keys, cuts, count);
}

const ups_cut_loops UPS_THIS_LEVEL(ups_cut_loops) = {survey, list_offsets, list_marks, copy_keys,
                                                     mark_heads};
