/*
 * A sorting network on 2 to 16 vectors of words.
 *
 * The vectors are the rows of a matrix that is sorted column by column, so that most comparisons
 * are between whole rows and need no shuffle. First each column is sorted. Then bitonic merges
 * join 2, 4, ... columns, and last the matrix is transposed. Every loop unrolls, and every list
 * of lanes is a constant.
 */
#ifndef UPS_SORT_NETWORK_H
#define UPS_SORT_NETWORK_H

#include "cpu/simd/target.h"
#include "generic/prelude.h"

#define UNROLLED _Pragma("GCC unroll 64")

typedef uint32_t vector __attribute__((vector_size(UPS_VECTOR_BYTES)));

enum { LANES = UPS_VECTOR_BYTES / 4, MOST_ROWS = 16, NETWORK_WORDS = MOST_ROWS * LANES };

#if UPS_VECTOR_BYTES == 64
#define LANE_NUMBERS ((vector){UPS_LANES_16(0, 1)})
#elif UPS_VECTOR_BYTES == 32
#define LANE_NUMBERS ((vector){UPS_LANES_8(0, 1)})
#else
#define LANE_NUMBERS ((vector){UPS_LANES_4(0, 1)})
#endif

/* Lanes from `count` on get the largest word. */
UPS_INLINE vector load_some(const uint32_t *words, ptrdiff_t count)
{
    const vector wanted = (vector)(LANE_NUMBERS < (uint32_t)(count < 0 ? 0 : count));
#if defined(__AVX512F__)
    return (vector)_mm512_mask_loadu_epi32(_mm512_set1_epi32(-1),
                                           _mm512_movepi32_mask((__m512i)wanted), words);
#elif defined(__AVX2__)
    return (vector)_mm256_maskload_epi32((const int *)words, (__m256i)wanted) | ~wanted;
#else
    vector loaded = ~wanted;
    for (int lane = 0; lane < LANES && lane < count; lane++)
        loaded[lane] = words[lane];
    return loaded;
#endif
}

UPS_INLINE void store_some(uint32_t *words, vector row, ptrdiff_t count)
{
#if defined(UPS_X86)
    const vector wanted = (vector)(LANE_NUMBERS < (uint32_t)(count < 0 ? 0 : count));
#endif
#if defined(__AVX512F__)
    _mm512_mask_storeu_epi32(words, _mm512_movepi32_mask((__m512i)wanted), (__m512i)row);
#elif defined(__AVX2__)
    _mm256_maskstore_epi32((int *)words, (__m256i)wanted, (__m256i)row);
#else
    for (int lane = 0; lane < LANES && lane < count; lane++)
        words[lane] = row[lane];
#endif
}

UPS_INLINE void compare(vector *low, vector *high)
{
    const vector a = *low;
    const vector b = *high;
#if defined(UPS_X86)
    *low = (vector)UPS_X86(min_epu32)((ups_stream_vector)a, (ups_stream_vector)b);
    *high = (vector)UPS_X86(max_epu32)((ups_stream_vector)a, (ups_stream_vector)b);
#else
    const vector swap = (a ^ b) & (vector)(a > b);
    *low = a ^ swap;
    *high = b ^ swap;
#endif
}

/* Intel has one port for wide minima and maxima. This gives work to the other, the shuffles'. */
UPS_INLINE void compare_rows(vector *low, vector *high)
{
#if defined(__AVX512F__)
    enum { XOR_ALL = 0x96 };
    const __m512i a = (__m512i)*low, b = (__m512i)*high, least = _mm512_min_epu32(a, b);
    *low = (vector)least;
    *high = (vector)_mm512_ternarylogic_epi32(a, b, least, XOR_ALL);
#else
    compare(low, high);
#endif
}

/* The lanes of `b` are numbered after those of `a`. */
UPS_INLINE vector pick(vector a, vector b, vector lanes)
{
#if defined(__clang__)
    const vector from_a = (vector)(lanes < LANES);
    return (__builtin_shufflevector(a, lanes) & from_a) |
           (__builtin_shufflevector(b, lanes) & ~from_a);
#else
    return __builtin_shuffle(a, b, lanes);
#endif
}

/* Trades the bit `distance` of lane numbers for the bit that tells the two vectors apart. */
UPS_INLINE vector traded(vector lanes, uint32_t distance)
{
    const vector differ = (vector)((lanes & distance) != 0) ^ (vector)(lanes >= LANES);
    return lanes ^ (differ & (distance | LANES));
}

