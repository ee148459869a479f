/* The fuzz targets of the plans that hold data, each with a series of calls. */
#include "fuzz.h"

enum { MOST_CALLS = 6 };

static void use_table(const ups_hash_desc *desc)
{
    const ups_type value = type_or(desc->value_type, UPS_U32);
    const bool has_values = (desc->kind != UPS_HASH_IDS) != rarely();
    const size_t n = a_count();
    const void *values;
    size_t size;
    switch (a_byte() % 8) {
    case 0:
        tried(ups_hash_reserve(plan, n, NULL));
        break;
    case 1:
        tried(ups_hash_remove(plan, array(desc->key_type, n), n, NULL));
        break;
    case 2:
        tried(ups_hash_size(plan, &size, NULL, NULL));
        tried(ups_hash_values(plan, &values, &size));
        tried(ups_hash_items(plan, array(desc->key_type, n), has_values ? array(value, n) : NULL, n,
                             NULL));
        break;
    case 3:
        tried(ups_hash_find_with(
            plan, &(ups_hash_find_args){
                      bytes(n, 1), array(desc->kind == UPS_HASH_MULTI ? UPS_U64 : value, n),
                      array(desc->key_type, n), n, NULL, OR_ZERO(host_array(UPS_U64, 1, 9)),
                      a_count_at(n), OR_ZERO(host_array(desc->key_type, 1, 9))}));
        break;
    default:
        tried(ups_hash_insert_with(
            plan,
            &(ups_hash_insert_args){array(desc->key_type, n), has_values ? array(value, n) : NULL,
                                    n, NULL, SELDOM(1), SELDOM(1), a_count_at(n), a_workspace(n)}));
    }
}

TARGET(hash)
{
    const ups_hash_desc desc = {a_counter(), OR_ZERO(a_counter()), a_choice(3),
                                a_count(),   OR_ZERO(a_count()),   SELDOM(a_real()),
                                a_flag(),    a_byte() + 1};
    MAKE(ups_plan_hash, &desc);
    for (int call = 0; call < MOST_CALLS; call++)
        use_table(&desc);
}

static size_t width_of(ups_metric metric, int dimensions)
{
    static const size_t known[] = {[UPS_SO2] = 1, [UPS_SO3] = 4, [UPS_SE2] = 3, [UPS_SE3] = 7};
    return (size_t)metric < COUNT_OF(known) && known[metric] ? known[metric] : (size_t)dimensions;
}

/* A point set takes its arrays on either side. */
static void *anywhere(ups_type type, size_t count, size_t limit)
{
    return a_byte() < 192 ? array_to(type, count, limit) : host_array(type, count, limit);
}

static void search_set(const ups_points_desc *desc, size_t width, size_t ids)
{
    enum { NEAREST, WITHIN, DISTANCES, MOST_PAIRS = 1 << 19 };
    const unsigned aim = a_byte() % 3;
    const double radius = a_real();
    const size_t limit = a_count();
    ups_points_query query = {.k = aim == NEAREST || rarely() ? a_count() : 0,
                              .radius = aim == WITHIN || SELDOM(1) ? &radius : NULL,
                              .of_self = SELDOM(1),
                              .unordered = SELDOM(1),
                              .counted = SELDOM(1),
                              .limit = SELDOM(&limit),
                              .weights = rarely() ? host_array(UPS_F64, UPS_MAX_WEIGHTS, 9) : NULL,
                              .clouds = SELDOM(a_few(9))};
    const size_t n = query.count = query.of_self && !rarely() ? ids : a_count();
    if (fuzzes_the_cpu() && n <= UPS_MAX_POINTS && n * ids > MOST_PAIRS / width)
        return;
    query.excludes_self = (query.of_self || rarely()) && a_flag();
    query.queries = query.of_self ? NULL : anywhere(desc->type, times(n, width), 200);
    if (query.clouds) {
        query.cloud_offsets = anywhere(UPS_I64, plus(query.clouds, 1), ids);
        query.query_offsets = query.of_self ? NULL : anywhere(UPS_I64, plus(query.clouds, 1), n);
    }
    ups_result_block block = {.counts = OR_ZERO(anywhere(UPS_I64, n, 9)),
                              .pitch = SELDOM(a_count()),
                              .in_radius = SELDOM(anywhere(UPS_I64, n, 9))};
    const size_t columns = aim == NEAREST ? query.k : ids;
    size_t results = extent(n, columns + !columns, block.pitch); /* Empty rows keep their gaps. */
    if (aim == WITHIN) {
        results = block.room = a_count();
        block.offsets = anywhere(UPS_I64, plus(n, 1), results);
        block.total = OR_ZERO(scalars(UPS_I64, 1));
    }
    block.distances = anywhere(desc->type == UPS_F64 ? UPS_F64 : UPS_F32, results, 9);
    block.ids = aim != DISTANCES ? anywhere(type_or(desc->id_type, UPS_I32), results, 9) : NULL;
    query.count_at = a_count_at(n);
    query.workspace = a_workspace(n);
    tried((aim == NEAREST  ? ups_points_nearest_with
           : aim == WITHIN ? ups_points_within
                           : ups_points_distances)(plan, &block, &query));
}

