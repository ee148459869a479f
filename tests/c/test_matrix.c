/* A matrix's items and shape, its textures, and scans and reductions of it. */
#include "cuda_calls.h"
#include "matrices.h"

#include <pthread.h>

/* Reads to the host and to the device, with padding that must stay as it is. */
static void assert_items(ups_plan matrix, const char *items, size_t rows, size_t columns,
                         size_t pitch)
{
    const size_t size = ups_type_size(view_of(matrix).type);
    size_t shape[2];
    assert_ok(ups_matrix_shape(matrix, &shape[0], &shape[1]));
    assert_memory_equal(shape, ((size_t[]){rows, columns}), sizeof shape);

    const size_t out_pitch = columns + random_below(2) * 3;
    const size_t bytes = rows * out_pitch * size;
    char *wanted = random_bytes(bytes + 1);
    char *here = memcpy(on_host(bytes + 1), wanted, bytes);
    void *there = often_shifted(size, wanted, bytes);
    for (size_t row = 0; row < rows; row++)
        memcpy(wanted + row * out_pitch * size, items + row * pitch * size, columns * size);
    assert_ok(ups_matrix_read(matrix, here, out_pitch, NULL));
    assert_ok(ups_matrix_read(matrix, there, out_pitch, NULL));
    assert_memory_equal(here, wanted, bytes);
    assert_memory_equal(fetch(there), wanted, bytes);
}

static const char *zeros(size_t bytes)
{
    return memset(on_host(bytes), 0, bytes);
}

TEST(matrix_gives_back_the_bits_of_every_type)
{
    static const size_t shapes[][2] = {{1, 1}, {3, 5}, {3, 5},  {0, 4},    {64, 32},
                                       {7, 0}, {1, 9}, {90, 1}, {5, 1031}, {2, 17001}};
    for (size_t t = 0; t < COUNT_OF(matrix_types); t++) {
        const size_t size = ups_type_size(matrix_types[t]);
        const ups_plan matrix = matrix_plan((ups_matrix_desc){matrix_types[t]});
        assert_items(matrix, "", 0, 0, 0);
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            const size_t rows = shapes[i][0];
            const size_t columns = shapes[i][1];
            const size_t pitch = columns + random_below(3);
            const char *items = random_bytes(rows * pitch * size + 1);
            const void *given =
                (t + i) % 2 ? items : often_shifted(size, items, rows * pitch * size);
            assert_ok(ups_matrix_assign(matrix, given, rows, columns, pitch, NULL));
            assert_items(matrix, items, rows, columns, pitch);
        }
        release_all();
    }
}

TEST(matrix_of_many_short_rows_goes_in_stages)
{
    const ups_matrix_desc desc = random_matrix(UPS_F32, 70001, 3);
    assert_items(matrix_plan(desc), desc.items, 70001, 3, 3);
}

TEST(matrix_without_items_is_zero)
{
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_F64, 4, 7});
    assert_items(matrix, zeros(224), 4, 7, 7);
    assert_ok(ups_matrix_assign(matrix, random_bytes(224), 4, 7, 0, NULL));
    assert_ok(ups_matrix_assign(matrix, NULL, 4, 7, 0, NULL));
    assert_items(matrix, zeros(224), 4, 7, 7);
    assert_string_equal(describe(matrix).kind, "matrix");
    assert_true(describe(matrix).scratch_bytes >= 224);
}

TEST(matrix_reshapes_in_row_major_order)
{
    const int16_t items[] = {1, 2, 3, 4, 5, 6, 0, 0, 0, 0};
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_I16, 2, 3, items});
    assert_ok(ups_matrix_reshape(matrix, 3, 2, NULL));
    assert_items(matrix, (const char *)items, 3, 2, 2);
    assert_ok(ups_matrix_reshape(matrix, 2, 5, NULL));
    assert_items(matrix, (const char *)items, 2, 5, 5);
    assert_ok(ups_matrix_reshape(matrix, 2, 2, NULL));
    assert_items(matrix, (const char *)items, 2, 2, 2);
    assert_ok(ups_matrix_reshape(matrix, 0, 2, NULL));
    assert_ok(ups_matrix_reshape(matrix, 2, 2, NULL));
    assert_items(matrix, zeros(8), 2, 2, 2);
}

