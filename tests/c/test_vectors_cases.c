/* Sets of long vectors: reading back, faults, memory, progress and graphs. */
#include "cuda_calls.h"
#include "vectors.h"

#include <math.h>

static const ups_points_desc of_floats = {UPS_F32, 128};
static const ups_points_desc of_bytes = {UPS_U8, 33};

TEST(vectors_do_not_cancel_far_from_the_origin)
{
    static float points[3][128];
    static float query[128];
    for (size_t c = 0; c < 128; c++)
        points[0][c] = points[1][c] = points[2][c] = query[c] = 100000;
    points[0][5] += 3, points[1][5] += 1, points[2][5] += 2;
    const ups_plan set = points_plan(of_floats);
    const ups_result_block block = {on_device(NULL, 12), on_device(NULL, 12)};
    assert_ok(ups_points_insert(set, points, 3, NULL, NULL));
    assert_ok(ups_points_nearest(set, &block, query, 1, 3, NULL));
    assert_holds(block.distances, float, 1, 2, 3);
    assert_holds(block.ids, int32_t, 1, 2, 0);
}

TEST(vectors_have_distances_to_all)
{
    enum { COUNT = 300, QUERIES = 9, PITCH = COUNT + 1 };
    library it = new_library((ups_points_desc){UPS_F32, 17, UPS_COSINE}, COUNT);
    shelve(&it, new_vectors(&it, VECTORS_WILD, COUNT), COUNT);
    discard(&it, 10);
    const float *queries = new_vectors(&it, VECTORS_WILD, QUERIES);
    void *table = on_device(NULL, sizeof(float[QUERIES][PITCH]));
    assert_ok(ups_points_distances(it.set, &(ups_result_block){table, .pitch = PITCH},
                                   &(ups_points_query){queries, QUERIES}));
    const float *got = fetch(table);
    for (size_t i = 0; i < (size_t)QUERIES * COUNT; i++) {
        const float wanted = vector_distance(&it, queries + i / COUNT * 17, i % COUNT);
        const float distance = got[i / COUNT * PITCH + i % COUNT];
        assert_true(isnan(wanted) ? isnan(distance) : distance == wanted);
    }
}

static void check_reading(ups_points_desc desc)
{
    library it = new_library(desc, 40);
    const size_t bytes = desc.dimensions * ups_type_size(desc.type);
    shelve(&it, new_vectors(&it, VECTORS_SHIFTED, 40), 40);
    const char *given = encoded(&it, it.vectors, 40);
    bool *flags = on_device(NULL, 3);
    assert_ok(ups_points_remove_with(it.set, flags, ARRAY(int32_t, 7, 9, 7), 3, NULL));
    assert_holds(flags, bool, true, true, true);
    assert_fault(ups_points_remove_with(it.set, flags, (const int32_t[]){9, 40, 0}, 3, NULL),
                 it.set, "index");
    assert_holds(flags, bool, false, false, true);
    size_t present;
    assert_ok(ups_points_size(it.set, NULL, &present, NULL));
    assert_int_equal(present, 37);

    bool is_present[3];
    void *read = often_shifted(ups_type_size(desc.type), NULL, 3 * bytes);
    assert_ok(ups_points_read(it.set, read, is_present, (const int32_t[]){39, 0, 1}, 3, NULL));
    const char *got = fetch(read);
    assert_memory_equal(is_present, ((const bool[]){true, false, true}), 3);
    assert_memory_equal(got, given + 39 * bytes, bytes);
    assert_memory_equal(got + 2 * bytes, given + bytes, bytes);
    assert_true(desc.type == UPS_U8 ? got[2 * bytes - 1] == 0
                                    : isnan(((const float *)(got + 2 * bytes))[-1]));
    assert_fault(ups_points_read(it.set, read, NULL, ARRAY(int32_t, -1), 1, NULL), it.set, "index");
    assert_refused(ups_points_read(it.set, read, NULL, NULL, 1, NULL), UPS_ERROR_ARGUMENT, "`ids`");
}

TEST(vectors_and_points_are_read_back)
{
    check_reading(of_floats);
    check_reading(of_bytes);
    check_reading((ups_points_desc){UPS_F32, 3});
}

TEST(vectors_refuse_what_they_cannot_measure)
{
    static const ups_metric_part parts[] = {{UPS_COSINE, 20}, {UPS_SO2}};
    static const double periods[20] = {1};
    static const struct {
        ups_points_desc desc;
        const char *words;
    } cases[] = {
        {{UPS_F64, 20, UPS_COSINE}, "are for f32"},
        {{UPS_F32, 20, UPS_INNER_PRODUCT, .periods = periods}, "`periods`"},
        {{UPS_U8, 20, UPS_MANHATTAN}, "need f32 or f64"},
        {{UPS_F16, 20, .distance = "a[0]"}, "need f32 or f64"},
        {{UPS_F32, .parts = parts, .part_count = 2}, "cannot be a part"},
        {{UPS_I8, 20}, "bf16 or u8"},
    };
    ups_plan set;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_plan_points(&set, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);
}

