/* Point sets against brute force, for every metric, as they grow and shrink. */
#include "keys.h"
#include "neighbors.h"

#include <math.h>

static const double box[] = {8, 0, 3.5};
static const ups_metric_part arm[] = {{UPS_SO2}, {UPS_CHEBYSHEV, 2}, {UPS_SO3}, {UPS_SQUARED, 1}};
static const double arm_weights[] = {2, 0.5, 1.5, 0.25};

enum { SOLID, PLANE, LINE, BOX, SEVEN, LONG, SE2, SE3, ARM, TEXT };
static const ups_points_desc descs[] = {
    {UPS_F32, 3},
    {UPS_F64, 2, .id_type = UPS_I64},
    {UPS_F32, 1, UPS_SQUARED},
    {UPS_F64, 3, UPS_MANHATTAN, .periods = box},
    {UPS_F32, 7, UPS_CHEBYSHEV, .id_type = UPS_U64},
    {UPS_F32, 70},
    {UPS_F32, 3, UPS_SE2},
    {UPS_F64, 7, UPS_SE3},
    {UPS_F32, 8, .parts = arm, .part_count = 4, .weights = arm_weights, .weight_count = 4},
    {UPS_F32, 2, .distance = "fabsf(a[0] - b[0]) + (b[1] > a[1] ? 3 : -1) * (b[1] - a[1])"},
};

static void ask_at_random(const model *it, cloud_kind kind)
{
    static const size_t ks[] = {0, 1, 1, 2, 7, 16, 16, 33, 100};
    const double radius = (double)random_below(4) * it->desc.dimensions * 0.25;
    const size_t limit = random_below(it->count + 9);
    ups_points_query query = {.k = ks[random_below(COUNT_OF(ks))], .count = random_below(12)};
    query.queries = new_cloud(it, kind, query.count);
    query.radius = random_below(2) ? &radius : NULL;
    query.limit = random_below(4) ? NULL : &limit;
    assert_answers(it, query);
}

static void change_and_ask(ups_points_desc desc)
{
    static const size_t batches[] = {0, 1, 1, 30, 1, 222, 1, 1, 700, 67, 1, 1, 400};
    for (cloud_kind kind = 0; kind < CLOUD_KINDS; kind++) {
        model it = new_model(desc, 1500);
        for (size_t b = 0; b < COUNT_OF(batches); b++) {
            insert_into(&it, new_cloud(&it, kind, batches[b]), batches[b]);
            if (it.count > 0 && random_below(4) == 0)
                remove_from(&it, random_below(it.count));
            ask_at_random(&it, kind);
        }
        assert_ok(ups_points_clear(it.set));
        it.count = 0;
        ask_at_random(&it, kind);
        insert_into(&it, new_cloud(&it, kind, 100), 100);
        remove_from(&it, 10);
        assert_answers(&it, (ups_points_query){.k = 3,
                                               .radius = &(double){2},
                                               .of_self = true,
                                               .excludes_self = kind == CLOUD_GRID});
        release_all();
    }
}

TEST(changing_points_in_space_and_a_plane_equal_brute_force)
{
    change_and_ask(descs[SOLID]);
    change_and_ask(descs[PLANE]);
}

TEST(changing_points_on_a_line_and_in_a_box_equal_brute_force)
{
    change_and_ask(descs[LINE]);
    change_and_ask(descs[BOX]);
}

TEST(changing_points_in_many_dimensions_equal_brute_force)
{
    change_and_ask(descs[SEVEN]);
    change_and_ask(descs[LONG]);
}

TEST(changing_points_that_are_poses_equal_brute_force)
{
    change_and_ask(descs[SE2]);
    change_and_ask(descs[SE3]);
}

TEST(changing_points_in_a_product_and_in_text_equal_brute_force)
{
    change_and_ask(descs[ARM]);
    change_and_ask(descs[TEXT]);
}

TEST(a_few_queries_share_the_points_out)
{
    static const size_t ks[] = {1, 10, 70};
    model it = new_model(descs[LONG], 3000);
    insert_into(&it, new_cloud(&it, CLOUD_GRID, 3000), 3000);
    for (size_t i = 0; i < COUNT_OF(ks); i++)
        assert_answers(&it,
                       (ups_points_query){new_cloud(&it, CLOUD_GRID, 1), 1, ks[i],
                                          i == 1 ? &(double){24} : NULL, .limit = &(size_t){2990}});
}

