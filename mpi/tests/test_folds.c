/* Scans, reductions and histograms. Sums of small whole numbers are exact, so all bits must agree.
 */
#include "ranks.h"

#include <math.h>

static const size_t totals[] = {0, 1, 3, 1001};

typedef struct trial {
    const void *whole;
    size_t total, in_size, out_size;
    const void *initial, *params;
} trial;

static void check_scan(ups_plan plain, ups_plan across, trial it, split how)
{
    const slice mine = slice_of(how, it.total);
    ups_scan_args wanted = {.out = on_device(NULL, it.total * it.out_size),
                            .in = on_device(it.whole, it.total * it.in_size),
                            .count = it.total,
                            .initial = it.initial,
                            .total = on_device(NULL, it.out_size),
                            .params = it.params};
    ups_scan_args got = wanted;
    got.in = slice_on_device(mine, it.whole, it.in_size);
    got.out = it.in_size == it.out_size && how == UNEVEN
                  ? (void *)got.in
                  : on_device(NULL, mine.count * it.out_size);
    got.count = mine.count;
    got.total = on_device(NULL, it.out_size);
    assert_ok(ups_scan_with(plain, &wanted));
    assert_ok(ups_mpi_scan_with(across, &got, WORLD));
    assert_part(got.out, wanted.out, mine.first * it.out_size, mine.count * it.out_size);
    assert_part(got.total, wanted.total, 0, it.out_size);
}

static void check_reduce(ups_plan plain, ups_plan across, ups_op op, trial it, split how)
{
    const slice mine = slice_of(how, it.total);
    const size_t value_size = op == UPS_ARGMIN || op == UPS_ARGMAX ? it.in_size : 0;
    ups_reduce_args wanted = {.result = on_device(NULL, it.out_size),
                              .in = on_device(it.whole, it.total * it.in_size),
                              .count = it.total,
                              .value = value_size ? on_device(NULL, value_size) : NULL,
                              .initial = it.initial,
                              .params = it.params};
    ups_reduce_args got = wanted;
    got.in = slice_on_device(mine, it.whole, it.in_size);
    got.count = mine.count;
    got.result = on_host(it.out_size);
    got.value = value_size ? on_device(NULL, value_size) : NULL;
    wanted.other = op == UPS_DOT ? wanted.in : NULL;
    got.other = op == UPS_DOT ? got.in : NULL;
    assert_ok(ups_reduce_with(plain, &wanted));
    assert_ok(ups_mpi_reduce_with(across, &got, WORLD));
    assert_memory_equal(got.result, fetch(wanted.result), it.out_size);
    if (value_size)
        assert_part(got.value, wanted.value, 0, value_size);
}

TEST(scans_equal_the_plain_ones)
{
    const ups_scan_desc descs[] = {
        {UPS_U8, UPS_U64, .exclusive = true},
        {UPS_F32, UPS_F32, .components = 3, .exclusive = true, .reverse = true},
        {UPS_I8, UPS_I8, UPS_I32, .reverse = true},
        {UPS_I32, UPS_F16},
        {UPS_F64, UPS_F64, .op = UPS_MAX},
        {UPS_U32, UPS_U32, .op = UPS_XOR},
    };
    for (const ups_scan_desc *desc = descs; desc < descs + FEWER(2, COUNT_OF(descs)); desc++) {
        const ups_plan plain = PLAIN(scan, desc);
        const ups_plan across = ACROSS(scan, desc);
        const size_t width = desc->components ? (size_t)desc->components : 1;
        for (size_t i = on_gpu(); i < COUNT_OF(totals) * SPLITS; i += FEWER(4, 1)) {
            const size_t total = totals[i / SPLITS];
            const void *initial = small_numbers(desc->out_type, width, 1, 9);
            const size_t out_size = width * ups_type_size(desc->out_type);
            const void *initials[] = {NULL, initial, on_device(initial, out_size)};
            check_scan(plain, across,
                       (trial){small_numbers(desc->type, total * width, -20, 100), total,
                               width * ups_type_size(desc->type), out_size, initials[i % 3]},
                       (split)(i % SPLITS));
        }
        release_all();
    }
}

