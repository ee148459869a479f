#include "reference.h"

#include <math.h>

static const size_t counts[] = {0, 1, 2, 33, 1000, 9217, 70001};

static void check_scan_at_all_counts(ups_scan_desc desc)
{
    const ups_plan plan = scan_plan(desc);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        check_scan(plan, desc, counts[i], i % 3 == 2 ? random_below(16) : 0, random_below(2));
    release_all();
}

static void check_scan_of_every_type(ups_op op)
{
    FOR_EACH_TYPE(type)
    {
        const unsigned variant = type + op;
        if (applies(op, type))
            check_scan_at_all_counts(
                (ups_scan_desc){type, .op = op, .exclusive = variant & 1, .reverse = variant & 2});
    }
}

TEST(scan_sums_and_products)
{
    check_scan_of_every_type(UPS_SUM);
    check_scan_of_every_type(UPS_PRODUCT);
}

TEST(scan_minima_and_maxima)
{
    check_scan_of_every_type(UPS_MIN);
    check_scan_of_every_type(UPS_MAX);
}

TEST(scan_bitwise)
{
    for (ups_op op = UPS_AND; op <= UPS_XOR; op++)
        check_scan_of_every_type(op);
}

TEST(scan_into_other_types)
{
    static const ups_type pairs[][2] = {
        {UPS_I8, UPS_I64},  {UPS_U8, UPS_U64},   {UPS_I16, UPS_U64},  {UPS_U16, UPS_I64},
        {UPS_I32, UPS_I64}, {UPS_U32, UPS_U64},  {UPS_U8, UPS_U32},   {UPS_I64, UPS_I16},
        {UPS_I32, UPS_U32}, {UPS_I32, UPS_F32},  {UPS_U64, UPS_F64},  {UPS_F32, UPS_F64},
        {UPS_F16, UPS_F32}, {UPS_F64, UPS_BF16}, {UPS_BF16, UPS_F16}, {UPS_F64, UPS_F32},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        check_scan_at_all_counts(
            (ups_scan_desc){pairs[i][0], pairs[i][1], .exclusive = i & 1, .reverse = i & 2});
}

TEST(scan_of_random_descriptions)
{
    for (int round = 0; round < 24; round++) {
        ups_scan_desc desc = {.type = UPS_I8 + random_below(12), .op = random_below(UPS_CUSTOM)};
        desc.out_type = is_float(desc.type) ? UPS_F16 + random_below(4) : UPS_I8 + random_below(8);
        desc.components = (int[]){2, 3, 4, 5, 7, 9, 16, 1}[round % 8];
        desc.exclusive = random_below(2);
        desc.reverse = random_below(2);
        if (!applies(desc.op, desc.type))
            desc.op = UPS_SUM;
        const ups_plan plan = scan_plan(desc);
        for (int i = 0; i < 4; i++)
            check_scan(plan, desc, random_below((size_t)30 << 3 * i), random_below(3), i & 1);
        release_all();
    }
}

TEST(scan_of_short_float_vectors_goes_every_way)
{
    for (int variant = 0; variant < 4; variant++) {
        const ups_scan_desc desc = {UPS_F32, .components = (int[]){3, 2, 4, 3}[variant],
                                    .exclusive = variant & 1, .reverse = variant & 2};
        const ups_plan plan = scan_plan(desc);
        for (size_t i = 0; i < 2 * COUNT_OF(counts); i++)
            check_scan(plan, desc, counts[i / 2], random_below(3), i & 1);
        release_all();
    }
}

TEST(scan_over_many_tiles_and_threads)
{
    assert_ok(ups_device_set_threads(device, 3));
    for (int variant = 0; variant < 4; variant++) {
        const ups_scan_desc desc = {variant < 2 ? UPS_U64 : UPS_F32, .exclusive = variant % 3 == 0,
                                    .reverse = variant & 1};
        check_scan(scan_plan(desc), desc, 5000011, variant == 1, variant < 3);
        release_all();
    }
}

TEST(scan_handles_every_ragged_end)
{
    enum { MOST = (1 << 22) + 1 };
    const ups_plan plan = scan_plan((ups_scan_desc){.type = UPS_I32});
    const void *ones = filled(&(int32_t){1}, sizeof(int32_t), MOST);
    for (int k = 0; k <= 22; k++) {
        for (int32_t count = (1 << k) - 1; count <= (1 << k) + 1; count++) {
            void *out = on_device(NULL, (size_t)count * sizeof(int32_t));
            assert_ok(ups_scan(plan, out, ones, (size_t)count, NULL));
            const int32_t *sums = fetch(out);
            for (int32_t i = 0; i < count; i++)
                if (sums[i] != i + 1)
                    fail_msg("of %d items, out[%d] is %d", count, i, sums[i]);
        }
    }
}

TEST(scan_of_nothing_takes_null_and_gives_the_start)
{
    const ups_plan plan = scan_plan((ups_scan_desc){.type = UPS_I32});
    int32_t total = -1;
    assert_ok(ups_scan(plan, NULL, NULL, 0, NULL));
    assert_ok(ups_scan_with(plan, &(ups_scan_args){.total = &total}));
    assert_int_equal(total, 0);
    assert_ok(ups_scan_with(plan, &(ups_scan_args){.total = &total, .initial = ARRAY(int32_t, 7)}));
    assert_int_equal(total, 7);
}

TEST(scan_applies_the_initial_value_once)
{
    enum { COUNT = 100000 };
    int32_t total = 0;
    const ups_scan_args args = {.out = on_device(NULL, COUNT * sizeof(int32_t)),
                                .in = filled(&(int32_t){1}, sizeof(int32_t), COUNT),
                                .count = COUNT,
                                .initial = &(int32_t){10},
                                .total = &total};
    assert_ok(ups_scan_with(scan_plan((ups_scan_desc){UPS_I32, .exclusive = true}), &args));
    assert_int_equal(total, 10 + COUNT);
    const int32_t *out = fetch(args.out);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(out[i], 10 + i);
}

TEST(scan_chains_through_one_running_total)
{
    enum { COUNT = 300000 };
    const ups_plan plan = scan_plan((ups_scan_desc){.type = UPS_U32});
    void *running = ARRAY(uint32_t, 0);
    const ups_scan_args args = {.out = on_device(NULL, COUNT * sizeof(uint32_t)),
                                .in = filled(&(uint32_t){1}, sizeof(uint32_t), COUNT),
                                .count = COUNT,
                                .initial = running,
                                .total = running};
    for (int i = 0; i < 5; i++)
        assert_ok(ups_scan_with(plan, &args));
    assert_holds(running, uint32_t, 5 * COUNT);
    assert_int_equal(*(uint32_t *)fetch(args.out), 4 * COUNT + 1);
}

TEST(scan_is_the_same_at_every_shift)
{
    enum { COUNT = 20011 };
    static const ups_type types[] = {UPS_U8, UPS_F32, UPS_F64};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        const size_t size = ups_type_size(types[t]);
        const ups_plan plan = scan_plan((ups_scan_desc){.type = types[t]});
        const void *in = random_values(types[t], UPS_SUM, COUNT);
        const void *unshifted = NULL;
        for (size_t shift = 0; shift < 16; shift++) {
            void *out = on_device_at(shift * 7 % 16 * size, NULL, COUNT * size);
            assert_ok(
                ups_scan(plan, out, on_device_at(shift * size, in, COUNT * size), COUNT, NULL));
            unshifted = shift == 0 ? fetch(out) : unshifted;
            assert_memory_equal(fetch(out), unshifted, COUNT * size);
        }
    }
}

