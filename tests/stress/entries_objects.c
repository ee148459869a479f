/* The catalogue's entries for the plans that hold data. Each run starts by replacing it all. */
#include "catalogue.h"

/* Builds a table, adds a long batch and a short one, and looks keys up. */
static ups_status fill_table(trial *t, size_t n, ups_type key, ups_hash_kind kind, size_t batch)
{
    PLAN(ups_plan_hash, ups_hash_desc, key, .kind = kind, .capacity = FEW);
    const void *values = kind == UPS_HASH_IDS ? NULL : noise(t, UPS_U32, n, 0);
    CALL(ups_hash_build(t->plan, noise(t, key, n / 2, 2 * n), values, n / 2, t->stream));
    CALL(ups_hash_insert(t->plan, noise(t, key, n, 2 * n), values, n, t->stream));
    CALL(ups_hash_insert(t->plan, noise(t, key, batch, 2 * n), values, batch, t->stream));
    if (kind == UPS_HASH_MAP)
        CALL(ups_hash_remove(t->plan, noise(t, key, n / 9, 2 * n), n / 9, t->stream));
    CALL(ups_hash_find(t->plan, output(t, UPS_U8, n),
                       output(t, kind == UPS_HASH_MULTI ? UPS_U64 : UPS_U32, n),
                       noise(t, key, n, 2 * n), n, t->stream));
    const size_t room = n / 2 + n + batch;
    CALL(ups_hash_items(t->plan, output(t, key, room), values ? output(t, UPS_U32, room) : NULL,
                        room, t->stream));
    return UPS_OK;
}

ENTRY(hash_map, USUAL_COUNT, .waits = true, .holds_data = true)
{
    return fill_table(t, n, UPS_U32, UPS_HASH_MAP, n / 100);
}

ENTRY(hash_ids, USUAL_COUNT, .waits = true, .holds_data = true)
{
    return fill_table(t, n, UPS_I64, UPS_HASH_IDS, n / 100);
}

ENTRY(hash_of_many_values, USUAL_COUNT / 4, .waits = true, .holds_data = true)
{
    return fill_table(t, n, UPS_U32, UPS_HASH_MULTI, n / 100);
}

ENTRY(hash_without_waiting, 4 * USUAL_COUNT, .holds_data = true)
{
    PLAN(ups_plan_hash, ups_hash_desc, UPS_U32, .capacity = FEW, .fixed = true);
    CALL(ups_hash_reserve(t->plan, n, t->stream));
    CALL(ups_hash_build(t->plan, noise(t, UPS_U32, n, n), noise(t, UPS_U32, n, 0), n, t->stream));
    CALL(
        ups_hash_find(t->plan, NULL, output(t, UPS_U32, n), noise(t, UPS_U32, n, n), n, t->stream));
    return UPS_OK;
}

typedef struct cloud {
    ups_type type;
    size_t dimensions;
    uint64_t side;
} cloud;

static const void *points_of(trial *t, cloud kind, size_t count)
{
    return noise(t, kind.type, count * kind.dimensions, kind.side);
}

/* Inserts twice, so that the set grows while it holds points. */
static ups_status fill_set(trial *t, cloud kind, size_t n)
{
    CALL(ups_points_clear(t->plan));
    CALL(ups_points_insert(t->plan, points_of(t, kind, n / 3), n / 3, NULL, t->stream));
    CALL(ups_points_insert(t->plan, points_of(t, kind, n - n / 3), n - n / 3, NULL, t->stream));
    CALL(ups_points_remove(t->plan, noise(t, UPS_I32, n / 50, n), n / 50, t->stream));
    return UPS_OK;
}

static ups_status find_nearest(trial *t, cloud kind, size_t n, size_t queries, size_t k)
{
    const ups_status status = fill_set(t, kind, n);
    if (status != UPS_OK)
        return status;
    const ups_result_block block = {
        output(t, kind.type == UPS_F64 ? UPS_F64 : UPS_F32, queries * k),
        output(t, UPS_I32, queries * k)};
    CALL(ups_points_nearest(t->plan, &block, points_of(t, kind, queries), queries, k, t->stream));
    return UPS_OK;
}

static const cloud cube = {UPS_F32, 3, 10000};

ENTRY(points_nearest, USUAL_COUNT / 4, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_F32, 3);
    return find_nearest(t, cube, n, n / 10 + 1, 8);
}

ENTRY(points_nearest_by_thousands, USUAL_COUNT / 10, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_F32, 3);
    return find_nearest(t, cube, n, 2, n / 2 + 1);
}

ENTRY(points_by_a_metric_in_text, USUAL_COUNT / 50, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_F64, 2, .distance = "fabs(a[0] - b[1])");
    return find_nearest(t, (cloud){UPS_F64, 2, 999999}, n, 50, 3);
}

static ups_status find_within(trial *t, cloud kind, size_t n, size_t queries, double radius)
{
    const ups_status status = fill_set(t, kind, n);
    if (status != UPS_OK)
        return status;
    const size_t room = queries * (n / 100 + 20);
    const ups_result_block lists = {output(t, UPS_F32, room), output(t, UPS_I32, room),
                                    .offsets = output(t, UPS_I64, queries + 1), .room = room};
    ups_points_query query = {points_of(t, kind, queries), queries, 0, &radius, t->stream};
    CALL(ups_points_within(t->plan, &lists, &query));
    query = (ups_points_query){query.queries, 1, .stream = t->stream};
    CALL(ups_points_distances(t->plan, &(ups_result_block){output(t, UPS_F32, n)}, &query));
    return UPS_OK;
}

