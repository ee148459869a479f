#include "neighbors.h"

#include <math.h>

static double rounded(const model *it, double number)
{
    return it->desc.type == UPS_F32 ? (float)number : number;
}

static double real_at(const model *it, const void *reals, size_t i)
{
    return it->desc.type == UPS_F32 ? ((const float *)reals)[i] : ((const double *)reals)[i];
}

static size_t id_size(const model *it)
{
    return it->desc.id_type ? ups_type_size(it->desc.id_type) : sizeof(int32_t);
}

static int64_t id_at(const model *it, const void *ids, size_t i)
{
    return id_size(it) == sizeof(int32_t) ? ((const int32_t *)ids)[i] : ((const int64_t *)ids)[i];
}

model new_model(ups_points_desc desc, size_t most_points)
{
    return (model){desc, points_plan(desc),
                   on_host(most_points * desc.dimensions * sizeof(double))};
}

double *new_cloud(const model *of, cloud_kind kind, size_t count)
{
    static const double strays[] = {NAN, INFINITY, -1e30, 1e12, -0.0};
    const size_t dimensions = (size_t)of->desc.dimensions;
    double *cloud = on_host(count * dimensions * sizeof *cloud);
    for (size_t i = 0; i < count * dimensions; i++) {
        double x = (double)random_below(1 << 30) * 0x1p-27 - 4;
        if (kind == CLOUD_GRID)
            x = floor(x);
        if (kind == CLOUD_HOSTILE)
            x = random_below(60 * dimensions) ? 5.4e6 + x * (i / dimensions % 3 ? 2 : 900)
                                              : strays[random_below(COUNT_OF(strays))];
        cloud[i] = rounded(of, x);
    }
    return cloud;
}

static void *on_either_side(void *contents, size_t bytes, size_t alignment)
{
    return random_below(2) ? contents : often_shifted(alignment, contents, bytes);
}

void *typed_on_host(const model *of, const double *points, size_t count)
{
    const size_t size = ups_type_size(of->desc.type);
    const size_t values = count * of->desc.dimensions;
    void *copy = on_host(values * size);
    for (size_t i = 0; i < values; i++) {
        if (size == sizeof(float))
            ((float *)copy)[i] = (float)points[i];
        else
            ((double *)copy)[i] = points[i];
    }
    return copy;
}

void *typed(const model *of, const double *points, size_t count)
{
    const size_t size = ups_type_size(of->desc.type);
    return on_either_side(typed_on_host(of, points, count), count * of->desc.dimensions * size,
                          size);
}

void insert_into(model *it, const double *points, size_t count)
{
    size_t first;
    assert_ok(ups_points_insert(it->set, typed(it, points, count), count, &first, NULL));
    assert_int_equal(first, it->count);
    memcpy(it->points + first * it->desc.dimensions, points,
           count * it->desc.dimensions * sizeof *points);
    it->count += count;
}

void remove_from(model *it, size_t count)
{
    const size_t size = id_size(it);
    char *ids = on_host(count * size);
    for (size_t i = 0; i < count; i++) {
        const uint64_t id = random_below(it->count);
        memcpy(ids + i * size, &id, size);
        it->points[id * it->desc.dimensions] = NAN;
    }
    assert_ok(ups_points_remove(it->set, on_either_side(ids, count * size, size), count, NULL));
}

/* The documented formula for R^d, before a Euclidean distance's root. */
static double plain_measure(const model *it, const double *a, const double *b)
{
    const ups_metric metric = it->desc.metric;
    double sums[32] = {0};
    for (int c = 0; c < it->desc.dimensions; c++) {
        if (!isfinite(a[c]) || !isfinite(b[c]))
            return NAN;
        const double period = it->desc.periods ? it->desc.periods[c] : 0;
        double gap = fabs(
            rounded(it, period ? remainder(a[c], period) - remainder(b[c], period) : a[c] - b[c]));
        gap = period ? fmin(gap, rounded(it, period - gap)) : gap;
        gap = metric <= UPS_SQUARED ? rounded(it, gap * gap) : gap;
        sums[c % 32] =
            metric == UPS_CHEBYSHEV ? fmax(sums[c % 32], gap) : rounded(it, sums[c % 32] + gap);
    }
    for (int i = 1; i < 32 && i < it->desc.dimensions; i++)
        sums[0] = metric == UPS_CHEBYSHEV ? fmax(sums[0], sums[i]) : rounded(it, sums[0] + sums[i]);
    return sums[0];
}

