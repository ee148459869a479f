/* Sorts, against a plain stable one. The tests named sort_small_* have at most 20,000 keys. */
#include "reference.h"
#include "sort_trials.h"

#include <math.h>

static void assert_argsort(bool descending, const float *keys, const uint32_t *wanted, size_t count)
{
    const ups_sort_args args = {on_device(NULL, 4 * count), on_device(keys, 4 * count), count,
                                .values_out = on_device(NULL, 4 * count)};
    assert_ok(sort_and_check(sort_plan((ups_sort_desc){UPS_F32, descending, .index_type = UPS_U32}),
                             args));
    assert_memory_equal(fetch(args.values_out), wanted, 4 * count);
    for (size_t i = 0; i < count; i++)
        assert_memory_equal((float *)fetch(args.out) + i, keys + wanted[i], sizeof *keys);
}

TEST(sort_small_examples_put_nan_last_and_keep_ties_in_order)
{
    void *keys = ARRAY(uint32_t, 30, 10, 40, 10, 20);
    assert_ok(ups_sort(sort_plan(common_sorts[0]), keys, keys, 5, NULL));
    assert_holds(keys, uint32_t, 10, 10, 20, 30, 40);
    assert_ok(ups_sort(sort_plan(common_sorts[0]), NULL, NULL, 0, NULL));

    const float odd[] = {3, -NAN, -INFINITY, NAN, 1, INFINITY};
    assert_argsort(false, odd, (uint32_t[]){2, 4, 0, 5, 1, 3}, 6);
    assert_argsort(true, odd, (uint32_t[]){1, 3, 5, 0, 4, 2}, 6);
    assert_argsort(false, (float[]){0.0F, -0.0F, 0.0F, -1}, (uint32_t[]){3, 0, 1, 2}, 4);
    assert_argsort(true, (float[]){2, 1, 2, 1}, (uint32_t[]){0, 2, 1, 3}, 4);
}

TEST(sort_small_counts)
{
    static const size_t counts[] = {0,   1,   2,   3,   7,   16,   17,   33,   64,   65,
                                    100, 128, 129, 256, 257, 1000, 2049, 4096, 8193, 20000};
    FOR_EACH_COMMON(desc)
    {
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_sort((trial){*desc, counts[i], i % 3 ? UNIFORM : SPECIAL});
    }
}

TEST(sort_small_spreads)
{
    FOR_EACH_COMMON(desc)
    {
        for (spread how = UNIFORM; how < SPREADS; how++) {
            check_sort((trial){*desc, 1 + random_below(300), how});
            check_sort((trial){*desc, 300 + random_below(15000), how});
        }
    }
}

/* Each type goes up bare and down with values, or the reverse. */
static void check_types(size_t fewest, size_t most, size_t rounds)
{
    static const spread spreads[] = {UNIFORM, SPECIAL, NORMAL};
    FOR_EACH_TYPE(type)
    {
        const ups_sort_desc bare = {type, type % 4 < 2};
        ups_sort_desc paired = {type, !bare.descending, type % 2 ? 8 : 0};
        paired.index_type = type % 2 ? UPS_DEFAULT : UPS_I32 + type / 2 % 4;
        for (size_t round = 0; round < rounds; round++) {
            const spread how = spreads[(round + type) % COUNT_OF(spreads)];
            check_sort((trial){bare, fewest + random_below(most - fewest) / (1 + 30 * round), how});
            check_sort((trial){paired, fewest + random_below(most - fewest), how});
        }
    }
}

TEST(sort_small_arrays_of_every_type)
{
    check_types(1, 5000, 3);
}

/* On the CPU a team takes some kinds of key at these counts, and one thread the others. */
TEST(sort_middling_arrays_of_every_type)
{
    check_types(32768, 65536, 1);
}

TEST(sort_many_keys_of_every_type)
{
    check_types(140000, 160000, 1);
}

