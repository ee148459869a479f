/* Sparse matrices. */
#include "cuda_calls.h"
#include "reference.h"

#include <float.h>
#include <math.h>

DEFINE_PLAN_MAKER(sparse_matrix, ups_sparse_desc, ups_plan_sparse)

#define LIST(type, ...) ((const type[]){__VA_ARGS__})

/* The type, and then the fields from `rows` to `values`. */
#define CSR(type, ...) ((ups_sparse_desc){type, .rows = __VA_ARGS__})

typedef enum placing { ANYWHERE, RISING, BANDED } placing;

typedef struct pattern {
    size_t rows, columns;
    size_t *offsets, *indices;
} pattern;

typedef size_t row_length(size_t row);

static pattern make_pattern(size_t rows, size_t columns, row_length *length_of, placing how)
{
    pattern it = {rows, columns, on_host((rows + 1) * sizeof(size_t))};
    it.offsets[0] = 0;
    for (size_t row = 0; row < rows; row++)
        it.offsets[row + 1] = it.offsets[row] + length_of(row);
    it.indices = on_host((it.offsets[rows] + 1) * sizeof(size_t));
    for (size_t row = 0; row < rows; row++) {
        const size_t length = it.offsets[row + 1] - it.offsets[row];
        for (size_t i = 0; i < length; i++)
            it.indices[it.offsets[row] + i] = how == ANYWHERE ? random_below(columns)
                                              : how == RISING
                                                  ? (i * columns + random_below(columns)) / length
                                                  : (row + columns - 7 + 5 * i) % columns;
    }
    return it;
}

static const void *on_either_side(const void *array, size_t size, size_t count)
{
    return random_below(2) ? array : often_shifted(size, array, count * size);
}

static const void *words_of(const size_t *words, size_t count, ups_type type)
{
    void *narrowed = on_host((count + 1) * ups_type_size(type));
    for (size_t i = 0; i < count; i++)
        write_number(type, narrowed, i, (number){words[i]});
    return on_either_side(narrowed, ups_type_size(type), count);
}

static ups_sparse_desc completed(ups_sparse_desc desc, pattern it, const void *values)
{
    desc.index_type = desc.index_type ? desc.index_type : UPS_I32;
    desc.rows = it.rows;
    desc.columns = it.columns;
    desc.entries = it.offsets[it.rows];
    desc.offsets =
        words_of(it.offsets, it.rows + 1, desc.offset_type ? desc.offset_type : desc.index_type);
    desc.indices = words_of(it.indices, desc.entries, desc.index_type);
    desc.values = on_either_side(values, ups_type_size(desc.type), desc.entries);
    return desc;
}

/* Any integers, and floats of both signs. */
static void *numbers(ups_type type, size_t count)
{
    void *array = random_bytes((count + 1) * ups_type_size(type));
    for (size_t i = 0; is_float(type) && i < count; i++) {
        const double value = (double)(int64_t)random_bits() * 0x1p-62;
        if (type == UPS_F32)
            ((float *)array)[i] = (float)value;
        else
            ((double *)array)[i] = value;
    }
    return array;
}

static number plus_product(number sum, number a, number b)
{
    return (number){sum.bits + a.bits * b.bits, sum.real + a.real * b.real,
                    sum.slack + fabsl(a.real * b.real)};
}

static void check_product(ups_plan matrix, pattern it, const void *values, bool is_scaled)
{
    const ups_plan_info info = describe(matrix);
    const ups_type type = info.out_type;
    const size_t size = ups_type_size(type);
    const void *x = numbers(type, it.columns);
    const void *old = numbers(type, it.rows);
    const char *scales = numbers(type, 2);
    const ups_sparse_args args = {often_shifted(size, old, it.rows * size),
                                  often_shifted(size, x, it.columns * size), NULL,
                                  is_scaled ? on_either_side(scales, size, 1) : NULL,
                                  is_scaled ? on_either_side(scales + size, size, 1) : NULL};
    assert_ok(ups_sparse_multiply_with(matrix, &args));
    const void *got = fetch(args.y);
    for (size_t row = 0; row < it.rows; row++) {
        number sum = {0};
        for (size_t k = it.offsets[row]; k < it.offsets[row + 1]; k++)
            sum = plus_product(sum, read_number(type, values, k),
                               read_number(type, x, it.indices[k]));
        if (is_scaled) {
            sum = plus_product((number){.slack = 2 * sum.slack}, sum, read_number(type, scales, 0));
            sum = plus_product(sum, read_number(type, old, row), read_number(type, scales, 1));
        }
        sum.slack *= 64 * (info.accumulator == UPS_F32 ? FLT_EPSILON : DBL_EPSILON);
        expect(matrix, it.rows, "y", got, row, type, is_float(type) ? sum : converted(type, sum));
    }
}

