/* Fetching from a matrix, and sampling it. */
#include "matrices.h"

#include <math.h>

/* By stepping, one reflection or turn at a time. -1 is the border. */
static long index_at(long at, long length, ups_edge edge)
{
    while (at < 0 || at >= length) {
        if (edge == UPS_BORDER)
            return -1;
        if (edge == UPS_CLAMP)
            return at < 0 ? 0 : length - 1;
        if (edge == UPS_WRAP)
            at += at < 0 ? length : -length;
        else
            at = at < 0 ? -1 - at : 2 * length - 1 - at;
    }
    return at;
}

static long double item_at(ups_matrix_desc desc, const ups_sample_args *args, long row, long col)
{
    row = index_at(row, (long)desc.rows, args->row_edge);
    col = index_at(col, (long)desc.columns, args->column_edge);
    if (row < 0 || col < 0)
        return args->border;
    return read_number(desc.type, desc.items, (size_t)row * desc.columns + (size_t)col).real;
}

/* The slack is for f64's rounding, or for weights of 8 bits. */
static number sample_at(ups_matrix_desc desc, const ups_sample_args *args, long double row,
                        long double col)
{
    if (args->filter == UPS_NEAREST)
        return real_number(item_at(desc, args, lroundl(row), lroundl(col)));
    const long top = (long)floorl(row);
    const long left = (long)floorl(col);
    long double sum = 0;
    long double least = INFINITY;
    long double most = -INFINITY;
    for (long r = top; r <= top + 1; r++) {
        for (long c = left; c <= left + 1; c++) {
            const long double item = item_at(desc, args, r, c);
            sum += item * (1 - fabsl(row - r)) * (1 - fabsl(col - c));
            least = fminl(least, item);
            most = fmaxl(most, item);
        }
    }
    const long double size = fmaxl(most, -least);
    number wanted = real_number(sum);
    wanted.slack = size * 0x1p-50;
    if (args->filter == UPS_HARDWARE_BILINEAR)
        wanted.slack = (most - least) / 128 + size * 0x1p-20 + !is_float(desc.type);
    return wanted;
}

/* Mostly inside, and often whole. None is halfway, where a mirror turns the tie around. */
static void *random_coordinates(ups_type type, size_t length, size_t count)
{
    void *values = on_host(8 * count + 1);
    bool strays = false;
    for (size_t i = 0; i < count; i++) {
        strays = i % 32 ? strays : random_below(2); /* Some whole vectors stay inside. */
        const long reach = strays && random_below(2) ? 3 * (long)length : 0;
        const long whole = (long)random_below(length + 2 * (size_t)reach) - reach;
        const double part = random_below(4) ? (double)(2 * random_below(32) + 1) / 64 : 0;
        number at = real_number((double)whole + part * (type == UPS_F64 ? 0.9999999 : 1));
        at.bits = (uint64_t)whole;
        write_number(type, values, i, at);
    }
    return values;
}

static void check_lookup(ups_plan matrix, ups_matrix_desc desc, ups_sample_args args)
{
    const ups_type type = args.coordinate_type;
    const ups_type out_type = is_float(type) ? args.out_type : desc.type;
    const size_t size = ups_type_size(type);
    const size_t out_size = ups_type_size(out_type);
    const void *rows = random_coordinates(type, desc.rows, args.count);
    const void *columns = random_coordinates(type, desc.columns, args.count);
    args.rows = often_shifted(size, rows, args.count * size);
    args.columns = often_shifted(size, columns, args.count * size);
    args.out = often_shifted(out_size, NULL, args.count * out_size);
    assert_ok((is_float(type) ? ups_matrix_sample_with : ups_matrix_fetch_with)(matrix, &args));
    const void *got = fetch(args.out);
    args.filter = is_float(type) ? args.filter : UPS_NEAREST;
    for (size_t i = 0; i < args.count; i++) {
        const number wanted = sample_at(desc, &args, read_number(type, rows, i).real,
                                        read_number(type, columns, i).real);
        if (is_float(type))
            expect(matrix, args.count, "out", got, i, out_type, wanted);
        else
            assert_true(read_number(out_type, got, i).real == wanted.real);
    }
}

