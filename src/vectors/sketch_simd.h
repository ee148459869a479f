/* Draws sketches of a byte for each coordinate, and scores queries' against a tile of points'. */
#ifndef UPS_VECTORS_SKETCH_SIMD_H
#define UPS_VECTORS_SKETCH_SIMD_H

#include "generic/sketch.h"
#include "vectors/rows_simd.h"

#define WHOLE 0x1.8p23F /* Adding it rounds to a whole number. */

/* The sums are added in order, as on a GPU, since a cosine's factor depends on it. */
static double square_of(const float *row, size_t width)
{
    double sums[UPS_SUMS] = {0};
    for (const float *end = row + width; row < end; row += UPS_SUMS)
        for (size_t i = 0; i < UPS_SUMS; i++)
            sums[i] += (double)row[i] * row[i];
    double total = 0;
    for (size_t i = 0; i < UPS_SUMS; i++)
        total += sums[i];
    return total;
}

UPS_INLINE float sum_of_lanes(ups_lanes lanes)
{
    for (int round = 1; round < LANES; round *= 2)
        lanes = PICK(lanes, lanes, EVERY_OTHER(0)) + PICK(lanes, lanes, EVERY_OTHER(1));
    return lanes[0];
}

UPS_INLINE float largest_of_lanes(ups_lanes lanes)
{
    for (int round = 1; round < LANES; round *= 2)
        lanes = ups_greater(PICK(lanes, lanes, EVERY_OTHER(0)), PICK(lanes, lanes, EVERY_OTHER(1)));
    return lanes[0];
}

/* Turns a row into whole numbers of steps, in the frame. They are all 0 unless it is tame. */
static ups_sketch_sums count_steps(const ups_cpu_form *cpu, float *restrict row, float *step,
                                   const float *restrict centre, float scale, float most_steps)
{
    for (size_t c = 0; centre && c < cpu->form.dimensions; c++)
        row[c] -= centre[c];
    ups_lanes square = {0};
    ups_lanes largest = {0};
    for (size_t c = 0; c < cpu->width; c += LANES) {
        const ups_lanes x = ups_load(row + c) * scale;
        square += x * x;
        largest = ups_greater(largest, ups_magnitude(x));
    }
    ups_sketch_sums sums = {.square = sum_of_lanes(square)};
    *step = 0;
    if (!ups_is_tame(sums)) {
        memset(row, 0, cpu->width * sizeof *row);
        return sums;
    }
    *step = (largest_of_lanes(largest) + 0x1p-40F) / most_steps;
    const float per_step = 1 / *step;
    ups_lanes error = {0};
    for (size_t c = 0; c < cpu->width; c += LANES) {
        const ups_lanes x = ups_load(row + c) * scale;
        const ups_lanes steps = (x * per_step + WHOLE) - WHOLE;
        error += (x - steps * *step) * (x - steps * *step);
        store(row + c, steps);
    }
    sums.error = sum_of_lanes(error);
    return sums;
}

/* Puts a row of whole steps in a tile. */
UPS_INLINE void lay_steps(uint8_t *tile, size_t point, const float *row, size_t depth)
{
    for (size_t first = 0; first < depth; first += UPS_SUMS) {
        uint8_t bytes[UPS_SUMS];
        for (size_t c = 0; c < UPS_SUMS; c++)
            bytes[c] = (uint8_t)((int32_t)row[first + c] + 128);
        for (size_t c = 0; c < UPS_SUMS && first + c < depth; c += 4)
            memcpy(tile + (first + c) * UPS_CPU_TILE + point * 4, bytes + c, 4);
    }
}

static void sketch_point(const ups_cpu_form *cpu, const ups_chore *chore, float *row, size_t id)
{
    const ups_shelf *shelf = &chore->shelf;
    const float factor = id < chore->count ? shelf->factors[id] : NAN;
    widen(cpu, row, ups_vector_at(&cpu->form, shelf->vectors, id < chore->count ? id : 0), factor);
    const ups_sketch_sums sums =
        count_steps(cpu, row, &shelf->steps[id], shelf->centre, shelf->frame->scale, INT8_MAX);
    shelf->highs[id] = ups_bias(&cpu->form, sums, factor, 1);
    if (id < shelf->kept)
        lay_steps((uint8_t *)shelf->sketches + (id - id % UPS_CPU_TILE) * cpu->form.depth,
                  id % UPS_CPU_TILE, row, cpu->form.depth);
}

/* Draws the sketches of a tile's first points again, exactly as count_steps had them. */
static void redraw_tile(const ups_cpu_form *cpu, const ups_shelf *shelf, uint8_t *tile,
                        float *restrict row, size_t first, size_t points)
{
    const float *restrict centre = shelf->centre;
    const float scale = shelf->frame->scale;
    const size_t dimensions = cpu->form.dimensions;
    for (size_t point = 0; point < UPS_CPU_TILE; point++) {
        const size_t id = first + point;
        if (point < points && shelf->steps[id] > 0 && !isnan(shelf->factors[id])) {
            const float per_step = 1 / shelf->steps[id];
            widen(cpu, row, ups_vector_at(&cpu->form, shelf->vectors, id), shelf->factors[id]);
            for (size_t c = 0; c < dimensions; c++)
                row[c] = ((row[c] - centre[c]) * scale * per_step + WHOLE) - WHOLE;
        } else {
            memset(row, 0, cpu->width * sizeof *row);
        }
        lay_steps(tile, point, row, cpu->form.depth);
    }
}

