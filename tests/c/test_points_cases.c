/* Point sets in the cases where others go wrong, given bad input, and on streams and threads. */
#include "cuda_calls.h"
#include "neighbors.h"

#include <math.h>
#include <pthread.h>

static ups_plan line_of(const float *points, size_t count)
{
    const ups_plan set = points_plan((ups_points_desc){UPS_F32, 1, UPS_SQUARED});
    assert_ok(ups_points_insert(set, points, count, NULL, NULL));
    return set;
}

static ups_result_block new_block(size_t items)
{
    return (ups_result_block){on_device(NULL, items * sizeof(float)),
                              on_device(NULL, items * sizeof(int32_t))};
}

static ups_result_block nearest(ups_plan set, float query, size_t k)
{
    const ups_result_block block = new_block(k);
    assert_ok(ups_points_nearest(set, &block, &query, 1, k, NULL));
    return block;
}

TEST(nearest_points_do_not_cancel_and_rows_are_padded)
{
    ups_result_block block = nearest(line_of((float[]){100003, 100001, 100002}, 3), 100000, 3);
    assert_holds(block.ids, int32_t, 1, 2, 0);
    assert_holds(block.distances, float, 1, 4, 9);
    block = nearest(line_of((float[]){0, 3}, 2), 1, 4);
    assert_holds(block.ids, int32_t, 0, 1, -1, -1);
    assert_holds(block.distances, float, 1, 4, INFINITY, INFINITY);
    assert_holds(nearest(line_of(NULL, 0), 1, 2).ids, int32_t, -1, -1);
    assert_holds(nearest(line_of((float[]){NAN, 1, 2}, 3), 0, 3).ids, int32_t, 1, 2, -1);
}

TEST(duplicate_points_go_by_id)
{
    enum { HALF = 100000 };
    float *points = on_host(2 * HALF * sizeof *points);
    for (size_t i = 0; i < 2 * HALF; i++)
        points[i] = i < HALF ? 1 : 2;
    assert_holds(nearest(line_of(points, 2 * HALF), 2, 3).ids, int32_t, HALF, HALF + 1, HALF + 2);

    const ups_result_block block = new_block(3);
    const ups_points_query others = {.count = 3, .k = 1, .of_self = true, .excludes_self = true};
    assert_ok(ups_points_nearest_with(line_of(points, 3), &block, &others));
    assert_holds(block.ids, int32_t, 1, 0, 0);
}

TEST(points_on_a_radius_count_and_none_are_hidden)
{
    ups_plan set = line_of((float[]){-0.25F, 0.75F, -1.5F}, 3);
    ups_result_block block = new_block(2);
    block.offsets = on_device(NULL, 2 * sizeof(int64_t));
    block.room = 2;
    ups_points_query query = {&(float){0.25F}, 1, .radius = &(double){0.25}};
    assert_ok(ups_points_within(set, &block, &query));
    assert_holds(block.ids, int32_t, 0, 1);

    set = line_of((float[]){9, 8, 7, 6, 5, 4, 3, 2, 1, 0}, 10);
    block.ids = on_device(NULL, 2 * sizeof(int32_t));
    query.radius = &(double){100};
    int64_t total = 0;
    block.total = &total;
    assert_fault(ups_points_within(set, &block, &query), set, "more neighbours than `room`");
    assert_holds(block.offsets, int64_t, 0, 10);
    assert_untouched(block.ids);
    assert_int_equal(total, 10);
    block.total = NULL;
    query.counted = true;
    block.offsets = ARRAY(int64_t, 0, 2);
    assert_fault(ups_points_within(set, &block, &query), set, "offsets");
    block.offsets = ARRAY(int64_t, -8, 2);
    assert_fault(ups_points_within(set, &block, &query), set, "offsets");
    assert_untouched(block.ids);

    int64_t found;
    total = 0;
    block = (ups_result_block){.ids = on_device(NULL, 12), .counts = &found, .in_radius = &total};
    assert_ok(ups_points_nearest_with(set, &block,
                                      &(ups_points_query){query.queries, 1, 3, query.radius}));
    assert_holds(block.ids, int32_t, 9, 8, 7);
    assert_true(found == 3 && total == 10);
}