TEST(scan_runs_in_place_but_refuses_partial_overlap)
{
    const ups_plan plan = scan_plan((ups_scan_desc){.type = UPS_I32});
    const ups_plan widening = scan_plan((ups_scan_desc){.type = UPS_I16, .out_type = UPS_I32});
    int32_t *array = ARRAY(int32_t, 1, 2, 3, 4);
    assert_refused(ups_scan(plan, array + 1, array, 3, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_scan(widening, array, array, 3, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_scan_with(plan, &(ups_scan_args){array, array, 3, .total = array + 2}),
                   UPS_ERROR_ARGUMENT, "`total` overlaps");
    assert_holds(array, int32_t, 1, 2, 3, 4);
    assert_ok(ups_scan_with(plan, &(ups_scan_args){array, array, 3, .total = array + 3}));
    assert_holds(array, int32_t, 1, 3, 6, 6);
}

TEST(scan_takes_its_count_from_memory)
{
    enum { BOUND = 200000 };
    const void *ones = filled(&(uint32_t){1}, sizeof(uint32_t), BOUND);
    for (int reverse = 0; reverse < 2; reverse++) {
        const ups_plan plan = scan_plan((ups_scan_desc){UPS_U32, .reverse = reverse});
        for (uint64_t count = 0; count <= BOUND; count = count * 37 + 100) {
            uint32_t total = 9;
            const ups_scan_args args = {on_device(NULL, BOUND * sizeof(uint32_t)), ones, BOUND,
                                        .total = &total,
                                        .count_at = count == 100 ? &count : ARRAY(uint64_t, count)};
            assert_ok(ups_scan_with(plan, &args));
            assert_int_equal(total, count);
            const uint32_t *out = fetch(args.out);
            for (uint32_t i = 0; i < count; i++)
                assert_int_equal(out[i], reverse ? count - i : i + 1);
            assert_int_equal(out[count], out[BOUND - 1]);
        }
    }
}

TEST(scan_keeps_nans_and_signed_zeros)
{
    void *out = on_device(NULL, 4 * sizeof(float));
    const void *in = ARRAY(float, 0.0F, -0.0F, NAN, 1);
    assert_ok(ups_scan(scan_plan((ups_scan_desc){UPS_F32, .op = UPS_MIN}), out, in, 4, NULL));
    const float *lowest = fetch(out);
    assert_memory_equal(lowest, ((float[]){0.0F, -0.0F}), 2 * sizeof(float));
    assert_true(isnan(lowest[2]) && isnan(lowest[3]));

    in = ARRAY(float, -0.0F, -0.0F, 0.0F, 1);
    assert_ok(ups_scan(scan_plan((ups_scan_desc){.type = UPS_F32}), out, in, 4, NULL));
    assert_holds(out, float, -0.0F, -0.0F, 0.0F, 1);
}