static void sketch_query(const ups_cpu_form *cpu, const ups_shelf *shelf, ups_seeker *seeker,
                         const float *row, double square, int8_t *sketch, float *spare)
{
    const bool is_product = cpu->form.likeness == UPS_BY_PRODUCT;
    const float scale = is_product ? ups_scale_for((float)sqrt(square)) : shelf->frame->scale;
    memcpy(spare, row, cpu->width * sizeof *row);
    ups_sketch_sums sums = count_steps(cpu, spare, &seeker->step, is_product ? NULL : shelf->centre,
                                       scale, cpu->most_steps);
    double shift = 0;
    double reach = 0;
    for (size_t c = 0; is_product && c < cpu->form.dimensions; c++) {
        shift += row[c] * scale * shelf->centre[c];
        reach += fabsf(row[c] * scale * shelf->centre[c]);
    }
    sums.shift = (float)shift;
    sums.reach = (float)reach;
    ups_gauge(&seeker->probe, &cpu->form, sums, scale, shelf->frame->scale);
    int32_t total = 0;
    for (size_t c = 0, depth = cpu->form.depth; c < depth; c++)
        total += sketch[c] = (int8_t)spare[c];
    seeker->start = -128 * total;
}

/* The vectors of points, and the queries, whose products the registers hold. */
enum { ABREAST = LANES == 16 ? 4 : 2, BAND = LANES == 16 ? UPS_CPU_BAND : UPS_CPU_BAND / 2 };

/* Adds four products of unsigned and signed bytes to each lane. */
UPS_INLINE lane_bits add_products(lane_bits sum, lane_bits points, lane_bits query)
{
#if defined(__AVX512F__)
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(points), "v"(query));
    return sum;
#elif defined(__AVX2__)
    const __m256i pairs = _mm256_maddubs_epi16((__m256i)points, (__m256i)query);
    return sum + (lane_bits)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
#else
    typedef int16_t shorts __attribute__((vector_size(UPS_VECTOR_BYTES)));
    typedef uint16_t raw_shorts __attribute__((vector_size(UPS_VECTOR_BYTES)));
    const shorts lows[] = {(shorts)points & 0xff, (shorts)((raw_shorts)query << 8) >> 8};
    const shorts highs[] = {(shorts)((raw_shorts)points >> 8), (shorts)query >> 8};
#if defined(__x86_64__)
    return sum + (lane_bits)_mm_madd_epi16((__m128i)lows[0], (__m128i)lows[1]) +
           (lane_bits)_mm_madd_epi16((__m128i)highs[0], (__m128i)highs[1]);
#else
    typedef uint32_t words __attribute__((vector_size(UPS_VECTOR_BYTES)));
    const lane_bits pairs = (lane_bits)(lows[0] * lows[1] + highs[0] * highs[1]);
    return sum + ((lane_bits)((words)pairs << 16) >> 16) + (pairs >> 16);
#endif
#endif
}

UPS_INLINE void sift_band(uint64_t *masks, const ups_shelf *shelf, size_t tile, size_t depth,
                          const ups_seeker *seekers, const int8_t *sketches, size_t count)
{
    const char *points = (const char *)shelf->sketches + tile * UPS_CPU_TILE * depth;
#pragma GCC unroll 1
    for (size_t first = 0; first < UPS_CPU_TILE; first += (size_t)ABREAST * LANES) {
        lane_bits sums[BAND][ABREAST];
#pragma GCC unroll 6
        for (size_t q = 0; q < count; q++)
            for (size_t v = 0; v < ABREAST; v++)
                sums[q][v] = seekers[q].start + (lane_bits){0};
        size_t c = 0;
        do {
            lane_bits bytes[ABREAST];
            for (size_t v = 0; v < ABREAST; v++)
                memcpy(&bytes[v], points + c * UPS_CPU_TILE + (first + v * LANES) * 4,
                       sizeof *bytes);
#pragma GCC unroll 6
            for (size_t q = 0; q < count; q++) {
                int32_t four;
                memcpy(&four, sketches + q * depth + c, sizeof four);
                for (size_t v = 0; v < ABREAST; v++)
                    sums[q][v] = add_products(sums[q][v], bytes[v], four + (lane_bits){0});
            }
        } while ((c += 4) < depth);
#pragma GCC unroll 6
        for (size_t q = 0; q < count; q++) {
            uint64_t mask = first ? masks[q] : 0;
#pragma GCC unroll 4
            for (size_t v = 0; v < ABREAST; v++) {
                const size_t id = tile * UPS_CPU_TILE + first + v * LANES;
                const ups_lanes loss = __builtin_convertvector(sums[q][v], ups_lanes) *
                                           ups_load(shelf->steps + id) * -seekers[q].step -
                                       ups_load(shelf->highs + id);
                mask |= (uint64_t)lanes_below(loss, -seekers[q].probe.cut, true)
                        << (first + v * LANES);
            }
            masks[q] = mask;
        }
    }
}

static void sift(uint64_t *masks, const ups_shelf *shelf, size_t tile, size_t depth,
                 const ups_seeker *seekers, const int8_t *sketches, size_t count)
{
    size_t q = 0;
    for (; q + BAND <= count; q += BAND)
        sift_band(masks + q, shelf, tile, depth, seekers + q, sketches + q * depth, BAND);
    for (; q < count; q++)
        sift_band(masks + q, shelf, tile, depth, seekers + q, sketches + q * depth, 1);
}

#endif