typedef struct neighbor {
    double measure, distance;
    int64_t id;
} neighbor;

static int compare(const void *one, const void *other)
{
    const neighbor *a = one;
    const neighbor *b = other;
    return a->measure != b->measure ? (a->measure > b->measure) * 2 - 1 : (int)(a->id - b->id);
}

/* An array for results, on either side. */
typedef struct result {
    void *at;
    bool is_on_device;
} result;

static result new_result(size_t count, size_t size)
{
    if (random_below(2))
        return (result){often_shifted(size, NULL, count * size), true};
    return (result){memset(on_host(count * size), 0x5a, count * size), false};
}

static const void *read_result(result it)
{
    return it.is_on_device ? fetch(it.at) : it.at;
}

/* Every query's neighbours in order. Other metrics than R^d's go by the set's own distances. */
static neighbor *brute_force(const model *it, const ups_points_query *query,
                             const ups_points_query *asked, size_t count, size_t *totals)
{
    const size_t dimensions = (size_t)it->desc.dimensions;
    const bool is_plain = it->desc.metric <= UPS_CHEBYSHEV && !it->desc.parts && !it->desc.distance;
    const result table = new_result(count * it->count, ups_type_size(it->desc.type));
    assert_ok(ups_points_distances(it->set, &(ups_result_block){table.at},
                                   &(ups_points_query){asked->queries, asked->count,
                                                       .of_self = asked->of_self,
                                                       .weights = asked->weights}));
    const void *distances = read_result(table);

    neighbor *all = on_host(count * it->count * sizeof *all);
    const int64_t *cuts = query->of_self ? query->cloud_offsets : query->query_offsets;
    for (size_t q = 0; q < count; q++) {
        const double *from =
            (const double *)(query->queries ? query->queries : it->points) + q * dimensions;
        int64_t first = 0;
        int64_t end = cuts ? 0 : INT64_MAX;
        for (size_t c = 0; cuts && query->cloud_offsets && c < query->clouds; c++)
            if (cuts[c] <= (int64_t)q && (int64_t)q < cuts[c + 1])
                first = query->cloud_offsets[c], end = query->cloud_offsets[c + 1];
        neighbor *row = all + q * it->count;
        totals[q] = 0;
        for (size_t id = 0; id < it->count; id++) {
            const double distance = real_at(it, distances, q * it->count + id);
            const double measure =
                is_plain ? plain_measure(it, from, it->points + id * dimensions) : distance;
            const double wanted =
                is_plain && it->desc.metric == UPS_EUCLIDEAN ? rounded(it, sqrt(measure)) : measure;
            if (isnan(wanted) || isnan(it->points[id * dimensions]) ? !isnan(distance)
                                                                    : distance != wanted)
                fail_msg("query %zu is %a from point %zu, not %a", q, wanted, id, distance);
            if (isfinite(distance) && (int64_t)id >= first && (int64_t)id < end &&
                (!query->limit || id < *query->limit) && !(query->excludes_self && id == q) &&
                (!query->radius || distance <= rounded(it, *query->radius)))
                row[totals[q]++] = (neighbor){measure, distance, (int64_t)id};
        }
        qsort(row, totals[q], sizeof *row, compare);
    }
    return all;
}

static void assert_match(const model *it, const void *distances, const void *ids, size_t at,
                         neighbor wanted)
{
    if (real_at(it, distances, at) != wanted.distance || id_at(it, ids, at) != wanted.id)
        fail_msg("item %zu is point %ld at %a, not %ld at %a (%s)", at, (long)id_at(it, ids, at),
                 real_at(it, distances, at), (long)wanted.id, wanted.distance,
                 describe(it->set).summary);
}

