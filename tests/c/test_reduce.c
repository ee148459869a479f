#include "reference.h"

#include <math.h>

static const size_t counts[] = {0, 1, 2, 19, 1000, 8195, 100003};

static void check_reduce_at_all_counts(ups_reduce_desc desc)
{
    const ups_plan plan = reduce_plan(desc);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        check_reduce(plan, desc, counts[i], random_below(2) * random_below(16));
    release_all();
}

static void check_reduce_of_every_type(ups_op first, ups_op last)
{
    for (ups_op op = first; op <= last; op++) {
        FOR_EACH_TYPE(type)
        {
            if (applies(op, type))
                check_reduce_at_all_counts((ups_reduce_desc){type, .op = op});
        }
    }
}

TEST(reduce_sums_and_products)
{
    check_reduce_of_every_type(UPS_SUM, UPS_PRODUCT);
}

TEST(reduce_minima_and_maxima)
{
    check_reduce_of_every_type(UPS_MIN, UPS_MAX);
}

TEST(reduce_bitwise)
{
    check_reduce_of_every_type(UPS_AND, UPS_XOR);
}

TEST(reduce_minmax_and_mean)
{
    check_reduce_of_every_type(UPS_MINMAX, UPS_MEAN);
}

TEST(reduce_argmin_and_argmax)
{
    check_reduce_of_every_type(UPS_ARGMIN, UPS_ARGMAX);
}

TEST(reduce_dot_products)
{
    check_reduce_of_every_type(UPS_DOT, UPS_DOT);
    check_reduce_at_all_counts((ups_reduce_desc){UPS_I8, UPS_I64, .op = UPS_DOT});
    check_reduce_at_all_counts((ups_reduce_desc){UPS_F16, UPS_F32, .op = UPS_DOT});
}

TEST(reduce_into_wider_types)
{
    FOR_EACH_TYPE(type)
    {
        check_reduce_at_all_counts((ups_reduce_desc){type, is_float(type) ? UPS_F64 : UPS_I64});
    }
}

TEST(reduce_of_random_descriptions)
{
    for (int round = 0; round < 26; round++) {
        ups_reduce_desc desc = {.type = UPS_I8 + random_below(12), .op = round % (UPS_DOT + 1)};
        desc.components = (int[]){3, 2, 4, 5, 7, 11, 16}[round % 7];
        if (!applies(desc.op, desc.type))
            desc.op = UPS_MINMAX;
        if (desc.op == UPS_ARGMAX)
            desc.out_type = UPS_U32;
        const ups_plan plan = reduce_plan(desc);
        for (int i = 0; i < 4; i++)
            check_reduce(plan, desc, random_below((size_t)60 << 3 * i), random_below(3));
        release_all();
    }
}

TEST(reduce_over_many_blocks_and_threads)
{
    static const ups_reduce_desc descs[] = {{UPS_F32, .op = UPS_MINMAX, .components = 3},
                                            {UPS_F64, .op = UPS_ARGMAX},
                                            {UPS_U64, .op = UPS_DOT}};
    assert_ok(ups_device_set_threads(device, 3));
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        check_reduce(reduce_plan(descs[i]), descs[i], 2500009, i == 1);
        release_all();
    }
}

static number reduced(ups_reduce_desc desc, const void *in, size_t count)
{
    const ups_plan plan = reduce_plan(desc);
    uint64_t result;
    assert_ok(ups_reduce(plan, &result, in, count, NULL));
    return read_number(describe(plan).out_type, &result, 0);
}

static long double reduced_floats(ups_type type, ups_op op, const double *values, size_t count)
{
    void *in = on_host(count * ups_type_size(type));
    for (size_t i = 0; i < count; i++)
        write_number(type, in, i, real_number(values[i]));
    return reduced((ups_reduce_desc){type, .op = op}, on_device(in, count * ups_type_size(type)),
                   count)
        .real;
}