TEST(removed_points_are_counted_once)
{
    const ups_plan set = line_of((float[]){0, 1, NAN, 3, 4}, 5);
    size_t ids;
    size_t present;
    assert_ok(ups_points_remove(set, (int32_t[]){1, 2, 1}, 3, NULL));
    assert_fault(ups_points_remove(set, ARRAY(int32_t, 5, 0, -1, 1), 4, NULL), set, "index");
    assert_ok(ups_points_reserve(set, 5000, NULL));
    assert_ok(ups_points_size(set, &ids, &present, NULL));
    assert_true(ids == 5 && present == 2 && describe(set).capacity >= 5000);
    assert_holds(nearest(set, 0, 3).ids, int32_t, 3, 4, -1);
    assert_ok(ups_points_clear(set));
    assert_ok(ups_points_insert(set, (float[]){7, 8}, 2, &ids, NULL));
    assert_ok(ups_points_remove(set, &(int32_t){0}, 1, NULL));
    assert_ok(ups_points_size(set, NULL, &present, NULL));
    assert_true(ids == 0 && present == 1);
}

TEST(points_are_found_across_an_emptied_region_and_not_after_a_clear)
{
    enum { COUNT = 2048, REMOVED = 700 };
    float *points = on_host(COUNT * sizeof *points);
    int32_t *ids = on_host(COUNT * sizeof *ids);
    for (int32_t i = 0; i < COUNT; i++)
        points[i] = (float)(ids[i] = i);
    const ups_plan set = line_of(points, COUNT);
    assert_ok(ups_points_remove(set, ids + 100, REMOVED, NULL));
    assert_holds(nearest(set, 450, 3).ids, int32_t, 800, 99, 801);
    assert_ok(ups_points_insert(set, &(float){451}, 1, NULL, NULL));
    assert_holds(nearest(set, 450, 2).ids, int32_t, COUNT, 800);

    /* The new memory has no boxes, which a batch must not walk. */
    assert_ok(ups_points_clear(set));
    assert_ok(ups_points_reserve(set, 2 * COUNT, NULL));
    int64_t total = -1;
    const ups_result_block block = {.offsets = on_device(NULL, (COUNT + 1) * sizeof(int64_t)),
                                    .total = &total};
    assert_ok(
        ups_points_within(set, &block, &(ups_points_query){points, COUNT, .radius = &(double){9}}));
    assert_true(total == 0);
}

typedef struct pool {
    void *memory;
    int loans;
} pool;

static void *lend(void *context, size_t bytes, ups_stream stream)
{
    (void)bytes, (void)stream;
    ((pool *)context)->loans++;
    return ((pool *)context)->memory;
}

static void take_back(void *context, void *memory, ups_stream stream)
{
    (void)stream;
    ((pool *)context)->loans -= memory == ((pool *)context)->memory;
}

TEST(a_search_of_points_works_in_the_callers_memory)
{
    const ups_plan set = line_of((float[]){0, 3, 7}, 3);
    const size_t held = describe(set).scratch_bytes;
    ups_result_block block = new_block(2);
    size_t bytes = 0;
    ups_points_query query = {(float[]){6, 1}, 2, 1, .workspace_size = &bytes};
    assert_ok(ups_points_nearest_with(set, &block, &query));
    assert_untouched(block.ids);
    query.workspace_size = NULL;
    pool lent = {on_device(NULL, bytes), 0};
    query.workspace = (ups_workspace){lent.memory, bytes - 1, NULL};
    assert_refused(ups_points_nearest_with(set, &block, &query), UPS_ERROR_ARGUMENT, "needs");
    query.workspace = (ups_workspace){.allocator = &(ups_allocator){lend, take_back, &(pool){0}}};
    assert_refused(ups_points_nearest_with(set, &block, &query), UPS_ERROR_MEMORY, "allocator");

    const ups_workspace both[] = {{lent.memory, bytes, NULL},
                                  {.allocator = &(ups_allocator){lend, take_back, &lent}}};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        block = new_block(2);
        query.workspace = both[i];
        assert_ok(ups_points_nearest_with(set, &block, &query));
        assert_holds(block.ids, int32_t, 2, 0);
    }
    fetch(lent.memory);
    assert_int_equal(lent.loans, 0);
    assert_int_equal(describe(set).scratch_bytes, held);
}

TEST(queries_of_points_and_vectors_past_their_count_find_nothing)
{
    const ups_plan vectors =
        points_plan((ups_points_desc){UPS_U8, 3, UPS_INNER_PRODUCT, .brute_force = true});
    assert_ok(ups_points_insert(vectors, (uint8_t[]){1, 0, 0, 0, 1, 0}, 2, NULL, NULL));
    const ups_plan sets[] = {line_of((float[]){0, 3}, 2), vectors};
    const void *queries[] = {(float[]){2, 1, 2}, (uint8_t[]){0, 1, 0, 1, 0, 0, 0, 1, 0}};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        const ups_result_block block = new_block(3);
        ups_points_query query = {queries[i], 3, 1, .count_at = ARRAY(uint64_t, 2)};
        assert_ok(ups_points_nearest_with(sets[i], &block, &query));
        assert_holds(block.ids, int32_t, 1, 0, -1);
        query.count_at = &(uint64_t){1};
        assert_ok(ups_points_nearest_with(sets[i], &block, &query));
        assert_holds(block.ids, int32_t, 1, -1, -1);
        query.count_at = ARRAY(uint64_t, 4);
        assert_fault(ups_points_nearest_with(sets[i], &block, &query), sets[i], "count");
    }
}