TEST(reductions_equal_the_plain_ones)
{
    const ups_reduce_desc descs[] = {
        {UPS_F32, UPS_F32},
        {UPS_F64, UPS_I32, .op = UPS_ARGMIN, .components = 2},
        {UPS_I16, UPS_I64, .op = UPS_DOT},
        {UPS_F32, UPS_F32, .op = UPS_MINMAX, .components = 3},
        {UPS_I32, UPS_F32, .op = UPS_MEAN, .components = 2},
        {UPS_U8, UPS_I64, .op = UPS_ARGMAX},
    };
    for (const ups_reduce_desc *desc = descs; desc < descs + FEWER(2, COUNT_OF(descs)); desc++) {
        const ups_plan plain = PLAIN(reduce, desc);
        const ups_plan across = ACROSS(reduce, desc);
        const size_t width = desc->components ? (size_t)desc->components : 1;
        const size_t results = desc->op == UPS_MINMAX ? 2 * width : width;
        for (size_t i = on_gpu(); i < COUNT_OF(totals) * SPLITS; i += FEWER(4, 1)) {
            const size_t total = totals[i / SPLITS];
            const bool starts = (desc->op == UPS_SUM || desc->op == UPS_DOT) && i % 3 == 0;
            check_reduce(plain, across, desc->op,
                         (trial){small_numbers(desc->type, total * width, -99, 400), total,
                                 width * ups_type_size(desc->type),
                                 results * ups_type_size(desc->out_type),
                                 starts ? small_numbers(desc->out_type, 1, 1, 9) : NULL},
                         (split)(i % SPLITS));
        }
        release_all();
    }
}

typedef struct affine {
    uint32_t a, b;
} affine;

/* The operator does not commute, and has no identity. The transform sees the whole array's index.
 */
TEST(a_users_operator_keeps_its_order_and_its_indices)
{
    const ups_code code = {
        .source = "typedef struct { uint32_t a, b; } affine;\n"
                  "static affine map(uint32_t a, uint32_t b) { affine m = {a, b}; return m; }",
        .combine = "map(a.a * b.a, a.b * b.a + b.b)",
        .transform = "map(2 * x + 1, i * *params)",
        .out_type = UPS_STRUCT_OF(affine),
        .params = UPS_STRUCT_OF(uint32_t)};
    const ups_scan_desc scan = {UPS_U32, UPS_STRUCT, .reverse = true, .code = &code};
    const ups_reduce_desc reduce = {UPS_U32, UPS_STRUCT, .code = &code};
    const ups_plan plans[] = {PLAIN(scan, &scan), ACROSS(scan, &scan), PLAIN(reduce, &reduce),
                              ACROSS(reduce, &reduce)};
    for (size_t i = SPLITS; i < COUNT_OF(totals) * SPLITS; i += FEWER(4, 1)) {
        const size_t total = totals[i / SPLITS];
        const trial it = {random_bytes(total * 4),
                          total,
                          sizeof(uint32_t),
                          sizeof(affine),
                          i % 3 ? NULL : &(affine){3, 5},
                          ARRAY(uint32_t, 7)};
        check_scan(plans[0], plans[1], it, (split)(i % SPLITS));
        check_reduce(plans[2], plans[3], UPS_CUSTOM, it, (split)(i % SPLITS));
    }
    affine result;
    assert_refused(
        ups_mpi_reduce_with(plans[3],
                            &(ups_reduce_args){.result = &result, .params = &(uint32_t){1}}, WORLD),
        UPS_ERROR_ARGUMENT, "a value to start from");
}

TEST(argmin_counts_through_the_ranks_with_a_transform)
{
    const ups_code code = {.transform = "i == 700 ? -1000 : x"};
    const ups_plan plan =
        ACROSS(reduce, &(ups_reduce_desc){UPS_I32, .op = UPS_ARGMIN, .code = &code});
    const slice mine = slice_of(EVEN, 1001);
    int64_t index;
    assert_ok(ups_mpi_reduce(plan, &index, slice_on_device(mine, on_host(4004), 4), mine.count,
                             NULL, WORLD));
    assert_int_equal(index, 700);
}