/* Where a word comes from, so that those `distance` lanes apart face each other in two vectors. */
UPS_INLINE vector facing(vector lanes, uint32_t distance, uint32_t columns)
{
    const vector wanted = distance ? traded(lanes, distance) : lanes;
    if (distance < columns)
        return traded(wanted, distance ? 2 * distance : 1);
    /* A merge starts by reversing its second half. */
    return wanted ^ ((vector)((wanted & distance) != 0) & (LANES | (distance - 1)));
}

/* Merges neighbouring runs of that many columns. */
UPS_INLINE void merge_columns(vector *rows, int count, uint32_t columns)
{
    UNROLLED for (int step = 0; step <= __builtin_ctz(columns) + 1; step++)
    {
        const uint32_t distance = columns >> step;
        UNROLLED for (int row = 0; row < count / 2; row++)
        {
            vector *first = &rows[row];
            vector *last = &rows[count - 1 - row];
            const vector a = *first;
            const vector b = *last;
            *first = pick(a, b, facing(LANE_NUMBERS, distance, columns));
            *last = pick(a, b, facing(LANE_NUMBERS + LANES, distance, columns));
            if (distance)
                compare(first, last);
        }
    }
    UNROLLED for (int step = 1; step <= __builtin_ctz((unsigned)count); step++)
    {
        UNROLLED for (int row = 0; row < count; row++) if (!(row & count >> step))
            compare_rows(&rows[row], &rows[row + (count >> step)]);
    }
}

/* Batcher's odd-even merge sort, as pairs of hexadecimal rows. Fewer rows use a prefix. */
UPS_INLINE void sort_columns(vector *rows, int count)
{
    static const uint8_t pairs[] = {
        0x01, 0x23, 0x02, 0x13, 0x12, 0x45, 0x67, 0x46, 0x57, 0x56, 0x04, 0x26, 0x24,
        0x15, 0x37, 0x35, 0x12, 0x34, 0x56, 0x89, 0xab, 0x8a, 0x9b, 0x9a, 0xcd, 0xef,
        0xce, 0xdf, 0xde, 0x8c, 0xae, 0xac, 0x9d, 0xbf, 0xbd, 0x9a, 0xbc, 0xde, 0x08,
        0x4c, 0x48, 0x2a, 0x6e, 0x6a, 0x24, 0x68, 0xac, 0x19, 0x5d, 0x59, 0x3b, 0x7f,
        0x7b, 0x35, 0x79, 0xbd, 0x12, 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde};
    const int used = count == 2 ? 1 : count == 4 ? 5 : count == 8 ? 19 : 63;
    UNROLLED for (int i = 0; i < used; i++)
        compare_rows(&rows[pairs[i] / 16], &rows[pairs[i] % 16]);
}

UPS_INLINE void transpose(vector *rows, int count)
{
    const vector zip = LANE_NUMBERS / 2 + LANE_NUMBERS % 2 * LANES;
    UNROLLED for (int step = 0; step < __builtin_ctz((unsigned)count); step++)
    {
        vector zipped[MOST_ROWS];
        UNROLLED for (int row = 0; row < count; row++) zipped[row] =
            pick(rows[row / 2], rows[row / 2 + count / 2], zip + (uint32_t)(row % 2 * LANES / 2));
        UNROLLED for (int row = 0; row < count; row++) rows[row] = zipped[row];
    }
}

/* The words fill more than half of the rows, unless there are only two. */
UPS_INLINE void sort_in_rows(uint32_t *out, const uint32_t *in, ptrdiff_t words, int count)
{
    vector rows[MOST_ROWS];
    const ptrdiff_t full = count > 2 ? count / 2 : 0;
    UNROLLED for (ptrdiff_t row = 0; row < count; row++)
    {
        if (row < full)
            memcpy(&rows[row], in + row * LANES, sizeof *rows);
        else
            rows[row] = load_some(in + row * LANES, words - row * LANES);
    }
    sort_columns(rows, count);
    UNROLLED for (int step = 0; step < __builtin_ctz(LANES); step++)
        merge_columns(rows, count, 1U << step);
    transpose(rows, count);
    UNROLLED for (ptrdiff_t row = 0; row < count; row++)
    {
        if (row < full)
            memcpy(out + row * LANES, &rows[row], sizeof *rows);
        else
            store_some(out + row * LANES, rows[row], words - row * LANES);
    }
}

#endif