TEST(an_index_is_smaller_than_three_times_its_points)
{
    enum { COUNT = 1 << 17 };
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        const ups_plan set = points_plan((ups_points_desc){UPS_F32, dimensions, .capacity = COUNT});
        assert_in_range(describe(set).scratch_bytes, 1, 3 * COUNT * dimensions * sizeof(float));
    }
}

TEST(point_sets_refuse_bad_descriptors)
{
    static const ups_metric_part parts[] = {{UPS_SE3}, {UPS_MANHATTAN, 2}};
    static const double bad[] = {1, -1, 1, 1};
    static const struct {
        ups_points_desc desc;
        const char *words;
    } cases[] = {
        {{UPS_I32, 3}, "f32 or f64"},
        {{UPS_F32}, "`dimensions` is 0"},
        {{UPS_F32, 3, (ups_metric)10}, "not a ups_metric"},
        {{UPS_F32, 6, UPS_SE3}, "has 7 coordinates"},
        {{UPS_F32, 8, .parts = parts, .part_count = 2}, "have 9 coordinates"},
        {{UPS_F32, .parts = parts}, "count"},
        {{UPS_F32, 3, UPS_SE2, .distance = "0"}, "only one of"},
        {{UPS_F32, 3, UPS_SE2, .weights = bad, .weight_count = 2}, "weights[1] is -1"},
        {{UPS_F32, 3, UPS_SE2, .weights = bad, .weight_count = 1}, "has 2 weights"},
        {{UPS_F32, 3, .weights = bad, .weight_count = 1}, "`weights` are for"},
        {{UPS_F32, 2, .periods = bad}, "periods[1] is -1"},
        {{UPS_F32, 4, UPS_SO3, .periods = bad}, "quaternion"},
        {{UPS_F32, 3, .id_type = UPS_U16}, "id_type"},
        {{UPS_F32, 3, .capacity = (size_t)1 << 31}, "limit"},
        {{UPS_F32, 3, .reserved = {1}}, "reserved"},
    };
    ups_plan set;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_plan_points(&set, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);
    assert_refused(
        ups_plan_points(&set, device, &(ups_points_desc){UPS_F32, 1, .distance = "a[0] - oops"}),
        UPS_ERROR_COMPILE, "oops");
    assert_refused(ups_points_clear(scan_plan((ups_scan_desc){UPS_U32})), UPS_ERROR_HANDLE,
                   "points");
}

