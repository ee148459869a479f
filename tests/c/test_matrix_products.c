/* A matrix times a vector. */
#include "matrices.h"

#include <math.h>

static void check_product(ups_plan matrix, ups_matrix_desc desc, ups_matrix_args args)
{
    const ups_type type = args.vector_type;
    const size_t size = ups_type_size(type);
    const size_t outputs = args.transpose ? desc.columns : desc.rows;
    const size_t depth = args.transpose ? desc.rows : desc.columns;
    const void *x = random_numbers(type, depth);
    const void *y = random_numbers(type, outputs);
    const char *factors = random_numbers(type, 2);
    const bool scales = random_below(2);
    if (scales) {
        args.alpha = random_below(2) ? factors : on_device(factors, size);
        args.beta = random_below(2) ? factors + size : on_device(factors + size, size);
    }
    args.x = often_shifted(size, x, depth * size);
    args.y = often_shifted(size, y, outputs * size);
    assert_ok(ups_matrix_multiply_with(matrix, &args));

    const void *got = fetch(args.y);
    const long double alpha = scales ? read_number(type, factors, 0).real : 1;
    const long double beta = scales ? read_number(type, factors, 1).real : 0;
    for (size_t i = 0; i < outputs; i++) {
        number wanted = real_number(beta * read_number(type, y, i).real);
        long double all = fabsl(wanted.real);
        for (size_t k = 0; k < depth; k++) {
            const size_t at = args.transpose ? k * outputs + i : i * depth + k;
            const long double term =
                alpha * read_number(desc.type, desc.items, at).real * read_number(type, x, k).real;
            wanted.real += term;
            all += fabsl(term);
        }
        wanted.slack = 32 * all * (desc.accumulator == UPS_F32 ? 0x1p-24 : 0x1p-53);
        expect(matrix, outputs, "y", got, i, type, wanted);
    }
}

static void check_both_ways(ups_matrix_desc desc)
{
    const ups_plan matrix = matrix_plan(desc);
    for (int transpose = 0; transpose < 2; transpose++)
        check_product(
            matrix, desc,
            (ups_matrix_args){.transpose = transpose, .vector_type = UPS_F32 + random_below(2)});
    release_all();
}

TEST(matrix_products_of_every_type)
{
    for (size_t round = 0; round < 48; round++) {
        ups_matrix_desc desc =
            random_matrix(matrix_types[round % 8], random_below(2 << random_below(8)),
                          random_below(4 << random_below(8)));
        desc.accumulator = round % 4 == 0 && round / 8 % 2 ? UPS_F32 : UPS_DEFAULT;
        check_both_ways(desc);
    }
}

TEST(matrix_products_of_square_tall_and_wide_shapes)
{
    static const size_t shapes[][2] = {{512, 512},  {1, 140001}, {70001, 1}, {16, 20000},
                                       {20000, 16}, {1100, 259}, {67, 4101}, {66001, 3}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        check_both_ways(random_matrix(UPS_F32, shapes[i][0], shapes[i][1]));
        check_both_ways(random_matrix(i % 2 ? UPS_F64 : UPS_U8, shapes[i][0], shapes[i][1]));
    }
}

TEST(matrix_products_beyond_the_caches)
{
    check_both_ways(random_matrix(UPS_F64, 1451, 1453));
}

TEST(matrix_products_of_narrow_rows)
{
    static const ups_type types[] = {UPS_F32, UPS_F64, UPS_I16};
    for (size_t round = 0; round < 54; round++) {
        ups_matrix_desc desc =
            random_matrix(types[round / 9 % 3], 256 + random_below(3000), 1 + round % 9);
        desc.accumulator = round < 27 ? UPS_DEFAULT : UPS_F32;
        check_both_ways(desc);
    }
}

TEST(matrix_product_leaves_out_terms_with_a_factor_of_zero)
{
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_F32, 1, 1, &(float){2}});
    void *y = ARRAY(float, NAN);
    assert_ok(ups_matrix_multiply(matrix, y, ARRAY(float, 3), NULL));
    assert_holds(y, float, 6);
    assert_ok(ups_matrix_multiply_with(
        matrix, &(ups_matrix_args){y, ARRAY(float, NAN), NULL, &(float){0}, &(float){2}}));
    assert_holds(y, float, 12);
}

TEST(matrix_product_keeps_a_nan_to_its_own_row_and_column)
{
    const ups_plan matrix =
        matrix_plan((ups_matrix_desc){UPS_F32, 2, 3, (float[]){1, 2, 3, NAN, 5, 6}});
    ups_matrix_args args = {on_device(NULL, 12), ARRAY(float, 1, 1, 1, NAN)};
    assert_ok(ups_matrix_multiply_with(matrix, &args));
    const float *got = fetch(args.y);
    assert_true(got[0] == 6 && isnan(got[1]));
    args.transpose = true;
    assert_ok(ups_matrix_multiply_with(matrix, &args));
    got = fetch(args.y);
    assert_true(isnan(got[0]) && got[1] == 7 && got[2] == 9);
}

TEST(matrix_product_of_f32_sums_in_f64)
{
    const ups_plan matrix =
        matrix_plan((ups_matrix_desc){UPS_F32, 1, 3, (float[]){4097, 1, -4096}});
    void *y = on_device(NULL, sizeof(float));
    assert_ok(ups_matrix_multiply(matrix, y, ARRAY(float, 4097, 0.25F, 4098), NULL));
    assert_holds(y, float, 1.25F);
}

TEST(matrix_product_repeats_with_any_thread_count)
{
    static const size_t shapes[][2] = {{1030, 601}, {9, 50001}, {40001, 9}, {50001, 3}, {70, 4500}};
    const void *x = on_device(random_numbers(UPS_F64, 50001), 8 * 50001);
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const ups_plan matrix =
            matrix_plan(random_matrix(UPS_F64, shapes[i / 2][0], shapes[i / 2][1]));
        const size_t bytes = 8 * shapes[i / 2][i % 2];
        const void *first = NULL;
        for (int threads = 1; threads <= 16; threads = 3 * threads + 1) {
            const ups_matrix_args args = {on_device(NULL, bytes), x, .transpose = i % 2};
            assert_ok(ups_device_set_threads(device, threads));
            assert_ok(ups_matrix_multiply_with(matrix, &args));
            first = first ? first : fetch(args.y);
            assert_memory_equal(fetch(args.y), first, bytes);
        }
    }
    assert_ok(ups_device_set_threads(device, 0));
}

TEST(matrix_refuses_bad_products)
{
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_F32, 2, 4});
    char *memory = on_device(NULL, 64);
    const struct {
        ups_matrix_args args;
        const char *words;
    } cases[] = {
        {{memory, memory + 4}, "overlaps `x`"},
        {{memory, memory + 8, .transpose = true}, "overlaps `x`"},
        {{memory, memory + 8, .beta = memory}, "overlaps `beta`"},
        {{memory, memory + 34}, "aligned"},
        {{NULL, memory}, "`y` is NULL"},
        {{memory, memory + 32, .vector_type = UPS_I32}, "vector_type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_matrix_multiply_with(matrix, &cases[i].args), UPS_ERROR_ARGUMENT,
                       cases[i].words);
    assert_untouched(memory);
}