/* An f32 carry would lose the ones, which the last item shows. */
TEST(totals_cross_ranks_in_the_accumulator_type)
{
    const float whole[] = {0x1p24F, 1, 1, 1, 1, 1, 1, -0x1p24F};
    const ups_plan plain = PLAIN(scan, &(ups_scan_desc){UPS_F32});
    const ups_plan across = ACROSS(scan, &(ups_scan_desc){UPS_F32});
    check_scan(plain, across, (trial){whole, COUNT_OF(whole), 4, 4}, EVEN);

    const float zeros[] = {-0.0F, -0.0F, -0.0F, NAN, 1, NAN};
    check_scan(plain, across, (trial){zeros, 3, 4, 4}, EVEN);
    const ups_reduce_desc first_nan = {UPS_F32, .op = UPS_ARGMAX};
    check_reduce(PLAIN(reduce, &first_nan), ACROSS(reduce, &first_nan), UPS_ARGMAX,
                 (trial){zeros, 6, 4, 8}, EVEN);
}

TEST(float_sums_are_close_and_the_same_on_every_rank_and_run)
{
    enum { TOTAL = 20011 };
    double *whole = on_host(TOTAL * sizeof *whole);
    long double exact = 0;
    for (size_t i = 0; i < TOTAL; i++)
        exact += whole[i] = ldexp((double)random_below(1 << 30), (int)random_below(40));
    const slice mine = slice_of(UNEVEN, TOTAL);
    const void *in = slice_on_device(mine, whole, sizeof *whole);
    const ups_plan plan = ACROSS(reduce, &(ups_reduce_desc){UPS_F64});
    double sums[2];
    for (int run = 0; run < 2; run++)
        assert_ok(ups_mpi_reduce(plan, &sums[run], in, mine.count, NULL, WORLD));
    MPI_Bcast(&sums[0], 1, MPI_DOUBLE, ranks - 1, WORLD);
    assert_true(sums[0] == sums[1] && fabsl(sums[0] - exact) < 1e-13 * exact);
}

TEST(histograms_equal_the_plain_ones)
{
    const ups_histogram_desc descs[] = {
        {UPS_F32, UPS_U64, 7, -10, 50, .closed = true},
        {UPS_F32, UPS_F32, 61, -10, 50, .weight_type = UPS_F32},
        {UPS_I16, UPS_U32, 3, .edges = (const double[]){-5, 0, 1, INFINITY}},
        {UPS_F32, UPS_I64, 1, -10, 50, .weight_type = UPS_I32},
        {UPS_F32, UPS_F64, 2, -10, 50, .weight_type = UPS_F32},
    };
    for (const ups_histogram_desc *desc = descs; desc < descs + FEWER(2, COUNT_OF(descs)); desc++) {
        const ups_plan plain = PLAIN(histogram, desc);
        const ups_plan across = ACROSS(histogram, desc);
        const size_t size = ups_type_size(desc->type);
        const size_t bytes = desc->bins * ups_type_size(desc->out_type);
        for (size_t i = 0; i < 2 * (size_t)SPLITS; i += FEWER(5, 1)) {
            const size_t total = i < SPLITS ? i : 1001;
            const slice mine = slice_of((split)(i % SPLITS), total);
            const void *whole = small_numbers(desc->type, total, -20, 100);
            ups_histogram_args wanted = {on_device(NULL, bytes), on_device(whole, total * size),
                                         total};
            ups_histogram_args got = {on_device(NULL, bytes), slice_on_device(mine, whole, size),
                                      mine.count};
            if (desc->weight_type) {
                const void *weights = small_numbers(desc->weight_type, total, -9, 30);
                wanted.weights = on_device(weights, total * 4);
                got.weights = slice_on_device(mine, weights, 4);
            }
            assert_ok(ups_histogram_with(plain, &wanted));
            assert_ok(ups_mpi_histogram_with(across, &got, WORLD));
            assert_part(got.out, wanted.out, 0, bytes);
        }
        release_all();
    }
}