static void check_matrix(ups_sparse_desc desc, pattern it)
{
    const size_t size = ups_type_size(desc.type);
    const size_t entries = it.offsets[it.rows];
    const void *values = numbers(desc.type, entries);
    const ups_plan matrix = sparse_matrix(completed(desc, it, values));
    const size_t csr_bytes = (it.rows + 1) * 4 + entries * (4 + size);
    assert_in_range(describe(matrix).scratch_bytes, 1, csr_bytes + csr_bytes / 5 + 4096);
    check_product(matrix, it, values, false);
    values = numbers(desc.type, entries);
    assert_ok(ups_sparse_set_values(matrix, on_either_side(values, size, entries), NULL));
    check_product(matrix, it, values, true);
    release_all();
}

static size_t none(size_t row)
{
    return 0 * row;
}

static size_t single(size_t row)
{
    return none(row) + 1;
}

static size_t nearly_even(size_t row)
{
    return row % 100 ? 11 : 6;
}

static size_t few(size_t row)
{
    return none(row) + random_below(6);
}

static size_t of_every_size(size_t row)
{
    return row % 16 ? random_below(4) : random_below((size_t)1 << random_below(13));
}

static size_t counting(size_t row)
{
    return row < 70 ? row : row < 80 ? 950 + row : 0;
}

/* Lengths that halve just as a slice would fill. */
static size_t stairs(size_t row)
{
    const size_t place = row % 4096 + 1;
    return place < 512 ? (size_t)512 >> (63 - __builtin_clzll(place)) : 1;
}

static size_t long_rows(size_t row)
{
    return row % 3 ? 1025 + random_below(3000) : row % 30 ? row % 2 : 40000;
}

static size_t one_giant(size_t row)
{
    return row == 1 ? 1100000 : 2;
}

TEST(sparse_leaves_y_unread_when_beta_is_zero)
{
    const ups_plan matrix = sparse_matrix(
        CSR(UPS_F32, 2, 1, 1, LIST(int32_t, 0, 1, 1), LIST(int32_t, 0), LIST(float, 2)));
    const void *zeros[] = {NULL, LIST(float, 0), ARRAY(float, 0)};
    for (size_t i = 0; i < COUNT_OF(zeros); i++) {
        const ups_sparse_args args = {ARRAY(float, NAN, NAN), ARRAY(float, 3), .beta = zeros[i]};
        assert_ok(ups_sparse_multiply_with(matrix, &args));
        assert_holds(args.y, float, 6, 0);
    }
}

TEST(sparse_with_empty_rows_or_nothing_at_all)
{
    ups_sparse_desc desc =
        CSR(UPS_I32, 3, 2, 1, LIST(int32_t, 0, 0, 1, 1), LIST(int32_t, 1), LIST(int32_t, 4));
    const void *x = ARRAY(int32_t, 9, 5);
    void *y = on_device(NULL, 3 * sizeof(int32_t));
    assert_ok(ups_sparse_multiply(sparse_matrix(desc), y, x, NULL));
    assert_holds(y, int32_t, 0, 20, 0);
    desc = CSR(UPS_I32, 3, 0, 0, LIST(int32_t, 0, 0, 0, 0));
    assert_ok(ups_sparse_multiply(sparse_matrix(desc), y, NULL, NULL));
    assert_holds(y, int32_t, 0, 0, 0);
    desc = CSR(UPS_I32, 0, 2, 0, LIST(int32_t, 0));
    assert_ok(ups_sparse_multiply(sparse_matrix(desc), NULL, x, NULL));
}

TEST(sparse_adds_repeated_columns_in_any_order)
{
    void *y = on_device(NULL, sizeof(double));
    const ups_sparse_desc desc =
        CSR(UPS_F64, 1, 2, 3, LIST(int32_t, 0, 3), LIST(int32_t, 1, 0, 1), LIST(double, 1, 2, 3));
    assert_ok(ups_sparse_multiply(sparse_matrix(desc), y, ARRAY(double, 10, 100), NULL));
    assert_holds(y, double, 420);
}