TEST(matrices_live_side_by_side)
{
    ups_plan matrices[40];
    for (size_t i = 0; i < COUNT_OF(matrices); i++)
        assert_ok(ups_plan_matrix(&matrices[i], device,
                                  &(ups_matrix_desc){UPS_U8, 1, 1, &(uint8_t){(uint8_t)i}}));
    for (size_t i = 0; i < COUNT_OF(matrices); i++) {
        uint8_t item;
        assert_ok(ups_matrix_read(matrices[i], &item, 0, NULL));
        assert_int_equal(item, i);
        assert_ok(ups_plan_destroy(matrices[i]));
        assert_refused(ups_matrix_shape(matrices[i], NULL, NULL), UPS_ERROR_HANDLE, "");
    }
}

TEST(matrix_keeps_its_texture_while_it_keeps_its_shape)
{
    const ups_matrix_desc desc = random_matrix(UPS_F32, 3, 5);
    const ups_plan matrix = matrix_plan(desc);
    ups_texture first;
    ups_texture again;
    if (!on_gpu()) {
        assert_refused(ups_matrix_texture(matrix, &first, 0, 0), UPS_ERROR_UNAVAILABLE, "CPU");
        return;
    }
    assert_ok(ups_matrix_texture(matrix, &first, UPS_WRAP, UPS_BORDER));
    assert_true(first.items && first.blends && first.rows == 3 && first.column_scale == 0.2F);
    assert_ok(ups_matrix_assign(matrix, desc.items, 3, 5, 0, NULL));
    assert_ok(ups_matrix_texture(matrix, &again, UPS_WRAP, UPS_BORDER));
    assert_true(again.items == first.items && again.blends == first.blends);

    assert_ok(ups_matrix_reshape(matrix, 1, 1 << 20, NULL));
    assert_refused(ups_matrix_texture(matrix, &again, 0, 0), UPS_ERROR_UNAVAILABLE, "1 x 1048576");
    assert_ok(ups_matrix_texture(matrix_plan((ups_matrix_desc){UPS_F64, 2, 2}), &again, 0, 0));
    assert_true(again.items && !again.blends && again.row_scale == 1);
}

TEST(matrix_scans_and_reduces_where_it_lies)
{
    const int32_t items[] = {1, 2, 3, 10, 20, 30};
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_I32, 2, 3, items});
    const ups_plan along = segmented_scan_plan((ups_segmented_desc){UPS_I32, UPS_ROWS});
    const ups_plan down = segmented_reduce_plan((ups_segmented_desc){UPS_I32, UPS_COLUMNS});
    void *out = on_device(NULL, sizeof items);
    assert_ok(ups_matrix_segmented(matrix, along, out, NULL));
    assert_holds(out, int32_t, 1, 3, 6, 10, 30, 60);
    assert_ok(ups_matrix_segmented(matrix, along, NULL, NULL));
    assert_ok(ups_matrix_segmented(matrix, down, out, NULL));
    assert_holds(out, int32_t, 11, 33, 66);

    assert_refused(ups_matrix_segmented(matrix, down, NULL, NULL), UPS_ERROR_ARGUMENT, "`out`");
    assert_refused(ups_matrix_segmented(matrix, matrix, out, NULL), UPS_ERROR_HANDLE, "");
    assert_refused(
        ups_matrix_segmented(matrix_plan((ups_matrix_desc){UPS_U8, 1, 1}), along, out, NULL),
        UPS_ERROR_ARGUMENT, "type u8");
}