TEST(point_sets_give_long_rows_and_lists)
{
    static const size_t ks[] = {300, 2049, 6000, 9000};
    for (size_t i = SOLID; i <= PLANE; i++) {
        model it = new_model(descs[i], 8000);
        insert_into(&it, new_cloud(&it, i ? CLOUD_GRID : CLOUD_EVEN, 8000), 8000);
        for (size_t j = 0; j < COUNT_OF(ks); j++)
            assert_answers(&it, (ups_points_query){new_cloud(&it, CLOUD_EVEN, 2), 2, ks[j],
                                                   j ? NULL : &(double){4}});
    }
}

/* Batches are reordered, guess their bounds and share shortlists. Single queries do none of it. */
static void assert_batch_is_as_singles(const model *it, ups_points_query batch,
                                       const double *queries)
{
    const size_t count = batch.count = batch.of_self ? it->count : batch.count;
    const size_t bytes = batch.k * ups_type_size(it->desc.type);
    const size_t id_bytes = batch.k * (it->desc.id_type ? sizeof(int64_t) : sizeof(int32_t));
    const ups_result_block all = {on_host(count * bytes), on_host(count * id_bytes),
                                  .in_radius =
                                      batch.radius ? on_host(count * sizeof(int64_t)) : NULL};
    const ups_result_block one = {on_host(bytes), on_host(id_bytes),
                                  .in_radius = batch.radius ? on_host(sizeof(int64_t)) : NULL};
    if (!batch.of_self)
        batch.queries = typed(it, queries, count);
    assert_ok(ups_points_nearest_with(it->set, &all, &batch));
    for (size_t q = 0; q < count; q += 1 + random_below(count / 100)) {
        const ups_points_query single = {typed(it, queries + q * it->desc.dimensions, 1), 1,
                                         batch.k, batch.radius, .limit = batch.limit};
        assert_ok(ups_points_nearest_with(it->set, &one, &single));
        assert_memory_equal((char *)all.distances + q * bytes, one.distances, bytes);
        assert_memory_equal((char *)all.ids + q * id_bytes, one.ids, id_bytes);
        assert_true(!batch.radius || all.in_radius[q] == *one.in_radius);
    }
}

TEST(point_sets_answer_a_batch_as_they_do_one_query)
{
    static const size_t chosen[] = {SOLID, SOLID, SOLID, PLANE, BOX, SE2};
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    const size_t count = on_gpu() ? 700 * (size_t)info.processors + 33 : 33001;
    for (size_t i = 0; i < COUNT_OF(chosen); i++) {
        const cloud_kind kind = i % CLOUD_KINDS;
        model it = new_model(descs[chosen[i]], count);
        insert_into(&it, new_cloud(&it, kind, count), count);
        const double *queries = new_cloud(&it, kind, count);
        assert_answers(&it, (ups_points_query){queries, 2, 16});
        assert_batch_is_as_singles(&it, (ups_points_query){.k = 16, .of_self = true}, it.points);
        assert_batch_is_as_singles(&it,
                                   (ups_points_query){.count = count,
                                                      .k = i % 2 ? 1 : 40,
                                                      .limit = &(size_t){count - i * 400}},
                                   queries);
        assert_batch_is_as_singles(
            &it, (ups_points_query){.k = 5, .radius = &(double){0.3}, .of_self = true}, it.points);
        release_all();
    }
}

/* A batch's lists, against the rows of its nearest within the same radius. */
static void assert_lists_are_as_rows(const model *it, ups_points_query batch)
{
    enum { K = 100 };
    const size_t count = batch.count = it->count;
    const size_t size = ups_type_size(it->desc.type);
    const ups_result_block rows = {on_host(count * K * size), on_host(count * K * sizeof(int32_t)),
                                   on_host(count * sizeof(int64_t))};
    const ups_result_block lists = {on_host(count * K * size), on_host(count * K * sizeof(int32_t)),
                                    .offsets = on_host((count + 1) * sizeof(int64_t)),
                                    .room = count * K};
    const ups_result_block loose = {
        .ids = on_host(count * K * sizeof(int32_t)), .offsets = lists.offsets, .room = lists.room};
    ups_points_query unordered = batch;
    unordered.unordered = unordered.counted = true;
    assert_ok(ups_points_within(it->set, &lists, &batch));
    assert_ok(ups_points_within(it->set, &loose, &unordered));
    batch.k = K;
    assert_ok(ups_points_nearest_with(it->set, &rows, &batch));
    for (size_t q = 0; q < count; q++) {
        const size_t start = (size_t)lists.offsets[q];
        const size_t length = (size_t)rows.counts[q];
        assert_true(length == K || start + length == (size_t)lists.offsets[q + 1]);
        assert_memory_equal((char *)lists.distances + start * size,
                            (char *)rows.distances + q * K * size, length * size);
        assert_memory_equal((int32_t *)lists.ids + start, (int32_t *)rows.ids + q * K,
                            length * sizeof(int32_t));
        uint64_t balance = 0;
        for (int64_t at = lists.offsets[q]; at < lists.offsets[q + 1]; at++)
            balance +=
                scrambled(((uint32_t *)lists.ids)[at]) - scrambled(((uint32_t *)loose.ids)[at]);
        assert_int_equal(balance, 0);
    }
}