static void use_set(const ups_points_desc *desc, size_t width, unsigned call)
{
    const ups_type id = type_or(desc->id_type, UPS_I32);
    const size_t n = a_count();
    size_t ids;
    assert_ok(ups_points_size(plan, &ids, NULL, NULL));
    if (call < 3)
        tried(ups_points_insert(plan, anywhere(desc->type, times(n, width), 200), n, &ids, NULL));
    else if (call == 3)
        tried(a_flag() ? ups_points_reserve(plan, n, NULL) : ups_points_clear(plan));
    else if (call == 4)
        tried(ups_points_remove_with(plan, OR_ZERO(anywhere(UPS_U8, n, 2)), anywhere(id, n, ids), n,
                                     NULL));
    else if (call == 5)
        tried(ups_points_read(plan, anywhere(desc->type, times(n, width), 9),
                              anywhere(UPS_U8, n, 2), anywhere(id, n, ids), n, NULL));
    else
        search_set(desc, width, ids);
}

TARGET(points)
{
    ups_metric_part parts[UPS_MAX_WEIGHTS + 1];
    ups_points_desc desc = {a_flag() ? a_float() : a_type(), .id_type = OR_ZERO(a_counter()),
                            .brute_force = SELDOM(1), .capacity = OR_ZERO(a_count())};
    size_t width = 0;
    desc.part_count = SELDOM(a_byte() % (a_flag() ? 4 : COUNT_OF(parts) + 1));
    for (size_t i = 0; i < desc.part_count; i++) {
        parts[i].metric = a_choice(8);
        parts[i].dimensions = parts[i].metric < UPS_SO2 || rarely() ? a_choice(5) : 0;
        width += width_of(parts[i].metric, parts[i].dimensions);
        desc.parts = parts;
    }
    if (!desc.part_count || rarely()) {
        desc.metric = OR_ZERO(a_choice(10));
        desc.dimensions = !width_of(desc.metric, 0) || rarely() ? a_choice(a_flag() ? 5 : 200) : 0;
        width = desc.part_count ? width : width_of(desc.metric, desc.dimensions);
    }
    desc.weight_count = SELDOM(a_flag() ? desc.part_count : a_few(4));
    desc.weights = desc.weight_count ? host_array(UPS_F64, desc.weight_count, 9) : NULL;
    desc.periods = SELDOM(host_array(UPS_F64, plus(width, (unsigned)desc.dimensions), 99));
    desc.distance = fuzzes_the_cpu() ? NULL : SELDOM(a_text());
    MAKE(ups_plan_points, &desc);
    width = desc.distance && desc.dimensions ? (size_t)desc.dimensions : width;
    for (int call = 0; call < MOST_CALLS; call++)
        use_set(&desc, width, call ? a_byte() % 12 : 0);
}