#define REDUCED(type, op, ...)                                                                     \
    reduced_floats(type, op, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

TEST(reduce_of_nothing_takes_null)
{
    assert_true(reduced((ups_reduce_desc){.type = UPS_I32}, NULL, 0).real == 0);
    assert_false(signbit(reduced((ups_reduce_desc){.type = UPS_F32}, NULL, 0).real));
    assert_true(isnan(reduced((ups_reduce_desc){UPS_F32, .op = UPS_MEAN}, NULL, 0).real));
    assert_true(reduced((ups_reduce_desc){UPS_F32, .op = UPS_ARGMIN}, NULL, 0).real == -1);
}

TEST(reduce_uses_the_true_identities)
{
    for (ups_type type = UPS_F16; type <= UPS_F64; type++) {
        assert_true(REDUCED(type, UPS_MIN, INFINITY, INFINITY) == INFINITY);
        assert_true(REDUCED(type, UPS_ARGMIN, INFINITY, INFINITY) == 0);
        assert_true(REDUCED(type, UPS_MAX, -INFINITY) == -INFINITY);
        assert_true(REDUCED(type, UPS_MAX, -2, -1) == -1);
    }
}

TEST(reduce_never_loses_a_nan)
{
    enum { COUNT = 70001 };
    static const size_t places[] = {0, 1, 4097, COUNT - 1};
    double *values = random_values(UPS_F64, UPS_SUM, COUNT);
    for (size_t i = COUNT_OF(places); i-- > 0;) {
        values[places[i]] = i % 2 ? NAN : -NAN;
        for (ups_type type = UPS_F16; type <= UPS_F64; type++) {
            assert_true(isnan(reduced_floats(type, UPS_MIN, values, COUNT)));
            assert_true(isnan(reduced_floats(type, UPS_MAX, values, COUNT)));
            assert_true(reduced_floats(type, UPS_ARGMIN, values, COUNT) == places[i]);
            assert_true(reduced_floats(type, UPS_ARGMAX, values, COUNT) == places[i]);
        }
    }
}

TEST(reduce_orders_signed_zeros_but_argmin_does_not)
{
    for (ups_type type = UPS_F16; type <= UPS_F64; type++) {
        assert_true(signbit(REDUCED(type, UPS_MIN, 0.0, -0.0)));
        assert_true(signbit(REDUCED(type, UPS_MIN, -0.0, 0.0)));
        assert_false(signbit(REDUCED(type, UPS_MAX, 0.0, -0.0)));
        assert_false(signbit(REDUCED(type, UPS_MAX, -0.0, 0.0)));
        assert_true(REDUCED(type, UPS_ARGMIN, 1, 0.0, -0.0) == 1);
        assert_true(REDUCED(type, UPS_ARGMAX, -1, -0.0, 0.0) == 1);
    }
}

TEST(reduce_wraps_only_in_the_type_asked_for)
{
    const void *bytes = ARRAY(uint8_t, 200, 100);
    assert_true(reduced((ups_reduce_desc){UPS_U8, UPS_U64}, bytes, 2).real == 300);
    assert_true(reduced((ups_reduce_desc){.type = UPS_U8}, bytes, 2).real == 44);
    assert_true(reduced((ups_reduce_desc){UPS_U8, UPS_U64, UPS_U8}, bytes, 2).real == 44);
    const void *words = ARRAY(int32_t, INT32_MAX, 1);
    assert_true(reduced((ups_reduce_desc){.type = UPS_I32}, words, 2).real == INT32_MIN);
}

TEST(reduce_means_integers_without_overflow)
{
    const void *huge = ARRAY(int64_t, INT64_MAX, INT64_MAX);
    assert_true(reduced((ups_reduce_desc){UPS_I64, .op = UPS_MEAN}, huge, 2).real == 0x1p63L);
    const void *negative = ARRAY(int32_t, -7, -2);
    const ups_reduce_desc exact = {UPS_I32, .accumulator = UPS_I64, .op = UPS_MEAN};
    assert_true(reduced(exact, negative, 2).real == -4.5L);
}

TEST(reduce_gives_the_winning_value_with_its_index)
{
    const ups_plan plan =
        reduce_plan((ups_reduce_desc){UPS_F32, .op = UPS_ARGMIN, .components = 2});
    int64_t indices[2];
    float values[2];
    ups_reduce_args args = {indices, ARRAY(float, 5, 0.0F, 2, -0.0F, 2, 1), 3, .value = values};
    assert_ok(ups_reduce_with(plan, &args));
    assert_memory_equal(indices, ((int64_t[]){1, 0}), sizeof indices);
    assert_memory_equal(values, ((float[]){2, 0.0F}), sizeof values);

    args.count = 0;
    args.value = on_device(NULL, sizeof values);
    assert_ok(ups_reduce_with(plan, &args));
    assert_holds(args.value, float, INFINITY, INFINITY);
}

TEST(reduce_starts_from_an_initial_value_and_a_count_in_memory)
{
    enum { BOUND = 300000 };
    const ups_plan plan = reduce_plan((ups_reduce_desc){UPS_U16, UPS_U32});
    void *running = ARRAY(uint32_t, 5);
    ups_reduce_args args = {running, filled(&(uint16_t){1}, 2, BOUND), BOUND, .initial = running};
    uint32_t wanted = 5;
    for (uint64_t count = 0; count <= BOUND; count = count * 29 + 10) {
        args.count_at = ARRAY(uint64_t, count);
        assert_ok(ups_reduce_with(plan, &args));
        wanted += (uint32_t)count;
        assert_holds(running, uint32_t, wanted);
    }
}
