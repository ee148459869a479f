/* Exact measures between rows, whose lanes hold the 32 sums of a pair. */
#ifndef UPS_VECTORS_ROWS_SIMD_H
#define UPS_VECTORS_ROWS_SIMD_H

#define UPS_REAL_BYTES 4
#include "neighbors/lanes_simd.h"

#include "generic/vector_match.h"
#include "vectors/vectors_simd.h"

typedef float pair_sums[UPS_SUMS];

UPS_INLINE void store(float *to, ups_lanes lanes)
{
    memcpy(to, &lanes, sizeof lanes);
}

UPS_INLINE void widen_as(ups_element element, float *restrict row, const void *restrict vector,
                         size_t count, float factor)
{
    for (size_t c = 0; c < count; c++)
        row[c] = ups_element_at(element, vector, c) * factor;
}

static __attribute__((noinline)) void widen(const ups_cpu_form *cpu, float *row, const void *vector,
                                            float factor)
{
    const size_t count = cpu->form.dimensions;
    memset(row + cpu->width - UPS_SUMS, 0, sizeof(pair_sums));
    if (cpu->form.element == UPS_ELEMENT_F32)
        widen_as(UPS_ELEMENT_F32, row, vector, count, factor);
    else if (cpu->form.element == UPS_ELEMENT_F16)
        widen_as(UPS_ELEMENT_F16, row, vector, count, factor);
    else if (cpu->form.element == UPS_ELEMENT_BF16)
        widen_as(UPS_ELEMENT_BF16, row, vector, count, factor);
    else
        widen_as(UPS_ELEMENT_U8, row, vector, count, factor);
}

UPS_INLINE ups_lanes term_of(bool is_product, ups_lanes a, ups_lanes b)
{
    return is_product ? a * b : (a - b) * (a - b);
}

UPS_INLINE void sum_pair(bool is_product, pair_sums sums, const float *a, const float *b,
                         size_t width)
{
    ups_lanes held[UPS_SUMS / LANES] = {0};
    for (size_t c = 0; c < width; c += UPS_SUMS)
        for (size_t v = 0; v < UPS_SUMS / LANES; v++)
            held[v] +=
                term_of(is_product, ups_load(a + c + v * LANES), ups_load(b + c + v * LANES));
    memcpy(sums, held, sizeof held);
}

/* As many pairs as the registers hold, so that each load serves several. */
enum { BLOCK_QUERIES = 4, BLOCK_POINTS = LANES == 16 ? 4 : 2 };

UPS_INLINE void sum_block(bool is_product, pair_sums (*sums)[UPS_CPU_ROWS],
                          const float *const *queries, const float *points, size_t width)
{
    for (size_t first = 0; first < UPS_CPU_ROWS; first += BLOCK_POINTS) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < UPS_SUMS; lane += LANES) {
            ups_lanes held[BLOCK_QUERIES][BLOCK_POINTS] = {0};
            size_t c = lane;
            do {
                for (size_t q = 0; q < BLOCK_QUERIES; q++)
                    for (size_t p = 0; p < BLOCK_POINTS; p++)
                        held[q][p] += term_of(is_product, ups_load(queries[q] + c),
                                              ups_load(points + (first + p) * width + c));
            } while ((c += UPS_SUMS) < width);
            for (size_t q = 0; q < BLOCK_QUERIES; q++)
                for (size_t p = 0; p < BLOCK_POINTS; p++)
                    store(sums[q][first + p] + lane, held[q][p]);
        }
    }
}

#if UPS_VECTOR_BYTES == 64
#define EVERY_OTHER(first) UPS_LANES_16(first, 2)
#elif UPS_VECTOR_BYTES == 32
#define EVERY_OTHER(first) UPS_LANES_8(first, 2)
#else
#define EVERY_OTHER(first) UPS_LANES_4(first, 2)
#endif
#if defined(__clang__)
#define PICK(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define PICK(a, b, lanes) __builtin_shuffle(a, b, (lane_bits){lanes})
#endif

/* Transposes a square whose rows are UPS_SUMS apart. */
UPS_INLINE void load_turned(ups_lanes *square, const float *corner)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++)
        square[i] = ups_load(corner + i * UPS_SUMS);
#pragma GCC unroll 4
    for (int round = 1; round < LANES; round *= 2) {
        ups_lanes dealt[LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES / 2; i++) {
            dealt[i] = PICK(square[2 * i], square[2 * i + 1], EVERY_OTHER(0));
            dealt[i + LANES / 2] = PICK(square[2 * i], square[2 * i + 1], EVERY_OTHER(1));
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++)
            square[i] = dealt[i];
    }
}

/* Adds each of UPS_CPU_ROWS pairs' sums in order, with a lane for each pair. */
static __attribute__((noinline)) void add_up(float *totals, const float *sums)
{
#pragma GCC unroll 1
    for (size_t pair = 0; pair < UPS_CPU_ROWS; pair += LANES) {
        ups_lanes total = {0};
#pragma GCC unroll 1
        for (size_t first = 0; first < UPS_SUMS; first += LANES) {
            ups_lanes square[LANES];
            load_turned(square, sums + pair * UPS_SUMS + first);
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                total += square[i];
        }
        store(totals + pair, total);
    }
}

/* With at most one term in each sum, a lane can add up all of a pair's terms as they come. */
UPS_INLINE bool is_short(const ups_cpu_form *cpu)
{
    return cpu->width == UPS_SUMS;
}

typedef float column[UPS_CPU_ROWS];

static void turn_rows(column *columns, const float *rows, size_t dimensions)
{
#pragma GCC unroll 1
    for (size_t point = 0; point < UPS_CPU_ROWS; point += LANES) {
#pragma GCC unroll 1
        for (size_t first = 0; first < dimensions; first += LANES) {
            ups_lanes square[LANES];
            load_turned(square, rows + point * UPS_SUMS + first);
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                store(columns[first + i] + point, square[i]);
        }
    }
}

UPS_INLINE void sum_columns(bool is_product, column *totals, const float *const *queries,
                            column *columns, size_t dimensions)
{
#pragma GCC unroll 1
    for (size_t point = 0; point < UPS_CPU_ROWS; point += LANES) {
        ups_lanes held[BLOCK_QUERIES] = {0};
        for (size_t c = 0; c < dimensions; c++)
            for (size_t q = 0; q < BLOCK_QUERIES; q++)
                held[q] += term_of(is_product, queries[q][c] - (ups_lanes){0},
                                   ups_load(columns[c] + point));
        for (size_t q = 0; q < BLOCK_QUERIES; q++)
            store(totals[q] + point, held[q]);
    }
}

#endif