TEST(point_sets_refuse_bad_queries)
{
    const ups_plan set = line_of((float[]){0, 1, 2}, 3);
    const ups_result_block block = new_block(8);
    const float *queries = ARRAY(float, 0, 1);
    const struct {
        ups_result_block block;
        ups_points_query query;
        const char *words;
    } cases[] = {
        {block, {NULL, 2, 2}, "`queries` is NULL"},
        {block, {(const char *)queries + 1, 1, 2}, "aligned"},
        {block, {block.ids, 2, 2}, "overlaps"},
        {{block.ids, block.ids}, {queries, 2, 2}, "overlaps"},
        {{block.distances, .pitch = 1}, {queries, 2, 2}, "`pitch` is 1"},
        {{block.distances, .pitch = SIZE_MAX / 2}, {queries, 2, 2}, "limit"},
        {{.in_radius = block.ids}, {queries, 2, 2}, "`in_radius` is not for"},
        {block, {queries, 2, SIZE_MAX}, "at most"},
        {block, {queries, 2, 2, &(double){NAN}}, "`radius`"},
        {block, {queries, 2, 2, .of_self = true}, "`queries` is not for"},
        {block, {NULL, 2, 2, .of_self = true}, "has 3 ids"},
        {block, {queries, 2, 2, .excludes_self = true}, "`excludes_self`"},
        {block, {queries, 2, 2, .clouds = 1}, "`cloud_offsets` is needed"},
        {block, {queries, 2, 2, .weights = &(double){1}}, "`weights`"},
        {block, {queries, 2, 2, .reserved = {1}}, "reserved"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_points_nearest_with(set, &cases[i].block, &cases[i].query),
                       UPS_ERROR_ARGUMENT, cases[i].words);
    assert_refused(
        ups_points_within(set, &block, &(ups_points_query){queries, 2, .radius = &(double){1}}),
        UPS_ERROR_ARGUMENT, "`offsets` is needed");
    assert_refused(ups_points_insert(set, NULL, 1, NULL, NULL), UPS_ERROR_ARGUMENT, "NULL");
    assert_refused(ups_points_insert(set, queries, UPS_MAX_POINTS, NULL, NULL), UPS_ERROR_ARGUMENT,
                   "limit");
    assert_untouched(block.distances);
    assert_untouched(block.ids);
    assert_holds(nearest(set, 9, 4).ids, int32_t, 2, 1, 0, -1);
}

enum { WORKERS = 3, TURNS = 100 };

typedef struct worker {
    ups_plan set;
    ups_stream stream;
    int number;
    bool is_right;
} worker;

static void *insert_and_find(void *given)
{
    worker *me = given;
    for (int turn = 0; turn < TURNS && me->is_right; turn++) {
        const float point = (float)(turn * WORKERS + me->number);
        size_t id;
        int32_t found;
        me->is_right = ups_points_insert(me->set, &point, 1, &id, me->stream) == UPS_OK &&
                       ups_points_nearest(me->set, &(ups_result_block){.ids = &found}, &point, 1, 1,
                                          me->stream) == UPS_OK &&
                       (size_t)found == id;
    }
    return NULL;
}

TEST(threads_and_streams_share_a_point_set)
{
    const ups_plan set = line_of(NULL, 0);
    worker workers[WORKERS];
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = (worker){set, new_stream(), i, true};
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, insert_and_find, &workers[i]);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < WORKERS; i++)
        assert_true(workers[i].is_right);
}

TEST(a_graph_refills_and_searches_a_point_set)
{
    enum { COUNT = 3000 };
    skip_unless(on_gpu());
    const ups_plan set = points_plan((ups_points_desc){UPS_F32, 1, UPS_SQUARED, .capacity = COUNT});
    ups_stream stream = new_stream();
    const ups_result_block block = new_block(2);
    const ups_points_query query = {ARRAY(float, 0), 1, 2, .stream = stream};
    float *values = on_host(COUNT * sizeof *values);
    float *points = on_device(NULL, COUNT * sizeof *points);
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_points_clear(set));
    assert_ok(ups_points_insert(set, points, COUNT, NULL, stream));
    assert_ok(ups_points_nearest_with(set, &block, &query));
    assert_refused(ups_points_insert(set, points, COUNT, NULL, stream), UPS_ERROR_CAPTURE,
                   "reserve");
    assert_refused(ups_points_insert(set, values, 1, NULL, stream), UPS_ERROR_CAPTURE, "host");
    void *graph = end_capture(stream, &nodes);
    for (int centre = 7; centre < COUNT; centre += 1400) {
        for (int i = 0; i < COUNT; i++)
            values[i] = (float)(i - centre);
        assert_ok(ups_upload(device, points, values, COUNT * sizeof *values, stream));
        replay(graph, stream);
        assert_ok(ups_plan_check(set, stream));
        assert_holds(block.ids, int32_t, centre, centre - 1);
        assert_holds(nearest(set, 2, 1).ids, int32_t, centre + 2);
    }
    destroy_graph(graph);
}

TEST(point_sets_report_faults_in_batches_that_threads_share)
{
    enum { COUNT = 40000 };
    model it = new_model((ups_points_desc){UPS_F32, 3}, COUNT);
    insert_into(&it, new_cloud(&it, CLOUD_EVEN, COUNT), COUNT);
    const size_t bytes = (COUNT + 1) * sizeof(int64_t);
    int64_t *offsets = memset(on_host(bytes), 0, bytes);
    const ups_result_block block = {
        .ids = on_device(NULL, sizeof(int32_t)), .offsets = on_device(offsets, bytes), .room = 1};
    const ups_points_query query = {.count = COUNT,
                                    .radius = &(double){0},
                                    .of_self = true,
                                    .unordered = true,
                                    .counted = true};
    assert_fault(ups_points_within(it.set, &block, &query), it.set, "offsets");

    int32_t *ids = (int32_t *)offsets;
    ids[COUNT] = COUNT;
    assert_fault(ups_points_remove(it.set, on_device(ids, bytes), 2 * COUNT, NULL), it.set,
                 "index");
}