TEST(matrix_samples_and_fetches_with_every_type_and_edge)
{
    static const size_t counts[] = {0, 1, 127, 300, 1153};
    for (size_t round = 0; round < 32; round++) {
        const ups_matrix_desc desc =
            random_matrix(matrix_types[round % 8], 1 + random_below(round % 3 ? 40 : 2),
                          1 + random_below(round % 5 ? 300 : 2));
        const ups_plan matrix = matrix_plan(desc);
        ups_sample_args args = {
            .row_edge = round / 8 % 4, .column_edge = random_below(4), .border = 7};
        for (args.filter = 0; args.filter <= UPS_HARDWARE_BILINEAR; args.filter++) {
            args.count = counts[random_below(COUNT_OF(counts))];
            args.coordinate_type = UPS_F32 + random_below(2);
            args.out_type = UPS_F32 + random_below(2);
            check_lookup(matrix, desc, args);
        }
        args.filter = 0;
        args.out_type = 0;
        args.coordinate_type = random_below(2) ? UPS_I32 : UPS_I64;
        check_lookup(matrix, desc, args);
        release_all();
    }
}

static void check_all_edges_in_f32(ups_device *own, ups_matrix_desc desc)
{
    ups_plan matrix;
    assert_ok(ups_plan_matrix(&matrix, own, &desc));
    for (int round = 0; round < 32; round++)
        check_lookup(matrix, desc,
                     (ups_sample_args){.count = 601,
                                       .filter = round / 16 ? UPS_NEAREST : UPS_BILINEAR,
                                       .row_edge = round % 4,
                                       .column_edge = round / 4 % 4,
                                       .border = 7,
                                       .coordinate_type = UPS_F32,
                                       .out_type = UPS_F32});
    assert_ok(ups_plan_destroy(matrix));
}

/* The CPU has loops of its own for these, and for a matrix that is larger than its cache. */
TEST(matrix_samples_all_in_f32)
{
    check_all_edges_in_f32(device, random_matrix(UPS_F32, 37, 39));
    check_all_edges_in_f32(device, random_matrix(UPS_F32, 740, 742));
}

TEST(matrix_samples_with_and_without_gathers)
{
    if (on_gpu())
        skip();
    for (int gathers = 0; gathers < 2; gathers++) {
        ups_device *own;
        set_setting("UPSWEEP_CPU_GATHERS", gathers ? "1" : "0");
        assert_ok(ups_device_open(&own, "cpu"));
        check_all_edges_in_f32(own, random_matrix(UPS_F32, 37, 39));
        check_all_edges_in_f32(own, random_matrix(UPS_I32, 37, 39));
        assert_ok(ups_device_close(own));
    }
}

TEST(matrix_is_sampled_beyond_the_texture_limits)
{
    for (int tall = 0; tall < 2; tall++) {
        const ups_matrix_desc desc = random_matrix(UPS_F32, tall ? 65537 : 2, tall ? 2 : 131073);
        check_lookup(matrix_plan(desc), desc,
                     (ups_sample_args){.count = 9001,
                                       .filter = UPS_HARDWARE_BILINEAR,
                                       .row_edge = UPS_WRAP,
                                       .coordinate_type = UPS_F64,
                                       .out_type = UPS_F32});
    }
}