TEST(vectors_get_a_tree_as_a_product_of_one_part)
{
    skip_unless(!on_gpu());
    library it = new_library((ups_points_desc){UPS_F32, 24, UPS_SQUARED}, 2000);
    assert_non_null(strstr(describe(it.set).summary, "sketches"));
    it.set = points_plan(
        (ups_points_desc){UPS_F32, .parts = &(ups_metric_part){UPS_SQUARED, 24}, .part_count = 1});
    assert_non_null(strstr(describe(it.set).summary, "indexed"));
    shelve(&it, new_vectors(&it, VECTORS_CLUSTERED, 2000), 2000);
    assert_finds(&it, (ups_points_query){it.vectors, 9, 5});
}

TEST(vectors_write_no_list_that_does_not_fit)
{
    library it = new_library(of_bytes, 5);
    shelve(&it, new_vectors(&it, VECTORS_EVEN, 5), 5);
    ups_points_query query = {
        .count = 5, .radius = &(double){1000}, .of_self = true, .unordered = true};
    ups_result_block block = {
        .ids = on_device(NULL, 96), .offsets = on_device(NULL, 48), .room = 24};
    assert_fault(ups_points_within(it.set, &block, &query), it.set, "room");
    assert_holds(block.offsets, int64_t, 0, 5, 10, 15, 20, 25);
    assert_untouched(block.ids);
    query.counted = true;
    block.offsets = ARRAY(int64_t, 0, 4, 1000, -3, 20, 24);
    assert_fault(ups_points_within(it.set, &block, &query), it.set, "ffsets");
    assert_untouched(block.ids);
}

TEST(vectors_take_at_most_half_as_much_again)
{
    enum { COUNT = 1 << 14 };
    static const ups_points_desc descs[] = {
        {UPS_F32, 128}, {UPS_F16, 150, UPS_SQUARED}, {UPS_BF16, 768, UPS_COSINE}, {UPS_U8, 33}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        const size_t size = descs[i].dimensions * ups_type_size(descs[i].type);
        const ups_plan set = points_plan(descs[i]);
        const size_t empty = describe(set).scratch_bytes;
        assert_ok(ups_points_reserve(set, COUNT, NULL));
        assert_in_range(describe(set).scratch_bytes - empty, COUNT * size,
                        COUNT * (size + size / 2 + 13));
    }
}

static ups_status stop_at_once(void *context, size_t done)
{
    *(size_t *)context = done;
    return UPS_ERROR_DATA;
}

/* A GPU's first report comes after seconds of a CPU's work; see test_large_vectors.c. */
TEST(vectors_report_progress_and_stop)
{
    enum { COUNT = 1 << 13 };
    skip_unless(!on_gpu());
    const ups_plan set = points_plan((ups_points_desc){UPS_U8, 128});
    const char *vectors = random_bytes((size_t)COUNT * 8 * 128);
    assert_ok(ups_points_insert(set, vectors, COUNT, NULL, NULL));
    size_t done = 0;
    const ups_points_query query = {vectors, (size_t)COUNT * 8, 1, .progress = stop_at_once,
                                    .context = &done};
    int32_t *ids = on_host(query.count * sizeof *ids);
    assert_refused(ups_points_nearest_with(set, &(ups_result_block){.ids = ids}, &query),
                   UPS_ERROR_DATA, "stopped");
    assert_in_range(done, 1, query.count - 1);
    for (size_t i = 0; i < done && i < COUNT; i++)
        assert_int_equal(ids[i], i);
}

static void check_graph(ups_points_desc desc)
{
    enum { COUNT = 6000, QUERIES = 70, K = 4 };
    const size_t bytes = ups_type_size(desc.type) * desc.dimensions * COUNT;
    desc.capacity = COUNT;
    library it = new_library(desc, COUNT);
    ups_stream stream = new_stream();
    void *vectors = on_device(NULL, bytes);
    void *replayed = on_device(NULL, sizeof(int32_t[QUERIES][K]));
    void *direct = on_device(NULL, sizeof(int32_t[QUERIES][K]));
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_points_clear(it.set));
    assert_ok(ups_points_insert(it.set, vectors, COUNT, NULL, stream));
    assert_ok(ups_points_nearest(it.set, &(ups_result_block){.ids = replayed}, vectors, QUERIES, K,
                                 stream));
    void *graph = end_capture(stream, &nodes);
    for (vector_kind kind = 0; kind < VECTOR_KINDS; kind++) {
        it.vectors = new_vectors(&it, kind, COUNT);
        it.count = COUNT;
        assert_ok(ups_upload(device, vectors, encoded(&it, it.vectors, COUNT), bytes, stream));
        replay(graph, stream);
        assert_ok(ups_points_nearest(it.set, &(ups_result_block){.ids = direct}, vectors, QUERIES,
                                     K, stream));
        assert_ok(ups_stream_wait(device, stream));
        assert_memory_equal(fetch(replayed), fetch(direct), sizeof(int32_t[QUERIES][K]));
        assert_finds(&it, (ups_points_query){it.vectors, 2, K});
    }
    destroy_graph(graph);
}

TEST(vectors_are_searched_in_a_graph)
{
    skip_unless(on_gpu());
    check_graph(of_floats);
    check_graph(of_bytes);
}