TEST(matrix_work_replays_in_a_graph)
{
    skip_unless(on_gpu());
    enum { COLUMNS = 100001 };
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_F32, 2, COLUMNS});
    float *items = filled(&(float){1}, sizeof(float), 2 * COLUMNS);
    const float *x = filled(&(float){2}, sizeof(float), COLUMNS);
    float *out = on_device(NULL, 3 * sizeof(float));
    const float *at = ARRAY(float, 0.5F);
    ups_stream stream = new_stream();
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_matrix_assign(matrix, items, 2, COLUMNS, 0, stream));
    assert_ok(ups_matrix_multiply(matrix, out, x, stream));
    assert_ok(ups_matrix_sample(matrix, out + 2, at, at, 1, stream));
    assert_refused(ups_matrix_reshape(matrix, 1, 1, stream), UPS_ERROR_CAPTURE, "shape");
    assert_refused(ups_matrix_assign(matrix, NULL, 1, 1, 0, stream), UPS_ERROR_CAPTURE, "shape");
    assert_refused(ups_matrix_read(matrix, on_host(8 * COLUMNS), 0, stream), UPS_ERROR_CAPTURE,
                   "host");
    void *graph = end_capture(stream, &nodes);
    assert_int_equal(nodes, 4);
    for (int turn = 0; turn < 3; turn++) {
        const float first = (float)(1 + 4 * turn);
        assert_ok(ups_upload(device, items, &first, sizeof first, stream));
        replay(graph, stream);
        assert_ok(ups_plan_check(matrix, stream));
        assert_holds(out, float, 2 * (COLUMNS - 1 + first), 2 * COLUMNS, (first + 3) / 4);
    }
    destroy_graph(graph);
}

static void *keep_reshaping(void *matrix)
{
    for (size_t turn = 0; turn < 20; turn++)
        if (ups_matrix_reshape(*(ups_plan *)matrix, 1 + turn % 7, 40, NULL) != UPS_OK)
            return matrix;
    return NULL;
}

TEST(matrix_changes_shape_beside_its_readers)
{
    ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_U8, 1, 1, &(uint8_t){9}});
    const int64_t *at = ARRAY(int64_t, 0);
    void *out = on_device(NULL, 1);
    pthread_t thread;
    void *failed;
    size_t right = 0;
    assert_int_equal(pthread_create(&thread, NULL, keep_reshaping, &matrix), 0);
    for (int turn = 0; turn < 100; turn++) {
        uint8_t item = 0;
        right += ups_matrix_fetch(matrix, out, at, at, 1, NULL) == UPS_OK &&
                 ups_download(device, &item, out, 1, NULL) == UPS_OK && item == 9;
    }
    assert_int_equal(pthread_join(thread, &failed), 0);
    assert_true(!failed && right == 100);
}

TEST(matrix_refuses_bad_input_and_loses_nothing)
{
    const char *items = random_bytes(64);
    const struct {
        ups_matrix_desc desc;
        const char *words;
    } cases[] = {
        {{UPS_I64}, "not i64"},
        {{UPS_F16}, "not f16"},
        {{UPS_F32, .accumulator = UPS_I32}, "`accumulator`"},
        {{UPS_F32, 2, 3, items, 2}, "`pitch` is 2"},
        {{UPS_F32, 2, 3, items + 1}, "aligned"},
        {{UPS_F32, (size_t)1 << 32, (size_t)1 << 32}, "limit"},
        {{UPS_F32, .reserved = {1}}, "reserved"},
    };
    ups_plan matrix;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_plan_matrix(&matrix, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);

    matrix = matrix_plan((ups_matrix_desc){UPS_F32, 2, 3, items});
    void *own = view_of(matrix).items;
    assert_refused(ups_matrix_assign(matrix, items, 4, 4, 3, NULL), UPS_ERROR_ARGUMENT, "pitch");
    assert_refused(ups_matrix_assign(matrix, own, 1, 2, 0, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_matrix_reshape(matrix, SIZE_MAX, 2, NULL), UPS_ERROR_ARGUMENT, "limit");
    assert_refused(ups_matrix_read(matrix, NULL, 0, NULL), UPS_ERROR_ARGUMENT, "`out` is NULL");
    assert_refused(ups_matrix_texture(matrix, &(ups_texture){0}, 0, 4), UPS_ERROR_ARGUMENT,
                   "column_edge");
    assert_items(matrix, items, 2, 3, 3);
}