TEST(sparse_sums_f32_in_f64_and_reads_no_other_x)
{
    ups_sparse_desc desc = CSR(UPS_F32, 2, 4, 4, LIST(int32_t, 0, 3, 4), LIST(int32_t, 1, 1, 1, 2),
                               LIST(float, 0x1p24F, 1, -0x1p24F, 5));
    const void *x = ARRAY(float, NAN, 1, INFINITY, NAN);
    void *y = on_device(NULL, 2 * sizeof(float));
    assert_ok(ups_sparse_multiply(sparse_matrix(desc), y, x, NULL));
    assert_holds(y, float, 1, INFINITY);
}

TEST(sparse_of_every_type)
{
    static const ups_sparse_desc descs[] = {
        {UPS_F32},
        {UPS_F32, .index_type = UPS_I64, .accumulator = UPS_F32},
        {UPS_F64, .index_type = UPS_U32, .offset_type = UPS_U64},
        {UPS_I32, .index_type = UPS_U64, .offset_type = UPS_I32},
        {UPS_U32},
        {UPS_I64},
        {UPS_U64},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        check_matrix(descs[i], make_pattern(1 + random_below(900), 70001, of_every_size, ANYWHERE));
        check_matrix(descs[i], make_pattern(601, 601, nearly_even, BANDED));
        check_matrix(descs[i], make_pattern(90, 500, counting, RISING));
    }
}

TEST(sparse_of_every_shape)
{
    const ups_sparse_desc desc = {UPS_F32};
    check_matrix(desc, make_pattern(40001, 5, none, ANYWHERE));
    check_matrix(desc, make_pattern(40001, 70001, single, ANYWHERE));
    check_matrix(desc, make_pattern(9001, 9001, single, BANDED));
    check_matrix(desc, make_pattern(9001, 1, few, ANYWHERE));
    check_matrix(desc, make_pattern(20001, 200003, stairs, ANYWHERE));
    for (size_t columns = UINT16_MAX; columns <= UINT16_MAX + 1; columns++)
        check_matrix(desc, make_pattern(4, columns, long_rows, RISING));
}

TEST(sparse_with_long_rows)
{
    check_matrix((ups_sparse_desc){UPS_F32}, make_pattern(91, 100003, long_rows, RISING));
    check_matrix((ups_sparse_desc){UPS_I64}, make_pattern(61, 50021, long_rows, ANYWHERE));
    check_matrix((ups_sparse_desc){UPS_U32}, make_pattern(3, 1009, one_giant, BANDED));
}

TEST(sparse_repeats_with_any_threads_stream_or_workspace)
{
    const pattern it = make_pattern(9001, 30011, of_every_size, RISING);
    const ups_sparse_desc desc =
        completed((ups_sparse_desc){UPS_F64}, it, numbers(UPS_F64, it.offsets[it.rows]));
    const void *x = on_device(numbers(UPS_F64, it.columns), it.columns * sizeof(double));
    const void *first = NULL;
    for (int threads = 1; threads <= 16; threads += 5) {
        assert_ok(ups_device_set_threads(device, threads));
        const ups_plan matrix = sparse_matrix(desc);
        ups_sparse_args args = {on_device(NULL, it.rows * sizeof(double)), x, new_stream()};
        assert_ok(ups_plan_workspace_size(matrix, 0, &args.workspace.bytes));
        args.workspace.memory = threads % 2 ? NULL : on_device(NULL, args.workspace.bytes);
        assert_ok(ups_sparse_multiply_with(matrix, &args));
        assert_ok(ups_plan_check(matrix, args.stream));
        first = first ? first : fetch(args.y);
        assert_memory_equal(fetch(args.y), first, it.rows * sizeof(double));
    }
    assert_ok(ups_device_set_threads(device, 0));
}

