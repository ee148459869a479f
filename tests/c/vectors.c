#include "vectors.h"

#include <math.h>

library new_library(ups_points_desc desc, size_t most_vectors)
{
    return (library){desc, points_plan(desc), on_host(most_vectors * desc.dimensions * 4)};
}

static uint32_t bits_of(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Rounds toward zero. An f16 is never subnormal here. */
static float held_by(ups_type type, float x)
{
    if (type == UPS_U8)
        return x >= 0 && x <= 255 ? floorf(x) : 0;
    if (type == UPS_F16 && (fabsf(x) < 0x1p-14F || fabsf(x) > 65504))
        return fabsf(x) > 1 ? INFINITY : 0;
    const int lost = type == UPS_F32 ? 0 : type == UPS_F16 ? 13 : 16;
    const uint32_t bits = bits_of(x) >> lost << lost;
    memcpy(&x, &bits, sizeof x);
    return x;
}

float *new_vectors(const library *of, vector_kind kind, size_t count)
{
    static const float sizes[] = {0, 1e-42F, 1e-22F, 1e-4F, 900, 1e7F, 3e18F, 1e37F};
    const size_t width = (size_t)of->desc.dimensions;
    const bool is_byte = of->desc.type == UPS_U8;
    const float far = is_byte ? 80 : of->desc.type == UPS_F32 ? 1e4F : 30;
    float *vectors = on_host(count * width * sizeof *vectors);
    for (size_t i = 0; i < count; i++) {
        const bool is_odd = kind == VECTORS_WILD && random_below(12) == 0;
        const float size = is_odd ? sizes[random_below(COUNT_OF(sizes))] : 1;
        const size_t family = kind == VECTORS_REPEATED ? random_below(5) : i * 3 / count;
        for (size_t c = 0; c < width; c++) {
            float x = ((float)random_below(1 << 24) * 0x1p-23F - (is_byte ? 0.0F : 1)) *
                      (is_byte ? 8 : size);
            const float corner = (float)((c * c + family * (c + 1)) % 3);
            x = kind == VECTORS_SHIFTED     ? x + far
                : kind == VECTORS_CLUSTERED ? x + far * corner
                : kind == VECTORS_REPEATED  ? corner + (float)family
                                            : x;
            vectors[i * width + c] = held_by(of->desc.type, x);
        }
        if (is_odd && random_below(4) == 0)
            vectors[i * width + random_below(width)] =
                held_by(of->desc.type, i % 2 ? NAN : INFINITY);
    }
    return vectors;
}

void *encoded(const library *of, const float *vectors, size_t count)
{
    const size_t size = ups_type_size(of->desc.type);
    char *bytes = on_host(count * of->desc.dimensions * size);
    for (size_t i = 0; i < count * of->desc.dimensions; i++) {
        uint32_t bits = bits_of(vectors[i]);
        if (of->desc.type == UPS_U8)
            bits = (uint32_t)vectors[i];
        else if (of->desc.type == UPS_BF16)
            bits >>= 16;
        else if (of->desc.type == UPS_F16 && !isfinite(vectors[i]))
            bits = isnan(vectors[i]) ? 0x7e00 : 0x7c00;
        else if (of->desc.type == UPS_F16 && vectors[i] != 0)
            bits = (bits >> 16 & 0x8000) | (((bits & INT32_MAX) >> 13) - (112 << 10));
        memcpy(bytes + i * size, &bits, size);
    }
    return bytes;
}

static const void *placed(const library *of, const float *vectors, size_t count)
{
    const size_t size = ups_type_size(of->desc.type);
    const void *bytes = encoded(of, vectors, count);
    return random_below(3) ? often_shifted(size, bytes, count * of->desc.dimensions * size) : bytes;
}

void shelve(library *it, const float *vectors, size_t count)
{
    const size_t width = (size_t)it->desc.dimensions;
    assert_ok(ups_points_insert(it->set, placed(it, vectors, count), count, NULL, NULL));
    memcpy(it->vectors + it->count * width, vectors, count * width * sizeof *vectors);
    it->count += count;
}

void discard(library *it, size_t count)
{
    int64_t *wide = on_host(count * sizeof *wide);
    int32_t *narrow = on_host(count * sizeof *narrow);
    for (size_t i = 0; i < count; i++) {
        wide[i] = narrow[i] = (int32_t)random_below(it->count);
        it->vectors[wide[i] * it->desc.dimensions] = NAN;
    }
    assert_ok(ups_points_remove(it->set, it->desc.id_type ? (void *)wide : narrow, count, NULL));
}

/* NaN for a vector that can be no neighbour. */
static float factor_of(const library *of, const float *vector)
{
    double sums[32] = {0};
    for (int c = 0; c < of->desc.dimensions; c++)
        sums[c % 32] += (double)vector[c] * vector[c];
    for (int i = 1; i < 32; i++)
        sums[0] += sums[i];
    const float factor = of->desc.metric == UPS_COSINE ? (float)(1 / sqrt(sums[0])) : 1;
    return isfinite(sums[0]) && isfinite(factor) ? factor : NAN;
}

static float measure_of(const library *of, const float *a, float a_factor, const float *b,
                        float b_factor)
{
    const bool is_product = of->desc.metric == UPS_INNER_PRODUCT;
    float sums[32] = {0};
    for (int first = 0; first < of->desc.dimensions; first += 32) {
        const int count = of->desc.dimensions - first < 32 ? of->desc.dimensions - first : 32;
        for (int i = 0; i < count; i++) {
            const float x = a[first + i] * a_factor;
            const float y = b[first + i] * b_factor;
            sums[i] += is_product ? x * y : (x - y) * (x - y);
        }
    }
    for (int i = 1; i < 32; i++)
        sums[0] += sums[i];
    return is_product ? 0 - sums[0] : sums[0];
}

static float distance_for(const library *of, float measure)
{
    return of->desc.metric == UPS_EUCLIDEAN ? sqrtf(measure)
           : of->desc.metric == UPS_COSINE  ? measure / 2
                                            : measure;
}

float vector_distance(const library *of, const float *query, size_t id)
{
    const float *point = of->vectors + id * of->desc.dimensions;
    return distance_for(of,
                        measure_of(of, query, factor_of(of, query), point, factor_of(of, point)));
}

typedef struct find {
    float measure;
    int32_t id;
} find;

static int by_measure_and_id(const void *a, const void *b)
{
    const float x = ((const find *)a)->measure;
    const float y = ((const find *)b)->measure;
    return x != y ? (x < y ? -1 : 1) : ((const find *)a)->id - ((const find *)b)->id;
}

/* Lists a query's neighbours, of which the `ordered` first are sure to be in order. */
static size_t find_all(const library *it, const ups_points_query *query, const float *factors,
                       size_t index, find *finds, size_t ordered)
{
    const size_t width = (size_t)it->desc.dimensions;
    const float *from =
        (query->of_self ? it->vectors : (const float *)query->queries) + index * width;
    const float factor = factor_of(it, from);
    size_t first = 0;
    size_t end = query->clouds ? 0 : it->count;
    for (size_t c = 0; c < query->clouds; c++)
        if ((size_t)query->query_offsets[c] <= index && index < (size_t)query->query_offsets[c + 1])
            first = (size_t)query->cloud_offsets[c], end = (size_t)query->cloud_offsets[c + 1];
    size_t count = 0;
    float worst = INFINITY;
    for (size_t id = first; id < end && !(query->limit && id >= *query->limit); id++) {
        const float measure = measure_of(it, from, factor, it->vectors + id * width, factors[id]);
        if (isfinite(measure) && measure <= worst && !(query->excludes_self && id == index) &&
            (!query->radius || distance_for(it, measure) <= (float)*query->radius))
            finds[count++] = (find){measure, (int32_t)id};
        if (count > 2 * ordered + 8) {
            qsort(finds, count, sizeof *finds, by_measure_and_id);
            worst = finds[ordered].measure;
            count = ordered + 1;
        }
    }
    qsort(finds, count, sizeof *finds, by_measure_and_id);
    return count;
}

static void assert_list(const library *it, const ups_result_block *got, size_t start, size_t length,
                        const find *finds, size_t count)
{
    for (size_t i = 0; i < length; i++) {
        const float distance = ((const float *)got->distances)[start + i];
        const int64_t id = it->desc.id_type ? ((const int64_t *)got->ids)[start + i]
                                            : ((const int32_t *)got->ids)[start + i];
        const find wanted = i < count ? finds[i] : (find){INFINITY, -1};
        if (id != wanted.id || bits_of(distance) != bits_of(distance_for(it, wanted.measure)))
            fail_msg("item %zu + %zu is vector %ld at %a, not %d at %a (%s)", start, i, (long)id,
                     distance, wanted.id, distance_for(it, wanted.measure),
                     describe(it->set).summary);
    }
}

static ups_result_block new_block(const library *it, size_t items)
{
    const size_t id_size = it->desc.id_type ? sizeof(int64_t) : sizeof(int32_t);
    return (ups_result_block){often_shifted(sizeof(float), NULL, items * sizeof(float)),
                              often_shifted(id_size, NULL, items * id_size)};
}

void assert_finds(const library *it, ups_points_query query)
{
    query.count = query.of_self ? it->count : query.count;
    ups_points_query asked = query;
    asked.queries = query.of_self ? NULL : placed(it, query.queries, query.count);
    const size_t pitch = query.k + random_below(2);
    ups_result_block rows = new_block(it, query.count * pitch);
    rows.pitch = pitch;
    rows.counts = on_host(query.count * sizeof(int64_t));
    assert_ok(ups_points_nearest_with(it->set, &rows, &asked));
    rows.distances = fetch(rows.distances);
    rows.ids = fetch(rows.ids);

    int64_t *offsets = on_host((query.count + 1) * sizeof *offsets);
    ups_result_block lists = {.offsets = offsets};
    if (query.radius) {
        asked.k = 0;
        assert_ok(ups_points_within(it->set, &lists, &asked));
        lists = new_block(it, (size_t)offsets[query.count]);
        lists.offsets = offsets;
        lists.room = (size_t)offsets[query.count];
        asked.counted = true;
        assert_ok(ups_points_within(it->set, &lists, &asked));
        assert_ok(ups_plan_check(it->set, NULL));
        lists.distances = fetch(lists.distances);
        lists.ids = fetch(lists.ids);
    }

    find *finds = on_host(it->count * sizeof *finds);
    float *factors = on_host(it->count * sizeof *factors);
    for (size_t id = 0; id < it->count; id++)
        factors[id] = factor_of(it, it->vectors + id * it->desc.dimensions);
    for (size_t q = 0; q < query.count; q++) {
        const size_t count =
            find_all(it, &query, factors, q, finds, query.radius ? it->count : query.k);
        assert_list(it, &rows, q * pitch, query.k, finds, count);
        assert_int_equal(rows.counts[q], count < query.k ? count : query.k);
        if (query.radius) {
            assert_int_equal(offsets[q + 1] - offsets[q], count);
            assert_list(it, &lists, (size_t)offsets[q], count, finds, count);
        }
    }
}