ENTRY(points_within, USUAL_COUNT / 10, 1e-6, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_F32, 3);
    return find_within(t, cube, n, n / 5 + 1, 700);
}

ENTRY(points_on_the_host, USUAL_COUNT / 50, .waits = true, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_F32, 3);
    const void *points = host_input(t, UPS_F32, 3 * n, NOISE, 999);
    const void *ids = host_input(t, UPS_I32, 9, NOISE, n);
    const ups_result_block block = {host_output(t, UPS_F32, 2 * n), host_output(t, UPS_I32, 2 * n)};
    CALL(ups_points_clear(t->plan));
    CALL(ups_points_insert(t->plan, points, n, NULL, t->stream));
    CALL(ups_points_read(t->plan, host_output(t, UPS_F32, 3 * 9), NULL, ids, 9, t->stream));
    CALL(ups_points_remove(t->plan, ids, 9, t->stream));
    CALL(ups_points_size(t->plan, NULL, host_output(t, UPS_U64, 1), t->stream));
    CALL(ups_points_nearest(t->plan, &block, points, n, 2, t->stream));
    return UPS_OK;
}

ENTRY(vectors_of_floats, USUAL_COUNT / 20, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_F32, 64, UPS_INNER_PRODUCT);
    return find_nearest(t, (cloud){UPS_F32, 64, 99}, n, 40, 5);
}

ENTRY(vectors_of_bytes, USUAL_COUNT / 10, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_U8, 128, UPS_SQUARED);
    return find_nearest(t, (cloud){UPS_U8, 128, 0}, n, 20, 5);
}

ENTRY(vectors_within, USUAL_COUNT / 50, 1e-6, .holds_data = true)
{
    PLAN(ups_plan_points, ups_points_desc, UPS_F32, 40);
    return find_within(t, (cloud){UPS_F32, 40, 99}, n, 20, 185);
}

static ups_status multiply(trial *t, size_t rows, size_t columns)
{
    PLAN(ups_plan_matrix, ups_matrix_desc, UPS_F32, 3, 5, .stream = t->stream);
    CALL(ups_matrix_assign(t->plan, noise(t, UPS_F32, rows * columns, 99), rows, columns, 0,
                           t->stream));
    CALL(ups_matrix_multiply(t->plan, output(t, UPS_F32, rows), noise(t, UPS_F32, columns, 99),
                             t->stream));
    const ups_matrix_args args = {output(t, UPS_F32, columns), noise(t, UPS_F32, rows, 99),
                                  t->stream, .transpose = true};
    CALL(ups_matrix_multiply_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(matrix_products, USUAL_COUNT, .holds_data = true)
{
    return multiply(t, n / 301 + 1, 301);
}

ENTRY(matrix_products_of_long_rows, 2 * USUAL_COUNT, .holds_data = true)
{
    return multiply(t, 2, n / 2 + 1);
}

ENTRY(matrix_samples, USUAL_COUNT / 4, .waits = true, .holds_data = true)
{
    const size_t rows = n / 50 + 1;
    const void *items = host_input(t, UPS_F32, rows * 50, NOISE, 999);
    PLAN(ups_plan_matrix, ups_matrix_desc, UPS_F32, rows, 50, items, .stream = t->stream);
    ups_device_info info;
    ups_texture texture;
    CALL(ups_device_describe(t->device, &info));
    CALL(ups_matrix_assign(t->plan, items, rows, 50, 0, t->stream));
    if (info.kind == UPS_DEVICE_CUDA)
        CALL(ups_matrix_texture(t->plan, &texture, UPS_WRAP, UPS_MIRROR));
    CALL(ups_matrix_reshape(t->plan, rows, 61, t->stream));
    CALL(ups_matrix_sample(t->plan, output(t, UPS_F32, n), noise(t, UPS_F32, n, rows + 2),
                           noise(t, UPS_F32, n, 70), n, t->stream));
    CALL(ups_matrix_fetch(t->plan, output(t, UPS_F32, n), noise(t, UPS_I64, n, rows + 2),
                          noise(t, UPS_I64, n, 70), n, t->stream));
    CALL(ups_matrix_read(t->plan, host_output(t, UPS_F32, rows * 61), 0, t->stream));
    return UPS_OK;
}

static ups_status multiply_sparse(trial *t, size_t rows, size_t columns, size_t entries)
{
    const void *offsets = input(t, UPS_I32, rows + 1, RISING, entries);
    const void *indices = noise(t, UPS_I32, entries, columns);
    const void *values = host_input(t, UPS_F32, entries, NOISE, 99);
    PLAN(ups_plan_sparse, ups_sparse_desc, UPS_F32, .rows = rows, columns, entries, offsets,
         indices, values, t->stream);
    CALL(ups_sparse_set_values(t->plan, noise(t, UPS_F32, entries, 99), t->stream));
    CALL(ups_sparse_multiply(t->plan, output(t, UPS_F32, rows), noise(t, UPS_F32, columns, 99),
                             t->stream));
    return UPS_OK;
}

ENTRY(sparse_short_rows, USUAL_COUNT / 10, .holds_data = true, .has_one_size = true)
{
    return multiply_sparse(t, n / 4 + 1, n, n);
}

ENTRY(sparse_long_rows, USUAL_COUNT / 5, .holds_data = true, .has_one_size = true)
{
    return multiply_sparse(t, 9, 300, n);
}