static void assert_nearest(const model *it, const ups_points_query *query, const neighbor *all,
                           const size_t *totals, size_t count)
{
    const size_t pitch = query->k + random_below(2) * 3;
    const size_t size = ups_type_size(it->desc.type);
    const result arrays[] = {
        new_result(count * pitch, size), new_result(count * pitch, id_size(it)),
        new_result(count, sizeof(int64_t)), new_result(count, sizeof(int64_t))};
    const char *before =
        memcpy(on_host(count * pitch * size), read_result(arrays[0]), count * pitch * size);
    const ups_result_block block = {arrays[0].at, arrays[1].at, arrays[2].at, pitch,
                                    query->radius ? arrays[3].at : NULL};
    assert_ok(ups_points_nearest_with(it->set, &block, query));
    const char *distances = read_result(arrays[0]);
    const void *ids = read_result(arrays[1]);
    const int64_t *found = read_result(arrays[2]);
    const int64_t *in_all = read_result(arrays[3]);
    for (size_t q = 0; q < count; q++) {
        assert_int_equal(found[q], totals[q] < query->k ? totals[q] : query->k);
        assert_true(!query->radius || in_all[q] == (int64_t)totals[q]);
        for (size_t j = 0; j < query->k; j++)
            assert_match(it, distances, ids, q * pitch + j,
                         j < totals[q] ? all[q * it->count + j] : (neighbor){0, INFINITY, -1});
        const size_t gap = (q * pitch + query->k) * size;
        assert_memory_equal(distances + gap, before + gap, (pitch - query->k) * size);
    }
}

static void assert_within(const model *it, ups_points_query query, const neighbor *all,
                          const size_t *totals, size_t count)
{
    size_t total = 0;
    for (size_t q = 0; q < count; q++)
        total += totals[q];
    const result arrays[] = {new_result(total, ups_type_size(it->desc.type)),
                             new_result(total, id_size(it)), new_result(count, sizeof(int64_t)),
                             new_result(count + 1, sizeof(int64_t))};
    ups_result_block block = {.counts = arrays[2].at, .offsets = arrays[3].at, .room = total};
    query.k = 0;
    query.unordered = random_below(3) == 0;
    if (random_below(2)) {
        assert_ok(ups_points_within(it->set, &block, &query));
        block.counts = NULL;
        query.counted = true;
    }
    block.distances = arrays[0].at;
    block.ids = arrays[1].at;
    assert_ok(ups_points_within(it->set, &block, &query));
    assert_ok(ups_plan_check(it->set, NULL));
    const void *distances = read_result(arrays[0]);
    const void *ids = read_result(arrays[1]);
    const int64_t *found = read_result(arrays[2]);
    const int64_t *offsets = read_result(arrays[3]);
    size_t *places = memset(on_host(it->count * sizeof *places), 0, it->count * sizeof *places);
    for (size_t q = 0, start = 0; q < count; start += totals[q++]) {
        assert_int_equal(found[q], totals[q]);
        assert_int_equal(offsets[q], start);
        for (size_t at = start; at < start + totals[q]; at++) {
            assert_in_range(id_at(it, ids, at), 0, it->count - 1);
            places[id_at(it, ids, at)] = at;
        }
        for (size_t j = 0; j < totals[q]; j++) {
            const neighbor wanted = all[q * it->count + j];
            const size_t at = query.unordered ? places[wanted.id] : start + j;
            assert_true(at >= start);
            assert_match(it, distances, ids, at, wanted);
        }
    }
    assert_int_equal(offsets[count], total);
}

void assert_answers(const model *it, ups_points_query query)
{
    const size_t count = query.count = query.of_self ? it->count : query.count;
    const size_t offset_bytes = (query.clouds + 1) * sizeof(int64_t);
    ups_points_query asked = query;
    if (query.queries)
        asked.queries = typed(it, query.queries, count);
    if (query.cloud_offsets)
        asked.cloud_offsets = on_either_side((void *)query.cloud_offsets, offset_bytes, 8);
    if (query.query_offsets)
        asked.query_offsets = on_either_side((void *)query.query_offsets, offset_bytes, 8);
    size_t *totals = on_host(count * sizeof *totals);
    const neighbor *all = brute_force(it, &query, &asked, count, totals);
    assert_nearest(it, &asked, all, totals, count);
    if (query.radius)
        assert_within(it, asked, all, totals, count);
}