TEST(point_sets_list_a_batch_within_a_radius)
{
    static const size_t chosen[] = {SOLID, SOLID, BOX, SE2};
    static const double neighbors[] = {30, 70, 12, 9};
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    const size_t count = on_gpu() ? 520 * (size_t)info.processors + 7 : 3001;
    for (size_t i = 0; i < COUNT_OF(chosen); i++) {
        model it = new_model(descs[chosen[i]], count);
        insert_into(&it, new_cloud(&it, CLOUD_EVEN, count), count);
        remove_from(&it, i * 50);
        const double radius = 5 * cbrt(neighbors[i] / (double)count);
        assert_lists_are_as_rows(&it, (ups_points_query){.radius = &radius,
                                                         .limit = &(size_t){count - i % 2 * 300},
                                                         .of_self = true,
                                                         .excludes_self = i > 0});
        assert_lists_are_as_rows(
            &it, (ups_points_query){typed(&it, new_cloud(&it, CLOUD_EVEN, count), count),
                                    .radius = &radius});
        release_all();
    }
}

TEST(point_sets_match_themselves)
{
    for (cloud_kind kind = 0; kind < CLOUD_KINDS; kind++) {
        model it = new_model(descs[SOLID], 1300);
        insert_into(&it, new_cloud(&it, kind, 1300), 1300);
        assert_answers(&it, (ups_points_query){.k = 9,
                                               .radius = &(double){1.25},
                                               .of_self = true,
                                               .excludes_self = kind != CLOUD_EVEN});
        release_all();
    }
}

TEST(point_sets_keep_clouds_apart)
{
    static const int64_t clouds[] = {3, 40, 40, 41, 300, 590};
    static const int64_t queries[] = {1, 5, 9, 9, 20, 29};
    for (int brute_force = 0; brute_force < 2; brute_force++) {
        model it = new_model((ups_points_desc){UPS_F32, 3, .brute_force = brute_force}, 600);
        insert_into(&it, new_cloud(&it, CLOUD_GRID, 600), 600);
        ups_points_query query = {
            new_cloud(&it, CLOUD_EVEN, 30), 30,         4, .cloud_offsets = clouds,
            .query_offsets = queries,       .clouds = 5};
        assert_answers(&it, query);
        assert_answers(&it, (ups_points_query){.k = 40,
                                               .radius = &(double){2},
                                               .of_self = true,
                                               .excludes_self = true,
                                               .limit = &(size_t){500},
                                               .cloud_offsets = clouds,
                                               .clouds = 5});

        const ups_result_block block = {.ids = on_device(NULL, 30 * 4 * sizeof(int32_t))};
        query.queries = typed(&it, query.queries, 30);
        query.cloud_offsets = ARRAY(int64_t, 0, -5, 40, 41, 300, INT64_MAX);
        assert_fault(ups_points_nearest_with(it.set, &block, &query), it.set, "offsets");
        query.cloud_offsets = clouds;
        query.query_offsets = ARRAY(int64_t, 0, 9, 5, 9, 20, 31);
        assert_fault(ups_points_nearest_with(it.set, &block, &query), it.set, "offsets");
        assert_non_null(fetch(block.ids));
    }
}

static double angle_between(const double *p, const double *q)
{
    const double p_length = hypot(hypot(p[0], p[1]), hypot(p[2], p[3]));
    const double q_length = hypot(hypot(q[0], q[1]), hypot(q[2], q[3]));
    double u = 0;
    double v = 0;
    for (int c = 0; c < 4; c++) {
        u = hypot(u, p[c] / p_length - q[c] / q_length);
        v = hypot(v, p[c] / p_length + q[c] / q_length);
    }
    return 4 * atan2(fmin(u, v), fmax(u, v));
}

static double turn_between(double a, double b)
{
    return fabs(remainder(a - b, 2 * M_PI));
}