static void use_matrix(void)
{
    ups_matrix_view view;
    ups_texture texture;
    assert_ok(ups_matrix_describe(plan, &view));
    const size_t n = a_count();
    const size_t pitch = SELDOM(a_count());
    const unsigned call = a_byte() % 8;
    if (call == 0) {
        const size_t columns = a_count();
        tried(a_flag() ? ups_matrix_reshape(plan, n, columns, NULL)
                       : ups_matrix_assign(plan, anywhere(view.type, extent(n, columns, pitch), 99),
                                           n, columns, pitch, NULL));
    } else if (call == 1) {
        tried(ups_matrix_texture(plan, &texture, a_choice(4), a_choice(4)));
        tried(ups_matrix_read(plan, anywhere(view.type, extent(view.rows, view.columns, pitch), 9),
                              pitch, NULL));
    } else if (call < 4) {
        const bool flips = a_flag();
        const ups_type named = OR_ZERO(a_float());
        const ups_type real = type_or(named, view.real_type);
        tried(ups_matrix_multiply_with(
            plan, &(ups_matrix_args){array(real, flips ? view.columns : view.rows),
                                     array(real, flips ? view.rows : view.columns), NULL,
                                     OR_ZERO(scalars(real, 1)), OR_ZERO(scalars(real, 1)), flips,
                                     named}));
    } else {
        const bool fetches = call == 4;
        const ups_type named = OR_ZERO(fetches ? a_counter() : a_float());
        const ups_type place = type_or(named, fetches ? UPS_I64 : view.real_type);
        const ups_type out = !fetches || rarely() ? OR_ZERO(a_float()) : 0;
        const ups_sample_args args = {array(fetches ? view.type : type_or(out, view.real_type), n),
                                      array_to(place, n, view.rows),
                                      array_to(place, n, view.columns),
                                      n,
                                      NULL,
                                      !fetches || rarely() ? a_choice(3) : 0,
                                      a_choice(4),
                                      a_choice(4),
                                      OR_ZERO(a_real()),
                                      named,
                                      out,
                                      a_count_at(n)};
        tried((fetches ? ups_matrix_fetch_with : ups_matrix_sample_with)(plan, &args));
    }
}

TARGET(matrix)
{
    ups_matrix_desc desc = {a_flag() ? a_float() : a_type(), a_count(), a_count(),
                            .pitch = SELDOM(a_count()), .accumulator = OR_ZERO(a_float())};
    desc.items = OR_ZERO(anywhere(desc.type, extent(desc.rows, desc.columns, desc.pitch), 99));
    MAKE(ups_plan_matrix, &desc);
    for (int call = 0; call < MOST_CALLS / 2; call++)
        use_matrix();
}

TARGET(sparse)
{
    ups_sparse_desc desc = {a_flag() ? a_float() : a_counter(),
                            OR_ZERO(a_counter()),
                            OR_ZERO(a_counter()),
                            SELDOM(a_float()),
                            a_count(),
                            a_count(),
                            a_count()};
    const ups_type index = type_or(desc.index_type, UPS_I32);
    desc.offsets = host_array(type_or(desc.offset_type, index), plus(desc.rows, 1), desc.entries);
    desc.indices = host_array(index, desc.entries, desc.columns - 1);
    desc.values = anywhere(desc.type, desc.entries, 99);
    MAKE(ups_plan_sparse, &desc);
    tried(ups_sparse_set_values(plan, anywhere(desc.type, desc.entries, 99), NULL));
    tried(ups_sparse_multiply_with(
        plan, &(ups_sparse_args){array(desc.type, desc.rows), array(desc.type, desc.columns), NULL,
                                 OR_ZERO(scalars(desc.type, 1)), OR_ZERO(scalars(desc.type, 1)),
                                 a_workspace(desc.entries)}));
}