static void check_bit_ranges(size_t count, spread how)
{
    static const ups_sort_desc ranges[] = {
        {UPS_U32, .first_bit = 5, .end_bit = 6},
        {UPS_I32, true, .first_bit = 13},
        {UPS_I64, .value_bytes = 4, .end_bit = 20},
        {UPS_U64, true, .first_bit = 7, .end_bit = 60, .reverses_ties = true},
        {UPS_I16, .index_type = UPS_I32, .first_bit = 3, .end_bit = 15},
        {UPS_U8, .first_bit = 2, .end_bit = 5},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        check_sort((trial){ranges[i], count + i, how});
}

TEST(sort_small_arrays_by_a_range_of_bits)
{
    check_bit_ranges(20, UNIFORM);
    check_bit_ranges(9000, UNIFORM);
    check_bit_ranges(3000, NESTED);
}

TEST(sort_many_keys_by_a_range_of_bits)
{
    check_bit_ranges(150000, UNIFORM);
}

static void check_values(size_t count, ups_sorting sorting)
{
    static const size_t sizes[] = {1, 2, 3, 8, 12, 16, 300};
    for (size_t i = 0; i < COUNT_OF(sizes); i += sorting == UPS_SORT_WHOLE ? 1 : 2) {
        const ups_sort_desc desc = {i % 3 ? UPS_I32 : UPS_F64, .value_bytes = sizes[i],
                                    .of = sorting};
        check_sort((trial){desc, count / (1 + sizes[i] / 100), i % 2 ? ZIPF : TWINS, GIANTS});
    }
}

TEST(sort_small_arrays_with_values_of_any_size)
{
    check_values(50, UPS_SORT_WHOLE);
    check_values(9001, UPS_SORT_WHOLE);
    check_values(9001, UPS_SORT_SEGMENTS);
}

TEST(sort_many_keys_with_values_of_any_size)
{
    check_values(140001, UPS_SORT_WHOLE);
    check_values(200001, UPS_SORT_SEGMENTS);
}

TEST(sort_many_keys_of_every_spread)
{
    for (spread how = UNIFORM; how < SPREADS; how++)
        for (size_t k = how % 2; k < COUNT_OF(common_sorts); k += 2)
            check_sort((trial){common_sorts[k], 140000 + random_below(60000), how});
}

TEST(sort_millions_of_keys)
{
    check_sort((trial){common_sorts[0], 2100001, UNIFORM});
    check_sort((trial){common_sorts[1], 1100000, NESTED});
    check_sort((trial){common_sorts[3], 1100000, ZIPF});
    check_sort((trial){common_sorts[4], 1000003, NORMAL});
    check_sort((trial){sort_of(UPS_SORT_ROWS, &common_sorts[4]), 70 * 17001, .columns = 17001});
}

TEST(sort_small_segments)
{
    FOR_EACH_COMMON(desc)
    {
        for (cut lengths = POWER_LAW; lengths < CUTS; lengths++)
            check_sort((trial){sort_of(UPS_SORT_SEGMENTS, desc),
                               random_below(lengths ? 6000 : 20000), random_below(SPREADS),
                               lengths});
        check_sort((trial){sort_of(UPS_SORT_SEGMENTS, desc), 0});
        check_sort((trial){sort_of(UPS_SORT_SEGMENTS, desc), 1, .cut = TINY});
    }
}

TEST(sort_many_keys_in_segments)
{
    FOR_EACH_COMMON(desc)
    {
        const ups_sort_desc cut_up = sort_of(UPS_SORT_SEGMENTS, desc);
        check_sort((trial){cut_up, 100000 + random_below(100), UNIFORM, random_below(GIANTS)});
        check_sort((trial){cut_up, 300000 + random_below(100), random_below(SPREADS), GIANTS});
    }
}

TEST(sort_small_rows)
{
    static const size_t lengths[] = {1, 2, 3, 4, 5, 8, 13, 16, 32, 100, 1024, 4999};
    for (size_t k = 0; k < COUNT_OF(common_sorts); k += 2)
        for (size_t i = 0; i < COUNT_OF(lengths); i++)
            check_sort((trial){sort_of(UPS_SORT_ROWS, &common_sorts[k]),
                               (2 + 1500 / lengths[i]) * lengths[i], i % 2 ? UNIFORM : SPECIAL,
                               .columns = lengths[i]});
    check_sort((trial){sort_of(UPS_SORT_ROWS, common_sorts), 0});
}

TEST(sort_many_keys_in_rows)
{
    for (size_t k = 0; k < COUNT_OF(common_sorts); k += 4) {
        const ups_sort_desc desc = sort_of(UPS_SORT_ROWS, &common_sorts[k]);
        check_sort((trial){desc, 7 * 20011, .columns = 7});
        check_sort((trial){desc, 9 * 20011, NORMAL, .columns = 20011});
        check_sort((trial){desc, 2 * 150001, ZIPF, .columns = 150001});
    }
}

TEST(sort_many_keys_with_ties_reversed)
{
    static const ups_sort_desc descs[] = {
        {UPS_U32, true, .value_bytes = 4, .reverses_ties = true},
        {UPS_F64, .index_type = UPS_I64, .of = UPS_SORT_SEGMENTS, .reverses_ties = true},
        {UPS_I16, true, .value_bytes = 20, .first_bit = 2, .reverses_ties = true},
    };
    for (size_t k = 0; k < COUNT_OF(descs); k++) {
        for (spread how = UNIFORM; how < SPREADS; how++) {
            check_sort((trial){descs[k], 1 + random_below(5000), how, how % CUTS});
            check_sort((trial){descs[k], 66000 + random_below(9000), how, how % 2 ? GIANTS : TINY});
        }
    }
}

/* One digit or two, which are each dealt by one thread or by several. */
TEST(sort_many_keys_by_few_bits)
{
    static const ups_sort_desc descs[] = {
        {UPS_I8, true, .index_type = UPS_I64},
        {UPS_I16, .index_type = UPS_U32},
        {UPS_U16, true, .value_bytes = 8},
        {UPS_U64, .value_bytes = 2, .first_bit = 62, .reverses_ties = true},
        {UPS_I64, .value_bytes = 4, .first_bit = 51},
    };
    for (size_t k = 0; k < COUNT_OF(descs); k++) {
        for (size_t count = 9001; count < 200000; count *= 4)
            check_sort((trial){descs[k], count});
        release_all();
    }
}