static double pose_distance(size_t desc, const double *a, const double *b, const double *w)
{
    if (descs[desc].metric == UPS_SE2)
        return w[0] * hypot(a[0] - b[0], a[1] - b[1]) + w[1] * turn_between(a[2], b[2]);
    if (descs[desc].metric == UPS_SE3)
        return w[0] * hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]) +
               w[1] * angle_between(a + 3, b + 3);
    if (descs[desc].distance)
        return fabs(a[0] - b[0]) + (b[1] > a[1] ? 3 : -1) * (b[1] - a[1]);
    return w[0] * turn_between(a[0], b[0]) + w[1] * fmax(fabs(a[1] - b[1]), fabs(a[2] - b[2])) +
           w[2] * angle_between(a + 3, b + 3) + w[3] * pow(a[7] - b[7], 2);
}

TEST(point_metrics_follow_their_formulas)
{
    enum { COUNT = 300 };
    static const double weights[] = {0.75, 3, 1, 0};
    for (size_t i = SE2; i < COUNT_OF(descs); i++) {
        model it = new_model(descs[i], COUNT);
        insert_into(&it, new_cloud(&it, CLOUD_EVEN, COUNT), COUNT);
        const double *query = new_cloud(&it, CLOUD_EVEN, 1);
        const bool is_narrow = it.desc.type == UPS_F32;
        for (int replaces = 0; replaces < 2 - !!it.desc.distance; replaces++) {
            const double *own = it.desc.weights ? it.desc.weights : (const double[]){1, 1, 1, 1};
            void *row = on_host(COUNT * sizeof(double));
            ups_points_query asked = {typed(&it, query, 1), 1,
                                      .weights = replaces ? weights : NULL};
            assert_ok(ups_points_distances(it.set, &(ups_result_block){row}, &asked));
            for (size_t id = 0; id < COUNT; id++) {
                const double wanted = pose_distance(i, query, it.points + id * it.desc.dimensions,
                                                    replaces ? weights : own);
                const double got = is_narrow ? ((float *)row)[id] : ((double *)row)[id];
                assert_true(fabs(got - wanted) <= (is_narrow ? 1e-6 : 2e-15) * (wanted + 2));
            }
            assert_answers(&it, (ups_points_query){query, 1, 10, .weights = asked.weights});
        }
    }
}

TEST(point_metrics_have_the_same_bits_on_the_cpu)
{
    enum { COUNT = 60 };
    ups_device *cpu;
    skip_unless(on_gpu());
    assert_ok(ups_device_open(&cpu, "cpu"));
    for (size_t i = SE2; i <= ARM; i++) {
        model it = new_model(descs[i], COUNT);
        const size_t bytes = COUNT * COUNT * ups_type_size(it.desc.type);
        const ups_points_query all = {.count = COUNT, .of_self = true};
        const ups_result_block here = {on_host(bytes)};
        const ups_result_block there = {on_host(bytes)};
        const void *points = typed_on_host(&it, new_cloud(&it, CLOUD_EVEN, COUNT), COUNT);
        ups_plan twin;
        assert_ok(ups_plan_points(&twin, cpu, &it.desc));
        assert_ok(ups_points_insert(hold_plan(twin), points, COUNT, NULL, NULL));
        assert_ok(ups_points_insert(it.set, points, COUNT, NULL, NULL));
        assert_ok(ups_points_distances(twin, &here, &all));
        assert_ok(ups_points_distances(it.set, &there, &all));
        assert_memory_equal(here.distances, there.distances, bytes);
    }
    assert_ok(ups_device_close(cpu));
}

TEST(points_in_so3_resolve_tiny_angles_and_ignore_sign)
{
    const ups_plan set = points_plan((ups_points_desc){UPS_F32, .metric = UPS_SO3});
    const float points[] = {0, 1, 0, 0, 1, 0, 1e-6F, 0, -2, 0, 0, 0, 0, 0, 0, 0};
    float distances[4];
    int32_t ids[4];
    assert_ok(ups_points_insert(set, points, 4, NULL, NULL));
    assert_ok(ups_points_nearest(set, &(ups_result_block){distances, ids}, (float[]){1, 0, 0, 0}, 1,
                                 4, NULL));
    assert_memory_equal(ids, ((int32_t[]){2, 1, 0, -1}), sizeof ids);
    assert_true(distances[0] == 0 && fabs(distances[1] - 2e-6) < 1e-12 &&
                fabs(distances[2] - M_PI) < 1e-6);
}