TEST(matrix_reads_tightly_packed_rows_from_a_shifted_base)
{
    const float items[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    const ups_plan matrix =
        matrix_plan((ups_matrix_desc){UPS_F32, 3, 5, on_device_at(4, items, sizeof items)});
    void *out = on_device(NULL, 5 * sizeof(float));
    assert_ok(ups_matrix_fetch(matrix, out, ARRAY(int64_t, 0, 1, 2, INT64_MIN, INT64_MAX),
                               ARRAY(int64_t, 4, 0, 3, 2, INT64_MAX), 5, NULL));
    assert_holds(out, float, 4, 5, 13, 2, 14);
}

TEST(matrix_fetches_the_bits_of_a_signalling_nan)
{
    const uint32_t bits = 0xffa00001;
    const int64_t *at = ARRAY(int64_t, 0);
    void *out = on_device(NULL, sizeof bits);
    assert_ok(ups_matrix_fetch(matrix_plan((ups_matrix_desc){UPS_F32, 1, 1, &bits}), out, at, at, 1,
                               NULL));
    assert_holds(out, uint32_t, bits);
}

TEST(matrix_has_centres_at_whole_numbers_and_exact_weights)
{
    const ups_plan matrix =
        matrix_plan((ups_matrix_desc){UPS_F32, 2, 2, (float[]){0, 1000, 0, 1000}});
    ups_sample_args args = {on_device(NULL, 3 * sizeof(float)), ARRAY(float, 0, 0, 0),
                            ARRAY(float, 0, 0.5F, 0.001F), 3};
    assert_ok(ups_matrix_sample(matrix, args.out, args.rows, args.columns, 3, NULL));
    assert_holds(args.out, float, 0, 500, 1);
    args.filter = UPS_HARDWARE_BILINEAR;
    assert_ok(ups_matrix_sample_with(matrix, &args));
    assert_holds(args.out, float, 0, 500, on_gpu() ? 0 : 1);
    args.filter = UPS_NEAREST;
    assert_ok(ups_matrix_sample_with(matrix, &args));
    assert_holds(args.out, float, 0, 1000, 0);
}

TEST(matrix_samples_odd_coordinates_and_items)
{
    const double items[] = {1, NAN, INFINITY, 4};
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_F64, 2, 2, items});
    const double wanted[4][7] = {[UPS_CLAMP] = {1, INFINITY, NAN, 4, 1, 4, 1},
                                 [UPS_BORDER] = {1, INFINITY, NAN, 9, 9, 9, 1},
                                 [UPS_WRAP] = {1, INFINITY, NAN, NAN, NAN, 4, 1},
                                 [UPS_MIRROR] = {1, INFINITY, NAN, NAN, NAN, 4, 1}};
    ups_sample_args args = {on_device(NULL, sizeof *wanted),
                            ARRAY(double, 0, 0.5, NAN, INFINITY, -1e300, 0x1p49 + 1, -1e-300),
                            ARRAY(double, 0, 0, 0, 1, 0, 1, -0.0), 7, .border = 9};
    for (args.row_edge = 0; args.row_edge <= UPS_MIRROR; args.row_edge++) {
        assert_ok(ups_matrix_sample_with(matrix, &args));
        const double *got = fetch(args.out);
        for (size_t i = 0; i < args.count; i++)
            assert_true(isnan(wanted[args.row_edge][i]) ? isnan(got[i])
                                                        : got[i] == wanted[args.row_edge][i]);
    }
}

TEST(matrix_takes_its_count_of_samples_from_memory)
{
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_U8, 1, 2, (uint8_t[]){10, 20}});
    const float *at = ARRAY(float, 0.25F, 1, 0);
    ups_sample_args args = {ARRAY(float, 7, 7, 7), at, at, 3, .count_at = ARRAY(uint64_t, 4)};
    assert_fault(ups_matrix_sample_with(matrix, &args), matrix, "count");
    assert_holds(args.out, float, 7, 7, 7);
    args.count_at = ARRAY(uint64_t, 2);
    assert_ok(ups_matrix_sample_with(matrix, &args));
    assert_holds(args.out, float, 12.5F, 20, 7);
}

TEST(matrix_refuses_bad_lookups)
{
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_I8, 8, 8});
    char *out = on_device(NULL, 64);
    const char *at = ARRAY(int64_t, 0, 0);
    const struct {
        ups_status (*call)(ups_plan matrix, const ups_sample_args *args);
        ups_sample_args args;
        const char *words;
    } cases[] = {
        {ups_matrix_sample_with, {out, out, at, 1}, "overlaps `rows`"},
        {ups_matrix_sample_with, {view_of(matrix).items, at, at, 1}, "overlaps `the matrix`"},
        {ups_matrix_sample_with, {out, at, NULL, 1}, "`columns` is NULL"},
        {ups_matrix_sample_with, {out + 1, at, at, 1}, "aligned"},
        {ups_matrix_sample_with, {out, at, at, 1, .filter = 3}, "filter"},
        {ups_matrix_sample_with, {out, at, at, 1, .row_edge = 9}, "row_edge"},
        {ups_matrix_sample_with, {out, at, at, 1, .coordinate_type = UPS_I32}, "f32 or f64"},
        {ups_matrix_fetch_with, {out, at, at, 1, .coordinate_type = UPS_F32}, "i32 or i64"},
        {ups_matrix_fetch_with, {out, at, at, 1, .filter = UPS_NEAREST}, "no `filter`"},
        {ups_matrix_fetch_with, {out, at, at, 1, .border = 128}, "cannot hold"},
        {ups_matrix_fetch_with, {out, at, at, 1, .border = NAN}, "cannot hold"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i].call(matrix, &cases[i].args), UPS_ERROR_ARGUMENT, cases[i].words);
    assert_refused(
        ups_matrix_sample(matrix_plan((ups_matrix_desc){UPS_F32, 3}), out, at, at, 1, NULL),
        UPS_ERROR_ARGUMENT, "no items");
    assert_untouched(out);
}