TEST(sparse_replays_in_a_graph)
{
    skip_unless(on_gpu());
    enum { LENGTH = 3000 };
    const ups_sparse_desc desc =
        CSR(UPS_I32, 2, 1, LENGTH, LIST(int32_t, 0, 1, LENGTH), filled(&(int32_t){0}, 4, LENGTH),
            filled(&(int32_t){1}, 4, LENGTH));
    const ups_plan matrix = sparse_matrix(desc);
    const void *twos = filled(&(int32_t){2}, 4, LENGTH);
    const ups_sparse_args args = {ARRAY(int32_t, 1, 1), ARRAY(int32_t, 5), new_stream(),
                                  ARRAY(int32_t, 3), LIST(int32_t, 1)};
    ups_plan refused;
    size_t nodes;
    begin_capture(args.stream);
    assert_refused(ups_plan_sparse(
                       &refused, device,
                       &(ups_sparse_desc){UPS_I32, .offsets = desc.offsets, .stream = args.stream}),
                   UPS_ERROR_CAPTURE, "waits");
    assert_ok(ups_sparse_set_values(matrix, twos, args.stream));
    assert_ok(ups_sparse_multiply_with(matrix, &args));
    void *graph = end_capture(args.stream, &nodes);
    assert_int_equal(nodes, 3);
    replay(graph, args.stream);
    assert_ok(ups_upload(device, (void *)args.alpha, &(int32_t){1}, 4, args.stream));
    replay(graph, args.stream);
    assert_ok(ups_plan_check(matrix, args.stream));
    assert_holds(args.y, int32_t, 41, 1 + 40 * (LENGTH - 1));
    destroy_graph(graph);
}

TEST(sparse_refuses_bad_matrices)
{
    const int32_t *offsets = LIST(int32_t, 0, 1, 2);
    const int32_t *indices = LIST(int32_t, 0, 1);
    const float *values = LIST(float, 1, 2);
    const struct {
        ups_sparse_desc desc;
        const char *words;
    } cases[] = {
        {CSR(UPS_F32, 2, 2, 1, ARRAY(int32_t, 0, 2, 1), indices, values), "offsets[1] is 2"},
        {CSR(UPS_F32, 3, 2, 2, LIST(int32_t, 0, 2, 1, 2), indices, values), "offsets[2] is 1"},
        {CSR(UPS_F32, 2, 2, 2, LIST(int32_t, 1, 1, 2), indices, values), "offsets[0] is 1"},
        {CSR(UPS_F32, 2, 2, 2, LIST(int32_t, 0, -1, 2), indices, values), "offsets[1] is -1"},
        {CSR(UPS_F32, 2, 2, 2, LIST(int32_t, 0, 1, 1), indices, values), "offsets[2] is 1"},
        {CSR(UPS_F32, 2, 2, 2, offsets, ARRAY(int32_t, 0, 2), values), "indices[1] is 2"},
        {CSR(UPS_F32, 2, 2, 2, offsets, LIST(int32_t, -1, 0), values), "indices[0] is -1"},
        {CSR(UPS_F32, 2, 0, 2, offsets, indices, values), "outside the 0 columns"},
        {CSR(UPS_F32, 2, 2, 2, NULL, indices, values), "`offsets` is NULL"},
        {CSR(UPS_F32, 2, 2, 2, offsets, NULL, values), "`indices` is NULL"},
        {CSR(UPS_F32, 2, 2, 2, offsets, indices, NULL), "`values` is NULL"},
        {CSR(UPS_F32, 2, (size_t)1 << 31, 2, offsets, indices, values), "limit"},
        {CSR(UPS_F32, 2, 2, (size_t)1 << 31, offsets, indices, values), "too many"},
        {{UPS_F32, .index_type = UPS_I16}, "index_type"},
        {{UPS_F64, .accumulator = UPS_F32}, "accumulator"},
        {{UPS_F16}, "`type`"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ups_plan matrix;
        assert_refused(ups_plan_sparse(&matrix, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);
        assert_int_equal(matrix, 0);
    }
}

TEST(sparse_refuses_bad_products)
{
    const ups_plan matrix = sparse_matrix(
        CSR(UPS_F32, 2, 2, 2, LIST(int32_t, 0, 1, 2), LIST(int32_t, 0, 1), LIST(float, 1, 2)));
    char *memory = on_device(NULL, 32);
    const struct {
        ups_sparse_args args;
        const char *words;
    } cases[] = {
        {{memory, memory}, "overlaps `x`"},
        {{memory, memory + 16, .beta = memory + 4}, "overlaps `beta`"},
        {{memory, memory + 18}, "aligned"},
        {{NULL, memory}, "`y` is NULL"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_sparse_multiply_with(matrix, &cases[i].args), UPS_ERROR_ARGUMENT,
                       cases[i].words);
    assert_refused(ups_sparse_set_values(matrix, NULL, NULL), UPS_ERROR_ARGUMENT, "NULL");
    assert_refused(
        ups_sparse_multiply(scan_plan((ups_scan_desc){UPS_U32}), memory, memory + 16, NULL),
        UPS_ERROR_HANDLE, "sparse");
    assert_untouched(memory);
}
